//! Snapshots: capturing all of the AI's state, and restoring it.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
};

use bevy::prelude::*;
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{DeserializeOwned, Error},
};
use serde_bytes::ByteBuf;

use super::{
    ActorRole, SaveError, SavedActor, actors,
    convert::Recorded,
    envelope, exact,
    game_records::GameRecords,
    migrate,
    records::{RECORDS, SEED},
    schema::{Contents, GameRecord, run},
};
use crate::sim::{
    Axes, Clock, EntityMap, Restore, RunSeed, RunState, SaveSection, StableId, Tick, encode, parse,
};

/// All of the AI's state at one moment: time, beliefs, orders, path searches in progress, pacing,
/// spawning, squad membership, policies' state, and messages that the AI has yet to read.
///
/// The game saves what it writes: entities, transforms, health, the level, and its tuning, knobs and
/// plans. With those put back, a restored run goes on exactly as it would have. Take and restore one
/// between ticks, once the game has dealt with the last tick's messages. Every later release reads it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::{prelude::*, save::SaveError};
/// fn save(world: &World) -> Result<Vec<u8>, SaveError> {
///     Ok(Snapshot::take(world)?.to_bytes())
/// }
///
/// /// For a world that has the level.
/// fn load(world: &mut World, file: &[u8]) -> Result<(), SaveError> {
///     let snapshot = Snapshot::from_bytes(file)?;
///     for entity in snapshot.rebuild_actors(world)? {
///         // Give it its looks, and a Commander or a Director its policy.
///     }
///     let restored = snapshot.restore(world)?;
///     if !restored.is_whole() {
///         warn!("the save does not match the level: {restored}");
///     }
/// #   assert!(restored.is_whole());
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
pub struct Snapshot {
    contents: Contents,
    /// The actors of the contents, as a game reads them.
    actors: Vec<SavedActor>,
}

/// How a [`Snapshot`] was restored, and where the world did not match it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Restored {
    /// Whether the run goes on exactly as it would have.
    pub resume: Resume,
    /// Saved ids that have no entity of the same id and role in the world. They count as despawned.
    pub missing: Vec<StableId>,
    /// Entities that have an id and match nothing in the snapshot. Their state is reset.
    pub extra: Vec<Entity>,
    /// Commanders and Directors whose policy saved a state and did not load it, and so starts afresh.
    pub reset_policies: Vec<StableId>,
    /// The names of saved NPC types that the game no longer has. Their NPCs have the default
    /// settings, unless the game gave them others.
    pub unknown_types: BTreeSet<String>,
    /// The names of records that the game has added and the snapshot lacks.
    pub missing_records: Vec<String>,
    /// The names of game's records that the snapshot has and nothing restored.
    pub unused_records: Vec<String>,
}

/// What became of the part of a [`Snapshot`] that holds paths, steering and caches.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Resume {
    /// It was restored. If the game has restored its own state too, the run continues bit for bit.
    #[default]
    Exact,
    /// It is from another revision of the crate, or was left out. NPCs keep their knowledge and orders,
    /// and plan their paths again.
    Replanned,
}

impl Restored {
    /// Whether every entity, policy and record of this game matched the snapshot's.
    pub fn is_whole(&self) -> bool {
        self.missing.is_empty()
            && self.extra.is_empty()
            && self.reset_policies.is_empty()
            && self.missing_records.is_empty()
    }
}

/// What did not match, in a few words.
impl fmt::Display for Restored {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let counts = [
            ("saved entities missing", self.missing.len()),
            ("entities not in the save", self.extra.len()),
            ("policies started afresh", self.reset_policies.len()),
            ("records not in the save", self.missing_records.len()),
        ];
        let faults = counts.iter().filter(|(_, count)| *count > 0);
        let faults = Vec::from_iter(faults.map(|(what, count)| format!("{what}: {count}")));
        match self.is_whole() {
            true => f.write_str("everything matched"),
            false => f.write_str(&faults.join(", ")),
        }
    }
}

