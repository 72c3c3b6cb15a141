//! The NPCs that a scenario starts with, and who commands them.

use bevy::prelude::*;
use serde::Deserialize;

use crate::actor::Condition;
use crate::commander::Turf;
use crate::space::Zone;

/// A Director and what it runs.
#[derive(Deserialize, Clone, Debug, Default)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct BaseSetup {
    /// Its squads.
    pub squads: Vec<SquadSetup>,
    /// Its zones.
    pub zones: Vec<ZoneSetup>,
}

/// A zone of a base.
#[derive(Deserialize, Clone, Copy, Debug)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct ZoneSetup {
    /// Its middle.
    pub at: Vec2,
    /// Its radius, worth, garrison and capacity.
    pub zone: Zone,
}

/// How much of the chain of command a scenario's bases have.
#[derive(Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Chain {
    /// Every NPC is on its own.
    Instinct,
    /// Squads have Commanders, but there are no Directors.
    Commanders,
    /// Bases have Directors too.
    #[default]
    Directors,
}

/// A Commander and its members.
#[derive(Deserialize, Clone, Debug)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct SquadSetup {
    /// What it is called.
    pub name: String,
    /// The middle of its turf.
    pub at: Vec2,
    /// The radius of its turf.
    pub radius: f32,
    /// How many of its members patrol freely.
    #[serde(default)]
    pub free_patrols: u32,
    /// Seconds between its radio checks. At 0 there are none.
    #[serde(default)]
    pub radio_check: f32,
    /// Its members.
    pub members: Vec<NpcSetup>,
}

impl SquadSetup {
    pub(in crate::sandbox) fn with_routine(&self, turf: Turf) -> Turf {
        (turf.with_free_patrols(self.free_patrols)).with_radio_check(self.radio_check)
    }
}

/// One NPC.
#[derive(Deserialize, Clone, Debug)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct NpcSetup {
    /// The name of its type.
    pub kind: String,
    /// Where it stands.
    pub at: Vec2,
    /// The way it faces, in degrees anticlockwise from east.
    #[serde(default)]
    pub facing: f32,
    /// How it starts: `Dead` makes it a body.
    #[serde(default)]
    pub condition: Condition,
}
