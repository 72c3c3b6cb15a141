//! Runs a pass on Bevy's compute task pool if there is one and the pass is large enough, and else on this thread.
//!
//! Each item is worked on by itself, so the result does not depend on the number of threads.

use bevy::ecs::{
    batching::BatchingStrategy,
    entity::EntityIndexSet,
    query::{IterQueryData, QueryFilter},
};
use bevy::prelude::*;
use bevy::tasks::{ComputeTaskPool, ParallelSlice, ParallelSliceMut};
use bevy::utils::Parallel;

/// Fewer NPCs than this take less time than waking a thread does.
const MIN_NPCS: usize = 1024;

/// The same threshold for a list of NPCs, each of which has something to do.
const MIN_LISTED: usize = 384;

/// Each thread's share is split into this many batches, so that the threads finish together.
const BATCHES_PER_THREAD: usize = 16;

fn pool() -> Option<&'static ComputeTaskPool> {
    ComputeTaskPool::try_get().filter(|pool| pool.thread_num() > 1)
}

/// Does something for each match of a query, in no particular order.
#[inline]
pub(crate) fn for_each<'s, D: IterQueryData, F: QueryFilter>(
    query: &mut Query<'_, 's, D, F>,
    work: impl Fn(D::Item<'_, 's>) + Send + Sync,
) {
    if pool().is_some() && query.iter().size_hint().1 >= Some(MIN_NPCS) {
        let matches = query.par_iter_mut();
        matches.batching_strategy(batches(MIN_NPCS)).for_each(&work);
    } else {
        query.iter_mut().for_each(work);
    }
}

/// [`for_each`] for the matches that pass a quick test. Those that fail it cost next to nothing.
pub(crate) fn for_each_if<'s, D: IterQueryData, F: QueryFilter>(
    query: &mut Query<'_, 's, D, F>,
    test: impl Fn(&D::Item<'_, 's>) -> bool + Send + Sync,
    work: impl Fn(D::Item<'_, 's>) + Send + Sync,
) {
    // Kept out of line, so that the test alone is inlined and nothing else is fetched for it.
    #[inline(never)]
    fn call<T>(work: &impl Fn(T), row: T) {
        work(row);
    }
    for_each(query, |row| {
        if test(&row) {
            call(&work, row)
        }
    });
}

/// Does something for each match of a query that is in a list.
#[inline]
pub(crate) fn for_each_listed<'s, D: IterQueryData, F: QueryFilter>(
    list: &EntityIndexSet,
    query: &mut Query<'_, 's, D, F>,
    work: impl Fn(D::Item<'_, 's>) + Send + Sync,
) {
    if pool().is_some() && list.len() >= MIN_LISTED {
        let matches = query.par_iter_many_unique_mut(list);
        matches
            .batching_strategy(batches(MIN_LISTED))
            .for_each(&work);
    } else {
        query.iter_many_unique_mut(list).for_each(work);
    }
}

fn batches(min: usize) -> BatchingStrategy {
    let batches = BatchingStrategy::new().batches_per_thread(BATCHES_PER_THREAD);
    batches.min_batch_size(min / 4)
}

/// Merges the threads' results and sorts them, so that the order does not depend on scheduling.
pub(crate) fn sorted<T: Send, K: Ord>(
    mut collected: Parallel<Vec<T>>,
    key: impl Fn(&T) -> K,
) -> Vec<T> {
    let mut all = Vec::new();
    collected.drain_into(&mut all);
    all.sort_by_key(key);
    all
}

/// The pool and the chunk size, or `None` with no pool or if `count` is under two chunks of `min` items.
fn chunking(count: usize, min: usize) -> Option<(&'static ComputeTaskPool, usize)> {
    let pool = pool().filter(|_| count >= 2 * min)?;
    let batches = pool.thread_num() * BATCHES_PER_THREAD;
    Some((pool, min.max(count / batches)))
}

/// Maps each chunk of a list, and returns the results in order. `work` also gets the chunk's start index.
pub(crate) fn map_chunks<T: Sync, R: Send + 'static>(
    items: &[T],
    min: usize,
    work: impl Fn(usize, &[T]) -> R + Send + Sync,
) -> Vec<R> {
    match chunking(items.len(), min) {
        Some((pool, size)) => items.par_chunk_map(pool, size, |n, chunk| work(n * size, chunk)),
        None => vec![work(0, items)],
    }
}

/// [`map_chunks`] for a list that is written to.
pub(crate) fn map_chunks_mut<T: Send, R: Send + 'static>(
    mut items: &mut [T],
    min: usize,
    work: impl Fn(usize, &mut [T]) -> R + Send + Sync,
) -> Vec<R> {
    match chunking(items.len(), min) {
        Some((pool, size)) => items.par_chunk_map_mut(pool, size, |n, chunk| work(n * size, chunk)),
        None => vec![work(0, items)],
    }
}
