//! Spreading a tick's work over Bevy's task pool, where there is one and the work is worth it.
//!
//! Each item is worked on by itself, so the result does not depend on the number of threads.

mod lists;

use std::sync::{Mutex, MutexGuard, PoisonError};

use bevy::ecs::{
    batching::BatchingStrategy,
    query::{IterQueryData, QueryFilter},
};
use bevy::prelude::*;
use bevy::tasks::ComputeTaskPool;

pub(crate) use lists::{COPIED, SUMMED, list, parts, survey, tally};

/// Fewer NPCs than this take less time than waking a thread does.
const FEWEST_NPCS: usize = 1024;

/// The same for a pass that finds nothing to do for most.
const FEWEST_SKIMMED: usize = 32_768;

/// Each thread's share of a query is cut into so many pieces, so that the threads finish together.
const PIECES: usize = 16;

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
            .batching_strategy(
                BatchingStrategy::new()
                    .batches_per_thread(PIECES)
                    .min_batch_size(fewest / 2),
            )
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

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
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
        lock(&self.0).push(find);
    }

    pub fn sorted<K: Ord>(self, key: impl Fn(&T) -> K) -> Vec<T> {
        let mut all = self.0.into_inner().unwrap_or_else(PoisonError::into_inner);
        all.sort_by_key(key);
        all
    }
}
