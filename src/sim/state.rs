//! The registry of a run's state: how each piece is reset, and which pieces only an exact resume needs.
//!
//! State declared with `register_state` or a `register_saved_` method needs a record in `save::records`; a test
//! checks that. State declared with a `register_exact_` method is saved as is, so changing such a type needs a new
//! revision in `save::exact`. All of it is also copied in memory for rollback: see [`copies`].

pub(crate) mod copies;
pub(crate) mod entity_map;
#[cfg(test)]
pub(crate) mod layout;
pub(crate) mod required;
pub(crate) mod section;

use std::collections::BTreeMap;

use bevy::ecs::component::Mutable;
use bevy::prelude::*;
use bevy::reflect::GetTypeRegistration;
use serde::{Serialize, de::DeserializeOwned};

use super::{EvenDisabled, RequiredAppExt, RunSeed, SeedSource, StableId};
use copies::{Cloned, Column, Copies, Part, ResourceCopy, SharedRows};
use section::{SaveSection, components_by_id, overwrite_components};

#[derive(Resource, Default, Clone)]
pub(crate) struct RunState {
    /// The sections of the exact-resume part, in the order that they are put back.
    pub exact: Vec<SaveSection>,
    resets: Vec<fn(&mut World)>,
    /// Run after all of `resets`.
    after_reset: Vec<fn(&mut World)>,
    /// Each puts one component of an entity back to its default.
    entity_resets: Vec<fn(&mut EntityWorldMut)>,
    /// Each clears one kind of message to the game.
    output_clears: Vec<fn(&mut World)>,
    /// The names of the types that are state.
    #[cfg(test)]
    pub declared: Vec<&'static str>,
}

impl RunState {
    pub fn reset(&self, world: &mut World, seed: u64) {
        world.insert_resource(RunSeed(seed));
        world.insert_resource(SeedSource::Settled);
        for reset in self.resets.iter().chain(&self.after_reset) {
            reset(world);
        }
    }

    /// Drops the messages that the game has yet to read, because a load has undone what they report.
    pub fn clear_output_messages(world: &mut World) {
        for clear in world.resource::<Self>().output_clears.clone() {
            clear(world);
        }
    }

    /// Resets each of an entity's state components to its default.
    pub fn reset_entity(entity: &mut EntityWorldMut) {
        let state = entity.world().get_resource::<Self>();
        let resets = state.map(|state| state.entity_resets.clone());
        for reset in resets.unwrap_or_default() {
            reset(entity);
        }
    }
}

/// A component that holds state and can be reflected.
pub(crate) trait StateComponent:
    Component<Mutability = Mutable> + GetTypeRegistration + Default
{
}

impl<C: Component<Mutability = Mutable> + GetTypeRegistration + Default> StateComponent for C {}

/// A resource that holds state, and can be reflected and cloned.
pub(crate) trait StateResource:
    Resource<Mutability = Mutable> + GetTypeRegistration + Default + Clone
{
}

impl<R: Resource<Mutability = Mutable> + GetTypeRegistration + Default + Clone> StateResource
    for R
{
}

fn to_postcard<T: Serialize>(value: &T) -> Vec<u8> {
    postcard::to_allocvec(value).unwrap_or_else(|fault| {
        error!("part of the state cannot be serialized: {fault}");
        Vec::new()
    })
}

fn from_postcard<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, String> {
    postcard::from_bytes(bytes).map_err(|fault| fault.to_string())
}

pub(crate) trait StateAppExt: Sized {
    fn run_state_mut(&mut self) -> Mut<'_, RunState>;

    fn copies_mut(&mut self) -> Mut<'_, Copies>;

