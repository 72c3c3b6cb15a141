//! Corridor optimisation: removes the bends in a path that go round no obstacle.
//!
//! A search keeps one path to each portal, so it can pass the corner of a tile on the wrong side. Leading
//! the corridor round the other side shortens the path, until it bends only at walls.

use std::borrow::Cow;

use bevy::prelude::*;

use super::funnel::{Corners, string_pull};
use crate::space::nav::access::Access;
use crate::space::nav::mesh::{NavMesh, portal::Portal};

/// The most times that the funnel is run again.
const MAX_PASSES: usize = 12;
/// The most polygons that meet at one corner.
const MAX_AROUND: usize = 32;

/// String-pulls a corridor, rerouting it where that is shorter. Returns the corners and the final corridor.
pub(crate) fn pull_straight<'a>(
    mesh: &NavMesh,
    access: &Access,
    start: Vec2,
    corridor: &'a [Portal],
    goal: Vec2,
) -> (Corners, Cow<'a, [Portal]>) {
    let mut corridor = Cow::Borrowed(corridor);
    let ends = |portal: &Portal| [portal.left, portal.right];
    let mut corners = string_pull(start, &corridor, ends, goal);
    for _ in 0..MAX_PASSES {
        // Work backward, so that a splice leaves the earlier indices valid.
        let mut changed_from = usize::MAX;
        let bends = corners.iter().rev().skip(1);
        for &(at, index) in bends.filter(|&&(at, _)| is_on_a_cell_corner(at)) {
            if let Some((run, others)) = other_way_round(mesh, access, &corridor, at, index)
                && run.end <= changed_from
            {
                changed_from = run.start;
                corridor.to_mut().splice(run, others);
            }
        }
        if changed_from == usize::MAX {
            break;
        }
        cut_loops(corridor.to_mut());
        corners = string_pull(start, &corridor, ends, goal);
    }
    (corners, corridor)
}

/// Tiles, and the cells that a bake divides them into, have their corners on sixteenths of a metre.
#[inline]
pub(crate) fn is_on_a_cell_corner(at: Vec2) -> bool {
    let sixteenths = (at * 16.0).abs() + 0.07;
    (sixteenths - sixteenths.as_ivec2().as_vec2()).max_element() < 0.14
}

/// The range of corridor portals that turn about `corner`, and replacements that lead round its other side, if
/// that is all open ground of one cost.
fn other_way_round(
    mesh: &NavMesh,
    access: &Access,
    corridor: &[Portal],
    corner: Vec2,
    index: usize,
) -> Option<(std::ops::Range<usize>, Vec<Portal>)> {
    let is_at = |portal: &Portal, left: bool| {
        (if left { portal.left } else { portal.right }).distance_squared(corner) < 5e-5
    };
    let is_left = is_at(corridor.get(index)?, true);
    let turns = |portal: &&Portal| is_at(portal, is_left);
    let first = index - corridor[..index].iter().rev().take_while(turns).count();
    let run = first..index + corridor[index..].iter().take_while(turns).count();
    let (mut polygon, last) = (corridor[first].from, corridor[run.clone()].last()?.to);
    let rate = mesh.rate(polygon, access);
    let is_plain = |portal: &Portal| portal.gate.is_none() && mesh.rate(portal.to, access) == rate;
    corridor[run.clone()].iter().all(is_plain).then_some(())?;
    let mut others = Vec::new();
    while polygon != last {
        let graph = mesh.graph(polygon.tile);
        let graph = graph.filter(|_| others.len() < MAX_AROUND)?;
        let mut portals = graph.portals[graph.portals_of(polygon.index)].iter();
        let next = portals.find(|portal| is_at(portal, !is_left) && is_plain(portal))?;
        others.push(next.clone());
        polygon = next.to;
    }
    Some((run, others))
}

/// Removes loops. Polygons are convex, so a corridor that re-enters one need not have left it.
fn cut_loops(corridor: &mut Vec<Portal>) {
    let mut kept: usize = 0;
    for index in 0..corridor.len() {
        let (recent, to) = (kept.saturating_sub(MAX_AROUND), corridor[index].to);
        let mut earlier = corridor[recent..kept].iter();
        match earlier.position(|earlier| earlier.from == to) {
            Some(left_at) => kept = recent + left_at,
            None => {
                if kept < index {
                    corridor.swap(kept, index);
                }
                kept += 1;
            }
        }
    }
    corridor.truncate(kept);
}
