//! A small yard that is made for LDtk.

use bevy::prelude::*;
use bevy_ai_director::{prelude::*, space::LevelExtent};
use bevy_ai_director_ldtk::{DirectorLdtkPlugin, write_palette};
use bevy_ecs_ldtk::{ldtk::LdtkJson, prelude::*};
use extras_harness::{Folder, Game, RADIUS, Story};
use serde_json::{Value, json};

fn yard() -> Folder {
    Folder::copied_from("assets")
}

fn edit(folder: &Folder, change: impl FnOnce(&mut Value)) {
    let mut project = folder.read("yard.ldtk").parse().unwrap();
    change(&mut project);
    std::fs::write(folder.path().join("yard.ldtk"), project.to_string()).unwrap();
}

fn game(folder: &Folder, extend: impl FnOnce(&mut App)) -> Game {
    let mut game = Game::new(
        folder.path(),
        DirectorPlugin::xy().units_per_metre(16.0),
        |app| {
            app.add_plugins((LdtkPlugin, DirectorLdtkPlugin))
                .insert_resource(LevelSelection::index(0));
            extend(app);
        },
    );
    let ldtk_handle = game.load("yard.ldtk").into();
    game.world_mut().spawn(LdtkWorldBundle {
        ldtk_handle,
        ..default()
    });
    game.wait_for(|game| !game.all::<LevelExtent>().is_empty());
    game.run(0.3);
    game
}

/// The middle of a cell, counted from the bottom left.
fn cell(x: f32, y: f32) -> Vec3 {
    Vec3::new(x + 0.5, y + 0.5, 0.0) * 16.0
}

#[test]
fn its_guard_patrols_sees_chases_round_a_wall_and_attacks() {
    Story::flat().assert_in(&mut game(&yard(), |_| {}));
}

#[test]
fn a_game_may_give_the_entities_and_cells_bundles_of_its_own() {
    #[derive(Bundle, Default, LdtkEntity, LdtkIntCell)]
    struct Looks {
        sprite: Sprite,
    }
    let register = |app: &mut App| {
        _ = app
            .register_ldtk_entity::<Looks>("AiNpc")
            .register_ldtk_int_cell::<Looks>(1)
    };
    Story::flat().assert_in(&mut game(&yard(), register));
}

#[test]
fn saving_it_reloads_it() {
    let folder = yard();
    let misspell = || {
        edit(&folder, |project| {
            project["levels"][0]["layerInstances"][0]["entityInstances"][0]["fieldInstances"][1]["__value"] =
                "gaet".into()
        })
    };
    Story::assert_reloads(
        &mut game(&folder, |_| {}),
        misspell,
        "the AiNpc at (32, 32) in Yard",
    );
}

#[test]
fn a_cell_that_the_game_changes_or_despawns_counts() {
    let mut game = game(&yard(), |_| {});
    let [changed, despawned] = [3, 4].map(|y| {
        let mut cells = game.all::<IntGridCell>().into_iter();
        cells
            .find(|&cell| *game.get::<GridCoords>(cell) == GridCoords::new(7, y))
            .unwrap()
    });
    game.world_mut()
        .entity_mut(changed)
        .insert(IntGridCell { value: 0 });
    game.world_mut().despawn(despawned);
    game.run(0.1);
    assert_eq!(
        [2.0, 3.0, 4.0, 5.0].map(|y| game.is_free(cell(7.0, y))),
        [false, true, true, false]
    );
}

#[test]
fn levels_that_touch_are_one_and_each_has_its_own_names() {
    let folder = yard();
    edit(&folder, |project| {
        let grid = &mut project["levels"][0]["layerInstances"][1];
        (grid["intGridCsv"][4 * 16], grid["intGridCsv"][4 * 16 + 15]) = (0.into(), 0.into());
        grid["__pxTotalOffsetY"] = 4.into();
        for (iid, x) in [("next", 256), ("apart", 576)] {
            let mut level = project["levels"][0].clone();
            (level["iid"], level["worldX"]) = (iid.into(), x.into());
            project["levels"][0]["__neighbours"]
                .as_array_mut()
                .unwrap()
                .push(json!({ "levelIid": iid, "dir": "e" }));
            project["levels"].as_array_mut().unwrap().push(level);
        }
    });
    let level_spawn_behavior = LevelSpawnBehavior::UseWorldTranslation {
        load_level_neighbors: true,
    };
    let mut game = game(&folder, |app| {
        _ = app.insert_resource(LdtkSettings {
            level_spawn_behavior,
            ..default()
        })
    });
    game.run(2.5);
    let [first, next, apart] = [0.0, 16.0, 36.0].map(|x| cell(x + 3.0, -5.0));
    assert!(
        game.layout().is_reachable(first, next, RADIUS)
            && !game.layout().is_reachable(next, apart, RADIUS)
    );
    assert!(game.is_free(apart));
    // The layer's offset has moved the top wall down by 4 pixels.
    assert_eq!(
        [-24.0, -26.0].map(|y| game.is_free(Vec3::new(56.0, y, 0.0))),
        [false, true]
    );
    assert_eq!(
        (
            game.all::<MemberOf>().len(),
            game.all::<bevy_ai_director::actor::Members>().len()
        ),
        (3, 3)
    );
    assert_eq!(game.faults(), [""; 0]);
}

#[test]
fn the_palette_adds_only_what_a_project_lacks() {
    let (folder, types) = (yard(), NpcTypes::default());
    let (path, shipped) = (folder.path().join("yard.ldtk"), folder.read("yard.ldtk"));
    write_palette(&path, &types).unwrap();
    assert_eq!(folder.read("yard.ldtk"), shipped);

    edit(&folder, |project| {
        project["defs"]["entities"][0]["color"] = "#123456".into();
        project["defs"]["entities"]
            .as_array_mut()
            .unwrap()
            .truncate(1);
    });
    let mut few = NpcTypes::empty();
    few.insert("2-headed hound", default()).unwrap();
    write_palette(&path, &few).unwrap();
    let [old, new] = [shipped, folder.read("yard.ldtk")]
        .map(|text| serde_json::from_str::<LdtkJson>(&text).unwrap());
    let names = |project: &LdtkJson| {
        Vec::from_iter(
            project.defs.enums[0]
                .values
                .iter()
                .map(|value| value.id.clone()),
        )
    };
    assert_eq!(
        names(&new),
        [names(&old), vec!["_2_headed_hound".into()]].concat()
    );
    assert_eq!(
        (new.defs.entities.len(), new.defs.entities[0].color),
        (13, Srgba::hex("123456").unwrap().into())
    );
    assert_eq!(new.levels, old.levels);
    let uids = new.defs.entities.iter().flat_map(|entity| {
        entity
            .field_defs
            .iter()
            .map(|field| field.uid)
            .chain([entity.uid])
    });
    assert_eq!(
        std::collections::BTreeSet::from_iter(uids.clone().filter(|&uid| uid < new.next_uid)).len(),
        uids.count()
    );

    std::fs::write(&path, "[1]").unwrap();
    assert!(
        write_palette(&path, &types)
            .unwrap_err()
            .to_string()
            .ends_with("yard.ldtk: it is not an LDtk project")
    );
}
