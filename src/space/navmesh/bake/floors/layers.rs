//! Dividing a tile until, in each part, connected floors do not lie over each other.
//!
//! Each can then be treated as flat ground. Only the ground around a stair or a ramp is divided.

use bevy::math::DVec2;
use bevy::prelude::*;

use super::{
    CRACK, Limits,
    edges::{Edges, End},
    exposed::Pieces,
};
use crate::space::{
    chunks::touches,
    disjoint_sets::DisjointSets,
    navmesh::bake::{
        Bake,
        clipping::{area, nearest_on, overlap, within},
    },
};

/// A cell is not divided below this many metres a side.
const SMALLEST: f32 = 0.5;

/// Connected floor in one cell.
pub(super) struct Layer {
    pub cell: Rect,
    pub pieces: Vec<u32>,
    /// The walls and ledges that bear on it.
    pub ends: Vec<End>,
    /// Whether those are all the ends of its floor, and no other's.
    pub is_whole: bool,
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

pub(super) fn divide(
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
                self.add(cell, &group, &group, None);
            } else if cell.size().max_element() > SMALLEST * 1.5 {
                let (axis, mut halves) = (cell.size().max_position(), [cell; 2]);
                let middle = (cell.center()[axis] * 16.0).round() / 16.0;
                (halves[0].max[axis], halves[1].min[axis]) = (middle, middle);
                halves
                    .into_iter()
                    .for_each(|half| self.divide(half, &group));
            } else {
                // A wide agent reaches both the top and the foot of a stair, so heights must tell them apart.
                for own in self.groups(&group, cell) {
                    let volumes = own.iter().map(|&index| &self.pieces.all[index as usize]);
                    let heights = volumes.map(|piece| piece.plane.height(cell.center().as_dvec2()));
                    self.add(
                        cell,
                        &own,
                        &group,
                        Some(heights.sum::<f64>() / own.len() as f64),
                    );
                }
            }
        }
    }

    /// Adds a layer with the ends of a group, or with those of them that are near a height.
    fn add(&mut self, cell: Rect, own: &[u32], group: &[u32], height: Option<f64>) {
        let (window, middle) = (cell.inflate(self.window), cell.center().as_dvec2());
        let bears_on_it = |end: &&End| {
            let (from, to) = (end.from.xz(), end.to.xz());
            let is_level = |height: f64| {
                let share = nearest_on(from, to, middle).distance(from) / from.distance(to);
                (end.from.lerp(end.to, share).y - height).abs() < self.limits.headroom * 0.75
            };
            touches(Rect::from_corners(from.as_vec2(), to.as_vec2()), window)
                && height.is_none_or(is_level)
        };
        let ends = group.iter().flat_map(|&index| self.edges.ends_of(index));
        self.layers.push(Layer {
            cell,
            pieces: self.near(own, cell).collect(),
            ends: ends.filter(bears_on_it).copied().collect(),
            is_whole: height.is_none(),
        });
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
