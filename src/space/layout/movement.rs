//! Collision and movement queries, in metres: line of sight, standing room, straight walks, sliding and flight.

use std::{f32::consts::TAU, sync::Arc};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Layout, moving_platform::MovingPlatform};
use crate::sim::{Plane, Point};
use crate::space::{
    Blocks,
    geometry::solid::{Solid, Span},
    level::passages::{Passage, PassageStates},
    nav::floors::{Floors, STRIDE},
    walls::{barriers::Barriers, near_walls::NearWalls},
};

/// The height at which a line between two walkers is tested against a level's triangles.
const WAIST: f32 = 0.9;
/// Two heights that differ by this many metres or more are on different floors.
pub(crate) const STOREY: f32 = 1.5;

/// A body's collision shape.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Hull {
    pub radius: f32,
    /// How far above its feet the middle of a flyer is.
    pub hover: Option<f32>,
}

impl Hull {
    pub fn walker(radius: f32) -> Self {
        Self {
            radius,
            hover: None,
        }
    }
}

impl Layout {
    /// The fraction of the way along a sight line at which it is first blocked.
    pub(crate) fn hit(&self, from: Point, to: Point) -> Option<f32> {
        self.walls.sight_hit(from, to, &self.gates)
    }

    pub(crate) fn sees(&self, from: Point, to: Point) -> bool {
        self.walls.sees(from, to, &self.gates)
    }

    /// Whether part of a short segment shows through a gap, when both of its ends are hidden. It bisects wherever
    /// neighbouring lines are stopped at different depths, which is where one obstacle ends and another begins.
    pub(crate) fn shows_through_a_gap(&self, eye: Point, [left, right]: [Point; 2]) -> bool {
        /// Metres between the depths of two lines that are taken to meet the same obstacle.
        const SAME_DEPTH: f32 = 0.3;
        /// The narrowest gap that is found, as a share of the segment.
        const NARROWEST: f32 = 1.0 / 512.0;
        let depth_at = |share: f32| {
            let to = left.moved((right.ground - left.ground) * share);
            Some((share, self.hit(eye, to)? * eye.distance(to)))
        };
        let mut open = Vec::from_iter(depth_at(0.0).zip(depth_at(1.0)));
        while let Some((low, high)) = open.pop() {
            if (low.1 - high.1).abs() > SAME_DEPTH && high.0 - low.0 > NARROWEST {
                let Some(middle) = depth_at(low.0.midpoint(high.0)) else {
                    return true;
                };
                open.extend([(low, middle), (middle, high)]);
            }
        }
        false
    }

    /// Whether something solid lies between two nearby points.
    pub(crate) fn is_barred(&self, from: Point, to: Point) -> bool {
        self.obstacles(from).blocks_walk(from.ground, to.ground)
            || self.hits_mesh(from.raised(WAIST), to.raised(WAIST))
    }

    /// Whether a line at its own height meets something solid that is not a door.
    pub(crate) fn is_walled_off(&self, from: Point, to: Point) -> bool {
        let barriers = Barriers {
            states: PassageStates::NONE,
            ..self.obstacles(from.raised(-WAIST))
        };
        barriers.blocks_walk(from.ground, to.ground) || self.hits_mesh(from, to)
    }

    /// Whether a walker is where it cannot set out from: in an obstacle, outside the level, or off its floors.
    pub(crate) fn is_stranded(&self, at: Point, radius: f32) -> bool {
        let is_off =
            |floor: Point| (floor.height - at.height).abs() > self.tuning.floors.step() + 0.2;
        self.obstacles(at).is_inside(at.ground)
            || (self.has_floors() && self.floor_under(at, radius).is_none_or(is_off))
    }

    /// Whether something solid blocks a melee attack. What the target stands on does not count.
    pub(crate) fn blocks_melee(&self, from: Point, to: Point) -> bool {
        self.obstacles(from).blocks_melee(from.ground, to.ground)
            || self.hits_mesh(from.raised(WAIST), to.raised(WAIST))
    }

