//! Hiding places: a guard who saw an enemy get into one goes straight to it, and searchers look in those that they pass.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::BehaviourTuning;
use crate::actor::{ActorIndex, AlertLevel, Figure, IndexedActor, Reason};
use crate::brain::{Attacks, Locomotion, SlotClaims, SmartObject};
use crate::knowledge::Contacts;
use crate::orders::{Duty, Gait, Issuer, Order, OrderKind, OrderLog, Outcome, Task};
use crate::perception::{Awareness, Meter, Subject, recognition::Sightings};
use crate::settings::{Live, settings};
use crate::sim::{Clock, Hierarchy, RunSeed, StableId};
use crate::space::Layout;

/// Seconds between two checks for searchers near one hiding place.
const INTERVAL: f32 = 0.5;

/// Seconds after which a guard gives up on getting to a hiding place.
const LONGEST_TRY: f32 = 30.0;

/// Within this many metres of a hiding place, a guard or an enemy's believed position is at it.
const BESIDE: f32 = 2.0;

settings! {
    /// How hiding places are searched.
    pub struct HidingTuning {
        /// A searcher that comes within this many metres of one, and can see it, may look inside.
        range: f32 = 10.0, [0, 100, "m"];
        /// The chance that it does.
        chance: f32 = 0.7, [0, 1];
        /// Seconds for which nobody then gives that one a thought, unless they see an enemy get in.
        again_after: f32 = 30.0, [1, 3600, "s"];
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Searcher {
    alert: &'static AlertLevel,
    figure: &'static Figure,
    attacks: &'static Attacks,
    locomotion: &'static Locomotion,
    contacts: &'static Contacts,
    awareness: &'static Awareness,
    duty: &'static mut Duty,
}

impl SearcherReadOnlyItem<'_, '_> {
    /// Where it believes the enemy that it is chasing to be, if it cannot see that enemy.
    fn unseen_target(&self) -> Option<Vec3> {
        let Task::Attack { target, .. } = self.duty.order()?.task else {
            return None;
        };
        let is_in_sight = self.awareness.of(target).is_some_and(Meter::is_in_sight);
        let contact = self.contacts.about(Subject::Actor(target))?;
        (!is_in_sight).then_some(contact.position)
    }
}

fn is_challenging(duty: &Duty) -> bool {
    (duty.order())
        .is_some_and(|order| matches!(order.reason, Reason::Challenging | Reason::Escorting))
}

pub(super) fn search_hiding_places(
    (mut npcs, objects): (Query<Searcher>, Query<(Entity, &StableId, &SmartObject)>),
    (mut sightings, mut claims): (ResMut<Sightings>, ResMut<SlotClaims>),
    (actors, layout, transforms): (Res<ActorIndex>, Res<Layout>, Hierarchy),
    (clock, seed, tuning): (Res<Clock>, Res<RunSeed>, Res<Live<BehaviourTuning>>),
    mut log: ResMut<OrderLog<Order>>,
) {
    let (tuning, cadence, axes) = (&tuning.hiding, clock.every(INTERVAL), layout.axes);
    let is_recent =
        |id| (claims.last_used.get(id)).is_some_and(|&tick| clock.since(tick) < tuning.again_after);
    let is_due = |&(_, id, object): &(_, &'_ StableId, &SmartObject)| {
        cadence.is_due(*id) && object.activity == SmartObject::HIDE
    };
    let mut due = Vec::from_iter(
        objects
            .iter()
            .filter(is_due)
            .filter(|(_, id, _)| !is_recent(*id)),
    );
    let seen = std::mem::take(&mut sightings.hiding_places).into_iter();
    let seen =
        Vec::from_iter(seen.filter_map(|(npc, place)| Some((objects.get(place).ok()?, npc))));
    due.extend(seen.iter().map(|&(object, _)| object));
    due.sort_unstable_by_key(|&(_, id, _)| *id);
    due.dedup_by_key(|&mut (_, id, _)| *id);
    for (entity, &id, object) in due {
        let slot = (transforms.placement(entity).zip(object.slots.first()))
            .map(|(placed, &slot)| placed.transform_point(slot));
        let Some(slot) = slot.filter(|&at| axes.point(at).is_usable()) else {
            continue;
        };
        let claim = claims.by_npc.iter().find(|(_, claim)| claim.object == id);
        let holder = claim.and_then(|(&npc, _)| actors.get(npc));
        let is_far_witness = |holder: &IndexedActor| {
            let order = npcs
                .get(holder.entity)
                .ok()
                .and_then(|npc| npc.duty.order());
            holder.at.distance(axes.point(slot)) > BESIDE * 2.0
                && order.is_some_and(|order| order.reason == Reason::SawHiding)
        };
        if !holder.is_none_or(is_far_witness) {
            continue;
        }
        let is_fit = |actor: &IndexedActor| {
            npcs.get(actor.entity).is_ok_and(|npc| {
                actor.is_combatant()
                    && actor.condition.can_act()
                    && npc.attacks.reach() > 0.0
                    && npc.locomotion.can_move()
                    && !npc
                        .duty
                        .has_just_failed(&Order::interact(id), LONGEST_TRY, &clock)
                    && (is_challenging(npc.duty)
                        || !npc.duty.issuer().is_some_and(Issuer::outranks_policies))
                    // A large guard may be within reach of a slot that it cannot stand on.
                    && (actor.at.distance(axes.point(slot)) < BESIDE
                        || layout.connects(
                            axes.position(actor.at),
                            slot,
                            npc.locomotion.agent(npc.figure),
                        ))
            })
        };
        let witnesses = seen.iter().filter(|((place, ..), _)| *place == entity);
        let mut candidates = Vec::from_iter(witnesses.filter_map(|&(_, npc)| actors.get(npc)));
        let was_seen = !candidates.is_empty();
        candidates.retain(|_| holder.is_none());
        if was_seen {
            // One who was told, and is there already, does not wait for the witness.
            actors.for_each_near(axes.point(slot), BESIDE, |actor| {
                let target = npcs
                    .get(actor.entity)
                    .ok()
                    .and_then(|npc| npc.unseen_target());
                let is_told = target.is_some_and(|at| axes.distance(at, slot) < BESIDE);
                candidates.extend(is_told.then_some(actor));
            });
        } else if holder.is_none() {
            actors.for_each_near(axes.point(slot), tuning.range, |actor| {
                let is_searching = npcs.get(actor.entity).is_ok_and(|npc| {
                    *npc.alert >= AlertLevel::Alert
                        && npc
                            .duty
                            .order()
                            .is_some_and(|order| order.kind() == OrderKind::Investigate)
                });
                // The place's own obstacle may be in the way of its last metre.
                let sees_it = || {
                    let (from, to) = (
                        actor.at.raised(actor.seen_height),
                        axes.point(slot).raised(1.0),
                    );
                    (layout.hit(from, to))
                        .is_none_or(|share| (1.0 - share) * from.distance(to) < 1.0)
                };
                candidates.extend((is_searching && sees_it()).then_some(actor));
            });
        }
        candidates.sort_by_key(|actor| (actor.at.distance(axes.point(slot)).to_bits(), actor.id));
        let Some(guard) = candidates.into_iter().find(|actor| is_fit(actor)) else {
            continue;
        };
        claims.last_used.insert(id, clock.tick());
        let reason = match was_seen {
            true => Reason::SawHiding,
            false
                if seed
                    .stream(id, "hiding", clock.tick())
                    .chance(tuning.chance) =>
            {
                Reason::CheckingHidingPlace
            }
            false => continue,
        };
        if let Some(holder) = holder
            && let Ok(mut npc) = npcs.get_mut(holder.entity)
        {
            (npc.duty.slot).end((holder.id, holder.entity), Outcome::Replaced, &mut log);
        }
        if let Ok(mut npc) = npcs.get_mut(guard.entity) {
            let order = Order::interact(id)
                .at(Gait::Run)
                .lasting(LONGEST_TRY)
                .because(reason);
            npc.duty.offer(
                (guard.id, guard.entity),
                order,
                Issuer::Reaction,
                &clock,
                &mut log,
            );
        }
    }
}
