//! Moving platforms, such as lifts and ships. Each is a small level with its own navmesh, in local space.

use std::sync::Arc;

use bevy::math::Affine3A;
use bevy::math::bounding::{Aabb3d, BoundingVolume, IntersectsVolume};
use bevy::prelude::*;

use super::Layout;
use crate::sim::Point;
use crate::space::geometry::{bvh::box_around, placed_mesh::transformed};
#[cfg(feature = "navmesh")]
use crate::space::nav::mesh::variants::NavMeshes;
use crate::space::{FloorTuning, walls::Walls};

/// How far above and below a platform's surface a rider's feet may be, in metres.
const FOOT_TOLERANCE: [f32; 2] = [0.25; 2];
/// How far above and below a platform's surface a goal may be, in metres.
const GOAL_TOLERANCE: [f32; 2] = [2.0, 0.5];

/// The level's navmesh rebuilds fast enough for a platform slower than this many metres per second, so
/// NPCs use the level's navmesh there, and can walk on and off.
const SLOW_SPEED: f32 = 0.5;

/// An entity that is part of a platform.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Member {
    pub entity: Entity,
    pub placed: Affine3A,
    pub edit_count: u32,
}

#[derive(Clone, Debug)]
pub(crate) struct MovingPlatform {
    /// The entity whose transform is changing.
    pub root: Entity,
    /// Identifies the root in a loaded world, where entity ids differ.
    pub(crate) fingerprint: u64,
    pub(crate) members: Arc<[Member]>,
    walls: Arc<Walls>,
    #[cfg(feature = "navmesh")]
    meshes: Arc<NavMeshes>,
    pub(crate) tuning: FloorTuning,
    /// From local space to world space, in metres.
    pub(crate) pose: Affine3A,
    inverse: Affine3A,
    /// `inverse` as it was on the last tick.
    last_inverse: Affine3A,
    /// The local bounds of the platform's own meshes, excluding cargo.
    pub(crate) own_bounds: Option<Aabb3d>,
    /// World bounds swept over the last tick, with vertical room for riders.
    bounds: Aabb3d,
    dt: f32,
    /// Seconds since it last moved.
    pub(crate) still_for: f32,
    /// The speed of the fastest corner when the platform last moved, in metres per second.
    pub(crate) speed: f32,
    /// Whether this is part of a larger platform, which it touches and moves with.
    pub(crate) is_cargo: bool,
}

fn map_point(transform: &Affine3A, at: Point) -> Point {
    let at = transform.transform_point3(at.into());
    Point::new(at.xz(), at.y)
}

fn map_direction(transform: &Affine3A, way: Vec2) -> Vec2 {
    let way = Vec3::from(Point::new(way, 0.0));
    transform.transform_vector3(way).xz()
}

impl MovingPlatform {
    /// A platform with no geometry yet.
    pub(crate) fn new(root: Entity, fingerprint: u64, pose: Affine3A) -> Self {
        Self {
            members: default(),
            walls: default(),
            #[cfg(feature = "navmesh")]
            meshes: default(),
            tuning: default(),
            inverse: pose.inverse(),
            last_inverse: pose.inverse(),
            own_bounds: None,
            bounds: box_around([]),
            dt: 1.0,
            still_for: 0.0,
            speed: 0.0,
            is_cargo: false,
            root,
            fingerprint,
            pose,
        }
    }

    /// Replaces the platform's geometry, and updates its navmeshes.
    pub(crate) fn set_walls(&mut self, walls: Arc<Walls>, level: &Layout) {
        #[cfg(feature = "navmesh")]
        {
            self.meshes = self.meshes.updated_to(&walls, level.tuning.floors);
        }
        (self.walls, self.tuning) = (walls, level.tuning.floors);
    }

    pub(crate) fn move_to(&mut self, pose: Affine3A, dt: f32) {
        let last = std::mem::replace(&mut self.pose, pose);
        let [before, now] =
            [last, pose].map(|pose| self.own_bounds.map(|own| transformed(&own, &pose)));
        (self.last_inverse, self.inverse, self.dt) = (self.inverse, pose.inverse(), dt);
        self.still_for += dt;
        let swept = before.zip(now).map(|(before, now)| before.merge(&now));
        self.bounds = swept.unwrap_or_else(|| box_around([]));
        if last != pose {
            self.speed = self.drift(Affine3A::IDENTITY) / std::mem::take(&mut self.still_for);
        }
        self.bounds = self.bounds.grow(Vec3A::Y * GOAL_TOLERANCE[0]);
    }

