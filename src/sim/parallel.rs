//! Runs a pass on Bevy's compute task pool if there is one and the pass is large enough, and else on this thread.
//!
//! Each item is worked on by itself, so the result does not depend on the number of threads.

use std::sync::{Mutex, PoisonError};

use bevy::ecs::{
    batching::BatchingStrategy,
    entity::EntityIndexSet,
    query::{IterQueryData, QueryFilter},
};
use bevy::prelude::*;
use bevy::tasks::ComputeTaskPool;
use bevy::utils::Parallel;

/// Fewer NPCs than this take less time than waking a thread does.
const MIN_NPCS: usize = 1024;

/// The same threshold for a list of NPCs, each of which has something to do.
const MIN_LISTED: usize = 384;

/// Each thread's share is split into this many batches, so that the threads finish together.
const BATCHES_PER_THREAD: usize = 16;

/// Fewer for a query, each of whose batches is a task of its own.
const QUERY_BATCHES_PER_THREAD: usize = 4;

fn pool() -> Option<&'static ComputeTaskPool> {
    ComputeTaskPool::try_get().filter(|pool| pool.thread_num() > 1)
}

/// Does something for each match of a query that passes a quick test, in no particular order. Those that fail it
/// cost next to nothing.
#[inline]
pub(crate) fn for_each_if<'s, D: IterQueryData, F: QueryFilter>(
    query: &mut Query<'_, 's, D, F>,
    test: impl Fn(&mut D::Item<'_, 's>) -> bool + Send + Sync,
    work: impl Fn(D::Item<'_, 's>) + Send + Sync,
) {
    if pool().is_none() || query.iter().size_hint().1 < Some(MIN_NPCS) {
        return scan(query, test, work);
    }
    let batches = BatchingStrategy::new().batches_per_thread(QUERY_BATCHES_PER_THREAD);
    let (test, work) = (&test, &work);
    let matches = query.par_iter_mut();
    (matches.batching_strategy(batches.min_batch_size(MIN_NPCS / 2))).for_each(
        #[inline(always)]
        move |mut row| {
            if test(&mut row) {
                out_of_line(&mut &*work, row);
            }
        },
    );
}

/// [`for_each_if`] on this thread, for work that is too light or too rare to spread.
#[inline]
pub(crate) fn scan<'w, 's, D: IterQueryData, F: QueryFilter>(
    query: &'w mut Query<'_, 's, D, F>,
    mut test: impl FnMut(&mut D::Item<'w, 's>) -> bool,
    mut work: impl FnMut(D::Item<'w, 's>),
) {
    query.iter_mut().fold(
        (),
        #[inline(always)]
        |(), mut row| {
            if test(&mut row) {
                out_of_line(&mut work, row);
            }
        },
    );
}

/// Keeps the work out of a scan's loop, so that a row which fails the test has only the tested columns fetched.
#[inline(never)]
fn out_of_line<T>(work: &mut impl FnMut(T), row: T) {
    work(row);
}

/// Does something for each match of a query that is in a list.
#[inline]
pub(crate) fn for_each_listed<'w, 's, D: IterQueryData<Item<'w, 's>: Send>, F: QueryFilter>(
    list: &EntityIndexSet,
    query: &'w mut Query<'_, 's, D, F>,
    work: impl Fn(D::Item<'w, 's>) + Send + Sync,
) {
    let matches = query.iter_many_unique_mut(list);
    if pool().is_none() || list.len() < MIN_LISTED {
        return matches.for_each(work);
    }
    // Bevy's `par_iter_many_unique_mut` takes time in the square of the list's length.
    let mut rows = Vec::with_capacity(list.len());
    rows.extend(matches.map(Some));
    map_chunks_mut(&mut rows, MIN_LISTED / 6, |_, rows| {
        rows.iter_mut().filter_map(Option::take).for_each(&work);
    });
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

/// [`map_chunks_mut`] for a list that is only read.
#[cfg(feature = "navmesh")]
pub(crate) fn map_chunks<T: Sync, R: Send + 'static>(
    items: &[T],
    min: usize,
    work: impl Fn(usize, &[T]) -> R + Send + Sync,
) -> Vec<R> {
    match chunking(items.len(), min) {
        Some((pool, size)) => spread(pool, items.chunks(size), |n, chunk| work(n * size, chunk)),
        None => vec![work(0, items)],
    }
}

/// Maps each chunk of a list that is written to, and returns the results in order. `work` also gets its start index.
pub(crate) fn map_chunks_mut<T: Send, R: Send + 'static>(
    items: &mut [T],
    min: usize,
    work: impl Fn(usize, &mut [T]) -> R + Send + Sync,
) -> Vec<R> {
    match chunking(items.len(), min) {
        Some((pool, size)) => spread(pool, items.chunks_mut(size), |n, chunk| {
            work(n * size, chunk)
        }),
        None => vec![work(0, items)],
    }
}

/// Maps jobs with their numbers, in order. This thread takes jobs too, so one thread of the pool is left asleep:
/// with more threads than cores, one would be put off while it holds a job.
fn spread<J: Send, R: Send + 'static>(
    pool: &ComputeTaskPool,
    jobs: impl ExactSizeIterator<Item = J> + Send,
    work: impl Fn(usize, J) -> R + Sync,
) -> Vec<R> {
    let (threads, jobs) = (
        pool.thread_num().min(jobs.len()),
        Mutex::new(jobs.enumerate()),
    );
    let next = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
    let run = || Vec::from_iter(std::iter::from_fn(next).map(|(n, job)| (n, work(n, job))));
    let mut all = Vec::new();
    let others = pool.scope(|scope| {
        (1..threads).for_each(|_| scope.spawn(async { run() }));
        all = run();
    });
    all.extend(others.into_iter().flatten());
    all.sort_unstable_by_key(|&(n, _)| n);
    Vec::from_iter(all.into_iter().map(|(_, result)| result))
}
