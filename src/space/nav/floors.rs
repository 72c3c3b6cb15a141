//! The walkable surfaces of a 3D level, which may lie above each other.

pub(crate) mod cells;

use bevy::prelude::*;

use crate::settings::settings;
use crate::sim::Point;
use cells::FloorCells;

/// The longest step that [`Floors::stride`] is given, in metres.
pub(crate) const STRIDE: f32 = 0.5;

settings! {
    /// What counts as walkable in a [`LevelMesh`](crate::space::LevelMesh). An edit bakes it again.
    pub struct FloorTuning {
        /// The height that must be free above a floor, in metres.
        headroom: f32 = 1.8, [0.3, 20, "m"];
        /// The highest step that is walked up, in metres.
        climb: f32 = 0.45, [0.1, 5, "m"];
        /// The steepest slope that is walked up, in degrees.
        slope: f32 = 46.0, [0, 85, "°"];
        /// How many sides the arc of an NPC's radius gets where it goes round a tight corner. More find narrower gaps, and take longer.
        cells_per_radius: u32 = 3, [1, 8];
    }
}

impl FloorTuning {
    /// The highest walkable step: `climb`, capped to stay below the headroom.
    pub(crate) fn step(&self) -> f32 {
        self.climb.min(self.headroom * 0.9)
    }

    /// Two heights that differ by less than this are one floor, or a step.
    #[cfg(feature = "navmesh")]
    pub(crate) fn same_floor(&self) -> f32 {
        self.step().midpoint(self.headroom)
    }
}

/// The surface on which the centre of an agent of one radius may be.
pub(crate) trait Floors {
    /// The point of the floor that a position belongs to, if there is one within `reach`.
    fn under(&self, at: Point, reach: f32) -> Option<Point>;

    /// The height of each floor over a point on the ground, the lowest first.
    fn heights(&self, at: Vec2) -> Vec<f32>;

    /// Where a short step ends, sliding along edges. A step from off the floor heads back onto it.
    fn stride(&self, from: Point, step: Vec2) -> Point;

    /// Where a straight walk ends, unless it leaves the floor.
    fn walk(&self, from: Point, to: Vec2) -> Option<Point>;

    fn cell_cache(&self) -> &FloorCells;
}
