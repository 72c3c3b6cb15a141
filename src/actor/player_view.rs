//! The player's view (screen rectangle or camera cone), inside which nothing is spawned.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::sim::{Axes, Point};

/// What a protagonist's player can see. The game writes it, and nothing is spawned in it.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component)]
#[non_exhaustive]
pub enum PlayerView {
    /// The game has not said. Spawns are behind walls if they can be. On open ground they are outside what
    /// Bevy's `Camera` shows, or with no camera beyond `Tuning::spawning.placement.sight_range`.
    #[default]
    Automatic,
    /// Whatever it has a clear line to, in any direction and however far off.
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
    /// Whether walls hide things from it.
    pub(crate) fn needs_a_line(&self) -> bool {
        !matches!(self, Self::Around(_) | Self::Rectangle(_))
    }

    /// The middle and the half size of the ground that it shows whatever is in the way, in metres.
    fn screen(&self, eye: Vec2, axes: &Axes) -> Option<(Vec2, Vec2)> {
        let scale = axes.units_per_metre();
        match *self {
            Self::Around(size) => Some((eye, size.abs() / 2.0 / scale)),
            Self::Rectangle(area) => Some((area.center() / scale, area.size().abs() / 2.0 / scale)),
            _ => None,
        }
    }

    /// Whether any part of a body would show if nothing were in the way. A view that is not a number hides nothing.
    pub(crate) fn covers(&self, eye: Point, body: Point, radius: f32, axes: &Axes) -> bool {
        if let Some((middle, half_size)) = self.screen(eye.ground, axes) {
            let beyond = (body.ground - middle).abs() - half_size;
            return !beyond.cmpgt(Vec2::splat(radius)).any();
        }
        let Self::Cone {
            direction,
            width,
            range,
        } = *self
        else {
            return true;
        };
        let (ahead, toward) = (axes.flatten(direction), body.ground - eye.ground);
        let angle = ops::atan2(ahead.perp_dot(toward), ahead.dot(toward)).abs();
        let half_body = ops::atan2(radius, toward.length());
        let is_outside =
            angle - half_body > width.to_radians() / 2.0 || toward.length() - radius > range;
        !is_outside
    }

    /// How many metres from its player it ends along a unit vector, or 0 if it has no end there.
    pub(crate) fn edge(&self, player: Point, way: Vec2, axes: &Axes) -> f32 {
        let metres = match (self.screen(player.ground, axes), self) {
            (Some((middle, half_size)), _) => {
                let to_the_sides = half_size + (middle - player.ground) * way.signum();
                (to_the_sides / way.abs()).min_element()
            }
            (None, &Self::Cone { range, .. })
                if self.covers(player, player.moved(way), 0.0, axes) =>
            {
                range
            }
            _ => 0.0,
        };
        if metres.is_finite() {
            metres.max(0.0)
        } else {
            0.0
        }
    }

    /// What it will be once its player has gone some metres along the ground.
    pub(crate) fn moved(self, step: Vec2, axes: &Axes) -> Self {
        let step = step * axes.units_per_metre();
        match self {
            Self::Rectangle(area) => {
                Self::Rectangle(Rect::from_corners(area.min + step, area.max + step))
            }
            other => other,
        }
    }
}
