//! The output of one step of an order: an intent to move, face and attack, or an outcome.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::knowledge::Contact;
use crate::orders::{Failure, Gait, Outcome};
use crate::sim::{Axes, Clock, StableId, Tick};

/// A brain's blackboard for its current order. It is cleared for each new order.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Notes {
    /// The current step, such as the index of a patrol stop.
    pub stage: u32,
    /// How often something has happened, such as a failure.
    pub count: u32,
    /// A running total, such as the angle flanked so far.
    pub amount: f32,
    /// When something began, such as a pause.
    pub since: Option<Tick>,
    /// A position or a direction that it chose.
    pub spot: Option<Vec3>,
}

/// The result of one step of an order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Progress {
    /// The order goes on.
    Going(Intent),
    /// The order is over.
    Ended(Outcome),
}

impl Progress {
    /// The order is done.
    pub const DONE: Self = Self::Ended(Outcome::Done);

    /// The order has failed.
    pub fn failed(why: Failure) -> Self {
        Self::Ended(Outcome::Failed(why))
    }
}

impl From<Intent> for Progress {
    fn from(intent: Intent) -> Self {
        Self::Going(intent)
    }
}

/// What an NPC wants on one tick. The default is to stand still.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Intent {
    /// Where to go. The brain finds the path, and keeps it while this stays about the same.
    pub go: Option<Destination>,
    /// A position to face. With `None` it faces the way it goes.
    pub face: Option<Vec3>,
    /// An enemy to attack, once that is in sight and in range.
    pub attack: Option<StableId>,
    /// Restricts the NPC to the attack with this index. With `None` it uses the first that fits.
    pub using: Option<u32>,
    /// The target to send `Interacting` for, once per order.
    pub interact: Option<StableId>,
}

impl Intent {
    /// Go to a position, and get within `within` metres of it.
    pub fn go(to: Vec3, within: f32, gait: Gait) -> Self {
        Self {
            go: Some(Destination {
                to,
                within,
                gait,
                pace: 1.0,
                veer: 0.0,
                or_closest: false,
            }),
            ..default()
        }
    }

    pub(super) fn is_usable(&self, axes: &Axes) -> bool {
        let mut positions = self.go.map(|go| go.to).into_iter().chain(self.face);
        let is_in_range = |go: Destination| go.veer.is_finite() && (0.0..=100.0).contains(&go.pace);
        positions.all(|at| axes.point(at).is_usable()) && self.go.is_none_or(is_in_range)
    }

    /// Accepts the closest reachable point if there is no path to the destination.
    pub fn or_closest(mut self) -> Self {
        if let Some(go) = &mut self.go {
            go.or_closest = true;
        }
        self
    }

    /// Faces a position.
    pub fn facing(self, position: Vec3) -> Self {
        let face = Some(position);
        Self { face, ..self }
    }

    /// Attacks an enemy.
    pub fn attacking(self, target: StableId) -> Self {
        let attack = Some(target);
        Self { attack, ..self }
    }
}

/// Where an [`Intent`] leads.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Destination {
    /// The goal.
    pub to: Vec3,
    /// The arrival radius, in metres.
    pub within: f32,
    /// How fast to go.
    pub gait: Gait,
    /// Multiplies that gait's speed.
    pub pace: f32,
    /// The angle to head off the straight line by, in radians, where there is room.
    pub veer: f32,
    /// Whether to go to the closest reachable point if there is no path, instead of being blocked.
    pub or_closest: bool,
}

/// The state of path following.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Travel {
    /// It has no destination.
    #[default]
    Idle,
    /// It is waiting for its first path.
    Planning,
    /// It is on its way.
    Going,
    /// It is at a door or on a link, and waits for the game.
    Crossing,
    /// It has arrived, or is as near as walls and friends allow. It moves on once they are out of its way.
    Arrived,
    /// It cannot get there. It retries when the destination or the level changes, and periodically if it was stuck.
    Blocked(Failure),
}

/// Dead reckoning: where a contact is by now, over a time too short for it to have changed course.
pub(crate) fn expected_position(contact: &Contact, clock: &Clock) -> Vec3 {
    const MAX_EXTRAPOLATION: f32 = 0.2;
    contact.position + contact.velocity * clock.since(contact.tick).min(MAX_EXTRAPOLATION)
}
