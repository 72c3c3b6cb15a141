//! The ranges and field of view of one NPC's senses.

use bevy::prelude::*;

use super::KnownDisguises;
use crate::actor::status::awareness::Awareness;
use crate::settings::settings;
use crate::sim::{Shared, StableId};

settings! {
    /// An NPC's eyes and ears. The default is [`Senses::guard`].
    #[derive(Component)]
    #[reflect(Component)]
    #[require(Awareness, SeenObjects, IncomingShot, KnownDisguises)]
    pub struct Senses {
        /// How far it can start to notice a target, in metres.
        sight_range: f32 = 16.0, [0, 10_000, "m"];
        /// Multiplies the range for a target that it has noticed and kept in sight.
        keep_range: f32 = 1.4, [1, 10, "×"];
        /// The whole width of its sight cone, in degrees.
        field_of_view: f32 = 110.0, [0, 360, "°"];
        /// How far from its body it senses someone outside that cone, in metres. One that is deaf does not.
        near_range: f32 = 1.2, [0, 100, "m"];
        /// About how many seconds it takes to notice a still target straight ahead at half its
        /// range. At 0 it notices at once.
        notice_time: f32 = 1.6, [0, 60, "s"];
        /// How far off it sees a shot coming, in metres.
        shot_range: f32 = 15.0, [0, 200, "m"];
        /// Multiplies how far it hears: 0 for deaf.
        hearing: f32 = 1.0, [0, 100, "×"];
        /// Whether the body of a friend alarms it, and it sees what is `Noticeable`.
        minds_bodies: bool = true;
        /// Whether it always knows where every hostile protagonist is, through walls and from any distance.
        /// Nobody can hide from it, as suits a survivors game.
        omniscient: bool = false;
        /// How far the beam of a torch that it carries reaches, in metres. At 0 it has none.
        torch: f32 = 0.0, [0, 1000, "m"];
        /// How near it sees through any disguise, in metres.
        sees_through: f32 = 0.0, [0, 10_000, "m"];
    }
}

impl Senses {
    /// A sentry that can be crept past: a cone, and a moment before it is sure.
    pub fn guard() -> Self {
        Self::default()
    }

    /// A horde member: it sees all round for 500 m, notices at once, and ignores bodies.
    pub fn horde() -> Self {
        Self {
            sight_range: 500.0,
            field_of_view: 360.0,
            notice_time: 0.0,
            minds_bodies: false,
            ..default()
        }
    }
}

/// The direction of travel of the visible shot that would hit an NPC soonest.
#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component)]
pub(crate) struct IncomingShot(pub Option<Vec2>);

/// The bodies and objects that an NPC has seen, so that each alarms it once.
#[derive(Component, Reflect, Clone, Default)]
#[reflect(Component)]
pub(crate) struct SeenObjects(pub Option<Shared<Vec<StableId>>>);

impl SeenObjects {
    pub fn all(&self) -> &[StableId] {
        self.0.as_ref().map_or(&[], |all| all)
    }

    pub fn edit(&mut self) -> &mut Vec<StableId> {
        self.0.get_or_insert_default()
    }
}
