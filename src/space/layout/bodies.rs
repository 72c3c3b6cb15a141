//! Queries for bodies that a physics engine moves: steps, floors that they are in, and areas, which the engine does not know.

use bevy::prelude::*;

use super::{Layout, movement::Hull};
use crate::sim::Point;
use crate::space::walls::barriers::Barriers;

impl Layout {
    /// How far a floor is above a body's feet, if it passes through the lower `metres` of the body.
    pub(crate) fn depth_in_floor(&self, feet: Point, metres: f32) -> Option<f32> {
        Some(self.walls.meshes.surface(feet, metres, 0.0)? - feet.height)
    }

    /// Adjusts a step that the physics engine will take, so that the body keeps out of forbidden areas and
    /// backs away from any that it has been pushed against.
    pub(crate) fn step_outside_areas(&self, from: Point, step: Vec2, hull: Hull) -> Vec2 {
        let barriers = Barriers {
            only_areas: true,
            ..self.barriers(from, hull).starting_at(from.ground)
        };
        barriers.slide(from.ground, step, hull.radius) - from.ground
    }

    /// The height of a step that a walker is about to run into, if there is one.
    pub(crate) fn step_ahead(&self, at: Point, way: Dir2, radius: f32) -> Option<f32> {
        /// Metres between the places at which the floor is measured.
        const SPACING: f32 = 0.05;
        /// A rise that exceeds the previous sample's by this many metres is a step, not a slope.
        const MIN_STEP: f32 = 0.02;
        let climb = self.tuning.floors.step() + MIN_STEP;
        let meshes = &self.walls.meshes;
        let floor = |metres: f32| meshes.surface(at.moved(way * metres), climb, climb);
        let reach = radius + SPACING * 3.0;
        let (mut last_height, mut last_rise) = (floor(0.0).unwrap_or(at.height), None);
        floor(reach).filter(|&ahead| ahead > last_height + MIN_STEP)?;
        let heights = (1..=(reach / SPACING).ceil() as u16)
            .filter_map(|index| floor(f32::from(index) * SPACING));
        let steps = heights.filter(|&height| {
            let rise = height - std::mem::replace(&mut last_height, height);
            rise > last_rise.replace(rise).unwrap_or(SPACING).max(0.0) + MIN_STEP
        });
        steps.reduce(f32::max)
    }
}
