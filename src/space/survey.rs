//! One part of the level as cells, and how far each is to walk.

use std::{cmp::Reverse, collections::BinaryHeap, f32::consts::SQRT_2};

use bevy::prelude::*;

use super::{Layout, lattice::Cell};
use crate::sim::Point;

/// The longest side of a survey, in metres. A larger area is cut down around its middle.
const LONGEST_SIDE: f32 = 200.0;

/// The height at which sight is judged when choosing ground, in metres.
const EYE_LEVEL: f32 = 1.4;

/// A rectangle of cells, which are known by their index in it.
pub(crate) struct Survey<'a> {
    layout: &'a Layout,
    area: IRect,
    cells: Vec<Cell>,
    height: f32,
}

/// How a flood got to one cell.
#[derive(Clone, Copy)]
pub(crate) struct Reached {
    /// Metres walked.
    pub walked: f32,
    /// The same, with each metre weighted by how unwelcome its cell is.
    pub cost: f32,
    from: u32,
}

/// The cheapest way from one cell to every other that is near enough.
pub(crate) struct Flood(Vec<Option<Reached>>);

impl Flood {
    pub fn get(&self, cell: usize) -> Option<Reached> {
        self.0[cell]
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, Reached)> {
        self.0
            .iter()
            .enumerate()
            .filter_map(|(cell, way)| Some((cell, (*way)?)))
    }

    /// The cells on the way to `cell`, from it back to the start.
    pub fn back_from(&self, cell: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(cell), |&cell| {
            Some(self.0[cell]?.from as usize).filter(|&from| from != cell)
        })
    }
}

impl<'a> Survey<'a> {
    /// Everything within `margin` metres of the box that holds the positions, at the first's height.
    pub fn new(layout: &'a Layout, positions: &[Vec3], margin: f32) -> Self {
        let points = positions
            .iter()
            .map(|&at| layout.axes.point(at))
            .filter(|at| at.is_usable());
        let first = points.clone().next().unwrap_or_default();
        let held = points.fold(Rect::from_corners(first.ground, first.ground), |r, at| {
            r.union_point(at.ground)
        });
        let size = (held.size() + margin.max(0.0) * 2.0).min(Vec2::splat(LONGEST_SIDE));
        let held = Rect::from_center_size(held.center(), size);
        let area =
            IRect::from_corners(held.min.floor().as_ivec2(), held.max.floor().as_ivec2() + 1);
        Self {
            cells: layout.walls.lattice.cells(area, &layout.walls),
            height: first.height,
            layout,
            area,
        }
    }

    pub fn len(&self) -> usize {
        self.cells.len()
    }

    /// A cell's column and row on the whole level.
    pub fn coordinates(&self, cell: usize) -> IVec2 {
        let width = self.area.width();
        self.area.min + IVec2::new(cell as i32 % width, cell as i32 / width)
    }

    pub fn index(&self, coordinates: IVec2) -> Option<usize> {
        let within = coordinates - self.area.min;
        let inside = within.cmpge(IVec2::ZERO).all() && within.cmplt(self.area.size()).all();
        inside.then(|| (within.y * self.area.width() + within.x) as usize)
    }

    /// Where one stands in a cell, in metres. For a blocked one it is the middle.
    pub fn ground(&self, cell: usize) -> Vec2 {
        let coordinates = self.coordinates(cell);
        self.cells[cell]
            .spot(coordinates)
            .unwrap_or(coordinates.as_vec2() + 0.5)
    }

    pub fn position(&self, cell: usize) -> Vec3 {
        self.layout
            .axes
            .position(Point::new(self.ground(cell), self.height))
    }

    /// The cell to stand in for a position: the nearest that it can walk straight to.
    pub fn cell_at(&self, position: Vec3) -> Option<usize> {
        let at = self.layout.axes.ground(position);
        let middle = at.floor().as_ivec2();
        let near =
            (-2..=2).flat_map(|y| (-2..=2).map(move |x| middle.saturating_add(IVec2::new(x, y))));
        let free = near
            .filter_map(|at| self.index(at))
            .filter(|&cell| self.is_free(cell));
        free.min_by_key(|&cell| {
            let spot = self.ground(cell);
            (
                self.layout.walls.blocks_walk(at, spot),
                spot.distance_squared(at).to_bits(),
            )
        })
    }

