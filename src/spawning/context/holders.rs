//! An index of who holds each ticket, kept by change detection, so that a step reads only the NPCs that matter.
//!
//! It is a cache, and is not saved. Watching a ticket without need changes nothing, so a load has all of them watched.

use std::collections::BTreeSet;

use bevy::ecs::{entity::EntityHashMap, entity_disabling::Disabled};
use bevy::prelude::*;

use crate::actor::{Condition, Pose, Vitals};
use crate::sim::StateAppExt;
use crate::sim::{EvenDisabled, StableId};
use crate::spawning::SpawnTicket;

#[derive(Resource, Default)]
pub(crate) struct HolderIndex {
    /// Tickets with the bits of their entities. A ticket has several holders if the game has cloned an NPC.
    holders: BTreeSet<(SpawnTicket, u64)>,
    tickets: EntityHashMap<SpawnTicket>,
    /// The entities that have changed since the last step, in a way that may end their time as a standing holder.
    pub changed: Vec<Entity>,
    /// The tickets that the next step must watch. After a step, those that it watched.
    pub watched: Vec<SpawnTicket>,
    /// The tickets of disabled NPCs that count as living. Any change to their health matters.
    pub suspended: Vec<SpawnTicket>,
    /// Whether the index matches the `Spawner`. It does not after a load or a reset.
    pub is_current: bool,
}

impl HolderIndex {
    pub fn holders_of(&self, ticket: SpawnTicket) -> impl Iterator<Item = Entity> {
        let holders = self.holders.range((ticket, 0)..=(ticket, u64::MAX));
        holders.map(|&(_, bits)| Entity::from_bits(bits))
    }

    /// Records an entity's ticket, and watches both that and any that it held before.
    fn set(&mut self, npc: Entity, ticket: Option<SpawnTicket>) {
        let old = match ticket {
            Some(ticket) => self.tickets.insert(npc, ticket),
            None => self.tickets.remove(&npc),
        };
        if old != ticket {
            if let Some(old) = old {
                self.holders.remove(&(old, npc.to_bits()));
            }
            self.holders
                .extend(ticket.map(|ticket| (ticket, npc.to_bits())));
        }
        self.watched.extend(old.into_iter().chain(ticket));
    }

    fn note(&mut self, npc: Entity) {
        if self.tickets.contains_key(&npc) {
            self.changed.push(npc);
        }
    }
}

type ChangedHolders<'w, 's, C> =
    Query<'w, 's, Entity, (Changed<C>, With<SpawnTicket>, EvenDisabled)>;

pub(crate) fn update_index(
    (new_tickets, new_conditions): (ChangedHolders<SpawnTicket>, ChangedHolders<Condition>),
    tickets: Query<(Entity, &SpawnTicket), EvenDisabled>,
    mut index: ResMut<HolderIndex>,
) {
    let mut changed = std::mem::take(&mut index.changed);
    new_tickets.iter().for_each(|npc| changed.push(npc));
    new_conditions.iter().for_each(|npc| changed.push(npc));
    if !index.is_current {
        changed.extend(tickets.iter().map(|(npc, _)| npc));
    }
    for &npc in &changed {
        index.set(npc, tickets.get(npc).ok().map(|(_, &ticket)| ticket));
    }
    index.changed = changed;
}

pub(crate) fn plugin(app: &mut App) {
    type Parts = (SpawnTicket, StableId, Condition, Vitals, Pose);
    app.init_resource::<HolderIndex>()
        .after_rollback(|world| world.resource_mut::<HolderIndex>().is_current = false)
        .add_observer(
            |removal: On<Remove, Parts>, index: Option<ResMut<HolderIndex>>| {
                if let Some(mut index) = index {
                    index.note(removal.entity);
                }
            },
        )
        .add_observer(
            |addition: On<Add, Disabled>, index: Option<ResMut<HolderIndex>>| {
                if let Some(mut index) = index {
                    index.note(addition.entity);
                }
            },
        );
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_tickets_of_holders_that_have_changed_are_watched() {
        let mut app = App::new();
        app.add_plugins(plugin).add_systems(Update, update_index);
        let watched = |app: &mut App| {
            app.update();
            let mut index = app.world_mut().resource_mut::<HolderIndex>();
            index.changed.clear();
            index.is_current = true;
            BTreeSet::from_iter(index.watched.drain(..).map(|ticket| ticket.0))
        };
        let holders = (0..100).map(|number| (SpawnTicket(number), Condition::Active));
        let npcs = Vec::from_iter(app.world_mut().spawn_batch(holders));
        assert_eq!(watched(&mut app).len(), 100);
        assert_eq!(watched(&mut app).len(), 0);

        let world = app.world_mut();
        world.despawn(npcs[1]);
        world.entity_mut(npcs[2]).insert(Disabled);
        world.entity_mut(npcs[3]).remove::<SpawnTicket>();
        *world.get_mut(npcs[4]).unwrap() = Condition::Dead;
        *world.get_mut(npcs[5]).unwrap() = SpawnTicket(200);
        assert_eq!(watched(&mut app), [1, 2, 3, 4, 5, 200].into());
        let index = app.world().resource::<HolderIndex>();
        assert!(index.holders_of(SpawnTicket(200)).eq([npcs[5]]));
        assert_eq!(index.holders_of(SpawnTicket(5)).count(), 0);
    }
}
