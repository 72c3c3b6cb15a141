//! Walks an NPC between 100 random pairs of points in a level: `cargo run --example walk_ldtk -- ASSETS LEVEL UNITS_PER_METRE`.

use std::process::ExitCode;

use bevy::prelude::*;
use bevy_ai_director::{prelude::*, space::LevelExtent};
use bevy_ai_director_ldtk::DirectorLdtkPlugin;
use bevy_ecs_ldtk::{ldtk::WorldLayout, prelude::*};
use extras_harness::{Game, arguments};

fn main() -> ExitCode {
    let (assets, level, units) = arguments();
    let mut game = Game::new(
        &assets,
        DirectorPlugin::xy().units_per_metre(units),
        |app| {
            let level_spawn_behavior = LevelSpawnBehavior::UseWorldTranslation {
                load_level_neighbors: false,
            };
            app.add_plugins((LdtkPlugin, DirectorLdtkPlugin))
                .insert_resource(LdtkSettings {
                    level_spawn_behavior,
                    ..default()
                });
        },
    );
    let project: Handle<LdtkProject> = game.load(&level);
    game.wait_for(|game| {
        game.world()
            .resource::<Assets<LdtkProject>>()
            .contains(&project)
    });
    let data = game
        .world()
        .resource::<Assets<LdtkProject>>()
        .get(&project)
        .expect("a project")
        .json_data();
    // The levels of a linear world, and those at other depths, would lie on top of each other.
    let is_laid_out = matches!(
        data.world_layout,
        Some(WorldLayout::Free | WorldLayout::GridVania)
    );
    let levels = data
        .levels
        .iter()
        .filter(|level| level.world_depth == 0)
        .take(if is_laid_out { usize::MAX } else { 1 });
    let level_set = LevelSet::from_iids(levels.map(|level| level.iid.clone()));
    game.world_mut().spawn(LdtkWorldBundle {
        ldtk_handle: project.into(),
        level_set,
        ..default()
    });
    game.wait_for(|game| !game.all::<LevelExtent>().is_empty());
    game.report_walks()
}
