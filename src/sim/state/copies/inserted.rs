//! Copies the components that are put back by insertion: immutable ones, and markers.

use bevy::ecs::{change_detection::Tick, component::ComponentId, entity::EntityHashMap};
use bevy::prelude::*;

use super::part::{Part, Respawned, Scope, Slot, refill};
use crate::sim::EvenDisabled;

/// An id or a relationship, whose hooks keep an index up to date.
pub(crate) struct Immutable<C: Component>(Option<QueryState<(Entity, &'static C), EvenDisabled>>);

impl<C: Component> Default for Immutable<C> {
    fn default() -> Self {
        Self(None)
    }
}

impl<C: Component + Clone + PartialEq> Part for Immutable<C> {
    fn scope(&self, world: &mut World) -> Scope {
        Scope::Own(world.register_component::<C>())
    }

    fn prepare(&mut self, world: &mut World, _: &[ComponentId]) {
        self.0 = Some(world.query_filtered());
    }

    fn take(&mut self, world: &mut World, slot: &mut Option<Slot>, _: Tick) {
        refill(slot, |rows: &mut Vec<(Entity, C)>| {
            rows.clear();
            if let Some(holders) = &mut self.0 {
                let all = holders.iter(world);
                all.for_each(|(entity, value)| rows.push((entity, value.clone())));
            }
        });
    }

    fn insert(
        &mut self,
        world: &mut World,
        slot: &Slot,
        _: &EntityHashMap<Entity>,
        respawned: &mut Respawned,
    ) -> bool {
        let (Some(rows), Some(holders)) = (slot.downcast_ref::<Vec<(Entity, C)>>(), &mut self.0)
        else {
            return false;
        };
        let (mut differing, mut now) = (Vec::new(), holders.iter(world));
        for (old, kept) in rows {
            let (entity, mut value) = (respawned.get(*old), kept.clone());
            respawned.apply(|respawned| C::map_entities(&mut value, respawned));
            // Most rows are where they were, which spares a look-up.
            if now.next() != Some((entity, &value)) && world.get(entity) != Some(&value) {
                differing.push((entity, value));
            }
        }
        let mut has_inserted = false;
        for (entity, value) in differing {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                entity.insert(value);
                has_inserted = true;
            }
        }
        has_inserted
    }
}

/// A component with no data. The archetypes that a snapshot lists say who had it.
pub(crate) struct Marker<C> {
    make: fn() -> C,
}

impl<C> Marker<C> {
    pub fn new(make: fn() -> C) -> Self {
        Self { make }
    }
}

impl<C: Component> Part for Marker<C> {
    fn scope(&self, world: &mut World) -> Scope {
        Scope::Borrowed(world.register_component::<C>())
    }

    fn take(&mut self, _: &mut World, slot: &mut Option<Slot>, _: Tick) {
        refill(slot, |(): &mut ()| {});
    }

    fn insert(
        &mut self,
        world: &mut World,
        _: &Slot,
        lacking: &EntityHashMap<Entity>,
        _: &mut Respawned,
    ) -> bool {
        for &entity in lacking.values() {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                entity.insert((self.make)());
            }
        }
        !lacking.is_empty()
    }
}
