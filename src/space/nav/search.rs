//! Time-sliced A* over portals: a search can stop after any step and resume later. Each portal is
//! expanded once, so every search ends.

pub(crate) mod flow_field;
mod frontier;
mod funnel;
mod funnel_state;
mod per_tile;
mod straighten;
pub(crate) mod trip;

use std::iter::successors;

use super::mesh::{Endpoints, portal::Portal, tile_set::PolygonId};
use super::paths::{NoPath, Path};
use frontier::{Expansion, Frontier, ListIndex, Node};
use funnel_state::FunnelState;
use trip::PathQuery;

/// After this many steps, a flood fill checks whether the goal can be reached at all.
pub(crate) const REACHABILITY_STEP: u32 = 128;

/// Scratch storage that is reused between searches.
#[derive(Clone, Default)]
pub(crate) struct Scratch(Frontier);

#[derive(Clone)]
pub(crate) struct Search {
    pub trip: PathQuery,
    ends: Endpoints,
    steps: u32,
    longest: f32,
}

impl Search {
    /// Starts a search that gives up on paths over `longest` metres.
    pub fn new(trip: PathQuery, ends: Endpoints, longest: f32, scratch: &mut Scratch) -> Self {
        scratch.0.clear();
        let rate = trip.mesh.rate(ends.start.polygon, &trip.access);
        let funnel = FunnelState::at(ends.start.at, rate);
        let search = Self {
            trip,
            ends,
            steps: 0,
            longest,
        };
        search.expand(
            [ends.start.polygon; 2],
            funnel,
            ListIndex::default(),
            scratch,
        );
        search
    }

    pub fn steps(&self) -> u32 {
        self.steps
    }

    /// Takes up to `budget` steps, and gives the path if that ended the search.
    pub fn run(&mut self, budget: u32, scratch: &mut Scratch) -> Option<Result<Path, NoPath>> {
        let mesh = &*self.trip.mesh;
        for _ in 0..budget {
            if !(scratch.0.least_cost()).is_some_and(|cost| cost <= self.longest) {
                return Some(Err(NoPath::Unreachable));
            }
            self.steps += 1;
            if self.steps == REACHABILITY_STEP && !mesh.connects(self.ends, &self.trip.access) {
                return Some(Err(NoPath::Unreachable));
            }
            let Some((index, node)) = scratch.0.pop() else {
                continue;
            };
            let Some(entered) = mesh.portal(node.portal) else {
                continue;
            };
            if entered.to == self.ends.goal.polygon {
                let corridor = self.corridor(&node, &scratch.0.nodes);
                return Some(Ok(self.trip.builder().path(self.ends, &corridor)));
            }
            self.expand([entered.from, entered.to], node.funnel, index, scratch);
        }
        None
    }

    fn corridor(&self, last: &Node, nodes: &[Node]) -> Vec<Portal> {
        let back = successors(Some(last), |node| node.parent.get(nodes));
        let mut corridor = Vec::with_capacity(back.clone().count());
        corridor.extend(back.filter_map(|node| {
            let portal = self.trip.mesh.portal(node.portal)?;
            Some(node.funnel.narrowed(portal.clone()))
        }));
        corridor.reverse();
        corridor
    }

    /// Relaxes the portals that lead out of `polygon`, which was entered from `behind`.
    fn expand(
        &self,
        [behind, polygon]: [PolygonId; 2],
        funnel: FunnelState,
        parent: ListIndex,
        Scratch(frontier): &mut Scratch,
    ) {
        let (PathQuery { mesh, access, .. }, Endpoints { start, goal }) = (&self.trip, self.ends);
        let from = Expansion {
            polygon,
            behind: [behind, start.polygon],
            funnel,
            parent,
        };
        frontier.relax(
            (mesh, access),
            from,
            Some(goal.at),
            |funnel, portal, rate| {
                let is_last = portal.to == goal.polygon;
                let onward = if is_last { rate } else { access.least_rate };
                funnel.total(portal, goal.at, onward)
            },
        );
    }
}
