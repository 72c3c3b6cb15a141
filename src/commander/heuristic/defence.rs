//! Area defence: a member holds an area, and fights without leaving it.

use bevy::prelude::*;

use super::plan_builder::PlanBuilder;
use crate::actor::{AlertLevel, Reason};
use crate::brain::attack::reach::AttackReach;
use crate::commander::MemberView;
use crate::knowledge::Contact;
use crate::orders::{Gait, Order, Task};
use crate::sim::StableId;
use crate::space::PositionQuery;

/// The range used in place of a firing range when choosing spots for a member with no gun, in metres.
pub(crate) const MELEE_RADIUS: f32 = 7.0;

/// Seconds for which a member keeps a new attack order, as hysteresis.
pub(crate) const COMMITMENT: f32 = 2.5;

/// Keeps a member inside an area. It attacks from there if it can, and otherwise holds a vantage point.
pub(crate) fn defend(
    builder: &mut PlanBuilder,
    member: &MemberView,
    (middle, radius): (Vec3, f32),
    enemy: Option<&Contact>,
) {
    let view = builder.view;
    let is_inside = |at: Vec3| view.distance(at, middle) <= radius + 0.5;
    if member.is_armed()
        && enemy.is_some_and(|enemy| attack_from_within(builder, member, (middle, radius), enemy))
    {
        return;
    }
    let standing = match member.task() {
        Some(&Task::Hold {
            at: Some(spot),
            toward,
            ..
        }) if is_inside(spot) => Some((spot, toward)),
        _ => None,
    };
    let threat = enemy.map(|enemy| enemy.position);
    let faces_threat = |toward: Option<Vec3>| {
        threat.is_none_or(|at| {
            toward.is_some_and(|watched| view.distance(watched, at) < MELEE_RADIUS)
        })
    };
    if standing.is_some_and(|(_, toward)| faces_threat(toward)) {
        return;
    }
    if standing.is_none() && !view.budget.take_turn(member.id) {
        return;
    }
    let post = standing.or_else(|| {
        let query = PositionQuery::vantage(member.position, middle, radius * 0.8);
        let spot = builder.find(member, query)?;
        let outlook = builder.ahead(spot.position, spot.outlook);
        Some((spot.position, Some(outlook)))
    });
    let (spot, outlook) = post.unwrap_or((middle, None));
    let order = Order::hold_at(spot, threat.or(outlook)).or_closest();
    builder.give(member, order.at(Gait::Run), Reason::HoldingGround);
}

/// Orders a member to attack without leaving an area, and returns whether it can. The target is the squad's
/// enemy, or else any enemy that the member can hit from where it stands.
fn attack_from_within(
    builder: &mut PlanBuilder,
    member: &MemberView,
    (middle, radius): (Vec3, f32),
    enemy: &Contact,
) -> bool {
    let (view, range) = (builder.view, member.firing_range());
    let is_fresh = |contact: &&Contact| {
        contact.alarm >= AlertLevel::Alert && view.age(contact) < view.tuning.tactics.lost_after
    };
    let fresh = [enemy].into_iter().chain(&view.contacts).filter(is_fresh);
    let mut fresh = fresh.filter_map(|contact| Some((contact.enemy()?, contact.position)));
    let first = fresh.clone().next();
    if let Some((target, _)) =
        first.filter(|&(_, there)| range == 0.0 && view.distance(there, middle) <= radius + 0.5)
    {
        builder.give(member, Order::attack(target), Reason::Engaging);
        return true;
    }
    let (attacked, from) = match member.task() {
        Some(&Task::Attack { target, from }) => (Some(target), from),
        _ => (None, None),
    };
    if member.order_age < COMMITMENT && fresh.clone().any(|(id, _)| Some(id) == attacked) {
        return true;
    }
    let has_shot = |position: Vec3, there: Vec3| {
        let reach = AttackReach {
            position,
            ..member.reach(&view.layout)
        };
        view.distance(position, there) <= range.max(member.attacks.reach().min(MELEE_RADIUS))
            && reach.can_attack(there)
    };
    let current = attacked.zip(from);
    let is_still_good = |&(target, spot): &(StableId, Vec3)| {
        let mut enemies = fresh.clone();
        enemies.any(|(id, there)| id == target && has_shot(spot, there))
    };
    let mut is_postponed = false;
    let mut search = |(target, there): (StableId, Vec3)| {
        let query = PositionQuery::new(member.position, middle, radius)
            .filter(|spot| has_shot(spot.position(), there));
        let is_near = view.distance(middle, there) < radius + range;
        is_postponed = is_near && !view.budget.take_turn(member.id);
        let spot = (is_near && !is_postponed).then(|| builder.find(member, query))??;
        Some((target, spot.position))
    };
    let attack = current.filter(is_still_good).or_else(|| {
        let from_here = fresh.find(|&(_, there)| has_shot(member.position, there));
        from_here
            .map(|(target, _)| (target, member.position))
            .or_else(|| search(first?))
    });
    if is_postponed {
        return true;
    }
    // If no spot has a shot, stay at the last spot that had one.
    let attack =
        attack.or(current.filter(|&(target, _)| first.is_some_and(|(id, _)| id == target)));
    if let Some((target, spot)) = attack {
        let order = Order::attack_from(target, spot).or_closest();
        builder.give(member, order, Reason::HoldingGround);
    }
    attack.is_some()
}
