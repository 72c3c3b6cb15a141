//! The messages between spawning and the game: telegraphs, requests, waits and wave results.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::Direction;
use crate::actor::{Class, Pose, Threat, WaveNumber, pool::Requested};
use crate::sim::{StableId, Tick};
use crate::space::Tags;

/// Identifies one spawn, from its telegraph on. Put it on the new NPC: that is how the crate learns that
/// the spawn happened.
#[derive(
    Component,
    Reflect,
    Serialize,
    Deserialize,
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
)]
#[reflect(Component)]
#[require(Requested)]
pub struct SpawnTicket(pub(crate) u64);

/// What asked for a spawn.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum SpawnSource {
    /// A [`Placed`](crate::spawning::Placed).
    Placed,
    /// A [`Split`](crate::actor::Split).
    Split,
    /// A [`Wave`](crate::spawning::Wave).
    Wave,
    /// The rhythm.
    Rhythm,
    /// A Director.
    Reinforcement,
    /// The plan's [`Horde`](crate::spawning::Horde).
    Horde,
    /// The plan's [`Wanderers`](crate::spawning::Wanderers).
    Wanderer,
    /// The plan's [`Ambushes`](crate::spawning::Ambushes).
    Ambush,
    /// A boss of the plan's [`SetPieces`](crate::spawning::SetPieces).
    SetPiece,
}

impl SpawnSource {
    /// Whether its spawns are announced ahead of time, and are charged to a budget.
    pub(crate) fn is_telegraphed(self) -> bool {
        matches!(self, Self::Wave | Self::Rhythm | Self::Reinforcement)
    }

    /// Whether its spawns must be fair. The others obey only the cap.
    pub(crate) fn is_fair(self) -> bool {
        !matches!(self, Self::Placed | Self::Split)
    }

    /// Whether its NPCs wait along the route for the team to come to them.
    pub(crate) fn is_standing_population(self) -> bool {
        matches!(self, Self::Wanderer | Self::Ambush | Self::SetPiece)
    }
}

/// An NPC is about to appear. The game sounds or shows it.
#[derive(Message, Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Telegraph {
    /// The ticket that the `SpawnRequest` will carry.
    pub ticket: SpawnTicket,
    /// The name of its type.
    pub kind: String,
    /// Its class.
    pub class: Class,
    /// Where the NPC will appear.
    pub position: Vec3,
    /// When the telegraph began.
    pub began: Tick,
    /// When it is to appear.
    pub due: Tick,
    /// The name of its wave or its texture.
    #[serde(default)]
    pub wave_name: Option<String>,
}

/// A telegraphed NPC will not appear there after all. It is telegraphed again, under a new
/// ticket, when it can come.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct TelegraphCancelled {
    /// The cancelled ticket.
    pub ticket: SpawnTicket,
    /// Why.
    pub why: Wait,
}

/// Asks the game for an NPC, on this tick.
///
/// `NpcTypes::bundle_for` gives what to spawn. A game that builds its own NPCs puts the ticket and
/// the wave on the entity, and one that cannot spawn calls [`Spawner::refuse`](crate::spawning::Spawner::refuse).
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpawnRequest {
    /// To be put on the NPC.
    pub ticket: SpawnTicket,
    /// The name of its type.
    pub kind: String,
    /// The NPC's position and rotation. With `Turning::Apart`, the rotation is the identity.
    pub transform: Transform,
    /// The NPC's facing. Insert it on the NPC if its figure uses `Turning::Apart`.
    pub pose: Pose,
    /// What asked for it.
    pub source: SpawnSource,
    /// The wave that the NPC belongs to.
    pub wave: WaveNumber,
    /// The name of that wave, or of the rhythm's texture.
    pub wave_name: Option<String>,
    /// Where it comes from, if a direction was asked for and had a fair place.
    pub direction: Option<Direction>,
    /// The names of its [elite modifiers](crate::npc_type::EliteModifier), which multiply on top of the rest.
    pub modifiers: Vec<String>,
    /// Multiplies its type's health: the knob and the difficulty.
    pub health: f32,
    /// The fraction of that health that is missing, if the NPC replaces a wounded straggler.
    pub wounds: f32,
    /// Multiplies its type's damage.
    pub damage: f32,
}

