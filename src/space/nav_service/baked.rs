//! Making and loading prebaked navmesh assets.

use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, atomic::Ordering::Relaxed};

use bevy::asset::{AssetLoader, LoadContext, io::Reader};
use bevy::prelude::*;

use super::{background::parallel_map, rebuild::current_meshes};
use crate::space::{Agent, BakedNavMesh, BakedNavMeshError, Layout};
use crate::space::{nav::bake::BakeInput, walls::walkable_cells::CLEARANCE};

impl BakedNavMesh {
    /// Bakes the current level for `radii`, and for the 0.3 m radius that searches and sounds use.
    pub fn of(layout: &Layout, radii: impl IntoIterator<Item = f32>) -> Self {
        let meshes = current_meshes(layout);
        let radii = radii.into_iter().chain([CLEARANCE]);
        let mut variants = Vec::from_iter(radii.map(|radius| meshes.variant(Agent::plain(radius))));
        variants.sort();
        variants.dedup();
        let mut baked = BTreeMap::new();
        for variant in variants {
            let tiles = &meshes.of_variant(variant).tiles;
            let areas = Vec::from_iter(tiles.cells.iter().filter_map(|(key, _)| tiles.area(key)));
            baked.extend(parallel_map(&areas, |&area| {
                let bake = BakeInput::new(&tiles.source, area, tiles.radius);
                (bake.digest(), bake.run())
            }));
        }
        Self(Arc::new(baked))
    }
}

impl Layout {
    /// How many navmesh tiles this run has had to bake. Those from a [`BakedNavMesh`] do not count. It
    /// depends on timing, so it is for a loading screen or a profiler, and not for the game's rules.
    pub fn tiles_baked(&self) -> u64 {
        self.meshes.source.library.bake_count.load(Relaxed)
    }
}

/// Gives the bake every [`BakedNavMesh`] that is on an entity or is loaded as an asset.
pub(crate) fn collect_prebaked(
    placed: Query<&BakedNavMesh>,
    assets: Option<Res<Assets<BakedNavMesh>>>,
    layout: Res<Layout>,
) {
    let loaded = assets.iter().flat_map(|assets| assets.iter());
    let loaded = loaded.map(|(_, asset)| asset);
    let all = Vec::from_iter(placed.iter().chain(loaded).cloned());
    let prebaked = &layout.meshes.source.library.prebaked;
    *prebaked.write().unwrap_or_else(PoisonError::into_inner) = all;
}

#[derive(TypePath)]
struct Loader;

impl AssetLoader for Loader {
    type Asset = BakedNavMesh;
    type Settings = ();
    type Error = BakedNavMeshError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        _: &mut LoadContext<'_>,
    ) -> Result<BakedNavMesh, Self::Error> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        BakedNavMesh::from_bytes(&bytes)
    }

    fn extensions(&self) -> &[&str] {
        &["navmesh"]
    }
}

/// Does nothing while there is no `AssetPlugin`, which may be added later or never.
pub(crate) fn register_loader(app: &mut App) {
    let world = app.world();
    if world.contains_resource::<AssetServer>()
        && !world.contains_resource::<Assets<BakedNavMesh>>()
    {
        app.init_asset::<BakedNavMesh>()
            .register_asset_loader(Loader);
    }
}
