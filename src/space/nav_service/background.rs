//! Baking tiles before they are needed: on Bevy's task pool, or with no threads a little on each tick.
//!
//! This only fills caches, so none of it is state.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak},
};

use bevy::prelude::*;
use bevy::tasks::{AsyncComputeTaskPool, futures_lite::future::yield_now};

use super::rebuild::NavWork;
use crate::space::{
    Agent, ExpectedAgents, Layout, PathRequests,
    geometry::sparse_grid::{SparseGrid, keys_in},
    nav::mesh::{
        NavMesh,
        tile_set::{TileKey, packed, unpacked},
        variants::Variant,
    },
};

/// The most variants that are baked ahead. Any others are baked as they are needed.
const MOST_VARIANTS: usize = 24;
/// What a tick spends on changed tiles that are in use, if there are no threads, in flat polygons.
const URGENT_WORK: usize = 64;
/// What it spends on any others.
const IDLE_WORK: usize = 16;
/// What it spends on the tiles that the first paths of a new level need, if there are no threads.
const LOADING_WORK: usize = 512;
/// The most requests whose ways are baked first while a level loads.
const MOST_HURRIED: usize = 4;
/// The most work that later ticks make up for.
const MOST_OWED: usize = 256;
/// A tick helps a thread only with a change of up to this many jobs.
const FEW: usize = 16;
/// Ticks for which a thread is left to do urgent work alone.
const HEAD_START: u32 = 2;

/// A tile's part of the graph needs the polygons around it, so all of those come first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Job {
    Polygons(TileKey),
    Graph(TileKey),
}

impl Job {
    /// Gives about how much work it was, in flat polygons. One of a floor takes three times as long.
    fn run(self, mesh: &NavMesh) -> usize {
        match self {
            Self::Polygons(key) if !is_ready(&mesh.tiles.cells, unpacked(key)) => {
                mesh.tiles.get(unpacked(key)).map_or(1, |tile| {
                    tile.draft.faces.len() * if mesh.tiles.site.has_floors() { 3 } else { 1 } + 2
                })
            }
            Self::Graph(key) if !is_ready(&mesh.graphs, unpacked(key)) => {
                let work = |faces: usize| {
                    if mesh.jumps == default() {
                        faces / 8
                    } else {
                        faces * 2
                    }
                };
                mesh.graph(key)
                    .map_or(1, |graph| work(graph.rooms.len()) + 1)
            }
            _ => 0,
        }
    }
}

/// Whether there is nothing to make at a key.
fn is_ready<T>(cells: &SparseGrid<OnceLock<T>>, key: IVec2) -> bool {
    cells.get(key).is_none_or(|cell| cell.get().is_some())
}

/// What is left to bake of one variant.
struct Queue {
    mesh: Arc<NavMesh>,
    /// Tiles that are in use, and have changed.
    urgent: BTreeSet<Job>,
    idle: BTreeSet<Job>,
}

impl Queue {
    fn new(mesh: Arc<NavMesh>) -> Self {
        let keys = mesh.graphs.iter().map(|(key, _)| packed(key));
        let idle = keys
            .flat_map(|key| [Job::Polygons(key), Job::Graph(key)])
            .collect();
        Self {
            mesh,
            urgent: default(),
            idle,
        }
    }

    /// Brings forward the tiles along a straight line.
    fn hurry(&mut self, [from, to]: [Vec2; 2]) {
        /// How many tiles to each side.
        const WIDTH: i32 = 4;
        let site = &self.mesh.tiles.site;
        let steps = (from.distance(to) / site.side).ceil().clamp(1.0, 256.0);
        for key in (0..=steps as u16).map(|step| site.key(from.lerp(to, f32::from(step) / steps))) {
            let around = keys_in(IRect::from_center_half_size(key, IVec2::splat(WIDTH)));
            self.urgent
                .extend(around.filter_map(|key| self.idle.take(&Job::Polygons(packed(key)))));
        }
    }

    /// Goes on with a later state of the mesh.
    fn follow(&mut self, mesh: Arc<NavMesh>) {
        let old = std::mem::replace(&mut self.mesh, mesh);
        let (tiles, is_used) = (&self.mesh.tiles, self.mesh.is_used());
        let polygons = tiles.cells.differences(&old.tiles.cells).into_iter();
        let polygons =
            polygons.map(|key| (Job::Polygons(packed(key)), is_ready(&old.tiles.cells, key)));
        let graphs = self.mesh.graphs.differences(&old.graphs).into_iter();
        let graphs = graphs.map(|key| (Job::Graph(packed(key)), is_ready(&old.graphs, key)));
        for (job, was_ready) in polygons.chain(graphs) {
            if is_used && was_ready {
                &mut self.urgent
            } else {
                &mut self.idle
            }
            .insert(job);
        }
    }
}

#[derive(Default)]
struct Queues {
    by_variant: BTreeMap<Variant, Queue>,
    workers: usize,
}

impl Queues {
    fn next_urgent(&mut self) -> Option<(Job, Arc<NavMesh>)> {
        let mut all = self.by_variant.values_mut();
        all.find_map(|queue| Some((queue.urgent.pop_first()?, queue.mesh.clone())))
    }

