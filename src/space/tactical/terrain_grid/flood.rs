//! A Dijkstra flood fill over a terrain grid: how far each cell is to walk.

use std::{cmp::Reverse, collections::BinaryHeap, f32::consts::SQRT_2};

use bevy::prelude::*;

use super::TerrainGrid;

/// How a flood got to one cell.
#[derive(Clone, Copy)]
pub(crate) struct Reached {
    /// Metres walked.
    pub walked: f32,
    /// Metres walked, with each metre multiplied by its cell's weight.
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
        (0..self.0.len()).filter_map(|cell| Some((cell, self.get(cell)?)))
    }

    /// The cells on the way to `cell`, from it back to the start.
    pub fn back_from(&self, cell: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(cell), |&cell| {
            Some(self.0[cell]?.from as usize).filter(|&from| from != cell)
        })
    }
}

impl TerrainGrid<'_> {
    /// Floods from `start` for up to `limit` metres. `weight` gives a cell's cost per metre, where open
    /// ground is 1, and is called once for each cell that is reached.
    pub fn flood(
        &self,
        start: Option<usize>,
        limit: f32,
        mut weight: impl FnMut(usize) -> f32,
    ) -> Flood {
        let mut ways: Vec<Option<Reached>> = vec![None; self.len()];
        let mut weights = vec![None; self.len()];
        // Non-negative floats sort in the same order as their bits.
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
            let neighbours = along.into_iter().chain(across).flatten();
            let straight = neighbours.map(|next| (next, 1.0));
            let links = self.links.iter().filter(|&&(start, ..)| start == cell);
            let links = links.map(|&(_, end, length)| (end, length));
            for (next, length) in straight.chain(diagonals).chain(links) {
                let walked = here.walked + length;
                let rate = weights[next].get_or_insert_with(|| weight(next) * self.rate(next));
                let cost = here.cost + length * *rate;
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
