//! Walkable surface extraction for one tile of a 3D level.
//!
//! 1. `faces`: the triangles and obstacles around the tile, as convex faces.
//! 2. `exposed`: the pieces of the faces that are level enough, have headroom, and are not inside a solid.
//! 3. `edges`: where a piece connects to another, and where it ends at a wall or a ledge.
//! 4. `layers`: groups of pieces that are connected and do not overlap.
//! 5. `chains`: each group's boundary edges, joined into polylines.

mod chains;
mod edges;
mod exposed;
mod faces;
mod layers;

use bevy::prelude::*;

use super::{
    BakeInput,
    clipping::clip,
    detail_mesh::{DetailMesh, Facet},
    offset::{Chain, Offset},
    polygons::{AreaPatch, FlatLayer},
};
use crate::space::{
    FloorTuning,
    geometry::{chunks::touches, solid::Solid},
};
use exposed::Piece;

/// The widest crack that is stepped over, in metres.
const MAX_CRACK: f64 = 0.2;

/// A walker's limits, in metres. Each has a small tolerance, so that geometry exactly at a limit passes.
#[derive(Clone, Copy)]
struct Limits {
    climb: f64,
    headroom: f64,
    /// The cosine of the steepest slope.
    slope_cos: f64,
    /// The tangent of the steepest slope.
    gradient: f64,
}

pub(crate) fn flat_layers(bake: &BakeInput, tuning: &FloorTuning) -> Vec<FlatLayer> {
    const SLACK: f64 = 0.002;
    let slope_cos = f64::from(ops::cos(tuning.slope.to_radians())) - 1e-4;
    let limits = Limits {
        climb: f64::from(tuning.step()) + SLACK,
        headroom: f64::from(tuning.headroom) - SLACK,
        slope_cos,
        gradient: (1.0 - slope_cos * slope_cos).sqrt() / slope_cos,
    };
    let faces = faces::gather(bake, limits);
    let pieces = exposed::pieces(&faces, &bake.obstacles, limits);
    let edges = edges::find(&pieces, &faces, bake.window(), limits);
    let layers = layers::divide(bake, &pieces, &edges, limits).into_iter();
    let flatten = |layer: layers::Layer| {
        let own = Vec::from_iter(layer.pieces.iter().map(|&index| pieces.get(index)));
        let areas = bake.areas.iter();
        let areas = areas.filter_map(|solid| patch(bake, solid, &own, tuning));
        FlatLayer {
            cell: layer.cell,
            blocked: bake.offset().grow(&chains::join(&layer.ends)),
            patches: areas.collect(),
            detail: Some(DetailMesh::new(
                own.iter().map(|piece| facet(piece)).collect(),
            )),
        }
    };
    layers.map(flatten).collect()
}

fn facet(piece: &Piece) -> Facet {
    Facet {
        outline: piece.outline.iter().map(|at| at.as_vec2()).collect(),
        height: piece.plane.height(piece.outline[0].as_vec2().as_dvec2()) as f32,
        slope: piece.plane.slope.as_vec2(),
    }
}

/// The part of an area that lies on some pieces of floor.
fn patch(
    bake: &BakeInput,
    solid: &Solid,
    pieces: &[&Piece],
    tuning: &FloorTuning,
) -> Option<AreaPatch> {
    let floors = solid.span.floors(tuning.headroom);
    let around = solid.bounds.inflate(bake.radius * 1.5);
    let [low, high] = [floors.bottom, floors.top].map(|height| f64::from(height).clamp(-1e6, 1e6));
    let (mut inside, mut is_whole) = (Vec::new(), true);
    for piece in pieces.iter().filter(|piece| touches(piece.bounds, around)) {
        let part = clip(piece.outline.clone(), |at| piece.plane.height(at) - low);
        let part = clip(part, |at| high - piece.plane.height(at));
        is_whole &= part == piece.outline;
        inside.extend(Chain::filled(part.to_vec()));
    }
    let patch = bake.patch(solid).filter(|_| !inside.is_empty())?;
    Some(AreaPatch {
        // Grown, so that it has no gaps at the cracks between pieces.
        mask: (!is_whole).then(|| Offset::new(MAX_CRACK as f32 * 0.6, 1).grow(&inside)),
        ..patch
    })
}
