//! The sides of every solid in a grid index: sight lines, and sliding along walls.

use bevy::prelude::*;
use serde::Serialize;

use super::{
    cells::{Buckets, Cells},
    lattice::Lattice,
    obstacle::corners,
    solid::{Solid, clip, nearest_on, sides},
};
use crate::sim::Point;

/// One side of a solid. The solid is on its left.
#[derive(Clone, Copy, Debug)]
struct Side {
    a: Vec2,
    b: Vec2,
    solid: u32,
}

impl Side {
    fn faces(&self, at: Vec2) -> bool {
        (self.b - self.a).perp_dot(at - self.a) <= 0.0
    }

    /// The share of the way from `from` to `to` at which this side is crossed.
    fn crossing(&self, from: Vec2, to: Vec2) -> Option<f32> {
        let (ray, side) = (to - from, self.b - self.a);
        let across = ray.perp_dot(side);
        let share = (self.a - from).perp_dot(side) / across;
        let along = (self.a - from).perp_dot(ray) / across;
        // A little past each end, so that nothing slips between two sides at their corner.
        ((0.0..=1.0).contains(&share) && (-1e-5..=1.0 + 1e-5).contains(&along)).then_some(share)
    }
}

/// The level's geometry at one moment. It is rebuilt whole, and never edited.
#[derive(Serialize, Debug, Default)]
pub(crate) struct Walls {
    solids: Vec<Solid>,
    bounds: Option<Rect>,
    #[serde(skip)]
    cells: Cells,
    #[serde(skip)]
    sides: Buckets<Side>,
    /// The solids whose bounding box touches each cell.
    #[serde(skip)]
    insides: Buckets<u32>,
    #[serde(skip)]
    pub(super) lattice: Lattice,
}

impl Walls {
    pub(super) fn new(mut solids: Vec<Solid>, bounds: Option<Rect>) -> Self {
        solids.sort_by(Solid::order);
        let boxes = solids.iter().map(|solid| solid.bounds).chain(bounds);
        let Some(area) = boxes.reduce(|a, b| a.union(b)) else {
            return Self::default();
        };
        let cells = Cells::new(area.inflate(0.25), 2.0);
        let (mut all_sides, mut insides) = (Vec::new(), Vec::new());
        for (index, solid) in (0..).zip(&solids) {
            for (a, b) in sides(&solid.outline) {
                let near = cells.touching(Rect::from_corners(a, b).inflate(0.01));
                let crossed =
                    near.filter(|&c| clip(cells.area_of(c).inflate(0.01), a, b).is_some());
                all_sides.extend(crossed.map(|cell| (cell, Side { a, b, solid: index })));
            }
            insides.extend(cells.touching(solid.bounds).map(|cell| (cell, index)));
        }
        Self {
            sides: Buckets::new(&cells, &all_sides),
            insides: Buckets::new(&cells, &insides),
            solids,
            bounds,
            cells,
            lattice: default(),
        }
    }

    #[cfg(feature = "navmesh")]
    pub(super) fn solids(&self) -> &[Solid] {
        &self.solids
    }

    /// The ground that NPCs keep to, if the level has an edge.
    #[cfg(feature = "navmesh")]
    pub fn bounds(&self) -> Option<Rect> {
        self.bounds
    }

    /// The indices of the solids whose bounding box touches `area`, in order.
    #[cfg(feature = "navmesh")]
    pub(super) fn solids_in(&self, area: Rect) -> Vec<usize> {
        let near = self.cells.touching(area).flat_map(|c| self.insides.get(c));
        let mut near: Vec<_> = near.map(|&solid| solid as usize).collect();
        near.sort_unstable();
        near.dedup();
        near.retain(|&solid| !self.solids[solid].bounds.intersect(area).is_empty());
        near
    }

    /// The share of the way along a sight line at which it is first blocked.
    pub fn sight_hit(&self, from: Point, to: Point) -> Option<f32> {
        self.first_hit(from.ground, to.ground, |side, share| {
            let solid = &self.solids[side.solid as usize];
            solid.blocks.sight() && solid.span.contains(from.height.lerp(to.height, share))
        })
    }

    pub fn can_see(&self, from: Point, to: Point) -> bool {
        self.sight_hit(from, to).is_none()
    }

    /// Whether a walk in a straight line runs into the outside of a wall.
    pub fn blocks_walk(&self, from: Vec2, to: Vec2) -> bool {
        let stops = |side: &Side, _| self.stops_movement(side) && side.faces(from);
        self.first_hit(from, to, stops).is_some()
    }

