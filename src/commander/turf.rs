//! The ground that a squad looks after.

use bevy::prelude::*;

use crate::sim::settings;

type Middle = Option<Vec3>;

settings! {
    /// The ground that a squad looks after. The game sets it.
    #[derive(Component)]
    #[reflect(Component)]
    pub struct Turf {
        /// Its middle. With `None` that is the middle of where the squad's first members stood.
        middle: Middle = None;
        /// Its radius, in metres.
        radius: f32 = 10.0, [1, 200];
    }
}

impl Turf {
    /// The ground within `radius` metres of a position.
    pub fn new(middle: Vec3, radius: f32) -> Self {
        let middle = Some(middle);
        Self { middle, radius }
    }
}
