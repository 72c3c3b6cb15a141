//! Routine: the orders for guarding posts and patrolling while there is no fight or search.

mod assignments;
pub(crate) mod beat;
pub(crate) mod free_patrols;
pub(crate) mod radio_check;

use std::cmp::Reverse;

use bevy::prelude::*;

use super::{objects::Unusable, plan_builder::PlanBuilder};
use crate::actor::{Reason, Stop};
use crate::commander::{MemberView, guarding};
use crate::knowledge::Contact;
use crate::orders::{Order, Task};
use crate::space::PlaceKind;
use assignments::{Assignment, assign};

/// Seconds for which a member stands still after its routine order has failed.
const PAUSE: f32 = 5.0;

/// Seconds for which a sentinel watches a contact's last known position.
const WATCH: f32 = 3.0;

/// How far to one side a guard stands when a body lies on its post, in metres.
const SIDESTEP: f32 = 1.4;

pub(crate) fn step(builder: &mut PlanBuilder, idle: Vec<&MemberView>, unusable: &Unusable) {
    if idle.is_empty() {
        return;
    }
    let (mut assignments, view) = (assign(builder, unusable), builder.view);
    let layout = &view.layout;
    // A member with no order may be the first to need the turf's analysis.
    let is_new = |member: &&&MemberView| member.order.is_none();
    let needs = |member: &&MemberView| match assignments.get(&member.id) {
        _ if view.budget.is_resumed() => 0,
        Some(Assignment::Beat) => view.turf.steps_for_doorways(),
        Some(Assignment::Route(_) | Assignment::Roam) if !view.turf.has_marked_routes() => {
            view.turf.steps_for_places()
        }
        _ => 0,
    };
    let analysis = idle.iter().filter(is_new).map(needs).max();
    view.budget.spent.add(analysis.unwrap_or(0));
    for member in idle {
        let assignment = assignments.remove(&member.id).unwrap_or(Assignment::Home);
        let reason = match assignment {
            Assignment::Roam => Reason::Scouting,
            Assignment::Follow(..) => Reason::StayingClose,
            _ => Reason::Routine,
        };
        let order = match assignment {
            Assignment::Own(station) => {
                let from = (member.position, member.home_facing);
                guarding::station(station, member.scan, from, layout)
            }
            Assignment::Post(post) => guard_post(builder, member, post.position, post.facing),
            Assignment::Object(id) => Order::interact(id),
            Assignment::Home => guard_post(builder, member, member.home, member.home_facing),
            Assignment::Route(stops) => walk(builder, member, stops),
            Assignment::Beat if is_on_its_beat(builder, member) => continue,
            Assignment::Beat if !view.budget.take_turn(member.id) => continue,
            Assignment::Beat => match &beat::stops(builder.view, member)[..] {
                [_] => guard_post(builder, member, member.home, member.home_facing),
                stops => guarding::route(stops, member.position, layout),
            },
            Assignment::Roam => walk(builder, member, exit_route(builder)),
            Assignment::Follow(scout, rank) => {
                let side = if rank % 2 == 0 { 1.5 } else { -1.5 };
                let offset = Vec2::new(side, -2.0 - (rank / 2) as f32 * 1.5);
                Order::follow(scout, offset).or_closest()
            }
        };
        give_routine(builder, member, order, reason);
    }
}

/// The member's order, if that is a routine one.
fn routine_of(member: &MemberView) -> Option<&Order> {
    member.order.as_ref().filter(|order| order.is_routine())
}

/// Whether the member already patrols through its home, which saves recomputing its beat.
fn is_on_its_beat(builder: &PlanBuilder, member: &MemberView) -> bool {
    let is_home = |&at: &Vec3| builder.view.distance(at, member.home) < 0.1;
    let task = routine_of(member).map(|order| &order.task);
    matches!(task, Some(Task::Patrol { route, .. }) if route.iter().any(is_home))
}

