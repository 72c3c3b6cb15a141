//! Spreading a tick's work over Bevy's task pool, where there is one and the work is worth it.
//!
//! Each item is worked on by itself, so the result does not depend on the number of threads.

use std::sync::{Mutex, PoisonError};

use bevy::ecs::query::{IterQueryData, QueryFilter};
use bevy::prelude::*;
use bevy::tasks::ComputeTaskPool;

/// Fewer NPCs than this take less time than waking a thread does.
const FEWEST_NPCS: usize = 1024;

fn threads() -> usize {
    ComputeTaskPool::try_get().map_or(1, |pool| pool.thread_num())
}

/// Does something for each match of a query, in no particular order.
pub(crate) fn each<'s, D: IterQueryData, F: QueryFilter>(
    query: &mut Query<'_, 's, D, F>,
    work: impl Fn(D::Item<'_, 's>) + Send + Sync,
) {
    if threads() > 1
        && query
            .iter()
            .size_hint()
            .1
            .is_some_and(|count| count >= FEWEST_NPCS)
    {
        query.par_iter_mut().for_each(&work);
    } else {
        query.iter_mut().for_each(work);
    }
}

/// Does something for each part of a list, and gives the results in order. No part has fewer than
/// `fewest` items, unless it is the only one.
pub(crate) fn parts<T: Send, R: Send + 'static>(
    items: &mut [T],
    fewest: usize,
    work: impl Fn(&mut [T]) -> R + Sync,
) -> Vec<R> {
    let parts = threads().min(items.len() / fewest);
    let Some(pool) = ComputeTaskPool::try_get().filter(|_| parts > 1) else {
        return vec![work(items)];
    };
    let (size, work) = (items.len().div_ceil(parts), &work);
    pool.scope(|scope| {
        items
            .chunks_mut(size)
            .for_each(|part| scope.spawn(async move { work(part) }))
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
