//! The state of a run as a whole: its hash, and starting afresh.

use bevy::prelude::*;

use crate::sim::RunState;

/// A hash of everything that the AI remembers, or `None` without [`DirectorPlugin`](crate::DirectorPlugin).
///
/// Two runs with the same seed and inputs have the same hash on every tick, whatever the frame rate,
/// the number of threads or the game's other entities. It is only comparable within one release.
pub fn state_hash(world: &World) -> Option<u64> {
    Some(world.get_resource::<RunState>()?.hash(world))
}

/// A command that starts a new run: the clock, pacing, and every belief and order are as new.
///
/// Entities are the game's, so they stay where they are, with their health and condition. Their ids
/// are counted again from one. Orders that were under way are dropped with no message.
#[derive(Clone, Copy, Debug)]
pub struct ResetRun {
    seed: u64,
}

impl ResetRun {
    /// Starts the new run from this seed.
    pub fn with_seed(seed: u64) -> Self {
        Self { seed }
    }
}

impl Command for ResetRun {
    type Out = ();

    fn apply(self, world: &mut World) {
        match world.get_resource::<RunState>().cloned() {
            Some(state) => state.reset(world, self.seed),
            None => error!("`ResetRun` needs `DirectorPlugin`"),
        }
    }
}
