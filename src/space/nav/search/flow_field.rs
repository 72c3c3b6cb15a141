//! Flow field: one Dijkstra search from a goal, shared by every NPC that heads for the same polygon.
//!
//! It expands only as far as the furthest start that was asked for. Each portal that it has reached
//! stores the next one toward the goal, so a path is read off without a search.

use std::{iter::successors, sync::Arc};

use bevy::prelude::*;
use smallvec::SmallVec;

use super::frontier::{Expansion, Frontier, ListIndex};
use super::{REACHABILITY_STEP, funnel::string_pull, funnel_state::FunnelState};
use super::{per_tile::PerTile, straighten::is_on_a_cell_corner, trip::PathBuilder};
use crate::sim::Point;
use crate::space::nav::mesh::tile_set::{MeshPoint, PolygonId};
use crate::space::nav::mesh::{Endpoints, NavMesh, portal::Portal};
use crate::space::{NoPath, Path, nav::access::Access};

/// How many portals of its path an NPC is given at a time.
const HORIZON: usize = 24;

/// An expanded portal. It has what the funnel needs and little else, so that a read stays in the cache.
#[derive(Clone)]
struct Hop {
    /// Its left and right ends, as seen on the way to the goal.
    ends: [Vec2; 2],
    toward_goal: ListIndex,
    /// The previous hop by which the field entered the same polygon, forming a linked list.
    sibling: ListIndex,
    /// Its node in the frontier.
    node: ListIndex,
    /// How many corners of walls lie between it and the goal.
    corners: u16,
    has_gate: bool,
}

/// The first portal of a path to the goal.
#[derive(Clone, Copy)]
pub(crate) struct FlowEntry(ListIndex);

#[derive(Clone)]
pub(crate) struct FlowField {
    pub mesh: Arc<NavMesh>,
    pub goal: MeshPoint,
    pub access: Access,
    /// `access` reversed, because the field expands against the direction of travel.
    backward: Access,
    pub steps: u32,
    frontier: Frontier,
    hops: Vec<Hop>,
    /// For each polygon, the last hop by which the field entered it: the head of the `sibling` list.
    entries: PerTile<ListIndex>,
}

impl FlowField {
    pub fn new(mesh: &Arc<NavMesh>, access: &Access, goal: MeshPoint) -> Self {
        let mut field = Self {
            mesh: mesh.clone(),
            access: access.clone(),
            backward: access.backward(),
            frontier: default(),
            hops: Vec::new(),
            entries: default(),
            steps: 0,
            goal,
        };
        let funnel = FunnelState::at(goal.at, mesh.rate(goal.polygon, access));
        field.relax([goal.polygon; 2], funnel, default());
        field
    }

    /// Replays the steps that the field had taken when it was saved.
    pub fn catch_up(&mut self, steps: u32) {
        while self.steps < steps && self.frontier.least_cost().is_some() {
            self.step();
        }
    }

    /// What [`Self::reach`] would give, if that needs no expansion.
    pub fn reached(&self, start: MeshPoint) -> Option<Result<FlowEntry, NoPath>> {
        let best = self.best_entry(start);
        let entry = best.map(|(_, entry)| entry).ok_or(NoPath::Unreachable);
        (!self.may_improve(best, f32::INFINITY)).then_some(entry)
    }

    /// Expands by up to `budget` steps, and gives the first portal from `start` if that was enough.
    pub fn reach(&mut self, start: MeshPoint, budget: u32) -> Option<Result<FlowEntry, NoPath>> {
        let (before, mut best) = (self.steps, self.best_entry(start));
        while self.may_improve(best, f32::INFINITY) {
            let goal = self.goal;
            if self.steps - before == REACHABILITY_STEP.min(budget)
                && best.is_none()
                && !self.mesh.connects(Endpoints { start, goal }, &self.access)
            {
                return Some(Err(NoPath::Unreachable));
            }
            if self.steps - before == budget {
                return None;
            }
            if self.step() == Some(start.polygon) {
                best = self.best_entry(start);
            }
        }
        Some(best.map(|(_, entry)| entry).ok_or(NoPath::Unreachable))
    }

    /// The cost of the way from `start` and its number of corners, without making the path. It
    /// expands no further than `longest`.
    pub fn measure(&mut self, start: MeshPoint, longest: f32) -> Option<(f32, usize)> {
        if start.polygon == self.goal.polygon {
            return Some((start.at.distance(self.goal.at), 0));
        }
        let mut best = self.best_entry(start);
        while self.may_improve(best, longest) {
            if self.step() == Some(start.polygon) {
                best = self.best_entry(start);
            }
        }
        let (cost, entry) = best.filter(|&(cost, _)| cost <= longest)?;
        let hop = entry.0.get(&self.hops)?;
        let turns_again = cost > self.passage(hop)?.0.straight_to(start.at) + 0.01;
        Some((cost, usize::from(hop.corners) + usize::from(turns_again)))
    }

