//! Which entities a snapshot in memory covers, and which components each had.

use bevy::ecs::{
    archetype::{Archetype, ArchetypeId},
    component::ComponentId,
    entity::EntityHashSet,
};
use bevy::prelude::*;

use super::part::Respawned;

/// An entity, and the archetype that it had.
pub(crate) type Listed = (Entity, ArchetypeId);

/// The entities that have any component of the AI's, or any that the game has added.
#[derive(Default)]
pub(super) struct Coverage {
    pub own: Vec<ComponentId>,
    /// For each archetype, whether it has one of `own`. Bevy only ever appends archetypes.
    is_covered: Vec<bool>,
}

impl Coverage {
    pub fn new(own: Vec<ComponentId>) -> Self {
        Self { own, ..default() }
    }

    fn archetypes<'w>(&mut self, world: &'w World) -> impl Iterator<Item = &'w Archetype> {
        let new = world.archetypes().iter().skip(self.is_covered.len());
        let is_covered = |archetype: &Archetype| self.own.iter().any(|&id| archetype.contains(id));
        self.is_covered.extend(new.map(is_covered));
        let all = world.archetypes().iter().zip(&self.is_covered);
        all.filter_map(|(archetype, is_covered)| is_covered.then_some(archetype))
    }

    pub fn list(&mut self, world: &World, into: &mut Vec<Listed>) {
        into.clear();
        for archetype in self.archetypes(world) {
            let entities = archetype.entities().iter();
            into.extend(entities.map(|entity| (entity.id(), archetype.id())));
        }
    }

    /// Compares the world's entities with a list of earlier ones.
    pub fn compare(
        &mut self,
        world: &World,
        saved: &[Listed],
        respawned: &Respawned,
    ) -> Difference {
        let covered: u32 = self.archetypes(world).map(Archetype::len).sum();
        let (mut difference, mut matched) = (Difference::default(), 0);
        for &(old, archetype) in saved {
            let new = respawned.get(old);
            let Ok(location) = world.entities().get_spawned(new) else {
                difference.missing.push(old);
                continue;
            };
            matched += u32::from(self.is_covered[location.archetype_id.index()]);
            if location.archetype_id != archetype {
                difference.reshaped.push(((old, archetype), new));
            }
        }
        if matched != covered {
            let known = EntityHashSet::from_iter(saved.iter().map(|&(old, _)| respawned.get(old)));
            let all = self.archetypes(world).flat_map(Archetype::entities);
            let all = all.map(|entity| entity.id());
            difference.unlisted = all.filter(|entity| !known.contains(entity)).collect();
        }
        difference
    }
}

#[derive(Default)]
pub(super) struct Difference {
    /// Listed entities that do not exist.
    pub missing: Vec<Entity>,
    /// Listed entities that have gained or lost components, each with its present entity.
    pub reshaped: Vec<(Listed, Entity)>,
    /// Covered entities that are not listed.
    pub unlisted: Vec<Entity>,
}
