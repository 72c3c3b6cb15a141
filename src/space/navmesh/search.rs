//! A* over portals that can stop after any step and go on later.
//!
//! Measuring from portal to portal through their middles picks poor corridors among long polygons.
//! So each node remembers the last corner that its path turned at and the wedge it can see from
//! there, and is costed as a taut string. Each portal is expanded once, so every search ends.

use std::{cmp::Reverse, collections::BinaryHeap, sync::Arc};

use bevy::prelude::*;

use super::{
    access::{Access, Way},
    funnel,
    graph::{NavMesh, Portal, Spot},
};
use crate::{
    sim::Point,
    space::{NoPath, Path},
};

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
    pub access: Access,
    ends: Result<Option<(Spot, Spot)>, NoPath>,
    steps: u32,
    longest: f32,
}

impl Search {
    pub fn new(
        mesh: Arc<NavMesh>,
        [from, to]: [Point; 2],
        snap: f32,
        access: Access,
        work: &mut Scratch,
    ) -> Self {
        let ends = mesh.ends([from, to], snap, &access);
        let search = Self {
            mesh,
            from,
            to,
            access,
            ends,
            steps: 0,
            longest: f32::INFINITY,
        };
        work.search += 1;
        work.open.clear();
        if let Ok(Some((start, goal))) = ends
            && start.polygon != goal.polygon
        {
            let portals = &search.mesh.portals;
            if work.nodes.len() < portals.len() {
                work.nodes.resize(portals.len(), Node::default());
            }
            for index in search.mesh.portals_of(start.polygon) {
                search.offer(
                    index,
                    Wedge::open(start.at, 0.0, &portals[index]),
                    goal.at,
                    None,
                    work,
                );
            }
        }
        search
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

    /// Takes up to `budget` steps, and gives the path if that ended the search.
    pub fn run(&mut self, budget: u32, work: &mut Scratch) -> Option<Result<Path, NoPath>> {
        let (start, goal) = match self.ends {
            Err(why) => return Some(Err(why)),
            Ok(None) => {
                return Some(Ok(Path::walk([self
                    .access
                    .axes
                    .position(Point::new(self.to.ground, self.from.height))])));
            }
            Ok(Some(ends)) => ends,
        };
        if start.polygon == goal.polygon {
            return Some(Ok(self.path(start, &[], goal)));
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
                return Some(Ok(self.path(start, &corridor, goal)));
            }
            let has_jumped = self
                .mesh
                .gate(&entered)
                .is_some_and(|gate| gate.exit.is_some());
            for next in self.mesh.portals_of(entered.to) {
                let portal = &portals[next];
                if portal.to != entered.from && portal.to != start.polygon {
                    let wedge = if has_jumped {
                        Wedge::open(wedge.apex, wedge.walked, portal)
                    } else {
                        wedge.through(portal)
                    };
                    self.offer(next, wedge, goal.at, Some(index), work);
                }
            }
        }
        None
    }

    /// The node of a link has its wedge at the far end.
    fn offer(
        &self,
        index: usize,
        mut wedge: Wedge,
        goal: Vec2,
        parent: Option<u32>,
        work: &mut Scratch,
    ) {
        let portal = &self.mesh.portals[index];
        if let Some(gate) = self.mesh.gate(portal) {
            match self.access.way(gate) {
                Way::Barred => return,
                Way::Cross(_) => wedge.walked += gate.cost,
                Way::Open => {}
            }
            if let Some(exit) = gate.exit {
                let wedge = Wedge::open(exit.ground, wedge.estimate(portal, portal.left), portal);
                return work.offer(
                    index,
                    wedge,
                    wedge.walked + exit.ground.distance(goal),
                    parent,
                );
            }
        }
        work.offer(index, wedge, wedge.estimate(portal, goal), parent);
    }

    fn path(&self, mut start: Spot, mut corridor: &[Portal], goal: Spot) -> Path {
        let (mesh, axes) = (&*self.mesh, self.access.axes);
        let place = |spot: Spot| axes.position(mesh.raise(spot, self.from.height));
        let leg = |start: Spot, corridor: &[Portal], end: Spot| -> Vec<_> {
            let corners = funnel::pull(start.at, corridor, end.at).into_iter();
            corners
                .map(|(at, index)| {
                    place(Spot {
                        polygon: corridor.get(index).map_or(end.polygon, |it| it.from),
                        at,
                    })
                })
                .collect()
        };
        // One that starts off the mesh first steps onto it, unless it is only leaning on a wall.
        let mut path =
            Path::walk((start.at.distance(self.from.ground) > 0.2).then(|| place(start)));
        let crossing = |(index, portal)| {
            let gate = mesh.gate(portal)?;
            match self.access.way(gate) {
                Way::Cross(id) => Some((index, id, gate)),
                _ => None,
            }
        };
        while let Some((index, id, gate)) = corridor.iter().enumerate().find_map(crossing) {
            let portal = corridor[index];
            let entry = Spot {
                polygon: portal.from,
                at: portal.left.midpoint(portal.right),
            };
            let exit = Spot {
                polygon: portal.to,
                at: gate.exit.map_or(entry.at, |it| it.ground),
            };
            path = path
                .then_walk(leg(start, &corridor[..index], entry))
                .then_cross(id, gate.kind, place(exit));
            (start, corridor) = (exit, &corridor[index + 1..]);
        }
        let beyond = mesh
            .is_beyond(self.to.ground)
            .then(|| axes.position(Point::new(self.to.ground, self.from.height)));
        path.then_walk(leg(start, corridor, goal)).then_walk(beyond)
    }
}