    pub fn is_free(&self, cell: usize) -> bool {
        self.cells[cell].spot(IVec2::ZERO).is_some()
    }

    /// Whether someone standing at one ground position can see someone at another.
    pub fn can_see(&self, from: Vec2, to: Vec2) -> bool {
        self.sight(from, to) == 1.0
    }

    /// The share of the way from one ground position to another that can be seen.
    pub fn sight(&self, from: Vec2, to: Vec2) -> f32 {
        let [from, to] = [from, to].map(|at| Point::new(at, self.height + EYE_LEVEL));
        self.layout.walls.sight_hit(from, to).unwrap_or(1.0)
    }

    /// The cell one step along an axis, forward or back, if one can walk there.
    pub fn step(&self, cell: usize, axis: usize, forward: bool) -> Option<usize> {
        let width = self.area.width() as usize;
        let stride = if axis == 0 { 1 } else { width };
        let (low, high) = if forward {
            (cell, cell + stride)
        } else {
            (cell.checked_sub(stride)?, cell)
        };
        let inside = high < self.cells.len() && (axis == 1 || high % width != 0);
        (inside && self.cells[low].open[axis]).then_some(if forward { high } else { low })
    }

    /// The cells that one can walk to along either axis.
    pub fn beside(&self, cell: usize) -> impl Iterator<Item = usize> {
        (0..4).filter_map(move |way| self.step(cell, way / 2, way % 2 == 0))
    }

    /// Spreads from a cell for up to `limit` metres. `weight` says how many metres of open ground
    /// one metre of a cell counts for, and is asked once for each cell that is reached.
    pub fn flood(
        &self,
        start: Option<usize>,
        limit: f32,
        mut weight: impl FnMut(usize) -> f32,
    ) -> Flood {
        let mut ways: Vec<Option<Reached>> = vec![None; self.len()];
        let mut weights = vec![None; self.len()];
        // Costs are not negative, so their bits sort as they do.
        let mut open = BinaryHeap::new();
        if let Some(start) = start {
            ways[start] = Some(Reached {
                walked: 0.0,
                cost: 0.0,
                from: start as u32,
            });
            open.push(Reverse((0, start as u32)));
        }
        while let Some(Reverse((cost, from))) = open.pop() {
            let cell = from as usize;
            let Some(here) = ways[cell].filter(|here| here.cost.to_bits() == cost) else {
                continue;
            };
            let [along, across] =
                [0, 1].map(|axis| [true, false].map(|way| self.step(cell, axis, way)));
            let diagonals = (0..4).filter_map(|corner| {
                let (x, y) = (corner / 2, corner % 2);
                let end = self.step(along[x]?, 1, y == 0)?;
                (self.step(across[y]?, 0, x == 0) == Some(end)).then_some((end, SQRT_2))
            });
            let straight = along
                .into_iter()
                .chain(across)
                .flatten()
                .map(|next| (next, 1.0));
            for (next, length) in straight.chain(diagonals) {
                let walked = here.walked + length;
                let cost = here.cost + length * *weights[next].get_or_insert_with(|| weight(next));
                if walked <= limit && ways[next].is_none_or(|old| cost < old.cost) {
                    ways[next] = Some(Reached { walked, cost, from });
                    open.push(Reverse((cost.to_bits(), next as u32)));
                }
            }
        }
        Flood(ways)
    }

    /// A few positions on a flood's way to a cell, in walking order, without its two ends.
    pub fn waypoints(&self, flood: &Flood, to: usize) -> Vec<Vec3> {
        const CELLS_APART: usize = 4;
        let mut cells: Vec<_> = flood.back_from(to).collect();
        cells.truncate(cells.len().saturating_sub(CELLS_APART - 1));
        let spaced = cells.into_iter().step_by(CELLS_APART).skip(1);
        spaced.rev().map(|cell| self.position(cell)).collect()
    }
}
