//! What is particular to Avian in 2D.

use std::f32::consts::TAU;

use avian2d::prelude::*;
use bevy::prelude::*;

use crate::space::Obstacle as Part;

type Way = Dir2;

super::avian_plugin! {
    /// Connects the AI to `avian2d`, for a game seen from above. The [module's docs](super) say how.
    ///
    /// NPCs plan around convex shapes. Give any other an `Obstacle` of its own.
    Avian2dPlugin
}

fn vector(vector: Vec3) -> Vec2 {
    vector.xy()
}

fn steer(_now: Vec2, wanted: Vec2, _holds_height: bool) -> Vec2 {
    wanted
}

/// The collider's shape before its transform scales it, if it is convex.
fn part(collider: &Collider, blocks: Blocks) -> Option<Part> {
    const SIDES: u8 = 32;
    let shape = collider.shape().as_support_map()?;
    let ways =
        (0..SIDES).map(|side| Vec2::from_angle((f32::from(side) + 0.5) / f32::from(SIDES) * TAU));
    let mut corners: Vec<_> = ways.map(|way| shape.local_support_point(way)).collect();
    corners.dedup();
    Some(Part::polygon(corners).blocking(blocks))
}
