//! Times a map of 512 by 512 tiles: how soon it is ready, and what a changed tile costs. Run it with `--release`.

use bevy::prelude::*;
use bevy_ai_director::{prelude::*, space::LevelExtent};
use bevy_ai_director_tiled::DirectorTiledPlugin;
use bevy_ecs_tiled::prelude::*;
use extras_harness::{Folder, Game, LARGE_SIDE, is_large_wall};

fn main() -> std::io::Result<()> {
    let folder = Folder::copied_from(concat!(env!("CARGO_MANIFEST_DIR"), "/assets"));
    let cells = (0..LARGE_SIDE)
        .rev()
        .flat_map(|y| (0..LARGE_SIDE).map(move |x| if is_large_wall(x, y) { "2" } else { "1" }));
    let (size, cells) = (
        format!(r#"width="{LARGE_SIDE}" height="{LARGE_SIDE}""#),
        Vec::from_iter(cells).join(","),
    );
    let map = format!(
        r#"<map version="1.10" orientation="orthogonal" {size} tilewidth="16" tileheight="16">
        <tileset firstgid="1" source="tiles.tsx"/><layer id="1" {size}><data encoding="csv">{cells}</data></layer></map>"#
    );
    std::fs::write(folder.path().join("large.tmx"), map)?;
    let mut game = Game::new(
        folder.path(),
        DirectorPlugin::xy().units_per_metre(16.0),
        |app| {
            app.add_plugins((TiledPlugin::default(), DirectorTiledPlugin));
        },
    );
    let map = TiledMap(game.load("large.tmx"));
    game.world_mut().spawn((map, TilemapAnchor::BottomLeft));
    game.report_times(
        |game| !game.all::<LevelExtent>().is_empty(),
        |game, cell| {
            let tilemap = game.only::<TileStorage>();
            let tile = game
                .get::<TileStorage>(tilemap)
                .get(&cell.into())
                .expect("a tile");
            game.world_mut()
                .entity_mut(tile)
                .insert(TileTextureIndex(0));
        },
    );
    Ok(())
}
