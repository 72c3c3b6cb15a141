//! Walks an NPC between 100 random pairs of points in a level: `cargo run --example walk_tiled -- ASSETS LEVEL UNITS_PER_METRE`.

use std::process::ExitCode;

use bevy_ai_director::{prelude::*, space::LevelExtent};
use bevy_ai_director_tiled::DirectorTiledPlugin;
use bevy_ecs_tiled::prelude::*;
use extras_harness::{Game, arguments};

fn main() -> ExitCode {
    let (assets, level, units) = arguments();
    let mut game = Game::new(
        &assets,
        DirectorPlugin::xy().units_per_metre(units),
        |app| {
            app.add_plugins((TiledPlugin::default(), DirectorTiledPlugin));
        },
    );
    // With no camera, `bevy_ecs_tiled` repeats an image layer without end.
    game.world_mut().spawn(bevy::camera::Camera2d);
    if level.ends_with(".world") {
        let world = TiledWorld(game.load(&level));
        game.world_mut().spawn((world, TilemapAnchor::TopLeft));
    } else {
        let map = TiledMap(game.load(&level));
        game.world_mut().spawn((map, TilemapAnchor::TopLeft));
    }
    game.wait_for(|game| !game.all::<LevelExtent>().is_empty());
    game.report_walks()
}
