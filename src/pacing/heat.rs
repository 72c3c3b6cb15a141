//! Heat: pressure smoothed over a long time, which sets how aggressive NPCs are.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{PacingTuning, Pressure};
use crate::settings::{Live, settings};
use crate::sim::{Clock, Tick};

settings! {
    /// How [`Heat`] follows pressure.
    pub struct HeatTuning {
        /// Heat at the start of a run.
        start: f32 = 5.0, [1, 10];
        /// The heat that no pressure leads to.
        rest: f32 = 1.0, [1, 10];
        /// How much higher full pressure leads.
        gain: f32 = 9.0, [0, 100];
        /// The share of the way to that target covered per second.
        rate: f32 = 0.1, [0, 10, "/s"];
    }
}

/// How hot the run is, from 1 to 10. It drifts toward what the pressure calls for.
///
/// The game may set it, and it drifts on from there.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, PartialOrd)]
#[reflect(Resource)]
pub struct Heat(pub(crate) f32);

impl Default for Heat {
    fn default() -> Self {
        Self(HeatTuning::default().start)
    }
}

impl Heat {
    /// Clamps `heat` to the range 1 to 10. NaN gives 1.
    pub fn new(heat: f32) -> Self {
        Self(if heat > 1.0 { heat.min(10.0) } else { 1.0 })
    }

    /// The heat as a number.
    pub fn get(self) -> f32 {
        self.0
    }

    /// The heat after `dt` more seconds.
    pub(super) fn step(self, pressure: Pressure, dt: f32, tuning: &HeatTuning) -> Self {
        let target = tuning.rest + tuning.gain * pressure.total();
        Self::new(self.0 + (target - self.0) * (tuning.rate * dt).min(1.0))
    }
}

/// Applies the tuned starting heat, which is not known until the first tick. A heat that the game has set
/// by then is kept.
pub(crate) fn apply_start(
    clock: Res<Clock>,
    tuning: Res<Live<PacingTuning>>,
    mut heat: ResMut<Heat>,
) {
    if clock.tick() == Tick(1) && *heat == Heat::default() {
        *heat = Heat::new(tuning.heat.start);
    }
}
