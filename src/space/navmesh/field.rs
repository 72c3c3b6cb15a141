//! One search that serves everyone who is bound for the same polygon.
//!
//! It spreads from the goal, and only as far as the furthest who has asked. Each portal that it has
//! reached knows the next on the way, so a path is read off and not searched for.

use std::{cmp::Reverse, collections::BinaryHeap, iter::successors, sync::Arc};

use smallvec::SmallVec;

use super::{
    access::Access,
    graph::{NavMesh, Spot},
    trip::Trip,
    wedge::Wedge,
};
use crate::space::{NoPath, Path};

/// How many portals of the way an NPC is given at a time.
const HORIZON: usize = 24;

#[derive(Clone, Copy)]
struct Node {
    wedge: Wedge,
    cost: f32,
    toward_goal: Option<u32>,
    /// Another portal that the field has come into the same polygon by.
    sibling: Option<u32>,
    is_expanded: bool,
}

/// The first portal of a way to the goal.
#[derive(Clone, Copy)]
pub(super) struct Entry(u32);

pub(super) struct Field {
    mesh: Arc<NavMesh>,
    pub goal: Spot,
    /// For the way from the goal, which is against the NPCs' own.
    access: Access,
    pub steps: u32,
    /// One for each portal.
    nodes: Vec<Node>,
    /// For each polygon, the last portal that the field came into it by.
    entries: Vec<Option<u32>>,
    /// Costs are not negative, so their bits sort as they do.
    open: BinaryHeap<Reverse<(u32, u32)>>,
}

impl Field {
    pub fn new(mesh: &Arc<NavMesh>, access: &Access, goal: Spot) -> Self {
        let unreached = Node {
            wedge: Wedge::default(),
            cost: f32::INFINITY,
            toward_goal: None,
            sibling: None,
            is_expanded: false,
        };
        let mut field = Self {
            mesh: mesh.clone(),
            access: access.backward(),
            nodes: vec![unreached; mesh.portals.len()],
            entries: vec![None; mesh.polygon_count()],
            open: BinaryHeap::new(),
            steps: 0,
            goal,
        };
        for index in mesh.portals_of(goal.polygon) {
            field.offer(index, Wedge::open(goal.at, 0.0, &mesh.portals[index]), None);
        }
        field
    }

    /// Takes the steps that it had taken when it was saved.
    pub fn catch_up(&mut self, steps: u32) {
        while self.steps < steps
            && let Some(Reverse((_, index))) = self.open.pop()
        {
            self.steps += 1;
            self.expand(index);
        }
    }

    /// Spreads by up to `budget` steps, and says where the way from a spot begins if that was enough.
    pub fn reach(&mut self, start: Spot, budget: u32) -> Option<Result<Entry, NoPath>> {
        let limit = self.steps.saturating_add(budget);
        let mut best = self.best_entry(start);
        while let Some(&Reverse((cost, index))) = self.open.peek()
            && best.is_none_or(|(length, _)| f32::from_bits(cost) < length)
        {
            if self.steps == limit {
                return None;
            }
            self.open.pop();
            self.steps += 1;
            self.expand(index);
            if self.mesh.portals[index as usize].to == start.polygon {
                best = self.best_entry(start);
            }
        }
        Some(best.map(|it| Entry(it.1)).ok_or(NoPath::Unreachable))
    }

    /// The next stretch of a trip. Further spreading does not change it.
    pub fn read(&self, entry: Entry, trip: &Trip, (start, goal): (Spot, Spot)) -> Path {
        let way = successors(Some(entry.0), |&index| {
            self.nodes[index as usize].toward_goal
        });
        let corridor: SmallVec<[_; HORIZON + 1]> = way
            .take(HORIZON + 1)
            .map(|index| self.mesh.turned(&self.mesh.portals[index as usize]))
            .collect();
        match corridor.get(HORIZON) {
            Some(last) => trip
                .stretch(start, &corridor[..HORIZON], last.middle())
                .partial(),
            None => trip.path(start, &corridor, goal),
        }
    }

    /// The length of the shortest way so far from a spot, and its first portal.
    fn best_entry(&self, start: Spot) -> Option<(f32, u32)> {
        let entries = successors(self.entries[start.polygon as usize], |&index| {
            self.nodes[index as usize].sibling
        });
        let length = |index: usize| {
            self.nodes[index]
                .wedge
                .total(&self.mesh.portals[index], start.at, &self.mesh)
        };
        entries
            .map(|index| (length(index as usize), index))
            .min_by(|a, b| a.0.total_cmp(&b.0))
    }

    fn expand(&mut self, index: u32) {
        let (node, entered) = (
            &mut self.nodes[index as usize],
            self.mesh.portals[index as usize],
        );
        if std::mem::replace(&mut node.is_expanded, true) {
            return;
        }
        node.sibling = self.entries[entered.to as usize].replace(index);
        let wedge = node.wedge;
        for next in self.mesh.portals_of(entered.to) {
            let portal = &self.mesh.portals[next];
            if portal.to != entered.from
                && portal.to != self.goal.polygon
                && !self.nodes[next].is_expanded
            {
                self.offer(
                    next,
                    wedge.onward(&entered, portal, &self.mesh),
                    Some(index),
                );
            }
        }
    }

    fn offer(&mut self, index: usize, wedge: Wedge, toward_goal: Option<u32>) {
        let (portal, node) = (&self.mesh.portals[index], &mut self.nodes[index]);
        let passed = wedge
            .passing(portal, &self.mesh, &self.access)
            .map(|it| (it, it.so_far(portal, &self.mesh)));
        if let Some((wedge, cost)) = passed.filter(|it| it.1 < node.cost) {
            *node = Node {
                wedge,
                cost,
                toward_goal,
                ..*node
            };
            self.open.push(Reverse((cost.to_bits(), index as u32)));
        }
    }
}
