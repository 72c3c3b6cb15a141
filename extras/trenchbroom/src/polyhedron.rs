//! The triangles of a brush, which is given as planes.

use bevy::math::DVec3;
use bevy::prelude::*;
use bevy_trenchbroom::brush::ConvexHull;

/// Corners that are nearer than this are one, and a corner this near a plane is on it. In Bevy's units.
const TOLERANCE: f64 = 1e-4;

/// A closed surface. A plane that only touches the brush, as a compiler's bevels do, gives no face.
pub(crate) fn triangles(brush: &impl ConvexHull) -> Vec<Triangle3d> {
    let mut corners: Vec<DVec3> = Vec::new();
    for (corner, _) in brush.calculate_vertices() {
        if !corners
            .iter()
            .any(|known| known.distance(corner) < TOLERANCE)
        {
            corners.push(corner);
        }
    }
    let (mut faces, mut triangles) = (Vec::new(), Vec::new());
    for plane in brush.planes() {
        let mut face = Vec::from_iter(
            corners
                .iter()
                .copied()
                .filter(|&corner| plane.point_side(corner).abs() < TOLERANCE),
        );
        if face.len() < 3 || faces.contains(&face) {
            continue;
        }
        faces.push(face.clone());
        let middle = face.iter().sum::<DVec3>() / face.len() as f64;
        let (across, up) = (face[0] - middle, plane.normal.cross(face[0] - middle));
        let angle = |corner: &DVec3| {
            ops::atan2(
                up.dot(corner - middle) as f32,
                across.dot(corner - middle) as f32,
            )
        };
        face.sort_by(|a, b| angle(a).total_cmp(&angle(b)));
        let fan = face[1..].windows(2).map(|side| [face[0], side[0], side[1]]);
        triangles.extend(fan.map(|corners| Triangle3d {
            vertices: corners.map(|corner| corner.as_vec3()),
        }));
    }
    triangles
}
