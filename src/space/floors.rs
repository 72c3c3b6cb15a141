//! The walkable surfaces of a 3D level, which may lie above each other.

use bevy::prelude::*;

use super::stands::Stands;
use crate::sim::{Point, settings};

/// The longest step that [`Floors::stride`] is given, in metres.
pub(super) const STRIDE: f32 = 0.5;

settings! {
    /// What counts as walkable in a [`LevelMesh`](super::LevelMesh). An edit bakes it again.
    pub struct FloorTuning {
        /// The height that must be free above a floor, in metres.
        headroom: f32 = 1.8, [0.3, 20, "m"];
        /// The highest step that is walked up, in metres.
        climb: f32 = 0.45, [0.1, 5, "m"];
        /// The steepest slope that is walked up, in degrees.
        slope: f32 = 46.0, [0, 85, "°"];
        /// How many cells of the bake an NPC's radius spans. More find narrower gaps, and take longer.
        cells_per_radius: u32 = 3, [1, 8];
    }
}

/// Where the middle of a walker of one radius may be.
pub(super) trait Floors {
    /// The point of the floor that a position belongs to, if there is one within `reach`.
    fn under(&self, at: Point, reach: f32) -> Option<Point>;

    /// The height of each floor over a point on the ground, the lowest first.
    fn heights(&self, at: Vec2) -> Vec<f32>;

    /// Where a short step ends, sliding along edges. One from off the floor heads back onto it.
    fn stride(&self, from: Point, step: Vec2) -> Point;

    fn stands(&self) -> &Stands;

    /// Where a straight walk ends, unless it leaves the floor.
    fn walk(&self, from: Point, to: Vec2) -> Option<Point> {
        /// Paths run along the edges of a mesh, so a line may stray this far over one.
        const TOLERANCE: f32 = 0.08;
        let strides = (from.ground.distance(to) / STRIDE)
            .ceil()
            .clamp(1.0, 4096.0);
        (1..=strides as u16).try_fold(from, |at, index| {
            let wanted = from.ground.lerp(to, f32::from(index) / strides);
            Some(self.stride(at, wanted - at.ground))
                .filter(|it| it.ground.distance(wanted) <= TOLERANCE)
        })
    }
}
