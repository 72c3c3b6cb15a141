//! The closest reachable point: where to go when no path leads to the goal.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::{
    access::Access,
    mesh::NavMesh,
    tile_set::{PolygonId, Spot, packed},
};
use crate::sim::Point;
use crate::space::{Agent, Hull, Layout, area_costs::FORBIDDEN, sparse_grid::keys_in};

/// How far from the goal it looks on each try, in metres.
const REACHES: [f32; 3] = [4.0, 16.0, 48.0];
/// What a metre from the start counts for against one from the goal, so that the walker's own side wins a tie.
const OWN_SIDE: f32 = 0.02;
/// A point from which the goal can be seen is taken if it is no more than this many metres further from it.
const FOR_A_VIEW: f32 = 4.0;
/// The most points that are tried for a view.
const MOST_VIEWS: usize = 16;
/// The height of that line above each end, in metres.
const EYE: f32 = 1.4;
/// How far inside its polygon a point is put, in metres, so that it belongs to no other.
const INSET: f32 = 0.02;

struct Candidate {
    rank: f32,
    spot: Spot,
    at: Point,
    /// The middle of its polygon.
    middle: Vec2,
}

impl NavMesh {
    /// The point of each polygon that is nearest to `to`, if that is within `reach`, the best first.
    fn candidates(&self, [from, to]: [Point; 2], reach: f32, access: &Access) -> Vec<Candidate> {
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

impl Layout {
    /// Where one that sets out for `to` can get nearest to it, unless that is over 48 m off.
    pub(in crate::space) fn closest_point(
        &self,
        [from, to]: [Point; 2],
        agent: Agent,
        access: &Access,
    ) -> Option<Point> {
        let (mesh, snap) = (self.meshes.get(agent), self.tuning.snap_distance);
        // Where a path to a point ends, if there is one.
        let end_of_path = |to: Point| match mesh.ends([from, to], snap, access).ok()? {
            Some(ends) if !mesh.connects(ends, access) => None,
            Some(ends) if !mesh.is_beyond(to.ground) => {
                Some(mesh.tiles.raise(ends.goal, from.height))
            }
            _ => Some(Point::new(to.ground, from.height)),
        };
        if let Some(end) = end_of_path(to) {
            return Some(end);
        }
        let mut rooms = HashMap::new();
        let mut is_reachable = |candidate: &Candidate| {
            let room = rooms.entry(mesh.room(candidate.spot.polygon));
            *room.or_insert_with(|| end_of_path(candidate.at).is_some())
        };
        REACHES.into_iter().find_map(|reach| {
            let candidates = mesh.candidates([from, to], reach, access);
            let mut reachable = candidates
                .iter()
                .filter(|candidate| is_reachable(candidate));
            let nearest = reachable.next()?;
            let others = reachable.take_while(|other| other.rank < nearest.rank + FOR_A_VIEW);
            let mut close = [nearest].into_iter().chain(others).take(MOST_VIEWS);
            let with_a_view = close.find(|other| self.sees(other.at.raised(EYE), to.raised(EYE)));
            let Candidate { at, middle, .. } = *with_a_view.unwrap_or(nearest);
            Some(self.before_any_door(
                at,
                Point::new(middle, at.height),
                Hull::walker(agent.radius),
            ))
        })
    }
}
