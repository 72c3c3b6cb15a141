//! Specialist deaths: runs `Specialist::fall` once for each, whatever the game does with the body.

use bevy::ecs::{
    entity_disabling::Disabled,
    lifecycle::{Discard, HookContext},
    query::QueryData,
    world::DeferredWorld,
};
use bevy::prelude::*;

use super::{Act, SpecialistInstance, Specialists, Specialty, Stance};
use crate::actor::{Condition, Figure, Pose, Split, Vitals, WaveNumber, pool::Requested};
use crate::sim::{Axes, EvenDisabled, Outbox, StableId};

#[derive(QueryData)]
pub(crate) struct DeathCheck {
    id: &'static StableId,
    instance: &'static SpecialistInstance,
    condition: &'static Condition,
    vitals: &'static Vitals,
    specialty: &'static Specialty,
    pose: &'static Pose,
    transform: &'static Transform,
    figure: &'static Figure,
    requested: Option<&'static Requested>,
    wave: &'static WaveNumber,
    is_disabled: Has<Disabled>,
}

impl DeathCheckItem<'_, '_> {
    fn is_dead_or_has_no_health(&self) -> bool {
        *self.condition == Condition::Dead || self.vitals.health <= 0.0
    }

    fn is_pooled(&self) -> bool {
        self.is_disabled || *self.condition == Condition::Absent
    }

    fn has_died(&self) -> bool {
        *self.condition == Condition::Dead || (self.is_pooled() && self.vitals.health <= 0.0)
    }

    fn is_reclaimed(&self) -> bool {
        self.requested.is_some_and(|spawn| spawn.is_reclaimed)
    }

    /// Runs `Specialist::fall`. An NPC that dies before its first tick has no pose or instance yet, hence the fallbacks.
    fn fall(&self, specialists: &Specialists, axes: &Axes) -> Option<Split> {
        let spawned_at = || {
            let origin = axes.point(self.transform.translation);
            let feet = origin.raised(-self.figure.foot_offset);
            self.requested.map(|_| axes.position(feet))
        };
        let position = self.pose.position(axes).or_else(spawned_at)?;
        let build = || specialists.make(self.specialty.0.as_deref()?).ok();
        let mut act = Act::default();
        self.instance.0.clone().or_else(build)?.fall(&mut act);
        act.split_at(Some(position), *self.wave)
    }
}

/// This comes before spawning, so that a wave does not end between a death and its split.
pub(crate) fn detect_deaths(
    mut npcs: Query<(DeathCheck, &mut Stance), EvenDisabled>,
    (specialists, axes): (Res<Specialists>, Res<Axes>),
    mut splits: Outbox<Split>,
) {
    for (npc, mut stance) in &mut npcs {
        if npc.has_died() && !stance.fallen {
            stance.fallen = true;
            if !(npc.is_reclaimed() && npc.is_pooled())
                && let Some(split) = npc.fall(&specialists, &axes)
            {
                splits.push(*npc.id, split);
            }
        } else if stance.fallen
            && npc.condition.is_standing()
            && !npc.is_pooled()
            && npc.vitals.health > 0.0
        {
            stance.fallen = false;
        }
    }
    splits.send();
}

/// Marks NPCs that died in the previous run, so that `Specialist::fall` does not run for them again.
pub(crate) fn mark_dead_as_fallen(world: &mut World) {
    let mut npcs = world.query_filtered::<(DeathCheck, &mut Stance), EvenDisabled>();
    for (npc, mut stance) in npcs.iter_mut(world) {
        stance.fallen = npc.has_died();
    }
}

/// Runs `Specialist::fall` between ticks, if it has not run yet and `has_died` holds.
fn fall_now(
    mut world: DeferredWorld,
    entity: Entity,
    has_died: impl Fn(&DeathCheckItem) -> bool,
) -> Option<()> {
    let npc = world.get_entity(entity).ok()?;
    let check = npc.get_components::<DeathCheck>().ok()?;
    if npc.get::<Stance>()?.fallen || check.is_reclaimed() || !has_died(&check) {
        return None;
    }
    let split = check.fall(world.get_resource()?, world.get_resource()?);
    world.get_mut::<Stance>(entity)?.fallen = true;
    world.write_message(split?).map(drop)
}

pub(crate) fn on_despawn(world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    fall_now(world, entity, |npc| npc.is_dead_or_has_no_health());
}

/// Handles a pending death before the entity is reused for a new NPC.
pub(crate) fn settle(npc: &mut EntityWorldMut) {
    let entity = npc.id();
    npc.world_scope(|world| fall_now(world.into(), entity, |npc| npc.is_dead_or_has_no_health()));
}

/// Catches a death that no tick saw, because the game pooled the NPC and reset its health and condition at once.
pub(crate) fn on_overwrite(
    overwritten: On<Discard, (Condition, Vitals)>,
    npcs: Query<DeathCheck, EvenDisabled>,
    mut commands: Commands,
) {
    let entity = overwritten.entity;
    if npcs
        .get(entity)
        .is_ok_and(|npc| npc.is_dead_or_has_no_health())
    {
        commands.queue(move |world: &mut World| {
            fall_now(world.into(), entity, |npc| {
                npc.is_pooled() && !npc.has_died()
            });
        });
    }
}