    /// The point `metres` along `bearing`, or just short of the first thing that blocks sight.
    pub(crate) fn along_sight(&self, from: Point, bearing: Vec2, metres: f32) -> Point {
        /// The height of the line, in metres.
        const HEIGHT: f32 = 1.5;
        /// How far short of a wall the result stops, in metres.
        const GAP: f32 = 0.35;
        let eye = from.raised(HEIGHT);
        let hit = self.hit(eye, eye.moved(bearing * metres));
        from.moved(bearing * hit.map_or(metres, |fraction| (fraction * metres - GAP).max(0.0)))
    }

    /// Whether a body can go straight from one point to another, with `flank` metres clear of
    /// obstacles on each side of its middle.
    pub(crate) fn is_lane_clear(&self, from: Point, to: Point, hull: Hull, flank: f32) -> bool {
        if let Some(platform) = self.platform_of(from, hull) {
            let [from, to] = [from, to].map(|at| platform.to_local(at));
            return platform.layout(self).is_lane_clear(from, to, hull, flank);
        }
        let mut barriers = self.barriers(from, hull).starting_at(from.ground);
        let Some(hover) = hull.hover else {
            let ends_there = |end: Point| (end.height - to.height).abs() < STOREY;
            let is_clear = if flank > 0.0 {
                barriers.is_lane_clear(from.ground, to.ground, flank)
            } else {
                !barriers.blocks_walk(from.ground, to.ground)
            };
            let arrives =
                |floors: Arc<dyn Floors>| floors.walk(from, to.ground).is_some_and(ends_there);
            return is_clear && self.floors(hull.radius).is_none_or(arrives);
        };
        let there = self.barriers(to, hull).body;
        barriers.body = Span {
            bottom: there.bottom.min(barriers.body.bottom),
            top: there.top.max(barriers.body.top),
        };
        let side = (to.ground - from.ground).normalize_or_zero().perp() * flank;
        let hits =
            |side| self.hits_mesh(from.raised(hover).moved(side), to.raised(hover).moved(side));
        barriers.is_lane_clear(from.ground, to.ground, flank)
            && ![Vec2::ZERO, side, -side].into_iter().any(hits)
    }

    /// Whether a body that goes straight from one point to another crosses the edge of an area whose cost is not 1.
    pub(crate) fn crosses_costed_area(&self, from: Vec2, to: Vec2, radius: f32) -> bool {
        let has_cost =
            |solid: &Solid, _: &_, _| solid.area.is_some_and(|kind| self.costs.rate(kind) != 1.0);
        let passes = |side: f32| {
            let flank = (to - from).normalize_or_zero().perp() * radius * side;
            let hit = self.walls.first_hit(from + flank, to + flank, has_cost);
            hit.is_some()
        };
        self.has_areas() && [0.0, 0.5, -0.5].into_iter().any(passes)
    }

    /// Whether a body can take a short step without touching an obstacle.
    pub(crate) fn has_room(&self, at: Point, step: Vec2, hull: Hull) -> bool {
        self.is_lane_clear(at, at.moved(step), hull, hull.radius)
    }

    pub(crate) fn is_inside(&self, at: Point, hull: Hull) -> bool {
        self.barriers(at, hull).is_inside(at.ground)
    }

    /// The nearest free ground for a body that a wall has landed on. An obstacle that is below its eyes, or is seen
    /// through, is one that it stands on.
    pub(crate) fn way_out_of_a_wall(&self, at: Point, eye_height: f32, hull: Hull) -> Option<Vec2> {
        /// Rings of this many spots are tried, a quarter of a metre apart.
        const SPOTS: u8 = 16;
        const RINGS: u8 = 64;
        let buries = |solid: &Solid| {
            solid.blocks == Blocks::MovementAndSight
                && solid.door.is_none()
                && solid.span.contains(at.height + eye_height)
        };
        self.walls.solid_at(at.ground, buries)?;
        let ways =
            (0..SPOTS).map(|spot| Vec2::from_angle(f32::from(spot) / f32::from(SPOTS) * TAU));
        let mut spots = (1..=RINGS).flat_map(|ring| {
            ways.clone()
                .map(move |way| at.moved(way * f32::from(ring) / 4.0))
        });
        let is_free = |spot: &Point| self.fits(*spot, hull.radius) && !self.is_barred(at, *spot);
        spots.find(is_free).map(|spot| spot.ground)
    }

