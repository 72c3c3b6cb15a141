//! A* over portals that can stop after any step and go on later. Each portal is expanded once, so
//! every search ends.

use std::{cmp::Reverse, collections::BinaryHeap};

use super::{graph::Spot, trip::Trip, wedge::Wedge};
use crate::space::{NoPath, Path};

#[derive(Clone, Copy, Default)]
struct Node {
    /// The search that wrote this. Others read it as unvisited.
    search: u64,
    wedge: Wedge,
    estimate: f32,
    parent: Option<u32>,
    expanded: bool,
}

/// Storage that one search after another reuses.
#[derive(Default)]
pub(super) struct Scratch {
    search: u64,
    nodes: Vec<Node>,
    /// Estimates are not negative, so their bits sort as they do.
    open: BinaryHeap<Reverse<(u32, u32)>>,
}

impl Scratch {
    fn offer(&mut self, portal: usize, wedge: Wedge, estimate: f32, parent: Option<u32>) {
        let node = &mut self.nodes[portal];
        if node.search != self.search || (!node.expanded && estimate < node.estimate) {
            *node = Node {
                search: self.search,
                wedge,
                estimate,
                parent,
                expanded: false,
            };
            self.open.push(Reverse((estimate.to_bits(), portal as u32)));
        }
    }
}

pub(super) struct Search {
    pub trip: Trip,
    ends: (Spot, Spot),
    steps: u32,
    longest: f32,
}

impl Search {
    /// It gives up on ways that are over `longest` metres.
    pub fn new(trip: Trip, ends: (Spot, Spot), longest: f32, work: &mut Scratch) -> Self {
        let search = Self {
            trip,
            ends,
            steps: 0,
            longest,
        };
        let portals = &search.trip.mesh.portals;
        work.search += 1;
        work.open.clear();
        if work.nodes.len() < portals.len() {
            work.nodes.resize(portals.len(), Node::default());
        }
        for index in search.trip.mesh.portals_of(ends.0.polygon) {
            search.offer(
                index,
                Wedge::open(ends.0.at, 0.0, &portals[index]),
                None,
                work,
            );
        }
        search
    }

    pub fn steps(&self) -> u32 {
        self.steps
    }

    /// Takes up to `budget` steps, and gives the path if that ended the search.
    pub fn run(&mut self, budget: u32, work: &mut Scratch) -> Option<Result<Path, NoPath>> {
        let ((start, goal), mesh) = (self.ends, &*self.trip.mesh);
        for _ in 0..budget {
            let short_enough =
                |best: &Reverse<(u32, u32)>| f32::from_bits(best.0.0) <= self.longest;
            let Some(Reverse((_, index))) = work.open.pop().filter(short_enough) else {
                return Some(Err(NoPath::Unreachable));
            };
            self.steps += 1;
            let node = &mut work.nodes[index as usize];
            if std::mem::replace(&mut node.expanded, true) {
                continue;
            }
            let (wedge, entered) = (node.wedge, &mesh.portals[index as usize]);
            if entered.to == goal.polygon {
                let back = std::iter::successors(Some(index), |&i| work.nodes[i as usize].parent);
                let mut corridor: Vec<_> = back.map(|i| mesh.portals[i as usize]).collect();
                corridor.reverse();
                return Some(Ok(self.trip.path(start, &corridor, goal)));
            }
            for next in mesh.portals_of(entered.to) {
                let portal = &mesh.portals[next];
                if portal.to != entered.from && portal.to != start.polygon {
                    self.offer(next, wedge.onward(entered, portal, mesh), Some(index), work);
                }
            }
        }
        None
    }

    fn offer(&self, index: usize, wedge: Wedge, parent: Option<u32>, work: &mut Scratch) {
        let (mesh, portal) = (&*self.trip.mesh, &self.trip.mesh.portals[index]);
        if let Some(wedge) = wedge.passing(portal, mesh, &self.trip.access) {
            work.offer(
                index,
                wedge,
                wedge.total(portal, self.ends.1.at, mesh),
                parent,
            );
        }
    }
}
