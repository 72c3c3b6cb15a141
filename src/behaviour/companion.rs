//! Companions: revive the leader, else fight beside it, else keep near it and out of the way.

pub(super) mod catch_up;
mod spots;

use bevy::ecs::{query::QueryData, system::SystemParam};
use bevy::prelude::*;

pub use catch_up::CaughtUp;

use super::BehaviourTuning;
use crate::actor::{
    ActorIndex, AlertLevel, CompanionOf, Condition, Faction, Figure, IndexedActor, Pose, Reason,
};
use crate::brain::Attacks;
use crate::knowledge::{Contact, Contacts};
use crate::orders::{Duty, Gait, Issuer, Order, OrderLog, Outcome, Task};
use crate::perception::{
    Awareness, Meter, PerceptionTuning,
    deeds::{Deed, Deeds},
};
use crate::settings::{Live, settings};
use crate::sim::{Clock, StableId, Tick};
use crate::space::{AreaCosts, AreaRules, Layout, Layouts};
use spots::{Escort, Leader};

/// Seconds between a companion's decisions, unless it is in the way.
const INTERVAL: f32 = 0.25;

/// Seconds for which an order that failed is not given again.
const RETRY_AFTER: f32 = 7.0;

/// Seconds for which it stands still after any order has failed.
const PAUSE: f32 = 1.5;

/// The most seconds for which it goes on to the spot where it makes way, once it is no longer in the way.
/// It stays out of a fight for twice that, because a fight draws it back to where it was.
const MAKES_WAY_FOR: f32 = 1.0;

/// The most enemies that a companion keeps out of sight of.
const MOST_THREATS: usize = 4;

settings! {
    /// How companions behave. Lengths are in metres.
    pub struct CompanionTuning {
        /// The nearest that it likes to be to its leader.
        nearest: f32 = 1.8, [0.5, 100, "m"];
        /// The furthest.
        furthest: f32 = 4.5, [1, 100, "m"];
        /// Seconds for which it fights after its leader last attacked, or either was hurt.
        fights_for: f32 = 6.0, [0, 60, "s"];
        /// How far from its leader an enemy may be for it to attack.
        leash: f32 = 20.0, [0, 1000, "m"];
        /// From how far behind it is moved to its leader, if no player sees it go or come.
        catch_up_beyond: f32 = 25.0, [5, 100_000, "m"];
    }
}

pub(super) fn join_faction(
    inserted: On<Insert, CompanionOf>,
    (companions, factions): (Query<&CompanionOf>, Query<&Faction>),
    mut commands: Commands,
) {
    let leader = companions.get(inserted.entity).map(|leader| leader.0);
    if let Ok(&faction) = leader.and_then(|leader| factions.get(leader)) {
        commands.entity(inserted.entity).try_insert(faction);
    }
}

/// Ends the order of an NPC that is no longer a companion.
pub(super) fn dismiss(
    removed: On<Remove, CompanionOf>,
    mut npcs: Query<(&StableId, &mut Duty)>,
    log: Option<ResMut<OrderLog<Order>>>,
) {
    if let Some(((&id, mut duty), mut log)) = npcs.get_mut(removed.entity).ok().zip(log)
        && duty.issuer() == Some(Issuer::Reaction)
        && removed.trigger().new_archetype.is_some()
    {
        duty.slot
            .end((id, removed.entity), Outcome::Replaced, &mut log);
    }
}

#[derive(QueryData)]
#[query_data(mutable)]
pub(super) struct Companion {
    entity: Entity,
    id: &'static StableId,
    leader: &'static CompanionOf,
    figure: &'static Figure,
    condition: &'static Condition,
    attacks: &'static Attacks,
    contacts: &'static Contacts,
    awareness: &'static Awareness,
    costs: Option<&'static AreaCosts>,
    duty: &'static mut Duty,
}