/// Why a spawn cannot come yet.
#[derive(
    thiserror::Error,
    Reflect,
    Serialize,
    Deserialize,
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Wait {
    /// The rhythm is in a fade or a lull, or about to be.
    #[error("the player is owed a rest")]
    Lull,
    /// As many enemies as the cap allows are standing or on their way.
    #[error("the cap is reached")]
    Cap,
    /// Every candidate NPC type is at its class limit.
    #[error("its class is at its limit")]
    ClassLimit,
    /// No protagonist is standing.
    #[error("no player is standing")]
    NoPlayer,
    /// The spawn's shape needs the designer's spawn points, and none matches.
    #[error("there is no such spawn point")]
    NoPoints,
    /// No place has room for it.
    #[error("no place has room for it")]
    NoRoom,
    /// Every place with room is in a forbidden area, or is refused by the game's filter.
    #[error("every place is forbidden")]
    Forbidden,
    /// Every place with room is too near a player.
    #[error("every place is too near a player")]
    TooNear,
    /// Every place that is far enough can be seen.
    #[error("every place is in a player's sight")]
    InSight,
    /// Every hidden place is on ground that the players have seen, where only fodder may appear.
    #[error("every hidden place is on cleared ground")]
    Cleared,
    /// No hidden place has a path to the player, or only a very long one.
    #[error("no hidden place has a way to the player")]
    Unreachable,
    /// The game refused the request, or did not answer it.
    #[error("the game did not spawn it")]
    Refused,
    /// A build-up has reached its target intensity, so the rhythm spawns nothing until intensity falls.
    #[error("intensity is at its aim")]
    Intensity,
    /// The rhythm is saving up, or has spent what one beat may cost.
    #[error("the budget buys nobody")]
    Budget,
    /// No texture may be picked this early in the run.
    #[error("no texture is for this part of the run")]
    NoTexture,
    /// The game has taken the rhythm over, or pacing is not on.
    #[error("the game is holding the rhythm")]
    Scripted,
    /// An older spawn has taken the next batch.
    #[error("it is behind another spawn")]
    Queued,
}

/// Spawns have started waiting, or the reason for the wait has changed. Waiting loses no budget.
#[derive(Message, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpawnWaiting {
    /// What asked for them.
    pub source: SpawnSource,
    /// Why.
    pub why: Wait,
}

/// Asks the game to despawn or pool a straggler. Its cost is refunded once it has gone.
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Reclaim {
    /// The straggler.
    pub npc: Entity,
}

/// Every NPC of a [`Wave`](crate::spawning::Wave) has come, and none is standing.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WaveEnded {
    /// The wave's number.
    pub wave: WaveNumber,
    /// Its name.
    pub name: Option<String>,
}

/// A [`Wave`](crate::spawning::Wave) cannot come in full, because an NPC type of it has been removed or the run has gone on to another level. It gets no
/// [`WaveEnded`], and fires no trigger.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WaveFailed {
    /// The wave's number.
    pub wave: WaveNumber,
    /// Its name.
    pub name: Option<String>,
}

/// The leader has come to a slot that holds a [`SetPiece::Event`](crate::spawning::SetPiece::Event).
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct EventStarted {
    /// The trigger that is pulled.
    pub name: String,
}

/// What a supply spot holds has changed, while nobody can see it. The game removes the spot's old item, if it has
/// one, and makes the new.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SupplyChanged {
    /// The entity with the `Place`.
    pub spot: Entity,
    /// Where that is.
    pub position: Vec3,
    /// The name of the item that it now holds.
    pub item: Option<String>,
    /// How many of it, which grows with the team. It is 0 with no item.
    pub count: u32,
}

/// An enemy was killed: its condition became `Dead`, or it left the world with no health.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reward {
    /// Its cost, times the difficulty's and the wager's multipliers.
    pub amount: f32,
    /// The NPC, which may be gone by now.
    pub npc: StableId,
    /// The name of its type, or nothing if it had none.
    pub kind: String,
    /// Its cost and class.
    pub threat: Threat,
    /// Its tags, which include the names of its elite modifiers.
    pub tags: Tags,
    /// Where it fell.
    pub position: Vec3,
}
