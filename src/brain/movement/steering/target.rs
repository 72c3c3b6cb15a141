//! The steering target: a compact cache of what an NPC steers by, and how long that stays valid.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::ThinkRate;
use crate::space::Hull;

/// What an NPC would do if it were alone, as of its last update.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct SteeringTarget {
    pub command: MoveCommand,
    /// The point that it is heading for, if its command has a heading.
    pub toward: Vec2,
    pub leg: WaypointKind,
    pub facing_target: FacingTarget,
    pub state: MoveState,
    /// Where it is going in the end, or else where it came to rest.
    pub goal: Vec2,
    pub hull: Hull,
    /// Metres per second upward.
    pub rise: f32,
    /// The speed limit, including the push from overlapping friends.
    pub max_speed: f32,
    /// The most that its velocity changes in a tick.
    pub max_velocity_change: f32,
    /// The cosine and the sine of the most that it turns in a tick.
    pub max_turn: Vec2,
    pub think_rate: ThinkRate,
    /// Whether it thinks on every tick on which friends leave it room to move, whatever `think_rate` is.
    pub thinks_while_free: bool,
    /// The NPC must think again once it is within this many metres of `toward`, and not well behind `exit`.
    pub wake_within: f32,
    /// The outward normal of the leg that starts at `toward`, or zero. From that line on, the corner is out of the way.
    pub exit: Vec2,
    pub avoids: Avoids,
    /// Whether it presses on into friends who have stopped, so that those who arrive gather round their goal.
    pub presses_on: bool,
    /// Whether it has been stuck twice without getting nearer.
    pub is_delayed: bool,
}

/// When an NPC avoids friends ahead of time.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Avoids {
    #[default]
    Never,
    /// Once it meets a friend who is coming the other way, or who is keeping right of such traffic.
    InTraffic,
    Always,
}

#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum MoveState {
    /// It is not on its feet, and is in nobody's way.
    #[default]
    Down,
    Going,
    /// On the last leg of its path, where being blocked by stopped friends may count as arriving.
    Arriving,
    Standing,
    /// It stands at the end of a trip.
    Resting,
    /// It stands short of its goal, behind friends.
    Queueing,
}

/// What is at the point that an NPC is heading for.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum WaypointKind {
    #[default]
    Corner,
    /// The end of its path, which may be against a wall.
    End,
}

#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum MoveCommand {
    /// It is not free to move.
    #[default]
    Held,
    Stand,
    /// Along its heading at this speed.
    Go(f32),
    /// At this velocity, out of a jam. It keeps its heading.
    Sidestep(Vec2),
    /// A dodge or a lunge at this velocity, ignoring acceleration and friends.
    Dash(Vec2),
}

/// What an NPC turns to face.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum FacingTarget {
    #[default]
    Fixed,
    Ahead,
    At(Vec2),
}

impl SteeringTarget {
    #[inline]
    pub fn has_heading(&self) -> bool {
        matches!(self.command, MoveCommand::Go(_) | MoveCommand::Sidestep(_))
    }

    /// The unit vector from `at` to its waypoint, or zero if it is not going anywhere.
    #[inline]
    pub fn heading(&self, at: Vec2) -> Vec2 {
        let way = self.toward - at;
        way * (f32::from(self.has_heading()) / way.length().max(1e-9))
    }

    /// Whether an NPC at `at` needs its next waypoint.
    #[inline]
    pub fn is_reached(&self, at: Vec2) -> bool {
        /// How far short of the `exit` line that is, in metres.
        const EXIT_MARGIN: f32 = 0.1;
        let offset = at - self.toward;
        self.has_heading()
            & (offset.length_squared() <= self.wake_within * self.wake_within)
            & (offset.dot(self.exit) > -EXIT_MARGIN)
    }

    /// The way to face after one tick's turning. A turn whose tangent is under `slack` is skipped.
    #[inline]
    pub fn facing(&self, at: Vec2, (facing, heading): (Vec2, Vec2), slack: f32) -> Vec2 {
        let toward = match self.facing_target {
            FacingTarget::Fixed => return facing,
            FacingTarget::Ahead => heading,
            FacingTarget::At(point) => point - at,
        };
        let (sine, cosine) = (facing.perp_dot(toward), facing.dot(toward));
        if sine.abs() < cosine * slack || toward.length_squared() < 1e-6 {
            return facing;
        }
        let length = toward.length();
        if cosine >= self.max_turn.x * length {
            return toward / length;
        }
        let turn = self.max_turn.with_y(self.max_turn.y.copysign(sine));
        turn.rotate(facing).normalize_or(facing)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_turns_the_short_way_at_its_turn_rate_and_stops_on_the_facing_target() {
        for (wanted, turned) in [(2.0, 0.5), (-2.0, -0.5), (0.3, 0.3), (0.005, 0.0)] {
            let target = SteeringTarget {
                facing_target: FacingTarget::At(Vec2::from_angle(wanted) * 5.0),
                max_turn: Vec2::from_angle(0.5),
                ..default()
            };
            let facing = target.facing(Vec2::ZERO, (Vec2::X, Vec2::ZERO), 0.01);
            assert!(facing.abs_diff_eq(Vec2::from_angle(turned), 1e-5));
        }
    }
}
