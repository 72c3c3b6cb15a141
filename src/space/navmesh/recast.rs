//! Baking the floors of a 3D level with Recast.

use std::{error::Error, sync::Arc};

use bevy::prelude::*;
use rerecast::{
    Aabb3d, AreaType, BuildContoursFlags, CompactHeightfield, ConvexVolume, DetailNavmesh,
    HeightfieldBuilder, PolygonNavmesh, TriMesh,
};

use super::{
    draft::{Draft, Face},
    graph::Portal,
    surface::Relief,
};
use crate::space::{FloorTuning, Walls, solid::sides};

/// The height of a cell, in metres.
const CELL_HEIGHT: f32 = 0.1;
/// The most cells along a side. A larger level gets larger cells.
const MOST_CELLS: f32 = 2048.0;
/// Patches with less area than this are not floors, in square metres.
const LEAST_AREA: f32 = 0.5;
const MOST_CORNERS: u16 = 6;

/// The floors for one radius. A bake that fails is logged, and leaves none.
pub(super) fn bake(walls: &Walls, radius: f32, tuning: &FloorTuning) -> Draft {
    let baked = voxels(walls, radius, tuning).and_then(|field| {
        let longest_edge = (12.0 / field.cell_size) as u16;
        let contours = field.build_contours(1.0, longest_edge, BuildContoursFlags::default());
        let mesh = contours.into_polygon_mesh(MOST_CORNERS)?;
        let detail = DetailNavmesh::new(&mesh, &field, field.cell_size * 6.0, CELL_HEIGHT)?;
        Ok(draft(&mesh, &detail))
    });
    baked.unwrap_or_else(|cause| {
        error!("the level's floors cannot be baked for a radius of {radius} m: {cause}");
        Draft::default()
    })
}

fn voxels(
    walls: &Walls,
    radius: f32,
    tuning: &FloorTuning,
) -> Result<CompactHeightfield, Box<dyn Error>> {
    let solid = walls.triangles.all.iter().filter(|it| it.blocks.movement());
    let vertices: Vec<Vec3A> = solid.flat_map(|it| it.corners).map(Vec3A::from).collect();
    let count = vertices.len() as u32 / 3;
    let (mut min, mut max) = vertices
        .iter()
        .fold((Vec3::MAX, Vec3::MIN), |(min, max), &at| {
            (min.min(at.into()), max.max(at.into()))
        });
    if let Some(bounds) = walls.bounds {
        (min, max) = (
            min.with_xz(min.xz().max(bounds.min)),
            max.with_xz(max.xz().min(bounds.max)),
        );
    }
    let cell = (radius / tuning.cells_per_radius as f32)
        .min(0.3)
        .max((max - min).xz().max_element() / MOST_CELLS);
    if (max - min).xz().min_element() < cell {
        return Err("no ground is inside the level's bounds".into());
    }
    let mut triangles = TriMesh {
        vertices,
        indices: (0..count)
            .map(|index| UVec3::new(0, 1, 2) + index * 3)
            .collect(),
        area_types: vec![AreaType::NOT_WALKABLE; count as usize],
    };
    triangles.mark_walkable_triangles(tuning.slope.to_radians());
    let headroom = (tuning.headroom / CELL_HEIGHT - 0.01).ceil() as u16;
    let climb = (tuning.climb / CELL_HEIGHT + 0.01) as u16;
    // Half a cell off, so that floors at round heights do not fall on the border between two.
    let aabb = Aabb3d {
        min: min - Vec3::Y * CELL_HEIGHT * 1.5,
        max: max + Vec3::Y * tuning.headroom,
    };
    let mut field = HeightfieldBuilder {
        aabb,
        cell_size: cell,
        cell_height: CELL_HEIGHT,
    }
    .build()?;
    field.populate_from_trimesh(triangles, headroom, climb)?;
    let mut field = field.into_compact(headroom, climb)?;
    for solid in walls.solids.iter().filter(|it| it.is_in_the_way()) {
        // An obstacle that is thinner than a cell would pass between their middles.
        let along = sides(&solid.outline).map(|(a, b)| {
            let way = (b - a).normalize_or_zero() * cell / 2.0;
            vec![
                a - way.perp(),
                b - way.perp(),
                b + way.perp(),
                a + way.perp(),
            ]
        });
        let floors = solid.span.floors(tuning.headroom);
        for vertices in along.chain([solid.outline.clone()]) {
            field.mark_convex_poly_area(&ConvexVolume {
                vertices,
                min_y: floors.bottom.max(aabb.min.y),
                max_y: floors.top.min(aabb.max.y),
                area: AreaType::NOT_WALKABLE,
            });
        }
    }
    field.erode_walkable_area((radius / cell - 0.01).ceil() as u16);
    field.build_distance_field();
    // A border is for tiles, and would crop the level.
    field.build_regions(0, (LEAST_AREA / (cell * cell)) as u16, 400)?;
    Ok(field)
}

fn draft(mesh: &PolygonNavmesh, detail: &DetailNavmesh) -> Draft {
    let (mut draft, stride) = (Draft::default(), usize::from(mesh.max_vertices_per_polygon));
    let polygons = mesh
        .polygons
        .chunks(stride)
        .zip(mesh.polygon_neighbors.chunks(stride));
    for (from, ((corners, neighbours), part)) in (0..).zip(polygons.zip(&detail.meshes)) {
        let corners = corners
            .iter()
            .take_while(|&&it| it != PolygonNavmesh::NO_INDEX);
        let corners = corners.map(|&it| {
            mesh.aabb.min.xz() + mesh.vertices[usize::from(it)].as_vec3().xz() * mesh.cell_size
        });
        let mut outline: Vec<_> = corners.collect();
        // Recast's polygons run clockwise in X and Z.
        for ((left, right), &to) in sides(&outline).zip(neighbours) {
            if usize::from(to) < detail.meshes.len() {
                draft.portals.push(Portal {
                    from,
                    to: to.into(),
                    left,
                    right,
                    gate: None,
                });
            }
        }
        outline.reverse();
        let vertices = &detail.vertices[part.base_vertex_index as usize..];
        let triangles = detail
            .triangles
            .iter()
            .skip(part.base_triangle_index as usize)
            .take(part.triangle_count as usize);
        // It lifts them by a cell.
        let triangles = triangles
            .map(|it| it.map(|corner| vertices[usize::from(corner)] - Vec3::Y * CELL_HEIGHT));
        draft.faces.push(Face {
            outline,
            relief: Some(Arc::new(Relief(triangles.collect()))),
        });
    }
    draft
}
