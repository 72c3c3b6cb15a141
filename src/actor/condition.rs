//! Whether an actor is on its feet.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// The state of an actor, apart from its health. The game writes it, and may reverse any change.
///
/// | Condition | Senses, calls, moves, attacks | Its order | Others see | Counts for pacing and the cap |
/// |---|---|---|---|---|
/// | `Active` | yes | runs | a target | yes |
/// | `Stunned` | no | waits; an attack is cancelled | a target | yes |
/// | `Unconscious`, `Downed`, `Dead` | no | fails | a body | only a protagonist |
/// | `Absent` | no | fails | nothing | no |
#[derive(
    Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq,
)]
#[reflect(Component)]
#[non_exhaustive]
pub enum Condition {
    /// Up and about.
    #[default]
    Active,
    /// Standing, but helpless for a moment.
    Stunned,
    /// Knocked out.
    Unconscious,
    /// Out of the fight until helped up.
    Downed,
    /// Dead. Keep the entity for as long as its body should be found.
    Dead,
    /// Not in the world: pooled, in a cutscene, or hidden in a locker.
    Absent,
}

impl Condition {
    /// Whether it can sense, call, move and attack.
    pub fn can_act(self) -> bool {
        self == Self::Active
    }

    /// Whether it is a target to its enemies and on its squad's roster.
    pub fn is_standing(self) -> bool {
        matches!(self, Self::Active | Self::Stunned)
    }

    /// Whether it lies there to be found.
    pub fn is_body(self) -> bool {
        matches!(self, Self::Unconscious | Self::Downed | Self::Dead)
    }
}
