//! Walks an NPC between 100 random pairs of points in a level: `cargo run --example walk_trenchbroom -- ASSETS LEVEL`.

use std::process::ExitCode;

use bevy::prelude::*;
use bevy_ai_director::{prelude::*, space::LevelMesh};
use bevy_ai_director_trenchbroom::DirectorTrenchBroomPlugin;
use bevy_trenchbroom::{config::WriteTrenchBroomConfigOnStartPlugin, prelude::*};
use extras_harness::{Game, arguments};

fn main() -> ExitCode {
    let (assets, level, units) = arguments();
    let mut game = Game::new(
        &assets,
        DirectorPlugin::default().units_per_metre(units),
        |app| {
            let plugins = TrenchBroomPlugins(
                TrenchBroomConfig::new("walk")
                    .suppress_invalid_entity_definitions(true)
                    .no_bsp_lighting(true),
            );
            app.add_plugins(
                plugins
                    .build()
                    .disable::<WriteTrenchBroomConfigOnStartPlugin>(),
            )
            .add_plugins(DirectorTrenchBroomPlugin::default());
        },
    );
    let scene = WorldAssetRoot(game.load(&format!("{level}#Scene")));
    game.world_mut().spawn(scene);
    game.wait_for(|game| !game.all::<LevelMesh>().is_empty());
    game.report_walks()
}
