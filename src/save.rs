//! The state of a run as a whole: saving and loading it, its hash, and starting afresh.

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
mod schema;
mod settings;
mod snapshot;

use std::collections::BTreeMap;

use bevy::prelude::*;
use xxhash_rust::xxh3::Xxh3;

pub use actors::{ActorRole, SavedActor};
pub use error::SaveError;
pub use game_records::SaveAppExt;
pub use snapshot::{Restored, Resume, Snapshot};

use crate::actor::{Condition, Exposure, Faction, MemberOf, Modifiers, Vitals};
use crate::brain::{Specialty, Ways};
use crate::npc_type::NpcTypeName;
use crate::sim::{EntityMap, RunState, StableId};
use crate::space::Tags;
use crate::spawning::SpawnTicket;

/// A hash of the AI's state in a [`Snapshot`], or `None` without [`DirectorPlugin`](crate::DirectorPlugin).
///
/// Two runs with the same seed and inputs have the same hash on every tick, whatever the frame rate,
/// the number of threads or the game's other entities. It is only comparable within one release.
pub fn state_hash(world: &World) -> Option<u64> {
    let (state, mut hasher) = (world.get_resource::<RunState>()?, Xxh3::new());
    for part in records::RECORDS.iter().chain(&state.exact) {
        hasher.update(&part.write(world));
    }
    Some(hasher.digest())
}

/// Gives each entity that has an id the component that was saved for it, and takes it from the rest.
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

/// An entity command that makes a pooled NPC a new one, with a new id and nothing of its past life.
///
/// Its order fails, it leaves its squad, and it is active and unhurt, with the default faction,
/// tags, modifiers and ways. Insert its type's components afterwards. While it waits in the pool,
/// give it [`Condition::Absent`].
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::{prelude::*, save::Recycle};
/// fn reuse(commands: &mut Commands, pooled: Entity, kind: &NpcType, at: Transform) {
///     commands.entity(pooled).queue(Recycle).insert((kind.components(), at));
/// }
/// ```
#[derive(Clone, Copy, Debug, Default)]
pub struct Recycle;

impl EntityCommand for Recycle {
    type Out = ();

    fn apply(self, mut npc: EntityWorldMut) {
        RunState::renew(&mut npc);
        let vitals = npc
            .get::<Vitals>()
            .map_or(default(), |it| Vitals::full(it.max));
        npc.remove::<(MemberOf, SpawnTicket, NpcTypeName)>()
            .insert((
                (StableId::default(), vitals, Condition::Active),
                (
                    Faction::default(),
                    Tags::default(),
                    Exposure::default(),
                    Modifiers::default(),
                ),
                (Ways::default(), Specialty::default()),
            ));
    }
}
