//! Records of the run's time and seed, and of where each actor is.

use bevy::prelude::{Vec2, Vec3};

use super::Point;
use crate::sim::Tick;

records! {
    /// The run's time.
    pub struct Clock {
        /// Now.
        pub tick: Tick,
        /// Seconds per tick. With `None` it is the timestep of the game that loads it.
        pub tick_length: Option<f32>,
        /// The seconds that its last step took, or `None` as above.
        pub timestep: Option<f32>,
        /// The share of a tick that rounding has left over.
        pub remainder: f32,
        /// How many times the AI has run.
        pub steps: u64,
    }

    /// What all random streams are made from.
    pub struct Seed {
        /// The seed.
        pub value: u64,
        /// Whether the seed is final. If not, the first tick takes the seed of the game's generator instead.
        pub is_settled: bool,
    }

    /// An actor as the AI last read it.
    pub struct Pose {
        /// Its feet, from its first tick on.
        pub at: Option<Point>,
        /// In metres per second along the ground.
        pub velocity: Vec2,
        /// A unit vector along the ground.
        pub facing: Vec2,
    }

    /// Where an NPC goes back to.
    pub struct Home {
        /// The spot.
        pub position: Vec3,
        /// The way to face there.
        pub facing: Vec3,
        /// Whether the game set it.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        pub is_given: bool,
    }

    /// The level-of-detail hints that the game was given for a distant NPC.
    pub struct DetailHints {
        /// Whether its shadow matters.
        pub casts_shadows: bool,
        /// Whether it can be hurt.
        pub can_be_damaged: bool,
    }
}
