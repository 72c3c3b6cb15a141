//! Deterministic navmesh rebuilds: a level change reaches paths after a number of ticks that depends on the change alone.
//!
//! Tiles are baked in the meantime. A tile that is not ready when needed is baked on the spot, so the
//! progress of the baking makes no difference to a run.

use std::sync::Arc;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::settings::check;
use crate::sim::StateAppExt;
use crate::sim::state::copies::ResourceCopy;
use crate::space::{
    FloorTuning, Layout, SLOWEST_REBUILD,
    geometry::chunks::LARGE,
    nav::mesh::{source::NavSource, variants::NavMeshes},
    walls::record::WallsRecord,
};

/// The fewest ticks that a change takes.
const FASTEST_REBUILD: u32 = 8;
/// The most ticks for which paths wait on a large level that has just been loaded.
const LONGEST_LOAD: u32 = 40;

#[derive(Clone)]
struct Rebuild {
    meshes: Arc<NavMeshes>,
    ticks_left: u32,
}

#[derive(Resource, Clone, Default)]
pub(crate) struct RebuildState {
    rebuild: Option<Rebuild>,
    counters: Counters,
}

#[derive(Serialize, Deserialize, Clone, Copy, Default)]
struct Counters {
    /// Ticks left for which path requests wait on a loading level.
    loading: u32,
    /// Cooldown in ticks before replacing every shape counts as loading a new level, and not as an edit.
    settling: u32,
    /// A save has been loaded without its navmesh, so the next tick's level is a new one.
    is_after_a_load: bool,
}

impl RebuildState {
    pub fn is_loading(&self) -> bool {
        self.counters.loading > 0
    }

    /// The meshes that are to take effect next.
    pub fn next(&self) -> Option<&Arc<NavMeshes>> {
        self.rebuild.as_ref().map(|rebuild| &rebuild.meshes)
    }
}

/// The meshes of the current level, which may be newer than the meshes in use.
pub(super) fn current_meshes(layout: &Layout) -> Arc<NavMeshes> {
    let floors = layout.tuning.floors;
    layout.meshes.updated_to(&layout.walls, floors)
}

/// Whether every shape of `old` is gone from `new`.
fn is_replaced(old: &NavSource, new: &NavSource) -> bool {
    let edit = old.walls.difference(&new.walls);
    edit.solids.removed.len() + edit.meshes.removed.len()
        == old.walls.solids.len + old.walls.meshes.len
}

fn is_empty(source: &NavSource) -> bool {
    source.walls.solids.len + source.walls.meshes.len == 0
}

/// How many ticks the background is given for a level that has just been loaded.
fn loading_time(source: &NavSource) -> u32 {
    /// About how many tiles with shapes in them a thread bakes in a tick.
    const PER_TICK: usize = 32;
    /// A level with fewer tiles is ready at once.
    const MIN_TILES: usize = 256;
    /// About how many triangles of a large mesh take as long as one such tile.
    const TRIANGLES: usize = 128;
    let meshes = &source.walls.meshes;
    let large = meshes.shapes_at(LARGE).iter();
    let large = large.map(|mesh| mesh.triangles.all.len() / TRIANGLES);
    let tiles = meshes.count() + large.sum::<usize>();
    let is_slow = source.has_floors() && tiles >= MIN_TILES;
    let ticks = if is_slow { tiles / PER_TICK } else { 0 };
    LONGEST_LOAD.min(ticks as u32)
}

/// Whether paths may have changed anywhere, and not only near the shapes that did.
fn is_global(old: &NavSource, new: &NavSource) -> bool {
    !new.is_tiled_like(old) || new.walls.bounds != old.walls.bounds
}

