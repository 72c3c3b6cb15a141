//! Rollback: takes and restores all of the AI's state in memory, cheaply enough for every tick.
//!
//! ```
//! # use bevy::prelude::*;
//! # use bevy_ai_director::{prelude::*, rollback::MemorySnapshot, save::state_hash};
//! # let mut app = App::new();
//! # app.add_plugins(DirectorPlugin::default());
//! # let world = app.world_mut();
//! let guard = world.spawn(Brain::default()).id();
//! let (mut snapshot, hash) = (MemorySnapshot::default(), state_hash(world));
//! snapshot.take(world)?;
//!
//! world.run_schedule(FixedUpdate);
//! world.despawn(guard);
//!
//! let respawned = snapshot.rebuild_entities(world)?;
//! snapshot.restore(world, &respawned)?;
//! assert!(world.entity(respawned[&guard]).contains::<Brain>());
//! assert_eq!(state_hash(world), hash);
//! # Ok::<(), BevyError>(())
//! ```

mod inputs;

use std::fmt;

use bevy::ecs::{component::Mutable, entity::EntityHashMap};
use bevy::prelude::*;

use crate::sim::{
    RunState, StateAppExt,
    state::copies::{Copied, Copies, Respawned},
};
pub(crate) use inputs::plugin;

/// The AI's state at one moment, as clones that only the same world can take back.
///
/// It holds every component of this crate's, whoever writes it, and the `Transform` and `Disabled` of the
/// entities that have one; the crate's resources; and the messages that the AI has yet to read. A navmesh, a flow
/// field and whatever has not changed are shared with other snapshots, and not copied.
///
/// Take and restore one between ticks, once the game has read the last tick's messages. For a file, use
/// [`Snapshot`](crate::save::Snapshot).
#[derive(Clone, Default)]
pub struct MemorySnapshot(Copied);

/// Why a [`MemorySnapshot`] could not be taken or restored. The world is left as it was.
#[derive(thiserror::Error, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RollbackError {
    /// The world has no `DirectorPlugin`.
    #[error("rollback needs `DirectorPlugin`")]
    NoPlugin,
    /// The snapshot has never been taken.
    #[error("the snapshot is empty")]
    Empty,
    /// The snapshot was taken from another world.
    #[error("the snapshot is of another world")]
    OtherWorld,
}

/// Where the world's entities did not match a restored [`MemorySnapshot`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct RolledBack {
    /// Entities of the snapshot that are gone and were not respawned. They count as despawned.
    pub missing: Vec<Entity>,
    /// Entities that were spawned since and are still there. They keep their state, and may get a new id.
    pub extra: Vec<Entity>,
}

impl RolledBack {
    /// Whether every entity matched, so that the run goes on exactly as it did.
    pub fn is_whole(&self) -> bool {
        self.missing.is_empty() && self.extra.is_empty()
    }
}

impl MemorySnapshot {
    /// Replaces its contents with the world's state. It reuses its buffers, so keep a ring of snapshots.
    pub fn take(&mut self, world: &mut World) -> Result<(), RollbackError> {
        with_copies(world, |world, copies| copies.take(world, &mut self.0))
    }

    /// Every entity that it holds components of, as they were when it was taken.
    pub fn entities(&self) -> impl ExactSizeIterator<Item = Entity> {
        self.0.entities.iter().map(|&(entity, _)| entity)
    }

    /// Rolls entities back, for a game whose network library does not. It despawns those that a snapshot would
    /// hold and that were spawned since, and spawns an empty one for each that has been despawned.
    ///
    /// Returns the new entity for each of the old, to pass to [`restore`](Self::restore).
    pub fn rebuild_entities(
        &self,
        world: &mut World,
    ) -> Result<EntityHashMap<Entity>, RollbackError> {
        self.check(world)?;
        world.flush();
        for entity in with_copies(world, |world, copies| copies.spawned_since(world, &self.0))? {
            // It may have gone with its parent.
            if let Ok(entity) = world.get_entity_mut(entity) {
                entity.despawn();
            }
        }
        let mut respawned = EntityHashMap::new();
        for old in self.entities() {
            if world.get_entity(old).is_err() {
                respawned.insert(old, world.spawn_empty().id());
            }
        }
        Ok(respawned)
    }

    /// Puts everything back, and drops the messages from the AI that the game has yet to read. It spawns and
    /// despawns nothing.
    ///
    /// `respawned` gives the new entity for each one that was despawned since. That may be empty: it gets
    /// every component that the snapshot holds.
    pub fn restore(
        &self,
        world: &mut World,
        respawned: &EntityHashMap<Entity>,
    ) -> Result<RolledBack, RollbackError> {
        self.check(world)?;
        let [missing, extra] = with_copies(world, |world, copies| {
            copies.restore(world, &self.0, &mut Respawned::new(respawned))
        })?;
        RunState::clear_output_messages(world);
        Ok(RolledBack { missing, extra })
    }

    fn check(&self, world: &World) -> Result<(), RollbackError> {
        match self.0.world {
            None => Err(RollbackError::Empty),
            Some(id) if id != world.id() => Err(RollbackError::OtherWorld),
            Some(_) => Ok(()),
        }
    }
}

/// Lends the registry. `resource_scope` would move it between archetypes twice on each call.
fn with_copies<T>(
    world: &mut World,
    work: impl FnOnce(&mut World, &mut Copies) -> T,
) -> Result<T, RollbackError> {
    let copies = world.get_resource_mut::<Copies>();
    let mut copies = copies.ok_or(RollbackError::NoPlugin)?.lend();
    let result = work(world, &mut copies);
    *world.get_resource_or_init() = copies;
    Ok(result)
}

impl fmt::Debug for MemorySnapshot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("MemorySnapshot")
            .field("entities", &self.entities().len())
            .finish_non_exhaustive()
    }
}

/// Adds the game's own state to every [`MemorySnapshot`], for a game whose network library does not keep it.
///
/// A value is copied when Bevy's change detection reports an edit, so do not bypass that.
pub trait RollbackAppExt {
    /// Adds a component, and so every entity that has it. Its `#[entities]` fields follow respawned entities.
    fn roll_back_component<C: Component<Mutability = Mutable> + Clone>(&mut self) -> &mut Self;

    /// Adds a resource. A restore removes it if it was absent.
    fn roll_back_resource<R: Resource<Mutability = Mutable> + Clone>(&mut self) -> &mut Self;
}

impl RollbackAppExt for App {
    fn roll_back_component<C: Component<Mutability = Mutable> + Clone>(&mut self) -> &mut Self {
        self.copy_input::<C>()
    }

    fn roll_back_resource<R: Resource<Mutability = Mutable> + Clone>(&mut self) -> &mut Self {
        self.copy_resource::<R>()
    }
}
