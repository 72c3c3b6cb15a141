//! Times a level of 512 by 512 cells: how soon it is ready, and what a changed cell costs. Run it with `--release`.

use bevy::prelude::*;
use bevy_ai_director::{prelude::*, space::LevelExtent};
use bevy_ai_director_ldtk::DirectorLdtkPlugin;
use bevy_ecs_ldtk::prelude::*;
use extras_harness::{Folder, Game, LARGE_SIDE, is_large_wall};
use serde_json::{Value, json};

fn main() -> std::io::Result<()> {
    let folder = Folder::copied_from(concat!(env!("CARGO_MANIFEST_DIR"), "/assets"));
    let mut project: Value = folder.read("yard.ldtk").parse()?;
    let level = &mut project["levels"][0];
    let mut layer = level["layerInstances"][1].take();
    let cells = (0..LARGE_SIDE)
        .rev()
        .flat_map(|y| (0..LARGE_SIDE).map(move |x| u8::from(is_large_wall(x, y))));
    (layer["__cWid"], layer["__cHei"], layer["intGridCsv"]) =
        (LARGE_SIDE.into(), LARGE_SIDE.into(), cells.collect());
    (level["pxWid"], level["pxHei"], level["layerInstances"]) = (
        (LARGE_SIDE * 16).into(),
        (LARGE_SIDE * 16).into(),
        json!([layer]),
    );
    std::fs::write(folder.path().join("large.ldtk"), project.to_string())?;
    let mut game = Game::new(
        folder.path(),
        DirectorPlugin::xy().units_per_metre(16.0),
        |app| {
            app.add_plugins((LdtkPlugin, DirectorLdtkPlugin))
                .insert_resource(LevelSelection::index(0));
        },
    );
    let ldtk_handle = game.load("large.ldtk").into();
    game.world_mut().spawn(LdtkWorldBundle {
        ldtk_handle,
        ..default()
    });
    game.report_times(
        |game| !game.all::<LevelExtent>().is_empty(),
        |game, cell| {
            let mut cells = game.all::<IntGridCell>().into_iter();
            let wall = cells
                .find(|&wall| IVec2::from(*game.get::<GridCoords>(wall)) == cell.as_ivec2())
                .expect("a wall");
            game.world_mut()
                .entity_mut(wall)
                .insert(IntGridCell { value: 0 });
        },
    );
    Ok(())
}
