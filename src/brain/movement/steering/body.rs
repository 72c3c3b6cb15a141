//! The compact copy of an NPC that steering reads, and the forces that steering computes for it.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::Faction;
use crate::sim::{Point, StableId};
use crate::space::Hull;

/// The least personal space that any NPC is given, in metres.
pub(crate) const MIN_SPACE: f32 = 0.01;

/// What steering needs to know about an NPC and about each of its neighbours.
#[derive(Clone, Copy, Default)]
pub(crate) struct SteeringBody {
    pub id: StableId,
    pub at: Point,
    /// Only its direction counts.
    pub velocity: Vec2,
    pub hull: Hull,
    pub space: f32,
    pub faction: Faction,
    pub state: MoveState,
    /// The kind of waypoint at `toward`, or `None` if the NPC is not heading anywhere on this tick.
    pub leg: Option<WaypointKind>,
    pub toward: Vec2,
    /// Where it is going, or else where it came to rest.
    pub goal: Vec2,
}

impl SteeringBody {
    /// The distance within which a neighbour of its own size affects it.
    #[inline]
    pub fn reach(&self) -> f32 {
        match self.state {
            MoveState::Down => 0.0,
            _ => self.hull.radius * 2.0 + self.space.max(MIN_SPACE),
        }
    }
}

#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum MoveState {
    /// It is not on its feet, and is in nobody's way.
    #[default]
    Down,
    Going,
    /// On the last leg of its path, where being blocked by stopped friends may count as arriving.
    Arriving,
    Standing,
    /// It stands at the end of a trip.
    Resting,
    /// It stands short of its goal, behind friends.
    Queueing,
}

/// The summed steering forces of the friends and walls around one NPC.
#[derive(Clone, Copy, Default)]
#[repr(align(32))]
pub(crate) struct Separation {
    /// A unit vector, or zero if it is not going anywhere.
    pub heading: Vec2,
    /// The steering force to add to `heading`.
    pub steer: Vec2,
    /// See [`WallAvoidance::room`](super::wall_avoidance::WallAvoidance::room).
    pub room: f32,
    /// Metres of overlap.
    pub overlap: Vec2,
    /// Friends that have arrived stand between it and its goal.
    pub crowded_out: bool,
    /// It has `HEMMED_IN_COUNT` friends or more in its personal space.
    pub is_hemmed_in: bool,
}

/// What is at the point that an NPC is heading for.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum WaypointKind {
    #[default]
    Corner,
    /// The end of its path, which may be against a wall.
    End,
}
