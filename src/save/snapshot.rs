//! Taking all of the AI's state, and putting it back.

use std::{collections::BTreeMap, fmt};

use bevy::prelude::*;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use serde_bytes::ByteBuf;

use super::{ActorRole, SavedActor, envelope};
use crate::sim::{
    Axes, Binding, Clock, Parts, Put, RunState, StableId, StableIds, Tick, encode, parse,
};

/// All that the AI remembers at one moment: time, beliefs, orders, paths in the making, pacing,
/// spawning, who is in which squad, policies' state, and messages to it that it has yet to read.
///
/// The game saves what it writes: entities, transforms, health, the level, and its tuning, knobs and
/// plans. With those put back, a restored run goes on exactly as it would have. Take and restore one
/// between ticks, once the game has dealt with the last tick's messages.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::{actor::Actor, prelude::*, save::{ActorRole, SaveError}};
/// fn save(world: &World) -> Result<Vec<u8>, SaveError> {
///     Ok(Snapshot::take(world)?.to_bytes())
/// }
///
/// /// For a world that has the level, and nobody in it.
/// fn load(world: &mut World, file: &[u8]) -> Result<(), SaveError> {
///     let snapshot = Snapshot::from_bytes(file)?;
///     snapshot.check(world)?;
///     let types = world.resource::<NpcTypes>().clone();
///     for actor in snapshot.actors().iter().filter(|it| it.role != ActorRole::Fixture) {
///         let mut entity = world.spawn((actor.id, actor.transform.unwrap_or_default()));
///         match (actor.role, actor.kind.as_ref().and_then(|name| types.get(name))) {
///             (ActorRole::Npc, Some(kind)) => entity.insert(kind.components()),
///             (ActorRole::Npc, None) => entity.insert(Brain::default()),
///             (ActorRole::Commander, _) => entity.insert((Commander::default(), actor.turf.unwrap_or_default())),
///             (ActorRole::Director, _) => entity.insert(Director::default()),
///             (ActorRole::Protagonist, _) => entity.insert(Protagonist),
///             _ => entity.insert(Actor),
///         };
///         if let (Some(vitals), Some(condition), Some(side)) = (actor.vitals, actor.condition, actor.faction) {
///             entity.insert((vitals, condition, side));
///         }
///     }
///     assert!(snapshot.restore(world)?.is_whole());
///     Ok(())
/// }
/// # let [mut old, mut new] = [(); 2].map(|()| App::new());
/// # old.add_plugins(DirectorPlugin::default()).world_mut().spawn(Brain::default());
/// # let turf = Turf::new(Vec3::X, 18.0);
/// # old.world_mut().spawn((Commander::default(), turf));
/// # load(new.add_plugins(DirectorPlugin::default()).world_mut(), &save(old.world())?)?;
/// # assert_eq!(new.world_mut().query::<&Turf>().single(new.world()).ok(), Some(&turf));
/// # Ok::<(), SaveError>(())
/// ```
///
/// With serde it is the bytes of [`to_bytes`](Self::to_bytes), so it can be a field of the game's own save.
#[derive(Clone, PartialEq)]
pub struct Snapshot(Contents);

#[derive(Serialize, Deserialize, Clone, PartialEq)]
struct Contents {
    tick: Tick,
    axes: Axes,
    actors: Vec<SavedActor>,
    parts: Parts,
}

/// Why a save could not be made or was refused. A world is never changed by one that is refused.
#[derive(thiserror::Error, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum SaveError {
    /// The world has no AI.
    #[error("saving and loading need `DirectorPlugin`")]
    NoPlugin,
    /// The bytes are of some other kind.
    #[error("this is not a save of the AI's")]
    NotASave,
    /// The end is missing.
    #[error("the save is cut short: it has {found} bytes, and needs {wanted}")]
    #[non_exhaustive]
    Truncated {
        /// Its length.
        found: u64,
        /// The least that it should have.
        wanted: u64,
    },
    /// It is not as it was written.
    #[error("the save is damaged: {0}")]
    Damaged(String),
    /// It is from a later release.
    #[error("the save has format version {found}, and this release reads versions 1 to {newest}")]
    #[non_exhaustive]
    Newer {
        /// Its version.
        found: u32,
        /// The newest that can be read.
        newest: u32,
    },
    /// It is past the limit.
    #[error("the save holds more than {most} bytes")]
    #[non_exhaustive]
    TooLarge {
        /// The limit, before compression.
        most: u64,
    },
    /// Its positions would mean something else here.
    #[error("the save is for {saved:?}, and this game has {here:?}")]
    #[non_exhaustive]
    OtherAxes {
        /// The save's.
        saved: Axes,
        /// The world's.
        here: Axes,
    },
}

