//! The player's view (screen rectangle or camera cone), inside which nothing is spawned.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::sim::{Axes, Point};

/// What a protagonist's player can see. The game writes it, and nothing is spawned in it.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Component)]
#[non_exhaustive]
pub enum PlayerView {
    /// The game has not set a view. Spawns go behind walls if possible. On open ground they go outside what
    /// Bevy's `Camera` shows, or with no camera beyond `Tuning::spawning.placement.sight_range`.
    #[default]
    Automatic,
    /// Everything in the player's line of sight, in any direction and at any distance.
    AllRound,
    /// Whatever is in a rectangle of this size, in the game's units, with the player in its middle,
    /// walls or not. It suits a camera that looks down and follows the player.
    Around(Vec2),
    /// Like `Around`, but fixed in the world, in ground coordinates, until the game writes another.
    Rectangle(Rect),
    /// Everything in the player's line of sight inside a cone. It suits a camera that looks ahead.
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
    /// Whether the view needs line of sight, so that walls block it.
    pub(crate) fn needs_a_line(&self) -> bool {
        !matches!(self, Self::Around(_) | Self::Rectangle(_))
    }

    /// The centre and half size of a rectangular view, in metres. Other kinds of view give `None`.
    fn screen(&self, eye: Vec2, axes: &Axes) -> Option<(Vec2, Vec2)> {
        let scale = axes.units_per_metre();
        match *self {
            Self::Around(size) => Some((eye, size.abs() / 2.0 / scale)),
            Self::Rectangle(area) => Some((area.center() / scale, area.size().abs() / 2.0 / scale)),
            _ => None,
        }
    }

    /// Whether any part of a body is inside the view, ignoring walls. A NaN view covers everything.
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

    /// Metres from the player to the view's edge along the unit vector `way`, or 0 if there is no edge that way.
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

    /// Metres from the player to the furthest corner of a rectangular view, or 0 for any other.
    pub(crate) fn reach(&self, player: Point, axes: &Axes) -> f32 {
        let corner = |(middle, half_size): (Vec2, Vec2)| {
            ((middle - player.ground).abs() + half_size).length()
        };
        let metres = self.screen(player.ground, axes).map(corner);
        metres.filter(|metres| metres.is_finite()).unwrap_or(0.0)
    }

    /// The view after its player has moved `step` metres along the ground.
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
