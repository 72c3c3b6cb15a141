//! The registry of state that is copied in memory, for rollback.
//!
//! A restore has two phases. The first inserts and removes components, which runs hooks and observers. The second
//! writes every value in place, which runs none, and so overwrites whatever those did.

mod column;
mod copier;
mod entities;
mod inserted;
mod part;
mod resource;

use std::{any::TypeId, cmp::Reverse};

use bevy::ecs::{
    change_detection::Tick, entity::EntityHashMap, system::SystemChangeTick, world::WorldId,
};
use bevy::prelude::*;

pub(crate) use column::Column;
pub(crate) use copier::{Cloned, Copier, SharedRows};
pub(crate) use inserted::{Immutable, Marker};
pub(crate) use part::{Part, Respawned, Slot, Span, refill};
pub(crate) use resource::ResourceCopy;

use crate::sim::{StableId, StableIds};
use entities::{Coverage, Listed};
use part::Scope;

/// A hook may insert or remove further components, so the first phase is repeated, at most this often.
const MAX_ROUNDS: usize = 4;

/// Bevy's change tick when the AI's last step began. The AI may not have seen a later change yet.
#[derive(Resource, Default)]
pub(crate) struct StepBegan(Tick);

pub(crate) fn note_step(mut began: ResMut<StepBegan>, ticks: SystemChangeTick) {
    began.0 = ticks.this_run();
}

/// The state of a world at one moment.
#[derive(Clone, Default)]
pub(crate) struct Copied {
    /// The world that it is of, or `None` until it is taken.
    pub world: Option<WorldId>,
    pub entities: Vec<Listed>,
    slots: Vec<Option<Slot>>,
    step_began: Tick,
    taken: Tick,
}

impl Copied {
    /// Whether an entity was spawned after this was taken.
    fn predates(&self, entity: Entity, world: &World) -> bool {
        let (after, now) = (self.taken, world.read_change_tick());
        let entity = world.get_entity(entity);
        entity.is_ok_and(|entity| Span { after, now }.contains(entity.spawn_tick()))
    }
}

#[derive(Resource)]
pub(crate) struct Copies {
    /// The first is the index of ids.
    parts: Vec<(TypeId, Box<dyn Part>)>,
    /// The number and scope of each part that is a component, in the order of insertion. It is built on first use.
    components: Vec<(usize, Scope)>,
    coverage: Coverage,
    /// Each invalidates a cache that is not copied.
    pub after_restore: Vec<fn(&mut World)>,
}

impl Default for Copies {
    fn default() -> Self {
        let mut copies = Self::empty();
        let map = |ids: &mut StableIds, respawned: &mut Respawned| ids.map_entities(respawned);
        copies.add::<StableIds>(ResourceCopy::mapped_by(map));
        copies.add::<StableId>(Immutable::<StableId>::default());
        copies
    }
}

