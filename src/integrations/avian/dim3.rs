//! The 3D part of the Avian integration: coordinates, stepping up, and collider shapes as triangles.

use avian3d::{
    self as avian,
    collision::collider::trimesh_builder::TrimeshBuilder,
    parry::{
        shape::{SharedShape, TypedShape},
        transformation::try_convex_hull,
    },
    prelude::*,
};
use bevy::prelude::*;

use crate::space::LevelMesh as LevelPart;

type Direction = Dir3;

super::avian_plugin! {
    /// Connects the AI to `avian3d`. The [module's docs](super) say how. Floors need `recast` too.
    Avian3dPlugin
}

fn to_avian(vector: Vec3) -> Vec3 {
    vector
}

fn to_world(vector: Vec3) -> Vec3 {
    vector
}

fn to_quat(rotation: &Rotation) -> Quat {
    rotation.0
}

/// The part of a transform that Avian reads.
fn linear(matrix: Mat3) -> Mat3 {
    matrix
}

/// A walker keeps its vertical velocity, so gravity applies, except while it is lifted up a step.
fn steer(npc: &BodyItem, wanted: Vec3, layout: &Layout) -> Vec3 {
    /// The time constant of stepping up, in seconds: the rise speed is the remaining height over this.
    const RISE_TIME: f32 = 0.05;
    /// The maximum rise speed, in metres per second.
    const FASTEST_RISE: f32 = 4.0;
    /// How far above a step the feet are lifted, in metres.
    const CLEARANCE: f32 = 0.02;
    let axes = layout.axes();
    let Some(feet) = npc.pose.at.filter(|_| !npc.locomotion.flies) else {
        return wanted;
    };
    let floor = layout.floor_velocity(axes.position(feet));
    let way = Dir2::new(axes.ground(npc.motion.velocity)).ok();
    let step = way.and_then(|way| layout.step_ahead(feet, way, npc.figure.radius));
    let rise = step.map_or(npc.velocity.y, |top| {
        ((top + CLEARANCE - feet.height) / RISE_TIME).min(FASTEST_RISE) * axes.units_per_metre()
            + floor.y
    });
    (wanted + floor).with_y(rise)
}

fn level_part(shape: &SharedShape, derived: &DerivedPart) -> LevelPart {
    let is_mirrored = derived.to_local.determinant() < 0.0;
    LevelPart::two_sided(triangles(shape, derived).into_iter().map(|corners| {
        let [a, b, c] = corners.map(|at| derived.to_local * at);
        if is_mirrored {
            Triangle3d::new(c, b, a)
        } else {
            Triangle3d::new(a, b, c)
        }
    }))
}

/// The 26 directions from the middle of a cube to its faces, edges and corners.
fn directions() -> impl Iterator<Item = Vec3> {
    (0..27).filter_map(|index| {
        IVec3::new(index % 3 - 1, index / 3 % 3 - 1, index / 9 - 1)
            .as_vec3()
            .try_normalize()
    })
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
    // Avian's builder leaves out the border of a rounded shape.
    let inner = || TrimeshBuilder::new(shape.clone()).build();
    let rounded = |border: f32| hull(&inner().unwrap_or_default().vertices, border);
    match shape.as_typed_shape() {
        TypedShape::RoundCuboid(round) => rounded(round.border_radius),
        TypedShape::RoundTriangle(round) => rounded(round.border_radius),
        TypedShape::RoundCylinder(round) => rounded(round.border_radius),
        TypedShape::RoundCone(round) => rounded(round.border_radius),
        TypedShape::RoundConvexPolyhedron(round) => rounded(round.border_radius),
        TypedShape::Segment(line) => hull(&[line.a, line.b], thin),
        TypedShape::Polyline(lines) => lines
            .segments()
            .flat_map(|line| hull(&[line.a, line.b], thin))
            .collect(),
        TypedShape::HalfSpace(half) => {
            let slab = LevelPart::cuboid(Vec3::new(2.0, 1.0, 2.0));
            let tilt = Quat::from_rotation_arc(Vec3::Y, half.normal);
            let place = |at: Vec3| tilt * (at - Vec3::Y / 2.0) * derived.reach;
            slab.triangles()
                .iter()
                .map(|triangle| triangle.vertices.map(place))
                .collect()
        }
        TypedShape::Compound(compound) => {
            let parts = compound.shapes().iter().flat_map(|(pose, part)| {
                let place = |corners: [Vec3; 3]| corners.map(|at| pose.transform_point(at));
                triangles(part, derived).into_iter().map(place)
            });
            parts.collect()
        }
        _ => match (inner(), shape.as_support_map()) {
            (Ok(mesh), _) => mesh
                .indices
                .iter()
                .map(|face| face.map(|index| mesh.vertices[index as usize]))
                .collect(),
            (Err(_), Some(convex)) => hull(
                &Vec::from_iter(directions().map(|way| convex.local_support_point(way))),
                thin,
            ),
            (Err(cause), None) => {
                warn_once!("NPCs do not plan around a collider: {cause}");
                Vec::new()
            }
        },
    }
}
