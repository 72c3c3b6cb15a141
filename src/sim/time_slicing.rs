//! Letting only so many minds decide on one tick.

use super::{StableId, Tick, clock::cadence::CROWD};

/// Beyond that, each tick has the time to decide for one NPC in this many.
const SHARE: usize = 16;

/// A mind that is due.
pub(crate) struct DueWork<T> {
    pub mind: T,
    pub id: StableId,
    pub since: Tick,
    /// What its decision takes, counted in NPCs that are given a plain order.
    pub work: usize,
}

/// Keeps those whose turn it is, and gives back the rest. Whoever has waited longest goes first.
pub(crate) fn defer_excess<T>(due: &mut Vec<DueWork<T>>, npcs: usize) -> Vec<DueWork<T>> {
    due.sort_unstable_by_key(|it| (it.since, it.id));
    let mut left = if npcs > CROWD {
        CROWD.max(npcs / SHARE)
    } else {
        usize::MAX
    };
    let mut served = 0;
    while left > 0
        && let Some(next) = due.get(served)
    {
        (left, served) = (left.saturating_sub(next.work), served + 1);
    }
    due.split_off(served)
}
