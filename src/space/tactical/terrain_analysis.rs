//! Terrain analysis on a grid: finds choke points, exits, cover and fields of view.

use std::f32::consts::TAU;

use bevy::prelude::*;

use super::terrain_grid::{Flood, TerrainGrid};
use crate::sim::Point;

/// The widest gap that is a choke point, in cells.
const MAX_CHOKE_WIDTH: usize = 4;

/// The minimum distance between choke points, in metres. Cover spots use half of it.
const MIN_SPACING: f32 = 4.0;

/// An open rim has an exit every this many metres.
const EXIT_SPACING: f32 = 12.0;

/// How far a field of view is measured, in metres.
const VIEW_RANGE: f32 = 16.0;

impl TerrainGrid<'_> {
    /// The middles of gaps that are narrow, and that open out within a few steps.
    pub(crate) fn choke_points(&self, flood: &Flood) -> Vec<usize> {
        let is_choke = |cell| self.is_choke(cell, 0) || self.is_choke(cell, 1);
        self.pick(flood, MIN_SPACING, is_choke)
    }

    /// The choke points that are gaps in a wall, and not beside a pillar or a crate.
    pub(crate) fn doorways(&self, flood: &Flood) -> Vec<usize> {
        /// How many cells the wall goes on for on each side.
        const WALL: usize = 3;
        let is_doorway = |cell: usize, axis: usize| {
            let is_walled = |forward: bool| {
                let way = Vec2::AXES[axis] * if forward { 1.0 } else { -1.0 };
                let first = self.free_steps(cell, axis, forward) + 1;
                (first..first + WALL).all(|cells| {
                    let at = self.point(cell).moved(way * cells as f32);
                    let nearest_free = self.cell_near(at);
                    nearest_free.is_none_or(|free| self.ground(free).distance(at.ground) > 0.5)
                })
            };
            self.is_choke(cell, axis) && is_walled(true) && is_walled(false)
        };
        let on_either_axis = |cell| is_doorway(cell, 0) || is_doorway(cell, 1);
        self.pick(flood, MIN_SPACING, on_either_axis)
    }

    fn is_choke(&self, cell: usize, axis: usize) -> bool {
        let back = std::iter::successors(Some(cell), |&cell| self.step(cell, axis, false));
        // Most cells are too far from a wall, which the first few steps show.
        let before = back.take(MAX_CHOKE_WIDTH / 2 + 2).count() - 1;
        if before > MAX_CHOKE_WIDTH / 2 {
            return false;
        }
        let after = self.free_steps(cell, axis, true);
        let width = before + after + 1;
        let opens = |way| {
            let on = std::iter::successors(Some(cell), |&cell| self.step(cell, 1 - axis, way));
            on.take(3).any(|cell| {
                self.free_steps(cell, axis, false) + self.free_steps(cell, axis, true) > width + 1
            })
        };
        let leads_on = |way| self.free_steps(cell, 1 - axis, way) >= 2;
        width <= MAX_CHOKE_WIDTH
            && before == width / 2
            && leads_on(true)
            && leads_on(false)
            && (opens(true) || opens(false))
    }

    /// Where the ground goes on beyond a walk of `radius` metres. The flood must reach further.
    pub(crate) fn exits(&self, flood: &Flood, radius: f32) -> Vec<usize> {
        // Count only cells well beyond the radius, so that the far corner of a room is not taken for an exit.
        let beyond = flood
            .iter()
            .filter(|(_, way)| way.walked > radius + MIN_SPACING);
        let mut traffic = vec![0_u32; self.len()];
        // Path compression: each cell remembers where the way to it leaves the radius.
        let mut leaves_at: Vec<Option<u32>> = vec![None; self.len()];
        for (cell, _) in beyond {
            let known = |cell: usize| {
                let is_inside = flood.get(cell).is_some_and(|way| way.walked <= radius);
                leaves_at[cell].or(is_inside.then_some(cell as u32))
            };
            if let Some(crossing) = flood.back_from(cell).find_map(known) {
                traffic[crossing as usize] += 1;
                for on_the_way in flood.back_from(cell) {
                    let old = leaves_at[on_the_way].replace(crossing);
                    if old.is_some() || on_the_way == crossing as usize {
                        break;
                    }
                }
            }
        }
        let mut crossings: Vec<_> = (0..self.len()).filter(|&cell| traffic[cell] > 0).collect();
        crossings.sort_by_key(|&cell| std::cmp::Reverse(traffic[cell]));
        let mut exits: Vec<usize> = Vec::new();
        for cell in crossings {
            let at = self.point(cell);
            let covers = |&exit: &usize| {
                self.point(exit).distance(at) < EXIT_SPACING.min(radius)
                    && self.can_see(self.point(exit), at)
            };
            if !exits.iter().any(covers) {
                exits.push(cell);
            }
        }
        exits
    }

    /// Spots against a wall that are one step from its end, to hide at and lean out from.
    pub(crate) fn cover(&self, flood: &Flood) -> Vec<usize> {
        let is_cover = |cell: usize| {
            (0..4).any(|side| {
                let (axis, way) = (side / 2, side % 2 == 0);
                let past = IVec2::AXES[axis].as_vec2() * if way { 1.5 } else { -1.5 };
                let is_shielded =
                    |cell| !self.can_see(self.point(cell), self.point(cell).moved(past));
                let beside = [true, false].map(|way| self.step(cell, 1 - axis, way));
                self.step(cell, axis, way).is_none()
                    && is_shielded(cell)
                    && beside.into_iter().flatten().any(|cell| !is_shielded(cell))
            })
        };
        self.pick(flood, MIN_SPACING / 2.0, is_cover)
    }

    /// How much can be seen from a position, from 0 to 1, and the way to face to see the most.
    pub(crate) fn outlook(&self, at: Point) -> (f32, Vec2) {
        const RAYS: usize = 12;
        let way = |ray: usize| Vec2::from_angle(ray as f32 / RAYS as f32 * TAU);
        let seen: [f32; RAYS] =
            std::array::from_fn(|ray| self.sight(at, at.moved(way(ray) * VIEW_RANGE)));
        let ahead = |ray: &usize| {
            let around = [RAYS - 1, 0, 0, 1].map(|turn| seen[(ray + turn) % RAYS]);
            around.iter().sum::<f32>()
        };
        let best = (0..RAYS).max_by(|a, b| ahead(a).total_cmp(&ahead(b)));
        let mean = seen.iter().sum::<f32>() / RAYS as f32;
        (mean, way(best.unwrap_or_default()))
    }

    /// The flooded cells that pass a test, thinned to `apart` metres.
    fn pick(&self, flood: &Flood, apart: f32, test: impl Fn(usize) -> bool) -> Vec<usize> {
        let cells = flood.iter().map(|(cell, _)| cell);
        self.thinned(
            cells
                .inspect(|_| self.count_steps(1))
                .filter(|&cell| test(cell)),
            apart,
        )
    }

    /// The cells in their order, without any that is within `apart` metres of an earlier one.
    pub(crate) fn thinned(&self, cells: impl Iterator<Item = usize>, apart: f32) -> Vec<usize> {
        let mut kept: Vec<usize> = Vec::new();
        for cell in cells {
            let is_far = |&other: &usize| self.point(other).distance(self.point(cell)) >= apart;
            if kept.iter().rev().all(is_far) {
                kept.push(cell);
            }
        }
        kept
    }

    /// The number of free steps in one direction, capped at a little more than the widest choke point.
    fn free_steps(&self, cell: usize, axis: usize, forward: bool) -> usize {
        let on = std::iter::successors(Some(cell), |&cell| self.step(cell, axis, forward));
        on.skip(1).take(MAX_CHOKE_WIDTH + 2).count()
    }
}
