//! An NPC's row of the motion store: all that steering reads of it, in two compact components.
//!
//! A horde's tick time is mostly memory access. Thinking copies what steering needs into these, so that the ticks
//! in between read none of the NPC's other components.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::lanes::{Lanes2, transpose};
use super::target::SteeringTarget;
use crate::space::{LANES, NearWalls};

/// What neighbours read of an NPC, as two SIMD vectors. Lengths are in metres.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default)]
#[reflect(Component)]
#[repr(C, align(32))]
pub(crate) struct Motion {
    /// With its [`parting`](SteeringState::parting), and without knock-back.
    pub velocity: Vec2,
    /// A unit vector, or zero if it is not going anywhere.
    pub heading: Vec2,
    /// Its personal space.
    pub space: f32,
    /// The number of its faction.
    pub faction: f32,
    /// How hard it is keeping right of oncoming traffic, from 0 to 1. Those behind it follow suit.
    pub keeping_right: f32,
    /// The gap between its body and the nearest wall.
    pub wall_gap: f32,
}

/// What only the NPC itself steers by. It fills two cache lines.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default)]
#[reflect(Component)]
#[require(Motion, NearWalls)]
#[repr(C, align(64))]
pub(crate) struct SteeringState {
    /// The unit vector toward the nearest wall, or zero if none is near.
    pub wall: Vec2,
    /// The part of its velocity that comes from overlapping others, and has no inertia.
    pub parting: Vec2,
    /// What avoidance adds to its heading.
    pub avoidance: Vec2,
    pub target: SteeringTarget,
    /// Whether it has three friends or more in its personal space.
    pub is_hemmed_in: bool,
    /// Whether it has steered since it last moved.
    pub has_steered: bool,
    /// Whether it found then that friends who have arrived stand between it and its goal.
    pub is_crowded_out: bool,
}

impl Motion {
    /// The row of an actor that does not steer.
    pub fn of_obstacle(velocity: Vec2, faction: u8) -> Self {
        Self {
            velocity,
            faction: faction.into(),
            ..default()
        }
    }
}

/// Four neighbours of one NPC, one in each SIMD lane.
pub(super) struct NeighbourLanes {
    /// Their offsets from the NPC.
    pub offset: Lanes2,
    /// How far above the NPC they are.
    pub rise: Vec4,
    pub radius: Vec4,
    pub velocity: Lanes2,
    pub heading: Lanes2,
    pub space: Vec4,
    pub faction: Vec4,
    pub keeping_right: Vec4,
}

impl NeighbourLanes {
    /// `own` and `points` are as the grid holds them.
    #[inline(always)]
    pub fn new(own: Vec4, points: [Vec4; LANES], motions: [&Motion; LANES]) -> Self {
        let [x, y, height, radius] = transpose(points);
        let [velocity_x, velocity_y, heading_x, heading_y] =
            transpose(motions.map(|row| Vec4::from((row.velocity, row.heading))));
        let [space, faction, keeping_right, _] = transpose(
            motions.map(|row| Vec4::new(row.space, row.faction, row.keeping_right, row.wall_gap)),
        );
        Self {
            offset: Lanes2::new(x - own.x, y - own.y),
            rise: height - own.z,
            radius,
            velocity: Lanes2::new(velocity_x, velocity_y),
            heading: Lanes2::new(heading_x, heading_y),
            space,
            faction,
            keeping_right,
        }
    }
}