    /// The furthest that any corner has moved on this tick, relative to the motion `other`.
    fn drift(&self, other: Affine3A) -> f32 {
        let (step, Aabb3d { min, max }) = (self.pose * self.last_inverse, self.bounds);
        let corners = [min, max, min.with_x(max.x), max.with_x(min.x)];
        let drift = |at| (step.transform_point3a(at)).distance(other.transform_point3a(at));
        let drifts = corners.into_iter().map(drift);
        drifts.filter(|drift| drift.is_finite()).fold(0.0, f32::max)
    }

    /// Whether this platform touches `other`, and has made the same move on this tick.
    pub(crate) fn moves_with(&self, other: &Self) -> bool {
        let around = self.bounds.grow(Vec3A::splat(0.25));
        around.intersects(&other.bounds) && self.drift(other.pose * other.last_inverse) < 2e-3
    }

    /// The ground that it covers in its own space, in square metres.
    pub(crate) fn footprint(&self) -> f32 {
        self.own_bounds
            .map_or(0.0, |own| (own.max - own.min).xz().element_product())
    }

    pub fn is_slow(&self) -> bool {
        self.speed < SLOW_SPEED
    }

    pub(crate) fn area(&self) -> Rect {
        Rect {
            min: self.bounds.min.xz(),
            max: self.bounds.max.xz(),
        }
    }

    /// The platform as a layout in local space, with the door states, costs and tuning of `level`.
    pub(crate) fn layout(&self, level: &Layout) -> Layout {
        Layout {
            walls: self.walls.clone(),
            #[cfg(feature = "navmesh")]
            meshes: self.meshes.clone(),
            platforms: default(),
            ..level.clone()
        }
    }

    pub(crate) fn to_local(&self, at: Point) -> Point {
        map_point(&self.inverse, at)
    }

    pub(crate) fn to_world(&self, at: Point) -> Point {
        map_point(&self.pose, at)
    }

    pub(crate) fn step_to_local(&self, step: Vec2) -> Vec2 {
        map_direction(&self.inverse, step)
    }

    /// Whether a point is close enough to the platform's surface to be a goal on it.
    pub fn is_under(&self, at: Point) -> bool {
        self.has_surface(&self.inverse, at, GOAL_TOLERANCE)
    }

    /// The new position of a point that was on the platform on the last tick.
    pub fn carried(&self, at: Point) -> Option<Point> {
        (self.has_surface(&self.last_inverse, at, GOAL_TOLERANCE)).then(|| self.moved(at))
    }

    /// Where a point would be now, had it been fixed to the platform since the last tick.
    pub fn moved(&self, at: Point) -> Point {
        map_point(&self.pose, map_point(&self.last_inverse, at))
    }

    /// Rotates a direction by the platform's turn since the last tick.
    pub fn turned(&self, way: Vec2) -> Vec2 {
        map_direction(&self.pose, map_direction(&self.last_inverse, way))
    }

    fn supports(&self, feet: Point) -> bool {
        self.has_surface(&self.inverse, feet, FOOT_TOLERANCE)
    }

    fn has_surface(&self, inverse: &Affine3A, at: Point, [below, above]: [f32; 2]) -> bool {
        let point = Vec3A::from(Vec3::from(at));
        let local = || map_point(inverse, at);
        self.bounds.min.cmple(point).all()
            && point.cmple(self.bounds.max).all()
            && self.walls.meshes.surface(local(), above, below).is_some()
    }
}

impl Layout {
    /// The velocity of the floor under a position, in the game's units per second. It is zero unless
    /// that floor is moving. A character controller adds it to the velocity that an NPC wants.
    pub fn floor_velocity(&self, at: Vec3) -> Vec3 {
        let at = self.axes.point(at);
        let platform = self.platforms.iter().find(|platform| platform.supports(at));
        platform.map_or(Vec3::ZERO, |platform| {
            (self.axes.position(platform.moved(at)) - self.axes.position(at)) / platform.dt
        })
    }

    /// The platform under a point, if it is so fast that NPCs have to plan paths in its local space.
    #[inline]
    pub(crate) fn platform_under(&self, at: Point) -> Option<&MovingPlatform> {
        let mut fast = self.platforms.iter().filter(|platform| !platform.is_slow());
        fast.find(|platform| !platform.is_cargo && platform.supports(at))
    }

    /// The platform that was under `at` on the last tick, if it has moved since.
    pub(crate) fn platform_that_carries(&self, at: Point) -> Option<&MovingPlatform> {
        self.platforms.iter().find(|platform| {
            platform.still_for == 0.0
                && platform.has_surface(&platform.last_inverse, at, FOOT_TOLERANCE)
        })
    }
}