    /// Whether a circle can move in a straight line, judged by its middle and its two flanks.
    pub fn is_lane_clear(&self, from: Vec2, to: Vec2, radius: f32) -> bool {
        let flank = (to - from).normalize_or_zero().perp() * radius;
        [Vec2::ZERO, flank, -flank]
            .iter()
            .all(|&offset| !self.blocks_walk(from + offset, to + offset))
    }

    /// Whether a point is inside something that blocks movement, or out of bounds.
    pub fn is_inside(&self, at: Vec2) -> bool {
        let mut near = self.insides.get(self.cells.at(at)).iter();
        self.bounds.is_some_and(|bounds| !bounds.contains(at))
            || near.any(|&solid| {
                let solid = &self.solids[solid as usize];
                solid.blocks.movement() && solid.contains(at)
            })
    }

    /// The nearest point within `reach` on a wall that faces `at`.
    ///
    /// Walls have one face, so an NPC that an obstacle lands on can walk out of it.
    pub fn nearest_wall(&self, at: Vec2, reach: f32) -> Option<Vec2> {
        let mut nearest = (reach * reach, None);
        let mut consider = |point: Vec2| {
            if point.distance_squared(at) < nearest.0 {
                nearest = (point.distance_squared(at), Some(point));
            }
        };
        for cell in self
            .cells
            .touching(Rect::from_center_half_size(at, Vec2::splat(reach)))
        {
            for side in self.sides.get(cell) {
                if side.faces(at) && self.stops_movement(side) {
                    consider(nearest_on(side.a, side.b, at));
                }
            }
        }
        if let Some(bounds) = self.bounds
            && bounds.contains(at)
            && !bounds.inflate(-reach).contains(at)
        {
            sides(&corners(bounds)).for_each(|(a, b)| consider(nearest_on(a, b, at)));
        }
        nearest.1
    }

    /// Moves a circle by `step`, sliding along walls and never through one.
    pub fn slide(&self, from: Vec2, step: Vec2, radius: f32) -> Vec2 {
        let strides = (step.length() / (radius * 0.8)).ceil().clamp(1.0, 256.0);
        let mut at = from;
        for _ in 0..strides as u32 {
            let mut next = at + step / strides;
            let mut pushes = 0;
            while pushes < 4
                && let Some(wall) = self.nearest_wall(next, radius - 1e-3)
            {
                next = wall + (next - wall).normalize_or_zero() * radius;
                pushes += 1;
            }
            // In a narrow wedge one wall can push it through the other.
            let doubtful = pushes > 0 || strides == 256.0;
            let leaves = self
                .bounds
                .is_some_and(|b| b.contains(at) && !b.contains(next));
            if leaves || (doubtful && self.blocks_walk(at, next)) {
                break;
            }
            at = next;
        }
        at
    }

    fn stops_movement(&self, side: &Side) -> bool {
        self.solids[side.solid as usize].blocks.movement()
    }

    /// Walks the cells along a segment, nearest first, until one holds a side that `stops` it.
    fn first_hit(&self, from: Vec2, to: Vec2, stops: impl Fn(&Side, f32) -> bool) -> Option<f32> {
        if self.solids.is_empty() {
            return None;
        }
        let (enter, leave) = clip(self.cells.area, from, to)?;
        let ray = to - from;
        let mut cell = self.cells.at(from + ray * enter);
        let ahead = ray.cmpgt(Vec2::ZERO);
        let step = IVec2::select(ahead, IVec2::ONE, IVec2::NEG_ONE);
        let first = self.cells.area_of(cell);
        let border = (Vec2::select(ahead, first.max, first.min) - from) / ray;
        let mut border = Vec2::select(ray.cmpeq(Vec2::ZERO), Vec2::INFINITY, border);
        let mut hit = f32::INFINITY;
        loop {
            for side in self.sides.get(cell) {
                if let Some(share) = side.crossing(from, to)
                    && share < hit
                    && stops(side, share)
                {
                    hit = share;
                }
            }
            let axis = usize::from(border.y < border.x);
            cell[axis] += step[axis];
            if border[axis] > hit.min(leave) || !(0..self.cells.count[axis]).contains(&cell[axis]) {
                return hit.is_finite().then_some(hit);
            }
            border[axis] += self.cells.size / ray[axis].abs();
        }
    }
}
