//! Spreading a tick's work over Bevy's task pool, where there is one and the work is worth it.
//!
//! Each item is worked on by itself, so the result does not depend on the number of threads.

use std::sync::{Mutex, PoisonError};

use bevy::ecs::{
    batching::BatchingStrategy,
    query::{IterQueryData, QueryFilter},
};
use bevy::prelude::*;
use bevy::tasks::ComputeTaskPool;

/// Fewer NPCs than this take less time than waking a thread does.
const FEWEST_NPCS: usize = 1024;

/// The same for a pass that finds nothing to do for most.
const FEWEST_SKIMMED: usize = 32_768;

/// Each thread's share is cut into this many pieces, so that one that wakes late takes fewer.
const PIECES: usize = 4;

fn in_pieces() -> BatchingStrategy {
    BatchingStrategy::new().batches_per_thread(PIECES)
}

fn threads() -> usize {
    ComputeTaskPool::try_get().map_or(1, |pool| pool.thread_num())
}

fn is_worth_it<D: IterQueryData, F: QueryFilter>(query: &Query<D, F>, fewest: usize) -> bool {
    threads() > 1
        && query
            .iter()
            .size_hint()
            .1
            .is_some_and(|count| count >= fewest)
}

/// Does something for each match of a query, in no particular order.
pub(crate) fn each<'s, D: IterQueryData, F: QueryFilter>(
    query: &mut Query<'_, 's, D, F>,
    work: impl Fn(D::Item<'_, 's>) + Send + Sync,
) {
    each_from(FEWEST_NPCS, query, work);
}

/// The same for a pass that is over so soon that only a great crowd is worth a thread.
#[inline]
pub(crate) fn skim<'s, D: IterQueryData, F: QueryFilter>(
    query: &mut Query<'_, 's, D, F>,
    work: impl Fn(D::Item<'_, 's>) + Send + Sync,
) {
    each_from(FEWEST_SKIMMED, query, work);
}

#[inline]
fn each_from<'s, D: IterQueryData, F: QueryFilter>(
    fewest: usize,
    query: &mut Query<'_, 's, D, F>,
    work: impl Fn(D::Item<'_, 's>) + Send + Sync,
) {
    if is_worth_it(query, fewest) {
        query
            .par_iter_mut()
            .batching_strategy(in_pieces())
            .for_each(&work);
    } else {
        query.iter_mut().for_each(work);
    }
}

/// [`each`] for the matches that pass a quick test. Those that fail it cost next to nothing.
pub(crate) fn each_if<'s, D: IterQueryData, F: QueryFilter>(
    query: &mut Query<'_, 's, D, F>,
    test: impl Fn(&D::Item<'_, 's>) -> bool + Send + Sync,
    work: impl Fn(D::Item<'_, 's>) + Send + Sync,
) {
    // Kept out of line, so that the test alone is inlined and nothing else is fetched for it.
    #[inline(never)]
    fn call<T>(work: &impl Fn(T), item: T) {
        work(item);
    }
    each(query, |item| {
        if test(&item) {
            call(&work, item)
        }
    });
}

/// Does something for each part of a list, and gives the results in order. No part has fewer than
/// `fewest` items, unless it is the only one.
pub(crate) fn parts<T: Send, R: Send + 'static>(
    items: &mut [T],
    fewest: usize,
    work: impl Fn(&mut [T]) -> R + Sync,
) -> Vec<R> {
    parts_at(items, fewest, |_, part| work(part))
}

/// The same, and the work is told where in the list its part starts.
pub(crate) fn parts_at<T: Send, R: Send + 'static>(
    items: &mut [T],
    fewest: usize,
    work: impl Fn(usize, &mut [T]) -> R + Sync,
) -> Vec<R> {
    let parts = (threads() * PIECES).min(items.len() / fewest);
    let Some(pool) = ComputeTaskPool::try_get().filter(|_| threads() > 1 && parts > 1) else {
        return vec![work(0, items)];
    };
    let (size, work) = (items.len().div_ceil(parts), &work);
    pool.scope(|scope| {
        for (index, part) in items.chunks_mut(size).enumerate() {
            scope.spawn(async move { work(index * size, part) });
        }
    })
}

/// What [`each`] turns up, which is for few of its items. It has to be sorted before it counts.
pub(crate) struct Finds<T>(Mutex<Vec<T>>);

impl<T> Default for Finds<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Finds<T> {
    pub fn push(&self, find: T) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(find);
    }

    pub fn sorted<K: Ord>(self, key: impl Fn(&T) -> K) -> Vec<T> {
        let mut all = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        all.sort_by_key(key);
        all
    }
}
