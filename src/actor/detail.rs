//! AI level of detail: how often an NPC updates, by its distance from the players.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::sim::{Cadence, Clock, StableId};

/// How far an NPC is from the players, in four bands. The crate writes it, only on change.
///
/// With more than 256 actors, each level halves how often an NPC senses, thinks and steers. At every level it still moves each
/// tick, hears noises and finishes its orders. With fewer actors, the level does not affect behaviour.
#[derive(
    Component,
    Reflect,
    Serialize,
    Deserialize,
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
)]
#[reflect(Component)]
#[require(DetailHints, Vulnerability)]
pub enum Detail {
    /// Near a player, or there are no players.
    #[default]
    High,
    /// Further off.
    Medium,
    /// Far off.
    Low,
    /// So far off that the game need not draw it.
    Culled,
}

/// The work that a game may skip for a distant NPC. The crate writes it, only on change.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[reflect(Component)]
#[non_exhaustive]
pub struct DetailHints {
    /// Whether it is near enough for its shadow to matter.
    pub casts_shadows: bool,
    /// Whether the game should let it be hurt. It is always true unless the tuning opts in.
    pub can_be_damaged: bool,
}

impl Default for DetailHints {
    fn default() -> Self {
        Self {
            casts_shadows: true,
            can_be_damaged: true,
        }
    }
}

/// When [`DetailHints::can_be_damaged`] is true for an NPC, if the tuning opts in.
#[derive(
    Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq,
)]
#[reflect(Component)]
#[non_exhaustive]
pub enum Vulnerability {
    /// At high detail.
    #[default]
    Near,
    /// At any distance, which suits an NPC that attacks from long range.
    Always,
}

/// One cadence, slowed for each level of detail in a crowd.
#[derive(Clone, Copy)]
pub(crate) struct Cadences([Cadence; 4]);

impl Cadences {
    pub fn new(clock: &Clock, seconds: f32) -> Self {
        let seconds = clock.every(seconds).seconds;
        // Distance to a player is not something an NPC perceived, so it is used only in a crowd, to save time.
        let slowing = if clock.is_crowded() {
            [1.0, 2.0, 4.0, 8.0]
        } else {
            [1.0; 4]
        };
        Self(slowing.map(|slower| clock.every(seconds * slower)))
    }

    /// Every step at high detail. The slower levels take the same time at any tick rate.
    pub fn of_every_step(clock: &Clock) -> Self {
        const UNIT: f32 = 1.0 / 64.0;
        let units = if clock.is_crowded() {
            [0.0, 2.0, 4.0, 8.0]
        } else {
            [0.0; 4]
        };
        Self(units.map(|units| clock.every(units * UNIT)))
    }

    /// The steps until the NPC's next turn, after this one.
    #[inline]
    pub fn steps_until_turn(&self, id: StableId, detail: Detail) -> u8 {
        let steps = self.0[detail as usize].steps_until_due(id);
        steps.min(u8::MAX.into()) as u8
    }

    /// The seconds since the NPC's last update, or `None` if it is not due on this tick.
    #[inline]
    pub fn turn(&self, id: StableId, detail: Detail) -> Option<f32> {
        let cadence = self.0[detail as usize];
        cadence.is_due(id).then_some(cadence.seconds)
    }
}
