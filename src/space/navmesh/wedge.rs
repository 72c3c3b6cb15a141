//! Costing a way through portals as a taut string.
//!
//! Measuring from portal to portal through their middles picks poor corridors among long polygons.
//! So a search remembers the last corner that its path turned at, and the wedge it can see from there.

use bevy::prelude::*;

use super::{
    access::{Access, Way},
    graph::{NavMesh, Portal},
};
use crate::space::solid::nearest_on;

/// What can be seen ahead from the last corner of a path.
#[derive(Clone, Copy, Default)]
pub(super) struct Wedge {
    apex: Vec2,
    /// The length of the path up to the apex.
    walked: f32,
    left: Vec2,
    right: Vec2,
}

impl Wedge {
    pub fn open(apex: Vec2, walked: f32, portal: &Portal) -> Self {
        Self {
            apex,
            walked,
            left: portal.left,
            right: portal.right,
        }
    }

    /// The wedge once a portal is passed, unless its gate is barred. Past a link it is at the far end.
    pub fn passing(mut self, portal: &Portal, mesh: &NavMesh, access: &Access) -> Option<Self> {
        let Some(gate) = mesh.gate(portal) else {
            return Some(self);
        };
        match access.way(gate) {
            Way::Barred => return None,
            Way::Cross(_) => self.walked += gate.cost,
            Way::Open => {}
        }
        Some(gate.link.map_or(self, |link| {
            Self::open(link.exit.ground, self.estimate(portal, portal.left), portal)
        }))
    }

    /// From the wedge that passed one portal, the wedge into the next.
    pub fn onward(&self, passed: &Portal, next: &Portal, mesh: &NavMesh) -> Self {
        if mesh.is_link(passed) {
            Self::open(self.apex, self.walked, next)
        } else {
            self.through(next)
        }
    }

    /// The least length of a whole path that has passed a portal and goes on to `goal`.
    pub fn total(&self, passed: &Portal, goal: Vec2, mesh: &NavMesh) -> f32 {
        if mesh.is_link(passed) {
            self.walked + self.apex.distance(goal)
        } else {
            self.estimate(passed, goal)
        }
    }

    /// The least length of a path that has passed a portal.
    pub fn so_far(&self, passed: &Portal, mesh: &NavMesh) -> f32 {
        self.total(
            passed,
            if mesh.is_link(passed) {
                self.apex
            } else {
                nearest_on(passed.left, passed.right, self.apex)
            },
            mesh,
        )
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
