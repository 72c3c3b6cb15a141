//! Flow field: one Dijkstra search from a goal, shared by every NPC that heads for the same polygon.
//!
//! It expands only as far as the furthest start that was asked for. Each portal that it has reached
//! stores the next one toward the goal, so a path is read off without a search.

use std::{cmp::Reverse, collections::BinaryHeap, iter::successors, sync::Arc};

use smallvec::SmallVec;

use super::{REACHABILITY_STEP, funnel_state::FunnelState, per_tile::PerTile, trip::PathQuery};
use crate::space::nav::mesh::tile_set::{MeshPoint, PolygonId};
use crate::space::nav::mesh::{Endpoints, NavMesh, portal::PortalId};
use crate::space::{NoPath, Path, nav::access::Access};

/// How many portals of its path an NPC is given at a time.
const HORIZON: usize = 24;

#[derive(Clone, Copy)]
struct Node {
    funnel: FunnelState,
    cost: f32,
    toward_goal: Option<PortalId>,
    /// The previous portal by which the field entered the same polygon, forming a linked list.
    sibling: Option<PortalId>,
    is_expanded: bool,
}

/// The first portal of a path to the goal.
#[derive(Clone, Copy)]
pub(crate) struct FlowEntry(PortalId);

pub(crate) struct FlowField {
    mesh: Arc<NavMesh>,
    pub goal: MeshPoint,
    /// Reversed, because the field expands against the direction of travel.
    access: Access,
    pub steps: u32,
    /// One for each portal.
    nodes: PerTile<Option<Node>>,
    /// For each polygon, the last portal by which the field entered it: the head of the `sibling` list.
    entries: PerTile<Option<PortalId>>,
    /// A min-heap keyed by cost. Non-negative floats sort in the same order as their bits.
    open: BinaryHeap<Reverse<(u32, PortalId)>>,
}

impl FlowField {
    pub fn new(mesh: &Arc<NavMesh>, access: &Access, goal: MeshPoint) -> Self {
        let mut field = Self {
            mesh: mesh.clone(),
            access: access.backward(),
            nodes: PerTile::default(),
            entries: PerTile::default(),
            open: BinaryHeap::new(),
            steps: 0,
            goal,
        };
        let funnel = FunnelState::at(goal.at, mesh.rate(goal.polygon, access));
        field.relax([goal.polygon; 2], funnel, None);
        field
    }

    /// Replays the steps that the field had taken when it was saved.
    pub fn catch_up(&mut self, steps: u32) {
        while self.steps < steps
            && let Some(Reverse((_, id))) = self.open.pop()
        {
            self.steps += 1;
            self.expand(id);
        }
    }

    /// Expands by up to `budget` steps, and gives the first portal from `start` if that was enough.
    pub fn reach(&mut self, start: MeshPoint, budget: u32) -> Option<Result<FlowEntry, NoPath>> {
        let (before, mut best) = (self.steps, self.best_entry(start));
        while let Some(&Reverse((cost, id))) = self.open.peek()
            && best.is_none_or(|(length, _)| f32::from_bits(cost) < length)
        {
            let goal = self.goal;
            let ends = Endpoints { start, goal };
            if self.steps - before == REACHABILITY_STEP.min(budget)
                && !self.mesh.connects(ends, &self.access.backward())
            {
                return Some(Err(NoPath::Unreachable));
            }
            if self.steps - before == budget {
                return None;
            }
            self.open.pop();
            self.steps += 1;
            if self.expand(id) == Some(start.polygon) {
                best = self.best_entry(start);
            }
        }
        Some(best.map(|(_, id)| FlowEntry(id)).ok_or(NoPath::Unreachable))
    }

    /// The path for up to `HORIZON` portals. Further expansion does not change it.
    pub fn read(&self, entry: FlowEntry, trip: &PathQuery, ends: Endpoints) -> Path {
        let step = |id: PortalId| Some((self.node(id)?, self.mesh.portal(id)?));
        let route = successors(step(entry.0), |(node, _)| step(node.toward_goal?));
        let mut route =
            route.map(|(node, portal)| (node.funnel, node.funnel.narrowed(portal.reversed())));
        let ahead = route.by_ref().take(HORIZON);
        let corridor: SmallVec<[_; HORIZON]> = ahead.map(|(_, portal)| portal).collect();
        let Some((funnel, last)) = route.next() else {
            return trip.path(ends, &corridor);
        };
        let end = MeshPoint {
            polygon: last.from,
            at: funnel.crossing_from(ends.start.at, &last),
        };
        trip.segment(ends.start, &corridor, end).partial()
    }

    #[inline]
    fn node(&self, id: PortalId) -> Option<&Node> {
        self.nodes.get(id.tile, id.index)?.as_ref()
    }

    /// The cost of the cheapest path so far from a mesh point, and its first portal.
    fn best_entry(&self, start: MeshPoint) -> Option<(f32, PortalId)> {
        let last = *self.entries.get(start.polygon.tile, start.polygon.index)?;
        let rate = self.mesh.rate(start.polygon, &self.access);
        let cost = |id| {
            let (node, portal) = (self.node(id)?, self.mesh.portal(id)?);
            Some((node.funnel.total(portal, start.at, rate), id))
        };
        let entries = successors(last, |&id| self.node(id)?.sibling);
        let costs = entries.filter_map(cost);
        costs.min_by(|(a, _), (b, _)| a.total_cmp(b))
    }

    /// Expands a portal, unless that was done before, and gives the polygon beyond.
    fn expand(&mut self, id: PortalId) -> Option<PolygonId> {
        let node = self.nodes.get_mut(id.tile, id.index)?;
        let node = node.as_mut().filter(|node| !node.is_expanded)?;
        let entered = self.mesh.portal(id)?;
        let (from, to, funnel) = (entered.from, entered.to, node.funnel);
        let polygons = self.mesh.graph(to.tile)?.regions.len();
        let entries = self.entries.block(to.tile, polygons);
        (node.is_expanded, node.sibling) = (true, entries[to.index as usize].replace(id));
        self.relax([from, to], funnel, Some(id));
        Some(to)
    }

    /// Relaxes the portals that lead out of `polygon`, which was entered from `behind`.
    fn relax(
        &mut self,
        [behind, polygon]: [PolygonId; 2],
        funnel: FunnelState,
        toward_goal: Option<PortalId>,
    ) {
        let Some(graph) = self.mesh.graph(polygon.tile) else {
            return;
        };
        let nodes = self.nodes.block(polygon.tile, graph.portals.len());
        for index in graph.portals_of(polygon.index) {
            let (portal, node) = (&graph.portals[index], &mut nodes[index]);
            if portal.to == behind
                || portal.to == self.goal.polygon
                || node.is_some_and(|node| node.is_expanded)
            {
                continue;
            }
            let rate = self.mesh.rate(portal.to, &self.access);
            let Some(funnel) = funnel.passing(portal, rate, None, &self.access) else {
                continue;
            };
            let cost = funnel.so_far(portal);
            if node.is_none_or(|node| cost < node.cost) {
                *node = Some(Node {
                    funnel,
                    cost,
                    toward_goal,
                    sibling: None,
                    is_expanded: false,
                });
                let (tile, index) = (polygon.tile, index as u32);
                let id = PortalId { tile, index };
                self.open.push(Reverse((cost.to_bits(), id)));
            }
        }
    }
}
