//! What is particular to Avian in 2D.

use avian2d::{parry::shape::TypedShape, prelude::*};
use bevy::prelude::*;

use crate::space::Obstacle as Part;

type Way = Dir2;

super::avian_plugin! {
    /// Connects the AI to `avian2d`, for a game seen from above. The [module's docs](super) say how.
    ///
    /// NPCs plan around rectangles, circles, capsules, triangles and convex polygons. Give any other
    /// shape an `Obstacle` of its own.
    Avian2dPlugin
}

fn vector(vector: Vec3) -> Vec2 {
    vector.xy()
}

fn steer(_now: Vec2, wanted: Vec2, _holds_height: bool) -> Vec2 {
    wanted
}

/// The collider's shape before its transform scales it.
fn part(collider: &Collider, blocks: Blocks) -> Option<Part> {
    let polygon = |corners: &[avian2d::parry::math::Vector]| {
        Part::polygon(corners.iter().map(|at| Vec2::new(at.x, at.y)))
    };
    let part = match collider.shape().as_typed_shape() {
        TypedShape::Ball(it) => Part::circle(it.radius),
        TypedShape::Cuboid(it) => polygon(&it.to_polyline()),
        TypedShape::RoundCuboid(it) => polygon(&it.to_polyline(3)),
        TypedShape::Capsule(it) => polygon(&it.to_polyline(8)),
        TypedShape::Triangle(it) => polygon(it.vertices()),
        TypedShape::ConvexPolygon(it) => polygon(it.points()),
        _ => return None,
    };
    Some(part.blocking(blocks))
}
