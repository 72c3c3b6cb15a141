//! `bevy_ai_director` in a game that [`bevy_ggrs`] rolls back.
//!
//! Run the AI in `GgrsSchedule`, and add [`DirectorGgrsPlugin`]. The manual's page on rollback has the rest.

use bevy::ecs::{
    entity::EntityHashMap,
    entity_disabling::{DefaultQueryFilters, Disabled},
    schedule::ScheduleLabel,
};
use bevy::prelude::*;
use bevy_ai_director::{prelude::*, rollback::MemorySnapshot, save::state_hash};
use bevy_ggrs::{
    AdvanceWorld, AdvanceWorldSystems, ChecksumPart, GgrsComponentSnapshots, LoadWorld,
    LoadWorldSystems, Rollback, RollbackFrameCount, RollbackFrameRate, RollbackId, SaveWorld,
    SaveWorldSystems,
};

/// Saves and loads the AI's state with each of GGRS's frames. Add it before anything is spawned.
///
/// It gives `Rollback` to every `Projectile` and to everything with a `StableId`. It also sets the timestep of
/// `Time<Fixed>`, by which the AI counts seconds, to the `RollbackFrameRate`, and has GGRS save and load
/// entities that are `Disabled`.
#[derive(Clone, Copy, Debug, Default)]
pub struct DirectorGgrsPlugin {
    checksum_interval: u32,
}

impl DirectorGgrsPlugin {
    /// Adds the AI's state hash to the checksum of each frame whose number is a multiple of `frames`.
    ///
    /// The hash encodes the state, and costs several ticks. The default is 0, which never takes it.
    pub fn checksum_every(self, frames: u32) -> Self {
        Self {
            checksum_interval: frames,
        }
    }
}

/// The plugin's systems.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DirectorGgrsSystems {
    /// Takes a snapshot, at the end of `SaveWorld`.
    Take,
    /// Restores one in `LoadWorld`, after the game's components and before their entities are mapped.
    Restore,
}

/// The snapshots, each with its frame.
#[derive(Resource, Default)]
struct History(Vec<(i32, MemorySnapshot)>);

/// Marks the AI's part of the checksum, and holds the frames between two hashes.
#[derive(Component)]
struct ChecksumInterval(u32);

/// GGRS's own list of the entities of each frame that it can still load.
type Frames = GgrsComponentSnapshots<Entity>;

impl Plugin for DirectorGgrsPlugin {
    fn build(&self, app: &mut App) {
        use DirectorGgrsSystems::{Restore, Take};
        require_rollback::<StableId>(app);
        require_rollback::<Projectile>(app);
        let interval = ChecksumInterval(self.checksum_interval);
        app.world_mut().spawn((interval, ChecksumPart::default()));
        let between = Restore
            .after(LoadWorldSystems::DataFlush)
            .before(LoadWorldSystems::Mapping);
        app.init_resource::<History>()
            .configure_sets(SaveWorld, Take.after(SaveWorldSystems::Snapshot))
            .configure_sets(LoadWorld, between)
            .add_systems(PostStartup, include_disabled_entities)
            .add_systems(SaveWorld, checksum.in_set(SaveWorldSystems::Checksum))
            .add_systems(SaveWorld, take.in_set(Take))
            .add_systems(LoadWorld, restore.in_set(Restore))
            .add_systems(
                AdvanceWorld,
                follow_frame_rate.in_set(AdvanceWorldSystems::First),
            );
    }
}

fn require_rollback<C: Component>(app: &mut App) {
    use bevy::ecs::component::RequiredComponentsError::DuplicateRegistration;
    match app.try_register_required_components::<C, Rollback>() {
        Ok(()) | Err(DuplicateRegistration(..)) => {}
        Err(cause) => error!("add `DirectorGgrsPlugin` before anything is spawned: {cause}"),
    }
}

