//! Mood: smoothed signals about the run, for adaptive music, colour and camera.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{PacingInputs, Pressure};
use crate::settings::settings;

settings! {
    /// How [`Mood`] follows the run.
    pub struct MoodTuning {
        /// The share of the way to its target that a value covers per second, before its factor.
        rate: f32 = 2.5, [0, 100, "/s"];
        /// Scales the rate for `tension`.
        tension_factor: f32 = 1.0, [0, 100, "×"];
        /// Scales the rate for `chaos`.
        chaos_factor: f32 = 1.0, [0, 100, "×"];
        /// Scales the rate for `dread`.
        dread_factor: f32 = 0.6, [0, 100, "×"];
        /// Scales the rate for `triumph`.
        triumph_factor: f32 = 1.0, [0, 100, "×"];
        /// Scales the rate for `calm`.
        calm_factor: f32 = 0.5, [0, 100, "×"];
        /// Scales the rate for `death_proximity`.
        death_proximity_factor: f32 = 0.8, [0, 100, "×"];
        /// Scales the rate for `combat_density`.
        combat_density_factor: f32 = 1.0, [0, 100, "×"];
        /// The number of live enemies that is full chaos.
        chaos_enemies: f32 = 18.0, [1, 100_000];
        /// The weight of lost health in dread.
        dread_from_wounds: f32 = 0.6, [0, 1];
        /// The weight of pressure in dread.
        dread_from_pressure: f32 = 0.4, [0, 1];
        /// The streak that is full triumph at full health.
        triumph_streak: f32 = 8.0, [1, 10_000];
        /// How much full chaos takes from calm.
        calm_lost_to_chaos: f32 = 0.3, [0, 1];
        /// The distance at which the nearest enemy starts to add combat density, in metres.
        combat_range: f32 = 17.5, [0.1, 1000, "m"];
    }
}

/// How the run feels. Each value is from 0 to 1 and starts at 0.
///
/// The crate updates the first seven fields. The last three are the game's: only a reset touches them.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Resource)]
#[non_exhaustive]
pub struct Mood {
    /// Follows pressure.
    pub tension: f32,
    /// Follows the number of live enemies.
    pub chaos: f32,
    /// Follows lost health and pressure.
    pub dread: f32,
    /// Follows the kill streak, while healthy.
    pub triumph: f32,
    /// Follows the lack of pressure and chaos.
    pub calm: f32,
    /// Follows lost health.
    pub death_proximity: f32,
    /// Follows how close the nearest live enemy is.
    pub combat_density: f32,
    /// The game's own.
    pub urgency: f32,
    /// The game's own.
    pub heat_feel: f32,
    /// The game's own.
    pub reward_moment: f32,
}

impl Mood {
    /// The mood after `dt` more seconds.
    pub(super) fn step(
        self,
        inputs: &PacingInputs,
        pressure: Pressure,
        dt: f32,
        tuning: &MoodTuning,
    ) -> Self {
        let toward = |value: f32, target: f32, factor: f32| {
            value + (target.clamp(0.0, 1.0) - value) * (tuning.rate * dt * factor).min(1.0)
        };
        let (health, pressure) = (inputs.vitals.share(), pressure.total());
        let lost = 1.0 - health;
        let chaos = (inputs.enemies as f32 / tuning.chaos_enemies).min(1.0);
        let dread = tuning.dread_from_wounds * lost + tuning.dread_from_pressure * pressure;
        let triumph = health * inputs.streak as f32 / tuning.triumph_streak;
        let calm = 1.0 - pressure - tuning.calm_lost_to_chaos * chaos;
        let nearest = inputs.nearest_enemy;
        let density = nearest.map_or(0.0, |metres| 1.0 - metres / tuning.combat_range);
        Self {
            tension: toward(self.tension, pressure, tuning.tension_factor),
            chaos: toward(self.chaos, chaos, tuning.chaos_factor),
            dread: toward(self.dread, dread, tuning.dread_factor),
            triumph: toward(self.triumph, triumph, tuning.triumph_factor),
            calm: toward(self.calm, calm, tuning.calm_factor),
            death_proximity: toward(self.death_proximity, lost, tuning.death_proximity_factor),
            combat_density: toward(self.combat_density, density, tuning.combat_density_factor),
            ..self
        }
    }
}
