//! Path cost during a search, measured along the string-pulled path with an incremental funnel.
//!
//! Measuring between portal midpoints picks poor corridors among long polygons. So each node stores the
//! last corner that its path turned at (the apex), and the funnel that is visible from there.
//! The path is pinned at the far end of an off-mesh link, and where the cost of the ground changes.

use bevy::prelude::*;

use crate::space::nav::access::{Access, Traversal};
use crate::space::nav::mesh::portal::Portal;
use crate::space::{geometry::solid::nearest_on, level::area_costs::FORBIDDEN};

/// What can be seen ahead from the last corner of a path.
#[derive(Clone, Copy)]
pub(crate) struct FunnelState {
    apex: Vec2,
    /// The cost of the path up to the apex.
    cost: f32,
    /// What a metre costs from there on.
    rate: f32,
    left: Vec2,
    right: Vec2,
    /// Whether the apex is in the last polygon entered, so that the whole polygon is visible.
    is_pinned: bool,
}

impl FunnelState {
    /// The start of a path, on ground with a cost per metre.
    pub fn at(apex: Vec2, rate: f32) -> Self {
        Self {
            apex,
            cost: 0.0,
            rate,
            left: apex,
            right: apex,
            is_pinned: true,
        }
    }

    /// The funnel once a portal is passed, unless that is blocked. `rate` is the cost per metre beyond it.
    #[inline]
    pub fn passing(
        &self,
        portal: &Portal,
        rate: f32,
        goal: Option<Vec2>,
        access: &Access,
    ) -> Option<Self> {
        let gate = portal.gate.as_deref();
        let toll = match gate.map(|gate| (access.traversal(gate), gate.cost)) {
            _ if rate == FORBIDDEN => return None,
            Some((Traversal::Blocked, _)) => return None,
            Some((Traversal::Cross(_), cost)) => cost,
            Some((Traversal::Open, _)) | None => 0.0,
        };
        let mut next = if self.is_pinned {
            self.opened(self.apex, 0.0, portal)
        } else {
            self.through(portal)
        };
        next.cost += toll;
        let (crossing, apex) = match portal.link() {
            Some(link) => (portal.left, link.exit),
            None if rate == self.rate => return Some(next),
            None => [next.refraction(portal, rate, goal); 2].into(),
        };
        Some(Self {
            cost: next.total(portal, crossing, self.rate),
            ..Self::at(apex, rate)
        })
    }

    /// The last corner that the path turned at.
    pub fn apex(&self) -> Vec2 {
        self.apex
    }

    /// The cost of going on from the apex to a point, if nothing is in the way.
    pub fn straight_to(&self, to: Vec2) -> f32 {
        self.cost + self.apex.distance(to) * self.rate
    }

    /// The point that the path is pinned at in the portal just passed, if there is one.
    #[inline]
    pub fn pin(&self, passed: &Portal) -> Option<Vec2> {
        (self.is_pinned && passed.link().is_none()).then_some(self.apex)
    }

    /// Narrows the portal just passed to the point that the path is pinned at, if it is pinned.
    pub fn narrowed(&self, mut portal: Portal) -> Portal {
        if let Some(pin) = self.pin(&portal) {
            (portal.left, portal.right) = (pin, pin);
        }
        portal
    }

    /// The least cost of a whole path that crosses `passed` and goes on to `goal` at `onward` per metre.
    #[inline]
    pub fn total(&self, passed: &Portal, goal: Vec2, onward: f32) -> f32 {
        if self.is_pinned {
            return self.cost + self.apex.distance(goal) * onward;
        }
        let mut from = *self;
        let mut crossing = best_crossing(from.apex, passed, goal);
        if self.misses_left(crossing) {
            from = self.around(self.left, passed);
        } else if self.misses_right(crossing) {
            from = self.around(self.right, passed);
        }
        if from.apex != self.apex {
            crossing = best_crossing(from.apex, passed, goal);
        }
        from.cost + from.apex.distance(crossing) * self.rate + crossing.distance(goal) * onward
    }

    /// Where a path from a point to the apex is likely to cross a portal.
    pub fn crossing_from(&self, from: Vec2, portal: &Portal) -> Vec2 {
        best_crossing(from, portal, self.apex)
    }

