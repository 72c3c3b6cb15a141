//! Perception: sight, hearing, touch and damage. An NPC learns the true state of the world only through these.

mod awareness;
mod damage;
pub(crate) mod deeds;
mod hearing;
pub(crate) mod light;
mod objects;
mod percept;
pub(crate) mod recognition;
pub(crate) mod senses;
mod shots;
mod sight;
mod sight_targets;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

pub use crate::actor::status::awareness::{Awareness, Meter};
pub use awareness::AwarenessTuning;
pub use hearing::HearingTuning;
pub use light::{Illumination, Lighting, eyesight::Eyesight};
pub use objects::Noticeable;
pub use percept::{Source, Subject};
pub use recognition::KnownDisguises;
pub use senses::Senses;

pub(crate) use hearing::Acoustics;
pub(crate) use percept::{Origin, Percept, Percepts};
pub(crate) use senses::IncomingShot;
pub(crate) use sight::cone_width_to_see;

use crate::settings::{Live, clamp_changed, settings};
use crate::sim::{InboxAppExt, RequiredAppExt, StateAppExt, Step, StepAppExt};

settings! {
    /// The numbers that all NPCs' senses share.
    pub struct PerceptionTuning {
        /// Seconds between one NPC's looks. Noises and wounds are noticed on any tick.
        interval: f32 = 0.1, [0, 2, "s"];
        /// The share of its sight range that an NPC keeps at night.
        night_sight: f32 = 0.7, [0, 1];
        /// The share at which it sees something that has no light on it at all.
        dark_sight: f32 = 0.2, [0, 0.99];
        /// The whole width of a torch's beam, in degrees.
        torch_cone: f32 = 60.0, [1, 360, "°"];
        /// Seconds after a crime for which anyone who sees the culprit is a witness.
        crime_lasts: f32 = 1.0, [0.1, 60, "s"];
        /// Whether an NPC overlooks a companion until it has found another enemy, or the companion attacks.
        overlooks_companions: bool = true;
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

/// The light that falls everywhere, to which [`Lamp`](crate::space::Lamp)s add. The game writes it.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Resource)]
#[non_exhaustive]
pub enum Daylight {
    /// NPCs see as far as their senses say.
    #[default]
    Day,
    /// Sight is cut to [`PerceptionTuning::night_sight`].
    Night,
    /// There is no light but that of lamps. Away from them, sight is cut to [`PerceptionTuning::dark_sight`].
    Dark,
}

impl Daylight {
    /// The share of its sight range that an NPC has.
    pub(crate) fn sight(self, tuning: &PerceptionTuning) -> f32 {
        match self {
            Self::Day => 1.0,
            Self::Night => tuning.night_sight,
            Self::Dark => tuning.dark_sight,
        }
    }

    /// The light, from 0 to 1, that gives that share.
    fn light(self, tuning: &PerceptionTuning) -> f32 {
        f32::inverse_lerp(tuning.dark_sight, 1.0, self.sight(tuning)).max(0.0)
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Live<PerceptionTuning>>()
        .add_plugins(hearing::plugin)
        .keep_resource::<Daylight>()
        .init_resource::<Percepts>()
        .init_resource::<sight_targets::Looks>()
        .init_resource::<objects::Objects>()
        .init_resource::<recognition::Sightings>()
        .add_inbox::<crate::actor::Fired, deeds::Deeds>()
        .register_saved_resource::<deeds::Deeds>()
        .register_saved_component::<KnownDisguises>()
        .register_exact_resource::<deeds::LastRoles>("last_roles")
        .register_exact_resource::<light::LightSources>("light_sources")
        .register_type::<(Senses, Daylight, Noticeable, Illumination)>()
        .keep_requirements(Noticeable::default)
        .register_saved_component::<Awareness>()
        .register_saved_component::<IncomingShot>()
        .register_saved_component::<senses::SeenObjects>()
        .add_step(
            Step::Look,
            (
                clamp_changed::<Senses>,
                clamp_changed::<crate::space::Lamp>,
                light::gather_lights,
                light::measure_light.run_if(any_with_component::<Illumination>),
                objects::gather,
                sight_targets::look_at_targets,
                light::dim_sight_lines.run_if(light::is_any_area_opaque),
            ),
        )
        .add_step(
            Step::Notice,
            (
                deeds::record_deeds,
                deeds::record_changes_of_role,
                damage::sense_damage,
                shots::detect_incoming,
                hearing::hear_noises,
                awareness::update_meters,
            ),
        );
}
