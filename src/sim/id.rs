//! Stable ids, which are the same in every run, unlike `Entity`.

use std::{collections::BTreeMap, fmt, num::NonZeroU64};

use bevy::ecs::{lifecycle::HookContext, world::DeferredWorld};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{EvenDisabled, not_cloned};

/// Identifies an actor, squad, base or place within a run.
///
/// Ids follow spawn order. A game whose spawn order varies inserts [`StableId::chosen`] instead.
/// They break every tie and key every random stream, so they are what makes a run replay.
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
#[component(immutable, clone_behavior = Custom(not_cloned), on_insert = register_id, on_discard = unregister_id)]
// To be the key of a reflected map, an id must be deserialized as one value, and hashable.
#[reflect(Component, Hash, PartialEq, Serialize, Deserialize)]
#[serde(from = "SerializedId", into = "SerializedId")]
pub struct StableId(NonZeroU64);

/// The serialized form of an id, where 0 means unassigned.
#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct SerializedId(u64);

impl From<SerializedId> for StableId {
    fn from(number: SerializedId) -> Self {
        Self::new(number.0)
    }
}

impl From<StableId> for SerializedId {
    fn from(id: StableId) -> Self {
        Self(id.get())
    }
}

impl Default for StableId {
    fn default() -> Self {
        Self::UNASSIGNED
    }
}

impl StableId {
    /// A placeholder until the entity is given the next id in spawn order.
    const UNASSIGNED: Self = Self(NonZeroU64::MAX);
    const FIRST_POOLED: u64 = 1 << 47;
    const FIRST_CHOSEN: u64 = 1 << 48;
    const FIRST_FOUND_LINK: u64 = 1 << 52;

    const fn new(number: u64) -> Self {
        match NonZeroU64::new(number) {
            Some(number) => Self(number),
            None => Self::UNASSIGNED,
        }
    }

    /// An id of the game's own choosing. It never clashes with one that follows spawn order.
    pub const fn chosen(number: u32) -> Self {
        Self::new(Self::FIRST_CHOSEN + number as u64)
    }

    /// The id of a link that the bake found, from a hash that identifies it.
    #[cfg(feature = "recast")]
    pub(crate) const fn of_found_link(digest: u64) -> Self {
        Self::new(Self::FIRST_FOUND_LINK + digest % Self::FIRST_FOUND_LINK)
    }

    /// Whether it names a link that the bake found, which has no entity.
    pub(crate) const fn is_of_found_link(self) -> bool {
        self.get() >= Self::FIRST_FOUND_LINK
    }

    /// Whether this is the id of an NPC that an earlier run left in a pool, and that this run has not used.
    pub(crate) const fn is_pooled(self) -> bool {
        self.get() >= Self::FIRST_POOLED && self.get() < Self::FIRST_CHOSEN
    }

    /// Whether the game chose this id.
    pub(crate) const fn is_chosen(self) -> bool {
        self.get() >= Self::FIRST_CHOSEN
    }

    /// The id as a number.
    pub const fn get(self) -> u64 {
        match self.0.get() {
            u64::MAX => 0,
            number => number,
        }
    }
}

impl fmt::Display for StableId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.get().checked_sub(Self::FIRST_CHOSEN) {
            Some(number) => write!(f, "#c{number}"),
            None => write!(f, "#{}", self.get()),
        }
    }
}

/// Finds the entity that has a [`StableId`].
#[derive(Resource, Clone, Default, Debug)]
pub struct StableIds {
    entities: BTreeMap<StableId, Entity>,
    last: u64,
}

impl StableIds {
    /// The entity with this id, if it still exists.
    pub fn entity(&self, id: StableId) -> Option<Entity> {
        self.entities.get(&id).copied()
    }

    /// Every id and its entity, in the order of the ids.
    pub fn iter(&self) -> impl Iterator<Item = (StableId, Entity)> + '_ {
        self.entities.iter().map(|(&id, &entity)| (id, entity))
    }

    /// The number of the last id that was given in spawn order.
    pub(crate) fn last(&self) -> u64 {
        self.last
    }

    pub(crate) fn set_last(&mut self, last: u64) {
        self.last = last.min(StableId::FIRST_POOLED);
    }

    /// The next free id in spawn order. After a load, entities that were not in the save may hold later ids.
    fn next(&mut self) -> StableId {
        loop {
            self.last += 1;
            if !self.entities.contains_key(&StableId::new(self.last)) {
                return StableId::new(self.last);
            }
        }
    }

    pub(crate) fn map_entities(&mut self, mapper: &mut impl EntityMapper) {
        for entity in self.entities.values_mut() {
            *entity = mapper.get_mapped(*entity);
        }
    }

    /// After a rollback, forgets the entities that are gone, and registers the `extra` ones again.
    pub(crate) fn reconcile(extra: &[Entity], world: &mut World) {
        let mut entities = std::mem::take(&mut world.resource_mut::<Self>().entities);
        entities.retain(|_, &mut entity| world.get_entity(entity).is_ok());
        world.resource_mut::<Self>().entities = entities;
        let with_id = |&entity: &Entity| Some((*world.get::<StableId>(entity)?, entity));
        for (id, entity) in BTreeMap::from_iter(extra.iter().filter_map(with_id)) {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                entity.insert(id);
            }
        }
    }

    /// Renumbers `counted` from 1, and `pooled` in a range of their own. Together they must be all the entities
    /// whose ids the game did not choose.
    pub(crate) fn renumber(counted: &[Entity], pooled: &[Entity], world: &mut World) {
        let mut ids = world.resource_mut::<Self>();
        ids.entities.retain(|id, _| id.is_chosen());
        ids.last = 0;
        for (first, entities) in [(1, counted), (StableId::FIRST_POOLED, pooled)] {
            for (number, &entity) in (first..).zip(entities) {
                world.entity_mut(entity).insert(StableId::new(number));
            }
        }
    }
}

fn register_id(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let Some(&wanted) = world.get::<StableId>(entity) else {
        return;
    };
    let Some(mut ids) = world.get_resource_mut::<StableIds>() else {
        return;
    };
    let taken = ids.entity(wanted).is_some_and(|owner| owner != entity);
    if taken {
        warn!("{entity} asked for the id {wanted}, which is taken; it gets the next free one");
    }
    if wanted == StableId::UNASSIGNED || taken {
        let id = ids.next();
        ids.entities.insert(id, entity);
        world.commands().entity(entity).try_insert(id);
    } else {
        ids.entities.insert(wanted, entity);
        if wanted.get() < StableId::FIRST_POOLED {
            ids.last = ids.last.max(wanted.get());
        }
    }
}

fn unregister_id(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    if let Some(&id) = world.get::<StableId>(entity)
        && let Some(mut ids) = world.get_resource_mut::<StableIds>()
        && ids.entity(id) == Some(entity)
    {
        ids.entities.remove(&id);
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<StableIds>().register_type::<StableId>();
    // Entities spawned before the plugin was added missed the insert hook, so insert their ids again.
    let world = app.world_mut();
    let mut query = world.query_filtered::<(Entity, &StableId), EvenDisabled>();
    let mut early: Vec<_> = query
        .iter(world)
        .map(|(entity, &id)| (entity, id))
        .collect();
    early.sort_by_key(|(entity, _)| entity.index_u32());
    for (entity, id) in early {
        world.entity_mut(entity).insert(id);
    }
}