#[derive(SystemParam)]
pub(super) struct Party<'w, 's> {
    actors: Res<'w, ActorIndex>,
    poses: Query<'w, 's, (&'static StableId, &'static Pose)>,
    alerts: Query<'w, 's, &'static AlertLevel>,
    deeds: Res<'w, Deeds>,
    layouts: Layouts<'w>,
    rules: Res<'w, AreaRules>,
    clock: Res<'w, Clock>,
    tuning: Res<'w, Live<BehaviourTuning>>,
    perception: Res<'w, Live<PerceptionTuning>>,
}

pub(super) fn accompany(
    mut npcs: Query<Companion>,
    party: Party,
    mut log: ResMut<OrderLog<Order>>,
) {
    let cadence = party.clock.every(INTERVAL);
    for mut npc in &mut npcs {
        let leader = party.poses.get(npc.leader.0).ok();
        let leader =
            leader.and_then(|(&id, pose)| Some(Leader::new(party.actors.get(id)?, pose.facing)));
        let is_able = npc.condition.can_act() && npc.duty.issuer() != Some(Issuer::Game);
        let Some((me, leader)) = party.actors.get(*npc.id).zip(leader).filter(|_| is_able) else {
            continue;
        };
        let is_making_way = npc
            .duty
            .order()
            .is_some_and(|order| order.reason == Reason::MakingWay);
        if !cadence.is_due(me.id) && (is_making_way || !leader.is_blocked_by(me)) {
            continue;
        }
        let layout = party.layouts.of(npc.costs);
        let is_new = |order: &Order| !npc.duty.has_just_failed(order, RETRY_AFTER, &party.clock);
        let urgent = match leader.actor.condition.can_be_woken() {
            true => Some(npc.revive(leader.actor, layout)),
            false
                if leader.is_blocked_by(me)
                    || npc.is_making_way(me, MAKES_WAY_FOR * 2.0, &party) =>
            {
                None
            }
            false => npc.fight(leader.actor, &party),
        };
        let order = urgent
            .filter(is_new)
            .or_else(|| npc.keep_near((me, leader), layout, &party).filter(is_new));
        if let Some(order) = order {
            npc.duty.offer(
                (me.id, npc.entity),
                order,
                Issuer::Reaction,
                &party.clock,
                &mut log,
            );
        }
    }
}

impl CompanionItem<'_, '_> {
    /// Whether it set out to make way in the last `seconds`, and is not there yet.
    fn is_making_way(&self, me: &IndexedActor, seconds: f32, party: &Party) -> bool {
        let is_ahead = |spot| party.layouts.usual.axes.point(spot).distance(me.at) > me.radius;
        self.duty.slot.current().is_some_and(|order| {
            order.what.reason == Reason::MakingWay
                && party.clock.since(order.since) < seconds
                && order.what.destination().is_some_and(is_ahead)
        })
    }

    fn revive(&self, leader: &IndexedActor, layout: &Layout) -> Order {
        let under_way = self
            .duty
            .order()
            .filter(|order| order.reason == Reason::WakingFriend);
        under_way
            .cloned()
            .unwrap_or_else(|| Order::wake(leader.id, layout.axes.position(leader.at)))
    }

