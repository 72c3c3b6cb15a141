//! Parry's 2D shapes as the outlines of an obstacle.

/// Declares `level_part`, and the conversions to and from 2D, for the `parry` that is in scope. Avian and Rapier each bring a version of their own.
macro_rules! outlines {
    () => {
        use parry::shape::{Segment, SharedShape, TypedShape};

        use crate::space::Obstacle;

        type LevelPart = Obstacle;

        fn to_engine(vector: Vec3) -> Vec2 {
            vector.xy()
        }

        fn to_world(vector: Vec2) -> Vec3 {
            vector.extend(0.0)
        }

        fn scale_to_world(scale: Vec2) -> Vec3 {
            scale.extend(1.0)
        }

        fn linear(matrix: Mat3) -> Mat3 {
            Mat3::from_mat2(Mat2::from_mat3(matrix))
        }

        fn level_part(shape: &SharedShape, derived: &DerivedPart) -> Obstacle {
            /// An outline with less area than this, in square metres, is dropped.
            const LEAST_AREA: f32 = 1e-5;
            let mut all = outlines(shape, derived);
            all.retain(|outline| {
                let twice = outline
                    .windows(2)
                    .map(|side| (side[0] - outline[0]).perp_dot(side[1] - outline[0]));
                twice.sum::<f32>().abs()
                    > LEAST_AREA * derived.units_per_metre * derived.units_per_metre
            });
            for corner in all.iter_mut().flatten() {
                *corner = (derived.to_local * corner.extend(0.0)).xy();
            }
            Obstacle::polygons(all)
        }

        fn outlines(shape: &SharedShape, derived: &DerivedPart) -> Vec<Vec<Vec2>> {
            /// How many sides a round shape gets.
            const SIDES: u8 = 32;
            /// Half the thickness that a line is given, in metres.
            const HALF_THICKNESS: f32 = 0.01;
            let line = |Segment { a, b }: Segment| {
                let way = (b - a).normalize_or(Vec2::X) * HALF_THICKNESS * derived.units_per_metre;
                vec![
                    a - way - way.perp(),
                    b + way - way.perp(),
                    b + way + way.perp(),
                    a - way + way.perp(),
                ]
            };
            let rectangle =
                |at: Vec2, x: Vec2, y: Vec2| vec![at - x - y, at + x - y, at + x + y, at - x + y];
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
                    let half = voxels.voxel_size() / 2.0;
                    let filled = voxels.voxels().filter(|voxel| !voxel.state.is_empty());
                    filled
                        .map(|voxel| rectangle(voxel.center, half * Vec2::X, half * Vec2::Y))
                        .collect()
                }
                TypedShape::Compound(compound) => {
                    let mut all = Vec::new();
                    for (pose, part) in compound.shapes() {
                        for outline in outlines(part, derived) {
                            let mirror = derived.mirror.xy();
                            let place = |&at: &Vec2| {
                                pose.translation + mirror * (pose.rotation * (mirror * at))
                            };
                            all.push(outline.iter().map(place).collect());
                        }
                    }
                    all
                }
                _ => {
                    let Some(convex) = shape.as_support_map() else {
                        warn_once!(
                            "NPCs do not plan around a collider whose custom shape is not convex"
                        );
                        return Vec::new();
                    };
                    let ways = (0..SIDES).map(|side| {
                        Vec2::from_angle(
                            (f32::from(side) + 0.5) / f32::from(SIDES) * std::f32::consts::TAU,
                        )
                    });
                    let mut corners =
                        Vec::from_iter(ways.map(|way| convex.local_support_point(way)));
                    corners.dedup();
                    vec![corners]
                }
            }
        }
    };
}
pub(crate) use outlines;
