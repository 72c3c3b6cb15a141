//! The size of an actor, and how it sits in its transform.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::settings::settings;
use crate::sim::{Axes, Point};

type Forward = Option<Dir3>;

settings! {
    /// An actor's body in space. Lengths are in metres.
    #[derive(Component)]
    #[reflect(Component)]
    #[type_path = "bevy_ai_director::actor::figure"]
    pub struct Figure {
        /// The clearance that it needs from walls and others.
        radius: f32 = 0.3, [0.05, 10, "m"];
        /// How far its transform is above its feet.
        foot_offset: f32 = 0.0, [-100, 100, "m"];
        /// How far its eyes are above its feet.
        eye_height: f32 = 1.6, [0, 100, "m"];
        /// How far above its feet is the point that others look for. Lower it for a crouch.
        seen_height: f32 = 1.3, [0, 100, "m"];
        /// The way it faces when not rotated. With `None` that is -Z in 3D and +Y in 2D.
        forward: Forward = None;
        /// Whether facing is the rotation of its transform.
        turning: Turning = Turning::WithTransform;
    }
}

/// How an NPC's facing relates to its transform.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Turning {
    /// It faces the way its transform is rotated, and the mover rotates it.
    WithTransform,
    /// After the first tick rotation is neither read nor written, as suits a sprite that stays
    /// upright. Read the facing from its [`Pose`](crate::actor::Pose).
    Apart,
}

impl Figure {
    /// The default figure with another radius.
    pub fn with_radius(radius: f32) -> Self {
        Self {
            radius,
            ..default()
        }
    }

    /// The actor's ground facing under `rotation`, or `None` if it would face straight up or down.
    #[inline]
    pub(crate) fn facing(&self, rotation: Quat, axes: &Axes) -> Option<Vec2> {
        let facing = match (self.forward, axes.forward_if_upright(rotation)) {
            (None, Some(facing)) => facing,
            (forward, _) => axes.flatten(rotation * *forward.unwrap_or(axes.forward())),
        };
        // Most actors are upright, and are spared a square root.
        match (facing.length_squared() - 1.0).abs() < 1e-6 {
            true => Some(facing),
            false => facing.try_normalize(),
        }
    }
}

/// The points of a standing actor that NPCs look for, in place of [`Figure::seen_height`].
///
/// Each is in metres from its feet: `x` to its right, `y` up and `z` ahead. Awareness fills in
/// proportion to how many of them show.
#[derive(
    Component, Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq, Deref, DerefMut,
)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::actor::figure"]
pub struct SightPoints(Vec<Vec3>);

impl SightPoints {
    /// Creates the set of points. Each costs one line-of-sight test per vision check.
    pub fn new(points: impl IntoIterator<Item = Vec3>) -> Self {
        Self(points.into_iter().collect())
    }

    pub(crate) fn around(
        &self,
        feet: Point,
        facing: Vec2,
        axes: &Axes,
    ) -> impl ExactSizeIterator<Item = Point> {
        let right = axes.right_of(facing);
        let points = self.0.iter();
        points.map(move |at| feet.raised(at.y).moved(right * at.x + facing * at.z))
    }
}
