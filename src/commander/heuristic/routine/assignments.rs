//! Assigns posts and routes by greedy nearest-pair matching. Matching uses each member's home, not its
//! position, so a member that has been away returns to the same post or route.

use std::collections::BTreeMap;

use bevy::prelude::*;

use super::free_patrols;
use crate::actor::{Station, Stop};
use crate::brain::SmartObject;
use crate::commander::heuristic::objects::{Unusable, sent_to};
use crate::commander::{MemberView, PlaceView, Role, heuristic::plan_builder::PlanBuilder};
use crate::sim::StableId;
use crate::space::PlaceKind;

/// A member placed within this many metres of an earlier one does not count as having its own spot.
const SHARED_SPOT: f32 = 1.2;
/// A handler that the game placed follows only a scout whose home is within this many metres of its own.
const PACK_RADIUS: f32 = 8.0;

#[derive(Clone)]
pub(crate) enum Assignment<'a> {
    Own(&'a Station),
    Post(&'a PlaceView),
    /// Mans a slot of a smart object.
    Object(StableId),
    Route(Vec<Stop>),
    /// Stands at its home.
    Home,
    /// Walks a short patrol around its home.
    Beat,
    Roam,
    /// Follows a scout. The index is this member's among that scout's handlers.
    Follow(StableId, usize),
}

pub(crate) fn assign<'a>(
    builder: &PlanBuilder<'a>,
    unusable: &Unusable,
) -> BTreeMap<StableId, Assignment<'a>> {
    let view = builder.view;
    let (mut all, mut rest) = (BTreeMap::new(), Vec::new());
    let patrols = free_patrols::members(builder);
    let keeps_a_place = |member: &&MemberView| {
        builder.role(member) != Role::Sentinel
            && patrols.iter().all(|patrol| patrol.id != member.id)
    };
    for member in view.members.iter().filter(keeps_a_place) {
        match &member.station {
            Some(station) => _ = all.insert(member.id, Assignment::Own(station)),
            None => rest.push(member),
        }
    }
    let is_placed = |member: &MemberView| {
        let mut earlier = view.members.iter().take_while(|npc| npc.id != member.id);
        member.is_placed
            && earlier.all(|other| {
                !other.locomotion.can_move() || view.distance(other.home, member.home) > SHARED_SPOT
            })
    };
    form_packs(builder, &mut rest, &mut all, is_placed);

    let mut objects = unusable.others(builder, SmartObject::GUARD);
    objects
        .retain(|object| view.distance(object.position, view.turf.middle()) <= view.turf.radius());
    // A slot is there for the squad if it is free, or one of the squad holds it.
    let slots = Vec::from_iter(objects.into_iter().flat_map(|object| {
        let own = view
            .members
            .iter()
            .filter(|member| sent_to(member) == Some(object.id));
        std::iter::repeat_n(
            object,
            (object.free_slots + own.count()).min(view.members.len()),
        )
    }));
    for (object, member) in pair(&slots, &mut rest, |object, home| {
        view.distance(object.position, home)
    }) {
        all.insert(member.id, Assignment::Object(object.id));
    }
    let to_post = |post: &&PlaceView, home| view.distance(post.position, home);
    let posts = Vec::from_iter(view.turf.marked(PlaceKind::Post));
    for (post, member) in pair(&posts, &mut rest, to_post) {
        all.insert(member.id, Assignment::Post(post));
    }
    let is_anchor = |member: &MemberView| builder.role(member) == Role::Anchor;
    let has_routes = view.turf.has_marked_routes();
    let stays = |member: &MemberView| is_placed(member) && (is_anchor(member) || !has_routes);
    for member in rest.extract_if(.., |member| stays(member)) {
        match is_anchor(member) {
            true => all.insert(member.id, Assignment::Home),
            false => all.insert(member.id, Assignment::Beat),
        };
    }
    if rest.is_empty() {
        return all;
    }

    // Anchors take the best derived posts. At most a third of the other members get one, so that the rest patrol.
    let posts = view.turf.of_kind(PlaceKind::Post);
    let mut derived = posts.filter(|post| post.id.is_none());
    for anchor in rest.extract_if(.., |member| is_anchor(member)) {
        let post = derived.next().map_or(Assignment::Home, Assignment::Post);
        all.insert(anchor.id, post);
    }
    let posts = Vec::from_iter(derived.take(rest.len() / 3));
    for (post, member) in pair(&posts, &mut rest, to_post) {
        all.insert(member.id, Assignment::Post(post));
    }
    let routes = view.turf.stops();
    let gap = |route: &Vec<Stop>, home| {
        let distances = route.iter().map(|stop| view.distance(stop.position, home));
        distances.fold(f32::MAX, f32::min)
    };
    for (route, member) in pair(&routes, &mut rest, gap) {
        all.insert(member.id, Assignment::Route(route.clone()));
    }
    for member in rest {
        let distance = |route: &&Vec<Stop>| gap(route, member.home).to_bits();
        let nearest = routes.iter().min_by_key(distance).cloned();
        let route = nearest.map_or(Assignment::Home, Assignment::Route);
        all.insert(member.id, route);
    }
    all
}

/// Groups scouts and their handlers into roaming packs. A placed scout with no handlers stays a guard.
fn form_packs(
    builder: &PlanBuilder,
    rest: &mut Vec<&MemberView>,
    all: &mut BTreeMap<StableId, Assignment>,
    is_placed: impl Fn(&MemberView) -> bool,
) {
    let (scouts, others) = builder.split_by_role(rest, Role::Scout);
    let (handlers, _) = builder.split_by_role(&others, Role::Handler);
    let mut packs = Vec::from_iter(scouts.into_iter().map(|scout| (scout, 0)));
    for handler in handlers {
        let is_its_own = |scout: &MemberView| {
            builder.view.distance(scout.home, handler.home) <= PACK_RADIUS || !is_placed(handler)
        };
        let near = packs.iter_mut().filter(|(scout, _)| is_its_own(scout));
        if let Some((scout, size)) = near.min_by_key(|(_, size)| *size) {
            all.insert(handler.id, Assignment::Follow(scout.id, *size));
            *size += 1;
        }
    }
    let roaming = packs
        .iter()
        .filter(|&&(scout, size)| size > 0 || !is_placed(scout));
    all.extend(roaming.map(|(scout, _)| (scout.id, Assignment::Roam)));
    rest.retain(|member| !all.contains_key(&member.id));
}

/// Gives each place one member, the nearest pair first, and takes those members out of `rest`.
fn pair<'p, 'm, P>(
    places: &'p [P],
    rest: &mut Vec<&'m MemberView>,
    gap: impl Fn(&P, Vec3) -> f32,
) -> Vec<(&'p P, &'m MemberView)> {
    let pairs = (0..places.len()).flat_map(|place| rest.iter().map(move |&member| (place, member)));
    let mut pairs = Vec::from_iter(pairs);
    pairs.sort_by_cached_key(|&(place, member)| gap(&places[place], member.home).to_bits());
    let mut is_open = vec![true; places.len()];
    let matched = pairs.into_iter().filter_map(|(place, member)| {
        let is_taken =
            is_open[place] && rest.extract_if(.., |other| other.id == member.id).count() > 0;
        is_open[place] &= !is_taken;
        is_taken.then_some((&places[place], member))
    });
    matched.collect()
}
