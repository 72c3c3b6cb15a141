//! A* over portals that can stop after any step and go on later. Each portal is expanded once, so
//! every search ends.

pub(crate) mod flow_field;
mod funnel;
mod funnel_state;
mod per_tile;
mod straighten;
pub(crate) mod trip;

use std::{cmp::Reverse, collections::BinaryHeap, iter::successors};

use super::{
    mesh::{
        Ends,
        portal::{Portal, PortalId},
        tile_set::PolygonId,
    },
    paths::{NoPath, Path},
};
use funnel_state::FunnelState;
use per_tile::PerTile;
use trip::Trip;

/// After this many steps it is worth finding out whether the goal can be reached at all.
pub(crate) const DOUBT: u32 = 128;

#[derive(Clone, Copy)]
struct Node {
    wedge: FunnelState,
    estimate: f32,
    parent: Option<PortalId>,
    is_expanded: bool,
}

/// Storage that one search after another reuses.
#[derive(Default)]
pub(crate) struct Scratch {
    nodes: PerTile<Option<Node>>,
    /// Estimates are not negative, so their bits sort as they do.
    open: BinaryHeap<Reverse<(u32, PortalId)>>,
}

pub(crate) struct Search {
    pub trip: Trip,
    ends: Ends,
    steps: u32,
    longest: f32,
}

impl Search {
    /// It gives up on ways that are over `longest` metres.
    pub fn new(trip: Trip, ends: Ends, longest: f32, work: &mut Scratch) -> Self {
        work.nodes.clear();
        work.open.clear();
        let wedge = FunnelState::at(
            ends.start.at,
            trip.mesh.rate(ends.start.polygon, &trip.access),
        );
        let search = Self {
            trip,
            ends,
            steps: 0,
            longest,
        };
        search.expand([ends.start.polygon; 2], wedge, None, work);
        search
    }

    pub fn steps(&self) -> u32 {
        self.steps
    }

    /// Takes up to `budget` steps, and gives the path if that ended the search.
    pub fn run(&mut self, budget: u32, work: &mut Scratch) -> Option<Result<Path, NoPath>> {
        let mesh = &*self.trip.mesh;
        for _ in 0..budget {
            let is_short_enough =
                |best: &Reverse<(u32, _)>| f32::from_bits(best.0.0) <= self.longest;
            let Some(Reverse((_, id))) = work.open.pop().filter(is_short_enough) else {
                return Some(Err(NoPath::Unreachable));
            };
            self.steps += 1;
            if self.steps == DOUBT && !mesh.connects(self.ends, &self.trip.access) {
                return Some(Err(NoPath::Unreachable));
            }
            let node = work
                .nodes
                .get_mut(id.tile, id.index)
                .and_then(Option::as_mut);
            let Some((node, entered)) = node.filter(|node| !node.is_expanded).zip(mesh.portal(id))
            else {
                continue;
            };
            node.is_expanded = true;
            if entered.to == self.ends.goal.polygon {
                return Some(Ok(self.trip.path(self.ends, &self.corridor(id, work))));
            }
            self.expand([entered.from, entered.to], node.wedge, Some(id), work);
        }
        None
    }

    fn corridor(&self, last: PortalId, work: &Scratch) -> Vec<Portal> {
        let node = |id: PortalId| *work.nodes.get(id.tile, id.index)?;
        let back = successors(Some(last), |&id| node(id)?.parent);
        let passed = |id| Some(node(id)?.wedge.narrowed(self.trip.mesh.portal(id)?.clone()));
        let mut corridor = Vec::from_iter(back.filter_map(passed));
        corridor.reverse();
        corridor
    }

    /// Offers the ways on from a polygon, which was entered from another.
    fn expand(
        &self,
        [behind, polygon]: [PolygonId; 2],
        wedge: FunnelState,
        parent: Option<PortalId>,
        work: &mut Scratch,
    ) {
        let (Trip { mesh, access, .. }, Ends { start, goal }) = (&self.trip, self.ends);
        let Some(graph) = mesh.graph(polygon.tile) else {
            return;
        };
        let nodes = work.nodes.block(polygon.tile, graph.portals.len());
        for index in graph.portals_of(polygon.index) {
            let (portal, node) = (&graph.portals[index], &mut nodes[index]);
            if portal.to == behind
                || portal.to == start.polygon
                || node.is_some_and(|node| node.is_expanded)
            {
                continue;
            }
            let rate = mesh.rate(portal.to, access);
            let Some(wedge) = wedge.passing(portal, (rate, Some(goal.at)), access) else {
                continue;
            };
            let onward = if portal.to == goal.polygon {
                rate
            } else {
                access.least_rate
            };
            let estimate = wedge.total(portal, goal.at, onward);
            if node.is_none_or(|node| estimate < node.estimate) {
                *node = Some(Node {
                    wedge,
                    estimate,
                    parent,
                    is_expanded: false,
                });
                let id = PortalId {
                    tile: polygon.tile,
                    index: index as u32,
                };
                work.open.push(Reverse((estimate.to_bits(), id)));
            }
        }
    }
}
