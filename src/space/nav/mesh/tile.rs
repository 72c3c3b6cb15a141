//! One navmesh tile: its polygons with the doors cut in, and a grid index for point queries.

use std::sync::Arc;

use bevy::prelude::*;

use super::doorways::cut_doorways;
use super::source::{DOOR_REACH, NavSource};
use crate::space::geometry::cells::{Buckets, Cells};
use crate::space::nav::bake::baked_tile::{BakedTile, Edge};
use crate::space::nav::bake::{BakeInput, detail_mesh::nearest_on_outline};
use crate::space::{geometry::solid::sides, level::passages::Passage, nav::access::Gate};

#[derive(Debug)]
pub(crate) struct Tile {
    pub baked: BakedTile,
    pub gates: Vec<Arc<Gate>>,
    /// The sides that lie on the tile's border.
    pub border: Vec<Edge>,
    cells: Cells,
    near: Buckets<u32>,
}

impl Tile {
    pub fn new(source: &NavSource, area: Rect, radius: f32) -> Self {
        let mut baked = source
            .library
            .load_or_bake(&BakeInput::new(source, area, radius));
        let doors = source.walls.passages_in(area.inflate(radius + DOOR_REACH));
        let doors = doors.filter_map(|passage| match *passage {
            Passage::Doorway { id, posts, span } => {
                Some((id, posts, span.floors(source.tuning.headroom)))
            }
            Passage::Link { .. } => None,
        });
        let gates = cut_doorways(&mut baked, doors, radius, source.side);
        let per_side = (baked.faces.len() as f32).sqrt().ceil().max(1.0);
        let cells = Cells::new(area, area.size().max_element() / (per_side - 0.01));
        let (mut near, mut border) = (Vec::new(), Vec::new());
        let inner = area.inflate(-2e-3);
        for (polygon, face) in (0..).zip(&baked.faces) {
            let corners = face.outline.iter();
            let bounds = corners.fold(Rect::EMPTY, |rect, &at| rect.union_point(at));
            near.extend(cells.touching(bounds).map(|cell| (cell, polygon)));
            let is_on_border = |&(a, b): &(Vec2, Vec2)| {
                a.max(b).cmple(inner.min).any() || a.min(b).cmpge(inner.max).any()
            };
            let edges = sides(&face.outline).filter(is_on_border);
            border.extend(edges.map(|(a, b)| Edge { polygon, a, b }));
        }
        Self {
            gates: gates.into_iter().map(Arc::new).collect(),
            near: Buckets::new(&cells, &near),
            baked,
            border,
            cells,
        }
    }

    #[inline]
    pub fn outline(&self, polygon: u32) -> &[Vec2] {
        &self.baked.faces[polygon as usize].outline
    }

    /// The polygons that hold a point, on any floor.
    #[inline]
    pub fn over(&self, at: Vec2) -> impl Iterator<Item = u32> {
        let near = self.near.get(self.cells.at(at)).iter().copied();
        near.filter(move |&polygon| self.contains(polygon, at))
    }

    /// The polygons that may touch an area, possibly with duplicates.
    pub fn touching(&self, area: Rect) -> impl Iterator<Item = u32> {
        let cells = self.cells.touching(area);
        cells.flat_map(|cell| self.near.get(cell)).copied()
    }

    #[inline]
    pub fn contains(&self, polygon: u32, at: Vec2) -> bool {
        // Testing every side is faster than mispredicting which one ends the loop.
        let outline = self.outline(polygon);
        let (mut a, mut is_inside) = (outline.last().copied().unwrap_or(at), true);
        for &b in outline {
            is_inside &= (b - a).perp_dot(at - a) >= 0.0;
            a = b;
        }
        is_inside
    }

    pub fn nearest_in(&self, polygon: u32, at: Vec2) -> Vec2 {
        match self.contains(polygon, at) {
            true => at,
            false => nearest_on_outline(self.outline(polygon), at),
        }
    }
}