/// GGRS takes a disabled entity for a despawned one, and would double or lose a pooled NPC. A query gets its default
/// filters when its system is initialized, so GGRS's schedules are initialized here without that one.
fn include_disabled_entities(world: &mut World) -> Result {
    let disabled = world.register_component::<Disabled>();
    let mut others = DefaultQueryFilters::empty();
    for id in world.resource::<DefaultQueryFilters>().disabling_ids() {
        if id != disabled {
            others.register_disabling_component(id);
        }
    }
    let usual = std::mem::replace(&mut *world.resource_mut(), others);
    let initialized = [SaveWorld.intern(), LoadWorld.intern()].map(|label| {
        world.schedule_scope(label, |world, schedule| {
            schedule.initialize(world).map(drop)
        })
    });
    *world.resource_mut() = usual;
    Ok(initialized.into_iter().collect::<Result<(), _>>()?)
}

fn follow_frame_rate(rate: Option<Res<RollbackFrameRate>>, time: Option<ResMut<Time<Fixed>>>) {
    let rate = rate.map_or(*RollbackFrameRate::default(), |rate| rate.0);
    if let Some(mut time) = time.filter(|_| rate > 0) {
        time.set_timestep_hz(rate as f64);
    }
}

fn frame_of(world: &World) -> Option<i32> {
    world
        .get_resource()
        .map(|frame: &RollbackFrameCount| frame.0)
}

fn checksum(world: &mut World, parts: &mut QueryState<(&ChecksumInterval, &mut ChecksumPart)>) {
    let frame = frame_of(world).unwrap_or(0).unsigned_abs();
    let is_due = |(interval, _): (&ChecksumInterval, _)| frame.checked_rem(interval.0) == Some(0);
    let hash = parts.iter(world).any(is_due).then(|| state_hash(world));
    for (_, mut part) in parts.iter_mut(world) {
        part.0 = hash.flatten().unwrap_or(0).into();
    }
}

/// Lends the history, which `resource_scope` would remove and insert again.
fn with_history(world: &mut World, work: impl FnOnce(&mut World, &mut History)) {
    let mut history: History = std::mem::take(&mut world.get_resource_or_init());
    work(world, &mut history);
    *world.get_resource_or_init() = history;
}

fn take(world: &mut World) {
    with_history(world, |world, History(all)| {
        let Some((frame, frames)) = frame_of(world).zip(world.get_resource::<Frames>()) else {
            return;
        };
        let same = all.iter().position(|(other, _)| *other == frame);
        let spent = || (all.iter()).position(|&(other, _)| frames.peek(other).is_none());
        let index = same.or_else(spent).unwrap_or(all.len());
        if index == all.len() {
            all.push(default());
        }
        all[index].0 = frame;
        if let Err(cause) = all[index].1.take(world) {
            error_once!("the AI's state is not saved: {cause}");
        }
    });
}

fn restore(world: &mut World, entities: &mut QueryState<(Entity, &RollbackId)>) {
    with_history(world, |world, History(all)| {
        let frame = frame_of(world);
        let Some((frame, snapshot)) = all.iter().find(|&&(saved, _)| Some(saved) == frame) else {
            error_once!("the AI has no snapshot of frame {frame:?}");
            return;
        };
        // `RollbackEntityMap` is no substitute: it maps an entity that an earlier load respawned the wrong way.
        let saved = world.get_resource::<Frames>();
        let saved = saved.and_then(|frames| frames.peek(*frame));
        let moved = |(new, id)| Some((*saved?.get(id)?, new)).filter(|&(old, new)| old != new);
        let respawned = EntityHashMap::from_iter(entities.iter(world).filter_map(moved));
        match snapshot.restore(world, &respawned) {
            Ok(outcome) if outcome.is_whole() => {}
            Ok(outcome) => {
                warn_once!(
                    "what is spawned or despawned in a session needs `Rollback`: {outcome:?}"
                );
            }
            Err(cause) => error_once!("the AI's state is not restored: {cause}"),
        }
    });
}
