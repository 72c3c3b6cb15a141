//! Bringing an edit of the types to a game that is running.

use bevy::ecs::component::Mutable;
use bevy::prelude::*;

use super::{NpcType, NpcTypeName, NpcTypes};
use crate::brain::Brain;
use crate::settings::carry_over;
use crate::sim::EvenDisabled;

/// Changes what differs between two sets of types, in the resource and in the NPCs that are about.
/// Their health is the game's, and a type that has gone stays, because plans may still name it.
pub(crate) fn revise(world: &mut World, old: &NpcTypes, new: &NpcTypes) {
    let mut all = world.get_resource_or_init::<NpcTypes>();
    all.profiles.extend(
        new.profiles
            .clone()
            .into_iter()
            .filter(|(name, it)| old.profiles.get(name) != Some(it)),
    );
    let changed: Vec<_> = new
        .iter()
        .filter(|&(name, it)| old.get(name) != Some(it))
        .collect();
    for &(name, new) in &changed {
        match old.get(name).zip(all.types.get_mut(name)) {
            Some((old, current)) => carry_over(old, new, current),
            None => _ = all.types.insert(name.to_owned(), new.clone()),
        }
    }
    for (old, new) in changed
        .into_iter()
        .filter_map(|(name, new)| Some((old.get(name)?, new)))
    {
        let mut npcs = Revision { world, old, new };
        npcs.part(|it| Brain::new(it.fallback));
        npcs.part(|it| it.threat);
        npcs.part(|it| it.figure);
        npcs.part(|it| it.senses);
        npcs.part(|it| it.locomotion);
        npcs.part(|it| it.approach);
        npcs.part(|it| it.areas.clone());
        npcs.part(|it| it.attacks.clone());
        npcs.part(|it| it.dodge);
        npcs.part(|it| it.specialty.clone());
        npcs.part(|it| it.vulnerability);
        npcs.part(|it| it.tags.clone());
    }
}

struct Revision<'a> {
    world: &'a mut World,
    old: &'a NpcType,
    new: &'a NpcType,
}

impl Revision<'_> {
    fn part<C: Component<Mutability = Mutable> + PartialReflect + PartialEq>(
        &mut self,
        of: fn(&NpcType) -> C,
    ) {
        let (old, new) = (of(self.old), of(self.new));
        let mut npcs = self
            .world
            .query_filtered::<(&NpcTypeName, &mut C), EvenDisabled>();
        for (_, mut part) in npcs
            .iter_mut(self.world)
            .filter(|(kind, _)| old != new && kind.0 == self.new.name)
        {
            carry_over(&old, &new, &mut *part);
        }
    }
}
