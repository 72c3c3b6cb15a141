//! The sides of every solid in a grid index, the rest of the level's shape, and sight lines.

use std::{cell::Cell, sync::Arc};

use bevy::prelude::*;

use super::{
    Blocks,
    cells::{Buckets, Cells},
    lattice::Lattice,
    passages::{Gates, Passage},
    shadows::Shadows,
    solid::{Solid, clip, nearest_on, sides},
    triangles::Triangles,
};
use crate::sim::Point;

/// One side of a solid. The solid is on its left.
#[derive(Clone, Copy, Debug)]
pub(super) struct Side {
    pub a: Vec2,
    pub b: Vec2,
    pub solid: u32,
}

impl Side {
    pub fn faces(&self, at: Vec2) -> bool {
        (self.b - self.a).perp_dot(at - self.a) <= 0.0
    }

    /// The share of the way from `from` to `to` at which this side is crossed.
    pub fn crossing(&self, from: Vec2, to: Vec2) -> Option<f32> {
        let (ray, side) = (to - from, self.b - self.a);
        let across = ray.perp_dot(side);
        let share = (self.a - from).perp_dot(side) / across;
        let along = (self.a - from).perp_dot(ray) / across;
        // A little past each end, so that nothing slips between two sides at their corner.
        ((0.0..=1.0).contains(&share) && (-1e-5..=1.0 + 1e-5).contains(&along)).then_some(share)
    }
}

/// The level's geometry at one moment. It is rebuilt whole, and never edited.
#[derive(Debug, Default)]
pub(crate) struct Walls {
    pub(super) solids: Vec<Solid>,
    /// The ground that NPCs keep to, if the level has an edge.
    pub(super) bounds: Option<Rect>,
    pub(super) triangles: Arc<Triangles>,
    /// In the order of their ids.
    pub(super) passages: Vec<Passage>,

    pub(super) cells: Cells,

    pub(super) sides: Buckets<Side>,
    /// The solids whose bounding box touches each cell.
    pub(super) insides: Buckets<u32>,

    pub(super) lattice: Lattice,
    shadows: Shadows,
}

impl Walls {
    pub(super) fn new(
        mut solids: Vec<Solid>,
        bounds: Option<Rect>,
        triangles: Arc<Triangles>,
        mut passages: Vec<Passage>,
    ) -> Self {
        passages.sort_by_key(Passage::id);
        solids.sort_by(Solid::order);
        let boxes = solids.iter().map(|solid| solid.bounds).chain(bounds);
        let Some(area) = boxes.reduce(|a, b| a.union(b)) else {
            return Self {
                triangles,
                passages,
                ..default()
            };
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
            triangles,
            passages,
            cells,
            lattice: default(),
            shadows: Shadows::new(),
        }
    }

    pub(super) fn has_the_shape_of(&self, other: &Self) -> bool {
        (
            &self.solids,
            self.bounds,
            &self.passages,
            self.triangles.digest,
        ) == (
            &other.solids,
            other.bounds,
            &other.passages,
            other.triangles.digest,
        )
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
    pub(super) fn sight_hit(&self, from: Point, to: Point, gates: &Gates) -> Option<f32> {
        let solid = self.first_hit(from.ground, to.ground, |side, share| {
            self.hides(side, from.height.lerp(to.height, share), gates)
        });
        solid
            .into_iter()
            .chain(self.triangles.hit(from, to, Blocks::sight))
            .reduce(f32::min)
    }

    /// Whether a sight line is clear. It is traced from its far end, which many lines have in common.
    pub(super) fn sees(&self, eye: Point, point: Point, gates: &Gates) -> bool {
        let (from, to, sides) = (point.ground, eye.ground, self.sides.all());
        let crossing = |side: &Side| {
            let share = side.crossing(from, to)?;
            self.hides(side, point.height.lerp(eye.height, share), gates)
                .then_some(share)
        };
        // A crossing that is off the side is rounding, and the trace might not come upon it.
        let is_surely_crossed = |side: &Side| {
            let at = crossing(side).map(|share| from.lerp(to, share));
            at.is_some_and(|at| nearest_on(side.a, side.b, at).distance_squared(at) < 1e-6)
        };
        let shadow = self.shadows.on(from, to);
        if (shadow.as_ref()).is_some_and(|it| sides.get(it.guess()).is_some_and(is_surely_crossed))
        {
            return false;
        }
        let blocker = Cell::new(None);
        if !self.solids.is_empty() {
            self.cells.first_hit(from, to, |cell, _| {
                let mut near = self.sides.places(cell);
                blocker.set(near.find(|&index| crossing(&sides[index]).is_some()));
                blocker.get().map_or(f32::INFINITY, |_| f32::MIN)
            });
        }
        if let Some((shadow, side)) = shadow.zip(blocker.get()) {
            shadow.remember(side);
        }
        blocker.get().is_none() && self.triangles.hit(eye, point, Blocks::sight).is_none()
    }

    fn hides(&self, side: &Side, height: f32, gates: &Gates) -> bool {
        let solid = &self.solids[side.solid as usize];
        solid.blocks.sight() && solid.span.contains(height) && gates.is_there(solid)
    }

    pub(super) fn first_hit(
        &self,
        from: Vec2,
        to: Vec2,
        stops: impl Fn(&Side, f32) -> bool,
    ) -> Option<f32> {
        if self.solids.is_empty() {
            return None;
        }
        self.cells.first_hit(from, to, |cell, mut hit| {
            for side in self.sides.get(cell) {
                if let Some(share) = side.crossing(from, to)
                    && share < hit
                    && stops(side, share)
                {
                    hit = share;
                }
            }
            hit
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::space::solid::Span;

    #[test]
    fn a_remembered_wall_changes_no_answer() {
        let spot = |index: u16| Vec2::new(f32::from(index * 37 % 101), f32::from(index * 53 % 89));
        let pillar = |index: u16| {
            let area = Rect::from_center_size(spot(index * 7) + 0.31, Vec2::new(3.0, 1.5));
            Solid::new(
                crate::space::obstacle::corners(area).to_vec(),
                Span::ALL,
                default(),
            )
        };
        let walls = Walls::new(
            (0..40).flat_map(pillar).collect(),
            None,
            default(),
            Vec::new(),
        );
        let mut seen = 0;
        for index in 0..1200 {
            let [eye, point] = [spot(index), Vec2::splat(40.5 + f32::from(index % 7))]
                .map(|at| Point::new(at, 1.0));
            let is_clear = walls.sight_hit(eye, point, Gates::NONE).is_none();
            assert_eq!(
                [(); 2].map(|()| walls.sees(eye, point, Gates::NONE)),
                [is_clear; 2]
            );
            seen += usize::from(is_clear);
        }
        assert!((200..1000).contains(&seen), "{seen}");
    }
}
