//! The steering target: a compact cache of what an NPC steers by, and how long that stays valid.
//!
//! A horde's tick time is mostly memory access, so steering reads little besides this component.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::body::{MoveState, Separation, WaypointKind};
use crate::settings::settings;
use crate::sim::{Cadence, Clock};
use crate::space::Hull;

settings! {
    /// Among more than 256 actors, an NPC thinks about its order only now and then, unless it is close
    /// to a corner, or to a player that it is after and has room to move. It still steers on every tick
    /// and senses as usual. A new order, its turn to attack, a shot that it sees coming, a stun and a
    /// knock-back all reach it at once.
    pub struct CoastingTuning {
        /// How far off a player that it is after must be, in metres.
        beyond: f32 = 8.0, [0, 100_000, "m"];
        /// Seconds between its updates, which is how late it may turn after an enemy, take up a new speed,
        /// or start and end a call.
        interval: f32 = 0.25, [0, 2, "s"];
    }
}

impl CoastingTuning {
    /// The cadence at which NPCs think in a crowd, or `None` if there is no crowd.
    pub(crate) fn think_cadence(&self, clock: &Clock) -> Option<Cadence> {
        clock.is_crowded().then(|| clock.every(self.interval))
    }

    /// Rounds a period to a multiple of the think interval, so that it falls on ticks on which an NPC thinks.
    pub(crate) fn round_to_think_interval(&self, seconds: f32, clock: &Clock) -> f32 {
        let beat = self
            .think_cadence(clock)
            .map_or(clock.dt(), |cadence| cadence.seconds);
        (seconds / beat).round().max(1.0) * beat
    }
}

/// What an NPC would do if it were alone, as of its last update.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default)]
#[reflect(Component)]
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
    pub space: f32,
    /// Metres per second upward.
    pub rise: f32,
    /// The speed limit, including the push from overlapping friends.
    pub max_speed: f32,
    /// The most that its velocity changes in a tick.
    pub max_velocity_change: f32,
    /// The cosine and the sine of the most that it turns in a tick.
    pub max_turn: Vec2,
    pub think_rate: ThinkRate,
    /// The NPC must think again once it is within this many metres of `toward`.
    pub wake_within: f32,
    /// Its index in the crowd's bodies on this tick.
    #[serde(skip)]
    #[reflect(ignore)]
    pub body_index: u32,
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
    /// A dodge or a lunge at this velocity, ignoring acceleration and neighbours.
    Dash(Vec2),
}

/// How often an NPC has to think.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ThinkRate {
    #[default]
    EveryTick,
    /// On every tick, unless friends leave it no room to move.
    UnlessHemmedIn,
    NowAndThen,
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

    /// Whether this target is still valid for an NPC at `at`, so that the NPC may coast.
    #[inline]
    pub fn is_valid_at(&self, at: Vec2, separation: &Separation) -> bool {
        let left = match self.has_heading() {
            true => at.distance_squared(self.toward),
            false => f32::MAX,
        };
        let may_coast = match self.think_rate {
            ThinkRate::EveryTick => false,
            ThinkRate::UnlessHemmedIn => separation.is_hemmed_in,
            ThinkRate::NowAndThen => true,
        };
        may_coast && left > self.wake_within * self.wake_within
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
