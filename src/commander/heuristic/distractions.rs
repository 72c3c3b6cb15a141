//! Distractions: sends one member to investigate each suspicious contact, within its leash.

use super::plan_builder::PlanBuilder;
use crate::actor::{AlertLevel, Reason};
use crate::commander::{MemberView, Role};
use crate::knowledge::Contact;
use crate::orders::{Gait, ObjectiveKind, Order, Task};

/// How far a contact must move before a new order is given to investigate it, in metres.
const REPLAN_DISTANCE: f32 = 2.5;

/// A contact beyond the leash is investigated, from the leash's end, only while under this many seconds old.
const FRESH: f32 = 2.0;

/// Gives orders for the contacts that are `wanted`, and takes the investigators out of `idle`.
pub(crate) fn investigate(
    builder: &mut PlanBuilder,
    idle: &mut Vec<&MemberView>,
    wanted: impl Fn(&Contact) -> bool,
) {
    let view = builder.view;
    let is_suspicious = |clue: &&Contact| {
        // A guard who has found a trespasser deals with it alone.
        let finder = clue.witness.and_then(|id| view.member(id));
        let is_in_hand = clue.is_trespasser() && finder.is_some_and(|finder| finder.scripted);
        clue.alarm == AlertLevel::Suspicious && !is_in_hand && wanted(clue)
    };
    let suspicious = view.contacts.iter().rev().filter(is_suspicious);
    for clue in suspicious.take(2) {
        let spot = |member: &MemberView| builder.leashed(member, clue.position, &clue.reason());
        let leads_there = |member: &MemberView, order: Option<&Order>, metres: f32| {
            let is_near = |at| view.distance(at, spot(member)) < metres;
            order.is_some_and(|order| matches!(order.task, Task::Investigate { at } if is_near(at)))
        };
        let has_looked = |member: &MemberView| {
            let last = member.ended.as_ref().map(|(order, _)| order);
            leads_there(member, last, REPLAN_DISTANCE)
        };
        if view.members.iter().any(has_looked) {
            continue;
        }
        let fitness = |member: &&MemberView| {
            let reluctance = match builder.role(member) {
                Role::Scout => 0.4,
                Role::Anchor | Role::Handler => 4.0,
                _ => 1.0,
            };
            (
                !leads_there(member, member.order.as_ref(), REPLAN_DISTANCE * 4.0),
                spot(member) != clue.position,
                (builder.distance(member, clue.position) * reluctance).to_bits(),
            )
        };
        let Some(member) = idle.iter().copied().min_by_key(fitness) else {
            return;
        };
        let there = spot(member);
        let is_under_way = leads_there(member, member.order.as_ref(), REPLAN_DISTANCE);
        if there == clue.position || view.age(clue) < FRESH {
            idle.retain(|other| other.id != member.id);
            if !is_under_way {
                builder.give(
                    member,
                    Order::investigate(there).or_closest(),
                    clue.reason(),
                );
            }
        }
    }
    // A sound's contact can expire before the investigator arrives, so keep investigators out of `idle`.
    let suspicions = [
        Reason::HeardSomething,
        Reason::Glimpsed,
        Reason::SomethingAmiss,
        Reason::MissingGuard,
    ];
    idle.retain(|member| {
        !member
            .reason()
            .is_some_and(|reason| suspicions.contains(reason))
    });
}

/// While the squad goes after an enemy that nobody has seen, members whose station's leash is too short to follow
/// watch from the leash's end. They are taken out of `free`.
pub(crate) fn keep_to_leashes(
    builder: &mut PlanBuilder,
    free: &mut Vec<&MemberView>,
    enemy: Option<&Contact>,
) {
    let objective = builder.view.objective.as_ref().map(|held| &held.objective);
    let errand = objective.filter(|objective| {
        objective.kind == ObjectiveKind::Investigate && objective.reason != Reason::Unstated
    });
    let lead = match enemy {
        Some(enemy) => (enemy.alarm < AlertLevel::Combat).then(|| (enemy.position, enemy.reason())),
        None => errand.map(|objective| (objective.position, objective.reason.clone())),
    };
    let Some((there, reason)) = lead else {
        return;
    };
    free.retain(|member| {
        let own_leash = member.station.as_ref().and_then(|station| station.leash);
        let end = own_leash.map_or(there, |_| builder.leashed(member, there, &reason));
        if own_leash.is_none() || end == there {
            return true;
        }
        let is_at_end = |at| builder.view.distance(at, end) < REPLAN_DISTANCE;
        if !(member.destination().is_some_and(is_at_end) && member.has_reason(Reason::Covering)) {
            let order = Order::hold_at(end, Some(there)).or_closest();
            builder.give(member, order.at(Gait::Run), Reason::Covering);
        }
        false
    });
}