    /// The enemies that it knows of, each with its own alert level if the companion can see how it acts.
    fn enemies<'a>(
        &'a self,
        party: &'a Party,
    ) -> impl Iterator<Item = (StableId, &'a Contact, Option<AlertLevel>)> {
        self.contacts.all().iter().filter_map(|contact| {
            let id = contact.enemy()?;
            let actor = party.actors.get(id);
            let watched = actor.filter(|_| self.awareness.of(id).is_some_and(Meter::is_watched));
            let alert = watched.map(|actor| {
                party
                    .alerts
                    .get(actor.entity)
                    .map_or(AlertLevel::Calm, |it| *it)
            });
            (!actor.is_some_and(|actor| actor.is_civilian)).then_some((id, contact, alert))
        })
    }

    /// The order to attack, while the leader fights. It never starts on an enemy that is not yet in the fight.
    fn fight(&self, leader: &IndexedActor, party: &Party) -> Option<Order> {
        /// It keeps a target out to this many times the leash, so that one at the leash's end is not dropped and taken by turns.
        const LEASH_SLACK: f32 = 1.25;
        let (tuning, axes) = (&party.tuning.companion, party.layouts.usual.axes);
        let has_done = |who, kind: fn(&Deed) -> Option<Tick>| {
            (party.deeds).has_done((who, kind), tuning.fights_for, &party.clock)
        };
        let was_hurt = has_done(*self.id, |deed| {
            deed.fight.filter(|_| deed.fight > deed.crime)
        });
        if self.attacks.reach() == 0.0 || !(was_hurt || has_done(leader.id, |deed| deed.fight)) {
            return None;
        }
        let least = match has_done(leader.id, |deed| deed.gunfire) {
            true => AlertLevel::Suspicious,
            false => AlertLevel::Combat,
        };
        let current = match self.duty.order().map(|order| &order.task) {
            Some(&Task::Attack { target, .. }) => Some(target),
            _ => None,
        };
        let gap = |contact: &Contact| leader.at.distance(axes.point(contact.position));
        let targets =
            self.enemies(party)
                .filter(|&(id, contact, alert)| match current == Some(id) {
                    true => gap(contact) <= tuning.leash * LEASH_SLACK,
                    false => gap(contact) <= tuning.leash && alert >= Some(least),
                });
        let best = targets.min_by_key(|&(id, contact, alert)| {
            (alert.is_none(), current != Some(id), gap(contact).to_bits())
        });
        best.map(|(id, ..)| Order::attack(id).because(Reason::Engaging))
    }

    fn keep_near(
        &self,
        (me, leader): (&IndexedActor, Leader),
        layout: &Layout,
        party: &Party,
    ) -> Option<Order> {
        /// From this many metres off its spot it runs.
        const RUN_BEYOND: f32 = 3.0;
        let axes = layout.axes;
        let is_quiet = party
            .perception
            .hearing
            .footsteps(leader.actor, layout, &party.rules)
            <= 0.0;
        let threats = self.enemies(party).filter(|_| is_quiet);
        let mut threats =
            Vec::from_iter(threats.map(|(_, contact, _)| axes.point(contact.position)));
        threats.sort_by_key(|threat| threat.distance(me.at).to_bits());
        threats.truncate(MOST_THREATS);
        let current = self
            .duty
            .order()
            .filter(|order| matches!(order.task, Task::Hold { .. }));
        let current = current.filter(|_| self.duty.issuer() == Some(Issuer::Reaction));
        let escort = Escort {
            me,
            leader,
            eye_height: self.figure.eye_height,
            threats: &threats,
            layout,
            tuning: &party.tuning.companion,
        };
        let held = current
            .and_then(Order::destination)
            .map(|at| axes.point(at));
        // If it turned back at the edge of the leader's lane, it would step in and out of it.
        if self.is_making_way(me, MAKES_WAY_FOR, party) && !leader.is_blocked_by(me) {
            return None;
        }
        // After a failure it waits where it is for whatever was in its way to clear.
        let is_waiting =
            !leader.is_blocked_by(me) && self.duty.has_failed_within(PAUSE, &party.clock);
        let spot = match is_waiting {
            true => held.unwrap_or(me.at),
            false => escort.best_spot(held)?,
        };
        let reason = match leader.is_blocked_by(me) {
            true => Reason::MakingWay,
            false if threats.is_empty() => Reason::StayingClose,
            false => Reason::TakingCover,
        };
        let is_behind = me.at.distance(spot) > RUN_BEYOND || reason == Reason::MakingWay;
        let gait = if is_behind { Gait::Run } else { Gait::Walk };
        // It keeps an order for the same spot, unless it must now hurry.
        let is_kept =
            Some(spot) == held && (!is_behind || current.is_some_and(|order| order.gait == gait));
        let watched = threats.first().copied().unwrap_or(leader.actor.at);
        let order = Order::hold_at(axes.position(spot), Some(axes.position(watched)));
        (!is_kept).then(|| order.or_closest().at(gait).because(reason))
    }
}
