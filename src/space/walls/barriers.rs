//! Collision of one body with the walls that stop it: ray casts, nearest wall, and collide-and-slide.

use bevy::prelude::*;

use super::Walls;
use crate::sim::StableId;
use crate::space::{
    AreaCosts,
    geometry::{
        sides::Side,
        solid::{Solid, Span, nearest_on, sides},
    },
    level::{area_costs::FORBIDDEN, obstacle::corners, passages::PassageStates},
};

#[derive(Clone, Copy)]
pub(crate) struct Barriers<'a> {
    pub walls: &'a Walls,
    pub states: &'a PassageStates,
    /// The heights that the body fills.
    pub body: Span,
    /// Whether the body passes over see-through obstacles, such as a pit or a fence.
    pub flies: bool,
    /// Whether only areas stop the body, because a physics engine handles the rest.
    pub only_areas: bool,
    /// With `None` no area stops the body.
    pub costs: Option<&'a AreaCosts>,
}

impl<'a> Barriers<'a> {
    /// What stops a walker on flat ground, with every door open.
    pub fn of(walls: &'a Walls) -> Self {
        Self {
            walls,
            states: PassageStates::NONE,
            body: Span::ALL,
            flies: false,
            only_areas: false,
            costs: None,
        }
    }

    /// Whether a walk in a straight line runs into the outside of a wall.
    pub fn blocks_walk(&self, from: Vec2, to: Vec2) -> bool {
        let stops = |solid: &Solid, side: &Side, _| side.faces(from) && self.stops(solid);
        self.walls.first_hit(from, to, stops).is_some()
    }

    /// Like `blocks_walk`, for a melee attack, which is not stopped by what its target stands on.
    pub fn blocks_melee(&self, from: Vec2, to: Vec2) -> bool {
        let stops = |solid: &Solid, side: &Side, _| {
            side.faces(from) && self.stops(solid) && !solid.contains(to) && !solid.is_shut_on(to)
        };
        self.walls.first_hit(from, to, stops).is_some()
    }

    /// Whether a circle can move in a straight line, judged by its middle and its two flanks.
    pub fn is_lane_clear(&self, from: Vec2, to: Vec2, radius: f32) -> bool {
        let flank = (to - from).normalize_or_zero().perp() * radius;
        [Vec2::ZERO, flank, -flank]
            .iter()
            .all(|&offset| !self.blocks_walk(from + offset, to + offset))
    }

    /// Whether a point is inside something that blocks movement, or out of bounds.
    pub fn is_inside(&self, at: Vec2) -> bool {
        let walls = self.walls;
        walls.bounds.is_some_and(|bounds| !bounds.contains(at))
            || walls.solid_at(at, |solid| self.stops(solid)).is_some()
    }

    /// The nearest point within `reach` on a wall that faces `at`.
    ///
    /// Walls are one-sided, so an NPC that an obstacle lands on can walk out of it.
    pub fn nearest_wall(&self, at: Vec2, reach: f32) -> Option<Vec2> {
        let (mut limit, mut nearest) = (reach * reach, None);
        let around = Rect {
            min: at - reach,
            max: at + reach,
        };
        self.walls.solids.each_near(around, |_, chunk| {
            let [min, max] = [around.min, around.max].map(|corner| chunk.index.cells.at(corner));
            for y in min.y..max.y + 1 {
                for side in chunk.index.sides.row(y, min.x, max.x) {
                    let point = nearest_on(side.a, side.b, at);
                    if point.distance_squared(at) < limit
                        && side.faces(at)
                        && self.stops(&chunk.shapes[side.solid as usize])
                    {
                        (limit, nearest) = (point.distance_squared(at), Some(point));
                    }
                }
            }
        });
        if let Some(bounds) = self.walls.bounds
            && (0.0..reach).contains(&(at - bounds.min).min(bounds.max - at).min_element())
        {
            for point in sides(&corners(bounds)).map(|(a, b)| nearest_on(a, b, at)) {
                if point.distance_squared(at) < limit {
                    (limit, nearest) = (point.distance_squared(at), Some(point));
                }
            }
        }
        nearest
    }

    /// Visits the ends of each side within `reach`, and of some others. It may visit a side more than once.
    pub fn for_each_side_near(&self, at: Vec2, reach: f32, mut visit: impl FnMut(Vec2, Vec2)) {
        let around = Rect::from_center_half_size(at, Vec2::splat(reach));
        self.walls.solids.each_near(around, |_, chunk| {
            let [min, max] = [around.min, around.max].map(|corner| chunk.index.cells.at(corner));
            for y in min.y..max.y + 1 {
                for side in chunk.index.sides.row(y, min.x, max.x) {
                    if self.stops(&chunk.shapes[side.solid as usize]) {
                        visit(side.a, side.b);
                    }
                }
            }
        });
        if let Some(bounds) = self.walls.bounds
            && (at - bounds.min).min(bounds.max - at).min_element() < reach
        {
            // Reversed, because the level's edge faces inward.
            sides(&corners(bounds)).for_each(|(a, b)| visit(b, a));
        }
    }

    /// Moves a circle by `step`, sliding along walls and never through one.
    pub fn slide(&self, from: Vec2, step: Vec2, radius: f32) -> Vec2 {
        let substeps = step.length() / (radius * 0.8);
        let substeps = if substeps <= 1.0 {
            1.0
        } else {
            substeps.ceil().min(256.0)
        };
        let mut at = from;
        for _ in 0..substeps as u32 {
            let mut next = at + step / substeps;
            let mut pushes = 0;
            while pushes < 4
                && let Some(wall) = self.nearest_wall(next, radius - 1e-3)
            {
                next = wall + (next - wall).normalize_or_zero() * radius;
                pushes += 1;
            }
            // In a narrow wedge, one wall can push the circle through the other.
            let may_tunnel = pushes > 0 || substeps == 256.0;
            let leaves = |bounds: Rect| bounds.contains(at) && !bounds.contains(next);
            if self.walls.bounds.is_some_and(leaves) || (may_tunnel && self.blocks_walk(at, next)) {
                break;
            }
            at = next;
        }
        at
    }

    /// The shut door whose leaf a point is in.
    pub fn leaf_at(&self, at: Vec2) -> Option<StableId> {
        let is_leaf = |solid: &Solid| solid.door.is_some() && self.stops(solid);
        self.walls.solid_at(at, is_leaf)?.door
    }

    /// The barriers for a body that starts at `at`. If that is inside a forbidden area, areas do not stop it.
    pub fn starting_at(self, at: Vec2) -> Self {
        let is_forbidden = |solid: &Solid| solid.area.is_some() && self.stops(solid);
        let is_outside = |_: &_| self.walls.solid_at(at, is_forbidden).is_none();
        Self {
            costs: self.costs.filter(is_outside),
            ..self
        }
    }

    fn stops(&self, solid: &Solid) -> bool {
        let is_barrier = match solid.area {
            Some(kind) => self.costs.map(|costs| costs.rate(kind)) == Some(FORBIDDEN),
            None => {
                !self.only_areas
                    && solid.blocks.movement()
                    && (!self.flies || solid.blocks.sight() || solid.door.is_some())
            }
        };
        is_barrier && solid.span.overlaps(self.body) && self.states.is_active(solid)
    }
}
