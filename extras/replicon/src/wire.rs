//! The format of the log that the server sends to each client.

use std::time::Duration;

use bevy::{ecs::entity::MapEntities, prelude::*};
use bevy_ai_director::{brain::Rallied, commander::Bark, prelude::*, sim::Tick};
use bevy_replicon::compact_entity;
use serde::{Deserialize, Serialize};

use crate::state::Part;

/// A run of consecutive steps. It overlaps the last few messages, as forward error correction: the next message fills
/// the gap that a lost one leaves, long before the transport sends it again.
#[derive(Message, Serialize, Deserialize)]
pub(crate) struct RecentSteps {
    /// The number of the first, counted from when the client was authorized.
    pub first: u64,
    pub steps: Vec<Step>,
}

/// What changed in one run of the AI's schedule.
pub(crate) type Step = Vec<Change>;

#[derive(Serialize, Deserialize, Clone)]
pub(crate) enum Change {
    /// The step's tick, and its length in real time. Without this they are the next tick and the same length.
    Clock(Tick, Duration),
    /// An index into [`mood_fields`], and that field's quantised value.
    Mood(u8, u8),
    /// News of the server's entity.
    Entity(#[serde(with = "compact_entity")] Entity, Entry),
}

/// One item in the log of an entity.
#[derive(Serialize, Deserialize, Clone)]
pub(crate) enum Entry {
    Part(Part),
    Action(Action),
    /// It was despawned, disabled or hidden, and loses the AI's components. If it comes back, all of its state is sent again.
    Left,
}

/// A one-off message of the AI.
#[derive(Serialize, Deserialize, Clone)]
pub(crate) enum Action {
    Strike(Strike),
    Shot(Shot),
    Bark(Bark),
    Rallied(Rallied),
}

impl Action {
    /// The NPC that acted.
    pub fn actor(&self) -> Entity {
        match self {
            Self::Strike(strike) => strike.attacker,
            Self::Shot(shot) => shot.shooter,
            Self::Bark(bark) => bark.npc,
            Self::Rallied(rallied) => rallied.npc,
        }
    }

    /// A copy in which `map` has replaced every entity.
    pub fn mapped(&self, map: impl FnMut(Entity) -> Entity) -> Self {
        let (mut action, mapper) = (self.clone(), &mut FnMapper(map));
        match &mut action {
            Self::Strike(strike) => strike.map_entities(mapper),
            Self::Shot(shot) => shot.map_entities(mapper),
            Self::Bark(bark) => bark.map_entities(mapper),
            Self::Rallied(rallied) => rallied.map_entities(mapper),
        }
        action
    }

    /// Writes it as the message that it was on the server.
    pub fn write(self, world: &mut World) {
        match self {
            Self::Strike(strike) => _ = world.write_message(strike),
            Self::Shot(shot) => _ = world.write_message(shot),
            Self::Bark(bark) => _ = world.write_message(bark),
            Self::Rallied(rallied) => _ = world.write_message(rallied),
        }
    }
}

struct FnMapper<F>(F);

impl<F: FnMut(Entity) -> Entity> EntityMapper for FnMapper<F> {
    fn get_mapped(&mut self, source: Entity) -> Entity {
        self.0(source)
    }

    fn set_mapped(&mut self, _source: Entity, _target: Entity) {}
}

pub(crate) const MOOD_FIELDS: usize = 10;

pub(crate) fn mood_fields(mood: &mut Mood) -> [&mut f32; MOOD_FIELDS] {
    [
        &mut mood.tension,
        &mut mood.chaos,
        &mut mood.dread,
        &mut mood.triumph,
        &mut mood.calm,
        &mut mood.death_proximity,
        &mut mood.combat_density,
        &mut mood.urgency,
        &mut mood.heat_feel,
        &mut mood.reward_moment,
    ]
}

/// A value from 0 to 1, to the nearest 255th. Values outside that range saturate, and NaN is 0.
pub(crate) fn quantise(share: f32) -> u8 {
    (share * 255.0).round() as u8
}

pub(crate) fn dequantise(byte: u8) -> f32 {
    f32::from(byte) / 255.0
}
