//! Convex partitioning of shapes with holes: a constrained Delaunay triangulation, followed by
//! Hertel-Mehlhorn merging.

use std::cmp::Reverse;

use bevy::math::I64Vec2;
use bevy::prelude::*;
use i_overlay::i_float::int::point::IntPoint;
use spade::{ConstrainedDelaunayTriangulation, Point2, Triangulation};

/// A corner of a polygon, and the side that begins there.
pub(super) struct Corner {
    pub at: IntPoint,
    /// The neighbouring polygon across that side.
    pub beyond: Option<u32>,
}

/// A half-edge of an interior face. Its twin is at `index ^ 1`.
#[derive(Clone, Copy)]
struct HalfEdge {
    from: I64Vec2,
    next: usize,
    previous: usize,
}

fn is_convex([a, b, c]: [I64Vec2; 3]) -> bool {
    (b - a).perp_dot(c - b) > 0 || ((b - a).perp_dot(c - b) == 0 && (b - a).dot(c - b) > 0)
}

fn wide(at: &IntPoint) -> I64Vec2 {
    I64Vec2::new(at.x.into(), at.y.into())
}

/// Anticlockwise polygons that cover what an odd number of the contours enclose.
pub(crate) fn partition(contours: &[Vec<IntPoint>]) -> Vec<Vec<Corner>> {
    if let [only] = contours
        && (0..only.len())
            .all(|first| is_convex([0, 1, 2].map(|on| wide(&only[(first + on) % only.len()]))))
    {
        return vec![only.iter().map(|&at| Corner { at, beyond: None }).collect()];
    }
    let mut edges = triangulate(contours);
    merge(&mut edges);
    let (mut owners, mut loops) = (vec![None; edges.len()], Vec::new());
    for first in 0..edges.len() {
        let (mut index, mut sides) = (first, Vec::new());
        while let Some(edge) = edges[index].filter(|_| owners[index].is_none()) {
            owners[index] = Some(loops.len() as u32);
            sides.push((index, edge.from));
            index = edge.next;
        }
        loops.extend((!sides.is_empty()).then_some(sides));
    }
    let corner = |(index, at): (usize, I64Vec2)| Corner {
        at: IntPoint::new(at.x as i32, at.y as i32),
        beyond: owners[index ^ 1],
    };
    let polygon = |sides: Vec<_>| sides.into_iter().map(corner).collect();
    loops.into_iter().map(polygon).collect()
}

fn triangulate(contours: &[Vec<IntPoint>]) -> Vec<Option<HalfEdge>> {
    let (mut points, mut constraints) = (Vec::new(), Vec::new());
    for contour in contours {
        let (first, count) = (points.len(), contour.len());
        let point = |at: &IntPoint| Point2::new(f64::from(at.x), f64::from(at.y));
        points.extend(contour.iter().map(point));
        constraints.extend((0..count).map(|index| [first + index, first + (index + 1) % count]));
    }
    // The contours come from an overlay, so none cross, and every coordinate is a whole number.
    type Cdt = ConstrainedDelaunayTriangulation<Point2<f64>>;
    let Ok(mesh) = Cdt::try_bulk_load_cdt(points, constraints, |_| {}) else {
        return Vec::new();
    };
    let mut is_inside = vec![None; mesh.num_all_faces()];
    is_inside[mesh.outer_face().index()] = Some(false);
    let mut open = Vec::from_iter(mesh.convex_hull().map(|edge| (edge, false)));
    while let Some((edge, was_inside)) = open.pop() {
        let (entered, now) = (edge.rev(), was_inside != edge.is_constraint_edge());
        if is_inside[entered.face().index()].is_none() {
            is_inside[entered.face().index()] = Some(now);
            open.extend([entered.next(), entered.prev()].map(|side| (side, now)));
        }
    }
    let mut edges = vec![None; mesh.num_directed_edges()];
    let directed = mesh.directed_edges();
    for edge in directed.filter(|edge| is_inside[edge.face().index()] == Some(true)) {
        let from = edge.from().position();
        edges[edge.index()] = Some(HalfEdge {
            from: I64Vec2::new(from.x as i64, from.y as i64),
            next: edge.next().index(),
            previous: edge.prev().index(),
        });
    }
    edges
}

/// Removes shared edges, longest first, wherever the result stays convex.
fn merge(edges: &mut [Option<HalfEdge>]) {
    let length = |index: usize| Some(edges[index]?.from.distance_squared(edges[index + 1]?.from));
    let shared = (0..edges.len())
        .step_by(2)
        .filter_map(|index| Some((Reverse(length(index)?), index)));
    let mut shared = Vec::from_iter(shared);
    shared.sort_unstable();
    for (_, index) in shared {
        // At each end, the side that would lead into the corner and the side that would leave it.
        let joint = |(own, twin): (usize, usize)| {
            let (before, after) = (edges[own]?.previous, edges[twin]?.next);
            let turn = [edges[before]?, edges[after]?, edges[edges[after]?.next]?];
            is_convex(turn.map(|edge| edge.from)).then_some((before, after))
        };
        let [Some(first), Some(second)] = [(index, index + 1), (index + 1, index)].map(joint)
        else {
            continue;
        };
        for (before, after) in [first, second] {
            if let Some(edge) = &mut edges[before] {
                edge.next = after;
            }
            if let Some(edge) = &mut edges[after] {
                edge.previous = before;
            }
        }
        (edges[index], edges[index + 1]) = (None, None);
    }
}
