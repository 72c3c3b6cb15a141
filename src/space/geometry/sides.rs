//! The sides of the solids of one chunk, in a grid index.

use std::sync::Arc;

use bevy::prelude::*;

use super::{
    cells::{Buckets, Cells},
    chunks::Shape,
    solid::{Solid, clip, sides},
};

/// One side of a solid. The solid is on its left.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Side {
    pub a: Vec2,
    pub b: Vec2,
    /// The index of the side's solid in the chunk.
    pub solid: u32,
}

impl Side {
    #[inline]
    pub fn faces(&self, at: Vec2) -> bool {
        (self.b - self.a).perp_dot(at - self.a) <= 0.0
    }

    /// The fraction of the way from `from` to `to` at which this side is crossed.
    #[inline]
    pub fn crossing(&self, from: Vec2, to: Vec2) -> Option<f32> {
        let (ray, side) = (to - from, self.b - self.a);
        let across = ray.perp_dot(side);
        let fraction = (self.a - from).perp_dot(side) / across;
        let along = (self.a - from).perp_dot(ray) / across;
        let is_on_ray = (0.0..=1.0).contains(&fraction);
        // Extend the side slightly past each end, so that no ray slips between two sides at their corner.
        (is_on_ray & (-1e-5..=1.0 + 1e-5).contains(&along)).then_some(fraction)
    }
}

#[derive(Debug)]
pub(crate) struct SideIndex {
    pub cells: Cells,
    pub sides: Buckets<Side>,
    /// The solids whose bounding box touches each cell.
    pub insides: Buckets<u32>,
}

impl Shape for Solid {
    type Index = SideIndex;

    fn bounds(&self) -> Rect {
        self.bounds
    }

    fn digest(&self) -> u64 {
        self.digest
    }

    fn index(solids: &[Arc<Self>], area: Rect) -> SideIndex {
        // Just over an eighth, so that there are eight cells a side and not nine.
        let cells = Cells::new(area, area.size().max_element() / 7.999);
        let (mut all, mut insides) = (Vec::new(), Vec::new());
        for (index, solid) in (0..).zip(solids) {
            for (a, b) in sides(&solid.outline) {
                let near = cells.touching(Rect::from_corners(a, b).inflate(0.01));
                let crosses =
                    |&cell: &IVec2| clip(cells.area_of(cell).inflate(0.01), a, b).is_some();
                let side = Side { a, b, solid: index };
                all.extend(near.filter(crosses).map(|cell| (cell, side)));
            }
            insides.extend(cells.touching(solid.bounds).map(|cell| (cell, index)));
        }
        SideIndex {
            sides: Buckets::new(&cells, &all),
            insides: Buckets::new(&cells, &insides),
            cells,
        }
    }
}
