//! Walks an NPC between 100 random pairs of points in a level: `cargo run --example walk_blender -- ASSETS LEVEL UNITS_PER_METRE`.

use std::process::ExitCode;

use bevy::prelude::*;
use bevy_ai_director::{prelude::*, space::LevelMesh};
use bevy_ai_director_blender::{BlenderLevel, DirectorBlenderPlugin};
use extras_harness::{Game, arguments};

fn main() -> ExitCode {
    let (assets, level, units) = arguments();
    let mut game = Game::new(
        &assets,
        DirectorPlugin::default().units_per_metre(units),
        |app| {
            app.add_plugins((
                bevy_skein::SkeinPlugin { handle_brp: false },
                DirectorBlenderPlugin,
            ));
        },
    );
    let scene = WorldAssetRoot(game.load(&format!("{level}#Scene0")));
    game.world_mut().spawn((scene, BlenderLevel::Meshes));
    game.wait_for(|game| !game.all::<LevelMesh>().is_empty());
    game.report_walks()
}