    /// The path for up to `HORIZON` portals. Further expansion does not change it.
    pub fn read(&self, entry: FlowEntry, [from, to]: [Point; 2], ends: Endpoints) -> Path {
        let builder = PathBuilder {
            mesh: &self.mesh,
            access: &self.access,
            from,
            to,
        };
        let hops = &self.hops[..];
        let mut route = successors(entry.0.get(hops), |hop| hop.toward_goal.get(hops));
        let ahead: SmallVec<[_; HORIZON]> = route.by_ref().take(HORIZON).collect();
        let short_of_goal = route.next().and_then(|hop| {
            let (funnel, last) = (self.passage(hop)?.0, self.portal(hop)?);
            let (polygon, at) = (last.from, funnel.crossing_from(ends.start.at, &last));
            Some(MeshPoint { polygon, at })
        });
        let (start, end) = (ends.start, short_of_goal.unwrap_or(ends.goal));
        let path = self
            .plain_walk(&builder, start, &ahead, end)
            .unwrap_or_else(|| {
                let mut corridor = Vec::with_capacity(HORIZON);
                corridor.extend(ahead.iter().filter_map(|hop| self.portal(hop)));
                builder.segment(start, &corridor, end)
            });
        match short_of_goal {
            Some(_) => path.partial(),
            None => builder.finish(path),
        }
    }

    /// The fast path: a walk that has no gate, and no bend that straightening might take out.
    fn plain_walk(
        &self,
        builder: &PathBuilder,
        start: MeshPoint,
        hops: &[&Hop],
        end: MeshPoint,
    ) -> Option<Path> {
        if hops.iter().any(|hop| hop.has_gate) {
            return None;
        }
        let corners = string_pull(start.at, hops, |hop| hop.ends, end.at);
        let (_, bends) = corners.split_last()?;
        if bends.iter().any(|&(at, _)| is_on_a_cell_corner(at)) {
            return None;
        }
        // A corner's polygon only gives its height, so flat ground need not look it up.
        let has_floors = self.mesh.tiles.source.has_floors();
        let place = |&(at, index): &(Vec2, usize)| {
            let hop = hops.get(index).filter(|_| has_floors);
            let passage = hop.and_then(|hop| self.passage(hop));
            let polygon = passage.map_or(end.polygon, |(_, portal)| portal.to);
            builder.place(MeshPoint { polygon, at })
        };
        Some(builder.begin(start).then_walk(corners.iter().map(place)))
    }

    /// A hop's funnel, and its portal in the direction that the field expands.
    #[inline]
    fn passage(&self, hop: &Hop) -> Option<(&FunnelState, &Portal)> {
        let node = hop.node.get(&self.frontier.nodes)?;
        Some((&node.funnel, self.mesh.portal(node.portal)?))
    }

    /// A hop's portal in the direction of travel.
    #[inline]
    fn portal(&self, hop: &Hop) -> Option<Portal> {
        let (funnel, portal) = self.passage(hop)?;
        Some(funnel.narrowed(portal.reversed()))
    }

    /// Whether a further step could find a way that costs less than `best` and `longest`.
    #[inline]
    fn may_improve(&self, best: Option<(f32, FlowEntry)>, longest: f32) -> bool {
        let limit = best.map_or(longest, |(cost, _)| cost.min(longest));
        (self.frontier.least_cost()).is_some_and(|cost| cost < limit)
    }

    /// The cost of the cheapest path so far from a mesh point, and its first portal.
    fn best_entry(&self, start: MeshPoint) -> Option<(f32, FlowEntry)> {
        let mut next = *self.entries.get(start.polygon.tile, start.polygon.index)?;
        let (rate, mut best) = (self.mesh.rate(start.polygon, &self.access), None);
        while let Some(hop) = next.get(&self.hops) {
            let (funnel, portal) = self.passage(hop)?;
            let cost = funnel.total(portal, start.at, rate);
            if best.is_none_or(|(least, _)| cost < least) {
                best = Some((cost, FlowEntry(next)));
            }
            next = hop.sibling;
        }
        best
    }

    /// Expands the next portal, unless that was done before, and gives the polygon beyond.
    fn step(&mut self) -> Option<PolygonId> {
        self.steps += 1;
        let (index, node) = self.frontier.pop()?;
        let entered = self.mesh.portal(node.portal)?;
        let (from, to, apex) = (entered.from, entered.to, node.funnel.apex());
        let corners = node.parent.get(&self.hops).and_then(|parent| {
            let before = parent.node.get(&self.frontier.nodes)?.funnel.apex();
            let has_turned = before != apex && !is_on_a_cell_corner(apex);
            Some(parent.corners.saturating_add(has_turned.into()))
        });
        let polygons = self.mesh.graph(to.tile)?.regions.len();
        let last = &mut self.entries.block(to.tile, polygons)[to.index as usize];
        let pin = node.funnel.pin(entered);
        let hop = Hop {
            ends: pin.map_or([entered.right, entered.left], |pin| [pin; 2]),
            toward_goal: node.parent,
            sibling: *last,
            node: index,
            corners: corners.unwrap_or(0),
            has_gate: entered.gate.is_some(),
        };
        let hop = ListIndex::push(&mut self.hops, hop);
        *last = hop;
        self.relax([from, to], node.funnel, hop);
        Some(to)
    }

    /// Relaxes the portals that lead out of `polygon`, which was entered from `behind`.
    fn relax(&mut self, [behind, polygon]: [PolygonId; 2], funnel: FunnelState, parent: ListIndex) {
        let from = Expansion {
            polygon,
            behind: [behind, self.goal.polygon],
            funnel,
            parent,
        };
        let cost = |funnel: &FunnelState, portal: &Portal, _| funnel.so_far(portal);
        (self.frontier).relax((&self.mesh, &self.backward), from, None, cost);
    }
}
