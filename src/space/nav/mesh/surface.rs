//! Movement constrained to the navmesh: short steps that slide along edges, and straight-line raycasts.

use bevy::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::NavMesh;
use super::tile_set::{MeshPoint, PolygonId};
use crate::sim::Point;
use crate::space::geometry::solid::{nearest_on, sides};
use crate::space::nav::floors::{Floors, cells::FloorCells};

/// The most polygons that one stride looks at.
const MAX_VISITED: usize = 32;
/// How far off the floor a walker may be and still find its way back, in metres.
const RECOVERY_REACH: f32 = 2.0;
/// Paths run along the edges of a mesh, so a line may stray this many metres over one.
const TOLERANCE: f32 = 0.08;

impl NavMesh {
    /// The mesh point that a walker at a point is on, or has to get back to.
    fn footing(&self, at: Point) -> Option<MeshPoint> {
        let is_level = |spot: &MeshPoint| {
            let rise = self.tiles.raise(*spot, at.height).height - at.height;
            rise.abs() < self.tiles.source.tuning.step() + 0.05
        };
        let near = self.tiles.locate(at, 0.02).filter(is_level);
        near.or_else(|| self.tiles.locate(at, RECOVERY_REACH))
    }

    /// Moves along the surface from `start` toward a nearby `target`, and returns the closest point reached.
    fn step_to(&self, start: MeshPoint, target: Vec2) -> MeshPoint {
        let middle = start.at.midpoint(target);
        let reach = start.at.distance(target) / 2.0 + 4e-3;
        let mut visited: SmallVec<[PolygonId; MAX_VISITED]> = smallvec![start.polygon];
        let (mut best, mut next) = (start, 0);
        while let Some(&polygon) = visited.get(next) {
            next += 1;
            let Some(graph) = self.graph(polygon.tile) else {
                continue;
            };
            let at = graph.tile.nearest_in(polygon.index, target);
            if at.distance_squared(target) < best.at.distance_squared(target) {
                best = MeshPoint { polygon, at };
            }
            if best.at == target {
                break;
            }
            for portal in &graph.portals[graph.portals_of(polygon.index)] {
                if nearest_on(portal.left, portal.right, middle).distance(middle) <= reach
                    && portal.link().is_none()
                    && visited.len() < MAX_VISITED
                    && !visited.contains(&portal.to)
                {
                    visited.push(portal.to);
                }
            }
        }
        best
    }

    /// For an agent that is stuck on a corner, a mesh point just to its side from which its step gets past.
    fn round_a_corner(&self, start: MeshPoint, step: Vec2) -> Option<MeshPoint> {
        let direction = step.try_normalize()? * TOLERANCE * 1.5;
        let graph = self.graph(start.polygon.tile)?;
        // Also try nearby portal midpoints, to find a gap that is only just wide enough.
        let portals = graph.portals[graph.portals_of(start.polygon.index)].iter();
        let edges = portals.filter(|portal| portal.link().is_none());
        let gaps = edges.map(|portal| portal.middle().at);
        let gaps = gaps.filter(|gap| (1e-3..direction.length()).contains(&gap.distance(start.at)));
        let beside = [direction.perp(), -direction.perp()].map(|side| start.at + side);
        let gets_past = |spot: &MeshPoint| {
            let ahead = self.step_to(*spot, spot.at + direction).at;
            ahead.distance(spot.at + direction) < TOLERANCE / 4.0
        };
        let targets = beside.into_iter().chain(gaps);
        targets.map(|at| self.step_to(start, at)).find(gets_past)
    }

    /// The distance along a ray at which it leaves a polygon, in metres.
    fn exit(&self, polygon: PolygonId, from: Vec2, direction: Vec2) -> Option<f32> {
        /// Tolerance, so that a ray running along an edge does not exit through it.
        const SLACK: f32 = 0.005;
        let ahead = sides(self.tiles.of(polygon)?.outline(polygon.index)).filter_map(|(a, b)| {
            let outward = (a - b).perp().normalize_or_zero();
            (outward.dot(direction) > 0.0)
                .then(|| (outward.dot(a - from) + SLACK) / outward.dot(direction))
        });
        ahead.reduce(f32::min)
    }
}

impl Floors for NavMesh {
    fn under(&self, at: Point, reach: f32) -> Option<Point> {
        Some(self.tiles.raise(self.tiles.locate(at, reach)?, at.height))
    }

    fn heights(&self, at: Vec2) -> Vec<f32> {
        let spots = self.tiles.spots_over(at);
        let mut heights = Vec::from_iter(spots.map(|spot| self.tiles.raise(spot, 0.0).height));
        heights.sort_by(f32::total_cmp);
        // A point on the edge between two polygons is in both.
        heights.dedup_by(|a, b| (*a - *b).abs() < 0.01);
        heights
    }

    fn stride(&self, from: Point, step: Vec2) -> Point {
        self.footing(from).map_or(from, |start| {
            let best = self.step_to(start, start.at + step);
            let is_stuck = best.at.distance_squared(start.at) < step.length_squared() / 2.0;
            let sidestep = is_stuck.then(|| self.round_a_corner(start, step));
            let best = sidestep.flatten().unwrap_or(best);
            let ground = from.ground.move_towards(best.at, step.length() + 1e-3);
            Point::new(ground, self.tiles.raise(best, from.height).height)
        })
    }

    fn walk(&self, from: Point, to: Vec2) -> Option<Point> {
        /// Metres that the walk advances after crossing a polygon, to enter the next.
        const STEP: f32 = 0.25;
        let length = from.ground.distance(to);
        let direction = (to - from.ground).normalize_or_zero();
        let (mut spot, mut walked) = (self.footing(from).filter(|_| length < 1e6)?, 0.0);
        let is_on_line =
            |at: Vec2, walked: f32| at.distance(from.ground + direction * walked) <= TOLERANCE;
        loop {
            let exit = self.exit(spot.polygon, from.ground, direction);
            let exit = exit.map_or(walked, |exit| exit.min(length));
            let tile = self.tiles.of(spot.polygon)?;
            let at = tile.nearest_in(spot.polygon.index, from.ground + direction * exit);
            if exit > walked && is_on_line(spot.at, walked) && is_on_line(at, exit) {
                (spot.at, walked) = (at, exit);
            }
            walked = (walked + STEP).min(length);
            spot = Some(self.step_to(spot, from.ground + direction * walked))
                .filter(|spot| is_on_line(spot.at, walked))?;
            if walked == length {
                return Some(self.tiles.raise(spot, from.height));
            }
        }
    }

    fn cell_cache(&self) -> &FloorCells {
        &self.floor_cells
    }
}
