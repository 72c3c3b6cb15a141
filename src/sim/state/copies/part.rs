//! The interface by which one type of state is copied to memory and put back.

use std::{any::Any, sync::Arc};

use bevy::ecs::{
    change_detection::Tick,
    component::ComponentId,
    entity::{EntityHashMap, EntityMapper},
};
use bevy::prelude::*;

/// One part's copy. Snapshots share it for as long as the state is unchanged.
pub(crate) type Slot = Arc<dyn Any + Send + Sync>;

/// A span of Bevy's change ticks that ends now.
#[derive(Clone, Copy)]
pub(crate) struct Span {
    pub after: Tick,
    pub now: Tick,
}

impl Span {
    #[inline]
    pub fn contains(self, tick: Tick) -> bool {
        self.now.get().wrapping_sub(tick.get()) < self.now.get().wrapping_sub(self.after.get())
    }

    /// It has no early exit, so that it vectorizes.
    pub fn contains_any(self, ticks: &[Tick]) -> bool {
        let contained = ticks.iter().map(|&tick| self.contains(tick));
        contained.fold(false, |any, is_contained| any | is_contained)
    }
}

/// Maps the entities of a snapshot to those that were spawned again in their place.
pub(crate) struct Respawned<'a> {
    map: &'a EntityHashMap<Entity>,
    has_mapped: bool,
}

impl<'a> Respawned<'a> {
    pub fn new(map: &'a EntityHashMap<Entity>) -> Self {
        let has_mapped = false;
        Self { map, has_mapped }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.map.is_empty()
    }

    #[inline]
    pub fn get(&self, old: Entity) -> Entity {
        self.map.get(&old).copied().unwrap_or(old)
    }

    /// The entities that have been replaced.
    pub fn replaced(&self) -> impl Iterator<Item = Entity> {
        self.map.keys().copied()
    }

    /// Runs `map` if anything was respawned, and returns whether it replaced an entity.
    #[inline]
    pub fn apply(&mut self, map: impl FnOnce(&mut Self)) -> bool {
        self.has_mapped = false;
        if !self.is_empty() {
            map(self);
        }
        self.has_mapped
    }
}

impl EntityMapper for Respawned<'_> {
    fn get_mapped(&mut self, old: Entity) -> Entity {
        let new = self.get(old);
        self.has_mapped |= new != old;
        new
    }

    /// The map is fixed before a restore begins.
    fn set_mapped(&mut self, _: Entity, _: Entity) {}
}

/// How a part relates to entities.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Scope {
    /// It is not a component.
    World,
    /// A component that brings its entity into a snapshot.
    Own(ComponentId),
    /// One of Bevy's components, which is copied only on entities that are in the snapshot anyway.
    Borrowed(ComponentId),
}

pub(crate) trait Part: Send + Sync + 'static {
    fn scope(&self, _: &mut World) -> Scope {
        Scope::World
    }

    /// Builds its queries. `own` lists every [`Scope::Own`] component.
    fn prepare(&mut self, _: &mut World, _own: &[ComponentId]) {}

    /// Copies the state, into the buffers of the slot's last copy if no other snapshot shares that.
    fn take(&mut self, world: &mut World, slot: &mut Option<Slot>, now: Tick);

    /// Does the part of a restore that can run hooks and observers. `lacking` maps each saved entity that has
    /// lost the component to its present entity. Returns whether it inserted anything.
    fn insert(
        &mut self,
        _: &mut World,
        _: &Slot,
        _lacking: &EntityHashMap<Entity>,
        _: &mut Respawned,
    ) -> bool {
        false
    }

    /// Writes the values back, and marks those that changed within `changes` as changed again.
    fn write(&mut self, _: &mut World, _: &Slot, _changes: Span, _: &mut Respawned) {}
}

/// Fills a slot, in place if it holds a `T` that nothing else shares.
pub(crate) fn refill<T: Any + Send + Sync + Default>(
    slot: &mut Option<Slot>,
    fill: impl FnOnce(&mut T),
) {
    let own = slot.as_mut().and_then(Arc::get_mut);
    match own.and_then(|own| own.downcast_mut()) {
        Some(own) => fill(own),
        None => {
            let mut new = T::default();
            fill(&mut new);
            *slot = Some(Arc::new(new));
        }
    }
}
