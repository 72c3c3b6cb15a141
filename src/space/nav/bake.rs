//! Navmesh baking: computes the walkable polygons of one tile from the exact shapes in and around it.
//!
//! There are no voxels. The ground's boundary is found, offset by the agent's radius and subtracted from
//! the tile, and the rest is cut into convex polygons. So a gap is as wide as it was drawn, and bake
//! time depends on the shapes in a tile and not on its area.

pub(crate) mod baked_tile;
mod clipping;
pub(crate) mod detail_mesh;
#[cfg(feature = "recast")]
mod floors;
pub(crate) mod library;
mod offset;
mod partition;
mod polygons;

use bevy::prelude::*;

use super::floors::FloorTuning;
use crate::space::geometry::{
    chunks::Shape, placed_mesh::PlacedMesh, solid::Solid, triangles::digest_of,
};
use baked_tile::BakedTile;
use offset::{Chain, Offset};
use polygons::{AreaPatch, FlatLayer};

/// Increment this when the same shapes bake to different polygons. Baked files of other revisions are ignored.
pub(crate) const REVISION: u32 = 1;

/// How far beyond a tile a shape can affect it, in metres.
pub(crate) fn influence(radius: f32) -> f32 {
    radius * 3.0 + 0.5
}

/// All that one tile's polygons depend on.
pub(crate) struct BakeInput<'a> {
    pub area: Rect,
    pub radius: f32,
    /// With `None` the ground is flat, and is everywhere.
    pub floors: Option<FloorTuning>,
    pub meshes: Vec<&'a PlacedMesh>,
    pub obstacles: Vec<&'a Solid>,
    pub areas: Vec<&'a Solid>,
}

impl<'a> BakeInput<'a> {
    /// A hash of the input, which is the key of a prebaked tile.
    pub fn digest(&self) -> u64 {
        let Rect { min, max } = self.area;
        let mut numbers = vec![min.x, min.y, max.x, max.y, self.radius];
        if let Some(floors) = self.floors {
            numbers.extend([floors.headroom, floors.climb, floors.slope]);
            numbers.push(floors.cells_per_radius as f32);
        }
        let solids = self.obstacles.iter().chain(&self.areas);
        let meshes = self.meshes.iter().map(|mesh| mesh.digest());
        let shapes = solids.map(|solid| solid.digest).chain(meshes);
        let settings = digest_of(0, numbers);
        shapes.fold(settings, |hash, shape| digest_of(hash ^ shape, []))
    }

    pub fn run(&self) -> BakedTile {
        let _span = info_span!("bake navmesh tile", radius = self.radius).entered();
        #[cfg(feature = "recast")]
        if let Some(tuning) = &self.floors {
            return polygons::build(floors::flat_layers(self, tuning), tuning.same_floor());
        }
        let outlines = Vec::from_iter(self.obstacles.iter().filter_map(|solid| self.chain(solid)));
        let patches = self.areas.iter().filter_map(|solid| self.patch(solid));
        let layer = FlatLayer {
            cell: self.area,
            blocked: self.offset().grow(&outlines),
            patches: patches.collect(),
            detail: None,
        };
        polygons::build(vec![layer], f32::MAX)
    }

    fn window(&self) -> Rect {
        self.area.inflate(influence(self.radius))
    }

    fn offset(&self) -> Offset {
        let parts = self.floors.unwrap_or_default().cells_per_radius;
        Offset::new(self.radius, parts)
    }

    /// The part of a solid's outline that affects the tile.
    fn chain(&self, solid: &Solid) -> Option<Chain> {
        let outline = solid.outline.iter().map(|at| at.as_dvec2()).collect();
        Chain::filled(clipping::within(outline, self.window(), |at| at).to_vec())
    }

    /// An area's patch, grown by the radius like an obstacle, so that a path keeps the whole agent out of it.
    fn patch(&self, solid: &Solid) -> Option<AreaPatch> {
        let chain = self.chain(solid)?;
        Some(AreaPatch {
            kind: solid.area?,
            outline: chain.corners().to_vec(),
            rings: self.offset().grow(&[chain]),
            mask: None,
        })
    }
}
