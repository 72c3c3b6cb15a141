//! What a player can see, which spawning keeps out of.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::sim::Point;
use crate::space::Layout;

/// What a protagonist's player can see. The game writes it, and nothing is spawned in it.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component)]
#[non_exhaustive]
pub enum PlayerView {
    /// Whatever it has a clear line to, in any direction.
    #[default]
    AllRound,
    /// Whatever is in a rectangle of this size, in the game's units, with the player in its middle,
    /// walls or not. It suits a camera that looks down and follows the player.
    Around(Vec2),
    /// The same for a part of the ground axes that stays where it is until the game writes another.
    Rectangle(Rect),
    /// Whatever it has a clear line to inside a cone. It suits a camera that looks ahead.
    Cone {
        /// The way that the camera looks.
        direction: Vec3,
        /// The whole width, in degrees.
        width: f32,
        /// How far it sees, in metres.
        range: f32,
    },
}

impl PlayerView {
    /// Whether any part of a body shows. A view that is not a number hides nothing.
    pub(crate) fn shows(&self, eye: Point, head: Point, radius: f32, layout: &Layout) -> bool {
        let toward = head.ground - eye.ground;
        let has_line = || {
            let side = toward.normalize_or_zero().perp() * radius;
            [Vec2::ZERO, side, -side]
                .into_iter()
                .any(|side| layout.sees(eye, head.moved(side)))
        };
        let scale = layout.axes.units_per_metre();
        let is_on_screen = |off_middle: Vec2, size: Vec2| {
            let beyond = off_middle.abs() - size.abs() / 2.0 / scale;
            !beyond.cmpgt(Vec2::splat(radius)).any()
        };
        match *self {
            Self::AllRound => has_line(),
            Self::Around(size) => is_on_screen(toward, size),
            Self::Rectangle(area) => is_on_screen(head.ground - area.center() / scale, area.size()),
            Self::Cone {
                direction,
                width,
                range,
            } => {
                let ahead = layout.axes.flatten(direction);
                let angle = ops::atan2(ahead.perp_dot(toward), ahead.dot(toward)).abs();
                let half_body = ops::atan2(radius, toward.length());
                let is_outside = angle - half_body > width.to_radians() / 2.0
                    || toward.length() - radius > range;
                !is_outside && has_line()
            }
        }
    }
}
