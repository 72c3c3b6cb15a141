//! One search that serves everyone who is bound for the same polygon.
//!
//! It spreads from the goal, and only as far as the furthest who has asked. Each portal that it has
//! reached knows the next on the way, so a path is read off and not searched for.

use std::{cmp::Reverse, collections::BinaryHeap, iter::successors, sync::Arc};

use smallvec::SmallVec;

use super::{DOUBT, funnel_state::FunnelState, per_tile::PerTile, trip::Trip};
use crate::space::{
    NoPath, Path,
    nav::{
        access::Access,
        mesh::{
            Ends, NavMesh,
            portal::PortalId,
            tile_set::{PolygonId, Spot},
        },
    },
};

/// How many portals of the way an NPC is given at a time.
const HORIZON: usize = 24;

#[derive(Clone, Copy)]
struct Node {
    wedge: FunnelState,
    cost: f32,
    toward_goal: Option<PortalId>,
    /// Another portal that the field has come into the same polygon by.
    sibling: Option<PortalId>,
    is_expanded: bool,
}

/// The first portal of a way to the goal.
#[derive(Clone, Copy)]
pub(crate) struct Entry(PortalId);

pub(crate) struct Field {
    mesh: Arc<NavMesh>,
    pub goal: Spot,
    /// For the way from the goal, which is against the NPCs' own.
    access: Access,
    pub steps: u32,
    /// One for each portal.
    nodes: PerTile<Option<Node>>,
    /// For each polygon, the last portal that the field came into it by.
    entries: PerTile<Option<PortalId>>,
    /// Costs are not negative, so their bits sort as they do.
    open: BinaryHeap<Reverse<(u32, PortalId)>>,
}

impl Field {
    pub fn new(mesh: &Arc<NavMesh>, access: &Access, goal: Spot) -> Self {
        let mut field = Self {
            mesh: mesh.clone(),
            access: access.backward(),
            nodes: PerTile::default(),
            entries: PerTile::default(),
            open: BinaryHeap::new(),
            steps: 0,
            goal,
        };
        field.offer(
            [goal.polygon; 2],
            FunnelState::at(goal.at, mesh.rate(goal.polygon, access)),
            None,
        );
        field
    }

    /// Takes the steps that it had taken when it was saved.
    pub fn catch_up(&mut self, steps: u32) {
        while self.steps < steps
            && let Some(Reverse((_, id))) = self.open.pop()
        {
            self.steps += 1;
            self.expand(id);
        }
    }

    /// Spreads by up to `budget` steps, and says where the way from a spot begins if that was enough.
    pub fn reach(&mut self, start: Spot, budget: u32) -> Option<Result<Entry, NoPath>> {
        let (before, mut best) = (self.steps, self.best_entry(start));
        while let Some(&Reverse((cost, id))) = self.open.peek()
            && best.is_none_or(|(length, _)| f32::from_bits(cost) < length)
        {
            let ends = Ends {
                start,
                goal: self.goal,
            };
            if self.steps - before == DOUBT.min(budget)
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
        Some(best.map(|best| Entry(best.1)).ok_or(NoPath::Unreachable))
    }

    /// The next stretch of a trip. Further spreading does not change it.
    pub fn read(&self, entry: Entry, trip: &Trip, ends: Ends) -> Path {
        let step = |id: PortalId| Some((self.node(id)?, self.mesh.portal(id)?));
        let way = successors(step(entry.0), |(node, _)| step(node.toward_goal?));
        let mut way = way.map(|(node, portal)| (node.wedge, node.wedge.narrowed(portal.turned())));
        let corridor: SmallVec<[_; HORIZON]> =
            way.by_ref().take(HORIZON).map(|step| step.1).collect();
        let Some((wedge, last)) = way.next() else {
            return trip.path(ends, &corridor);
        };
        let end = Spot {
            polygon: last.from,
            at: wedge.crossing_from(ends.start.at, &last),
        };
        trip.stretch(ends.start, &corridor, end).partial()
    }

    #[inline]
    fn node(&self, id: PortalId) -> Option<&Node> {
        self.nodes.get(id.tile, id.index)?.as_ref()
    }

    /// The cost of the cheapest way so far from a spot, and its first portal.
    fn best_entry(&self, start: Spot) -> Option<(f32, PortalId)> {
        let last = *self.entries.get(start.polygon.tile, start.polygon.index)?;
        let rate = self.mesh.rate(start.polygon, &self.access);
        let cost = |id| {
            Some((
                self.node(id)?
                    .wedge
                    .total(self.mesh.portal(id)?, start.at, rate),
                id,
            ))
        };
        let entries = successors(last, |&id| self.node(id)?.sibling);
        entries.filter_map(cost).min_by(|a, b| a.0.total_cmp(&b.0))
    }

    /// Goes through a portal, unless it has done so before, and gives the polygon beyond.
    fn expand(&mut self, id: PortalId) -> Option<PolygonId> {
        let node = self
            .nodes
            .get_mut(id.tile, id.index)?
            .as_mut()
            .filter(|node| !node.is_expanded)?;
        let entered = self.mesh.portal(id)?;
        let (from, to, wedge) = (entered.from, entered.to, node.wedge);
        let entries = self
            .entries
            .block(to.tile, self.mesh.graph(to.tile)?.rooms.len());
        (node.is_expanded, node.sibling) = (true, entries[to.index as usize].replace(id));
        self.offer([from, to], wedge, Some(id));
        Some(to)
    }

    /// Offers the ways on from a polygon, which was entered from another.
    fn offer(
        &mut self,
        [behind, polygon]: [PolygonId; 2],
        wedge: FunnelState,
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
            let Some(wedge) = wedge.passing(portal, (rate, None), &self.access) else {
                continue;
            };
            let cost = wedge.so_far(portal);
            if node.is_none_or(|node| cost < node.cost) {
                *node = Some(Node {
                    wedge,
                    cost,
                    toward_goal,
                    sibling: None,
                    is_expanded: false,
                });
                let id = PortalId {
                    tile: polygon.tile,
                    index: index as u32,
                };
                self.open.push(Reverse((cost.to_bits(), id)));
            }
        }
    }
}
