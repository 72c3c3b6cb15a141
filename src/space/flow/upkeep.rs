//! Keeps the flow map up to date: the first is baked at once, and later ones in the background.

use std::sync::{Arc, LazyLock};

use bevy::prelude::*;
use bevy::tasks::AsyncComputeTaskPool;
use serde::{Deserialize, Serialize};

use super::{FlowMap, bake::bake};
use crate::sim::state::copies::ResourceCopy;
use crate::sim::{Clock, Hierarchy, Point, StateAppExt, Step, StepAppExt, Tick};
use crate::space::{
    DoorState, Layout, Place, PlaceKind,
    geometry::{chunks::Shape, solid::Solid, triangles::digest_of},
    level::{area_costs::FORBIDDEN, passages::Passage},
};

/// Seconds between two checks of whether the level has changed.
const CHECK_INTERVAL: f32 = 1.0;

/// Seconds from the start of a background bake until it takes effect.
const BAKE_TIME: f32 = 2.0;

/// Seconds for which a level must lack flow before that is reported. It may be loading.
const PATIENCE: f32 = 5.0;

/// The most seconds that a first bake waits for the navmesh to catch up with a level of triangles.
const LONGEST_WAIT: f32 = 1.5;

/// A start or an exit that moves further than this many metres in one tick is that of another level.
const JUMP: f32 = 10.0;

type Baked = Option<Arc<FlowMap>>;
type PendingBake = Arc<LazyLock<Baked, Box<dyn FnOnce() -> Baked + Send>>>;

#[derive(Resource, Clone, Default)]
pub(crate) struct FlowBakes {
    pub current: Baked,
    /// Whether the next map is of another level than the last. Whoever acts on that clears it.
    pub is_another_level: bool,
    /// A hash of what the latest bake was made from.
    source: u64,
    /// When the level's markers were first there.
    marked_since: Option<Tick>,
    pending: Option<(Tick, PendingBake)>,
    /// The markers when both kinds were last there. A load forgets them, because the game may have made them anew.
    markers: Vec<(Entity, Point)>,
    /// Why there is no map, since when, and whether that has been reported.
    fault: Option<(String, Tick, bool)>,
}

#[derive(Serialize, Deserialize, Default)]
struct SavedFlowBakes {
    current: Baked,
    is_another_level: bool,
    source: u64,
    marked_since: Option<Tick>,
    pending: Option<(Tick, Baked)>,
}

impl FlowBakes {
    fn drop_the_map(&mut self) {
        (self.current, self.source, self.marked_since, self.pending) = default();
    }

    /// Notes this tick's markers. They are another level's if all are new, or if one has jumped.
    fn note_markers(&mut self, markers: Vec<(Entity, Point)>) {
        let now = |old: &Entity| markers.iter().find(|(entity, _)| entity == old);
        let mut moves = self
            .markers
            .iter()
            .filter_map(|(old, was)| Some(now(old)?.1.distance(*was)))
            .peekable();
        if !self.markers.is_empty() && (moves.peek().is_none() || moves.any(|metres| metres > JUMP))
        {
            self.drop_the_map();
            (self.is_another_level, self.fault) = (true, None);
        }
        self.markers = markers;
    }

    fn note_fault(&mut self, cause: Option<String>, clock: &Clock) {
        if self.fault.as_ref().map(|(known, ..)| known) != cause.as_ref() {
            self.fault = cause.map(|cause| (cause, clock.tick(), false));
        }
    }

    fn report_fault(&mut self, clock: &Clock) {
        if let Some((cause, since, is_reported @ false)) = &mut self.fault
            && clock.since(*since) > PATIENCE
        {
            error!("the level has no flow: {cause}");
            *is_reported = true;
        }
    }
}

fn lazily(work: impl FnOnce() -> Baked + Send + 'static) -> PendingBake {
    Arc::new(LazyLock::new(Box::new(work)))
}

/// A hash of all in the level that decides where one can walk. Opening and closing a door does not change it.
fn level_digest(layout: &Layout) -> u64 {
    let walls = &*layout.walls;
    #[cfg(feature = "navmesh")]
    let walls = if layout.has_floors() {
        layout.meshes.walls()
    } else {
        walls
    };
    let is_in_the_way = |solid: &&Arc<Solid>| {
        solid.blocks.movement()
            || solid
                .area
                .is_some_and(|kind| layout.costs.rate(kind) == FORBIDDEN)
    };
    let (solids, meshes) = (walls.solids.all(), walls.meshes.all());
    let passage = |passage: &Passage| {
        let is_locked = layout.gates.get(passage.id()) == Some(DoorState::Locked);
        digest_of(
            is_locked.into(),
            passage.places().flat_map(|place| place.center().to_array()),
        )
    };
    let corners = walls
        .bounds
        .into_iter()
        .flat_map(|bounds| [bounds.min, bounds.max]);
    let bounds = digest_of(0, corners.flat_map(|corner| corner.to_array()));
    (solids
        .iter()
        .filter(is_in_the_way)
        .map(|solid| solid.digest))
    .chain(meshes.iter().map(|mesh| mesh.digest()))
    .chain(layout.walls.passages.iter().map(passage))
    .fold(bounds, u64::wrapping_add)
}