    /// The nearest point of an obstacle within `reach`.
    #[inline]
    pub(crate) fn wall_near(&self, at: Point, reach: f32, hull: Hull) -> Option<Vec2> {
        self.barriers(at, hull).nearest_wall(at.ground, reach)
    }

    /// Whether only walls stop a walker: there are no meshes, areas or moving floors.
    pub(crate) fn is_plain(&self) -> bool {
        !self.has_mesh() && !self.has_areas() && self.platforms.is_empty()
    }

    /// The bounds of each obstacle that has come, gone, opened or shut since `old`. It is `None` if the level's edge has moved.
    pub(crate) fn obstacles_changed_since(&self, old: &Self) -> Option<Vec<Rect>> {
        let mut changed = Vec::new();
        if !Arc::ptr_eq(&self.walls, &old.walls) {
            let edit = old.walls.solids.difference(&self.walls.solids);
            changed.extend(
                edit.removed
                    .iter()
                    .chain(&edit.added)
                    .map(|solid| solid.bounds),
            );
        }
        if !Arc::ptr_eq(&self.gates, &old.gates) {
            let doors = self
                .walls
                .passages
                .iter()
                .filter(|door| self.gates.get(door.id()) != old.gates.get(door.id()));
            for place in doors.flat_map(Passage::places) {
                let leaves = self
                    .walls
                    .solids
                    .touching(place)
                    .into_iter()
                    .filter(|solid| solid.door.is_some());
                changed.extend(leaves.map(|leaf| leaf.bounds));
            }
        }
        (self.walls.bounds == old.walls.bounds).then_some(changed)
    }

    /// [`Self::wall_near`] for a walker on a [plain](Self::is_plain) level. The cache must be told of changes.
    #[inline]
    pub(crate) fn cached_wall_near(
        &self,
        within: (Vec2, f32),
        cache: &mut NearWalls,
    ) -> Option<Vec2> {
        cache.nearest(within, || self.obstacles(default()))
    }

    /// Whether a walker can stand at a point.
    pub(crate) fn fits(&self, at: Point, radius: f32) -> bool {
        let hull = Hull::walker(radius);
        if let Some(platform) = self.platform_under(at) {
            return platform.layout(self).fits(platform.to_local(at), radius);
        }
        let is_on = |floor: Point| {
            floor.ground.distance(at.ground) < 0.02 && (floor.height - at.height).abs() < STOREY
        };
        let has_floor = |floors: Arc<dyn Floors>| floors.under(at, 0.02).is_some_and(is_on);
        !self.is_inside(at, hull)
            && self.wall_near(at, radius, hull).is_none()
            && self.floors(radius).is_none_or(has_floor)
    }

    /// Whether there are `metres` of room all round a walker. With floors it probes the walker's own navmesh, because
    /// one for another radius would have to be baked.
    pub(crate) fn has_room_around(&self, at: Point, metres: f32, radius: f32) -> bool {
        let hull = Hull::walker(radius);
        let is_clear = |way: Dir2| {
            [way, -way]
                .map(|way| way * (metres - radius).max(0.0))
                .into_iter()
                .all(|step| self.has_room(at, step, hull))
        };
        match self.has_floors() {
            true => [Dir2::X, Dir2::Y, Dir2::NORTH_EAST, Dir2::NORTH_WEST]
                .into_iter()
                .all(is_clear),
            false => self.fits(at, metres),
        }
    }

    /// [`Self::slide`], which ends `margin` metres short of a wall ahead. It too needs only the walker's own navmesh.
    pub(crate) fn slide_with_margin(
        &self,
        from: Vec3,
        step: Vec3,
        radius: f32,
        margin: f32,
    ) -> Vec3 {
        if !self.has_floors() {
            return self.slide(from, step, radius + margin);
        }
        let further = self
            .axes
            .vector(self.axes.ground(step).normalize_or_zero() * margin);
        self.slide(self.slide(from, step + further, radius), -further, radius)
    }

