//! Maps the stable ids of a save to the world's entities while it is restored.

use std::collections::BTreeMap;

use bevy::prelude::*;

use crate::sim::{StableId, StableIds};

/// The entity for each id of the save that is being restored.
pub(crate) struct EntityMap {
    matched: BTreeMap<StableId, Entity>,
    extra: Vec<Entity>,
    /// Commanders and Directors whose policies failed to load their state.
    pub reset_policies: Vec<StableId>,
}

impl EntityMap {
    pub fn new(world: &World, is_saved: impl Fn((StableId, Entity)) -> bool) -> Self {
        let ids = world.resource::<StableIds>().iter();
        let (matched, extra): (BTreeMap<_, _>, _) = ids.partition(|&pair| is_saved(pair));
        Self {
            matched,
            extra: extra.into_values().collect(),
            reset_policies: Vec::new(),
        }
    }

    pub fn entity(&self, id: StableId) -> Option<Entity> {
        self.matched.get(&id).copied()
    }

    pub fn matched(&self) -> impl Iterator<Item = (StableId, Entity)> {
        self.matched.iter().map(|(&id, &entity)| (id, entity))
    }

    /// Entities that have an id and match nothing in the save.
    pub fn extra(&self) -> &[Entity] {
        &self.extra
    }

    /// Every entity that has an id, with what was saved for it.
    pub fn pair<T>(&self, mut saved: BTreeMap<StableId, T>) -> Vec<(Entity, Option<T>)> {
        let matched = self
            .matched()
            .map(|(id, entity)| (entity, saved.remove(&id)));
        matched
            .chain(self.extra.iter().map(|&entity| (entity, None)))
            .collect()
    }
}
