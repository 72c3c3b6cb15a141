//! Lamps: the light sources that NPCs see by.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::Tags;
use crate::settings::settings;
use crate::sim::StableId;

settings! {
    /// A light at this entity's transform. Whatever blocks sight casts its shadows. The game may move it or
    /// switch it on any tick.
    ///
    /// ```
    /// # use bevy::prelude::*;
    /// # use bevy_ai_director::{perception::Daylight, space::Lamp};
    /// # let mut world = World::new();
    /// world.insert_resource(Daylight::Dark);
    /// world.spawn((Lamp::new(8.0), Transform::from_xyz(4.0, 2.5, 0.0)));
    /// ```
    #[derive(Component)]
    #[reflect(Component)]
    #[require(StableId, Transform, Tags)]
    pub struct Lamp {
        /// How far its light reaches, in metres.
        range: f32 = 8.0, [0, 1000, "m"];
        /// The whole width of its beam, in degrees, around the way that the transform faces.
        cone: f32 = 360.0, [0, 360, "°"];
        /// The light beside it, where 1 is as good as day. It falls to nothing at the end of the range.
        brightness: f32 = 1.5, [0, 100];
        /// Whether it shines.
        state: LampState = LampState::On;
    }
}

/// Whether a [`Lamp`] shines, and what guards make of it if it does not.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LampState {
    /// It shines.
    On,
    /// It is meant to be dark, and nobody minds.
    Off,
    /// Someone has put it out. A guard who notices goes there, and the crate sets it to `On`.
    Doused,
    /// A guard who notices goes to look, and cannot light it.
    Broken,
}

impl Lamp {
    /// A lamp that shines all round, for so many metres.
    pub fn new(range: f32) -> Self {
        Self { range, ..default() }
    }

    /// Narrows its light to a beam that is so many degrees wide.
    pub fn with_cone(self, cone: f32) -> Self {
        Self { cone, ..self }
    }

    /// Whether it is dark, and should not be.
    pub(crate) fn is_amiss(&self) -> bool {
        matches!(self.state, LampState::Doused | LampState::Broken)
    }
}