    /// Where a body ends up when it tries to move along the ground, sliding along walls.
    pub(crate) fn shift(&self, from: Point, step: Vec2, hull: Hull) -> Point {
        if let Some(platform) = self.platform_of(from, hull) {
            let (from, step) = (platform.to_local(from), platform.step_to_local(step));
            return platform.to_world(platform.layout(self).shift(from, step, hull));
        }
        let slid = |at: Point, step| {
            let barriers = self.barriers(at, hull).starting_at(at.ground);
            barriers.slide(at.ground, step, hull.radius)
        };
        let walker_floors = hull.hover.is_none().then(|| self.floors(hull.radius));
        let Some(floors) = walker_floors.flatten() else {
            let end = Point::new(slid(from, step), from.height);
            if !self.walls.has_floors() {
                return end;
            }
            // If the whole step is blocked, try each axis alone.
            let (Vec2 { x, y }, end) = (from.ground, end.ground);
            let ends = [end, end.with_y(y), end.with_x(x)].map(|end| Point::new(end, from.height));
            let clear = ends
                .into_iter()
                .find(|&to| self.clears_mesh(from, to, hull));
            return clear.unwrap_or(from);
        };
        let strides = (step.length() / STRIDE).ceil().clamp(1.0, 256.0);
        let step = (step / strides).clamp_length_max(STRIDE);
        let tuning = self.tuning.floors;
        let waist = WAIST.max(tuning.step() + 0.05).min(tuning.headroom * 0.95);
        self.on_surface((0..strides as u16).fold(from, |at, _| {
            // A body off the floor heads back to it. Meshes block that move, unless the body is inside one.
            let next = floors.stride(at, slid(at, step) - at.ground);
            let is_blocked = self.hits_mesh(at.raised(waist), next.raised(waist))
                && !self.walls.meshes.encloses(at.raised(waist));
            if is_blocked { at } else { next }
        }))
    }

    /// Moves a goal that is inside a shut door to just in front of it, on the walker's side. Other goals are kept.
    pub(crate) fn before_any_door(&self, goal: Point, walker: Point, hull: Hull) -> Point {
        let passages = &self.walls.passages;
        if !passages.is_empty()
            && let Some(door) = self.barriers(goal, hull).leaf_at(goal.ground)
            && let Some(passage) = passages.iter().find(|passage| passage.id() == door)
            && let Passage::Doorway { posts: [a, b], .. } = *passage
        {
            let across = (b - a).perp().normalize_or_zero();
            let side = across.dot(walker.ground - goal.ground);
            return goal.moved(across * (hull.radius + 0.15).copysign(side));
        }
        goal
    }

    /// Where a flyer ends up when it tries to rise or sink.
    pub(crate) fn lift(&self, from: Point, metres: f32, hull: Hull) -> Point {
        let to = from.raised(metres);
        let is_free = self.clears_mesh(from, to, hull)
            && (self.is_inside(from, hull) || !self.is_inside(to, hull));
        if is_free { to } else { from }
    }

    /// The floor that a point is over, if the level has floors and one is near.
    pub(crate) fn floor_under(&self, at: Point, radius: f32) -> Option<Point> {
        if let Some(platform) = self.platform_under(at) {
            let (layout, at) = (platform.layout(self), platform.to_local(at));
            return Some(platform.to_world(layout.floor_under(at, radius)?));
        }
        Some(self.on_surface(self.floors(radius)?.under(at, self.tuning.snap_distance)?))
    }

    /// The highest floor under a point at any depth, such as that which a lamp lights.
    pub(crate) fn floor_below(&self, at: Point) -> Point {
        /// The radius of the usual walker, whose navmesh is likely to exist.
        const RADIUS: f32 = 0.3;
        if !self.has_floors() {
            return Point::new(at.ground, at.height.min(0.0));
        }
        let floors = self.floors_at(self.axes.position(at), RADIUS).into_iter();
        let mut floors = floors.map(|floor| self.axes.point(floor));
        let below = floors.find(|floor| floor.height <= at.height + 0.1);
        below.or_else(|| self.floor_under(at, RADIUS)).unwrap_or(at)
    }

