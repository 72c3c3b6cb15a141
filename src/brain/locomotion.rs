//! How an NPC is able to move, and how it wants to.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::orders::Gait;
use crate::sim::settings;

settings! {
    /// An NPC's speeds, in metres per second, and its handling.
    #[derive(Component)]
    #[reflect(Component)]
    #[require(DesiredMotion, Mover)]
    pub struct Locomotion {
        /// Its speed when it sneaks.
        sneak: f32 = 1.2, [0, 100];
        /// Its speed when it walks.
        walk: f32 = 1.7, [0, 100];
        /// Its speed when it runs.
        run: f32 = 3.5, [0, 100];
        /// How fast its velocity changes, in metres per second per second.
        acceleration: f32 = 30.0, [0.1, 10_000];
        /// How fast it turns, in degrees per second.
        turn_rate: f32 = 420.0, [0, 100_000];
        /// The gap that it likes between itself and a friend, in metres.
        personal_space: f32 = 0.35, [0, 10];
    }
}

impl Locomotion {
    /// For a camera or a turret: it can turn, and nothing more.
    pub fn fixed() -> Self {
        Self {
            sneak: 0.0,
            walk: 0.0,
            run: 0.0,
            ..default()
        }
    }

    /// Whether it can move at all.
    pub fn can_move(&self) -> bool {
        self.sneak.max(self.walk).max(self.run) > 0.0
    }

    /// Its speed at a gait.
    pub fn speed(&self, gait: Gait) -> f32 {
        match gait {
            Gait::Sneak => self.sneak,
            Gait::Walk => self.walk,
            Gait::Run => self.run,
        }
    }
}

/// Who moves an NPC. The game sets it.
#[derive(
    Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq,
)]
#[reflect(Component)]
#[non_exhaustive]
pub enum Mover {
    /// The crate moves and turns its transform, sliding along walls.
    #[default]
    Kinematic,
    /// The game does, from its [`DesiredMotion`], with a character controller or a physics body.
    Game,
}

/// How an NPC wants to move on this tick, in world space. The crate writes it.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component)]
#[non_exhaustive]
pub struct DesiredMotion {
    /// Along the ground, in the game's units per second.
    pub velocity: Vec3,
    /// A unit vector along the ground, already limited by the turn rate. It is zero until the first
    /// tick.
    pub facing: Vec3,
}