/// Gives a routine order, unless the member already has an equivalent one. If that has just failed, it pauses.
fn give_routine(builder: &mut PlanBuilder, member: &MemberView, order: Order, reason: Reason) {
    let is_same = |other: &Order| guarding::is_the_same(other, &order, &builder.view.layout);
    if routine_of(member).is_some_and(|current| is_same(current) || current.lasts.is_some()) {
        return;
    }
    if member.failure().is_some_and(|(failed, _)| is_same(failed)) {
        return builder.give(member, Order::hold().lasting(PAUSE), Reason::Routine);
    }
    builder.give(
        member,
        order,
        builder.standing_down.clone().unwrap_or(reason),
    );
}

fn guard_post(builder: &PlanBuilder, member: &MemberView, post: Vec3, facing: Vec3) -> Order {
    let (view, layout) = (builder.view, &builder.view.layout);
    let mut bodies = view.losses.iter();
    let is_taken = bodies.any(|body| view.distance(body.position, post) < SIDESTEP / 2.0);
    if !is_taken {
        return guarding::post(post, facing, member.scan, layout);
    }
    let aside = layout.axes.flatten(facing).perp() * SIDESTEP;
    let spots = [aside, -aside]
        .map(|step| layout.slide(post, layout.axes.vector(step), member.figure.radius));
    let furthest = spots
        .into_iter()
        .max_by_key(|&at| builder.view.distance(at, post).to_bits());
    let spot = furthest.unwrap_or(post);
    guarding::post(spot, facing, member.scan, layout)
}

/// The order to patrol `stops`. Members with even ids walk a derived route backwards, to avoid bunching up.
fn walk(builder: &PlanBuilder, member: &MemberView, mut stops: Vec<Stop>) -> Order {
    if stops.is_empty() {
        return guard_post(builder, member, member.home, member.home_facing);
    }
    if !builder.view.turf.has_marked_routes() && member.id.get().is_multiple_of(2) {
        stops.reverse();
    }
    guarding::route(&stops, member.position, &builder.view.layout)
}

fn exit_route(builder: &PlanBuilder) -> Vec<Stop> {
    let (turf, axes) = (&builder.view.turf, builder.view.layout.axes);
    let exits = turf.of_kind(PlaceKind::Exit);
    let mut round = Vec::from_iter(exits.map(|exit| Stop::at(exit.position)));
    let bearing = |stop: &Stop| axes.ground(stop.position - turf.middle()).to_angle();
    round.sort_by(|a, b| bearing(a).total_cmp(&bearing(b)));
    if round.len() < 3 {
        round.extend(turf.stops().into_iter().flatten());
    }
    round
}

/// Orders a sentinel, which cannot move: shoot an enemy in range, else watch a recent contact, else scan.
pub(crate) fn keep_watch(builder: &mut PlanBuilder, member: &MemberView, enemy: Option<&Contact>) {
    let view = builder.view;
    // A sentinel cannot chase the squad's enemy, so it takes any enemy in range.
    let others = enemy.map_or(&[][..], |_| &view.contacts);
    let in_range = enemy.into_iter().chain(others);
    let mut in_range = in_range.filter(|contact| builder.can_hit(member, contact, 1.0));
    if let Some(target) = in_range.find_map(Contact::enemy) {
        return builder.give(member, Order::attack(target), Reason::Engaging);
    }
    // Leave a recent watch order alone: the NPC's brain tracks what it sees between decisions.
    let is_watching = matches!(member.task(), Some(Task::Hold { scan: None, .. }));
    if is_watching && member.order_age < WATCH / 2.0 {
        return;
    }
    let recent = view.contacts.iter().filter(|clue| view.age(clue) < WATCH);
    let visible = recent.filter(|clue| builder.can_see(member, clue.position));
    // Among equally alarming contacts, prefer the one nearest its facing, so that it does not swing between them.
    let rank = |contact: &&Contact| {
        let is_in_range = builder.distance(member, contact.position) <= member.senses.sight_range;
        let offset = contact.position - member.position;
        let angle = member.facing.angle_between(offset).to_bits();
        let is_fresh = view.age(contact) < WATCH / 2.0;
        (contact.alarm, is_in_range, is_fresh, Reverse(angle))
    };
    if let Some(clue) = visible.max_by_key(rank) {
        return builder.watch(member, clue.position, clue.reason());
    }
    let scan = Some(member.scan.unwrap_or_default());
    let order = guarding::post(member.position, member.home_facing, scan, &view.layout);
    give_routine(builder, member, order, Reason::Routine);
}
