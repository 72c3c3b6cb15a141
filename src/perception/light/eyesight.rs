//! Sight ranges: how far NPCs see, given the light, the knobs and the difficulty.

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::LightSources;
use crate::actor::{
    AlertLevel, Modifiers,
    status::awareness::{Awareness, Meter},
};
use crate::pacing::{Challenge, EffectiveKnobs};
use crate::perception::{Daylight, PerceptionTuning, Senses};
use crate::settings::Live;

/// Tells a system how far NPCs see just now, for drawing their cones.
#[derive(SystemParam)]
pub struct Eyesight<'w> {
    daylight: Res<'w, Daylight>,
    lights: Res<'w, LightSources>,
    knobs: Res<'w, EffectiveKnobs>,
    challenge: Res<'w, Challenge>,
    tuning: Res<'w, Live<PerceptionTuning>>,
}

impl Eyesight<'_> {
    /// A calm NPC's sight range in metres, after night, the knobs, the difficulty and its modifiers.
    pub fn range(&self, senses: &Senses, modifiers: &Modifiers) -> f32 {
        self.range_when(AlertLevel::Calm, senses, modifiers)
    }

    /// The sight range at an alert level. From `Alert` up, the personality scales it too.
    pub fn range_when(&self, alert: AlertLevel, senses: &Senses, modifiers: &Modifiers) -> f32 {
        self.range_in_full_light(alert, senses, modifiers) * self.daylight.sight(&self.tuning)
    }

    /// The range that a Commander plans with. In the dark it counts on lamps and torches for some light, and an
    /// NPC that is watching an enemy may have it under a lamp.
    pub(crate) fn range_for_plans(
        &self,
        (alert, awareness): (AlertLevel, &Awareness),
        senses: &Senses,
        modifiers: &Modifiers,
    ) -> f32 {
        let share = match *self.daylight {
            _ if self.lights.is_uneven && awareness.iter().any(Meter::is_watched) => 1.0,
            Daylight::Dark => self.tuning.dark_sight.midpoint(1.0),
            daylight => daylight.sight(&self.tuning),
        };
        self.range_in_full_light(alert, senses, modifiers) * share
    }

    /// The range at which it sees something that is fully lit.
    pub fn range_in_full_light(
        &self,
        alert: AlertLevel,
        senses: &Senses,
        modifiers: &Modifiers,
    ) -> f32 {
        let aggro_range = if alert >= AlertLevel::Alert {
            self.knobs.aggro_range
        } else {
            self.knobs.last_good.aggro_range * self.challenge.grade.aggro_range
        };
        senses.sight_range * modifiers.sight * aggro_range
    }
}