impl Copies {
    /// Adds the part that copies `State`, unless it has one.
    pub fn add<State: 'static>(&mut self, part: impl Part) {
        self.add_boxed(TypeId::of::<State>(), Box::new(part));
    }

    /// Moves the registry out of its resource, and leaves an empty one.
    pub fn lend(&mut self) -> Self {
        std::mem::replace(self, Self::empty())
    }

    fn empty() -> Self {
        let (parts, components, coverage, after_restore) = default();
        Self {
            parts,
            components,
            coverage,
            after_restore,
        }
    }

    fn add_boxed(&mut self, state: TypeId, part: Box<dyn Part>) {
        if self.parts.iter().all(|(known, _)| *known != state) {
            self.parts.push((state, part));
            self.components.clear();
        }
    }

    fn prepare(&mut self, world: &mut World) {
        if !self.components.is_empty() {
            return;
        }
        let (mut own, mut ranked) = (Vec::new(), Vec::new());
        for (number, (state, part)) in self.parts.iter().enumerate() {
            let scope = part.scope(world);
            let (Scope::Own(id) | Scope::Borrowed(id)) = scope else {
                continue;
            };
            own.extend((scope == Scope::Own(id)).then_some(id));
            // The id comes first, so that no other is assigned. Roots follow, which bring the rest in one move.
            let required = world.get_required_components_by_id(id);
            let required = required.map_or(0, |all| all.iter_ids().count());
            let rank = (*state == TypeId::of::<StableId>(), required);
            ranked.push((Reverse(rank), (number, scope)));
        }
        ranked.sort_by_key(|&(rank, _)| rank);
        self.components = ranked.into_iter().map(|(_, part)| part).collect();
        for (_, part) in &mut self.parts {
            part.prepare(world, &own);
        }
        self.coverage = Coverage::new(own);
    }

    pub fn take(&mut self, world: &mut World, into: &mut Copied) {
        world.flush();
        self.prepare(world);
        // Any later change has a later tick.
        into.taken = world.increment_change_tick();
        into.step_began = world.get_resource_or_init::<StepBegan>().0;
        into.world = Some(world.id());
        self.coverage.list(world, &mut into.entities);
        into.slots.resize(self.parts.len(), None);
        for ((_, part), slot) in self.parts.iter_mut().zip(&mut into.slots) {
            part.take(world, slot, into.taken);
        }
    }

    /// The covered entities that were spawned after `copied` was taken.
    pub fn spawned_since(&mut self, world: &mut World, copied: &Copied) -> Vec<Entity> {
        self.prepare(world);
        let none = EntityHashMap::new();
        let difference = (self.coverage).compare(world, &copied.entities, &Respawned::new(&none));
        let mut spawned = difference.unlisted;
        spawned.retain(|&entity| copied.predates(entity, world));
        spawned
    }

    /// Returns the entities of `copied` that are missing, and those of the world that are newer.
    pub fn restore(
        &mut self,
        world: &mut World,
        copied: &Copied,
        respawned: &mut Respawned,
    ) -> [Vec<Entity>; 2] {
        world.flush();
        self.prepare(world);
        let changes = |world: &mut World| Span {
            after: copied.step_began,
            now: world.change_tick(),
        };
        let mut difference = self.coverage.compare(world, &copied.entities, respawned);
        let (extra, adopted): (Vec<Entity>, Vec<Entity>) =
            (difference.unlisted.iter()).partition(|&&entity| copied.predates(entity, world));
        // These existed, and had none of the components then.
        for entity in adopted {
            if let Ok(mut entity) = world.get_entity_mut(entity) {
                entity.remove_by_ids(&self.coverage.own);
            }
        }
        // The hook that registers an id refuses one that the index gives to another entity.
        if let (Some((_, ids)), Some(Some(slot))) = (self.parts.first_mut(), copied.slots.first()) {
            let changes = changes(world);
            ids.write(world, slot, changes, respawned);
        }
        for _ in 0..MAX_ROUNDS {
            if !self.reshape(world, copied, &difference.reshaped, respawned) {
                break;
            }
            difference = self.coverage.compare(world, &copied.entities, respawned);
        }
        let changes = changes(world);
        for ((_, part), slot) in self.parts.iter_mut().zip(&copied.slots) {
            if let Some(slot) = slot {
                part.write(world, slot, changes, respawned);
            }
        }
        if !(difference.missing.is_empty() && extra.is_empty()) {
            StableIds::reconcile(&extra, world);
        }
        self.after_restore.iter().for_each(|then| then(world));
        [difference.missing, extra]
    }

    /// One round of the first phase. Returns whether it changed anything.
    fn reshape(
        &mut self,
        world: &mut World,
        copied: &Copied,
        reshaped: &[(Listed, Entity)],
        respawned: &mut Respawned,
    ) -> bool {
        let (mut has_changed, mut lacking) = (false, EntityHashMap::new());
        for &(number, scope) in &self.components {
            let (Scope::Own(id) | Scope::Borrowed(id), Some(Some(slot))) =
                (scope, copied.slots.get(number))
            else {
                continue;
            };
            lacking.clear();
            for &((old, archetype), new) in reshaped {
                let had = world.archetypes()[archetype].contains(id);
                match world.get_entity_mut(new) {
                    Ok(entity) if entity.contains_id(id) == had => {}
                    Ok(_) if had => _ = lacking.insert(old, new),
                    Ok(mut entity) => {
                        entity.remove_by_id(id);
                        has_changed = true;
                    }
                    Err(_) => {}
                }
            }
            has_changed |= (self.parts[number].1).insert(world, slot, &lacking, respawned);
        }
        has_changed
    }
}
