//! Levels made in [TrenchBroom](https://trenchbroom.github.io), for `bevy_ai_director`. The manual's page on level
//! editors has the rest.
//!
//! Add [`DirectorTrenchBroomPlugin`] after `TrenchBroomPlugins`. The world's brushes are then the level, and the game's
//! FGD has a class for each marker, such as `ai_npc`.

mod brushes;
mod classes;
mod polyhedron;

use bevy::prelude::*;

/// Makes every `.map` that is spawned part of the AI's level, and with the `bsp` feature every `.bsp`.
#[derive(Resource, Clone, Copy, Debug, Default)]
pub struct DirectorTrenchBroomPlugin {
    has_colliders: bool,
}

impl DirectorTrenchBroomPlugin {
    /// Leaves walls and floors to the plugin for Avian or Rapier, in a game whose brushes have colliders.
    pub fn from_colliders() -> Self {
        Self {
            has_colliders: true,
        }
    }
}

impl Plugin for DirectorTrenchBroomPlugin {
    fn build(&self, app: &mut App) {
        app.insert_resource(*self)
            .add_plugins(classes::plugin)
            .add_systems(
                PreUpdate,
                (classes::mark_objects, brushes::read_brushes).chain(),
            );
    }
}
