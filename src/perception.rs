//! Perception: sight, hearing, touch and damage. An NPC learns the true state of the world only through these.

mod awareness;
mod damage;
mod hearing;
mod objects;
mod percept;
pub(crate) mod senses;
mod shots;
mod sight;
mod sight_targets;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

pub use crate::actor::status::awareness::{Awareness, Meter};
pub use awareness::AwarenessTuning;
pub use hearing::HearingTuning;
pub use objects::Noticeable;
pub use percept::{Source, Subject};
pub use senses::{Eyesight, Senses};

pub(crate) use percept::{Origin, Percept, Percepts};
pub(crate) use senses::IncomingShot;

use crate::settings::{Live, clamp_changed, settings};
use crate::sim::{RequiredAppExt, StateAppExt, Step, StepAppExt};

settings! {
    /// The numbers that all NPCs' senses share.
    pub struct PerceptionTuning {
        /// Seconds between one NPC's looks. Noises and wounds are noticed on any tick.
        interval: f32 = 0.1, [0, 2, "s"];
        /// The share of its sight range that an NPC keeps at night.
        night_sight: f32 = 0.7, [0, 1];
        /// The most enemies, besides protagonists, that an NPC tracks.
        watched: u32 = 3, [1, 32];
        /// The gap between two bodies that counts as a bump, in metres.
        touch_margin: f32 = 0.05, [0, 2, "m"];
        /// How near its body a shot must pass to threaten an NPC, in metres.
        shot_margin: f32 = 0.15, [0, 10, "m"];
        /// How far off an NPC supposes an unseen attacker or thrower to be, in metres.
        attacker_guess: f32 = 8.0, [0, 100, "m"];
        /// How awareness fills and drains.
        awareness: AwarenessTuning = default();
        /// How sound carries.
        hearing: HearingTuning = default();
    }
}

/// Whether it is day or night. The game writes it.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Resource)]
#[non_exhaustive]
pub enum Daylight {
    /// NPCs see as far as their senses say.
    #[default]
    Day,
    /// Sight is cut to [`PerceptionTuning::night_sight`].
    Night,
}

impl Daylight {
    /// The share of its sight range that an NPC has.
    pub(crate) fn sight(self, tuning: &PerceptionTuning) -> f32 {
        match self {
            Self::Day => 1.0,
            Self::Night => tuning.night_sight,
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Live<PerceptionTuning>>()
        .add_plugins(hearing::plugin)
        .keep_resource::<Daylight>()
        .init_resource::<Percepts>()
        .init_resource::<sight_targets::Looks>()
        .init_resource::<objects::Objects>()
        .register_type::<(Senses, Daylight, Noticeable)>()
        .keep_requirements(Noticeable::default)
        .register_saved_component::<Awareness>()
        .register_saved_component::<IncomingShot>()
        .register_saved_component::<senses::SeenObjects>()
        .add_step(
            Step::Look,
            (
                clamp_changed::<Senses>,
                objects::gather,
                sight_targets::look_at_targets,
            ),
        )
        .add_step(
            Step::Notice,
            (
                damage::sense_damage,
                shots::detect_incoming,
                hearing::hear_noises,
                awareness::update_meters,
            ),
        );
}
