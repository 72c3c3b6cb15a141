//! Time slicing within one decision: limits its terrain analysis, and leaves some members for the next tick.
//!
//! A decision that runs out is made again, and the members that have had their turn are then left as they are.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::sim::{StableId, time_slicing::StepCounter};

/// For each Commander whose last decision ran out, the members that have had their turn.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Default)]
#[reflect(Resource, Serialize, Deserialize)]
pub(crate) struct UnfinishedDecisions(pub BTreeMap<StableId, Vec<StableId>>);

/// The terrain analysis that one decision may do. The default has no limit.
#[derive(Debug, Default)]
pub(crate) struct TerrainBudget {
    pub spent: StepCounter,
    limit: Option<usize>,
    /// The members that had their turn on earlier ticks, if this decision resumes one that ran out.
    served: Option<Vec<StableId>>,
    turns: Mutex<Turns>,
}

#[derive(Debug, Default)]
struct Turns {
    granted: Vec<StableId>,
    /// Whether any member is still waiting.
    has_run_out: bool,
}

/// A policy may keep a view for later, when the tick's budget no longer applies.
impl Clone for TerrainBudget {
    fn clone(&self) -> Self {
        default()
    }
}

impl TerrainBudget {
    pub fn new(limit: usize, served: Option<Vec<StableId>>) -> Self {
        Self {
            limit: Some(limit),
            served,
            ..default()
        }
    }

    pub fn is_resumed(&self) -> bool {
        self.served.is_some()
    }

    /// Whether terrain may be analysed for a member now. If not, it must keep its order.
    pub fn take_turn(&self, member: StableId) -> bool {
        let is_served = self.served.iter().flatten().any(|&served| served == member);
        !is_served && self.has_room_for(member)
    }

    /// Like `take_turn`, for work that the caller records as done, and so never asks for again.
    pub fn has_room_for(&self, member: StableId) -> bool {
        let mut turns = self.turns();
        if turns.granted.contains(&member) {
            return true;
        }
        // A resumed decision serves at least one member, however much it has spent on the squad as a whole.
        let is_first = self.is_resumed() && turns.granted.is_empty();
        let has_room = is_first || self.limit.is_none_or(|limit| self.spent.get() < limit);
        match has_room {
            true => turns.granted.push(member),
            false => turns.has_run_out = true,
        }
        has_room
    }

    /// Leaves every member for the next tick, if a decision that is not resumed has spent its budget.
    pub fn put_off_if_spent(&self) -> bool {
        let is_spent =
            !self.is_resumed() && self.limit.is_some_and(|limit| self.spent.get() >= limit);
        self.turns().has_run_out |= is_spent;
        is_spent
    }

    /// If the decision ran out, the members that have had their turn so far.
    pub fn unfinished(self) -> Option<Vec<StableId>> {
        let turns = self.turns.into_inner();
        let Turns {
            mut granted,
            has_run_out,
        } = turns.unwrap_or_else(PoisonError::into_inner);
        if !has_run_out {
            return None;
        }
        granted.extend(self.served.into_iter().flatten());
        granted.sort_unstable();
        granted.dedup();
        Some(granted)
    }

    fn turns(&self) -> MutexGuard<'_, Turns> {
        self.turns.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_member_gets_one_turn_even_if_each_asks_on_every_tick() {
        let members = [1, 2, 3].map(StableId::chosen);
        let (mut served, mut turns) = (None, Vec::new());
        for _ in members {
            let budget = TerrainBudget::new(10, served);
            for member in members
                .into_iter()
                .filter(|&member| budget.take_turn(member))
            {
                budget.spent.add(10);
                turns.push(member);
            }
            served = budget.unfinished();
        }
        assert_eq!((turns, served), (members.to_vec(), None));
    }
}