    /// A position projected onto each floor above and below it, nearest first. On flat ground, just the position.
    pub(crate) fn floors_at(&self, position: Vec3, radius: f32) -> Vec<Vec3> {
        let Some(floors) = self.floors(radius) else {
            return vec![position];
        };
        let at = self.axes.point(position);
        if !at.is_usable() {
            return Vec::new();
        }
        let mut heights = floors.heights(at.ground);
        heights.sort_by_key(|height| (height - at.height).abs().to_bits());
        let on_floor = |&height: &f32| self.on_surface(Point::new(at.ground, height));
        let points = heights.iter().map(on_floor);
        points.map(|point| self.axes.position(point)).collect()
    }

    /// Whether any triangles stop movement.
    pub(crate) fn has_mesh(&self) -> bool {
        self.walls.has_floors()
    }

    #[inline]
    pub(crate) fn has_areas(&self) -> bool {
        self.walls.has_areas()
    }

    /// Whether NPCs walk on the level's triangles.
    #[inline]
    pub(crate) fn has_floors(&self) -> bool {
        #[cfg(feature = "navmesh")]
        return self.meshes.has_floors();
        #[cfg(not(feature = "navmesh"))]
        false
    }

    pub(crate) fn floors(&self, radius: f32) -> Option<Arc<dyn Floors>> {
        #[cfg(feature = "navmesh")]
        if self.has_floors() {
            return Some(self.meshes.get(crate::space::Agent::plain(radius)));
        }
        _ = radius;
        None
    }

    /// Snaps a point to the mesh surface, since a navmesh ignores bumps that are lower than a step.
    fn on_surface(&self, at: Point) -> Point {
        let surface = self.walls.meshes.surface(at, 0.3, 0.3);
        Point::new(at.ground, surface.unwrap_or(at.height))
    }

    /// The platform that a body stands on. A flyer stands on none.
    #[inline]
    fn platform_of(&self, at: Point, hull: Hull) -> Option<&MovingPlatform> {
        self.platform_under(at).filter(|_| hull.hover.is_none())
    }

    fn clears_mesh(&self, from: Point, to: Point, hull: Hull) -> bool {
        let lookahead = (Vec3::from(to) - Vec3::from(from)).normalize_or_zero() * hull.radius * 0.8;
        let hover = hull.hover.unwrap_or(WAIST);
        let end = to.raised(hover + lookahead.y).moved(lookahead.xz());
        !self.hits_mesh(from.raised(hover), end)
    }

    fn hits_mesh(&self, from: Point, to: Point) -> bool {
        self.walls.meshes.hit(from, to, Blocks::movement).is_some()
    }

    /// The barriers for a walker of zero radius, ignoring areas.
    fn obstacles(&self, at: Point) -> Barriers<'_> {
        Barriers {
            costs: None,
            ..self.barriers(at, Hull::walker(0.0))
        }
    }

    #[inline]
    pub(super) fn barriers(&self, at: Point, hull: Hull) -> Barriers<'_> {
        let between = |low: f32, high: f32| Span {
            bottom: at.height + low,
            top: at.height + high,
        };
        let body = match hull.hover {
            // 2D has no heights, so a flyer passes over every obstacle of finite height.
            Some(_) if self.axes.plane() == Plane::Xy => Span {
                bottom: f32::MAX,
                top: f32::MAX,
            },
            Some(hover) => between(hover - hull.radius, hover + hull.radius),
            None if self.walls.has_floors() => {
                between(Span::UNDERFOOT, self.tuning.floors.headroom)
            }
            None => Span::ALL,
        };
        Barriers {
            walls: &self.walls,
            states: &self.gates,
            body,
            flies: hull.hover.is_some(),
            only_areas: false,
            costs: (self.has_areas() && hull.hover.is_none()).then_some(&self.costs),
        }
    }
}
