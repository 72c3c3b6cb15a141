//! Navmesh queries on a layout: a path now, and the closest reachable point.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::{Layout, movement::Hull};
use crate::sim::Point;
use crate::space::{
    Agent, AreaCosts, AvoidedLinks, LinkKinds, NoPath, Path, PathRequest,
    nav::{access::Access, mesh::nearest::Candidate, search::trip::PathQuery},
};

/// The radius around the goal of each search for a closest point, in metres.
const SEARCH_RADII: [f32; 3] = [4.0, 16.0, 48.0];
/// A point with line of sight to the goal beats the nearest point if it is at most this many metres further.
const VIEW_BONUS: f32 = 4.0;
/// The most candidates that are tested for line of sight.
const MAX_VIEWS: usize = 16;
/// The height of that sight line above each end, in metres.
const EYE: f32 = 1.4;

impl Access {
    pub fn new(layout: &Layout, uses: LinkKinds) -> Self {
        let has_areas = layout.meshes.walls().has_areas();
        let costs = has_areas.then(|| layout.costs.clone());
        Self {
            least_rate: costs.as_ref().map_or(1.0, AreaCosts::least),
            costs,
            axes: layout.axes,
            gates: layout.gates.clone(),
            uses,
            shunned: AvoidedLinks::default(),
            is_backward: false,
        }
    }

    pub(crate) fn of(request: &PathRequest, layout: &Layout) -> Self {
        Self {
            shunned: request.shunned,
            ..Self::new(layout, request.uses)
        }
    }
}

impl Layout {
    /// Runs a search to completion, giving up on paths that are over `longest` metres.
    pub(crate) fn find_path(
        &self,
        [from, to]: [Point; 2],
        agent: Agent,
        (access, longest): (Access, f32),
    ) -> Result<Path, NoPath> {
        let Some(platform) = self.platform_under(from) else {
            let trip = PathQuery {
                mesh: self.meshes.get(agent),
                from,
                to,
                access,
            };
            return trip.find(self.tuning.snap_distance, longest);
        };
        // No path leads off a moving platform.
        if !platform.is_under(to) {
            return Err(NoPath::Unreachable);
        }
        let ends = [from, to].map(|at| platform.to_local(at));
        let local = platform.layout(self);
        let path = local.find_path(ends, agent, (access, longest))?;
        Ok(path.moved(|at| self.axes.position(platform.to_world(self.axes.point(at)))))
    }

    /// The reachable point closest to `to`, unless that is over 48 m from it.
    pub(crate) fn closest_point(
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
        let mut is_reachable = |candidate: &&Candidate| {
            let room = rooms.entry(mesh.room(candidate.spot.polygon));
            *room.or_insert_with(|| end_of_path(candidate.at).is_some())
        };
        SEARCH_RADII.into_iter().find_map(|reach| {
            let candidates = mesh.candidates([from, to], reach, access);
            let mut reachable = candidates.iter().filter(&mut is_reachable);
            let nearest = reachable.next()?;
            let others = reachable.take_while(|other| other.rank < nearest.rank + VIEW_BONUS);
            let mut close = [nearest].into_iter().chain(others).take(MAX_VIEWS);
            let with_a_view = close.find(|other| self.sees(other.at.raised(EYE), to.raised(EYE)));
            let Candidate { at, middle, .. } = *with_a_view.unwrap_or(nearest);
            let inside = Point::new(middle, at.height);
            Some(self.before_any_door(at, inside, Hull::walker(agent.radius)))
        })
    }
}
