//! A small yard that is made for Tiled.

use bevy::prelude::*;
use bevy_ai_director::{actor::Pose, prelude::*, space::LevelExtent};
use bevy_ai_director_tiled::{DirectorTiledPlugin, write_palette};
use bevy_ecs_tiled::prelude::*;
use extras_harness::{Folder, Game, Story};
use serde_json::{Value, json};

fn game(folder: &Folder, map: &str) -> Game {
    let mut game = Game::new(
        folder.path(),
        DirectorPlugin::xy().units_per_metre(16.0),
        |app| {
            app.add_plugins((TiledPlugin::default(), DirectorTiledPlugin));
        },
    );
    let map = TiledMap(game.load(map));
    game.world_mut().spawn((map, TilemapAnchor::BottomLeft));
    game.wait_for(|game| !game.all::<LevelExtent>().is_empty());
    game
}

/// A map of 4 by 4 cells with these layers, one tick after it has loaded.
fn with_layers(orientation: &str, layers: &str) -> Game {
    let folder = Folder::copied_from("assets");
    let map = format!(
        r#"<map version="1.10" orientation="{orientation}" width="4" height="4" tilewidth="16" tileheight="16">
        <tileset firstgid="1" source="tiles.tsx"/>{layers}</map>"#
    );
    std::fs::write(folder.path().join("map.tmx"), map).unwrap();
    game(&folder, "map.tmx")
}

/// A layer whose only tile is the second of the second row.
fn one_tile(attributes: &str, gid: u32) -> String {
    format!(
        r#"<layer id="1" width="4" height="4" {attributes}><data encoding="csv">0,0,0,0,0,{gid},0,0,0,0,0,0,0,0,0,0</data></layer>"#
    )
}

fn is_blocked(game: &Game, x: f32, y: f32) -> bool {
    !game.layout().is_walkable(Vec3::new(x, y, 0.0), 0.01)
}

#[test]
fn its_guard_patrols_sees_chases_round_a_wall_and_attacks() {
    let folder = Folder::copied_from("assets");
    Story::flat().assert_in(&mut game(&folder, "yard.tmx"));
}

