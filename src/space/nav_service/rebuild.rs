//! When a change to the level reaches paths: a number of ticks later that depends on the change alone.
//!
//! The tiles are baked meanwhile. One that is not ready when it is needed is baked then, so how far
//! the baking has got makes no difference to a run.

use std::sync::Arc;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::settings::check;
use crate::sim::StateAppExt;
use crate::space::{
    FloorTuning, Layout, SLOWEST_REBUILD,
    geometry::chunks::LARGE,
    nav::mesh::{site::Site, variants::NavMeshes},
    walls::record::WallsRecord,
};

/// The fewest ticks that a change takes.
const QUICKEST: u32 = 8;
/// The most ticks for which paths wait on a large level that has just been loaded.
const LONGEST_LOAD: u32 = 40;

struct Rebuild {
    meshes: Arc<NavMeshes>,
    ticks_left: u32,
}

#[derive(Resource, Default)]
pub(crate) struct NavWork {
    rebuild: Option<Rebuild>,
    counters: Counters,
}

#[derive(Serialize, Deserialize, Clone, Copy, Default)]
struct Counters {
    /// Ticks for which requests for paths still wait.
    loading: u32,
    /// Ticks that must pass before another level can count as new, and not as this one on the move.
    settling: u32,
    /// A save has been loaded without its navmesh, so the next tick's level is a new one.
    is_after_a_load: bool,
}

impl NavWork {
    pub(crate) fn is_loading(&self) -> bool {
        self.counters.loading > 0
    }

    /// The meshes that are to take effect next.
    pub(crate) fn next(&self) -> Option<&Arc<NavMeshes>> {
        self.rebuild.as_ref().map(|rebuild| &rebuild.meshes)
    }
}

/// Whether nothing of one level is left in another.
fn is_replaced(old: &Site, new: &Site) -> bool {
    let edit = old.walls.difference(&new.walls);
    edit.solids.removed.len() + edit.meshes.removed.len()
        == old.walls.solids.len + old.walls.meshes.len
}

fn is_empty(site: &Site) -> bool {
    site.walls.solids.len + site.walls.meshes.len == 0
}

/// How many ticks the background is given for a level that has just been loaded.
fn loading_time(site: &Site) -> u32 {
    /// About how many tiles with shapes in them a thread bakes in a tick.
    const PER_TICK: usize = 32;
    /// A level with fewer is ready at once.
    const FEW: usize = 256;
    /// About how many triangles of a large mesh take as long as one such tile.
    const TRIANGLES: usize = 128;
    let meshes = &site.walls.meshes;
    let large = meshes
        .shapes_at(LARGE)
        .iter()
        .map(|mesh| mesh.triangles.all.len() / TRIANGLES);
    let tiles = Some(meshes.count() + large.sum::<usize>())
        .filter(|&tiles| site.has_floors() && tiles >= FEW);
    tiles.map_or(0, |tiles| LONGEST_LOAD.min((tiles / PER_TICK) as u32))
}

/// Whether paths may have changed anywhere, and not only near the shapes that did.
fn is_sweeping(old: &Site, new: &Site) -> bool {
    !new.is_tiled_like(old) || new.walls.bounds != old.walls.bounds
}

