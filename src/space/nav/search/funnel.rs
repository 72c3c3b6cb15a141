//! The funnel algorithm (string pulling): the shortest path through a corridor of portals.

use bevy::prelude::*;
use smallvec::SmallVec;

use crate::space::{geometry::solid::nearest_on, nav::mesh::portal::Portal};

/// A corner within this many metres of a straight line is a rounding error at a tile border, and is dropped.
const STRAIGHT: f32 = 0.01;

pub(crate) type Corners = SmallVec<[(Vec2, usize); 32]>;

/// The corners of the shortest path through the portals, ending with `goal`. Each comes with the
/// index of its portal.
pub(crate) fn string_pull(start: Vec2, corridor: &[Portal], goal: Vec2) -> Corners {
    let portal_ends = |index: usize| match corridor.get(index) {
        Some(portal) => [portal.left, portal.right],
        None => [goal; 2],
    };
    let mut corners = Corners::new();
    let mut apex = start;
    // The tightest point so far on the left and on the right, each with its portal.
    let mut limits = [(start, 0); 2];
    let mut index = 0;
    'portals: while index <= corridor.len() {
        for (side, outward) in [(0, 1.0), (1, -1.0)] {
            let point = portal_ends(index)[side];
            let beyond = |limit: Vec2| (limit - apex).perp_dot(point - apex) * outward;
            let (other, other_portal) = limits[1 - side];
            if beyond(limits[side].0) > 0.0 {
                continue;
            }
            if beyond(other) < -1e-6 {
                corners.push((other, other_portal));
                apex = other;
                limits = [(other, other_portal); 2];
                index = other_portal + 1;
                continue 'portals;
            }
            limits[side] = (point, index);
        }
        index += 1;
    }
    corners.push((goal, corridor.len()));
    corners.dedup_by_key(|&mut (at, _)| at);
    let mut kept = Corners::new();
    for (index, &(at, portal)) in corners.iter().enumerate() {
        let from = kept.last().map_or(start, |&(last, _)| last);
        let is_in_line = |&(next, _): &_| nearest_on(from, next, at).distance(at) < STRAIGHT;
        if !corners.get(index + 1).is_some_and(is_in_line) {
            kept.push((at, portal));
        }
    }
    kept
}
