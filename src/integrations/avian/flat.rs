//! What is particular to Avian in 2D.

use std::f32::consts::TAU;

use avian2d::{
    self as avian,
    parry::shape::{Segment, SharedShape, TypedShape},
    prelude::*,
};
use bevy::prelude::*;

use crate::space::Obstacle as Part;

type Way = Dir2;

super::avian_plugin! {
    /// Connects the AI to `avian2d`, for a game seen from above. The [module's docs](super) say how.
    Avian2dPlugin
}

fn vector(vector: Vec3) -> Vec2 {
    vector.xy()
}

fn position(vector: Vec2) -> Vec3 {
    vector.extend(0.0)
}

fn turn(rotation: &Rotation) -> Quat {
    Quat::from(*rotation)
}

/// The part of a transform that Avian reads.
fn linear(matrix: Mat3) -> Mat3 {
    Mat3::from_mat2(Mat2::from_mat3(matrix))
}

fn steer(_: &BodyItem, wanted: Vec3, _: &Layout) -> Vec2 {
    vector(wanted)
}

fn part(shape: &SharedShape, derived: &Derived) -> Part {
    /// Less than this many square metres is nothing.
    const NOTHING: f32 = 1e-5;
    let mut all = outlines(shape, derived);
    all.retain(|outline| {
        let twice = outline
            .windows(2)
            .map(|side| (side[0] - outline[0]).perp_dot(side[1] - outline[0]));
        twice.sum::<f32>().abs() > NOTHING * derived.units_per_metre * derived.units_per_metre
    });
    for corner in all.iter_mut().flatten() {
        *corner = vector(derived.to_local * position(*corner));
    }
    Part::polygons(all)
}

fn outlines(shape: &SharedShape, derived: &Derived) -> Vec<Vec<Vec2>> {
    /// How many sides a round shape gets.
    const SIDES: u8 = 32;
    /// Half the thickness that a line is given, in metres.
    const THIN: f32 = 0.01;
    let line = |Segment { a, b }: Segment| {
        let way = (b - a).normalize_or(Vec2::X) * THIN * derived.units_per_metre;
        vec![
            a - way - way.perp(),
            b + way - way.perp(),
            b + way + way.perp(),
            a - way + way.perp(),
        ]
    };
    let rectangle = |middle: Vec2, x: Vec2, y: Vec2| {
        vec![
            middle - x - y,
            middle + x - y,
            middle + x + y,
            middle - x + y,
        ]
    };
    match shape.as_typed_shape() {
        TypedShape::Segment(&segment) => vec![line(segment)],
        TypedShape::Polyline(lines) => lines.segments().map(line).collect(),
        TypedShape::HeightField(lines) => lines.segments().map(line).collect(),
        TypedShape::ConvexPolygon(polygon) => vec![polygon.points().to_vec()],
        TypedShape::Triangle(triangle) => vec![triangle.vertices().to_vec()],
        TypedShape::TriMesh(mesh) => mesh
            .triangles()
            .map(|triangle| triangle.vertices().to_vec())
            .collect(),
        TypedShape::HalfSpace(half) => {
            let outward = half.normal * derived.reach / 2.0;
            vec![rectangle(-outward, outward.perp() * 2.0, outward)]
        }
        TypedShape::Voxels(voxels) => {
            let (half, filled) = (
                voxels.voxel_size() / 2.0,
                voxels.voxels().filter(|voxel| !voxel.state.is_empty()),
            );
            filled
                .map(|voxel| rectangle(voxel.center, half * Vec2::X, half * Vec2::Y))
                .collect()
        }
        TypedShape::Compound(compound) => {
            let parts = compound.shapes().iter().flat_map(|(pose, part)| {
                let place = |outline: Vec<Vec2>| {
                    outline
                        .into_iter()
                        .map(|at| pose.transform_point(at))
                        .collect()
                };
                outlines(part, derived).into_iter().map(place)
            });
            parts.collect()
        }
        _ => {
            let Some(convex) = shape.as_support_map() else {
                warn_once!("NPCs do not plan around a collider whose custom shape is not convex");
                return Vec::new();
            };
            let ways = (0..SIDES)
                .map(|side| Vec2::from_angle((f32::from(side) + 0.5) / f32::from(SIDES) * TAU));
            let mut corners = Vec::from_iter(ways.map(|way| convex.local_support_point(way)));
            corners.dedup();
            vec![corners]
        }
    }
}