#[test]
fn saving_it_reloads_it() {
    let folder = Folder::copied_from("assets");
    let misspell = || folder.replace("yard.tmx", r#"value="gate""#, r#"value="gaet""#);
    Story::assert_reloads(
        &mut game(&folder, "yard.tmx"),
        misspell,
        r#""Sentry", object 1 of yard.tmx"#,
    );
}

#[test]
fn a_collision_shape_is_flipped_and_rotated_with_its_tile() {
    const H: u32 = 1 << 31;
    const V: u32 = 1 << 30;
    const D: u32 = 1 << 29;
    // The shape is 8 by 4 pixels, at the top left. Each spot is in the half of it that is further from that corner.
    let spots = [
        (0, [6, 2]),
        (H, [10, 2]),
        (V, [6, 14]),
        (H | V, [10, 14]),
        (D, [2, 6]),
        (D | H, [14, 6]),
        (D | V, [2, 10]),
        (D | H | V, [14, 10]),
    ];
    for (flips, _) in spots {
        let game = with_layers(
            "orthogonal",
            &one_tile(r#"name="Decor" offsetx="3" offsety="5""#, 4 | flips),
        );
        for (other, [x, y]) in spots {
            assert_eq!(
                is_blocked(&game, 19.0 + x as f32, 43.0 - y as f32),
                other == flips,
                "{flips:x} at {x}, {y}"
            );
        }
    }
}

#[test]
fn a_layer_says_what_its_plain_tiles_and_objects_are() {
    for (attributes, is_in_the_way, is_opaque) in [
        (r#"name="Decor""#, false, false),
        (r#"name="Collisions" visible="0""#, true, true),
        (r#"name="Decor" class="AiWall""#, true, true),
        (r#"name="Fences""#, true, false),
        (r#"name="Walls" parallaxx="0.5""#, false, false),
    ] {
        let objects = format!(
            r#"<objectgroup id="1" {attributes}><object id="1" x="16" y="16" width="16" height="16"/></objectgroup>"#
        );
        let group = format!(r#"<group id="2" {attributes}>{}</group>"#, one_tile("", 1));
        for layer in [one_tile(attributes, 1), objects, group] {
            let game = with_layers("orthogonal", &layer);
            assert_eq!(is_blocked(&game, 24.0, 40.0), is_in_the_way, "{layer}");
            assert_eq!(
                game.layout()
                    .can_see(Vec3::new(8.0, 40.0, 0.0), Vec3::new(56.0, 40.0, 0.0), 1.0),
                !is_opaque,
                "{layer}"
            );
        }
    }
}

#[test]
fn an_isometric_map_is_a_diamond_of_diamonds() {
    let game = with_layers("isometric", &one_tile("", 2));
    let spots = [
        [32.0, 40.0],
        [38.0, 46.0],
        [32.0, 4.0],
        [6.0, 6.0],
        [58.0, 58.0],
    ];
    assert_eq!(
        spots.map(|[x, y]| is_blocked(&game, x, y)),
        [true, false, false, true, true]
    );
}

#[test]
fn a_tile_that_is_an_object_has_its_shape_or_is_a_marker_at_its_middle() {
    let mut game = with_layers(
        "orthogonal",
        r#"<objectgroup id="1"><object id="1" gid="2147483652" x="0" y="32" width="32" height="32"/>
        <object id="2" gid="4" type="AiNpc" x="32" y="64" width="16" height="16" rotation="-90"/></objectgroup>"#,
    );
    assert_eq!(
        [[28.0, 58.0], [4.0, 58.0]].map(|[x, y]| is_blocked(&game, x, y)),
        [true, false]
    );
    let npc = game.only::<Brain>();
    assert!(
        game.feet(npc).abs_diff_eq(Vec3::new(24.0, 8.0, 0.0), 0.1),
        "{}",
        game.feet(npc)
    );
    assert!(
        game.get::<Pose>(npc)
            .facing(&game.layout().axes())
            .abs_diff_eq(Vec3::NEG_X, 0.01)
    );
}

#[test]
fn a_tile_that_the_game_changes_or_despawns_counts() {
    let mut game = with_layers("orthogonal", &one_tile("", 1));
    let tile = game.only::<TilePos>();
    game.world_mut()
        .entity_mut(tile)
        .insert(TileTextureIndex(1));
    game.update();
    assert!(is_blocked(&game, 24.0, 40.0));
    game.world_mut().despawn(tile);
    game.update();
    assert!(!is_blocked(&game, 24.0, 40.0));
}

#[test]
fn the_palette_keeps_what_a_project_has_and_follows_the_npc_types() {
    let folder = Folder::copied_from("assets");
    let (path, own) = (
        folder.path().join("game.tiled-project"),
        json!({ "id": 7, "name": "Chest", "type": "class" }),
    );
    std::fs::write(
        &path,
        json!({ "folders": ["maps"], "propertyTypes": [own] }).to_string(),
    )
    .unwrap();
    let mut types = NpcTypes::empty();
    for name in ["hound", "ogre"] {
        types.insert(name, default()).unwrap();
        write_palette(&path, &types).unwrap();
    }
    let project: Value = folder.read("game.tiled-project").parse().unwrap();
    let all = project["propertyTypes"].as_array().unwrap();
    assert_eq!((&all[0], &project["folders"]), (&own, &json!(["maps"])));
    assert_eq!(
        (&all[1]["name"], &all[1]["values"]),
        (&json!("AiNpcType"), &json!(["hound", "ogre"]))
    );
    assert!(
        all.iter()
            .map(|each| each["id"].as_u64().unwrap())
            .eq(7..26)
    );
    let npc = all.iter().find(|each| each["name"] == "AiNpc").unwrap();
    assert_eq!(
        npc["members"][0],
        json!({ "name": "kind", "propertyType": "AiNpcType", "type": "string", "value": "guard" })
    );
}

#[test]
fn a_collision_shape_is_a_wall_in_a_layer_of_floor_or_swamp() {
    for (attributes, is_a_wall) in [
        (r#"name="Floor""#, true),
        (r#"name="Swamp""#, true),
        (r#"name="Bushes""#, false),
    ] {
        assert_eq!(
            is_blocked(
                &with_layers("orthogonal", &one_tile(attributes, 4)),
                20.0,
                46.0
            ),
            is_a_wall,
            "{attributes}"
        );
    }
}
