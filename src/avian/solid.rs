//! What is particular to Avian in 3D.

use avian3d::{collision::collider::trimesh_builder::TrimeshBuilder, prelude::*};
use bevy::prelude::*;

use crate::space::LevelMesh as Part;

type Way = Dir3;

super::avian_plugin! {
    /// Connects the AI to `avian3d`. The [module's docs](super) say how. Floors need `recast` too.
    Avian3dPlugin
}

fn vector(vector: Vec3) -> Vec3 {
    vector
}

/// Gravity keeps its say over a walker.
fn steer(now: Vec3, wanted: Vec3, holds_height: bool) -> Vec3 {
    if holds_height {
        wanted
    } else {
        wanted.with_y(now.y)
    }
}

/// The collider's shape before its transform scales it.
fn part(collider: &Collider, blocks: Blocks) -> Option<Part> {
    let mesh = TrimeshBuilder::new(collider.shape().clone()).build().ok()?;
    let triangles = mesh.indices.iter().map(|corners| Triangle3d {
        vertices: corners.map(|it| mesh.vertices[it as usize]),
    });
    Some(Part::new(triangles).blocking(blocks))
}
