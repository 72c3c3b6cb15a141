//! Records that a game adds to saves.

use std::{any::TypeId, collections::BTreeMap, sync::Arc};

use bevy::ecs::entity::EntityMapper;
use bevy::prelude::*;
use serde::{Serialize, de::DeserializeOwned};

use super::{
    SaveError,
    convert::EntityNames,
    schema::{GameRecord, SavedEntity},
};
use crate::sim::{EntityMap, Restore, StableId, components_by_id, parse};

/// Adds a game's own state to every [`Snapshot`](crate::save::Snapshot).
///
/// A record is identified by its name, so never rename one, and give any field added later `#[serde(default)]`.
/// A save with an unreadable record is refused. Records are restored after the AI's, in the order
/// that they were added. Component fields marked `#[entities]` are remapped to their entities
/// if those have a [`StableId`], and otherwise to an entity that does not exist. Anywhere else, refer to an
/// entity by its id.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::{prelude::*, save::SaveAppExt};
/// # use serde::{Deserialize, Serialize};
/// #[derive(Resource, Serialize, Deserialize, Clone, Default)]
/// struct Gold(u32);
///
/// #[derive(Component, Serialize, Deserialize, Clone)]
/// struct Carrying(#[entities] Entity);
///
/// App::new()
///     .add_plugins(DirectorPlugin::default())
///     .save_resource::<Gold>("gold")
///     .save_component::<Carrying>("carrying");
/// ```
pub trait SaveAppExt {
    /// Saves a resource, or its absence. Loading a save that predates the record inserts the default.
    fn save_resource<R>(&mut self, name: impl Into<String>) -> &mut Self
    where
        R: Resource + Serialize + DeserializeOwned + Clone + Default;

    /// Saves a component of the entities that have a [`StableId`], and which of them have it. A save
    /// that predates the record leaves the entities unchanged.
    fn save_component<C>(&mut self, name: impl Into<String>) -> &mut Self
    where
        C: Component + Serialize + DeserializeOwned + Clone;

    /// Saves whatever `take` returns. `restore` gets `None` from a save that predates the record.
    fn add_record<T: Serialize + DeserializeOwned + 'static>(
        &mut self,
        name: impl Into<String>,
        take: fn(&World) -> T,
        restore: fn(Option<T>, &mut World),
    ) -> &mut Self;
}

impl SaveAppExt for App {
    fn save_resource<R>(&mut self, name: impl Into<String>) -> &mut Self
    where
        R: Resource + Serialize + DeserializeOwned + Clone + Default,
    {
        self.add_record(
            name,
            |world| world.get_resource::<R>().cloned(),
            |saved, world| match saved {
                Some(Some(resource)) => world.insert_resource(resource),
                Some(None) => _ = world.remove_resource::<R>(),
                None => world.insert_resource(R::default()),
            },
        )
    }

    fn save_component<C>(&mut self, name: impl Into<String>) -> &mut Self
    where
        C: Component + Serialize + DeserializeOwned + Clone,
    {
        let take = |world: &World, indices: &mut ToIndices| {
            let without_id = world.try_query_filtered::<Entity, (With<C>, Without<StableId>)>();
            if let Some(entity) = without_id.and_then(|mut all| all.iter(world).next()) {
                let name = ShortName::of::<C>();
                warn_once!("the `{name}` of {entity} is not saved, because it has no `StableId`");
            }
            let all = components_by_id::<C>(world);
            BTreeMap::from_iter(all.map(|(id, value)| (id, mapped(value.clone(), indices))))
        };
        let put = |saved: Option<BTreeMap<_, C>>, world: &mut World, found: &mut FromIndices| {
            if let Some(saved) = saved {
                let map = |(id, value)| (id, mapped(value, found));
                let all = saved.into_iter().map(map).collect();
                super::insert_or_remove(all, world, found.entities);
            }
        };
        register(self, name.into(), take, put)
    }

    fn add_record<T: Serialize + DeserializeOwned + 'static>(
        &mut self,
        name: impl Into<String>,
        take: fn(&World) -> T,
        restore: fn(Option<T>, &mut World),
    ) -> &mut Self {
        let put = move |saved, world: &mut World, _: &mut FromIndices| restore(saved, world);
        register(self, name.into(), move |world, _| take(world), put)
    }
}