    /// The least cost of a path that has passed a portal.
    #[inline]
    pub fn so_far(&self, passed: &Portal) -> f32 {
        if self.is_pinned {
            return self.cost;
        }
        let nearest = nearest_on(passed.left, passed.right, self.apex);
        self.total(passed, nearest, self.rate)
    }

    /// Where it is cheapest to cross a portal into ground of another cost, on the way to a goal.
    fn refraction(&self, portal: &Portal, rate: f32, goal: Option<Vec2>) -> Vec2 {
        let Some(goal) = goal else {
            return nearest_on(portal.left, portal.right, self.apex);
        };
        let cost = |at: Vec2| self.apex.distance(at) * self.rate + at.distance(goal) * rate;
        let (left, right) = (0..12).fold((portal.left, portal.right), |(left, right), _| {
            let [nearer, further] = [0.45, 0.55].map(|share| left.lerp(right, share));
            if cost(nearer) < cost(further) {
                (left, further)
            } else {
                (nearer, right)
            }
        });
        left.midpoint(right)
    }

    /// A funnel that spans the whole portal, from a new apex that is `metres` further along the path.
    fn opened(&self, apex: Vec2, metres: f32, portal: &Portal) -> Self {
        Self {
            apex,
            cost: self.cost + metres * self.rate,
            rate: self.rate,
            left: portal.left,
            right: portal.right,
            is_pinned: false,
        }
    }

    fn misses_left(&self, at: Vec2) -> bool {
        (self.left - self.apex).perp_dot(at - self.apex) > 1e-5
    }

    fn misses_right(&self, at: Vec2) -> bool {
        (self.right - self.apex).perp_dot(at - self.apex) < -1e-5
    }

    fn around(&self, corner: Vec2, portal: &Portal) -> Self {
        let turned = self.opened(corner, self.apex.distance(corner), portal);
        if !turned.misses_left(portal.right) {
            return turned;
        }
        // From the new apex the portal is seen from behind, so the path must also turn at its nearer end.
        let ends = [portal.left, portal.right];
        let [left, right] = ends.map(|end| corner.distance(end));
        let end = if left < right { ends[0] } else { ends[1] };
        turned.opened(end, left.min(right), portal)
    }

    /// If a portal is seen from behind, the end of it that a path has to turn about.
    fn pivot(&self, portal: &Portal) -> Option<Vec2> {
        let [left, right] = [portal.left, portal.right].map(|end| end - self.apex);
        (left.perp_dot(right) > 1e-5).then(|| {
            // The path comes in round the pivot end, so its direction relative to the portal's middle picks that end.
            let way_in = self.left.midpoint(self.right) - self.apex;
            let is_left = way_in.perp_dot(left.midpoint(right)) > 0.0;
            if is_left { portal.left } else { portal.right }
        })
    }

    /// The funnel that is left after going on through `portal`.
    #[inline]
    fn through(&self, portal: &Portal) -> Self {
        let left = self.misses_left(portal.left);
        let right = self.misses_right(portal.right);
        if left && self.misses_left(portal.right) {
            self.around(self.left, portal)
        } else if right && self.misses_right(portal.left) {
            self.around(self.right, portal)
        } else if let Some(end) = self.pivot(portal) {
            match (self.misses_left(end), self.misses_right(end)) {
                (true, _) => self.around(self.left, portal),
                (_, true) => self.around(self.right, portal),
                _ => self.opened(end, self.apex.distance(end), portal),
            }
        } else {
            Self {
                left: if left { self.left } else { portal.left },
                right: if right { self.right } else { portal.right },
                ..*self
            }
        }
    }
}

/// The point of a portal that makes the path from `from` through it to `to` shortest.
#[inline]
fn best_crossing(from: Vec2, portal: &Portal, to: Vec2) -> Vec2 {
    let side = portal.left - portal.right;
    let (from, to) = (from - portal.right, to - portal.right);
    let (near, far) = (side.perp_dot(from).abs(), side.perp_dot(to).abs());
    let share = near / (near + far).max(1e-12);
    let along = side.dot(from).lerp(side.dot(to), share);
    portal.right + side * (along / side.length_squared().max(1e-12)).clamp(0.0, 1.0)
}
