//! Layer partitioning: halves a tile until no connected floor overlaps itself within one cell.
//!
//! Each layer can then be treated as flat ground. Only the ground around a stair or a ramp is divided.

use std::{cmp::Reverse, collections::BTreeMap, collections::BinaryHeap};

use bevy::prelude::*;

use super::{
    Limits, MAX_CRACK,
    edges::{BoundaryEdge, Edges},
    exposed::Pieces,
};
use crate::space::geometry::{chunks::touches, disjoint_sets::DisjointSets};
use crate::space::nav::bake::BakeInput;
use crate::space::nav::bake::clipping::{Polygon, area, overlap};

/// A cell is not divided below this many metres a side.
const MIN_CELL_SIDE: f32 = 0.5;

/// Connected floor in one cell.
pub(crate) struct Layer {
    pub cell: Rect,
    pub pieces: Vec<u32>,
    /// The walls and ledges that affect it.
    pub ends: Vec<BoundaryEdge>,
}

struct Partitioner<'a> {
    pieces: &'a Pieces,
    edges: &'a Edges,
    limits: Limits,
    /// How far beyond a cell a boundary edge affects it, in metres.
    reach: f32,
    /// How far beyond a cell a boundary edge may decide the shape of a corner.
    window: f32,
    /// The smallest floor area that an agent can stand on, cracks included, in square metres.
    min_area: f64,
    layers: Vec<Layer>,
}

pub(crate) fn divide(
    bake: &BakeInput,
    pieces: &Pieces,
    edges: &Edges,
    limits: Limits,
) -> Vec<Layer> {
    let mut partitioner = Partitioner {
        pieces,
        edges,
        limits,
        reach: bake.radius * 1.45,
        window: bake.radius * 3.0,
        min_area: f64::from(bake.radius * bake.radius),
        layers: Vec::new(),
    };
    partitioner.divide(bake.area, &Vec::from_iter(0..pieces.all.len() as u32));
    partitioner.layers
}

impl Partitioner<'_> {
    fn divide(&mut self, cell: Rect, pieces: &[u32]) {
        let around = cell.inflate(self.reach);
        for group in self.groups(pieces, around) {
            let area = |&index: &u32| area(&self.pieces.get(index).outline);
            let is_too_small = group.iter().map(area).sum::<f64>() < self.min_area;
            if is_too_small || self.near(&group, cell).next().is_none() {
                continue;
            }
            if !self.overlaps_itself(&group, around) {
                self.add(cell, &group, &group);
            } else if cell.size().max_element() > MIN_CELL_SIDE * 1.5 {
                let (axis, mut halves) = (cell.size().max_position(), [cell; 2]);
                let middle = (cell.center()[axis] * 16.0).round() / 16.0;
                (halves[0].max[axis], halves[1].min[axis]) = (middle, middle);
                for half in halves {
                    self.divide(half, &group);
                }
            } else {
                for own in self.groups(&group, cell) {
                    self.add(cell, &own, &self.nearest_sheet(&own, &group, cell));
                }
            }
        }
    }

    /// Adds a layer made of the pieces `own`, with the nearby boundary edges of the pieces `around`.
    fn add(&mut self, cell: Rect, own: &[u32], around: &[u32]) {
        let window = cell.inflate(self.window);
        let is_near = |end: &&BoundaryEdge| {
            let [from, to] = [end.from, end.to].map(|at| at.xz().as_vec2());
            touches(Rect::from_corners(from, to), window)
        };
        let ends = around.iter().flat_map(|&index| self.edges.ends_of(index));
        self.layers.push(Layer {
            cell,
            pieces: self.near(own, cell).collect(),
            ends: ends.filter(is_near).copied().collect(),
        });
    }

    /// From a cell on a steep stair an agent reaches both the floor under it and the steps above. Of
    /// pieces that lie over each other, this keeps the one that is the shorter walk from the cell (Dijkstra).
    fn nearest_sheet(&self, own: &[u32], group: &[u32], cell: Rect) -> Vec<u32> {
        let bounds = cell.inflate(self.reach + MAX_CRACK as f32);

        let mut places = vec![cell.center()];
        // Non-negative floats sort in the same order as their bits.
        let mut open = BinaryHeap::from_iter(own.iter().map(|&index| Reverse((0, index, 0))));
        let mut seen = vec![false; group.len()];
        let (mut sheet, mut outlines) = (Vec::new(), Vec::<Polygon<_>>::new());
        while let Some(Reverse((walked, index, place))) = open.pop() {
            let member = group.binary_search(&index);
            if !member.is_ok_and(|at| !std::mem::replace(&mut seen[at], true)) {
                continue;
            }
            let part = self.pieces.get(index).clipped_to(bounds);
            let is_hidden = || outlines.iter().any(|other| overlap(other, &part));
            if part.len() < 3 || (!own.contains(&index) && is_hidden()) {
                continue;
            }
            outlines.push(part);
            sheet.push(index);
            for contact in self.edges.contacts_of(index) {
                let there = places[place].clamp(contact.bounds.min, contact.bounds.max);
                let walked = f32::from_bits(walked) + there.distance(places[place]);
                open.push(Reverse((walked.to_bits(), contact.piece, places.len())));
                places.push(there);
            }
        }
        sheet.sort_unstable();
        sheet
    }

    /// The pieces that are in an area, or within a crack's width of it.
    fn near(&self, pieces: &[u32], bounds: Rect) -> impl Iterator<Item = u32> {
        let bounds = bounds.inflate(MAX_CRACK as f32 + 0.01);
        let is_near = move |&index: &u32| {
            let piece = self.pieces.get(index);
            let is_inside = bounds.contains(piece.bounds.min) && bounds.contains(piece.bounds.max);
            is_inside || (touches(piece.bounds, bounds) && !piece.clipped_to(bounds).is_empty())
        };
        pieces.iter().copied().filter(is_near)
    }

    /// The connected components of some pieces within an area. All lists are sorted.
    fn groups(&self, pieces: &[u32], bounds: Rect) -> Vec<Vec<u32>> {
        let pieces = Vec::from_iter(self.near(pieces, bounds));
        let mut sets = DisjointSets::new(pieces.len());
        for (own, &index) in (0..).zip(&pieces) {
            for contact in self.edges.contacts_of(index) {
                if touches(contact.bounds, bounds.inflate(MAX_CRACK as f32))
                    && let Ok(other) = pieces.binary_search(&contact.piece)
                {
                    sets.join(own, other as u32);
                }
            }
        }
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for (own, index) in (0..).zip(pieces) {
            groups.entry(sets.root(own)).or_default().push(index);
        }
        groups.into_values().collect()
    }

    fn overlaps_itself(&self, group: &[u32], bounds: Rect) -> bool {
        let pieces = group.iter().map(|&index| self.pieces.get(index));
        let tops = pieces.clone().map(|piece| piece.volume.max.y);
        let top = tops.fold(f32::MIN, f32::max);
        let headroom = self.limits.headroom as f32 * 0.99;
        let mut low = pieces.filter(|piece| piece.volume.min.y + headroom < top);
        low.any(|piece| {
            let (mut above, mut found) = (piece.volume, false);
            (above.min.y, above.max.y) = (above.min.y + headroom, top);
            let outline = piece.clipped_to(bounds);
            self.pieces.each_in(&above, |index, other| {
                found = found
                    || (outline.len() >= 3
                        && !std::ptr::eq(other, piece)
                        && group.binary_search(&index).is_ok()
                        && overlap(&outline, &other.outline));
            });
            found
        })
    }
}
