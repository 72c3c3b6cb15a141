//! Object pooling: identifies pooled NPCs, so that leftovers from one run do not shift the ids of the next.

use bevy::ecs::entity_disabling::Disabled;
use bevy::prelude::*;

use super::{Condition, Npc, Pose, Vitals};
use crate::settings::Edits;
use crate::sim::{EvenDisabled, StableId, StableIds};

/// Marks an NPC that was spawned straight into a pool, and stores the id that it got then. Unlike a leftover
/// from an earlier run, this NPC would also exist in a fresh app.
#[derive(Component, Clone)]
#[component(clone_behavior = Ignore)]
pub(super) struct Preallocated(StableId);

/// Marks an NPC that spawning has asked for in this run.
#[derive(Component, Clone, Default, PartialEq)]
#[component(clone_behavior = Ignore)]
pub(crate) struct Requested {
    /// Whether the game has been asked to remove the NPC again. That removal does not count as a death.
    pub is_reclaimed: bool,
}

/// `Npc` changes only when it is added, or when a rollback undoes the tick that followed.
type NewNpcs<'w, 's> = Query<
    'w,
    's,
    (Entity, &'static StableId, &'static Condition, Has<Disabled>),
    (Changed<Npc>, Without<Requested>, EvenDisabled),
>;

pub(crate) fn mark_preallocated(new_npcs: NewNpcs, edits: Edits<Npc>, mut commands: Commands) {
    if !edits.any() {
        return;
    }
    for (npc, &id, &condition, is_disabled) in &new_npcs {
        if (is_disabled || condition == Condition::Absent) && !id.is_pooled() {
            commands.entity(npc).try_insert_if_new(Preallocated(id));
        }
    }
}

/// Gives a fresh id to a pooled NPC that the game brings back without `Recycle`.
pub(crate) fn assign_ids_on_reuse(
    actors: Query<(&StableId, Entity, &Condition), Changed<Condition>>,
    edits: Edits<Condition>,
    mut commands: Commands,
) {
    if !edits.any() {
        return;
    }
    let returned = actors
        .iter()
        .filter(|&(id, _, &condition)| id.is_pooled() && condition != Condition::Absent);
    let mut returned = Vec::from_iter(returned.map(|(&id, npc, _)| (id, npc)));
    returned.sort_unstable();
    for (_, npc) in returned {
        commands.entity(npc).try_insert(StableId::default());
    }
}

fn is_left_over(id: StableId, npc: EntityRef) -> bool {
    let (condition, vitals) = (npc.get::<Condition>(), npc.get::<Vitals>());
    let is_spent = condition.is_some_and(|condition| condition.is_body())
        || vitals.is_some_and(|vitals| vitals.health <= 0.0)
        || npc.contains::<Requested>();
    // Any other disabled NPC belongs to a part of the level that is streamed out.
    let is_pooled = condition == Some(&Condition::Absent)
        || (npc.contains::<Disabled>() && (is_spent || id.is_pooled()));
    let was_used = id.is_pooled()
        || npc.contains::<Requested>()
        || npc.get::<Pose>().is_some_and(|pose| pose.at.is_some());
    is_pooled && was_used && npc.contains::<Npc>() && !npc.contains::<Preallocated>()
}

/// Reassigns stable ids to match those that a fresh app would give out.
pub(crate) fn renumber(world: &mut World) {
    world.flush();
    let ids = world.resource::<StableIds>().iter();
    let ids = ids.filter(|(id, _)| !id.is_chosen());
    let (pooled, mut counted): (Vec<_>, Vec<_>) =
        ids.partition(|&(id, entity)| is_left_over(id, world.entity(entity)));
    counted.sort_by_key(|&(id, entity)| {
        let preallocated = world.get::<Preallocated>(entity);
        preallocated.map_or(id, |first| first.0)
    });
    let [counted, pooled] =
        [counted, pooled].map(|all| Vec::from_iter(all.into_iter().map(|(_, entity)| entity)));
    StableIds::renumber(&counted, &pooled, world);
    let mut preallocated = world.query_filtered::<(&mut Preallocated, &StableId), EvenDisabled>();
    for (mut first, &id) in preallocated.iter_mut(world) {
        first.0 = id;
    }
}
