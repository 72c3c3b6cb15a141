//! Save sections: how one named piece of state is written and restored, and the CBOR encoding of records.

use std::{collections::BTreeMap, sync::Arc};

use bevy::ecs::component::Mutable;
use bevy::prelude::*;
use serde::{Serialize, de::DeserializeOwned};
use serde_bytes::ByteBuf;

use super::entity_map::EntityMap;
use crate::sim::{StableId, StableIds};

/// Applies a parsed section to a world. It cannot fail.
pub(crate) type Restore = Box<dyn FnOnce(&mut World, &mut EntityMap)>;
/// The bytes of each section, by its name.
pub(crate) type SaveSections = BTreeMap<String, ByteBuf>;

type Write = dyn Fn(&World) -> Vec<u8> + Send + Sync;
type Read = dyn Fn(Option<&[u8]>) -> Result<Restore, String> + Send + Sync;

/// How a record, or a section of the exact-resume part, is written and put back.
#[derive(Clone)]
pub(crate) struct SaveSection {
    pub name: &'static str,
    write: Arc<Write>,
    read: Arc<Read>,
    /// The name of the runtime type that it saves.
    #[cfg(test)]
    pub covers: &'static str,
    #[cfg(test)]
    pub layout: fn() -> super::layout::SerializedLayout,
}

impl SaveSection {
    /// A section that saves `State` as a `T`. `put` gets `None` from a save that lacks it.
    #[cfg_attr(
        not(test),
        expect(clippy::extra_unused_type_parameters, reason = "tests read it")
    )]
    pub fn new<State, T: DeserializeOwned + 'static>(
        name: &'static str,
        write: impl Fn(&World) -> Vec<u8> + Send + Sync + 'static,
        read: fn(&[u8]) -> Result<T, String>,
        put: impl Fn(Option<T>, &mut World, &mut EntityMap) + Copy + Send + Sync + 'static,
    ) -> Self {
        Self {
            name,
            write: Arc::new(write),
            read: Arc::new(move |bytes| {
                let saved = bytes.map(read).transpose()?;
                Ok(Box::new(move |world, entities| put(saved, world, entities)))
            }),
            #[cfg(test)]
            covers: std::any::type_name::<State>(),
            #[cfg(test)]
            layout: super::layout::SerializedLayout::of::<T>,
        }
    }

    pub fn write(&self, world: &World) -> Vec<u8> {
        (self.write)(world)
    }

    pub fn write_all(sections: &[Self], world: &World) -> SaveSections {
        let write = |section: &Self| (section.name.to_owned(), section.write(world).into());
        sections.iter().map(write).collect()
    }

    /// Parses each section from `saved`. An error names the first that is damaged.
    pub fn read_all(sections: &[Self], saved: &SaveSections) -> Result<Vec<Restore>, String> {
        let read = |Self { name, read, .. }: &Self| {
            let bytes = saved.get(*name).map(|bytes| bytes.as_slice());
            read(bytes).map_err(|cause| format!("in its part {name:?}, {cause}"))
        };
        sections.iter().map(read).collect()
    }
}

/// A value as CBOR, which names its fields and is the same on every platform.
pub(crate) fn encode<T: Serialize>(value: &T) -> Vec<u8> {
    let mut bytes = Vec::new();
    if let Err(error) = ciborium::into_writer(value, &mut bytes) {
        error!("part of the state cannot be serialized: {error}");
    }
    bytes
}

/// The reverse of [`encode`].
pub(crate) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    use ciborium::de::Error;
    ciborium::from_reader(bytes).map_err(|fault| match fault {
        Error::Io(_) => "it ends too soon".to_owned(),
        Error::Syntax(at) => format!("byte {at} makes no sense"),
        Error::Semantic(_, cause) => cause,
        Error::RecursionLimitExceeded => "it is nested too deeply".to_owned(),
    })
}

/// Each id with its entity's `C`, if it has one. Skips NPCs that an earlier run left in a pool: they have no state.
pub(crate) fn components_by_id<C: Component>(
    world: &World,
) -> impl Iterator<Item = (StableId, &C)> {
    let ids = world.resource::<StableIds>().iter();
    ids.filter(|(id, _)| !id.is_pooled())
        .filter_map(|(id, entity)| Some((id, world.get::<C>(entity)?)))
}

/// Overwrites each entity's component with what was saved for it, or else with the default.
pub(crate) fn overwrite_components<C: Component<Mutability = Mutable> + Default, T>(
    saved: Option<BTreeMap<StableId, T>>,
    restore: impl Fn(T) -> C,
    world: &mut World,
    entities: &EntityMap,
) {
    for (entity, saved) in entities.pair(saved.unwrap_or_default()) {
        if let Some(mut component) = world.get_mut::<C>(entity) {
            *component = saved.map_or_else(C::default, &restore);
        }
    }
}
