//! How an NPC wants to move before it minds its friends, and the velocity that comes of both.

use bevy::prelude::*;

use super::crowd::{Body, Jostle};

/// What an NPC would do if it were alone.
pub(super) struct Wish {
    pub entity: Entity,
    pub body: Body,
    /// With `None` it is not free to move.
    pub drive: Option<Drive>,
}

pub(super) struct Drive {
    pub aim: Aim,
    /// The most that parting from a friend may bring its speed to.
    pub limit: f32,
    /// The velocity that it starts the tick with, and the most that it can change that by.
    pub carried: Vec2,
    pub agility: f32,
    pub facing: Vec2,
    pub rise: f32,
    /// Metres that it can go in any direction with no wall in the way.
    pub room: f32,
    pub flies: bool,
    /// Whether friends who stand in its way count as having arrived.
    pub is_nearly_there: bool,
    /// Whether it has only to head for its next corner for a while.
    pub may_coast: bool,
}

pub(super) enum Aim {
    Stand,
    /// Along its heading at this speed, with this push from a wall.
    Go(f32, Vec2),
    /// At this velocity, out of a jam.
    Sidestep(Vec2),
    /// At this velocity, at once and whoever is there.
    Dash(Vec2),
}

impl Drive {
    #[inline]
    pub fn velocity(&self, heading: Vec2, jostle: &Jostle, parting: f32) -> Vec2 {
        let mut wanted = match self.aim {
            Aim::Dash(velocity) => return velocity,
            _ if jostle.crowded_out && self.is_nearly_there => Vec2::ZERO,
            Aim::Stand => Vec2::ZERO,
            Aim::Go(speed, off_the_wall) => {
                (heading + jostle.steer + off_the_wall).clamp_length_max(1.0) * speed
            }
            Aim::Sidestep(velocity) => velocity,
        };
        // Under a centimetre of overlap is let be, so that a crowd comes to rest.
        if jostle.overlap.length() > 0.01 {
            wanted = (wanted + jostle.overlap * parting).clamp_length_max(self.limit);
        }
        self.carried.move_towards(wanted, self.agility)
    }
}
