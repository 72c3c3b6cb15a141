//! Propagates reloaded NPC types to the `NpcTypes` resource and to existing NPCs.

use bevy::ecs::component::Mutable;
use bevy::prelude::*;

use super::{NpcType, NpcTypeName, NpcTypes};
use crate::brain::Brain;
use crate::settings::apply_diff;
use crate::sim::EvenDisabled;

/// Applies what differs between two sets of types. NPCs' health is the game's and is not changed. A type
/// that was removed stays, because plans may still name it.
pub(crate) fn propagate_changes(world: &mut World, old: &NpcTypes, new: &NpcTypes) {
    let mut all = world.get_resource_or_init::<NpcTypes>();
    for (name, profile) in &new.profiles {
        if old.profiles.get(name) != Some(profile) {
            all.profiles.insert(name.clone(), *profile);
        }
    }
    for (name, modifier) in &new.modifiers {
        if old.modifier(name) != Some(modifier) {
            all.modifiers.insert(name.clone(), *modifier);
        }
    }
    let changed = || new.iter().filter(|&(name, new)| old.get(name) != Some(new));
    for (name, new) in changed() {
        match old.get(name).zip(all.types.get_mut(name)) {
            Some((old, current)) => apply_diff(old, new, current),
            None => _ = all.types.insert(name.to_owned(), new.clone()),
        }
    }
    for (old, new) in changed().filter_map(|(name, new)| Some((old.get(name)?, new))) {
        let mut npcs = TypeChange { world, old, new };
        npcs.update(|kind| Brain::new(kind.fallback));
        npcs.update(|kind| kind.threat);
        npcs.update(|kind| kind.figure);
        npcs.update(|kind| kind.senses);
        npcs.update(|kind| kind.locomotion);
        npcs.update(|kind| kind.approach);
        npcs.update(|kind| kind.areas.clone());
        npcs.update(|kind| kind.attacks.clone());
        npcs.update(|kind| kind.dodge);
        npcs.update(|kind| kind.specialty.clone());
        npcs.update(|kind| kind.vulnerability);
        npcs.update(|kind| kind.behaviour.clone());
        npcs.update(|kind| kind.tags.clone());
    }
}

struct TypeChange<'a> {
    world: &'a mut World,
    old: &'a NpcType,
    new: &'a NpcType,
}

impl TypeChange<'_> {
    /// Applies the change in one component to every NPC of the type.
    fn update<C>(&mut self, component_of: fn(&NpcType) -> C)
    where
        C: Component<Mutability = Mutable> + PartialReflect + PartialEq,
    {
        let (old, new) = (component_of(self.old), component_of(self.new));
        let mut npcs = self
            .world
            .query_filtered::<(&NpcTypeName, &mut C), EvenDisabled>();
        for (kind, mut component) in npcs.iter_mut(self.world) {
            if old != new && kind.0 == self.new.name {
                apply_diff(&old, &new, &mut *component);
            }
        }
    }
}
