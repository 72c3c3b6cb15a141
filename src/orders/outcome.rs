//! Who gave an order, its id, and how it ended.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::sim::StableId;
use crate::space::NoPath;

/// Identifies one order or objective within a run. The message that reports its outcome carries the same id.
#[derive(
    Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash,
)]
pub struct OrderId {
    /// The recipient, or `None` for the game's orders, which have their own serial numbers.
    pub(crate) owner: Option<StableId>,
    pub(crate) serial: u64,
}

/// Who gave an order or an objective.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Issuer {
    /// The NPC's own `Fallback`, such as instinct.
    Fallback,
    /// Its Commander.
    Commander,
    /// The base's Director.
    Director,
    /// The game, which outranks the others.
    Game,
    /// The routine of the NPC's [`Behaviour`](crate::behaviour::Behaviour). It gives way to any order that is not a
    /// routine one.
    Routine,
    /// The NPC's own reaction, which outranks all but the game: one of its behaviour's, a challenge, a look into a
    /// hiding place, or what a companion does.
    Reaction,
}

impl Issuer {
    /// Whether a Commander or a fallback has no say over an NPC that has an order from this.
    pub(crate) fn outranks_policies(self) -> bool {
        matches!(self, Self::Game | Self::Reaction)
    }
}

/// How an order or an objective ended.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    /// It was carried out.
    Done,
    /// It could not be carried out.
    Failed(Failure),
    /// Another took its place, or it was withdrawn.
    Replaced,
    /// Its time ran out.
    Expired,
}

/// Why an order or an objective failed.
#[derive(thiserror::Error, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Failure {
    /// There is no way there.
    #[error("{0}")]
    NoPath(NoPath),
    /// It kept trying and got no nearer.
    #[error("it is stuck")]
    Stuck,
    /// It has no idea where the enemy is.
    #[error("it lost its target")]
    LostTarget,
    /// The place, the body or the leader is not there, or the leader is down or hostile.
    #[error("the place or the leader is not there")]
    Missing,
    /// There is nowhere further from the danger.
    #[error("it is cornered")]
    Cornered,
    /// The NPC lacks a needed ability: it has no attack, or cannot move.
    #[error("it is not able to")]
    Unable,
    /// The NPC, or for an objective the whole squad, is down or absent.
    #[error("it is out of action")]
    OutOfAction,
    /// The recipient was despawned, lost its `Brain` or `Commander`, or never had one.
    #[error("there is nobody to carry it out")]
    Gone,
    /// The game failed the interaction.
    #[error("the game refused it")]
    Refused,
    /// The order makes no sense, such as a position that is not a number. The log says why.
    #[error("it makes no sense")]
    Invalid,
    /// Every slot of the smart object is held.
    #[error("it is taken")]
    Taken,
    /// The NPC got to the smart object, and found that it does not work.
    #[error("it does not work")]
    Broken,
}
