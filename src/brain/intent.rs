//! The output of one step of an order: an intent to move, face and attack, or an outcome.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::knowledge::Contact;
use crate::orders::{Failure, Gait, Outcome};
use crate::sim::{Axes, Clock, StableId, Tick};

/// A brain's blackboard for its order. It starts blank with each new one.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Notes {
    /// How far it has got, such as the stop of a patrol.
    pub stage: u32,
    /// How often something has happened, such as a failure.
    pub count: u32,
    /// How much of something it has done, such as the angle that it has flanked.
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
    /// The only one of its attacks to use, by index. With `None` it is the first that fits.
    pub using: Option<u32>,
    /// What to announce `Interacting` with, once per order.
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

    /// Goes as near to its destination as it can, if no way leads there.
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
    /// How near is near enough, in metres.
    pub within: f32,
    /// How fast to go.
    pub gait: Gait,
    /// Multiplies that gait's speed.
    pub pace: f32,
    /// The angle to head off the straight line by, in radians, where there is room.
    pub veer: f32,
    /// Whether to go as near as it can if no way leads there, and not be blocked.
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
    /// It is there, or as near as walls and friends allow. It goes on when they no longer stand in its way.
    Arrived,
    /// It cannot get there. It tries again when the destination or the level changes, and if it was stuck, now and then.
    Blocked(Failure),
}

/// Dead reckoning: where a contact is by now, over a time too short for it to have changed course.
pub(crate) fn expected_position(contact: &Contact, clock: &Clock) -> Vec3 {
    const MAX_EXTRAPOLATION: f32 = 0.2;
    contact.position + contact.velocity * clock.since(contact.tick).min(MAX_EXTRAPOLATION)
}
