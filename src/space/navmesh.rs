//! Built-in paths: a graph of convex polygons per agent radius, from flat tiles or from Recast.
//!
//! Searches know polygons and portals by index and never by position, so the one graph holds floors
//! above each other, and links between far polygons.

mod access;
mod bake;
mod draft;
mod field;
mod funnel;
mod graph;
#[cfg(feature = "recast")]
mod recast;
mod search;
mod service;
mod surface;
mod tile;
mod trip;
mod wedge;

use std::{
    cmp::Ordering,
    collections::BTreeMap,
    sync::{Arc, Mutex, MutexGuard, PoisonError},
};

use bevy::prelude::*;

use super::{Layout, Walls};
use crate::sim::StateAppExt;
pub(super) use access::Access;
use bake::{Bake, Site, SiteRecord};
use graph::NavMesh;
pub(crate) use service::PathService;
pub(super) use service::serve;
pub(super) use trip::Trip;

/// The most ticks that a rebuild is spread over, however much of the level changed.
const LONGEST_REBUILD: usize = 32;

/// A radius, rounded up to 5 cm so that similar agents share a mesh.
#[derive(
    serde::Serialize, serde::Deserialize, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord,
)]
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
    fn of(site: Site) -> Self {
        Self {
            site,
            baked: default(),
        }
    }

    pub(in crate::space) fn has_floors(&self) -> bool {
        self.site.has_floors()
    }

    pub(in crate::space) fn get(&self, radius: f32) -> Arc<NavMesh> {
        self.sized(self.clearance(radius))
    }

    fn sized(&self, clearance: Clearance) -> Arc<NavMesh> {
        let bake = || Arc::new(Bake::new(self.site.clone(), clearance.metres()).finish());
        self.baked().entry(clearance).or_insert_with(bake).clone()
    }

    fn clearance(&self, radius: f32) -> Clearance {
        if self.has_floors() {
            Clearance::on_floors(radius)
        } else {
            Clearance::of(radius)
        }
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

/// The rebuild that is under way.
#[derive(Resource, Default)]
pub(super) struct NavWork {
    rebuild: Option<Rebuild>,
    /// A save has been loaded without its navmesh, so the next tick's level is a new one.
    is_after_a_load: bool,
}

pub(super) fn rebuild(mut layout: ResMut<Layout>, mut work: ResMut<NavWork>) {
    let (old, is_after_a_load) = (&layout.meshes, std::mem::take(&mut work.is_after_a_load));
    let is_retuned = old.has_floors() && old.site.tuning != layout.tuning.floors;
    if work.rebuild.is_none() && (is_retuned || !Arc::ptr_eq(&old.site.walls, &layout.walls)) {
        let site = Site::of(&layout);
        let changed = differences(&old.site.walls, &site.walls);
        // A level that has just been loaded is needed at once.
        let is_first = !old.has_floors() && (site.has_floors() || old.site.walls.solids.is_empty());
        let ticks = if is_first || is_after_a_load {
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
        layout.revision = layout.revision.wrapping_add(1);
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

/// The meshes follow from this.
#[derive(serde::Serialize, serde::Deserialize)]
struct Record {
    /// What those in force were baked from.
    site: SiteRecord,
    /// What the next are being baked from, and the ticks left.
    rebuild: Option<(SiteRecord, usize)>,
    is_after_a_load: bool,
}

fn take(world: &World) -> Record {
    let (layout, work) = (world.resource::<Layout>(), world.resource::<NavWork>());
    let rebuild = work.rebuild.as_ref();
    Record {
        site: layout.meshes.site.record(layout),
        rebuild: rebuild.map(|rebuild| (rebuild.site.record(layout), rebuild.ticks_left)),
        is_after_a_load: work.is_after_a_load,
    }
}

fn put(saved: Option<Record>, world: &mut World) {
    let mut layout = world.resource_mut::<Layout>();
    let saved = saved.unwrap_or_else(|| Record {
        site: Site::of(&layout).record(&layout),
        rebuild: None,
        is_after_a_load: true,
    });
    let (site, old) = (saved.site.site(&layout), &layout.meshes.site);
    if !Arc::ptr_eq(&site.walls, &old.walls) || site.tuning != old.tuning {
        layout.meshes = Arc::new(NavMeshes::of(site));
    }
    let rebuild = saved.rebuild.map(|(site, ticks_left)| Rebuild {
        site: site.site(&layout),
        ticks_left: ticks_left.clamp(1, LONGEST_REBUILD),
        bakes: Vec::new(),
    });
    world.insert_resource(NavWork {
        rebuild,
        is_after_a_load: saved.is_after_a_load,
    });
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<NavWork>()
        .run_state::<NavWork>(|world| world.insert_resource(NavWork::default()))
        .exact_state::<NavWork, _>("navmesh", take, put)
        .add_plugins(service::plugin);
}
