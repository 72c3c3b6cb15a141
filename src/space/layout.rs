//! The level as policies, bots and tools may ask about it.

use std::sync::Arc;

use bevy::prelude::*;

#[cfg(feature = "navmesh")]
use super::navmesh::{Access, NavMeshes, Trip};
use super::{Hull, LinkKinds, NoPath, Path, SpaceTuning, Walls, passages::Gates};
use crate::sim::{Axes, Point};

/// The shape of the level, with nobody in it. Cloning it is cheap.
///
/// It is a resource, and every view holds one. Positions are in the game's axes and units, and
/// radii and heights in metres.
#[derive(Resource, Clone, Debug, Default)]
pub struct Layout {
    pub(crate) axes: Axes,
    pub(super) walls: Arc<Walls>,
    pub(crate) gates: Arc<Gates>,
    pub(crate) tuning: SpaceTuning,
    /// Counts rebuilds of the navmesh and changes of doors, each of which may outdate a path.
    pub(crate) revision: u32,
    #[cfg(feature = "navmesh")]
    pub(super) meshes: Arc<NavMeshes>,
}

impl Layout {
    /// The game's axes and scale.
    pub fn axes(&self) -> Axes {
        self.axes
    }

    /// Where a line that runs `height` metres above two positions first meets something that
    /// blocks sight, as a share of the way. `None` means that the line is clear.
    pub fn sight_hit(&self, from: Vec3, to: Vec3, height: f32) -> Option<f32> {
        let [from, to] = [from, to].map(|at| self.axes.point(at).raised(height));
        self.hit(from, to)
    }

    /// Whether a line that runs `height` metres above two positions is clear.
    pub fn can_see(&self, from: Vec3, to: Vec3, height: f32) -> bool {
        self.sight_hit(from, to, height).is_none()
    }

    /// The far edge of a sight cone, cut short by walls, for drawing. `width` is in degrees.
    pub fn cone(
        &self,
        from: Vec3,
        facing: Vec3,
        (range, width): (f32, f32),
        height: f32,
    ) -> impl Iterator<Item = Vec3> {
        const DEGREES_APART: f32 = 2.5;
        let gaps = (width.clamp(DEGREES_APART, 360.0) / DEGREES_APART) as u16;
        (0..=gaps).map(move |ray| {
            let angle = (f32::from(ray) / f32::from(gaps) - 0.5) * width.to_radians();
            let way = Vec2::from_angle(angle).rotate(self.axes.flatten(facing));
            let end = from + self.axes.vector(way * range);
            from.lerp(end, self.sight_hit(from, end, height).unwrap_or(1.0))
        })
    }

    /// Whether a circle of this radius fits at a position.
    pub fn is_walkable(&self, at: Vec3, radius: f32) -> bool {
        let at = self.axes.point(at);
        at.is_usable() && self.fits(at, radius)
    }

    /// Where a circle ends up when it tries to move by `step`, sliding along walls and following
    /// the floor.
    pub fn slide(&self, from: Vec3, step: Vec3, radius: f32) -> Vec3 {
        let (start, step) = (self.axes.point(from), self.axes.ground(step));
        let end = self.shift(start, step, Hull::walker(radius.max(0.01)));
        from + self.axes.position(Point::new(
            end.ground - start.ground,
            end.height - start.height,
        ))
    }

    /// Finds a path now, outside the tick's budget. NPCs do not use this, since a long search can
    /// take a millisecond. It may cross the default [`LinkKinds`]. Without the `navmesh` feature it
    /// is a straight line.
    pub fn path(&self, from: Vec3, to: Vec3, radius: f32) -> Result<Path, NoPath> {
        self.path_up_to(from, to, (radius, default()), f32::INFINITY)
    }

    /// Like [`Self::path`], but cheap: it stops looking once the way must be over `longest` metres.
    pub(crate) fn path_up_to(
        &self,
        from: Vec3,
        to: Vec3,
        (radius, uses): (f32, LinkKinds),
        longest: f32,
    ) -> Result<Path, NoPath> {
        let (start, goal) = (self.axes.point(from), self.axes.point(to));
        if !start.is_usable() {
            return Err(NoPath::StartOffMesh);
        }
        if !goal.is_usable() {
            return Err(NoPath::GoalOffMesh);
        }
        #[cfg(feature = "navmesh")]
        {
            let snap = self.tuning.snap_distance;
            let access = Access::new(self, uses);
            Trip {
                mesh: self.meshes.get(radius),
                from: start,
                to: goal,
                access,
            }
            .find(snap, longest)
        }
        #[cfg(not(feature = "navmesh"))]
        {
            let _ = (radius, uses, longest);
            Ok(Path::walk([to]))
        }
    }

    /// Whether a circle of this radius can walk from one position to the other. This needs no
    /// search. Without the `navmesh` feature it is whether the circle fits at `to`.
    pub fn is_reachable(&self, from: Vec3, to: Vec3, radius: f32) -> bool {
        self.is_walkable(to, radius) && self.connects(from, to, (radius, default()))
    }

    /// Whether the walkable ground nearest to two positions is all of a piece.
    pub(crate) fn connects(&self, from: Vec3, to: Vec3, (radius, uses): (f32, LinkKinds)) -> bool {
        #[cfg(feature = "navmesh")]
        {
            let (start, goal) = (self.axes.point(from), self.axes.point(to));
            let snap = self.tuning.snap_distance;
            self.meshes
                .get(radius)
                .connects([start, goal], snap, &Access::new(self, uses))
        }
        #[cfg(not(feature = "navmesh"))]
        {
            let _ = (from, to, radius, uses);
            true
        }
    }

    /// The position nearest to `wanted`, and within `reach` metres of it, that a circle of this
    /// radius can walk to from `from`. It is found to within about half a metre.
    pub fn reachable_near(
        &self,
        from: Vec3,
        wanted: Vec3,
        reach: f32,
        radius: f32,
    ) -> Option<Vec3> {
        let rings = (0..=(reach.min(64.0) * 2.0) as u16).map(|ring| (f32::from(ring) * 0.5, ring));
        rings
            .flat_map(|(distance, ring)| {
                let spots = (ring * 6).clamp(1, 32);
                (0..spots).map(move |spot| {
                    let turn = f32::from(spot) / f32::from(spots);
                    Vec2::from_angle(turn * std::f32::consts::TAU) * distance
                })
            })
            .map(|offset| wanted + self.axes.vector(offset))
            .find(|&spot| self.is_reachable(from, spot, radius))
    }

    /// Whether the two have the same shape, whatever the states of their doors.
    pub(crate) fn is_same_level(&self, other: &Self) -> bool {
        #[cfg(feature = "navmesh")]
        if (self.has_floors() || other.has_floors()) && !Arc::ptr_eq(&self.meshes, &other.meshes) {
            return false;
        }
        Arc::ptr_eq(&self.walls, &other.walls)
    }

    /// The same level with every door open and every link enabled.
    pub(crate) fn with_doors_open(&self) -> Self {
        Self {
            gates: default(),
            ..self.clone()
        }
    }

    /// The outlines of the navmesh's polygons for this radius, for drawing.
    #[cfg(feature = "navmesh")]
    pub fn navmesh_outlines(&self, radius: f32) -> Vec<Vec<Vec3>> {
        let mesh = self.meshes.get(radius);
        let outlines = mesh.outlines();
        outlines
            .map(|outline| outline.map(|at| self.axes.position(at)).collect())
            .collect()
    }
}
