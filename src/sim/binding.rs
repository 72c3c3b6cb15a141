//! How a save names entities, and finds them again in another world.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{StableId, StableIds};

/// An entity as a save names it.
#[derive(Serialize, Deserialize, Clone, Copy)]
pub(crate) enum Who {
    Is(StableId),
    /// One that was despawned or has no id. They are numbered, so that two of them stay two.
    Gone(u32),
}

pub(crate) struct Namer<'w> {
    world: &'w World,
    gone: BTreeMap<Entity, u32>,
}

impl<'w> Namer<'w> {
    pub fn new(world: &'w World) -> Self {
        Self {
            world,
            gone: default(),
        }
    }

    pub fn name(&mut self, entity: Entity) -> Who {
        let next = self.gone.len() as u32;
        match self.world.get(entity) {
            Some(&id) => Who::Is(id),
            None => Who::Gone(*self.gone.entry(entity).or_insert(next)),
        }
    }
}

/// Which of a world's entities stand for those of a save.
pub(crate) struct Binding {
    bound: BTreeMap<StableId, Entity>,
    extra: Vec<Entity>,
    /// Minds whose policies could not take their state back.
    pub forgetful: Vec<StableId>,
}

impl Binding {
    pub fn new(world: &World, is_saved: impl Fn((StableId, Entity)) -> bool) -> Self {
        let ids = world.resource::<StableIds>().iter();
        let (bound, extra): (BTreeMap<_, _>, _) = ids.partition(|&it| is_saved(it));
        Self {
            bound,
            extra: extra.into_values().collect(),
            forgetful: Vec::new(),
        }
    }

    pub fn entity(&self, id: StableId) -> Option<Entity> {
        self.bound.get(&id).copied()
    }

    /// With nobody to stand for it, this is an entity that no world gets far enough to make.
    pub fn find(&self, who: Who) -> Entity {
        let found = match who {
            Who::Is(id) => self.entity(id),
            Who::Gone(number) => Entity::from_raw_u32(u32::MAX - 2 - number.min(1 << 30)),
        };
        found.unwrap_or(Entity::PLACEHOLDER)
    }

    pub fn bound(&self) -> impl Iterator<Item = (StableId, Entity)> {
        self.bound.iter().map(|(&id, &entity)| (id, entity))
    }

    pub fn extra(&self) -> &[Entity] {
        &self.extra
    }

    /// Every entity that has an id, with what was saved for it.
    pub fn deal<T>(&self, saved: &mut BTreeMap<StableId, T>) -> Vec<(Entity, Option<T>)> {
        let bound = self.bound().map(|(id, entity)| (entity, saved.remove(&id)));
        bound
            .chain(self.extra.iter().map(|&entity| (entity, None)))
            .collect()
    }
}
