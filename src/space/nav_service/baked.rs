//! Making and loading prebaked navmesh assets.

use std::{
    collections::BTreeMap,
    sync::{Arc, PoisonError, atomic::Ordering::Relaxed},
};

use bevy::asset::{AssetLoader, LoadContext, io::Reader};
use bevy::prelude::*;

use super::background::on_all_threads;
use crate::space::{
    Agent, Layout,
    nav::bake::{
        Bake,
        library::{BakedNavMesh, BakedNavMeshError},
    },
};

impl BakedNavMesh {
    /// Bakes the level as it now is, for some radii and for the 0.3 m that searches and sounds go by.
    pub fn of(layout: &Layout, radii: impl IntoIterator<Item = f32>) -> Self {
        let meshes = layout
            .meshes
            .updated_to(&layout.walls, layout.tuning.floors);
        let radii = radii
            .into_iter()
            .chain([crate::space::walls::lattice::CLEARANCE]);
        let mut variants = Vec::from_iter(radii.map(|radius| meshes.variant(Agent::plain(radius))));
        variants.sort();
        variants.dedup();
        let mut drafts = BTreeMap::new();
        for mesh in variants
            .into_iter()
            .map(|variant| meshes.of_variant(variant))
        {
            let tiles = &mesh.tiles;
            let areas = Vec::from_iter(tiles.cells.iter().filter_map(|(key, _)| tiles.area(key)));
            drafts.extend(on_all_threads(&areas, |&area| {
                let bake = Bake::new(&tiles.site, area, tiles.radius);
                (bake.digest(), bake.run())
            }));
        }
        Self(Arc::new(drafts))
    }
}

impl Layout {
    /// How many navmesh tiles this run has had to bake. Those from a [`BakedNavMesh`] do not count. It
    /// depends on timing, so it is for a loading screen or a profiler, and not for the game's rules.
    pub fn tiles_baked(&self) -> u64 {
        self.meshes.site.library.baked.load(Relaxed)
    }
}

pub(crate) fn stock(
    placed: Query<&BakedNavMesh>,
    assets: Option<Res<Assets<BakedNavMesh>>>,
    layout: Res<Layout>,
) {
    let loaded = assets
        .iter()
        .flat_map(|assets| assets.iter().map(|(_, asset)| asset));
    let all = Vec::from_iter(placed.iter().chain(loaded).cloned());
    let stock = &layout.meshes.site.library.stock;
    *stock.write().unwrap_or_else(PoisonError::into_inner) = all;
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
