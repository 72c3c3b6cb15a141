//! A mesh as a surface: its heights, the polygon that a point belongs to, and stepping over it.

use bevy::prelude::*;

use super::graph::{NavMesh, Spot};
use crate::sim::Point;
use crate::space::{
    floors::Floors,
    solid::{nearest_on, sides},
    stands::Stands,
};

/// The most polygons that one stride looks at.
const MOST_VISITED: usize = 24;
/// How far off the floor a walker may be and still find its way back, in metres.
const ASTRAY: f32 = 2.0;
/// How far above a floor a point may be and still belong to it, in metres.
const ABOVE: f32 = 4.0;
/// How far below.
const BELOW: f32 = 1.0;

/// The triangles that give a polygon its heights, with Y up.
#[derive(Debug)]
pub(super) struct Relief(pub Vec<[Vec3; 3]>);

impl Relief {
    /// The height on the triangle that holds a point, or comes nearest to holding it.
    pub fn height(&self, at: Vec2) -> f32 {
        let tried = self.0.iter().filter_map(|&[a, b, c]| {
            let weight = |p: Vec3, q: Vec3| (p.xz() - at).perp_dot(q.xz() - at);
            let weights = Vec3::new(weight(b, c), weight(c, a), weight(a, b));
            let weights =
                (weights.element_sum().abs() > 1e-6).then(|| weights / weights.element_sum())?;
            let inside = weights.max(Vec3::ZERO);
            Some((
                weights.min_element(),
                inside.dot(Vec3::new(a.y, b.y, c.y)) / inside.element_sum(),
            ))
        });
        let best = tried.max_by(|a, b| a.0.total_cmp(&b.0)).map(|it| it.1);
        best.or(self.0.first().map(|it| it[0].y))
            .unwrap_or_default()
    }
}

impl NavMesh {
    /// A point of a polygon. On flat ground it gets the height `level`.
    pub(super) fn raise(&self, spot: Spot, level: f32) -> Point {
        Point::new(
            spot.at,
            self.relief(spot.polygon)
                .map_or(level, |it| it.height(spot.at)),
        )
    }

    /// The spot that a point belongs to, no further than `snap` from it along the ground.
    pub(super) fn locate(&self, at: Point, snap: f32) -> Option<Spot> {
        let rise = |spot: Spot| at.height - self.raise(spot, at.height).height;
        let mut under = self.spots_over(at.ground);
        if let Some(spot) = under.find(|&spot| rise(spot).abs() < 0.3) {
            return Some(spot);
        }
        let snap = snap + 0.01;
        let around = Rect::from_center_half_size(at.ground, Vec2::splat(snap));
        let polygons = self
            .cells
            .touching(around)
            .flat_map(|cell| self.near.get(cell));
        let spots = polygons
            .map(|&polygon| self.nearest_in(polygon, at.ground))
            .filter_map(|spot| {
                let gap =
                    Some(spot.at.distance_squared(at.ground)).filter(|&gap| gap <= snap * snap)?;
                let rise = Some(rise(spot)).filter(|rise| (-BELOW..=ABOVE).contains(rise))?;
                // Things are more often over their floor than under it.
                let rise = if rise > 0.0 { rise / 2.0 } else { rise * 2.0 };
                Some((gap + rise * rise, spot))
            });
        spots
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, spot)| spot)
    }

    fn spots_over(&self, at: Vec2) -> impl Iterator<Item = Spot> {
        let near = self.near.get(self.cells.at(at)).iter();
        near.filter(move |&&polygon| self.holds(polygon, at))
            .map(move |&polygon| Spot { polygon, at })
    }

    fn holds(&self, polygon: u32, at: Vec2) -> bool {
        sides(self.outline(polygon)).all(|(a, b)| (b - a).perp_dot(at - a) >= 0.0)
    }

    fn nearest_in(&self, polygon: u32, at: Vec2) -> Spot {
        let rim = sides(self.outline(polygon)).map(|(a, b)| nearest_on(a, b, at));
        let nearest = (!self.holds(polygon, at))
            .then(|| rim.min_by_key(|it| it.distance_squared(at).to_bits()));
        Spot {
            polygon,
            at: nearest.flatten().unwrap_or(at),
        }
    }
}

impl Floors for NavMesh {
    fn under(&self, at: Point, reach: f32) -> Option<Point> {
        Some(self.raise(self.locate(at, reach)?, at.height))
    }

    fn heights(&self, at: Vec2) -> Vec<f32> {
        let mut heights: Vec<_> = self
            .spots_over(at)
            .map(|spot| self.raise(spot, 0.0).height)
            .collect();
        heights.sort_by(f32::total_cmp);
        heights
    }

    fn stride(&self, from: Point, step: Vec2) -> Point {
        let is_level =
            |spot: &Spot| (self.raise(*spot, from.height).height - from.height).abs() < 0.5;
        let Some(start) = self
            .locate(from, 0.02)
            .filter(is_level)
            .or_else(|| self.locate(from, ASTRAY))
        else {
            return from;
        };
        let (target, middle) = (start.at + step, start.at + step / 2.0);
        let (mut visited, mut count, mut next) = ([start.polygon; MOST_VISITED], 1, 0);
        let mut best = start;
        while next < count && best.at != target {
            let spot = self.nearest_in(visited[next], target);
            if spot.at.distance_squared(target) < best.at.distance_squared(target) {
                best = spot;
            }
            for portal in &self.portals[self.portals_of(visited[next])] {
                let is_near = nearest_on(portal.left, portal.right, middle).distance(middle)
                    <= step.length() / 2.0 + 1e-3;

                if is_near
                    && !self.is_link(portal)
                    && count < MOST_VISITED
                    && !visited[..count].contains(&portal.to)
                {
                    visited[count] = portal.to;
                    count += 1;
                }
            }
            next += 1;
        }
        Point::new(
            from.ground.move_towards(best.at, step.length() + 1e-3),
            self.raise(best, from.height).height,
        )
    }

    fn stands(&self) -> &Stands {
        &self.stands
    }
}