    fn next(&mut self) -> Option<(Job, Arc<NavMesh>)> {
        self.next_urgent().or_else(|| {
            let waiting = self
                .by_variant
                .values_mut()
                .filter(|queue| !queue.idle.is_empty());
            let queue = waiting.min_by_key(|queue| !queue.mesh.is_used())?;
            Some((queue.idle.pop_first()?, queue.mesh.clone()))
        })
    }
}

fn lock(queues: &Mutex<Queues>) -> MutexGuard<'_, Queues> {
    queues.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Resource, Default)]
pub(crate) struct Backlog {
    queues: Arc<Mutex<Queues>>,
    /// Ticks for which there has been urgent work.
    urgent_for: u32,
    /// Work that earlier ticks did beyond their share, in sixteenths of a polygon.
    spent: usize,
}

/// It ends when there is no work left, or no game.
async fn work(queues: Weak<Mutex<Queues>>) {
    let next = || {
        let queues = queues.upgrade()?;
        let mut queues = lock(&queues);
        let next = queues.next();
        queues.workers -= usize::from(next.is_none());
        next
    };
    while let Some((job, mesh)) = next() {
        job.run(&mesh);
        yield_now().await;
    }
}

/// Without Bevy's `multi_threaded`, a pool runs its tasks to the end on the main thread.
fn pool() -> Option<&'static AsyncComputeTaskPool> {
    AsyncComputeTaskPool::try_get().filter(|_| bevy::tasks::cfg::multi_threaded!())
}

pub(crate) fn bake_ahead(
    (layout, rebuild, expected): (Res<Layout>, Res<NavWork>, Res<ExpectedAgents>),
    requests: Res<PathRequests>,
    mut backlog: ResMut<Backlog>,
) {
    let (
        meshes,
        Backlog {
            queues: shared,
            urgent_for,
            spent,
        },
    ) = (rebuild.next().unwrap_or(&layout.meshes), &mut *backlog);
    for &agent in expected.0.iter().take(MOST_VARIANTS) {
        meshes.of_variant(meshes.variant(agent));
    }
    let mut queues = lock(shared);
    let variants = meshes.variants();
    queues
        .by_variant
        .retain(|variant, _| variants.contains_key(variant));
    for (&variant, mesh) in variants.iter() {
        let has_room = queues.by_variant.len() < MOST_VARIANTS;
        match queues.by_variant.get_mut(&variant) {
            Some(queue) if !Arc::ptr_eq(&queue.mesh, mesh) => queue.follow(mesh.clone()),
            None if has_room => _ = queues.by_variant.insert(variant, Queue::new(mesh.clone())),
            _ => {}
        }
    }
    drop(variants);
    for request in requests.iter().take(if rebuild.is_loading() {
        MOST_HURRIED
    } else {
        0
    }) {
        if let Some(queue) = queues.by_variant.get_mut(&meshes.variant(request.agent())) {
            queue.hurry([request.from, request.to].map(|at| layout.axes.ground(at)));
        }
    }
    let count = |jobs: fn(&Queue) -> usize| queues.by_variant.values().map(jobs).sum::<usize>();
    let (urgent, idle) = (
        count(|queue| queue.urgent.len()),
        count(|queue| queue.idle.len()),
    );
    *urgent_for = if urgent > 0 {
        urgent_for.saturating_add(1)
    } else {
        0
    };
    let (budget, next): (_, fn(&mut Queues) -> _) = match pool() {
        _ if urgent + idle == 0 => return,
        Some(pool) => {
            for _ in queues.workers..pool.thread_num() {
                queues.workers += 1;
                pool.spawn(work(Arc::downgrade(shared))).detach();
            }
            // Ticks are outrunning the thread, as they do in a test or a replay.
            let is_behind = *urgent_for > HEAD_START && urgent <= FEW;
            (if is_behind { IDLE_WORK } else { 0 }, Queues::next_urgent)
        }
        None if urgent > 0 && rebuild.is_loading() => (LOADING_WORK, Queues::next_urgent),
        None if urgent > 0 => (URGENT_WORK, Queues::next_urgent),
        None => (IDLE_WORK, Queues::next),
    };
    drop(queues);
    // In sixteenths, so that passing over what is ready counts for something too.
    let budget = budget * 16;
    while *spent < budget
        && let Some((job, mesh)) = { next(&mut lock(shared)) }
    {
        *spent += job.run(&mesh) * 16 + 1;
    }
    *spent = spent.saturating_sub(budget).min(MOST_OWED * 16);
}

/// Does something for each of many tiles, on all of Bevy's compute threads.
pub(crate) fn on_all_threads<T: Sync, R: Send + 'static>(
    items: &[T],
    work: impl Fn(&T) -> R + Send + Sync,
) -> Vec<R> {
    let bake = |_, tiles: &[T]| Vec::from_iter(tiles.iter().map(&work));
    let batches = crate::sim::parallel::map_chunks(items, 4, bake);
    batches.into_iter().flatten().collect()
}

impl Layout {
    /// Bakes all that is left of the navmesh for a radius now, on all of Bevy's compute threads. A
    /// loading screen can call it. Otherwise tiles are baked in the background, or as they are needed.
    pub fn bake_now(&self, radius: f32) {
        let mesh = self.meshes.get(Agent::plain(radius));
        let keys = Vec::from_iter(mesh.graphs.iter().map(|(key, _)| packed(key)));
        for job in [Job::Polygons, Job::Graph] {
            on_all_threads(&keys, |&key| job(key).run(&mesh));
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Backlog>();
}
