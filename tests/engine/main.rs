//! The tests that need more of Bevy, Avian, Rapier or big-brain:
//! `cargo test --all-features --features bevy/bevy_world_serialization --test engine`.

#[allow(dead_code, unused_imports)]
#[path = "../it/harness.rs"]
mod harness;
mod outpost;
mod physics;
mod thinker;
mod watcher;
mod workbench;
mod worlds;

use bevy::{mesh::MeshPlugin, prelude::*, world_serialization::WorldSerializationPlugin};

/// Adds what `avian3d` needs once another package has turned on its colliders from meshes.
fn add_meshes(app: &mut App) {
    app.add_plugins((AssetPlugin::default(), MeshPlugin, WorldSerializationPlugin));
}
