//! The walls that stop one body, and sliding along them.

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
    pub gates: &'a PassageStates,
    /// The heights that the body fills.
    pub body: Span,
    /// Whether it passes over what can be seen through, such as a pit or a fence.
    pub flies: bool,
    /// Whether areas alone stop it, as physics sees to the rest.
    pub only_areas: bool,
    /// With `None` no area stops it.
    pub costs: Option<&'a AreaCosts>,
}

impl<'a> Barriers<'a> {
    /// What stops a walker on flat ground, with every door open.
    pub fn of(walls: &'a Walls) -> Self {
        Self {
            walls,
            gates: PassageStates::NONE,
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

    /// The same for a blow, which what its target stands on does not stop.
    pub fn blocks_blow(&self, from: Vec2, to: Vec2) -> bool {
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
    /// Walls have one face, so an NPC that an obstacle lands on can walk out of it.
    pub fn nearest_wall(&self, at: Vec2, reach: f32) -> Option<Vec2> {
        let mut nearest = (reach * reach, None);
        let around = Rect {
            min: at - reach,
            max: at + reach,
        };
        self.walls.solids.each_near(around, |_, chunk| {
            let [min, max] = [around.min, around.max].map(|corner| chunk.index.cells.at(corner));
            for y in min.y..max.y + 1 {
                for side in chunk.index.sides.row(y, min.x, max.x) {
                    let point = nearest_on(side.a, side.b, at);
                    if point.distance_squared(at) < nearest.0
                        && side.faces(at)
                        && self.stops(&chunk.shapes[side.solid as usize])
                    {
                        nearest = (point.distance_squared(at), Some(point));
                    }
                }
            }
        });
        if let Some(bounds) = self.walls.bounds
            && (0.0..reach).contains(&(at - bounds.min).min(bounds.max - at).min_element())
        {
            for point in sides(&corners(bounds)).map(|(a, b)| nearest_on(a, b, at)) {
                if point.distance_squared(at) < nearest.0 {
                    nearest = (point.distance_squared(at), Some(point));
                }
            }
        }
        nearest.1
    }

    /// Moves a circle by `step`, sliding along walls and never through one.
    pub fn slide(&self, from: Vec2, step: Vec2, radius: f32) -> Vec2 {
        let strides = step.length() / (radius * 0.8);
        let strides = if strides <= 1.0 {
            1.0
        } else {
            strides.ceil().min(256.0)
        };
        let mut at = from;
        for _ in 0..strides as u32 {
            let mut next = at + step / strides;
            let mut pushes = 0;
            while pushes < 4
                && let Some(wall) = self.nearest_wall(next, radius - 1e-3)
            {
                next = wall + (next - wall).normalize_or_zero() * radius;
                pushes += 1;
            }
            // In a narrow wedge one wall can push it through the other.
            let doubtful = pushes > 0 || strides == 256.0;
            let leaves = self
                .walls
                .bounds
                .is_some_and(|b| b.contains(at) && !b.contains(next));
            if leaves || (doubtful && self.blocks_walk(at, next)) {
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

    /// The same for one that is at a point. An area that it is already in does not hold it.
    pub fn for_one_at(self, at: Vec2) -> Self {
        let is_forbidden = |solid: &Solid| solid.area.is_some() && self.stops(solid);
        let is_outside = |_: &_| self.walls.solid_at(at, is_forbidden).is_none();
        Self {
            costs: self.costs.filter(is_outside),
            ..self
        }
    }

    fn stops(&self, solid: &Solid) -> bool {
        let is_barrier = match solid.area {
            Some(kind) => self
                .costs
                .is_some_and(|costs| costs.rate(kind) == FORBIDDEN),
            None => {
                !self.only_areas
                    && solid.blocks.movement()
                    && (!self.flies || solid.blocks.sight() || solid.door.is_some())
            }
        };
        is_barrier && solid.span.overlaps(self.body) && self.gates.is_there(solid)
    }
}
