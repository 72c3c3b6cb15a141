//! Time slicing: limits how many decisions are made on one tick, and defers the rest.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use super::{StableId, Tick, clock::cadence::CROWD};

/// With more than [`CROWD`] NPCs, a tick's budget covers one NPC in this many, and at least `CROWD`.
const BUDGET_DIVISOR: usize = 16;

/// A decision or a call that is due.
pub(crate) struct DueWork<T> {
    pub mind: T,
    pub id: StableId,
    pub since: Tick,
    /// Its cost, where giving one NPC a plain order is 1.
    pub work: usize,
}

/// Keeps what fits this tick's budget, longest wait first, and returns the rest.
pub(crate) fn defer_excess<T>(due: &mut Vec<DueWork<T>>, npcs: usize) -> Vec<DueWork<T>> {
    due.sort_unstable_by_key(|work| (work.since, work.id));
    let mut budget = if npcs > CROWD {
        CROWD.max(npcs / BUDGET_DIVISOR)
    } else {
        usize::MAX
    };
    let mut served = 0;
    while budget > 0
        && let Some(next) = due.get(served)
    {
        (budget, served) = (budget.saturating_sub(next.work), served + 1);
    }
    due.split_off(served)
}

/// Counts the steps of work that one thread has done. It is atomic only so that what holds it is `Sync`.
#[derive(Debug, Default)]
pub(crate) struct StepCounter(AtomicUsize);

impl StepCounter {
    #[inline]
    pub fn add(&self, steps: usize) {
        self.0.store(self.get().saturating_add(steps), Relaxed);
    }

    #[inline]
    pub fn get(&self) -> usize {
        self.0.load(Relaxed)
    }
}
