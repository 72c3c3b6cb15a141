//! Built-in paths: a graph of convex polygons per agent radius, from flat tiles or from Recast.
//!
//! Searches know polygons and portals by index and never by position, so the one graph holds floors
//! above each other, and links between far polygons.

mod access;
mod bake;
mod draft;
mod funnel;
mod graph;
#[cfg(feature = "recast")]
mod recast;
mod search;
mod surface;
mod tile;

use std::{
    cmp::Ordering,
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use bevy::prelude::*;

use super::{Layout, PathRequest, PathRequests, Walls};
use crate::sim::{RunState, StateAppExt};
pub(super) use access::Access;
use bake::{Bake, Site};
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

    /// A bake of floors is slow, so they get fewer sizes: steps of 10 cm from 30 cm, with 3 cm of give.
    fn on_floors(radius: f32) -> Self {
        Self(
            (((radius - 0.03) * 10.0).ceil() as u8)
                .max(3)
                .saturating_mul(2),
        )
    }

    fn metres(self) -> f32 {
        f32::from(self.0) / 20.0
    }
}

/// The meshes of one state of the level. Each is baked when it is first needed, and depends only
/// on the walls and the radius, so who asked first makes no difference to a run.
#[derive(Debug, Default)]
pub(super) struct NavMeshes {
    site: Site,
    baked: Mutex<BTreeMap<Clearance, Arc<NavMesh>>>,
}

impl NavMeshes {
    pub(in crate::space) fn has_floors(&self) -> bool {
        self.site.has_floors()
    }

    pub(in crate::space) fn get(&self, radius: f32) -> Arc<NavMesh> {
        let clearance = if self.has_floors() {
            Clearance::on_floors(radius)
        } else {
            Clearance::of(radius)
        };
        let bake = || Arc::new(Bake::new(self.site.clone(), clearance.metres()).finish());
        self.baked().entry(clearance).or_insert_with(bake).clone()
    }

    fn baked(&self) -> MutexGuard<'_, BTreeMap<Clearance, Arc<NavMesh>>> {
        self.baked.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Rebuild {
    site: Site,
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
    let is_retuned = old.has_floors() && old.site.tuning != layout.tuning.floors;
    if work.rebuild.is_none() && (is_retuned || !Arc::ptr_eq(&old.site.walls, &layout.walls)) {
        let site = Site {
            walls: layout.walls.clone(),
            tuning: layout.tuning.floors,
        };
        let changed = differences(&old.site.walls, &site.walls);
        // A level that has just been loaded is needed at once.
        let ticks = if !old.has_floors() && (site.has_floors() || old.site.walls.solids.is_empty())
        {
            1
        } else if site.has_floors() && !(changed.is_empty() && site.has_the_floors_of(&old.site)) {
            LONGEST_REBUILD
        } else {
            let tiles = bake::tiles_touched(&changed);
            tiles.div_ceil(layout.tuning.rebuilt_tiles as usize)
        };
        let baked = old.baked();
        let bakes = baked
            .iter()
            .filter(|_| site.has_floors() == old.has_floors())
            .map(|(&clearance, mesh)| {
                let bake = Bake::new(site.clone(), clearance.metres());
                (clearance, bake.keeping((mesh, &old.site), &changed))
            });
        work.rebuild = Some(Rebuild {
            ticks_left: ticks.clamp(1, LONGEST_REBUILD),
            bakes: bakes.collect(),
            site,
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
            site: done.site,
            baked: Mutex::new(meshes.collect()),
        });
        layout.revision += 1;
    }
}

/// The bounding boxes of the solids that only one of the two has.
fn differences(old: &Walls, new: &Walls) -> Vec<Rect> {
    let [mut old, mut new] = [old, new].map(|walls| walls.solids.iter().peekable());
    let mut changed = Vec::new();
    while let Some((a, b)) = old.peek().zip(new.peek()) {
        match a.order(b) {
            Ordering::Less => changed.extend(old.next()),
            Ordering::Greater => changed.extend(new.next()),
            Ordering::Equal => _ = (old.next(), new.next()),
        }
    }
    let changed = changed.into_iter().chain(old).chain(new);
    let changed = changed.filter(|solid| solid.is_in_the_way());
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
            let trip = [request.from, request.to].map(|at| axes.point(at));
            let access = Access::of(&request, &layout);
            let search = Search::new(mesh, trip, layout.tuning.snap_distance, access, scratch);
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
            Some(path) => requests.answer(request.ticket, path),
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
                &world.resource::<Layout>().meshes.site,
                rebuild.map(|rebuild| (&rebuild.site, rebuild.ticks_left as u32)),
                work.search
                    .as_ref()
                    .map(|(asked, at)| (asked, &at.access, at.steps())),
            );
            RunState::write(&state, bytes);
        },
        |world| world.insert_resource(NavWork::default()),
    );
}
