//! How often a model is asked, and how long its answer is waited for.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::settings::settings;

/// Whether a run waits for its model.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pace {
    /// The run never waits, as in a real game.
    Live,
    /// The run blocks until each answer arrives, and uses it on the next tick, so that a model can be
    /// evaluated on slow hardware.
    Waiting,
}

settings! {
    /// How an [`Advisor`](super::Advisor) is asked. Times are in simulated seconds.
    pub struct ModelSettings {
        /// The least time between a Commander's requests.
        commander_interval: f32 = 1.0, [0.01, 3600, "s"];
        /// How long it waits for an answer.
        commander_deadline: f32 = 1.5, [0.01, 3600, "s"];
        /// The least time between a Director's requests.
        director_interval: f32 = 10.0, [0.01, 3600, "s"];
        /// How long it waits for an answer.
        director_deadline: f32 = 6.0, [0.01, 3600, "s"];
        /// A choice with a lower probability than this is left to the heuristic.
        least_probability: f32 = 0.35, [0, 1];
        /// How many requests the model has at once.
        most_in_flight: u32 = 1, [1, 64];
        /// How many members, the nearest to the enemy, it is also asked to give a part in a fight. Each is one more
        /// question, and so makes the answer slower.
        assigned_members: u32 = 0, [0, 8];
        /// Whether the run waits for it.
        pace: Pace = Pace::Live;
        /// Whether replies are kept for [`Advisor::tape`](super::Advisor::tape). They take about 300 bytes each.
        records: bool = false;
    }
}
