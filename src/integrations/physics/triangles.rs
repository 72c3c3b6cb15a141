//! Parry's 3D shapes as the triangles of a level mesh.

use bevy::prelude::*;

/// The 26 directions from the middle of a cube to its faces, edges and corners.
pub(crate) fn directions() -> impl Iterator<Item = Vec3> {
    (0..27).filter_map(|index| {
        IVec3::new(index % 3 - 1, index / 3 % 3 - 1, index / 9 - 1)
            .as_vec3()
            .try_normalize()
    })
}

/// Declares `level_part`, and the conversions that 3D does not need, for the `parry` that is in scope. Avian and Rapier each bring a version of their own.
macro_rules! triangles {
    () => {
        use parry::{
            shape::{SharedShape, TypedShape},
            transformation::try_convex_hull,
        };

        use crate::integrations::physics::triangles::directions;
        use crate::space::LevelMesh;
        use std::convert::{
            identity as linear, identity as scale_to_world, identity as to_engine,
            identity as to_world,
        };

        type LevelPart = LevelMesh;

        fn level_part(shape: &SharedShape, derived: &DerivedPart) -> LevelMesh {
            let is_mirrored = derived.to_local.determinant() < 0.0;
            LevelMesh::two_sided(triangles(shape, derived).into_iter().map(|corners| {
                let [a, b, c] = corners.map(|at| derived.to_local * at);
                if is_mirrored {
                    Triangle3d::new(c, b, a)
                } else {
                    Triangle3d::new(a, b, c)
                }
            }))
        }

        /// The convex hull of balls around some points.
        fn hull(points: &[Vec3], radius: f32) -> Vec<[Vec3; 3]> {
            let ball = |&at: &Vec3| directions().map(move |way| at + way * radius);
            let grown = Vec::from_iter(points.iter().flat_map(ball));
            let (corners, faces) = try_convex_hull(&grown).unwrap_or_default();
            faces
                .iter()
                .map(|face| face.map(|index| corners[index as usize]))
                .collect()
        }

        fn triangles(shape: &SharedShape, derived: &DerivedPart) -> Vec<[Vec3; 3]> {
            /// The radius that a line is given, in metres.
            const LINE_RADIUS: f32 = 0.01;
            let thin = LINE_RADIUS * derived.units_per_metre;
            /// How many sides a round shape gets.
            const SIDES: u32 = 16;
            let listed = |(corners, faces): (Vec<Vec3>, Vec<[u32; 3]>)| {
                Vec::from_iter(
                    faces
                        .iter()
                        .map(|face| face.map(|index| corners[index as usize])),
                )
            };
            match shape.as_typed_shape() {
                TypedShape::Cuboid(cuboid) => listed(cuboid.to_trimesh()),
                TypedShape::Voxels(voxels) => listed(voxels.to_trimesh()),
                TypedShape::ConvexPolyhedron(convex) => listed(convex.to_trimesh()),
                TypedShape::HeightField(field) => listed(field.to_trimesh()),
                TypedShape::Triangle(triangle) => vec![triangle.vertices().to_owned()],
                TypedShape::TriMesh(mesh) => {
                    listed((mesh.vertices().to_vec(), mesh.indices().to_vec()))
                }
                TypedShape::Ball(ball) => listed(ball.to_trimesh(SIDES, SIDES)),
                TypedShape::Capsule(capsule) => listed(capsule.to_trimesh(SIDES, SIDES)),
                TypedShape::Cylinder(cylinder) => listed(cylinder.to_trimesh(SIDES)),
                TypedShape::Cone(cone) => listed(cone.to_trimesh(SIDES)),
                TypedShape::RoundCuboid(round) => {
                    hull(&round.inner_shape.to_trimesh().0, round.border_radius)
                }
                TypedShape::RoundTriangle(round) => {
                    hull(round.inner_shape.vertices(), round.border_radius)
                }
                TypedShape::RoundCylinder(round) => {
                    hull(&round.inner_shape.to_trimesh(SIDES).0, round.border_radius)
                }
                TypedShape::RoundCone(round) => {
                    hull(&round.inner_shape.to_trimesh(SIDES).0, round.border_radius)
                }
                TypedShape::RoundConvexPolyhedron(round) => {
                    hull(round.inner_shape.points(), round.border_radius)
                }
                TypedShape::Segment(line) => hull(&[line.a, line.b], thin),
                TypedShape::Polyline(lines) => lines
                    .segments()
                    .flat_map(|line| hull(&[line.a, line.b], thin))
                    .collect(),
                TypedShape::HalfSpace(half) => {
                    let slab = LevelMesh::cuboid(Vec3::new(2.0, 1.0, 2.0));
                    let tilt = Quat::from_rotation_arc(Vec3::Y, half.normal);
                    let place = |at: Vec3| tilt * (at - Vec3::Y / 2.0) * derived.reach;
                    slab.triangles()
                        .iter()
                        .map(|triangle| triangle.vertices.map(place))
                        .collect()
                }
                TypedShape::Compound(compound) => {
                    let parts = compound.shapes().iter().flat_map(|(pose, part)| {
                        let place = |corners: [Vec3; 3]| {
                            corners.map(|at| {
                                pose.translation
                                    + derived.mirror * (pose.rotation * (derived.mirror * at))
                            })
                        };
                        triangles(part, derived).into_iter().map(place)
                    });
                    parts.collect()
                }
                TypedShape::Custom(custom) => {
                    let Some(convex) = custom.as_support_map() else {
                        warn_once!(
                            "NPCs do not plan around a collider whose custom shape is not convex"
                        );
                        return Vec::new();
                    };
                    hull(
                        &Vec::from_iter(directions().map(|way| convex.local_support_point(way))),
                        thin,
                    )
                }
            }
        }
    };
}
pub(crate) use triangles;
