//! Wall avoidance: steers a moving NPC away from the nearest wall.

use bevy::prelude::*;

use super::{SteeringTuning, motion::SteeringState, target::WaypointKind};

/// The push, as a share of the NPC's speed. It is sideways only, so that a doorway does not slow the NPC.
#[inline(always)]
pub(super) fn push(
    (state, wall_gap): (&SteeringState, f32),
    at: Vec2,
    heading: Vec2,
    tuning: &SteeringTuning,
) -> Vec2 {
    let (target, wall) = (&state.target, state.wall);
    let margin = match target.leg {
        WaypointKind::Corner => tuning.wall_margin,
        WaypointKind::End => {
            (at.distance(target.toward) - target.hull.radius).min(tuning.wall_margin)
        }
    };
    let closeness = match margin > 0.0 {
        true => (1.0 - wall_gap / margin).clamp(0.0, 1.0),
        false => 0.0,
    };
    (heading * wall.dot(heading) - wall) * (closeness * tuning.wall_push)
}
