//! The list of everything that is the state of a run, from which it is hashed, saved and reset.
//!
//! Each part is CBOR under a name. Saves hold those names, and the names of fields and variants, so
//! none may change, and a new field needs `#[serde(default)]`.

use std::{collections::BTreeMap, sync::Arc};

use bevy::ecs::{component::Mutable, relationship::Relationship};
use bevy::prelude::*;
use bevy::reflect::GetTypeRegistration;
use serde::{Serialize, de::DeserializeOwned};
use serde_bytes::ByteBuf;
use xxhash_rust::xxh3::Xxh3;

use super::{Binding, RunSeed, SeedSource, StableId, StableIds};

/// Puts one part that has been read into a world. It cannot fail.
pub(crate) type Put = Box<dyn FnOnce(&mut World, &mut Binding)>;
pub(crate) type Parts = BTreeMap<String, ByteBuf>;
type Read = Arc<dyn Fn(&[u8]) -> Result<Put, String> + Send + Sync>;

#[derive(Clone)]
struct Part {
    name: &'static str,
    write: fn(&World) -> Vec<u8>,
    read: Read,
    reset: fn(&mut World),
}

#[derive(Resource, Default, Clone)]
pub(crate) struct RunState {
    parts: Vec<Part>,
    /// What a reset does once the parts are as new.
    after_reset: Vec<fn(&mut World)>,
    /// Each puts one component of an entity back to its default.
    renewals: Vec<fn(&mut EntityWorldMut)>,
}

/// A value as CBOR, which is the same on every platform.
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

impl RunState {
    pub fn hash(&self, world: &World) -> u64 {
        let mut hasher = Xxh3::new();
        self.parts
            .iter()
            .for_each(|part| hasher.update(&(part.write)(world)));
        hasher.digest()
    }

    pub fn save(&self, world: &World) -> Parts {
        let parts = self.parts.iter();
        parts
            .map(|part| (part.name.to_owned(), (part.write)(world).into()))
            .collect()
    }

    /// Reads every part, or says which cannot be read. One that is not there starts afresh.
    pub fn read(&self, saved: &Parts) -> Result<Vec<Put>, String> {
        let read = |&Part {
                        name,
                        ref read,
                        reset,
                        ..
                    }: &Part| match saved.get(name) {
            Some(bytes) => read(bytes).map_err(|cause| format!("in its part {name:?}, {cause}")),
            None => Ok(Box::new(move |world: &mut World, _: &mut Binding| reset(world)) as Put),
        };
        self.parts.iter().map(read).collect()
    }

    pub fn reset(&self, world: &mut World, seed: u64) {
        world.insert_resource(RunSeed(seed));
        world.insert_resource(SeedSource::Settled);
        StableIds::renumber(world);
        self.parts.iter().for_each(|part| (part.reset)(world));
        self.after_reset.iter().for_each(|then| then(world));
    }

    /// Makes an entity forget everything.
    pub fn renew(entity: &mut EntityWorldMut) {
        let state = entity.world().get_resource::<Self>();
        for renewal in state.map(|it| it.renewals.clone()).unwrap_or_default() {
            renewal(entity);
        }
    }
}

/// A value that is state.
pub(crate) trait Saved: Serialize + DeserializeOwned + GetTypeRegistration {}

impl<T: Serialize + DeserializeOwned + GetTypeRegistration> Saved for T {}

/// A component that is state, apart from a policy of the game's that saves itself.
pub(crate) trait Mind: Component<Mutability = Mutable> + Saved {
    fn policy_state(&self) -> Option<Vec<u8>>;
    /// Takes on all of another's state but keeps its own policy, which it resets.
    fn resume(&mut self, saved: Option<Self>);
    fn load_policy(&mut self, state: &[u8]) -> Result;
}

/// What a policy with no `load` of its own makes of a saved state.
pub(crate) fn needs_no_load(state: &[u8]) -> Result {
    Ok(state
        .is_empty()
        .then_some(())
        .ok_or("it saved a state, and has no `load`")?)
}

/// Each id with its entity's component, where that has one.
fn holders<C: Component>(world: &World) -> impl Iterator<Item = (StableId, &C)> {
    let ids = world.resource::<StableIds>().iter();
    ids.filter_map(|(id, entity)| Some((id, world.get::<C>(entity)?)))
}

fn write_component<C: Component + Serialize>(world: &World) -> Vec<u8> {
    encode(&holders::<C>(world).collect::<BTreeMap<_, _>>())
}

