//! Background baking: bakes tiles ahead of need on Bevy's task pool, or time-sliced if there are no threads.
//!
//! This only fills caches, so none of it is simulation state.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use bevy::prelude::*;
use bevy::tasks::{AsyncComputeTaskPool, futures_lite::future::yield_now};

use super::rebuild::RebuildState;
use crate::space::geometry::sparse_grid::{SparseGrid, keys_in};
use crate::space::nav::mesh::tile_set::{TileKey, packed, unpacked};
use crate::space::nav::mesh::{NavMesh, variants::Variant};
use crate::space::{Agent, ExpectedAgents, Layout, PathRequests};

/// The most variants that are baked ahead. Any others are baked as they are needed.
const MAX_VARIANTS: usize = 24;
/// A tick's budget for changed tiles that are in use, if there are no threads. The unit is one flat polygon.
const URGENT_WORK: usize = 64;
/// A tick's budget for other tiles if there are no threads, or for helping workers that have fallen behind.
const IDLE_WORK: usize = 16;
/// A tick's budget for the tiles that the first paths of a new level need, if there are no threads.
const LOADING_WORK: usize = 512;
/// The most requests whose tiles are baked first while a level loads.
const MAX_PRIORITISED: usize = 4;
/// The most work over budget that is deducted from later ticks.
const MAX_OVERRUN: usize = 256;
/// The main thread helps the workers only with a change of up to this many jobs.
const MAX_HELPED_JOBS: usize = 16;
/// Ticks that urgent work may stay pending before the main thread helps the workers.
const HEAD_START: u32 = 2;

/// A tile's graph needs its neighbours' polygons, so all `Polygons` jobs sort before `Graph` jobs.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Job {
    Polygons(TileKey),
    Graph(TileKey),
}

impl Job {
    /// Returns about how much work it was, in flat polygons. A polygon of a 3D floor takes three times as long.
    fn run(self, mesh: &NavMesh) -> usize {
        match self {
            Self::Polygons(key) if !is_ready(&mesh.tiles.cells, unpacked(key)) => {
                mesh.tiles.get(unpacked(key)).map_or(1, |tile| {
                    tile.baked.faces.len() * if mesh.tiles.source.has_floors() { 3 } else { 1 } + 2
                })
            }
            Self::Graph(key) if !is_ready(&mesh.graphs, unpacked(key)) => {
                let faces = mesh.graph(key).map_or(0, |graph| graph.regions.len());
                let has_jumps = mesh.jumps != default();
                1 + if has_jumps { faces * 2 } else { faces / 8 }
            }
            _ => 0,
        }
    }
}

/// Whether the cell at `key` is already built, or does not exist.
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
        let jobs = keys.flat_map(|key| [Job::Polygons(key), Job::Graph(key)]);
        let (urgent, idle) = (default(), jobs.collect());
        Self { mesh, urgent, idle }
    }

    /// Makes the tiles along a straight line urgent.
    fn prioritise(&mut self, [from, to]: [Vec2; 2]) {
        /// The width on each side of the line, in tiles.
        const WIDTH: i32 = 4;
        let source = &self.mesh.tiles.source;
        let steps = (from.distance(to) / source.side).ceil().clamp(1.0, 256.0);
        for key in (0..=steps as u16).map(|step| source.key(from.lerp(to, f32::from(step) / steps)))
        {
            let around = keys_in(IRect::from_center_half_size(key, IVec2::splat(WIDTH)));
            self.urgent
                .extend(around.filter_map(|key| self.idle.take(&Job::Polygons(packed(key)))));
        }
    }

    /// Switches to an updated mesh, and queues what changed.
    fn switch_to(&mut self, mesh: Arc<NavMesh>) {
        let old = std::mem::replace(&mut self.mesh, mesh);
        let (tiles, is_used) = (&self.mesh.tiles, self.mesh.is_used());
        let polygons = tiles.cells.differences(&old.tiles.cells).into_iter();
        let polygons =
            polygons.map(|key| (Job::Polygons(packed(key)), is_ready(&old.tiles.cells, key)));
        let graphs = self.mesh.graphs.differences(&old.graphs).into_iter();
        let graphs = graphs.map(|key| (Job::Graph(packed(key)), is_ready(&old.graphs, key)));
        for (job, was_ready) in polygons.chain(graphs) {
            match is_used && was_ready {
                true => self.urgent.insert(job),
                false => self.idle.insert(job),
            };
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
            let all = self.by_variant.values_mut();
            let waiting = all.filter(|queue| !queue.idle.is_empty());
            let queue = waiting.min_by_key(|queue| !queue.mesh.is_used())?;
            Some((queue.idle.pop_first()?, queue.mesh.clone()))
        })
    }
}

