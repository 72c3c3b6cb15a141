//! A* over portals that can stop after any step and go on later.
//!
//! Measuring from portal to portal through their middles picks poor corridors among long polygons.
//! So each node remembers the last corner that its path turned at and the wedge it can see from
//! there, and is costed as a taut string. Each portal is expanded once, so every search ends.

use std::{cmp::Reverse, collections::BinaryHeap, sync::Arc};

use bevy::prelude::*;

use super::{
    funnel,
    graph::{NavMesh, Portal, Spot},
};
use crate::{sim::Point, space::NoPath};

/// What can be seen ahead from the last corner of a path.
#[derive(Clone, Copy, Default)]
struct Wedge {
    apex: Vec2,
    /// The length of the path up to the apex.
    walked: f32,
    left: Vec2,
    right: Vec2,
}

impl Wedge {
    fn open(apex: Vec2, walked: f32, portal: &Portal) -> Self {
        Self {
            apex,
            walked,
            left: portal.left,
            right: portal.right,
        }
    }

    fn misses_left(&self, at: Vec2) -> bool {
        (self.left - self.apex).perp_dot(at - self.apex) > 1e-5
    }

    fn misses_right(&self, at: Vec2) -> bool {
        (self.right - self.apex).perp_dot(at - self.apex) < -1e-5
    }

    fn around(&self, corner: Vec2, portal: &Portal) -> Self {
        let turned = Self::open(corner, self.walked + self.apex.distance(corner), portal);
        if !turned.misses_left(portal.right) {
            return turned;
        }
        // From there the portal is seen from behind, so the path must turn at its nearer end too.
        let [left, right] = [portal.left, portal.right].map(|end| corner.distance(end));
        let end = if left < right {
            portal.left
        } else {
            portal.right
        };
        Self::open(end, turned.walked + left.min(right), portal)
    }

    /// The wedge that is left after going on through `portal`.
    fn through(&self, portal: &Portal) -> Self {
        let left = self.misses_left(portal.left);
        let right = self.misses_right(portal.right);
        if left && self.misses_left(portal.right) {
            self.around(self.left, portal)
        } else if right && self.misses_right(portal.left) {
            self.around(self.right, portal)
        } else {
            Self {
                left: if left { self.left } else { portal.left },
                right: if right { self.right } else { portal.right },
                ..*self
            }
        }
    }

    /// The least length of a whole path that goes through `portal` to `goal`.
    fn estimate(&self, portal: &Portal, goal: Vec2) -> f32 {
        let mut from = *self;
        let mut crossing = best_crossing(from.apex, portal, goal);
        if self.misses_left(crossing) {
            from = self.around(self.left, portal);
        } else if self.misses_right(crossing) {
            from = self.around(self.right, portal);
        }
        if from.apex != self.apex {
            crossing = best_crossing(from.apex, portal, goal);
        }
        from.walked + from.apex.distance(crossing) + crossing.distance(goal)
    }
}

/// The point of a portal that makes the way from `from` through it to `to` shortest.
fn best_crossing(from: Vec2, portal: &Portal, to: Vec2) -> Vec2 {
    let side = portal.left - portal.right;
    let (from, to) = (from - portal.right, to - portal.right);
    let (near, far) = (side.perp_dot(from).abs(), side.perp_dot(to).abs());
    let along = side
        .dot(from)
        .lerp(side.dot(to), near / (near + far).max(1e-12));
    portal.right + side * (along / side.length_squared().max(1e-12)).clamp(0.0, 1.0)
}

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
    mesh: Arc<NavMesh>,
    from: Point,
    to: Point,
    ends: Result<Option<(Spot, Spot)>, NoPath>,
    steps: u32,
    longest: f32,
}

impl Search {
    pub fn new(mesh: Arc<NavMesh>, from: Point, to: Point, snap: f32, work: &mut Scratch) -> Self {
        let ends = mesh.ends(from, to, snap);
        work.search += 1;
        work.open.clear();
        if let Ok(Some((start, goal))) = ends
            && start.polygon != goal.polygon
        {
            if work.nodes.len() < mesh.portals.len() {
                work.nodes.resize(mesh.portals.len(), Node::default());
            }
            for index in mesh.portals_of(start.polygon) {
                let portal = &mesh.portals[index];
                let wedge = Wedge::open(start.at, 0.0, portal);
                work.offer(index, wedge, wedge.estimate(portal, goal.at), None);
            }
        }
        Self {
            mesh,
            from,
            to,
            ends,
            steps: 0,
            longest: f32::INFINITY,
        }
    }

    pub fn up_to(self, longest: f32) -> Self {
        Self { longest, ..self }
    }

    pub fn steps(&self) -> u32 {
        self.steps
    }

    pub fn is_on(&self, mesh: &Arc<NavMesh>) -> bool {
        Arc::ptr_eq(&self.mesh, mesh)
    }

    /// Takes up to `budget` steps, and gives the path's corners if that ended the search.
    pub fn run(&mut self, budget: u32, work: &mut Scratch) -> Option<Result<Vec<Point>, NoPath>> {
        let (start, goal) = match self.ends {
            Err(why) => return Some(Err(why)),
            Ok(None) => return Some(Ok(vec![self.to])),
            Ok(Some(ends)) => ends,
        };
        if start.polygon == goal.polygon {
            return Some(Ok(self.corners(start, &[], goal)));
        }
        let portals = &self.mesh.portals;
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
            let (wedge, entered) = (node.wedge, portals[index as usize]);
            if entered.to == goal.polygon {
                let back = std::iter::successors(Some(index), |&i| work.nodes[i as usize].parent);
                let mut corridor: Vec<_> = back.map(|i| portals[i as usize]).collect();
                corridor.reverse();
                return Some(Ok(self.corners(start, &corridor, goal)));
            }
            for next in self.mesh.portals_of(entered.to) {
                let portal = &portals[next];
                if portal.to != entered.from && portal.to != start.polygon {
                    let wedge = wedge.through(portal);
                    work.offer(next, wedge, wedge.estimate(portal, goal.at), Some(index));
                }
            }
        }
        None
    }

    fn corners(&self, start: Spot, corridor: &[Portal], goal: Spot) -> Vec<Point> {
        // One that starts off the mesh first steps onto it, unless it is only leaning on a wall.
        let onto = (start.at.distance(self.from.ground) > 0.2).then_some(start.at);
        let beyond = self
            .mesh
            .is_beyond(self.to.ground)
            .then_some(self.to.ground);
        let corners = funnel::pull(start.at, corridor, goal.at);
        let corners = onto.into_iter().chain(corners).chain(beyond);
        corners.map(|at| Point::new(at, self.from.height)).collect()
    }
}
