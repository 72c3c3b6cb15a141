//! Quiet times: keeping posts and routes.

mod assignments;
pub(crate) mod beat;

use std::cmp::Reverse;

use bevy::prelude::*;

use super::{
    distractions,
    plan_builder::{PlanBuilder, failure},
};
use crate::actor::{Reason, Stop};
use crate::commander::{MemberView, guarding};
use crate::knowledge::Contact;
use crate::orders::{Order, Task};
use crate::space::PlaceKind;
use assignments::{Assignment, assign};

/// Seconds for which a member stands still after its routine order has failed.
const PAUSE: f32 = 5.0;

/// Seconds for which a sentinel watches where something was.
const WATCH: f32 = 3.0;

/// How far from a body a guard stands whose post that lies on, in metres.
const BESIDE: f32 = 1.4;

pub(crate) fn step(desk: &mut PlanBuilder, free: &[&MemberView]) {
    let mut idle = free.to_vec();
    distractions::look_into(desk, &mut idle, |_| true);
    if idle.is_empty() {
        return;
    }
    let (mut assignments, layout) = (assign(desk), &desk.view.layout);
    for member in idle {
        let (order, reason) = match assignments.remove(&member.id).unwrap_or(Assignment::Home) {
            Assignment::Own(station) => {
                let from = (member.position, member.home_facing);
                (
                    guarding::station(station, member.scan, from, layout),
                    Reason::Routine,
                )
            }
            Assignment::Post(post) => (
                man(desk, member, post.position, post.facing),
                Reason::Routine,
            ),
            Assignment::Home => (
                man(desk, member, member.home, member.home_facing),
                Reason::Routine,
            ),
            Assignment::Route(stops) => (walk(desk, member, stops), Reason::Routine),
            Assignment::Beat if is_on_its_beat(desk, member) => continue,
            Assignment::Beat => match &beat::stops(desk.view, member)[..] {
                [_] => (
                    man(desk, member, member.home, member.home_facing),
                    Reason::Routine,
                ),
                stops => (
                    guarding::route(stops, member.position, layout),
                    Reason::Routine,
                ),
            },
            Assignment::Roam => (walk(desk, member, round_of_exits(desk)), Reason::Scouting),
            Assignment::Follow(scout, rank) => {
                let side = if rank % 2 == 0 { 1.5 } else { -1.5 };
                let offset = Vec2::new(side, -2.0 - (rank / 2) as f32 * 1.5);
                (
                    Order::follow(scout, offset).or_closest(),
                    Reason::StayingClose,
                )
            }
        };
        settle(desk, member, order, reason);
    }
}

/// Its order, if that is one of quiet times.
fn routine_of(member: &MemberView) -> Option<&Order> {
    use Reason::{GivingUp, Routine, Scouting, StayingClose, TargetDown};
    let is_quiet = |order: &&Order| {
        matches!(
            order.reason,
            Routine | Scouting | StayingClose | GivingUp | TargetDown
        )
    };
    member.order.as_ref().filter(is_quiet)
}

/// This saves working the beat out again.
fn is_on_its_beat(desk: &PlanBuilder, member: &MemberView) -> bool {
    routine_of(member).is_some_and(|order| match &order.task {
        Task::Patrol { route, .. } => route
            .iter()
            .any(|&at| desk.view.distance(at, member.home) < 0.1),
        _ => false,
    })
}

/// Gives a routine order, unless the member has one like it or has just failed at one.
fn settle(desk: &mut PlanBuilder, member: &MemberView, order: Order, reason: Reason) {
    let is_like_it = |other: &Order| guarding::is_the_same(other, &order, &desk.view.layout);
    if routine_of(member).is_some_and(|current| is_like_it(current) || current.lasts.is_some()) {
        return;
    }
    if failure(member).is_some_and(|(failed, _)| is_like_it(failed)) {
        return desk.give(member, Order::hold().lasting(PAUSE), Reason::Routine);
    }
    desk.give(member, order, desk.standing_down.clone().unwrap_or(reason));
}

fn man(desk: &PlanBuilder, member: &MemberView, post: Vec3, facing: Vec3) -> Order {
    let layout = &desk.view.layout;
    let is_taken = desk
        .view
        .losses
        .iter()
        .any(|loss| desk.view.distance(loss.position, post) < BESIDE / 2.0);
    let aside = layout.axes.flatten(facing).perp() * BESIDE;
    let spots = [aside, -aside]
        .map(|step| layout.slide(post, layout.axes.vector(step), member.figure.radius));
    let furthest = spots
        .into_iter()
        .max_by_key(|&at| desk.view.distance(at, post).to_bits());
    guarding::post(
        furthest.filter(|_| is_taken).unwrap_or(post),
        facing,
        member.scan,
        layout,
    )
}

/// A derived route is walked in a direction of each member's own, so that they do not go in a clump.
fn walk(desk: &PlanBuilder, member: &MemberView, mut stops: Vec<Stop>) -> Order {
    if stops.is_empty() {
        return man(desk, member, member.home, member.home_facing);
    }
    if !desk.view.turf.has_marked_routes() && member.id.get().is_multiple_of(2) {
        stops.reverse();
    }
    guarding::route(&stops, member.position, &desk.view.layout)
}

fn round_of_exits(desk: &PlanBuilder) -> Vec<Stop> {
    let (turf, axes) = (&desk.view.turf, desk.view.layout.axes);
    let mut round = Vec::from_iter(
        turf.of_kind(PlaceKind::Exit)
            .map(|exit| Stop::at(exit.position)),
    );
    let bearing = |stop: &Stop| axes.ground(stop.position - turf.middle()).to_angle();
    round.sort_by(|a, b| bearing(a).total_cmp(&bearing(b)));
    if round.len() < 3 {
        round.extend(turf.stops().into_iter().flatten());
    }
    round
}

/// A member that cannot move shoots what it can, watches what is odd, and otherwise sweeps.
pub(crate) fn keep_watch(desk: &mut PlanBuilder, member: &MemberView, enemy: Option<&Contact>) {
    let view = desk.view;
    // It cannot go after the squad's enemy, so any will do.
    let in_range = enemy
        .into_iter()
        .chain(enemy.map_or(&[][..], |_| &view.contacts));
    let mut in_range = in_range.filter(|contact| desk.can_hit(member, contact, 1.0));
    if let Some(target) = in_range.find_map(Contact::enemy) {
        return desk.give(member, Order::attack(target), Reason::Engaging);
    }
    // Its brain follows what it sees meanwhile.
    let is_watching = matches!(
        member.order,
        Some(Order {
            task: Task::Hold { scan: None, .. },
            ..
        })
    );
    if is_watching && member.order_age < WATCH / 2.0 {
        return;
    }
    let odd = view
        .contacts
        .iter()
        .filter(|contact| view.age(contact) < WATCH && desk.has_line(member, contact.position));
    // Of two that are as alarming, it keeps to the one that it is turned to.
    let rank = |contact: &&Contact| {
        let is_in_range = desk.gap(member, contact.position) <= member.senses.sight_range;
        let angle = member
            .facing
            .angle_between(contact.position - member.position);
        (
            contact.alarm,
            is_in_range,
            view.age(contact) < WATCH / 2.0,
            Reverse(angle.to_bits()),
        )
    };
    if let Some(odd) = odd.max_by_key(rank) {
        return desk.watch(member, odd.position, odd.reason());
    }
    let scan = Some(member.scan.unwrap_or_default());
    let order = guarding::post(member.position, member.home_facing, scan, &view.layout);
    settle(desk, member, order, Reason::Routine);
}
