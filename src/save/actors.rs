//! Who was there when a snapshot was taken.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::{Actor, Condition, Faction, Protagonist, Vitals};
use crate::brain::Brain;
use crate::commander::{Commander, Turf};
use crate::director::Director;
use crate::npc_type::NpcTypeName;
use crate::sim::StableId;

/// What an entity with a [`StableId`] is to the AI.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ActorRole {
    /// It has [`Protagonist`].
    Protagonist,
    /// It has a [`Brain`].
    Npc,
    /// It is any other [`Actor`].
    Bystander,
    /// It has a [`Commander`].
    Commander,
    /// It has a [`Director`].
    Director,
    /// Anything else, such as a door, a link, a place or a zone.
    Fixture,
}

impl ActorRole {
    pub(super) fn of(entity: EntityRef) -> Self {
        let roles = [
            (entity.contains::<Protagonist>(), Self::Protagonist),
            (entity.contains::<Brain>(), Self::Npc),
            (entity.contains::<Actor>(), Self::Bystander),
            (entity.contains::<Commander>(), Self::Commander),
            (entity.contains::<Director>(), Self::Director),
        ];
        roles
            .into_iter()
            .find(|role| role.0)
            .map_or(Self::Fixture, |role| role.1)
    }
}

/// An entity that a [`Snapshot`](super::Snapshot) expects, with enough for a simple game to make it
/// again. All but the id and the role is the game's, and restoring writes none of it.
#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SavedActor {
    /// The component to give the entity that is to stand for it.
    pub id: StableId,
    /// What it is.
    pub role: ActorRole,
    /// The name of its NPC type, if it was made from one.
    pub kind: Option<String>,
    /// Its transform, which is relative to any parent.
    pub transform: Option<Transform>,
    /// Its health.
    pub vitals: Option<Vitals>,
    /// Whether it was on its feet.
    pub condition: Option<Condition>,
    /// Its side.
    pub faction: Option<Faction>,
    /// A Commander's ground.
    pub turf: Option<Turf>,
}

impl SavedActor {
    pub(super) fn new(id: StableId, entity: EntityRef) -> Self {
        Self {
            id,
            role: ActorRole::of(entity),
            kind: entity
                .get::<NpcTypeName>()
                .map(|it| it.name().to_owned())
                .filter(|it| !it.is_empty()),
            transform: entity.get().copied(),
            vitals: entity.get().copied(),
            condition: entity.get().copied(),
            faction: entity.get().copied(),
            turf: entity.get().copied(),
        }
    }
}
