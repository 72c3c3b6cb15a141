//! Sending one member to each thing that is merely suspicious.

use super::plan_builder::{PlanBuilder, reason_of};
use crate::actor::{AlertLevel, Reason};
use crate::commander::{MemberView, Role};
use crate::knowledge::Contact;
use crate::orders::{Gait, ObjectiveKind, Order, Task};

/// How far a contact must move before it is looked into anew, in metres.
const MOVED: f32 = 2.5;

/// Seconds for which something beyond a member's leash is worth going to the end of that for.
const FRESH: f32 = 2.0;

/// Gives orders for the contacts that are `wanted`, and takes whoever is on such an errand out of `idle`.
pub(crate) fn look_into(
    desk: &mut PlanBuilder,
    idle: &mut Vec<&MemberView>,
    wanted: impl Fn(&Contact) -> bool,
) {
    let view = desk.view;
    let suspicious = view
        .contacts
        .iter()
        .rev()
        .filter(|odd| odd.alarm == AlertLevel::Suspicious && wanted(odd));
    for odd in suspicious.take(2) {
        let spot = |member: &MemberView| desk.leashed(member, odd.position, &odd.reason());
        let leads_there = |member: &MemberView, order: Option<&Order>, metres: f32| matches!(order.map(|order| &order.task), Some(&Task::Investigate { at }) if view.distance(at, spot(member)) < metres);
        let has_looked =
            |member| leads_there(member, member.ended.as_ref().map(|ended| &ended.0), MOVED);
        if view.members.iter().any(has_looked) {
            continue;
        }
        let fitness = |member: &&MemberView| {
            let keenness = match desk.role(member) {
                Role::Scout => 0.4,
                Role::Anchor | Role::Handler => 4.0,
                _ => 1.0,
            };
            (
                !leads_there(member, member.order.as_ref(), MOVED * 4.0),
                spot(member) != odd.position,
                (desk.gap(member, odd.position) * keenness).to_bits(),
            )
        };
        let Some(member) = idle.iter().copied().min_by_key(fitness) else {
            return;
        };
        let (there, is_on_it) = (
            spot(member),
            leads_there(member, member.order.as_ref(), MOVED),
        );
        if there == odd.position || view.age(odd) < FRESH {
            idle.retain(|other| other.id != member.id);
            if !is_on_it {
                desk.give(member, Order::investigate(there).or_closest(), odd.reason());
            }
        }
    }
    // A sound is forgotten before they get there, and they see it through all the same.
    let suspicions = [
        Reason::HeardSomething,
        Reason::Glimpsed,
        Reason::SomethingAmiss,
    ];
    idle.retain(|member| !reason_of(member).is_some_and(|reason| suspicions.contains(reason)));
}

/// While the squad goes after an enemy that nobody has seen, those whose own leash is too short for that watch from the end of it.
/// They are taken out of `free`.
pub(crate) fn keep_to_leashes(
    desk: &mut PlanBuilder,
    free: &mut Vec<&MemberView>,
    enemy: Option<&Contact>,
) {
    let objective = desk.view.objective.as_ref().map(|held| &held.objective);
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
        let has_its_own = member
            .station
            .as_ref()
            .is_some_and(|station| station.leash.is_some());
        let end = has_its_own
            .then(|| desk.leashed(member, there, &reason))
            .filter(|&end| end != there);
        let is_on_it = |end| {
            member
                .order
                .as_ref()
                .and_then(Order::destination)
                .is_some_and(|at| desk.view.distance(at, end) < MOVED)
                && reason_of(member) == Some(&Reason::Covering)
        };
        if let Some(end) = end.filter(|&end| !is_on_it(end)) {
            desk.give(
                member,
                Order::hold_at(end, Some(there)).or_closest().at(Gait::Run),
                Reason::Covering,
            );
        }
        end.is_none()
    });
}