impl Snapshot {
    /// The state of a world as it is now.
    pub fn take(world: &World) -> Result<Self, SaveError> {
        /// Roughly the bytes of one entry in the list of actors.
        const BYTES_PER_ACTOR: usize = 256;
        let state = world.get_resource().ok_or(SaveError::NoPlugin)?;
        let contents = Contents {
            tick: world.resource::<Clock>().tick(),
            axes: world.resource::<Axes>().record(),
            actors: actors::take(world),
            records: SaveSection::write_all(&RECORDS, world),
            game_records: GameRecords::of(world).take(world)?,
            exact_resume: Some(exact::take(state, world)),
        };
        let sections = contents.exact_resume.iter();
        let size: usize = (contents.records.values())
            .chain(sections.flat_map(|exact| exact.sections.values()))
            .chain(contents.game_records.values().map(|record| &record.value))
            .map(|bytes| bytes.len())
            .sum();
        if (size + contents.actors.len() * BYTES_PER_ACTOR) as u64 > envelope::MAX_BYTES {
            return Err(SaveError::TooLarge {
                most: envelope::MAX_BYTES,
            });
        }
        Ok(Self::of(contents))
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote, in this release or any before it.
    pub fn from_bytes(file: &[u8]) -> Result<Self, SaveError> {
        let (contents, version) = envelope::open(file)?;
        migrate::to_newest(contents, version)
            .and_then(|contents| parse(&contents))
            .map(Self::of)
            .map_err(SaveError::Damaged)
    }

    /// The bytes of a file, which are compressed and carry a version and a checksum.
    pub fn to_bytes(&self) -> Vec<u8> {
        envelope::seal(&encode(&self.contents))
    }

    /// This snapshot without paths, steering and caches. It is smaller, and restores as a save from another
    /// release does: see [`Resume::Replanned`].
    pub fn without_exact_resume(mut self) -> Self {
        self.contents.exact_resume = None;
        self
    }

    /// The last tick that had run.
    pub fn tick(&self) -> Tick {
        self.contents.tick
    }

    /// The run's seed, for a game that makes its level from that. A damaged save may have none.
    pub fn seed(&self) -> Option<RunSeed> {
        let seed: run::Seed = parse(self.contents.records.get(SEED)?).ok()?;
        Some(RunSeed::new(seed.value))
    }

    /// Every entity that had an id, in the order of the ids.
    pub fn actors(&self) -> &[SavedActor] {
        &self.actors
    }

    /// Reads one of the [game's records](crate::save::SaveAppExt) without restoring anything, such as to
    /// learn which level to load. Entities in the record are not remapped, so they are meaningless.
    pub fn record<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>, SaveError> {
        let record = self.contents.game_records.get(name);
        let value = record.map(|record| parse(&record.value)).transpose();
        value.map_err(|cause| SaveError::record(name, cause))
    }

    /// Adds a record of the game's to this snapshot alone, in place of any of that name.
    pub fn insert_record(&mut self, name: &str, value: &impl Serialize) -> Result<(), SaveError> {
        let record = GameRecord::new(value, Vec::new());
        let record = record.map_err(|cause| SaveError::record(name, cause))?;
        self.contents.game_records.insert(name.to_owned(), record);
        Ok(())
    }

    /// Returns the error that [`restore`](Self::restore) would give, if any. Call it before despawning anything.
    pub fn check(&self, world: &World) -> Result<(), SaveError> {
        self.read(world).map(drop)
    }

    /// Does the game's half of a load, for a simple game, and returns the entities that it spawned. Changes
    /// nothing if the snapshot would be refused.
    ///
    /// It despawns each actor, Commander and Director that matches no saved one by id, role
    /// and type, spawns the saved ones that the world then lacks, and [applies](SavedActor::apply) each
    /// [`SavedActor`]. Doors, links, places, zones and objects are the game's to spawn and despawn.
    pub fn rebuild_actors(&self, world: &mut World) -> Result<Vec<Entity>, SaveError> {
        self.check(world)?;
        Ok(actors::rebuild(&self.actors, world))
    }

    /// Replaces all of the AI's state. Entities are found by their [`StableId`], and none is spawned or
    /// despawned. Orders that were given since are dropped with no message, and so are messages from
    /// the AI that the game has yet to read.
    pub fn restore(&self, world: &mut World) -> Result<Restored, SaveError> {
        let (steps, resume) = self.read(world)?;
        world.flush();
        RunState::clear_output_messages(world);
        let roles = BTreeMap::from_iter(self.actors.iter().map(|actor| (actor.id, actor.role)));
        let mut entities = EntityMap::new(world, |(id, entity)| {
            let role = world.get_entity(entity).ok().map(ActorRole::of);
            role.is_some() && roles.get(&id) == role.as_ref()
        });
        for step in steps {
            step(world, &mut entities);
        }
        let (added, saved) = (GameRecords::of(world), &self.contents.game_records);
        let is_missing = |id: &StableId| entities.entity(*id).is_none();
        let is_unused = |name: &&String| added.names().all(|other| other != *name);
        let is_unsaved = |name: &&String| !saved.contains_key(*name);
        let unknown_types = actors::unknown_types(&self.actors, world);
        if !unknown_types.is_empty() {
            warn!("the save has NPCs of the types {unknown_types:?}, which the game does not have");
        }
        Ok(Restored {
            resume,
            missing: roles.into_keys().filter(is_missing).collect(),
            extra: entities.extra().to_vec(),
            unknown_types,
            missing_records: added.names().filter(is_unsaved).cloned().collect(),
            unused_records: saved.keys().filter(is_unused).cloned().collect(),
            reset_policies: entities.reset_policies,
        })
    }

    fn of(contents: Contents) -> Self {
        let actors = contents.actors.iter().map(SavedActor::of).collect();
        Self { contents, actors }
    }

    /// Parses everything before the world is changed, and gives the restore steps in order.
    fn read(&self, world: &World) -> Result<(Vec<Restore>, Resume), SaveError> {
        let state: &RunState = world.get_resource().ok_or(SaveError::NoPlugin)?;
        let contents = &self.contents;
        let (saved, here) = (Axes::restore(contents.axes.clone()), *world.resource());
        if saved != here {
            return Err(SaveError::OtherAxes { saved, here });
        }
        let records = SaveSection::read_all(&RECORDS, &contents.records);
        let records = records.map_err(SaveError::Damaged)?;
        let usable = contents.exact_resume.as_ref();
        let usable = usable.filter(|saved| exact::is_compatible(saved, state));
        let sections = exact::read(usable, state).map_err(SaveError::Damaged)?;
        let game_records = GameRecords::of(world).read(&contents.game_records)?;
        // Some components are in both layers. A section overwrites or clears a whole component, so order matters.
        let (layers, resume) = match usable {
            Some(_) => ([records, sections, game_records], Resume::Exact),
            None => ([sections, records, game_records], Resume::Replanned),
        };
        Ok((layers.into_iter().flatten().collect(), resume))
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
