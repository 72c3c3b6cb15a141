//! Pulling a string taut through a corridor of portals.

use bevy::prelude::*;
use smallvec::SmallVec;

use crate::space::{geometry::solid::nearest_on, nav::mesh::portal::Portal};

/// A corner that is within this many metres of the line without it is only rounding, at a tile's border.
const STRAIGHT: f32 = 0.01;

pub(crate) type Corners = SmallVec<[(Vec2, usize); 32]>;

/// The corners of the shortest way through the portals, ending with `goal`. Each comes with the
/// index of its portal.
pub(crate) fn pull(start: Vec2, corridor: &[Portal], goal: Vec2) -> Corners {
    let gate = |index: usize| corridor.get(index).map_or([goal; 2], |p| [p.left, p.right]);
    let mut corners = Corners::new();
    let mut apex = start;
    // The tightest point so far on the left and on the right, each with its gate.
    let mut limits = [(start, 0); 2];
    let mut index = 0;
    'gates: while index <= corridor.len() {
        for (side, outward) in [(0, 1.0), (1, -1.0)] {
            let point = gate(index)[side];
            let beyond = |limit: Vec2| (limit - apex).perp_dot(point - apex) * outward;
            let (other, other_gate) = limits[1 - side];
            if beyond(limits[side].0) > 0.0 {
                continue;
            }
            if beyond(other) < -1e-6 {
                corners.push((other, other_gate));
                apex = other;
                limits = [(other, other_gate); 2];
                index = other_gate + 1;
                continue 'gates;
            }
            limits[side] = (point, index);
        }
        index += 1;
    }
    corners.push((goal, corridor.len()));
    corners.dedup_by_key(|corner| corner.0);
    let mut kept = Corners::new();
    for (index, &corner) in corners.iter().enumerate() {
        let from = kept.last().map_or(start, |last| last.0);
        let is_on_the_way =
            |next: &(Vec2, _)| nearest_on(from, next.0, corner.0).distance(corner.0) < STRAIGHT;
        if !corners.get(index + 1).is_some_and(is_on_the_way) {
            kept.push(corner);
        }
    }
    kept
}
