//! The triangles of a 3D level in a grid index, and lines through them.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Blocks,
    cells::{Buckets, Cells},
};
use crate::sim::Point;

/// In metres, with Y up.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
pub(super) struct Triangle {
    pub corners: [Vec3; 3],
    pub blocks: Blocks,
}

impl Triangle {
    pub fn bounds(&self) -> Rect {
        self.corners
            .iter()
            .fold(Rect::EMPTY, |all, at| all.union_point(at.xz()))
    }

    fn bits(&self) -> ([[u32; 3]; 3], u8) {
        (
            self.corners.map(|at| at.to_array().map(f32::to_bits)),
            self.blocks as u8,
        )
    }

    /// The share of a ray at which it meets either face.
    fn crossing(&self, from: Vec3, ray: Vec3) -> Option<f32> {
        /// A little past each edge, so that nothing slips between two triangles.
        const SEAM: f32 = 1e-5;
        let [a, b, c] = self.corners;
        let (ab, ac, start) = (b - a, c - a, from - a);
        let (across, swept) = (ray.cross(ac), start.cross(ab));
        let scale = ab.dot(across).recip();
        let (u, v, share) = (
            start.dot(across) * scale,
            ray.dot(swept) * scale,
            ac.dot(swept) * scale,
        );
        (u >= -SEAM && v >= -SEAM && u + v <= 1.0 + SEAM && (0.0..=1.0).contains(&share))
            .then_some(share)
    }
}

#[derive(Debug, Default)]
pub(super) struct Triangles {
    /// Tells one set from another.
    pub digest: u64,
    /// Whether any stops movement.
    pub has_floors: bool,

    pub all: Vec<Triangle>,

    cells: Cells,

    near: Buckets<u32>,
}

impl Triangles {
    pub fn new(mut all: Vec<Triangle>) -> Self {
        all.sort_by_cached_key(Triangle::bits);
        let Some(area) = all.iter().map(Triangle::bounds).reduce(|a, b| a.union(b)) else {
            return Self::default();
        };
        let cells = Cells::new(area.inflate(0.25), 2.0);
        let (mut near, mut bytes) = (Vec::new(), Vec::new());
        for (index, triangle) in (0..).zip(&all) {
            near.extend(
                cells
                    .touching(triangle.bounds().inflate(0.01))
                    .map(|cell| (cell, index)),
            );
            let (corners, blocks) = triangle.bits();
            bytes.extend(
                corners
                    .as_flattened()
                    .iter()
                    .flat_map(|it| it.to_le_bytes())
                    .chain([blocks]),
            );
        }
        Self {
            digest: xxh3_64(&bytes),
            has_floors: all.iter().any(|it| it.blocks.movement()),
            near: Buckets::new(&cells, &near),
            all,
            cells,
        }
    }

    /// The share of the way along a line at which it first meets one that `stops` it.
    pub fn hit(&self, from: Point, to: Point, stops: fn(Blocks) -> bool) -> Option<f32> {
        if self.all.is_empty() {
            return None;
        }
        let (start, ray) = (Vec3::from(from), Vec3::from(to) - Vec3::from(from));
        self.cells.first_hit(from.ground, to.ground, |cell, hit| {
            let near = self
                .near
                .get(cell)
                .iter()
                .map(|&index| &self.all[index as usize]);
            near.filter(|it| stops(it.blocks))
                .filter_map(|it| it.crossing(start, ray))
                .fold(hit, f32::min)
        })
    }
}