fn update(
    (places, hierarchy): (Query<(Entity, &Place)>, Hierarchy),
    (layout, clock): (Res<Layout>, Res<Clock>),
    mut bakes: ResMut<FlowBakes>,
) {
    let [starts, exits] = [PlaceKind::LevelStart, PlaceKind::LevelExit].map(|kind| {
        let marked = places.iter().filter(|(_, place)| place.kind == kind);
        let placed = marked.filter_map(|(entity, _)| {
            Some((
                entity,
                layout
                    .axes
                    .point(hierarchy.placement(entity)?.translation()),
            ))
        });
        let mut markers = Vec::from_iter(placed.filter(|(_, at)| at.is_usable()));
        markers.sort_unstable_by_key(|&(_, at)| Vec3::from(at).to_array().map(f32::to_bits));
        markers
    });
    bakes.report_fault(&clock);
    if starts.is_empty() || exits.is_empty() {
        let cause =
            (!exits.is_empty()).then(|| "it has a `LevelExit` and no `LevelStart`".to_owned());
        bakes.note_fault(cause, &clock);
        bakes.drop_the_map();
        return;
    }
    bakes.note_markers([&starts[..], &exits].concat());
    if let Some((_, baked)) = bakes.pending.take_if(|(due, _)| clock.reached(*due)) {
        // A change that cuts the route for a while, such as a raised bridge, leaves the last map in force.
        bakes.current = LazyLock::force(&baked).clone().or(bakes.current.take());
    }
    let is_due = bakes.source == 0 || clock.begins_period(CHECK_INTERVAL);
    let is_early = clock.since(*bakes.marked_since.get_or_insert(clock.tick())) < LONGEST_WAIT;
    if !is_due
        || bakes.pending.is_some()
        || (is_early && layout.has_mesh() && layout.is_rebuilding())
    {
        return;
    }
    let [starts, exits] =
        [starts, exits].map(|markers| Vec::from_iter(markers.into_iter().map(|(_, at)| at)));
    let numbers = starts
        .iter()
        .chain(&exits)
        .flat_map(|&at| Vec3::from(at).to_array());
    let source = level_digest(&layout).wrapping_add(digest_of(starts.len() as u64, numbers));
    if std::mem::replace(&mut bakes.source, source) == source {
        return;
    }
    let layout = Layout {
        platforms: default(),
        ..layout.clone()
    };
    let work = move || bake(&layout, &starts, &exits).map(Arc::new);
    if bakes.current.is_none() {
        let baked = work();
        bakes.note_fault(baked.as_ref().err().cloned(), &clock);
        bakes.current = baked.ok();
        return;
    }
    let baked = lazily(move || work().ok());
    bakes.pending = Some((clock.after(BAKE_TIME), baked.clone()));
    if let Some(pool) = AsyncComputeTaskPool::try_get() {
        pool.spawn(async move { _ = LazyLock::force(&baked) })
            .detach();
    }
}

fn take(world: &World) -> SavedFlowBakes {
    let bakes = world.resource::<FlowBakes>();
    let pending = bakes.pending.as_ref();
    SavedFlowBakes {
        current: bakes.current.clone(),
        source: bakes.source,
        is_another_level: bakes.is_another_level,
        marked_since: bakes.marked_since,
        pending: pending.map(|(due, baked)| (*due, LazyLock::force(baked).clone())),
    }
}

fn put(saved: Option<SavedFlowBakes>, world: &mut World) {
    let saved = saved.unwrap_or_default();
    let checked = |map: Baked| map.filter(|map| map.is_valid());
    world.insert_resource(FlowBakes {
        current: checked(saved.current),
        source: saved.source,
        is_another_level: saved.is_another_level,
        marked_since: saved.marked_since,
        pending: saved
            .pending
            .map(|(due, map)| (due, lazily(move || checked(map)))),
        ..default()
    });
}

pub(crate) fn plugin(app: &mut App) {
    let copy = ResourceCopy::mapped_by(|bakes: &mut FlowBakes, respawned| {
        for (marker, _) in &mut bakes.markers {
            *marker = respawned.get_mapped(*marker);
        }
    });
    app.init_resource::<FlowBakes>()
        .register_exact_state::<FlowBakes, _>("flow_map", take, put)
        .register_state::<FlowBakes>(|world| put(None, world), copy)
        .add_step(Step::BakeFlow, update);
}
