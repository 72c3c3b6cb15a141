//! The list of everything that is the state of a run, from which it is hashed and reset.

use bevy::ecs::component::Mutable;
use bevy::prelude::*;
use bevy::reflect::GetTypeRegistration;
use serde::Serialize;
use xxhash_rust::xxh3::xxh3_64;

use super::{RunSeed, SeedSource, StableIds};

#[derive(Clone, Copy)]
struct Part {
    write: fn(&World, &mut Vec<u8>),
    reset: fn(&mut World),
}

#[derive(Resource, Default, Clone)]
pub(crate) struct RunState {
    parts: Vec<Part>,
    /// Each puts one component of an entity back to its default.
    renewals: Vec<fn(&mut EntityWorldMut)>,
}

impl RunState {
    pub fn hash(&self, world: &World) -> u64 {
        let mut bytes = Vec::new();
        let ids = world.resource::<StableIds>();
        Self::write(&(world.resource::<RunSeed>(), ids.last()), &mut bytes);
        for part in &self.parts {
            (part.write)(world, &mut bytes);
        }
        xxh3_64(&bytes)
    }

    pub fn reset(&self, world: &mut World, seed: u64) {
        world.insert_resource(RunSeed(seed));
        world.insert_resource(SeedSource::Settled);
        StableIds::renumber(world);
        for part in &self.parts {
            (part.reset)(world);
        }
    }

    /// Makes an entity forget everything.
    pub fn renew(entity: &mut EntityWorldMut) {
        let state = entity.world().get_resource::<Self>();
        for renewal in state.map(|it| it.renewals.clone()).unwrap_or_default() {
            renewal(entity);
        }
    }

    /// Appends a value's bytes, which are the same on every platform.
    pub fn write(value: &impl Serialize, bytes: &mut Vec<u8>) {
        match postcard::to_extend(value, std::mem::take(bytes)) {
            Ok(longer) => *bytes = longer,
            Err(error) => error!("part of the state cannot be serialized: {error}"),
        }
    }
}

pub(crate) trait StateAppExt {
    /// Declares state with its own way of being written and reset.
    fn run_state(&mut self, write: fn(&World, &mut Vec<u8>), reset: fn(&mut World)) -> &mut Self;

    /// Adds a resource that is part of the state, and that a reset returns to its default.
    fn run_resource<R>(&mut self) -> &mut Self
    where
        R: Resource + Serialize + Default + GetTypeRegistration;

    /// Declares a component that is part of the state, and that a reset returns to its default.
    fn run_component<C>(&mut self) -> &mut Self
    where
        C: Component<Mutability = Mutable> + Serialize + Default + GetTypeRegistration;
}

impl StateAppExt for App {
    fn run_state(&mut self, write: fn(&World, &mut Vec<u8>), reset: fn(&mut World)) -> &mut Self {
        let mut state = self.world_mut().resource_mut::<RunState>();
        state.parts.push(Part { write, reset });
        self
    }

    fn run_resource<R>(&mut self) -> &mut Self
    where
        R: Resource + Serialize + Default + GetTypeRegistration,
    {
        self.init_resource::<R>().register_type::<R>().run_state(
            |world, bytes| RunState::write(&world.get_resource::<R>(), bytes),
            |world| world.insert_resource(R::default()),
        )
    }

    fn run_component<C>(&mut self) -> &mut Self
    where
        C: Component<Mutability = Mutable> + Serialize + Default + GetTypeRegistration,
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
            |world, bytes| {
                for (id, entity) in world.resource::<StableIds>().iter() {
                    if let Some(component) = world.get::<C>(entity) {
                        RunState::write(&(id, component), bytes);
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
