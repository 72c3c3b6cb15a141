//! Navmesh queries on a layout: a path now, and the closest reachable point.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::{Layout, movement::Hull};
use crate::sim::Point;
use crate::space::{
    Agent, AreaCosts, AvoidedLinks, LinkKinds, NoPath, Path, PathRequest,
    nav::{access::Access, mesh::nearest::Candidate, search::trip::Trip},
};

impl Access {
    pub fn new(layout: &Layout, uses: LinkKinds) -> Self {
        let costs = layout
            .meshes
            .walls()
            .has_areas()
            .then(|| layout.costs.clone());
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
    /// Runs a whole search, which gives up on ways that are over `longest` metres.
    pub(crate) fn find_path(
        &self,
        [from, to]: [Point; 2],
        agent: Agent,
        (access, longest): (Access, f32),
    ) -> Result<Path, NoPath> {
        let Some(deck) = self.deck_under(from) else {
            let trip = Trip {
                mesh: self.meshes.get(agent),
                from,
                to,
                access,
            };
            return trip.find(self.tuning.snap_distance, longest);
        };
        // No way leads off a floor while it moves.
        let ends = deck
            .is_under(to)
            .then(|| [from, to].map(|at| deck.to_local(at)));
        let path = deck.layout(self).find_path(
            ends.ok_or(NoPath::Unreachable)?,
            agent,
            (access, longest),
        )?;
        Ok(path.moved(|at| self.axes.position(deck.to_world(self.axes.point(at)))))
    }
}

/// How far from the goal it looks on each try, in metres.
const REACHES: [f32; 3] = [4.0, 16.0, 48.0];

/// A point from which the goal can be seen is taken if it is no more than this many metres further from it.
const FOR_A_VIEW: f32 = 4.0;

/// The most points that are tried for a view.
const MOST_VIEWS: usize = 16;

/// The height of that line above each end, in metres.
const EYE: f32 = 1.4;

impl Layout {
    /// Where one that sets out for `to` can get nearest to it, unless that is over 48 m off.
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
