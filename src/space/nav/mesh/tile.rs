//! The walkable ground of one square of the level, with its doors, and an index of its polygons.

use std::sync::Arc;

use bevy::prelude::*;

use super::{
    doorways::cut_doorways,
    site::{DOOR_REACH, Site},
};
use crate::space::{
    geometry::{
        cells::{Buckets, Cells},
        solid::{nearest_on, sides},
    },
    level::passages::Passage,
    nav::{
        access::Gate,
        bake::{
            Bake,
            draft::{Draft, Edge},
        },
    },
};

#[derive(Debug)]
pub(crate) struct Tile {
    pub draft: Draft,
    pub gates: Vec<Arc<Gate>>,
    /// The sides that lie on the tile's border.
    pub border: Vec<Edge>,
    cells: Cells,
    near: Buckets<u32>,
}

impl Tile {
    pub fn new(site: &Site, area: Rect, radius: f32) -> Self {
        let mut draft = site.library.draft(&Bake::new(site, area, radius));
        let doors = site.walls.passages_in(area.inflate(radius + DOOR_REACH));
        let doors = doors.filter_map(|passage| match *passage {
            Passage::Doorway { id, posts, span } => {
                Some((id, posts, span.floors(site.tuning.headroom)))
            }
            Passage::Link { .. } => None,
        });
        let gates = cut_doorways(&mut draft, doors, (radius, site.side));
        let per_side = (draft.faces.len() as f32).sqrt().ceil().max(1.0);
        let cells = Cells::new(area, area.size().max_element() / (per_side - 0.01));
        let (mut near, mut border) = (Vec::new(), Vec::new());
        let inner = area.inflate(-2e-3);
        for (polygon, face) in (0..).zip(&draft.faces) {
            let bounds = face
                .outline
                .iter()
                .fold(Rect::EMPTY, |all, &at| all.union_point(at));
            near.extend(cells.touching(bounds).map(|cell| (cell, polygon)));
            let is_on_border = |&(a, b): &(Vec2, Vec2)| {
                a.max(b).cmple(inner.min).any() || a.min(b).cmpge(inner.max).any()
            };
            border.extend(
                sides(&face.outline)
                    .filter(is_on_border)
                    .map(|(a, b)| Edge { polygon, a, b }),
            );
        }
        Self {
            gates: gates.into_iter().map(Arc::new).collect(),
            near: Buckets::new(&cells, &near),
            draft,
            border,
            cells,
        }
    }

    #[inline]
    pub fn outline(&self, polygon: u32) -> &[Vec2] {
        &self.draft.faces[polygon as usize].outline
    }

    /// The polygons that hold a point, on any floor.
    pub fn over(&self, at: Vec2) -> impl Iterator<Item = u32> {
        let near = self.near.get(self.cells.at(at)).iter().copied();
        near.filter(move |&polygon| self.holds(polygon, at))
    }

    /// The polygons that may touch an area. One may come more than once.
    pub fn touching(&self, area: Rect) -> impl Iterator<Item = u32> {
        self.cells
            .touching(area)
            .flat_map(|cell| self.near.get(cell))
            .copied()
    }

    #[inline]
    pub fn holds(&self, polygon: u32, at: Vec2) -> bool {
        sides(self.outline(polygon)).all(|(a, b)| (b - a).perp_dot(at - a) >= 0.0)
    }

    pub fn nearest_in(&self, polygon: u32, at: Vec2) -> Vec2 {
        let rim = sides(self.outline(polygon)).map(|(a, b)| nearest_on(a, b, at));
        let nearest = || rim.min_by_key(|point| point.distance_squared(at).to_bits());
        (!self.holds(polygon, at))
            .then(nearest)
            .flatten()
            .unwrap_or(at)
    }
}
