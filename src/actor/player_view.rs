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
    /// Whatever is in this part of the ground axes, in the game's units, walls or not. It suits a
    /// camera that looks down.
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
        match *self {
            Self::AllRound => has_line(),
            Self::Rectangle(area) => {
                let scale = layout.axes.units_per_metre();
                let beyond =
                    (head.ground - area.center() / scale).abs() - area.half_size().abs() / scale;
                !beyond.cmpgt(Vec2::splat(radius)).any()
            }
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
