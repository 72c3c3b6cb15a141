//! Wall avoidance: steers a moving NPC away from nearby walls.

use bevy::prelude::*;

use super::{
    SteeringTuning,
    body::{SteeringBody, WaypointKind},
};
use crate::space::Layout;

/// The steering force from the nearest wall.
#[derive(Clone, Copy, Default)]
pub(crate) struct WallAvoidance {
    /// The push, as a share of the NPC's speed. It is sideways only, so that a doorway does not slow the NPC.
    pub push: Vec2,
    /// The NPC's known clearance on all sides, in metres.
    pub room: f32,
}

impl WallAvoidance {
    #[inline]
    pub fn of(
        body: &SteeringBody,
        heading: Vec2,
        layout: &Layout,
        tuning: &SteeringTuning,
    ) -> Self {
        let (at, radius) = (body.at.ground, body.hull.radius);
        let margin = match body.leg {
            None => 0.0,
            Some(WaypointKind::Corner) => tuning.wall_margin,
            Some(WaypointKind::End) => (at.distance(body.toward) - radius).min(tuning.wall_margin),
        };
        if margin <= 0.0 {
            return default();
        }
        let Some(wall) = layout.wall_near(body.at, radius + margin, body.hull) else {
            return Self {
                push: Vec2::ZERO,
                room: margin,
            };
        };
        let closeness = ((radius + margin - at.distance(wall)) / margin).min(1.0);
        let away = (at - wall)
            .normalize_or_zero()
            .reject_from_normalized(heading);
        Self {
            push: away * closeness * tuning.wall_push,
            room: at.distance(wall) - radius,
        }
    }
}