pub(crate) trait StateAppExt: Sized {
    /// Declares state with its own way of being written, put back and reset.
    fn run_state<T: DeserializeOwned + 'static>(
        &mut self,
        name: &'static str,
        write: fn(&World) -> Vec<u8>,
        put: fn(T, &mut World, &mut Binding),
        reset: fn(&mut World),
    ) -> &mut Self;

    /// Adds to what a reset does.
    fn after_reset(&mut self, then: fn(&mut World)) -> &mut Self;

    /// Adds a resource that is part of the state, and that a reset returns to its default.
    fn run_resource<R: Resource + Saved + Default>(&mut self, name: &'static str) -> &mut Self;

    /// Declares a component that is part of the state, and that a reset returns to its default.
    fn run_component<C>(&mut self, name: &'static str) -> &mut Self
    where
        C: Component<Mutability = Mutable> + Saved + Default;

    /// Declares a component that is part of the state by being there, and that a reset removes.
    fn run_badge<C: Component + Saved>(&mut self, name: &'static str) -> &mut Self {
        fn put<C: Component>(
            mut saved: BTreeMap<StableId, C>,
            world: &mut World,
            binding: &mut Binding,
        ) {
            for (entity, badge) in binding.deal(&mut saved) {
                match (world.get_entity_mut(entity), badge) {
                    (Ok(mut entity), Some(badge)) => _ = entity.insert(badge),
                    (Ok(mut entity), None) => _ = entity.remove::<C>(),
                    (Err(_), _) => {}
                }
            }
        }
        self.run_state(name, write_component::<C>, put::<C>, |world| {
            let mut binding = Binding::new(world, |_| false);
            put::<C>(default(), world, &mut binding);
        })
    }

    /// Declares a relationship that is part of the state, and that a reset leaves as it is.
    fn run_relationship<R: Relationship>(&mut self, name: &'static str) -> &mut Self {
        let write = |world: &World| {
            let links = holders::<R>(world)
                .filter_map(|(id, link)| Some((id, world.get::<StableId>(link.get())?)));
            encode(&links.collect::<BTreeMap<_, _>>())
        };
        let put =
            |saved: BTreeMap<StableId, StableId>, world: &mut World, binding: &mut Binding| {
                for (id, entity) in binding.bound() {
                    let wanted = saved
                        .get(&id)
                        .and_then(|&to| binding.entity(to))
                        .filter(|&to| to != entity);
                    let now = world
                        .get::<R>(entity)
                        .map(R::get)
                        .filter(|&to| world.get::<StableId>(to).is_some());
                    match (world.get_entity_mut(entity), wanted) {
                        _ if wanted == now => {}
                        (Ok(mut entity), Some(to)) => _ = entity.insert(R::from(to)),
                        (Ok(mut entity), None) => _ = entity.remove::<R>(),
                        (Err(_), _) => {}
                    }
                }
            };
        self.run_state(name, write, put, |_| {})
    }

    /// Declares a [`Mind`].
    fn run_mind<M: Mind>(&mut self, name: &'static str) -> &mut Self {
        type States<M> = BTreeMap<StableId, (M, Option<ByteBuf>)>;
        let write = |world: &World| {
            let minds = holders::<M>(world)
                .map(|(id, it)| (id, (it, it.policy_state().map(ByteBuf::from))));
            encode(&minds.collect::<BTreeMap<_, _>>())
        };
        let put = |mut saved: States<M>, world: &mut World, binding: &mut Binding| {
            for (entity, saved) in binding.deal(&mut saved) {
                let (Some(id), Some(mut mind)) = (
                    world.get::<StableId>(entity).copied(),
                    world.get_mut::<M>(entity),
                ) else {
                    continue;
                };
                let (own, policy) = saved.unzip();
                mind.resume(own);
                if let Some(Err(cause)) = policy.flatten().map(|state| mind.load_policy(&state)) {
                    warn!("the policy of {id} starts afresh: {cause}");
                    binding.forgetful.push(id);
                }
            }
        };
        self.run_state(name, write, put, |world| {
            world
                .query::<&mut M>()
                .iter_mut(world)
                .for_each(|mut mind| mind.resume(None));
        })
    }
}

impl StateAppExt for App {
    fn run_state<T: DeserializeOwned + 'static>(
        &mut self,
        name: &'static str,
        write: fn(&World) -> Vec<u8>,
        put: fn(T, &mut World, &mut Binding),
        reset: fn(&mut World),
    ) -> &mut Self {
        let read: Read = Arc::new(move |bytes| {
            let saved = parse(bytes)?;
            Ok(Box::new(move |world, binding| put(saved, world, binding)))
        });
        let mut state = self.world_mut().resource_mut::<RunState>();
        debug_assert!(
            state.parts.iter().all(|part| part.name != name),
            "{name} is taken"
        );
        state.parts.push(Part {
            name,
            write,
            read,
            reset,
        });
        self
    }

    fn after_reset(&mut self, then: fn(&mut World)) -> &mut Self {
        self.world_mut()
            .resource_mut::<RunState>()
            .after_reset
            .push(then);
        self
    }

    fn run_resource<R: Resource + Saved + Default>(&mut self, name: &'static str) -> &mut Self {
        self.init_resource::<R>().register_type::<R>().run_state(
            name,
            |world| encode(&world.get_resource::<R>()),
            |saved: Option<R>, world, _| world.insert_resource(saved.unwrap_or_default()),
            |world| world.insert_resource(R::default()),
        )
    }

    fn run_component<C>(&mut self, name: &'static str) -> &mut Self
    where
        C: Component<Mutability = Mutable> + Saved + Default,
    {
        self.world_mut()
            .resource_mut::<RunState>()
            .renewals
            .push(|entity| {
                if entity.contains::<C>() {
                    entity.insert(C::default());
                }
            });
        self.register_type::<C>().run_state(
            name,
            write_component::<C>,
            |mut saved: BTreeMap<StableId, C>, world, binding| {
                for (entity, saved) in binding.deal(&mut saved) {
                    if let Some(mut component) = world.get_mut::<C>(entity) {
                        *component = saved.unwrap_or_default();
                    }
                }
            },
            |world| {
                for mut component in world.query::<&mut C>().iter_mut(world) {
                    *component = C::default();
                }
            },
        )
    }
}
