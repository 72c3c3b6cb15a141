//! An actor's condition: active, stunned, down, dead or absent.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// The state of an actor, apart from its health. The game writes it, and may reverse any change.
///
/// | | `Active` | `Stunned` | `Unconscious`, `Downed` | `Dead` | `Absent` |
/// |---|---|---|---|---|---|
/// | Senses and moves | yes | no | no | no | no |
/// | Its order | runs | waits | fails | fails | fails |
/// | Its attack and token | run | are given up | are given up | are given up | are given up |
/// | Its call | runs | starts again | starts again once it is up | is lost | is lost |
/// | On its squad's roster | yes | yes | no | no | no |
/// | Friends who see it | | grow suspicious | are alerted, and one comes to wake it | are alerted | do not |
/// | Enemies target it | yes | yes | no | no | no |
/// | Knock-back moves it | yes | yes | yes | yes | no |
/// | Pacing counts it | yes | yes | a protagonist only | a protagonist only | no |
/// | The cap counts it | yes | yes | no | no | no |
#[derive(
    Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq,
)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::actor::condition"]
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
    /// Not in the world: pooled, or in a cutscene.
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

    /// Whether a friend who finds this actor comes to revive it, sending `Interacting`.
    pub fn can_be_woken(self) -> bool {
        matches!(self, Self::Unconscious | Self::Downed)
    }

    /// Whether the actor is a body on the ground that NPCs can discover.
    pub fn is_body(self) -> bool {
        matches!(self, Self::Unconscious | Self::Downed | Self::Dead)
    }
}
