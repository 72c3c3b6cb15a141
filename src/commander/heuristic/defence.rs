//! Holding an area, and fighting without leaving it.

use bevy::prelude::*;

use super::plan_builder::{PlanBuilder, firing_range};
use crate::actor::{AlertLevel, Reason};
use crate::brain::attack::reach::AttackReach;
use crate::commander::MemberView;
use crate::knowledge::Contact;
use crate::orders::{Gait, Order, Task};
use crate::sim::StableId;
use crate::space::PositionQuery;

/// The range that a member with no gun chooses its spots by, in metres.
pub(crate) const DASH: f32 = 7.0;

/// Seconds for which a member keeps to an attack that it has just been sent to make.
pub(crate) const COMMITMENT: f32 = 2.5;

/// Keeps a member in an area: shooting from it if it can, and otherwise at a good spot in it.
pub(crate) fn defend(
    desk: &mut PlanBuilder,
    member: &MemberView,
    (middle, radius): (Vec3, f32),
    enemy: Option<&Contact>,
) {
    let view = desk.view;
    let is_inside = |at: Vec3| view.distance(at, middle) <= radius + 0.5;
    let task = member.order.as_ref().map(|order| &order.task);
    if member.is_armed()
        && enemy.is_some_and(|enemy| attack_from_within(desk, member, (middle, radius), enemy))
    {
        return;
    }
    let standing = match task {
        Some(&Task::Hold {
            at: Some(spot),
            toward,
            ..
        }) if is_inside(spot) => Some((spot, toward)),
        _ => None,
    };
    let threat = enemy.map(|enemy| enemy.position);
    let faces_it = |toward: Option<Vec3>| {
        threat.is_none_or(|at| toward.is_some_and(|it| view.distance(it, at) < DASH))
    };
    if standing.is_some_and(|(_, toward)| faces_it(toward)) {
        return;
    }
    let post = standing.or_else(|| {
        let spot = desk.find(
            member,
            PositionQuery::vantage(member.position, middle, radius * 0.8),
        )?;
        Some((spot.position, Some(desk.ahead(spot.position, spot.outlook))))
    });
    let (spot, outlook) = post.unwrap_or((middle, None));
    desk.give(
        member,
        Order::hold_at(spot, threat.or(outlook))
            .or_closest()
            .at(Gait::Run),
        Reason::HoldingGround,
    );
}

/// Has a member attack without leaving an area, and says whether it can. It takes the squad's enemy, or else any
/// that it has a shot at from where it is.
fn attack_from_within(
    desk: &mut PlanBuilder,
    member: &MemberView,
    (middle, radius): (Vec3, f32),
    enemy: &Contact,
) -> bool {
    let (view, range) = (desk.view, firing_range(member));
    let is_fresh = |contact: &&Contact| {
        contact.alarm >= AlertLevel::Alert && view.age(contact) < view.tuning.tactics.lost_after
    };
    let fresh = [enemy].into_iter().chain(&view.contacts).filter(is_fresh);
    let mut fresh = fresh.filter_map(|contact| Some((contact.enemy()?, contact.position)));
    let first = fresh.clone().next();
    if let Some((target, _)) =
        first.filter(|&(_, there)| range == 0.0 && view.distance(there, middle) <= radius + 0.5)
    {
        desk.give(member, Order::attack(target), Reason::Engaging);
        return true;
    }
    let attacked = member.order.as_ref().and_then(|order| match order.task {
        Task::Attack { target, .. } => Some(target),
        _ => None,
    });
    if member.order_age < COMMITMENT && fresh.clone().any(|(id, _)| Some(id) == attacked) {
        return true;
    }
    let has_shot = |position: Vec3, there: Vec3| {
        let reach = AttackReach {
            position,
            ..member.reach(&view.layout)
        };
        view.distance(position, there) <= range.max(member.attacks.reach().min(DASH))
            && reach.can_attack(there)
    };
    let current = match member.order.as_ref().map(|order| &order.task) {
        Some(&Task::Attack {
            target,
            from: Some(spot),
            ..
        }) => Some((target, spot)),
        _ => None,
    };
    let is_still_good = |&(target, spot): &(StableId, Vec3)| {
        fresh
            .clone()
            .any(|(id, there)| id == target && has_shot(spot, there))
    };
    let search = |(target, there): (StableId, Vec3)| {
        let query = PositionQuery::new(member.position, middle, radius)
            .filter(|spot| has_shot(spot.position(), there));
        let spot =
            (view.distance(middle, there) < radius + range).then(|| desk.find(member, query))??;
        Some((target, spot.position))
    };
    let attack = current.filter(is_still_good).or_else(|| {
        let from_here = fresh.find(|&(_, there)| has_shot(member.position, there));
        from_here
            .map(|(target, _)| (target, member.position))
            .or_else(|| search(first?))
    });
    // With no shot anywhere, it waits where it last had one.
    let attack =
        attack.or(current.filter(|&(target, _)| first.is_some_and(|(id, _)| id == target)));
    if let Some((target, spot)) = attack {
        desk.give(
            member,
            Order::attack_from(target, spot).or_closest(),
            Reason::HoldingGround,
        );
    }
    attack.is_some()
}
