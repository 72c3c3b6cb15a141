//! Finding the places that matter on a survey: choke points, exits, cover and fields of view.

use std::f32::consts::TAU;

use bevy::prelude::*;

use super::survey::{Flood, TerrainGrid};
use crate::sim::Point;

/// The widest gap that is a choke point, in cells.
const NARROW: usize = 4;

/// Two of one kind are at least this many metres apart.
const APART: f32 = 4.0;

/// An open rim has an exit every this many metres.
const EXITS_APART: f32 = 12.0;

/// How far a field of view is measured, in metres.
const OUTLOOK: f32 = 16.0;

impl TerrainGrid<'_> {
    /// The middles of gaps that are narrow, and that open out within a few steps.
    pub(crate) fn choke_points(&self, flood: &Flood) -> Vec<usize> {
        let cells = flood.iter().map(|(cell, _)| cell);
        self.thinned(
            cells.filter(|&cell| self.is_choke(cell, 0) || self.is_choke(cell, 1)),
            APART,
        )
    }

    /// The choke points that are gaps in a wall, and not beside a pillar or a crate.
    pub(crate) fn doorways(&self, flood: &Flood) -> Vec<usize> {
        /// How many cells the wall goes on for on each side.
        const WALL: usize = 3;
        let is_doorway = |cell: usize, axis: usize| {
            let is_walled = |forward: bool| {
                let way = Vec2::AXES[axis] * if forward { 1.0 } else { -1.0 };
                let first = self.run(cell, axis, forward) + 1;
                (first..first + WALL).all(|cells| {
                    let at = self.point(cell).moved(way * cells as f32);
                    let nearest_free = self.cell_near(at);
                    nearest_free.is_none_or(|free| self.ground(free).distance(at.ground) > 0.5)
                })
            };
            self.is_choke(cell, axis) && is_walled(true) && is_walled(false)
        };
        let cells = flood.iter().map(|(cell, _)| cell);
        self.thinned(
            cells.filter(|&cell| is_doorway(cell, 0) || is_doorway(cell, 1)),
            APART,
        )
    }

    fn is_choke(&self, cell: usize, axis: usize) -> bool {
        let (before, after) = (self.run(cell, axis, false), self.run(cell, axis, true));
        let width = before + after + 1;
        let opens = |way| {
            let on = std::iter::successors(Some(cell), |&cell| self.step(cell, 1 - axis, way));
            on.take(3)
                .any(|cell| self.run(cell, axis, false) + self.run(cell, axis, true) > width + 1)
        };
        let leads_on = |way| self.run(cell, 1 - axis, way) >= 2;
        width <= NARROW
            && before == width / 2
            && leads_on(true)
            && leads_on(false)
            && (opens(true) || opens(false))
    }

    /// Where the ground goes on beyond a walk of `radius` metres. The flood must reach further.
    pub(crate) fn exits(&self, flood: &Flood, radius: f32) -> Vec<usize> {
        // What is only the far corner of a room leads nowhere.
        let beyond = flood.iter().filter(|(_, way)| way.walked > radius + APART);
        let mut traffic = vec![0_u32; self.len()];
        for (cell, _) in beyond {
            let inside = |&cell: &usize| flood.get(cell).is_some_and(|way| way.walked <= radius);
            if let Some(crossing) = flood.back_from(cell).find(inside) {
                traffic[crossing] += 1;
            }
        }
        let mut crossings: Vec<_> = (0..self.len()).filter(|&cell| traffic[cell] > 0).collect();
        crossings.sort_by_key(|&cell| std::cmp::Reverse(traffic[cell]));
        let mut exits: Vec<usize> = Vec::new();
        for cell in crossings {
            let at = self.point(cell);
            let covers = |&exit: &usize| {
                self.point(exit).distance(at) < EXITS_APART.min(radius)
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
        let is_cover = |&cell: &usize| {
            (0..4).any(|side| {
                let (axis, way) = (side / 2, side % 2 == 0);
                let past = IVec2::AXES[axis].as_vec2() * if way { 1.5 } else { -1.5 };
                let is_shielded =
                    |cell| !self.can_see(self.point(cell), self.point(cell).moved(past));
                let mut along = [true, false]
                    .into_iter()
                    .filter_map(|way| self.step(cell, 1 - axis, way));
                self.step(cell, axis, way).is_none()
                    && is_shielded(cell)
                    && along.any(|cell| !is_shielded(cell))
            })
        };
        self.thinned(
            flood.iter().map(|(cell, _)| cell).filter(is_cover),
            APART / 2.0,
        )
    }

    /// How much can be seen from a position, from 0 to 1, and the way to face to see the most.
    pub(crate) fn outlook(&self, at: Point) -> (f32, Vec2) {
        const RAYS: usize = 12;
        let way = |ray: usize| Vec2::from_angle(ray as f32 / RAYS as f32 * TAU);
        let seen: [f32; RAYS] =
            std::array::from_fn(|ray| self.sight(at, at.moved(way(ray) * OUTLOOK)));
        let ahead = |ray: &usize| {
            [RAYS - 1, 0, 0, 1]
                .map(|turn| seen[(ray + turn) % RAYS])
                .iter()
                .sum::<f32>()
        };
        let best = (0..RAYS).max_by(|a, b| ahead(a).total_cmp(&ahead(b)));
        (
            seen.iter().sum::<f32>() / RAYS as f32,
            way(best.unwrap_or_default()),
        )
    }

    /// The cells in their order, without any that is within `apart` metres of an earlier one.
    pub(crate) fn thinned(&self, cells: impl Iterator<Item = usize>, apart: f32) -> Vec<usize> {
        let mut kept: Vec<usize> = Vec::new();
        for cell in cells {
            if kept
                .iter()
                .rev()
                .all(|&other| self.point(other).distance(self.point(cell)) >= apart)
            {
                kept.push(cell);
            }
        }
        kept
    }

    /// How many steps one can take in one direction, up to a few more than a choke point is wide.
    fn run(&self, cell: usize, axis: usize, forward: bool) -> usize {
        let on = std::iter::successors(Some(cell), |&cell| self.step(cell, axis, forward));
        on.skip(1).take(NARROW + 2).count()
    }
}
