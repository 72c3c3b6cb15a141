//! Saving, loading, hashing and resetting the state of a run.

mod actors;
mod convert;
mod envelope;
mod error;
mod exact;
mod game_records;
#[cfg(test)]
mod layouts;
mod migrate;
mod records;
mod reset;
mod schema;
mod snapshot;

use std::collections::BTreeMap;

use bevy::prelude::*;
use xxhash_rust::xxh3::Xxh3;

pub use actors::SavedActor;
pub use error::SaveError;
pub use game_records::SaveAppExt;
pub use reset::{Recycle, ResetRun};
pub use schema::file::ActorRole;
pub use snapshot::{Restored, Resume, Snapshot};

use crate::sim::{EntityMap, RunState, StableId};

/// A hash of the AI's state in a [`Snapshot`], or `None` without [`DirectorPlugin`](crate::DirectorPlugin).
///
/// Two runs with the same seed and inputs have the same hash on every tick, whatever the frame rate,
/// the number of threads or the game's other entities. It is only comparable within one release.
pub fn state_hash(world: &World) -> Option<u64> {
    let (state, mut hasher) = (world.get_resource::<RunState>()?, Xxh3::new());
    for section in records::RECORDS.iter().chain(&state.exact) {
        hasher.update(&section.write(world));
    }
    Some(hasher.digest())
}

/// Gives each entity that has an id the component that was saved for it, and removes it from the rest.
fn insert_or_remove<C: Component>(
    saved: BTreeMap<StableId, C>,
    world: &mut World,
    entities: &EntityMap,
) {
    for (entity, component) in entities.pair(saved) {
        match (world.get_entity_mut(entity), component) {
            (Ok(mut entity), Some(component)) => _ = entity.insert(component),
            (Ok(mut entity), None) => _ = entity.remove::<C>(),
            (Err(_), _) => {}
        }
    }
}
