//! Pressure: a weighted sum of what threatens the player just now.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::PacingInputs;
use crate::settings::settings;

settings! {
    /// The weight of each part of [`Pressure`], and where it saturates.
    pub struct PressureTuning {
        /// The weight of lost health.
        health_weight: f32 = 0.3, [0, 1];
        /// Multiplies the share of health lost: at 2, the part is full at half health.
        health_gain: f32 = 2.0, [0, 100, "×"];
        /// The weight of live enemies.
        enemy_weight: f32 = 0.3, [0, 1];
        /// The number of live enemies at which that part is full.
        enemies: f32 = 25.0, [1, 100_000];
        /// The weight of enemy projectiles.
        projectile_weight: f32 = 0.2, [0, 1];
        /// The number of enemy projectiles at which that part is full.
        projectiles: f32 = 30.0, [1, 100_000];
        /// The weight of not being on a kill streak.
        streak_weight: f32 = 0.2, [0, 1];
        /// The streak at which that part is gone.
        streak: f32 = 15.0, [1, 10_000];
    }
}

/// How hard-pressed the player is, in four parts that are already weighted. The crate writes it.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Resource)]
#[non_exhaustive]
pub struct Pressure {
    /// From lost health.
    pub health: f32,
    /// From live enemies.
    pub enemies: f32,
    /// From enemy projectiles.
    pub projectiles: f32,
    /// From not being on a kill streak.
    pub streak: f32,
}

impl Pressure {
    /// The pressure of a snapshot.
    pub(super) fn of(inputs: &PacingInputs, tuning: &PressureTuning) -> Self {
        let part = |weight: f32, share: f32| weight * share.clamp(0.0, 1.0);
        let lost = 1.0 - inputs.vitals.share();
        let shots = inputs.projectiles as f32 / tuning.projectiles;
        let streak = inputs.streak as f32 / tuning.streak;
        Self {
            health: part(tuning.health_weight, tuning.health_gain * lost),
            enemies: part(tuning.enemy_weight, inputs.enemies as f32 / tuning.enemies),
            projectiles: part(tuning.projectile_weight, shots),
            streak: part(tuning.streak_weight, 1.0 - streak),
        }
    }

    /// The sum of the parts, from 0 to 1.
    pub fn total(&self) -> f32 {
        (self.health + self.enemies + self.projectiles + self.streak).min(1.0)
    }
}