/// Turns each entity into its index in a record's list of entities.
struct ToIndices<'w> {
    names: EntityNames<'w>,
    listed: Vec<SavedEntity>,
}

impl EntityMapper for ToIndices<'_> {
    fn get_mapped(&mut self, entity: Entity) -> Entity {
        let index = Entity::from_raw_u32(self.listed.len() as u32);
        self.listed.push(self.names.name(entity));
        index.unwrap_or(Entity::PLACEHOLDER)
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}

/// The reverse of [`ToIndices`].
struct FromIndices<'a> {
    entities: &'a EntityMap,
    listed: &'a [SavedEntity],
}

impl EntityMapper for FromIndices<'_> {
    fn get_mapped(&mut self, index: Entity) -> Entity {
        let saved = self.listed.get(index.index_u32() as usize);
        saved.map_or(Entity::PLACEHOLDER, |saved| saved.find(self.entities))
    }

    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}

fn mapped<C: Component>(mut component: C, mapper: &mut impl EntityMapper) -> C {
    C::map_entities(&mut component, mapper);
    component
}

type Take = dyn Fn(&World) -> Result<GameRecord, String> + Send + Sync;
type Read = dyn Fn(Option<&GameRecord>) -> Result<Restore, String> + Send + Sync;

#[derive(Clone)]
struct Registration {
    name: String,
    value_type: TypeId,
    take: Arc<Take>,
    read: Arc<Read>,
}

/// The records that a game has added.
#[derive(Resource, Clone, Default)]
pub(crate) struct GameRecords(Vec<Registration>);

fn register<T: Serialize + DeserializeOwned + 'static>(
    app: &mut App,
    name: String,
    take: impl Fn(&World, &mut ToIndices) -> T + Send + Sync + 'static,
    put: impl Fn(Option<T>, &mut World, &mut FromIndices) + Copy + Send + Sync + 'static,
) -> &mut App {
    let take = move |world: &World| {
        let (names, listed) = (EntityNames::new(world), Vec::new());
        let mut indices = ToIndices { names, listed };
        let value = take(world, &mut indices);
        GameRecord::new(&value, indices.listed)
    };
    let read = move |record: Option<&GameRecord>| -> Result<Restore, String> {
        let value = record.map(|record| parse(&record.value)).transpose()?;
        let listed = record.map_or(Vec::new(), |record| record.entities.clone());
        Ok(Box::new(move |world, entities| {
            let listed = &listed;
            put(value, world, &mut FromIndices { entities, listed });
        }))
    };
    let mut all = app.world_mut().get_resource_or_init::<GameRecords>();
    let value_type = TypeId::of::<T>();
    // Registering the same name and type twice is allowed, since two plugins may both need the record.
    all.0
        .retain(|other| (&other.name, other.value_type) != (&name, value_type));
    if all.0.iter().any(|other| other.name == name) {
        error!("two records are named {name:?}, so nothing can be saved");
    }
    all.0.push(Registration {
        name,
        value_type,
        take: Arc::new(take),
        read: Arc::new(read),
    });
    app
}

impl GameRecord {
    pub(super) fn new(value: &impl Serialize, entities: Vec<SavedEntity>) -> Result<Self, String> {
        let mut bytes = Vec::new();
        ciborium::into_writer(value, &mut bytes).map_err(|fault| fault.to_string())?;
        let value = bytes.into();
        Ok(Self { value, entities })
    }
}

impl GameRecords {
    pub fn of(world: &World) -> Self {
        world.get_resource().cloned().unwrap_or_default()
    }

    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.0.iter().map(|record| &record.name)
    }

    pub fn take(&self, world: &World) -> Result<BTreeMap<String, GameRecord>, SaveError> {
        let mut all = BTreeMap::new();
        for Registration { name, take, .. } in &self.0 {
            let record = take(world).map_err(|cause| SaveError::record(name, cause))?;
            if all.insert(name.clone(), record).is_some() {
                return Err(SaveError::record(name, "two records have this name"));
            }
        }
        Ok(all)
    }

    pub fn read(&self, saved: &BTreeMap<String, GameRecord>) -> Result<Vec<Restore>, SaveError> {
        let read = |Registration { name, read, .. }: &Registration| {
            read(saved.get(name)).map_err(|cause| SaveError::record(name, cause))
        };
        self.0.iter().map(read).collect()
    }
}
