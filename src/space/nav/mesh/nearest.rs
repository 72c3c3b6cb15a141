//! The closest reachable point: where to go when no path leads to the goal.

use bevy::prelude::*;

use super::NavMesh;
use super::tile_set::{MeshPoint, PolygonId};
use crate::sim::Point;
use crate::space::{
    geometry::sparse_grid::keys_in, level::area_costs::FORBIDDEN, nav::access::Access,
};

/// The weight of distance from the start against distance from the goal, so that the agent's own side wins a tie.
const START_WEIGHT: f32 = 0.02;

/// How far inside its polygon a point is put, in metres, so that it belongs to no other.
const INSET: f32 = 0.02;

pub(crate) struct Candidate {
    pub rank: f32,
    pub spot: MeshPoint,
    pub at: Point,
    /// The middle of its polygon.
    pub middle: Vec2,
}

impl NavMesh {
    /// The point of each polygon that is nearest to `to`, if that is within `reach`, the best first.
    pub fn candidates(
        &self,
        [from, to]: [Point; 2],
        reach: f32,
        access: &Access,
    ) -> Vec<Candidate> {
        let around = Rect::from_center_half_size(to.ground, Vec2::splat(reach));
        let (tiles, mut all) = (&*self.tiles, Vec::new());
        for (key, tile) in tiles.get_all(keys_in(tiles.source.keys(around))) {
            for (index, face) in (0..).zip(&tile.baked.faces) {
                let middle = face.outline.iter().sum::<Vec2>() / face.outline.len() as f32;
                let polygon = PolygonId::new(key, index);
                let at = tile.nearest_in(index, to.ground);
                let at = at.move_towards(middle, INSET);
                if at.distance(to.ground) > reach || self.rate(polygon, access) == FORBIDDEN {
                    continue;
                }
                let spot = MeshPoint { polygon, at };
                let at = tiles.raise(spot, from.height);
                let rank = at.distance(to) + at.distance(from) * START_WEIGHT;
                all.push(Candidate {
                    rank,
                    spot,
                    at,
                    middle,
                });
            }
        }
        all.sort_by(|a, b| a.rank.total_cmp(&b.rank));
        all
    }
}
