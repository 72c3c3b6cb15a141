//! Steering the NPCs that coast, from a few numbers that their last full tick left.
//!
//! Most of a horde is a long way from its goal, and most of what a tick costs is fetching memory.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    DesiredMotion,
    crowd::{Body, Gist},
    steering::{AT_THE_CORNER, Helm, turn_toward},
    wish::{Aim, Drive, Wish},
};
use crate::actor::{Coasting, Condition, Faction, Pose};
use crate::sim::{Cadence, StableId, settings};
use crate::space::Hull;

/// It does not turn for a heading whose cosine with its facing is above this: about 2 degrees.
const AS_GOOD_AS_AHEAD: f32 = 0.9994;

settings! {
    /// Among more than 256 NPCs, one with a long way to go thinks about its order only now and then. It
    /// still steers on every tick, and senses, dodges and is stunned as usual.
    pub struct CoastingTuning {
        /// How far off its goal must be, in metres.
        beyond: f32 = 8.0, [0, 100_000, "m"];
        /// Seconds between its thoughts, which is how late it may take up a new order or speed.
        interval: f32 = 0.125, [0, 2, "s"];
    }
}

#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default)]
#[reflect(Component)]
pub(super) struct Cruise {
    /// The corner that it is heading for.
    pub corner: Vec2,
    pub speed: f32,
    pub radius: f32,
    pub space: f32,
    /// The most that its velocity and its facing change in a tick.
    pub agility: f32,
    pub turn: f32,
    /// Seconds since its last full tick.
    pub elapsed: f32,
}

impl Cruise {
    /// Whether the corner is too far off to be cut yet.
    pub fn is_open(&self, at: Vec2) -> bool {
        let near = self.radius + AT_THE_CORNER;
        at.distance_squared(self.corner) > near * near
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Cruiser {
    entity: Entity,
    id: &'static StableId,
    pose: &'static Pose,
    faction: &'static Faction,
    condition: &'static Condition,
    motion: &'static DesiredMotion,
    cruise: &'static mut Cruise,
    pub coasting: &'static mut Coasting,
}

impl CruiserItem<'_, '_> {
    /// With none it has stopped coasting, and is to be steered in full.
    #[inline]
    pub fn wish(&mut self, helm: &Helm) -> Option<Wish> {
        let cruise = &mut *self.cruise;
        let Some(at) = self.pose.at.filter(|at| {
            self.condition.can_act() && self.motion.push == Vec3::ZERO && cruise.is_open(at.ground)
        }) else {
            self.coasting.0 = false;
            return None;
        };
        cruise.elapsed += helm.clock.dt();
        let (heading, facing) = ((cruise.corner - at.ground).normalize(), self.pose.facing);
        let (off_the_wall, room) =
            helm.off_the_wall(at, heading, f32::INFINITY, Hull::walker(cruise.radius));
        let velocity = helm.layout.axes.ground(self.motion.velocity);
        let drive = Drive {
            aim: Aim::Go(cruise.speed, off_the_wall),
            limit: cruise.speed,
            carried: velocity,
            agility: cruise.agility,
            facing: if facing.dot(heading) > AS_GOOD_AS_AHEAD {
                facing
            } else {
                turn_toward(facing, heading, cruise.turn)
            },
            rise: 0.0,
            room,
            flies: false,
            is_nearly_there: false,
            may_coast: true,
        };
        let body = Body {
            id: *self.id,
            at,
            velocity,
            radius: cruise.radius,
            space: cruise.space,
            faction: *self.faction,
            gist: Gist::Going,
            heading,
            goal: cruise.corner,
        };
        Some(Wish {
            entity: self.entity,
            body,
            drive: Some(drive),
        })
    }
}

/// Whether an NPC coasts on the next tick. `thoughts` is that tick's cadence, in a crowd.
pub(super) fn coasts(drive: &Drive, id: StableId, thoughts: Option<Cadence>) -> bool {
    drive.may_coast && thoughts.is_some_and(|it| !it.is_due(id))
}