pub(crate) fn rebuild(mut layout: ResMut<Layout>, mut work: ResMut<NavWork>) {
    let NavWork { rebuild, counters } = &mut *work;
    let is_after_a_load = std::mem::take(&mut counters.is_after_a_load);
    counters.loading = counters.loading.saturating_sub(1);
    counters.settling = counters.settling.saturating_sub(1);
    if rebuild.is_none() && layout.is_rebuilding() {
        let meshes = layout
            .meshes
            .updated_to(&layout.walls, layout.tuning.floors);
        let (old, new) = (&*layout.meshes.site, &*meshes.site);
        let changes = new.changes(old);
        let is_new = is_after_a_load
            || is_empty(old)
            || is_empty(new)
            || (new.has_floors() && !old.has_floors())
            || (counters.settling == 0 && is_replaced(old, new));
        let ticks_left = if is_new {
            counters.loading = loading_time(new);
            1
        } else if !new.is_tiled_like(old) {
            SLOWEST_REBUILD
        } else if changes.is_empty() && !is_sweeping(old, new) {
            1
        } else {
            let tiles = changes
                .iter()
                .map(|&area| (new.keys(area).size() + 1).as_vec2().element_product());
            let ticks = (tiles.sum::<f32>() as u32).div_ceil(layout.tuning.rebuilt_tiles);
            ticks.saturating_add(QUICKEST).min(SLOWEST_REBUILD)
        };
        *rebuild = Some(Rebuild { meshes, ticks_left });
    }
    if let Some(Rebuild { meshes, ticks_left }) = rebuild {
        meshes.take_over(&layout.meshes);
        *ticks_left -= 1;
    }
    if let Some(Rebuild { meshes, .. }) = rebuild.take_if(|rebuild| rebuild.ticks_left == 0) {
        let (old, new) = (&*layout.meshes.site, &*meshes.site);
        // The rim of open ground moves with the obstacles, and the polygons that fields name with it.
        let (changes, is_sweeping) = (new.changes(old), is_sweeping(old, new));
        if is_sweeping {
            layout.revisions.change_all();
        } else if !changes.is_empty() || new.extent(0.0) != old.extent(0.0) {
            layout.revisions.change(changes);
        }
        (layout.meshes, counters.settling) = (meshes, SLOWEST_REBUILD);
    }
}

/// The meshes follow from this.
#[derive(Serialize, Deserialize)]
struct Record {
    /// What those in force were baked from.
    site: SiteRecord,
    /// What the next are being baked from, and the ticks left.
    rebuild: Option<(SiteRecord, u32)>,
    counters: Counters,
}

fn take(world: &World) -> Record {
    let (layout, work) = (world.resource::<Layout>(), world.resource::<NavWork>());
    let rebuild = work.rebuild.as_ref();
    Record {
        site: layout.meshes.site.record(layout),
        rebuild: rebuild.map(|rebuild| (rebuild.meshes.site.record(layout), rebuild.ticks_left)),
        counters: work.counters,
    }
}

fn put(saved: Option<Record>, world: &mut World) {
    let mut layout = world.resource_mut::<Layout>();
    let Some(Record {
        site,
        rebuild,
        mut counters,
    }) = saved
    else {
        layout.meshes = layout
            .meshes
            .updated_to(&layout.walls, layout.tuning.floors);
        let counters = Counters {
            is_after_a_load: true,
            ..default()
        };
        world.insert_resource(NavWork {
            rebuild: None,
            counters,
        });
        return;
    };
    layout.meshes = site.meshes(&layout);
    let rebuild = rebuild.map(|(site, ticks_left)| Rebuild {
        meshes: site.meshes(&layout),
        ticks_left: ticks_left.clamp(1, SLOWEST_REBUILD),
    });
    counters.loading = counters.loading.min(LONGEST_LOAD);
    world.insert_resource(NavWork { rebuild, counters });
}

impl Site {
    pub fn record(&self, layout: &Layout) -> SiteRecord {
        SiteRecord {
            walls: WallsRecord::new(&self.walls, &layout.walls),
            tuning: self.tuning,
        }
    }
}

/// A [`Site`] as a save holds it: how it differs from the layout.
#[derive(Serialize, Deserialize)]
pub(crate) struct SiteRecord {
    walls: WallsRecord,
    tuning: FloorTuning,
}

impl SiteRecord {
    pub fn meshes(self, layout: &Layout) -> Arc<crate::space::nav::mesh::variants::NavMeshes> {
        let tuning = check(&self.tuning).map_or(layout.tuning.floors, |()| self.tuning);
        layout
            .meshes
            .updated_to(&self.walls.walls(&layout.walls), tuning)
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<NavWork>()
        .register_state::<NavWork>(|world| world.insert_resource(NavWork::default()))
        .register_exact_state::<NavWork, _>("navmesh", take, put);
}
