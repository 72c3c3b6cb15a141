//! Conversion between the game's axes and units, and metres on the ground.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// Which two of the game's axes are the ground.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Plane {
    /// 3D: the ground is XZ and Y is up.
    #[default]
    Xz,
    /// 2D: the ground is XY. Z is draw order, and is neither read nor written.
    Xy,
}

/// The game's axes and scale, as given to [`DirectorPlugin`](crate::DirectorPlugin).
///
/// Every public position is a [`Vec3`] in these axes and units. Every tuned length is in metres.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Resource)]
pub struct Axes {
    plane: Plane,
    units_per_metre: f32,
}

impl Default for Axes {
    fn default() -> Self {
        Self::new(Plane::Xz, 1.0)
    }
}

impl Axes {
    pub(crate) fn new(plane: Plane, units_per_metre: f32) -> Self {
        Self {
            plane,
            units_per_metre,
        }
    }

    /// Which axes are the ground.
    pub fn plane(&self) -> Plane {
        self.plane
    }

    /// How many of the game's units make a metre.
    pub fn units_per_metre(&self) -> f32 {
        self.units_per_metre
    }

    /// The part of a position or velocity that lies along the ground, in metres.
    #[inline]
    pub fn ground(&self, vector: Vec3) -> Vec2 {
        self.flatten(vector) / self.units_per_metre
    }

    /// Converts metres along the ground to a vector in the game's axes and units.
    #[inline]
    pub fn vector(&self, ground: Vec2) -> Vec3 {
        self.lift(ground * self.units_per_metre)
    }

    /// The distance between two positions, in metres.
    #[inline]
    pub fn distance(&self, a: Vec3, b: Vec3) -> f32 {
        self.point(a).distance(self.point(b))
    }

    /// The axis that points away from the ground.
    pub fn up(&self) -> Dir3 {
        match self.plane {
            Plane::Xz => Dir3::Y,
            Plane::Xy => Dir3::Z,
        }
    }

    /// The ground axes of a vector, in the game's units.
    #[inline]
    pub(crate) fn flatten(&self, vector: Vec3) -> Vec2 {
        match self.plane {
            Plane::Xz => vector.xz(),
            Plane::Xy => vector.xy(),
        }
    }

    /// The reverse of [`Self::flatten`].
    #[inline]
    pub(crate) fn lift(&self, flat: Vec2) -> Vec3 {
        match self.plane {
            Plane::Xz => Vec3::new(flat.x, 0.0, flat.y),
            Plane::Xy => flat.extend(0.0),
        }
    }

    #[inline]
    pub(crate) fn point(&self, position: Vec3) -> Point {
        let height = match self.plane {
            Plane::Xz => position.y / self.units_per_metre,
            Plane::Xy => 0.0,
        };
        Point::new(self.ground(position), height)
    }

    #[inline]
    pub(crate) fn position(&self, point: Point) -> Vec3 {
        let flat = self.vector(point.ground);
        match self.plane {
            Plane::Xz => flat.with_y(point.height * self.units_per_metre),
            Plane::Xy => flat,
        }
    }

    /// The way an unrotated actor faces unless its figure says otherwise.
    #[inline]
    pub(crate) fn forward(&self) -> Dir3 {
        match self.plane {
            Plane::Xz => Dir3::NEG_Z,
            Plane::Xy => Dir3::Y,
        }
    }

    /// [`Self::forward`] along the ground after a rotation, if that is about the up axis alone.
    #[inline]
    pub(crate) fn forward_if_upright(&self, rotation: Quat) -> Option<Vec2> {
        let [x, y, z, w] = rotation.to_array();
        match self.plane {
            Plane::Xz => (x == 0.0 && z == 0.0).then(|| Vec2::new(-2.0 * w * y, y * y - w * w)),
            Plane::Xy => (x == 0.0 && y == 0.0).then(|| Vec2::new(-2.0 * w * z, w * w - z * z)),
        }
    }

    /// The ground direction to the right of `ahead`, for someone standing upright.
    pub(crate) fn right_of(&self, ahead: Vec2) -> Vec2 {
        match self.plane {
            Plane::Xz => ahead.perp(),
            Plane::Xy => -ahead.perp(),
        }
    }

    /// The rotation about the up axis that turns one unit vector along the ground into another.
    #[inline]
    pub(crate) fn turn(&self, from: Vec2, to: Vec2) -> Quat {
        let whole = Vec2::new(from.dot(to), from.perp_dot(to));
        // Two half-angle formulas, because each loses precision where the other keeps it.
        let half = match whole.x >= 0.0 {
            true => Vec2::new(1.0 + whole.x, whole.y),
            false => Vec2::new(whole.y, 1.0 - whole.x),
        };
        let Vec2 { x: cos, y: sin } = half.normalize();
        match self.plane {
            // Seen from above, X to Z is clockwise.
            Plane::Xz => Quat::from_xyzw(0.0, -sin, 0.0, cos),
            Plane::Xy => Quat::from_xyzw(0.0, 0.0, sin, cos),
        }
    }
}

/// A position in metres, whatever the game's axes.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Point {
    pub ground: Vec2,
    pub height: f32,
}

impl Point {
    #[inline]
    pub fn new(ground: Vec2, height: f32) -> Self {
        Self { ground, height }
    }

    #[inline]
    pub fn distance(self, other: Self) -> f32 {
        (self.ground - other.ground)
            .extend(self.height - other.height)
            .length()
    }

    #[inline]
    pub fn moved(self, step: Vec2) -> Self {
        Self::new(self.ground + step, self.height)
    }

    #[inline]
    pub fn raised(self, metres: f32) -> Self {
        Self::new(self.ground, self.height + metres)
    }

    /// Whether it is finite, and near enough to the origin for centimetre precision.
    #[inline]
    pub fn is_usable(self) -> bool {
        const LIMIT: f32 = 100_000.0;
        self.ground.abs().cmplt(Vec2::splat(LIMIT)).all() && self.height.abs() < LIMIT
    }
}

impl From<Point> for Vec3 {
    fn from(point: Point) -> Self {
        Self::new(point.ground.x, point.height, point.ground.y)
    }
}
