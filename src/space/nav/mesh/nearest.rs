//! The closest reachable point: where to go when no path leads to the goal.

use bevy::prelude::*;

use super::{
    NavMesh,
    tile_set::{PolygonId, Spot, packed},
};
use crate::sim::Point;
use crate::space::{
    geometry::sparse_grid::keys_in, level::area_costs::FORBIDDEN, nav::access::Access,
};

/// What a metre from the start counts for against one from the goal, so that the walker's own side wins a tie.
const OWN_SIDE: f32 = 0.02;

/// How far inside its polygon a point is put, in metres, so that it belongs to no other.
const INSET: f32 = 0.02;

pub(crate) struct Candidate {
    pub(crate) rank: f32,
    pub(crate) spot: Spot,
    pub(crate) at: Point,
    /// The middle of its polygon.
    pub(crate) middle: Vec2,
}

impl NavMesh {
    /// The point of each polygon that is nearest to `to`, if that is within `reach`, the best first.
    pub(crate) fn candidates(
        &self,
        [from, to]: [Point; 2],
        reach: f32,
        access: &Access,
    ) -> Vec<Candidate> {
        let around = Rect::from_center_half_size(to.ground, Vec2::splat(reach));
        let mut all = Vec::new();
        for key in keys_in(self.tiles.site.keys(around)) {
            let Some(tile) = self.tiles.get(key) else {
                continue;
            };
            for (index, face) in (0..).zip(&tile.draft.faces) {
                let middle = face.outline.iter().sum::<Vec2>() / face.outline.len() as f32;
                let spot = Spot {
                    polygon: PolygonId {
                        tile: packed(key),
                        index,
                    },
                    at: tile
                        .nearest_in(index, to.ground)
                        .move_towards(middle, INSET),
                };
                if spot.at.distance(to.ground) > reach
                    || self.rate(spot.polygon, access) == FORBIDDEN
                {
                    continue;
                }
                let at = self.tiles.raise(spot, from.height);
                let rank = at.distance(to) + at.distance(from) * OWN_SIDE;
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
