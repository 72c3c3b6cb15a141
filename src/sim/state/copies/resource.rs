//! Copies one resource, when change detection reports an edit.

use bevy::ecs::{change_detection::Tick, component::Mutable};
use bevy::prelude::*;

use super::part::{Part, Respawned, Slot, Span, refill};

pub(crate) struct ResourceCopy<R> {
    map_entities: fn(&mut R, &mut Respawned),
    /// The latest copy, and when it was taken.
    latest: Option<(Slot, Tick)>,
}

impl<R: Resource> Default for ResourceCopy<R> {
    fn default() -> Self {
        Self::mapped_by(|resource, respawned| R::map_entities(resource, respawned))
    }
}

impl<R> ResourceCopy<R> {
    /// For a resource that holds entities.
    pub fn mapped_by(map_entities: fn(&mut R, &mut Respawned)) -> Self {
        Self {
            map_entities,
            latest: None,
        }
    }
}

impl<R: Resource<Mutability = Mutable> + Clone> Part for ResourceCopy<R> {
    fn take(&mut self, world: &mut World, slot: &mut Option<Slot>, now: Tick) {
        let live = world.get_resource_ref::<R>();
        if let (Some(live), &Some((ref latest, after))) = (&live, &self.latest)
            && !(Span { after, now }).contains(live.last_changed())
        {
            *slot = Some(latest.clone());
            return;
        }
        self.latest = None;
        refill(slot, |kept: &mut Option<R>| {
            *kept = live.as_deref().cloned()
        });
        self.latest = live.and(slot.clone()).map(|slot| (slot, now));
    }

    fn write(&mut self, world: &mut World, slot: &Slot, changes: Span, respawned: &mut Respawned) {
        let Some(Some(kept)) = slot.downcast_ref::<Option<R>>() else {
            world.remove_resource::<R>();
            return;
        };
        let Some(mut live) = world.get_resource_mut::<R>() else {
            let mut live = kept.clone();
            respawned.apply(|respawned| (self.map_entities)(&mut live, respawned));
            world.insert_resource(live);
            return;
        };
        if changes.contains(live.last_changed()) {
            R::clone_from(&mut live, kept);
        }
        let value = live.bypass_change_detection();
        if respawned.apply(|respawned| (self.map_entities)(value, respawned)) {
            live.set_changed();
        }
    }
}
