//! Assignments: a part in a fight for one member, apart from the squad's tactic.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::commander::MemberView;

/// What one member does in a fight, whatever the rest of the squad is doing.
///
/// [`HeuristicCommander::assigning`](crate::commander::HeuristicCommander::assigning) turns it into orders.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Assignment {
    /// Goes straight for the enemy.
    Assault,
    /// Goes round, and attacks from the side.
    Flank,
    /// Fights from within a few metres of where it is.
    Stand,
    /// Waits out of sight for the enemy to come.
    Ambush,
    /// Breaks off to cover.
    FallBack,
}

impl Assignment {
    /// Every assignment.
    pub const ALL: &[Self] = &[
        Self::Assault,
        Self::Flank,
        Self::Stand,
        Self::Ambush,
        Self::FallBack,
    ];

    /// Whether a member can carry it out.
    pub fn suits(self, member: &MemberView) -> bool {
        member.locomotion.can_move()
            && !member.scripted
            && (member.is_armed() || self == Self::FallBack)
    }
}
