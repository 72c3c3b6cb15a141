//! Keeps the flow map up to date: the first is baked at once, and later ones in the background.

use std::sync::{Arc, LazyLock};

use bevy::prelude::*;
use bevy::tasks::AsyncComputeTaskPool;
use serde::{Deserialize, Serialize};

use super::{FlowMap, bake::bake};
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

/// Seconds into a run after which an exit with no start is reported. A level may take a while to load.
const PATIENCE: f32 = 5.0;

type Baked = Option<Arc<FlowMap>>;
type PendingBake = Arc<LazyLock<Baked, Box<dyn FnOnce() -> Baked + Send>>>;

#[derive(Resource, Default)]
pub(crate) struct FlowBakes {
    pub current: Baked,
    /// A hash of what the latest bake was made from.
    source: u64,
    /// A hash of the markers alone.
    markers: u64,
    pending: Option<(Tick, PendingBake)>,
}

#[derive(Serialize, Deserialize, Default)]
struct SavedFlowBakes {
    current: Baked,
    source: u64,
    markers: u64,
    pending: Option<(Tick, Baked)>,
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
        let placed = marked.filter_map(|(entity, _)| hierarchy.placement(entity));
        let points = placed.map(|placed| layout.axes.point(placed.translation()));
        let mut points = Vec::from_iter(points.filter(|at| at.is_usable()));
        points.sort_unstable_by_key(|&at| Vec3::from(at).to_array().map(f32::to_bits));
        points
    });
    if starts.is_empty() || exits.is_empty() {
        if !exits.is_empty() && clock.since(Tick(0)) > PATIENCE {
            error_once!("the level has no flow: it has a `LevelExit` and no `LevelStart`");
        }
        *bakes = default();
        return;
    }
    if let Some((_, baked)) = bakes.pending.take_if(|(due, _)| clock.reached(*due)) {
        // A change that cuts the route for a while, such as a raised bridge, leaves the last map in force.
        bakes.current = LazyLock::force(&baked).clone().or(bakes.current.take());
    }
    let is_due = bakes.source == 0 || clock.begins_period(CHECK_INTERVAL);
    let lacks_floors = || layout.has_mesh() && !layout.has_floors() && layout.is_rebuilding();
    if !is_due || bakes.pending.is_some() || lacks_floors() {
        return;
    }
    let numbers = starts
        .iter()
        .chain(&exits)
        .flat_map(|&at: &Point| Vec3::from(at).to_array());
    let markers = digest_of(starts.len() as u64, numbers);
    let source = level_digest(&layout).wrapping_add(markers);
    if std::mem::replace(&mut bakes.source, source) == source {
        return;
    }
    let is_the_same_route =
        std::mem::replace(&mut bakes.markers, markers) == markers && bakes.current.is_some();
    let layout = Layout {
        platforms: default(),
        ..layout.clone()
    };
    let baked = lazily(move || {
        let map = bake(&layout, &starts, &exits).inspect_err(|cause| {
            if !is_the_same_route {
                error!("the level's flow cannot be worked out: {cause}");
            }
        });
        map.ok().map(Arc::new)
    });
    if bakes.current.is_none() {
        bakes.current = LazyLock::force(&baked).clone();
        return;
    }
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
        markers: bakes.markers,
        pending: pending.map(|(due, baked)| (*due, LazyLock::force(baked).clone())),
    }
}

fn put(saved: Option<SavedFlowBakes>, world: &mut World) {
    let saved = saved.unwrap_or_default();
    let checked = |map: Baked| map.filter(|map| map.is_valid());
    world.insert_resource(FlowBakes {
        current: checked(saved.current),
        source: saved.source,
        markers: saved.markers,
        pending: saved
            .pending
            .map(|(due, map)| (due, lazily(move || checked(map)))),
    });
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<FlowBakes>()
        .register_exact_state::<FlowBakes, _>("flow_map", take, put)
        .register_state::<FlowBakes>(|world| put(None, world))
        .add_step(Step::BakeFlow, update);
}
