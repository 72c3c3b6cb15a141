//! Built-in paths: a graph of convex polygons per agent radius, rebuilt tile by tile.
//!
//! Searches know polygons and portals by index and never by position, so the same graph can hold
//! floors above each other, links between far polygons, and a field shared by a horde.

mod bake;
mod funnel;
mod graph;
mod search;
mod tile;

use std::{
    cmp::Ordering,
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use bevy::prelude::*;

use super::{Layout, Path, PathRequest, PathRequests, Walls};
use crate::sim::{RunState, StateAppExt};
use bake::Bake;
use graph::NavMesh;
use search::{Scratch, Search};

/// The most ticks that a rebuild is spread over, however much of the level changed.
const LONGEST_REBUILD: usize = 32;

/// A radius, rounded up to 5 cm so that similar agents share a mesh.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Clearance(u8);

impl Clearance {
    fn of(radius: f32) -> Self {
        Self(((radius * 20.0 - 0.01).ceil() as u8).max(1))
    }

    fn metres(self) -> f32 {
        f32::from(self.0) / 20.0
    }
}

/// The meshes of one state of the level. Each is baked when it is first needed, and depends only
/// on the walls and the radius, so who asked first makes no difference to a run.
#[derive(Debug, Default)]
pub(super) struct NavMeshes {
    walls: Arc<Walls>,
    baked: Mutex<BTreeMap<Clearance, Arc<NavMesh>>>,
}

impl NavMeshes {
    pub(in crate::space) fn get(&self, radius: f32) -> Arc<NavMesh> {
        let clearance = Clearance::of(radius);
        let bake = || Arc::new(Bake::new(self.walls.clone(), clearance.metres()).finish());
        self.baked().entry(clearance).or_insert_with(bake).clone()
    }

    fn baked(&self) -> MutexGuard<'_, BTreeMap<Clearance, Arc<NavMesh>>> {
        self.baked.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Rebuild {
    walls: Arc<Walls>,
    ticks_left: usize,
    bakes: Vec<(Clearance, Bake)>,
}

/// Path work that spans ticks.
#[derive(Resource, Default)]
pub(super) struct NavWork {
    rebuild: Option<Rebuild>,
    search: Option<(PathRequest, Search)>,
    scratch: Scratch,
}

pub(super) fn rebuild(mut layout: ResMut<Layout>, mut work: ResMut<NavWork>) {
    let old = &layout.meshes;
    if work.rebuild.is_none() && !Arc::ptr_eq(&old.walls, &layout.walls) {
        let walls = layout.walls.clone();
        let changed = differences(&old.walls, &walls);
        // A level that has just been loaded is needed at once.
        let ticks = if old.walls.solids().is_empty() {
            1
        } else {
            let tiles = bake::tiles_touched(&changed);
            tiles.div_ceil(layout.tuning.rebuilt_tiles as usize)
        };
        let baked = old.baked();
        let bakes = baked.iter().map(|(&clearance, mesh)| {
            let bake = Bake::new(walls.clone(), clearance.metres());
            (clearance, bake.keeping(mesh, &changed))
        });
        work.rebuild = Some(Rebuild {
            ticks_left: ticks.clamp(1, LONGEST_REBUILD),
            bakes: bakes.collect(),
            walls,
        });
    }
    if let Some(rebuild) = &mut work.rebuild {
        for (_, bake) in &mut rebuild.bakes {
            bake.advance(rebuild.ticks_left);
        }
        rebuild.ticks_left -= 1;
    }
    if let Some(done) = work.rebuild.take_if(|rebuild| rebuild.ticks_left == 0) {
        let meshes = done.bakes.into_iter();
        let meshes = meshes.map(|(clearance, bake)| (clearance, Arc::new(bake.finish())));
        layout.meshes = Arc::new(NavMeshes {
            walls: done.walls,
            baked: Mutex::new(meshes.collect()),
        });
        layout.revision += 1;
    }
}

/// The bounding boxes of the solids that only one of the two has.
fn differences(old: &Walls, new: &Walls) -> Vec<Rect> {
    let [mut old, mut new] = [old, new].map(|walls| walls.solids().iter().peekable());
    let mut changed = Vec::new();
    while let Some((a, b)) = old.peek().zip(new.peek()) {
        match a.order(b) {
            Ordering::Less => changed.extend(old.next()),
            Ordering::Greater => changed.extend(new.next()),
            Ordering::Equal => _ = (old.next(), new.next()),
        }
    }
    let changed = changed.into_iter().chain(old).chain(new);
    let changed = changed.filter(|solid| solid.blocks.movement());
    changed.map(|solid| solid.bounds).collect()
}

/// Answers requests, oldest first, until the tick's steps are spent.
pub(super) fn serve(
    layout: Res<Layout>,
    mut requests: ResMut<PathRequests>,
    mut work: ResMut<NavWork>,
) {
    let NavWork {
        search, scratch, ..
    } = &mut *work;
    let axes = layout.axes;
    let mut budget = layout.tuning.path_steps;
    while budget > 0 {
        let Some((request, mut running)) = search.take().or_else(|| {
            let request = requests.take()?;
            let mesh = layout.meshes.get(request.radius);
            let [from, to] = [request.from, request.to].map(|at| axes.point(at));
            let search = Search::new(mesh, from, to, layout.tuning.snap_distance, scratch);
            Some((request, search))
        }) else {
            return;
        };
        // Starting again on each new mesh would never end while an obstacle keeps moving.
        let outdated = !running.is_on(&layout.meshes.get(request.radius));
        let before = running.steps();
        let found = running.run(if outdated { u32::MAX } else { budget }, scratch);
        budget = budget.saturating_sub((running.steps() - before).max(1));
        match found {
            Some(found) => {
                let path = found.map(|at| Path::walk(at.iter().map(|&at| axes.position(at))));
                requests.answer(request.ticket, path);
            }
            None => *search = Some((request, running)),
        }
    }
}

pub(super) fn plugin(app: &mut App) {
    // Meshes and a search's open list follow from what is written here.
    app.init_resource::<NavWork>().run_state(
        |world, bytes| {
            let work = world.resource::<NavWork>();
            let rebuild = work.rebuild.as_ref();
            let state = (
                &*world.resource::<Layout>().meshes.walls,
                rebuild.map(|rebuild| (&*rebuild.walls, rebuild.ticks_left as u32)),
                work.search.as_ref().map(|(asked, at)| (asked, at.steps())),
            );
            RunState::write(&state, bytes);
        },
        |world| world.insert_resource(NavWork::default()),
    );
}
