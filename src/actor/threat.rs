//! An NPC's spawn cost and class, the wave that it came with, and splitting into more NPCs.

use bevy::ecs::entity::MapEntities;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::settings::settings;

/// An NPC's tier. Every class but fodder has a limit on how many are alive at once.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Class {
    /// A common enemy that comes in numbers.
    Fodder,
    /// An enemy with a special ability.
    Special,
    /// An enemy that is a fight by itself.
    Elite,
    /// An enemy that is a whole encounter.
    Boss,
}

settings! {
    /// What an NPC costs to spawn, and its class.
    #[derive(Component)]
    #[reflect(Component)]
    pub struct Threat {
        /// What it takes from a budget.
        cost: f32 = 1.0, [0.01, 1e6];
        /// Which limit it counts toward.
        class: Class = Class::Fodder;
        /// Whether it is no threat at all. Pacing, the cap and rewards leave it out, and it minds its friends' gunfire.
        is_civilian: bool = false;
    }
}

/// The wave that an NPC spawned in, counted from 1. An NPC that was there from the start has 0.
#[derive(
    Component,
    Reflect,
    Serialize,
    Deserialize,
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
)]
#[reflect(Component)]
#[serde(transparent)]
pub struct WaveNumber(pub u32);

/// Requests an immediate spawn at another NPC's position. Only the population cap limits it: NPCs that do not
/// fit under the cap are dropped, not queued.
#[derive(Message, MapEntities, Clone, Debug)]
#[non_exhaustive]
pub struct Split {
    /// The name of their type.
    pub kind: String,
    /// How many.
    pub count: u32,
    /// The position that they spawn around.
    pub position: Vec3,
    /// The wave that they belong to.
    pub wave: WaveNumber,
}

impl Split {
    /// Asks for `count` NPCs of a type, as part of a wave.
    pub fn new(kind: impl Into<String>, count: u32, position: Vec3, wave: WaveNumber) -> Self {
        Self {
            kind: kind.into(),
            count,
            position,
            wave,
        }
    }
}
