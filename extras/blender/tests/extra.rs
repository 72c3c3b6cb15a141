//! A small yard that is exported from Blender, with its components as Skein writes them. Its stairs are mirrored.

use avian3d::prelude::*;
use bevy::prelude::*;
use bevy_ai_director::{avian::Avian3dPlugin, editor::AiNpc, prelude::*, space::LevelMesh};
use bevy_ai_director_blender::{BlenderLevel, DirectorBlenderPlugin, presets};
use bevy_skein::SkeinPlugin;
use extras_harness::{Folder, Game, Story};

fn game_with(folder: &Folder, root: impl Bundle, extend: impl FnOnce(&mut App)) -> Game {
    let mut game = Game::new(folder.path(), DirectorPlugin::default(), |app| {
        extend(app.add_plugins((SkeinPlugin { handle_brp: false }, DirectorBlenderPlugin)));
    });
    let scene = WorldAssetRoot(game.load("yard.gltf#Scene0"));
    game.world_mut().spawn((scene, root));
    game.wait_for(|game| !game.all::<Brain>().is_empty());
    game
}

#[test]
fn its_guard_patrols_sees_chases_upstairs_and_attacks_however_the_scene_is_placed() {
    let turned = Transform::from_xyz(50.0, 3.0, 0.0).with_rotation(Quat::from_rotation_y(0.7));
    for placed in [
        Transform::IDENTITY,
        turned.with_scale(Vec3::new(-1.2, 1.0, 1.2)),
    ] {
        let folder = Folder::copied_from("assets");
        Story::solid(placed).assert_in(&mut game_with(
            &folder,
            (BlenderLevel::Meshes, placed),
            |_| {},
        ));
    }
}

#[test]
fn it_does_so_among_colliders_too() {
    let folder = Folder::copied_from("assets");
    let colliders = ColliderConstructorHierarchy::new(ColliderConstructor::ConvexHullFromMesh);
    let mut game = game_with(
        &folder,
        (BlenderLevel::Colliders, RigidBody::Static, colliders),
        |app| {
            app.add_plugins((PhysicsPlugins::default(), Avian3dPlugin::default()));
        },
    );
    Story::solid(default()).assert_in(&mut game);
    assert!(
        game.all::<LevelMesh>()
            .into_iter()
            .all(|part| game.world().entity(part).contains::<Collider>())
    );
}

#[test]
fn saving_it_reloads_it() {
    let folder = Folder::copied_from("assets");
    let misspell = || folder.replace("yard.gltf", r#""squad": "gate""#, r#""squad": "gaet""#);
    Story::assert_reloads(
        &mut game_with(&folder, BlenderLevel::Meshes, |_| {}),
        misspell,
        r#""Sentry""#,
    );
}

#[test]
fn a_scene_that_is_not_marked_as_a_level_has_no_walls() {
    let folder = Folder::copied_from("assets");
    assert_eq!(game_with(&folder, (), |_| {}).all::<LevelMesh>(), []);
}

#[test]
fn a_wall_marker_says_what_an_object_and_its_children_stop() {
    let folder = Folder::copied_from("assets");
    let marker = r#""extras": {"skein": [{"bevy_ai_director::editor::AiWall": {"blocks": "Nothing"}}]}, "name": "Stairs""#;
    folder.replace("yard.gltf", r#""name": "Stairs""#, marker);
    assert!(game_with(&folder, BlenderLevel::Meshes, |_| {}).is_free(Vec3::new(8.0, 0.0, 10.0)));
}

#[test]
fn there_is_a_preset_for_each_type() {
    let mut types = NpcTypes::empty();
    types.insert("hound", default()).unwrap();
    assert_eq!(
        Vec::from_iter(presets(&types)),
        [("hound", AiNpc::new("hound"))]
    );
}
