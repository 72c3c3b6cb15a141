//! Dividing a tile until, in each part, connected floors do not lie over each other.
//!
//! Each can then be treated as flat ground. Only the ground around a stair or a ramp is divided.

use std::{cmp::Reverse, collections::BinaryHeap};

use bevy::math::DVec2;
use bevy::prelude::*;

use super::{
    CRACK, Limits,
    edges::{Edges, End},
    exposed::Pieces,
};
use crate::space::{
    geometry::{chunks::touches, disjoint_sets::DisjointSets},
    nav::bake::{
        Bake,
        clipping::{Polygon, area, overlap, within},
    },
};

/// A cell is not divided below this many metres a side.
const SMALLEST: f32 = 0.5;

/// Connected floor in one cell.
pub(crate) struct Layer {
    pub cell: Rect,
    pub pieces: Vec<u32>,
    /// The walls and ledges that bear on it.
    pub ends: Vec<End>,
}

struct Division<'a> {
    pieces: &'a Pieces,
    edges: &'a Edges,
    limits: Limits,
    /// How far beyond a cell an end bears on it, in metres.
    reach: f32,
    /// How far beyond a cell an end may decide the shape of a corner.
    window: f32,
    /// An agent cannot stand on fewer square metres than this, however they are cracked.
    least_area: f64,
    layers: Vec<Layer>,
}

pub(crate) fn divide(
    bake: &Bake,
    (pieces, edges): (&Pieces, &Edges),
    limits: Limits,
) -> Vec<Layer> {
    let mut division = Division {
        pieces,
        edges,
        limits,
        reach: bake.radius * 1.45,
        window: bake.radius * 3.0,
        least_area: f64::from(bake.radius * bake.radius),
        layers: Vec::new(),
    };
    division.divide(bake.area, &Vec::from_iter(0..pieces.all.len() as u32));
    division.layers
}

impl Division<'_> {
    fn divide(&mut self, cell: Rect, pieces: &[u32]) {
        let around = cell.inflate(self.reach);
        for group in self.groups(pieces, around) {
            let outlines = group
                .iter()
                .map(|&index| &self.pieces.all[index as usize].outline);
            let is_too_small = outlines.map(|outline| area(outline)).sum::<f64>() < self.least_area;
            if is_too_small || self.near(&group, cell).next().is_none() {
                continue;
            }
            if !self.overlaps_itself(&group, around) {
                self.add(cell, &group, &group);
            } else if cell.size().max_element() > SMALLEST * 1.5 {
                let (axis, mut halves) = (cell.size().max_position(), [cell; 2]);
                let middle = (cell.center()[axis] * 16.0).round() / 16.0;
                (halves[0].max[axis], halves[1].min[axis]) = (middle, middle);
                halves
                    .into_iter()
                    .for_each(|half| self.divide(half, &group));
            } else {
                for own in self.groups(&group, cell) {
                    self.add(cell, &own, &self.nearest_sheet(&own, &group, cell));
                }
            }
        }
    }

    /// Adds a layer of some pieces, with the ends of those around them.
    fn add(&mut self, cell: Rect, own: &[u32], around: &[u32]) {
        let window = cell.inflate(self.window);
        let is_near = |end: &&End| {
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
    /// pieces that lie over each other, this keeps the one that is the shorter walk from the cell.
    fn nearest_sheet(&self, own: &[u32], group: &[u32], cell: Rect) -> Vec<u32> {
        let bounds = cell.inflate(self.reach + CRACK as f32);
        let outline = |index: u32| {
            within(
                self.pieces.all[index as usize].outline.clone(),
                bounds,
                |at: DVec2| at,
            )
        };
        let mut places = vec![cell.center()];
        // Distances are not negative, so their bits sort as they do.
        let mut open = BinaryHeap::from_iter(own.iter().map(|&index| Reverse((0, index, 0))));
        let (mut seen, mut sheet, mut outlines) =
            (vec![false; group.len()], Vec::new(), Vec::new());
        while let Some(Reverse((walked, index, place))) = open.pop() {
            let is_new = group
                .binary_search(&index)
                .is_ok_and(|at| !std::mem::replace(&mut seen[at], true));
            let Some(part) = is_new
                .then(|| outline(index))
                .filter(|part| part.len() >= 3)
            else {
                continue;
            };
            if !own.contains(&index)
                && outlines
                    .iter()
                    .any(|other: &Polygon<_>| overlap(other, &part))
            {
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

    /// Those of some pieces that are in an area, or a crack away from it.
    fn near(&self, pieces: &[u32], bounds: Rect) -> impl Iterator<Item = u32> {
        let bounds = bounds.inflate(CRACK as f32 + 0.01);
        let is_near = move |&index: &u32| {
            let piece = &self.pieces.all[index as usize];
            let is_inside = bounds.contains(piece.bounds.min) && bounds.contains(piece.bounds.max);
            is_inside
                || (touches(piece.bounds, bounds)
                    && !within(piece.outline.clone(), bounds, |at: DVec2| at).is_empty())
        };
        pieces.iter().copied().filter(is_near)
    }

    /// The sets of some pieces that are connected within an area. All lists are in order.
    fn groups(&self, pieces: &[u32], bounds: Rect) -> Vec<Vec<u32>> {
        let pieces = Vec::from_iter(self.near(pieces, bounds));
        let mut sets = DisjointSets::new(pieces.len());
        for (own, &index) in (0..).zip(&pieces) {
            for contact in self.edges.contacts_of(index) {
                if touches(contact.bounds, bounds.inflate(CRACK as f32))
                    && let Ok(other) = pieces.binary_search(&contact.piece)
                {
                    sets.join(own, other as u32);
                }
            }
        }
        let mut sorted = Vec::from_iter(
            (0..)
                .zip(pieces)
                .map(|(own, index)| (sets.root(own), index)),
        );
        sorted.sort_unstable();
        let groups = sorted.chunk_by(|a, b| a.0 == b.0);
        groups
            .map(|group| group.iter().map(|member| member.1).collect())
            .collect()
    }

    fn overlaps_itself(&self, group: &[u32], bounds: Rect) -> bool {
        let pieces = group.iter().map(|&index| &self.pieces.all[index as usize]);
        let top = pieces
            .clone()
            .map(|piece| piece.volume.max.y)
            .fold(f32::MIN, f32::max);
        let headroom = self.limits.headroom as f32 * 0.99;
        pieces
            .filter(|piece| piece.volume.min.y + headroom < top)
            .any(|piece| {
                let (mut above, mut found) = (piece.volume, false);
                (above.min.y, above.max.y) = (above.min.y + headroom, top);
                let outline = within(piece.outline.clone(), bounds, |at: DVec2| at);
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
