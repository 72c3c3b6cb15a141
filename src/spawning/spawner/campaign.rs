//! The state of what is dealt along a route.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::space::GroundKey;
use crate::spawning::{SetPiece, SetPieces, SpawnTicket};

#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct Campaign {
    /// Which of the run's routes this is about.
    pub route: u32,
    /// Whether the band has had its first pass.
    pub has_begun: bool,
    /// The dormant wanderers on ground that the band has reached. All other ground has what it was dealt.
    pub counts: BTreeMap<GroundKey, u32>,
    /// How many wanderers the level was dealt.
    pub dealt: u32,
    /// How many have been made real, less those that were put back or added.
    pub drawn: i64,
    /// The cost that the team has outrun. It is negative for a slow team.
    pub owed: f32,
    /// The team's furthest flow when `owed` was last brought up to date.
    pub settled: f32,
    /// How many ambushes have been placed or passed over.
    pub ambushes: u32,
    /// What `slots` was dealt from.
    pub deck: Option<SetPieces>,
    pub slots: Vec<Slot>,
    /// How far the band reached on its last pass, in metres. Only the debug tools read it.
    pub reach: f32,
}

/// One place along the route that was dealt a [`SetPiece`].
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Slot {
    /// Where it is, as a share of the route.
    pub share: f32,
    /// What it holds.
    pub piece: SetPiece,
    /// Whether that has happened.
    pub state: SlotState,
    /// That of its boss.
    pub(crate) ticket: Option<SpawnTicket>,
}

/// What has become of a [`Slot`].
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SlotState {
    /// The team has yet to come near.
    Ahead,
    /// Its boss has been asked for, or its trigger pulled.
    Played,
    /// The team went past before its boss had a fair place.
    Missed,
}

#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct SupplySpot {
    pub item: Option<String>,
    pub count: u32,
    /// Whether a player has seen it, after which it never changes.
    pub is_seen: bool,
}
