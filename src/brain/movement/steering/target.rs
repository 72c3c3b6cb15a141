//! The few numbers that an NPC steers by, and how long it may go by them without thinking again.
//!
//! Most of what a tick of a horde costs is fetching memory, so steering reads little else.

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
        /// Seconds between its thoughts, which is how late it may turn after an enemy, take up a new speed,
        /// or start and end a call.
        interval: f32 = 0.25, [0, 2, "s"];
    }
}

impl CoastingTuning {
    /// When each NPC thinks, if there is a crowd.
    pub(crate) fn thoughts(&self, clock: &Clock) -> Option<Cadence> {
        clock.is_crowded().then(|| clock.every(self.interval))
    }

    /// The period nearest to `seconds` whose turns all fall on ticks on which an NPC thinks.
    pub(crate) fn on_the_beat(&self, seconds: f32, clock: &Clock) -> f32 {
        let beat = self.thoughts(clock).map_or(clock.dt(), |it| it.seconds);
        (seconds / beat).round().max(1.0) * beat
    }
}

/// What an NPC would do if it were alone, as of its last thought.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default)]
#[reflect(Component)]
pub(crate) struct SteeringTarget {
    pub aim: MoveCommand,
    /// The point that it is heading for, if its aim has a heading.
    pub toward: Vec2,
    pub leg: WaypointKind,
    pub gaze: FacingTarget,
    pub gist: MoveState,
    /// Where it is going in the end, or else where it came to rest.
    pub goal: Vec2,
    pub hull: Hull,
    pub space: f32,
    /// Metres per second upward.
    pub rise: f32,
    /// The most that parting from a friend may bring its speed to.
    pub limit: f32,
    /// The most that its velocity changes in a tick.
    pub agility: f32,
    /// The cosine and the sine of the most that it turns in a tick.
    pub turn: Vec2,
    pub vigil: ThinkRate,
    /// It has to think again once it is this near to `toward`.
    pub wake_within: f32,
    /// Its place among the crowd's bodies on this tick.
    #[serde(skip)]
    #[reflect(ignore)]
    pub seat: u32,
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
    /// At this velocity, at once and whoever is there.
    Dash(Vec2),
}

/// How often an NPC has to think.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ThinkRate {
    #[default]
    EveryTick,
    /// On every tick that it has the room to act on its thoughts.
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
        matches!(self.aim, MoveCommand::Go(_) | MoveCommand::Sidestep(_))
    }

    /// Whether it can still be steered by at a position.
    #[inline]
    pub fn holds_at(&self, at: Vec2, jostle: &Separation) -> bool {
        let left = match self.has_heading() {
            true => at.distance_squared(self.toward),
            false => f32::MAX,
        };
        let may_coast = match self.vigil {
            ThinkRate::EveryTick => false,
            ThinkRate::UnlessHemmedIn => jostle.is_hemmed_in,
            ThinkRate::NowAndThen => true,
        };
        may_coast && left > self.wake_within * self.wake_within
    }

    /// The way to face after one tick's turning. It lets a turn whose tangent is under `slack` be.
    #[inline]
    pub fn facing(&self, at: Vec2, (facing, heading): (Vec2, Vec2), slack: f32) -> Vec2 {
        let toward = match self.gaze {
            FacingTarget::Fixed => return facing,
            FacingTarget::Ahead => heading,
            FacingTarget::At(point) => point - at,
        };
        let (sine, cosine) = (facing.perp_dot(toward), facing.dot(toward));
        if sine.abs() < cosine * slack || toward.length_squared() < 1e-6 {
            return facing;
        }
        let length = toward.length();
        if cosine >= self.turn.x * length {
            return toward / length;
        }
        let turn = self.turn.with_y(self.turn.y.copysign(sine));
        turn.rotate(facing).normalize_or(facing)
    }
}
