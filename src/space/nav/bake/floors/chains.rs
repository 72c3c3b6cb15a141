//! Contour tracing: joins a floor's boundary edges into simplified polylines.

use bevy::math::DVec2;
use bevy::prelude::*;

use super::edges::BoundaryEdge;
use crate::space::nav::bake::{
    clipping::{area, nearest_on},
    offset::Chain,
};

/// An edge is joined to another edge that begins within this many metres of its end.
const JOIN_DISTANCE: f64 = 0.008;
/// A corner is dropped if it is within this many metres of the simplified line.
const SIMPLIFY_ERROR: f64 = 0.004;

pub(crate) fn join(ends: &[BoundaryEdge]) -> Vec<Chain> {
    let mut starts = Vec::from_iter(0..ends.len());
    starts.sort_by(|&a, &b| ends[a].from.x.total_cmp(&ends[b].from.x));
    let (mut next, mut is_taken) = (vec![None; ends.len()], vec![false; ends.len()]);
    for (index, end) in ends.iter().enumerate() {
        let first = starts.partition_point(|&other| ends[other].from.x < end.to.x - JOIN_DISTANCE);
        let near = starts[first..]
            .iter()
            .take_while(|&&other| ends[other].from.x <= end.to.x + JOIN_DISTANCE);
        let gap = |other: usize| ends[other].from.xz().distance(end.to.xz());
        let near = near
            .copied()
            .filter(|&other| other != index && !is_taken[other] && gap(other) <= JOIN_DISTANCE);
        next[index] = near.min_by(|&a, &b| gap(a).total_cmp(&gap(b)));
        next[index].inspect(|&other| is_taken[other] = true);
    }

    // Open polylines first. What is left forms loops.
    let (mut chains, mut is_used) = (Vec::new(), vec![false; ends.len()]);
    let heads = (0..ends.len()).filter(|&index| !is_taken[index]);
    for first in heads.chain(0..ends.len()) {
        let (mut corners, mut is_level, mut at) = (Vec::new(), true, Some(first));
        while let Some(index) = at.filter(|&index| !std::mem::replace(&mut is_used[index], true)) {
            is_level &= (ends[index].from.y - ends[first].from.y).abs() < 0.05;
            corners.push(ends[index].from.xz());
            at = next[index];
            corners.extend(at.is_none().then(|| ends[index].to.xz()));
        }
        if corners.is_empty() {
            continue;
        }
        chains.extend(if at.is_none() {
            Chain::open(simplified(&corners))
        } else {
            closed(corners, is_level)
        });
    }
    chains
}

/// Makes a chain from a loop. A level loop round an obstacle encloses none of this floor, so it is filled.
fn closed(mut corners: Vec<DVec2>, is_level: bool) -> Option<Chain> {
    // An extreme point is a true corner, so simplification may start from it.
    let rank = |index: &usize| corners[*index].dot(DVec2::new(1.0, 0.37));
    let least = (0..corners.len()).min_by(|a, b| rank(a).total_cmp(&rank(b)))?;
    corners.rotate_left(least);
    corners.push(corners[0]);
    let mut corners = simplified(&corners);
    if is_level && area(&corners) < 0.0 {
        corners.reverse();
        Chain::filled(corners)
    } else {
        Chain::closed(corners)
    }
}

/// Douglas-Peucker simplification.
fn simplified(line: &[DVec2]) -> Vec<DVec2> {
    let (mut kept, mut open) = (vec![line[0]], vec![(0, line.len() - 1)]);
    while let Some((first, last)) = open.pop() {
        let gap =
            |index: usize| nearest_on(line[first], line[last], line[index]).distance(line[index]);
        let gaps = (first + 1..last).map(|index| (gap(index), index));
        let furthest = gaps.max_by(|(a, _), (b, _)| a.total_cmp(b));
        match furthest.filter(|&(gap, _)| gap > SIMPLIFY_ERROR) {
            Some((_, index)) => open.extend([(index, last), (first, index)]),
            None => kept.push(line[last]),
        }
    }
    kept
}
