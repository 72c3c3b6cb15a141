//! Time-sliced A* over portals: a search can stop after any step and resume later. Each portal is
//! expanded once, so every search ends.

pub(crate) mod flow_field;
mod funnel;
mod funnel_state;
mod per_tile;
mod straighten;
pub(crate) mod trip;

use std::{cmp::Reverse, collections::BinaryHeap, iter::successors};

use super::mesh::portal::{Portal, PortalId};
use super::mesh::{Endpoints, tile_set::PolygonId};
use super::paths::{NoPath, Path};
use funnel_state::FunnelState;
use per_tile::PerTile;
use trip::PathQuery;

/// After this many steps, a flood fill checks whether the goal can be reached at all.
pub(crate) const REACHABILITY_STEP: u32 = 128;

#[derive(Clone, Copy)]
struct Node {
    funnel: FunnelState,
    estimate: f32,
    parent: Option<PortalId>,
    is_expanded: bool,
}

/// Scratch storage that is reused between searches.
#[derive(Default)]
pub(crate) struct Scratch {
    nodes: PerTile<Option<Node>>,
    /// A min-heap keyed by estimate. Non-negative floats sort in the same order as their bits.
    open: BinaryHeap<Reverse<(u32, PortalId)>>,
}

pub(crate) struct Search {
    pub trip: PathQuery,
    ends: Endpoints,
    steps: u32,
    longest: f32,
}

impl Search {
    /// Starts a search that gives up on paths over `longest` metres.
    pub fn new(trip: PathQuery, ends: Endpoints, longest: f32, scratch: &mut Scratch) -> Self {
        scratch.nodes.clear();
        scratch.open.clear();
        let rate = trip.mesh.rate(ends.start.polygon, &trip.access);
        let funnel = FunnelState::at(ends.start.at, rate);
        let search = Self {
            trip,
            ends,
            steps: 0,
            longest,
        };
        search.expand([ends.start.polygon; 2], funnel, None, scratch);
        search
    }

    pub fn steps(&self) -> u32 {
        self.steps
    }

    /// Takes up to `budget` steps, and gives the path if that ended the search.
    pub fn run(&mut self, budget: u32, scratch: &mut Scratch) -> Option<Result<Path, NoPath>> {
        let mesh = &*self.trip.mesh;
        for _ in 0..budget {
            let is_short_enough = |&Reverse((cost, _)): &_| f32::from_bits(cost) <= self.longest;
            let Some(Reverse((_, id))) = scratch.open.pop().filter(is_short_enough) else {
                return Some(Err(NoPath::Unreachable));
            };
            self.steps += 1;
            if self.steps == REACHABILITY_STEP && !mesh.connects(self.ends, &self.trip.access) {
                return Some(Err(NoPath::Unreachable));
            }
            let node = scratch.nodes.get_mut(id.tile, id.index);
            let node = node.and_then(|node| node.as_mut().filter(|node| !node.is_expanded));
            let Some((node, entered)) = node.zip(mesh.portal(id)) else {
                continue;
            };
            node.is_expanded = true;
            if entered.to == self.ends.goal.polygon {
                return Some(Ok(self.trip.path(self.ends, &self.corridor(id, scratch))));
            }
            self.expand([entered.from, entered.to], node.funnel, Some(id), scratch);
        }
        None
    }

    fn corridor(&self, last: PortalId, scratch: &Scratch) -> Vec<Portal> {
        let node = |id: PortalId| *scratch.nodes.get(id.tile, id.index)?;
        let back = successors(Some(last), |&id| node(id)?.parent);
        let passed = |id| {
            Some(
                node(id)?
                    .funnel
                    .narrowed(self.trip.mesh.portal(id)?.clone()),
            )
        };
        let mut corridor = Vec::from_iter(back.filter_map(passed));
        corridor.reverse();
        corridor
    }

    /// Relaxes the portals that lead out of `polygon`, which was entered from `behind`.
    fn expand(
        &self,
        [behind, polygon]: [PolygonId; 2],
        funnel: FunnelState,
        parent: Option<PortalId>,
        scratch: &mut Scratch,
    ) {
        let (PathQuery { mesh, access, .. }, Endpoints { start, goal }) = (&self.trip, self.ends);
        let Some(graph) = mesh.graph(polygon.tile) else {
            return;
        };
        let nodes = scratch.nodes.block(polygon.tile, graph.portals.len());
        for index in graph.portals_of(polygon.index) {
            let (portal, node) = (&graph.portals[index], &mut nodes[index]);
            if portal.to == behind
                || portal.to == start.polygon
                || node.is_some_and(|node| node.is_expanded)
            {
                continue;
            }
            let rate = mesh.rate(portal.to, access);
            let Some(funnel) = funnel.passing(portal, rate, Some(goal.at), access) else {
                continue;
            };
            let is_last = portal.to == goal.polygon;
            let onward = if is_last { rate } else { access.least_rate };
            let estimate = funnel.total(portal, goal.at, onward);
            if node.is_none_or(|node| estimate < node.estimate) {
                *node = Some(Node {
                    funnel,
                    estimate,
                    parent,
                    is_expanded: false,
                });
                let (tile, index) = (polygon.tile, index as u32);
                let id = PortalId { tile, index };
                scratch.open.push(Reverse((estimate.to_bits(), id)));
            }
        }
    }
}
