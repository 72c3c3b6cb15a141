//! Gliding: a distant NPC covers the ticks until it next steers in a straight line that was tested once.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::steering::target::{SteeringTarget, WaypointKind};
use crate::actor::ThinkRate;

/// The longest glide, in radii. Where it slides round a corner, its middle stays two thirds of a radius clear.
const MAX_LENGTH: f32 = 1.5;

/// All that the mover reads of an NPC while it glides. Vectors are in the game's axes and units.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default)]
#[reflect(Component)]
pub(crate) struct Glide {
    /// The translation that the next step starts from. If the game moves the NPC, the line is no longer known to be free.
    pub from: Vec3,
    pub step: Vec3,
    /// How many steps are left.
    pub ticks: u8,
    /// Whether it ends near a corner, where the NPC needs its next waypoint.
    pub then_thinks: bool,
}

impl Glide {
    /// Takes the next step. Returns `false` if the glide is over, or was cut short.
    #[inline(always)]
    pub fn advance(&mut self, transform: &mut Mut<Transform>, rate: &mut ThinkRate) -> bool {
        if self.ticks == 0 {
            return false;
        }
        if *rate == ThinkRate::EveryTick || transform.translation != self.from {
            self.ticks = 0;
            return false;
        }
        if self.step != Vec3::ZERO {
            self.from += self.step;
            transform.translation = self.from;
        }
        self.ticks -= 1;
        if self.ticks == 0 && self.then_thinks {
            *rate = ThinkRate::EveryTick;
        }
        true
    }
}

impl SteeringTarget {
    /// How many of the next `ticks` an NPC at `at` may glide for, at `step` metres a tick.
    #[inline]
    pub(super) fn ticks_to_glide(&self, at: Vec2, step: Vec2, ticks: u8) -> u8 {
        let to_waypoint = match self.leg {
            _ if !self.has_heading() => f32::MAX,
            WaypointKind::Corner => at.distance(self.toward),
            WaypointKind::End => at.distance(self.toward) - self.wake_within,
        };
        let room = to_waypoint.min(self.hull.radius * MAX_LENGTH);
        ticks.min((room / step.length().max(1e-9)) as u8)
    }
}
