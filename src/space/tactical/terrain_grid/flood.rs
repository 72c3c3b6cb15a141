//! A Dijkstra flood fill over a terrain grid: how far each cell is to walk. Given a goal, it is an A*.

use std::{cmp::Reverse, collections::BinaryHeap, f32::consts::SQRT_2};

use bevy::prelude::*;

use super::TerrainGrid;

/// How many cells of a new flood are cleared in one step.
const CLEARED_PER_STEP: usize = 64;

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
pub(crate) struct Flood(Vec<Node>);

#[derive(Clone, Copy)]
struct Node {
    /// Its cost is infinite until the cell is reached.
    way: Reached,
    /// The cell's cost per metre, or NaN until it is first needed.
    rate: f32,
}

impl Flood {
    #[inline]
    pub fn get(&self, cell: usize) -> Option<Reached> {
        Some(self.0[cell].way).filter(|way| way.cost.is_finite())
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, Reached)> {
        (0..self.0.len()).filter_map(|cell| Some((cell, self.get(cell)?)))
    }

    /// The cells on the way to `cell`, from it back to the start.
    pub fn back_from(&self, cell: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(cell), |&cell| {
            Some(self.get(cell)?.from as usize).filter(|&from| from != cell)
        })
    }
}

/// A cell whose cheapest way has just become certain.
#[derive(Clone, Copy)]
pub(crate) struct Settled {
    pub cell: usize,
    pub way: Reached,
    /// No cell of the goal that is still to come costs less than this.
    pub least_cost: f32,
}

impl TerrainGrid<'_> {
    /// Floods from `start` for up to `limit` metres. `weight` gives a cell's cost per metre, where open
    /// ground is 1 and none is less, and is called once for each cell that is reached.
    pub fn flood(
        &self,
        start: Option<usize>,
        limit: f32,
        weight: impl FnMut(usize) -> f32,
    ) -> Flood {
        self.flood_until(start, limit, None, weight, |_| false)
    }

    /// Like `flood`, but it stops once `is_done` says so, and only the cells given to that have their cheapest way.
    /// It heads for `goal` first, which is a circle on the ground.
    pub fn flood_until(
        &self,
        start: Option<usize>,
        limit: f32,
        goal: Option<(Vec2, f32)>,
        mut weight: impl FnMut(usize) -> f32,
        mut is_done: impl FnMut(Settled) -> bool,
    ) -> Flood {
        let least_rate = match self.has_area_costs() {
            true => self.layout.costs.least().min(1.0),
            false => 1.0,
        };
        // The octile distance to the goal, which overstates a straight line by at most 8.3%.
        let estimate = |cell: usize| {
            goal.map_or(0.0, |(middle, radius)| {
                let gap = (self.coordinates(cell).as_vec2() + 0.5 - middle).abs();
                let octile = gap.max_element() + gap.min_element() * (SQRT_2 - 1.0);
                (octile - (radius + 0.5) * 1.083).max(0.0) * least_rate
            })
        };
        // Non-negative floats sort in the same order as their bits.
        let entry = |cost: f32, cell: usize| {
            Reverse(u64::from((cost + estimate(cell)).to_bits()) << 32 | cell as u64)
        };
        let at_cost = |cost: f32, cell: usize| Reached {
            walked: 0.0,
            cost,
            from: cell as u32,
        };
        let (way, rate) = (at_cost(f32::INFINITY, 0), f32::NAN);
        let mut nodes = vec![Node { way, rate }; self.len()];
        let mut is_settled = vec![false; self.len()];
        let mut open = BinaryHeap::with_capacity(512);
        if let Some(start) = start {
            nodes[start].way = at_cost(0.0, start);
            open.push(entry(0.0, start));
        }
        self.steps.add(self.len() / CLEARED_PER_STEP);
        while let Some(Reverse(first)) = open.pop() {
            let (from, least_cost) = (first as u32, f32::from_bits((first >> 32) as u32));
            let cell = from as usize;
            if std::mem::replace(&mut is_settled[cell], true) {
                continue;
            }
            self.steps.add(1);
            let way = nodes[cell].way;
            if is_done(Settled {
                cell,
                way,
                least_cost,
            }) {
                break;
            }
            self.each_neighbour(cell, |next, length| {
                let walked = way.walked + length;
                if is_settled[next] || walked > limit {
                    return;
                }
                let node = &mut nodes[next];
                if node.rate.is_nan() {
                    node.rate = weight(next) * self.rate(next);
                }
                let cost = way.cost + length * node.rate;
                if cost < node.way.cost {
                    node.way = Reached { walked, cost, from };
                    open.push(entry(cost, next));
                }
            });
        }
        Flood(nodes)
    }

    /// Gives `each` the cells that one step or one link leads to, with its length.
    #[inline(always)]
    fn each_neighbour(&self, cell: usize, mut each: impl FnMut(usize, f32)) {
        self.each_step(cell, &mut each);
        for &(_, end, length) in self.links.iter().filter(|&&(start, ..)| start == cell) {
            each(end, length);
        }
    }

    /// Gives `each` the cells that one step leads to, with its length. No step cuts a corner.
    #[inline(always)]
    pub fn each_step(&self, cell: usize, mut each: impl FnMut(usize, f32)) {
        let along = [self.step(cell, 0, true), self.step(cell, 0, false)];
        let across = [self.step(cell, 1, true), self.step(cell, 1, false)];
        for next in [along[0], along[1], across[0], across[1]]
            .into_iter()
            .flatten()
        {
            each(next, 1.0);
        }
        for (x, y) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
            if let Some((along, across)) = along[x].zip(across[y])
                && let Some(end) = self.step(along, 1, y == 0)
                && self.step(across, 0, x == 0) == Some(end)
            {
                each(end, SQRT_2);
            }
        }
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
