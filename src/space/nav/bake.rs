//! Working out the walkable polygons of one tile, from the exact shapes in and around it.
//!
//! There are no voxels. The edges of the ground are found, grown by the agent's radius and taken out of
//! the tile, and the rest is cut into convex polygons. So a gap is as wide as it was drawn, and a bake
//! takes time for the shapes in a tile and none for its area.

mod clipping;
pub(crate) mod draft;
#[cfg(feature = "recast")]
mod floors;
pub(crate) mod library;
mod offset;
mod partition;
mod polygons;
mod relief;

use bevy::math::DVec2;
use bevy::prelude::*;

use super::floors::FloorTuning;
use crate::space::geometry::{
    chunks::Shape, placed_mesh::PlacedMesh, solid::Solid, triangles::digest_of,
};
use draft::Draft;
use offset::{Chain, Offset};
use polygons::{Patch, Region};

/// Raise it when the same shapes bake to other polygons. A baked file of another revision is not used.
pub(crate) const REVISION: u32 = 1;

/// How far beyond a tile a shape can bear on it, in metres.
pub(crate) fn influence(radius: f32) -> f32 {
    radius * 3.0 + 0.5
}

/// All that one tile's polygons depend on.
pub(crate) struct Bake<'a> {
    pub(crate) area: Rect,
    pub(crate) radius: f32,
    /// With `None` the ground is flat, and is everywhere.
    pub(crate) floors: Option<FloorTuning>,
    pub(crate) meshes: Vec<&'a PlacedMesh>,
    pub(crate) obstacles: Vec<&'a Solid>,
    pub(crate) areas: Vec<&'a Solid>,
}

impl<'a> Bake<'a> {
    /// The same for two bakes that give the same polygons.
    pub fn digest(&self) -> u64 {
        let Rect { min, max } = self.area;
        let tuning = self.floors.iter().flat_map(|floors| {
            [
                floors.headroom,
                floors.climb,
                floors.slope,
                floors.cells_per_radius as f32,
            ]
        });
        let own = digest_of(
            0,
            [min.x, min.y, max.x, max.y, self.radius]
                .into_iter()
                .chain(tuning),
        );
        let solids = self
            .obstacles
            .iter()
            .chain(&self.areas)
            .map(|solid| solid.digest);
        let shapes = solids.chain(self.meshes.iter().map(|mesh| mesh.digest()));
        shapes.fold(own, |all, one| digest_of(all ^ one, []))
    }

    pub fn run(&self) -> Draft {
        let _span = info_span!("bake navmesh tile", radius = self.radius).entered();
        #[cfg(feature = "recast")]
        if let Some(tuning) = &self.floors {
            return polygons::draft(floors::regions(self, tuning), tuning.same_floor());
        }
        let outlines = Vec::from_iter(self.obstacles.iter().filter_map(|solid| self.chain(solid)));
        let region = Region {
            cell: self.area,
            blocked: self.offset().grow(&outlines),
            patches: self
                .areas
                .iter()
                .filter_map(|solid| self.patch(solid))
                .collect(),
            relief: None,
        };
        polygons::draft(vec![region], f32::MAX)
    }

    fn window(&self) -> Rect {
        self.area.inflate(influence(self.radius))
    }

    fn offset(&self) -> Offset {
        Offset::new(
            self.radius,
            self.floors.unwrap_or_default().cells_per_radius,
        )
    }

    /// The part of a solid's outline that bears on the tile.
    fn chain(&self, solid: &Solid) -> Option<Chain> {
        let outline = solid.outline.iter().map(|at| at.as_dvec2()).collect();
        let within = clipping::within(outline, self.window(), |at: DVec2| at);
        Chain::filled(within.to_vec())
    }

    /// An area is grown too, so that a path keeps a whole body out of it.
    fn patch(&self, solid: &Solid) -> Option<Patch> {
        let chain = self.chain(solid)?;
        Some(Patch {
            kind: solid.area?,
            outline: chain.corners().to_vec(),
            rings: self.offset().grow(&[chain]),
            mask: None,
        })
    }
}