pub(crate) fn rebuild(mut layout: ResMut<Layout>, mut state: ResMut<RebuildState>) {
    let RebuildState { rebuild, counters } = &mut *state;
    let is_after_a_load = std::mem::take(&mut counters.is_after_a_load);
    counters.loading = counters.loading.saturating_sub(1);
    counters.settling = counters.settling.saturating_sub(1);
    if rebuild.is_none() && layout.is_rebuilding() {
        let meshes = current_meshes(&layout);
        let (old, new) = (&*layout.meshes.source, &*meshes.source);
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
        } else if changes.is_empty() && !is_global(old, new) {
            1
        } else {
            let tiles = |&area: &Rect| (new.keys(area).size() + 1).as_vec2().element_product();
            let tiles: f32 = changes.iter().map(tiles).sum();
            let ticks = (tiles as u32).div_ceil(layout.tuning.rebuilt_tiles);
            ticks.saturating_add(FASTEST_REBUILD).min(SLOWEST_REBUILD)
        };
        *rebuild = Some(Rebuild { meshes, ticks_left });
    }
    if let Some(Rebuild { meshes, ticks_left }) = rebuild {
        meshes.inherit_variants(&layout.meshes);
        *ticks_left -= 1;
    }
    if let Some(Rebuild { meshes, .. }) = rebuild.take_if(|rebuild| rebuild.ticks_left == 0) {
        let (old, new) = (&*layout.meshes.source, &*meshes.source);
        // A changed extent is a revision too: it alters the rim polygons, which flow fields refer to.
        let (changes, is_global) = (new.changes(old), is_global(old, new));
        if is_global {
            layout.revisions.change_all();
        } else if !changes.is_empty() || new.extent(0.0) != old.extent(0.0) {
            layout.revisions.change(changes);
        }
        (layout.meshes, counters.settling) = (meshes, SLOWEST_REBUILD);
    }
}

/// The saved state. The meshes themselves are baked again from it.
#[derive(Serialize, Deserialize)]
struct Record {
    /// What the meshes in use were baked from.
    site: SiteRecord,
    /// What the pending meshes are being baked from, and the ticks left.
    rebuild: Option<(SiteRecord, u32)>,
    counters: Counters,
}

fn take(world: &World) -> Record {
    let (layout, state) = (world.resource::<Layout>(), world.resource::<RebuildState>());
    let rebuild = state.rebuild.as_ref();
    Record {
        site: layout.meshes.source.record(layout),
        rebuild: rebuild.map(|rebuild| (rebuild.meshes.source.record(layout), rebuild.ticks_left)),
        counters: state.counters,
    }
}

fn put(saved: Option<Record>, world: &mut World) {
    let mut layout = world.resource_mut::<Layout>();
    let mut state = RebuildState::default();
    if let Some(saved) = saved {
        layout.meshes = saved.site.meshes(&layout);
        state.rebuild = saved.rebuild.map(|(site, ticks_left)| Rebuild {
            meshes: site.meshes(&layout),
            ticks_left: ticks_left.clamp(1, SLOWEST_REBUILD),
        });
        state.counters = saved.counters;
        state.counters.loading = saved.counters.loading.min(LONGEST_LOAD);
    } else {
        layout.meshes = current_meshes(&layout);
        state.counters.is_after_a_load = true;
    }
    world.insert_resource(state);
}

impl NavSource {
    pub fn record(&self, layout: &Layout) -> SiteRecord {
        SiteRecord {
            walls: WallsRecord::new(&self.walls, &layout.walls),
            tuning: self.tuning,
        }
    }
}

/// A [`NavSource`] as a save holds it: how it differs from the layout.
#[derive(Serialize, Deserialize)]
pub(crate) struct SiteRecord {
    walls: WallsRecord,
    tuning: FloorTuning,
}

impl SiteRecord {
    pub fn meshes(self, layout: &Layout) -> Arc<NavMeshes> {
        let tuning = check(&self.tuning).map_or(layout.tuning.floors, |()| self.tuning);
        let walls = self.walls.walls(&layout.walls);
        layout.meshes.updated_to(&walls, tuning)
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<RebuildState>()
        .register_state::<RebuildState>(
            |world| world.insert_resource(RebuildState::default()),
            ResourceCopy::<RebuildState>::default(),
        )
        .register_exact_state::<RebuildState, _>("navmesh", take, put);
}