fn lock(queues: &Mutex<Queues>) -> MutexGuard<'_, Queues> {
    queues.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Resource, Default)]
pub(crate) struct BakeBacklog {
    queues: Arc<Mutex<Queues>>,
    /// Ticks for which there has been urgent work.
    urgent_for: u32,
    /// Work that earlier ticks did over budget, in sixteenths of a polygon.
    spent: usize,
}

/// A worker task. It ends when there is no work left, or the app is dropped.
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
    layout: Res<Layout>,
    rebuild: Res<RebuildState>,
    expected: Res<ExpectedAgents>,
    requests: Res<PathRequests>,
    mut backlog: ResMut<BakeBacklog>,
) {
    let meshes = rebuild.next().unwrap_or(&layout.meshes);
    let backlog = &mut *backlog;
    let (shared, spent) = (&backlog.queues, &mut backlog.spent);
    for &agent in expected.0.iter().take(MAX_VARIANTS) {
        meshes.of_variant(meshes.variant(agent));
    }
    let mut queues = lock(shared);
    let variants = meshes.variants();
    let by_variant = &mut queues.by_variant;
    by_variant.retain(|variant, _| variants.contains_key(variant));
    for (&variant, mesh) in variants.iter() {
        let has_room = by_variant.len() < MAX_VARIANTS;
        match by_variant.get_mut(&variant) {
            Some(queue) if !Arc::ptr_eq(&queue.mesh, mesh) => queue.switch_to(mesh.clone()),
            None if has_room => _ = by_variant.insert(variant, Queue::new(mesh.clone())),
            _ => {}
        }
    }
    drop(variants);
    let is_loading = rebuild.is_loading();
    let first = if is_loading { MAX_PRIORITISED } else { 0 };
    for request in requests.iter().take(first) {
        if let Some(queue) = by_variant.get_mut(&meshes.variant(request.agent())) {
            queue.prioritise([request.from, request.to].map(|at| layout.axes.ground(at)));
        }
    }
    let urgent: usize = by_variant.values().map(|queue| queue.urgent.len()).sum();
    let idle: usize = by_variant.values().map(|queue| queue.idle.len()).sum();
    let waited = backlog.urgent_for.saturating_add(1);
    backlog.urgent_for = if urgent > 0 { waited } else { 0 };
    let (budget, next): (_, fn(&mut Queues) -> _) = match pool() {
        _ if urgent + idle == 0 => return,
        Some(pool) => {
            for _ in queues.workers..pool.thread_num() {
                queues.workers += 1;
                pool.spawn(work(Arc::downgrade(shared))).detach();
            }
            // Help out when ticks outrun the workers, as they do in a test or a replay.
            let is_behind = backlog.urgent_for > HEAD_START && urgent <= MAX_HELPED_JOBS;
            (if is_behind { IDLE_WORK } else { 0 }, Queues::next_urgent)
        }
        None if urgent > 0 && is_loading => (LOADING_WORK, Queues::next_urgent),
        None if urgent > 0 => (URGENT_WORK, Queues::next_urgent),
        None => (IDLE_WORK, Queues::next),
    };
    drop(queues);
    // In sixteenths, so that skipping a finished job has a small cost too.
    let budget = budget * 16;
    while *spent < budget
        && let Some((job, mesh)) = { next(&mut lock(shared)) }
    {
        *spent += job.run(&mesh) * 16 + 1;
    }
    *spent = spent.saturating_sub(budget).min(MAX_OVERRUN * 16);
}

/// Maps `items` in parallel, on all of Bevy's compute threads.
pub(crate) fn parallel_map<T: Sync, R: Send + 'static>(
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
            parallel_map(&keys, |&key| job(key).run(&mesh));
        }
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<BakeBacklog>();
}