/// Where a world did not match the [`Snapshot`] that was restored into it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Restored {
    /// Those of the snapshot that no entity of the same id and role stands for. They count as despawned.
    pub missing: Vec<StableId>,
    /// Entities that have an id and stand for nobody. They have forgotten everything.
    pub extra: Vec<Entity>,
    /// Commanders and Directors whose policy could not load its state, and so starts afresh.
    pub reset_policies: Vec<StableId>,
}

impl Restored {
    /// Whether everything matched.
    pub fn is_whole(&self) -> bool {
        *self == Self::default()
    }
}

impl Snapshot {
    /// The state of a world as it is now.
    pub fn take(world: &World) -> Result<Self, SaveError> {
        /// At least what the list of actors takes for each.
        const PER_ACTOR: u64 = 256;
        let parts = world
            .get_resource::<RunState>()
            .ok_or(SaveError::NoPlugin)?
            .save(world);
        let ids = world.resource::<StableIds>().iter();
        let actors: Vec<_> = ids
            .filter_map(|(id, entity)| Some(SavedActor::new(id, world.get_entity(entity).ok()?)))
            .collect();
        let size: u64 = parts.values().map(|part| part.len() as u64).sum();
        if size + actors.len() as u64 * PER_ACTOR > envelope::LARGEST {
            return Err(SaveError::TooLarge {
                most: envelope::LARGEST,
            });
        }
        Ok(Self(Contents {
            tick: world.resource::<Clock>().tick(),
            axes: *world.resource(),
            actors,
            parts,
        }))
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote, in this release or any before it.
    pub fn from_bytes(file: &[u8]) -> Result<Self, SaveError> {
        parse(&envelope::open(file)?)
            .map(Self)
            .map_err(SaveError::Damaged)
    }

    /// The bytes of a file, which are compressed and carry a version and a checksum.
    pub fn to_bytes(&self) -> Vec<u8> {
        envelope::seal(&encode(&self.0))
    }

    /// The last tick that had run.
    pub fn tick(&self) -> Tick {
        self.0.tick
    }

    /// Every entity that had an id, in the order of the ids.
    pub fn actors(&self) -> &[SavedActor] {
        &self.0.actors
    }

    /// Says why [`restore`](Self::restore) would refuse it. Ask before despawning anything.
    pub fn check(&self, world: &World) -> Result<(), SaveError> {
        self.read(world).map(drop)
    }

    /// Replaces all of the AI's state. Entities are found by their [`StableId`], and none is spawned or
    /// despawned. Orders that were given since are dropped with no message.
    pub fn restore(&self, world: &mut World) -> Result<Restored, SaveError> {
        let parts = self.read(world)?;
        world.flush();
        let roles: BTreeMap<_, _> = self.actors().iter().map(|it| (it.id, it.role)).collect();
        let mut binding = Binding::new(world, |(id, entity)| {
            world
                .get_entity(entity)
                .is_ok_and(|it| roles.get(&id) == Some(&ActorRole::of(it)))
        });
        for put in parts {
            put(world, &mut binding);
        }
        Ok(Restored {
            missing: roles
                .into_keys()
                .filter(|&id| binding.entity(id).is_none())
                .collect(),
            extra: binding.extra().to_vec(),
            reset_policies: binding.forgetful,
        })
    }

    fn read(&self, world: &World) -> Result<Vec<Put>, SaveError> {
        let state = world
            .get_resource::<RunState>()
            .ok_or(SaveError::NoPlugin)?;
        let (saved, here) = (self.0.axes, *world.resource());
        if saved != here {
            return Err(SaveError::OtherAxes { saved, here });
        }
        state.read(&self.0.parts).map_err(SaveError::Damaged)
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Snapshot")
            .field("tick", &self.tick())
            .field("actors", &self.actors().len())
            .finish_non_exhaustive()
    }
}

impl Serialize for Snapshot {
    fn serialize<S: Serializer>(&self, output: S) -> Result<S::Ok, S::Error> {
        output.serialize_bytes(&self.to_bytes())
    }
}

impl<'de> Deserialize<'de> for Snapshot {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        Self::from_bytes(&ByteBuf::deserialize(input)?).map_err(D::Error::custom)
    }
}