    /// Has `State` copied for rollback. This alone does not save or reset it.
    fn copy_with<State: 'static>(&mut self, copy: impl Part) -> &mut Self {
        self.copies_mut().add::<State>(copy);
        self
    }

    /// Has a component copied for rollback whenever change detection reports an edit.
    fn copy_input<C: Component<Mutability = Mutable> + Clone>(&mut self) -> &mut Self {
        self.copy_with::<C>(Column::<Cloned<C>>::tracked())
    }

    /// The same for a resource.
    fn copy_resource<R: Resource<Mutability = Mutable> + Clone>(&mut self) -> &mut Self {
        self.copy_with::<R>(ResourceCopy::<R>::default())
    }

    /// Adds a callback that runs after a rollback, to invalidate a cache.
    fn after_rollback(&mut self, then: fn(&mut World)) -> &mut Self {
        self.copies_mut().after_restore.push(then);
        self
    }

    /// Declares state, how to reset it, and how to copy it for rollback.
    fn register_state<State: 'static>(
        &mut self,
        reset: fn(&mut World),
        copy: impl Part,
    ) -> &mut Self {
        #[cfg(test)]
        self.run_state_mut()
            .declared
            .push(std::any::type_name::<State>());
        self.run_state_mut().resets.push(reset);
        self.copy_with::<State>(copy)
    }

    /// Adds a callback that runs after all state has been reset.
    fn after_reset(&mut self, then: fn(&mut World)) -> &mut Self {
        self.run_state_mut().after_reset.push(then);
        self
    }

    /// Adds a resource that is state, and that a reset returns to its default.
    fn register_saved_resource<R: StateResource>(&mut self) -> &mut Self;

    /// Declares a component that is state, and that a reset returns to its default.
    fn register_saved_component<C: StateComponent + Clone>(&mut self) -> &mut Self;

    /// Declares a state component that the game may partly write. `reset` must keep the game's part.
    fn register_saved_component_with<C: StateComponent + Clone>(
        &mut self,
        reset: fn(&mut World),
    ) -> &mut Self;

    /// Adds a message that the AI sends to the game. A load drops those that are unread.
    fn add_output_message<M: Message>(&mut self) -> &mut Self;

    /// Adds a section of the exact-resume part. `put` gets `None` if the save's exact-resume part is not used.
    fn register_exact_state<State, T: Serialize + DeserializeOwned + 'static>(
        &mut self,
        name: &'static str,
        take: fn(&World) -> T,
        put: fn(Option<T>, &mut World),
    ) -> &mut Self {
        let section = SaveSection::new::<State, T>(
            name,
            move |world| to_postcard(&take(world)),
            from_postcard,
            move |saved, world, _| put(saved, world),
        );
        self.run_state_mut().exact.push(section);
        self
    }

    /// Adds a resource that an exact resume needs, and that can be recomputed from its default.
    fn register_exact_resource<R>(&mut self, name: &'static str) -> &mut Self
    where
        R: StateResource + Serialize + DeserializeOwned,
    {
        let section = SaveSection::new::<R, R>(
            name,
            |world| to_postcard(world.resource::<R>()),
            from_postcard,
            |saved, world, _| world.insert_resource(saved.unwrap_or_default()),
        );
        self.run_state_mut().exact.push(section);
        self.register_saved_resource::<R>()
    }

    /// Like `register_exact_resource`, for a component. Any part that cannot be recomputed also needs a record.
    fn register_exact_component<C>(&mut self, name: &'static str) -> &mut Self
    where
        C: StateComponent + Clone + Serialize + DeserializeOwned,
    {
        let section = SaveSection::new::<C, BTreeMap<StableId, C>>(
            name,
            |world| to_postcard(&BTreeMap::from_iter(components_by_id::<C>(world))),
            from_postcard,
            |saved, world, entities| overwrite_components(saved, |whole| whole, world, entities),
        );
        self.run_state_mut().exact.push(section);
        self.register_saved_component::<C>()
    }
}

impl StateAppExt for App {
    fn run_state_mut(&mut self) -> Mut<'_, RunState> {
        self.world_mut().resource_mut()
    }

    fn copies_mut(&mut self) -> Mut<'_, Copies> {
        self.world_mut().get_resource_or_init()
    }

    fn register_saved_resource<R: StateResource>(&mut self) -> &mut Self {
        self.keep_resource::<R>()
            .register_type::<R>()
            .register_state::<R>(
                |world| world.insert_resource(R::default()),
                ResourceCopy::<R>::default(),
            )
    }

    fn add_output_message<M: Message>(&mut self) -> &mut Self {
        let clear = |world: &mut World| world.resource_mut::<Messages<M>>().clear();
        self.run_state_mut().output_clears.push(clear);
        self.add_message::<M>()
    }

    fn register_saved_component<C: StateComponent + Clone>(&mut self) -> &mut Self {
        self.register_saved_component_with::<C>(|world| {
            let mut components = world.query_filtered::<&mut C, EvenDisabled>();
            for mut component in components.iter_mut(world) {
                *component = C::default();
            }
        })
    }

    fn register_saved_component_with<C: StateComponent + Clone>(
        &mut self,
        reset: fn(&mut World),
    ) -> &mut Self {
        self.run_state_mut().entity_resets.push(|entity| {
            if entity.contains::<C>() {
                entity.insert(C::default());
            }
        });
        self.register_type::<C>();
        // No pass may bypass the change detection of a component that owns memory.
        if const { std::mem::needs_drop::<C>() } {
            self.register_state::<C>(reset, Column::<SharedRows<C>>::tracked())
        } else {
            self.register_state::<C>(reset, Column::<Cloned<C>>::of_state())
        }
    }
}
