//! Who keeps which post or route. It goes by where each member belongs and not by where it is, so a
//! member that has been away comes back to the same one.

use std::collections::BTreeMap;

use bevy::prelude::*;

use crate::actor::{Station, Stop};
use crate::commander::{MemberView, PlaceView, Role, heuristic::plan_builder::PlanBuilder};
use crate::sim::StableId;
use crate::space::PlaceKind;

/// One that was put within this many metres of an earlier member was given no place of its own.
const HUDDLED: f32 = 1.2;
/// A handler that was placed keeps to a scout that was placed within this many metres.
const PACK: f32 = 8.0;

#[derive(Clone)]
pub(crate) enum Assignment<'a> {
    Own(&'a Station),
    Post(&'a PlaceView),
    Route(Vec<Stop>),
    /// It stands where it belongs.
    Home,
    /// It walks a short round from there.
    Beat,
    Roam,
    /// It keeps near a scout, as the so-manyth to do so.
    Follow(StableId, usize),
}

pub(crate) fn assign<'a>(desk: &PlanBuilder<'a>) -> BTreeMap<StableId, Assignment<'a>> {
    let view = desk.view;
    let (mut all, mut rest) = (BTreeMap::new(), Vec::new());
    for member in view
        .members
        .iter()
        .filter(|member| desk.role(member) != Role::Sentinel)
    {
        match &member.station {
            Some(station) => _ = all.insert(member.id, Assignment::Own(station)),
            None => rest.push(member),
        }
    }
    let is_placed = |member: &MemberView| {
        let mut earlier = view
            .members
            .iter()
            .take_while(|other| other.id != member.id);
        member.is_placed
            && earlier.all(|other| {
                !other.locomotion.can_move() || view.distance(other.home, member.home) > HUDDLED
            })
    };
    form_packs(desk, &mut rest, &mut all, is_placed);

    let posts = Vec::from_iter(view.turf.marked(PlaceKind::Post));
    for (post, member) in pair(&posts, &mut rest, |post, home| {
        view.distance(post.position, home)
    }) {
        all.insert(member.id, Assignment::Post(post));
    }
    let is_anchor = |member: &MemberView| desk.role(member) == Role::Anchor;
    let has_routes = view.turf.has_marked_routes();
    for member in rest.extract_if(.., |member| {
        is_placed(member) && (is_anchor(member) || !has_routes)
    }) {
        all.insert(
            member.id,
            if is_anchor(member) {
                Assignment::Home
            } else {
                Assignment::Beat
            },
        );
    }
    if rest.is_empty() {
        return all;
    }

    // Of derived posts, anchors take the best, and only as many more are manned as leave a patrol.
    let mut derived = view
        .turf
        .of_kind(PlaceKind::Post)
        .filter(|post| post.id.is_none());
    for anchor in rest.extract_if(.., |member| is_anchor(member)) {
        all.insert(
            anchor.id,
            derived.next().map_or(Assignment::Home, Assignment::Post),
        );
    }
    let posts = Vec::from_iter(derived.take(rest.len() / 3));
    for (post, member) in pair(&posts, &mut rest, |post, home| {
        view.distance(post.position, home)
    }) {
        all.insert(member.id, Assignment::Post(post));
    }
    let routes = view.turf.stops();
    let gap = |route: &Vec<Stop>, home| {
        route
            .iter()
            .map(|stop| view.distance(stop.position, home))
            .fold(f32::MAX, f32::min)
    };
    let first = pair(&routes, &mut rest, gap)
        .into_iter()
        .map(|(route, member)| (Some(route), member));
    let others = rest.iter().map(|&member| {
        (
            routes
                .iter()
                .min_by_key(|route| gap(route, member.home).to_bits()),
            member,
        )
    });
    for (route, member) in first.chain(others) {
        all.insert(
            member.id,
            route.cloned().map_or(Assignment::Home, Assignment::Route),
        );
    }
    all
}

/// Scouts roam, with their handlers. One that was placed on its own stays a guard.
fn form_packs(
    desk: &PlanBuilder,
    rest: &mut Vec<&MemberView>,
    all: &mut BTreeMap<StableId, Assignment>,
    is_placed: impl Fn(&MemberView) -> bool,
) {
    let scouts = rest
        .iter()
        .filter(|member| desk.role(member) == Role::Scout);
    let mut packs = Vec::from_iter(scouts.map(|&scout| (scout, 0)));
    for handler in rest
        .iter()
        .filter(|member| desk.role(member) == Role::Handler)
    {
        let is_its_own = |scout: &MemberView| {
            desk.view.distance(scout.home, handler.home) <= PACK || !is_placed(handler)
        };
        if let Some((scout, size)) = packs
            .iter_mut()
            .filter(|pack| is_its_own(pack.0))
            .min_by_key(|pack| pack.1)
        {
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
    pairs.retain(|&(place, member)| {
        let is_taken =
            is_open[place] && rest.extract_if(.., |other| other.id == member.id).count() > 0;
        is_open[place] &= !is_taken;
        is_taken
    });
    pairs
        .into_iter()
        .map(|(place, member)| (&places[place], member))
        .collect()
}
