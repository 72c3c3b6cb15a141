//! The level's shape as a save holds it.
//!
//! The game owns the level, but the navmesh lags behind it. So to resume a run exactly, a save must hold
//! the shapes that the AI last knew.

use std::{cell::LazyCell, sync::Arc};

use bevy::math::Affine3A;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Walls, WallsEdit};
use crate::sim::Point;
use crate::space::{
    Blocks,
    geometry::{
        chunks::{Chunks, Shape},
        placed_mesh::PlacedMesh,
        solid::Solid,
        triangles::TrianglesRecord,
    },
    level::passages::Passage,
};

/// A `Walls` stored as its difference from a base, which must be available on load.
#[derive(Serialize, Deserialize)]
pub(crate) struct WallsRecord {
    /// The sorted digests of the solids, and of the meshes, that were removed from the base.
    lacks: [Vec<u64>; 2],
    solids: Vec<Solid>,
    meshes: Vec<MeshRecord>,
    bounds: Option<Rect>,
    /// `None` if the passages are the same as the base's.
    passages: Option<Vec<Passage>>,
}

#[derive(Serialize, Deserialize)]
struct MeshRecord {
    digest: u64,
    /// `None` if the base has the same triangles, at another transform.
    triangles: Option<TrianglesRecord>,
    transform: [f32; 12],
    blocks: Blocks,
}

fn digests<T: Shape>(shapes: &[Arc<T>]) -> Vec<u64> {
    shapes.iter().map(|shape| shape.digest()).collect()
}

/// The shapes that have some digests, each as often as it is listed.
fn with_digests<T: Shape>(shapes: &Chunks<T>, digests: &[u64]) -> Vec<Arc<T>> {
    if digests.is_empty() {
        return Vec::new();
    }
    let (mut wanted, mut all) = (digests.iter().peekable(), shapes.all());
    all.retain(|shape| {
        while wanted.next_if(|&&digest| digest < shape.digest()).is_some() {}
        wanted.next_if_eq(&&shape.digest()).is_some()
    });
    all
}

impl WallsRecord {
    pub fn new(walls: &Walls, base: &Walls) -> Self {
        let edit = base.difference(walls);
        let (solids, meshes) = (edit.solids, edit.meshes);
        let mesh = |mesh: &Arc<PlacedMesh>| {
            let digest = mesh.triangles.digest;
            let mut removed = meshes.removed.iter();
            let has_moved = removed.any(|other| other.triangles.digest == digest);
            MeshRecord {
                triangles: (!has_moved).then(|| mesh.triangles.record()),
                transform: mesh.transform.to_cols_array(),
                blocks: mesh.blocks,
                digest,
            }
        };
        Self {
            lacks: [digests(&solids.removed), digests(&meshes.removed)],
            solids: solids.added.into_iter().map(Arc::unwrap_or_clone).collect(),
            meshes: meshes.added.iter().map(mesh).collect(),
            bounds: edit.bounds,
            passages: edit.passages,
        }
    }

    /// Rebuilds the walls, validating each shape as the game's own are, because a file may hold anything.
    pub fn walls(self, base: &Arc<Walls>) -> Arc<Walls> {
        let is_usable = |at: Vec2| Point::new(at, 0.0).is_usable();
        let mut edit = WallsEdit {
            bounds: (self.bounds)
                .filter(|area| is_usable(area.min) && is_usable(area.max) && !area.is_empty()),
            passages: self.passages,
            ..default()
        };
        if let Some(passages) = &mut edit.passages {
            passages.retain(|passage| match *passage {
                Passage::Doorway { posts, .. } => posts.into_iter().all(is_usable),
                Passage::Link { ends, cost, .. } => {
                    ends.iter().all(|end| end.is_usable()) && (0.0..=1e6).contains(&cost)
                }
            });
        }
        edit.solids.removed = with_digests(&base.solids, &self.lacks[0]);
        edit.meshes.removed = with_digests(&base.meshes, &self.lacks[1]);
        let solids = self.solids.into_iter().filter_map(Solid::checked);
        edit.solids.added.extend(solids.map(Arc::new));
        let known = LazyCell::new(|| base.meshes.all());
        let meshes = self.meshes.into_iter().filter_map(|mesh| {
            let is_same = |other: &&Arc<PlacedMesh>| other.triangles.digest == mesh.digest;
            let triangles = match mesh.triangles {
                Some(own) => own.triangles(),
                None => known.iter().find(is_same)?.triangles.clone(),
            };
            let transform = Affine3A::from_cols_array(&mesh.transform);
            PlacedMesh::new(triangles, transform, mesh.blocks).ok()
        });
        edit.meshes.added.extend(meshes.map(Arc::new));
        base.edited(edit)
    }
}
