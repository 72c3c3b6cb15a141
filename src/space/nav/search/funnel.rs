//! The funnel algorithm (string pulling): the shortest path through a corridor of portals.

use bevy::prelude::*;
use smallvec::SmallVec;

use crate::space::geometry::solid::nearest_on;

/// A corner within this many metres of a straight line is a rounding error at a tile border, and is dropped.
const STRAIGHT: f32 = 0.01;

pub(crate) type Corners = SmallVec<[(Vec2, usize); 12]>;

/// The corners of the shortest path through the portals, ending with `goal`. Each comes with the
/// index of its portal. `ends` gives a portal's left and right ends.
pub(crate) fn string_pull<T>(
    start: Vec2,
    corridor: &[T],
    ends: impl Fn(&T) -> [Vec2; 2],
    goal: Vec2,
) -> Corners {
    let mut corners = Corners::new();
    let mut apex = start;
    // The tightest point so far on the left and on the right, each with its portal.
    let mut limits = [(start, 0); 2];
    let mut index = 0;
    'portals: while index <= corridor.len() {
        let points = corridor.get(index).map_or([goal; 2], &ends);
        for side in 0..2 {
            let (point, outward) = (points[side], [1.0, -1.0][side]);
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
    let (all, mut from, mut kept) = (corners.as_mut_slice(), start, 0);
    for index in 0..all.len() {
        let at = all[index].0;
        let is_in_line = |&(next, _): &_| nearest_on(from, next, at).distance(at) < STRAIGHT;
        if !all.get(index + 1).is_some_and(is_in_line) {
            all[kept] = all[index];
            (from, kept) = (at, kept + 1);
        }
    }
    corners.truncate(kept);
    corners
}
