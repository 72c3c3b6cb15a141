//! Attack cool-downs, and the aim of the attack under way.

use bevy::prelude::*;
use smallvec::SmallVec;

use crate::sim::{Point, Shared, StableId, Tick};

#[derive(Component, Reflect, Clone, Default)]
#[reflect(Component)]
pub(crate) struct AttackCooldowns(pub Option<Shared<AttackState>>);

/// State kept from the start of an attack until all of the NPC's attacks have cooled down.
#[derive(Reflect, Clone, Default)]
pub(crate) struct AttackState {
    /// For each attack, the seconds at a fire rate of 1 until it may start again.
    pub waits: SmallVec<[f32; 1]>,
    /// The tick on which `waits` was last updated.
    pub cooled: Tick,
    /// The target of the current attack. It is cleared when the strike hits or the shot is fired.
    pub target: Option<StableId>,
    pub aim: Point,
    pub lunge: Vec2,
}

impl AttackCooldowns {
    /// Whether an attack is under way or cooling down.
    pub fn is_running(&self) -> bool {
        self.0.is_some()
    }

    pub fn is_ready(&self, attack: u32) -> bool {
        let waits = self.0.as_ref().map(|state| &state.waits);
        let wait = waits.and_then(|waits| waits.get(attack as usize));
        wait.is_none_or(|&wait| wait <= 0.0)
    }

    /// Where the target of the attack under way is believed to be.
    pub fn aim(&self) -> Point {
        self.0.as_ref().map_or(default(), |state| state.aim)
    }

    /// The velocity of its lunge, in metres per second.
    pub fn lunge(&self) -> Vec2 {
        self.0.as_ref().map_or(default(), |state| state.lunge)
    }
}
