//! A mesh as a surface to step and walk over.

use bevy::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::{
    NavMesh,
    tile_set::{PolygonId, Spot},
};
use crate::sim::Point;
use crate::space::{
    geometry::solid::{nearest_on, sides},
    nav::floors::{Floors, cells::FloorCells},
};

/// The most polygons that one stride looks at.
const MOST_VISITED: usize = 32;
/// How far off the floor a walker may be and still find its way back, in metres.
const ASTRAY: f32 = 2.0;
/// Paths run along the edges of a mesh, so a line may stray this many metres over one.
const TOLERANCE: f32 = 0.08;

impl NavMesh {
    /// The spot that a walker at a point is on, or has to get back to.
    fn footing(&self, at: Point) -> Option<Spot> {
        let is_level = |spot: &Spot| {
            (self.tiles.raise(*spot, at.height).height - at.height).abs()
                < self.tiles.site.tuning.step() + 0.05
        };
        let near = self.tiles.locate(at, 0.02).filter(is_level);
        near.or_else(|| self.tiles.locate(at, ASTRAY))
    }

    /// The spot nearest to a target that a short step from another spot gets to.
    fn step_to(&self, start: Spot, target: Vec2) -> Spot {
        let (middle, reach) = (
            start.at.midpoint(target),
            start.at.distance(target) / 2.0 + 4e-3,
        );
        let mut visited: SmallVec<[PolygonId; MOST_VISITED]> = smallvec![start.polygon];
        let (mut best, mut next) = (start, 0);
        while let Some(&polygon) = visited.get(next) {
            next += 1;
            let Some(graph) = self.graph(polygon.tile) else {
                continue;
            };
            let at = graph.tile.nearest_in(polygon.index, target);
            if at.distance_squared(target) < best.at.distance_squared(target) {
                best = Spot { polygon, at };
            }
            if best.at == target {
                break;
            }
            for portal in &graph.portals[graph.portals_of(polygon.index)] {
                if nearest_on(portal.left, portal.right, middle).distance(middle) <= reach
                    && portal.link().is_none()
                    && visited.len() < MOST_VISITED
                    && !visited.contains(&portal.to)
                {
                    visited.push(portal.to);
                }
            }
        }
        best
    }

    /// For one that has caught on a corner, a spot just to its side from which its step gets past.
    fn round_a_corner(&self, start: Spot, step: Vec2) -> Option<Spot> {
        let way = step.try_normalize()? * TOLERANCE * 1.5;
        let graph = self.graph(start.polygon.tile)?;
        // A gap that is only just wide enough is found by its portal.
        let portals = graph.portals[graph.portals_of(start.polygon.index)].iter();
        let gaps = portals
            .filter(|portal| portal.link().is_none())
            .map(|portal| portal.middle().at);
        let gaps = gaps.filter(|gap| (1e-3..way.length()).contains(&gap.distance(start.at)));
        let beside = [way.perp(), -way.perp()].map(|side| start.at + side);
        let gets_past = |spot: &Spot| {
            let ahead = self.step_to(*spot, spot.at + way).at;
            ahead.distance(spot.at + way) < TOLERANCE / 4.0
        };
        beside
            .into_iter()
            .chain(gaps)
            .map(|at| self.step_to(start, at))
            .find(gets_past)
    }

    /// How far along a line from `from` it leaves a polygon, in metres.
    fn exit(&self, polygon: PolygonId, from: Vec2, way: Vec2) -> Option<f32> {
        /// A line along an edge does not leave by it.
        const GIVE: f32 = 0.005;
        let ahead = sides(self.tiles.of(polygon)?.outline(polygon.index)).filter_map(|(a, b)| {
            let outward = (a - b).perp().normalize_or_zero();
            (outward.dot(way) > 0.0).then(|| (outward.dot(a - from) + GIVE) / outward.dot(way))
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
            let is_held = best.at.distance_squared(start.at) < step.length_squared() / 2.0;
            let best = is_held
                .then(|| self.round_a_corner(start, step))
                .flatten()
                .unwrap_or(best);
            let ground = from.ground.move_towards(best.at, step.length() + 1e-3);
            Point::new(ground, self.tiles.raise(best, from.height).height)
        })
    }

    fn walk(&self, from: Point, to: Vec2) -> Option<Point> {
        /// Metres that it steps on by, once it has crossed a polygon.
        const STEP: f32 = 0.25;
        let (length, way) = (
            from.ground.distance(to),
            (to - from.ground).normalize_or_zero(),
        );
        let (mut spot, mut walked) = (self.footing(from).filter(|_| length < 1e6)?, 0.0);
        let is_on_line =
            |at: Vec2, walked: f32| at.distance(from.ground + way * walked) <= TOLERANCE;
        loop {
            let exit = self
                .exit(spot.polygon, from.ground, way)
                .map_or(walked, |exit| exit.min(length));
            let at = self
                .tiles
                .of(spot.polygon)?
                .nearest_in(spot.polygon.index, from.ground + way * exit);
            if exit > walked && is_on_line(spot.at, walked) && is_on_line(at, exit) {
                (spot.at, walked) = (at, exit);
            }
            walked = (walked + STEP).min(length);
            spot = Some(self.step_to(spot, from.ground + way * walked))
                .filter(|spot| is_on_line(spot.at, walked))?;
            if walked == length {
                return Some(self.tiles.raise(spot, from.height));
            }
        }
    }

    fn stands(&self) -> &FloorCells {
        &self.stands
    }
}
