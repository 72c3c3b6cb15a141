//! Levels made in [Blender](https://www.blender.org), for `bevy_ai_director`. The manual's page on level editors has the rest.
//!
//! Add [`DirectorBlenderPlugin`], and put [`BlenderLevel`] beside a glTF scene's `WorldAssetRoot`. Its meshes are then
//! the level. The markers are reflected components, so `bevy_skein` offers them in Blender as it does the game's own.

mod meshes;

use bevy::prelude::*;
use bevy_ai_director::{
    editor::{AiNpc, NameScope},
    npc_type::NpcTypes,
};

/// Makes each scene with a [`BlenderLevel`] part of the AI's level.
#[derive(Clone, Copy, Debug, Default)]
pub struct DirectorBlenderPlugin;

impl Plugin for DirectorBlenderPlugin {
    fn build(&self, app: &mut App) {
        app.register_type::<BlenderLevel>().add_systems(
            PreUpdate,
            (meshes::make_level_meshes, meshes::shape_doors_and_areas),
        );
    }
}

/// Says that the scene at this entity is a level, and what its walls and floors are.
#[derive(Component, Reflect, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Component, Default)]
#[require(NameScope)]
#[non_exhaustive]
pub enum BlenderLevel {
    /// Every mesh, except those of actors and of markers. An `AiWall` says what an object and its children stop.
    #[default]
    Meshes,
    /// Its colliders, by way of the plugin for Avian or Rapier, and the meshes of objects that have an `AiWall`.
    Colliders,
}

/// An `AiNpc` for each type, with the type's name. Give each to Skein's `insert_skein_preset`, and Blender lists them.
pub fn presets(types: &NpcTypes) -> impl Iterator<Item = (&str, AiNpc)> {
    types.iter().map(|(name, _)| (name, AiNpc::new(name)))
}
