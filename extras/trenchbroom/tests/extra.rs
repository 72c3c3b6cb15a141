//! A small yard that is made for TrenchBroom.

use bevy::prelude::*;
use bevy_ai_director::{actor::Pose, avian::Avian3dPlugin, prelude::*};
use bevy_ai_director_trenchbroom::DirectorTrenchBroomPlugin;
use bevy_trenchbroom::{config::WriteTrenchBroomConfigOnStartPlugin, fgd::write_fgd, prelude::*};
use extras_harness::{Folder, Game, Story};

fn game_with(
    folder: &Folder,
    placed: Transform,
    config: TrenchBroomConfig,
    extend: impl FnOnce(&mut App),
) -> Game {
    let mut game = Game::new(folder.path(), DirectorPlugin::default(), |app| {
        app.add_plugins(
            TrenchBroomPlugins(config.scale(32.0).no_bsp_lighting(true))
                .build()
                .disable::<WriteTrenchBroomConfigOnStartPlugin>(),
        );
        extend(app);
    });
    let scene = WorldAssetRoot(game.load("yard.map#Scene"));
    game.world_mut().spawn((scene, placed));
    game.wait_for(|game| !game.all::<Brain>().is_empty());
    game
}

fn game(folder: &Folder, placed: Transform) -> Game {
    game_with(folder, placed, default(), |app| {
        _ = app.add_plugins(DirectorTrenchBroomPlugin::default())
    })
}

#[test]
fn its_guard_patrols_sees_chases_upstairs_and_attacks() {
    let folder = Folder::copied_from("assets");
    let placed = Transform::from_xyz(50.0, 3.0, 0.0).with_rotation(Quat::from_rotation_y(0.7));
    let mut game = game(&folder, placed);
    let guard = game.only::<Brain>();
    assert!(
        game.get::<Pose>(guard)
            .facing(&default())
            .abs_diff_eq(*placed.right(), 0.01)
    );
    Story::solid(placed).assert_in(&mut game);
}

#[test]
fn it_does_so_among_colliders_too() {
    let folder = Folder::copied_from("assets");
    let config = TrenchBroomConfig::default()
        .default_solid_scene_hooks(|| SceneHooks::new().convex_collider());
    let mut game = game_with(&folder, default(), config, |app| {
        let physics = (avian3d::PhysicsPlugins::default(), Avian3dPlugin::default());
        app.add_plugins((physics, DirectorTrenchBroomPlugin::from_colliders()));
    });
    Story::solid(default()).assert_in(&mut game);
}

#[test]
fn saving_it_reloads_it() {
    let folder = Folder::copied_from("assets");
    let misspell = || folder.replace("yard.map", r#""squad" "gate""#, r#""squad" "gaet""#);
    Story::assert_reloads(
        &mut game(&folder, default()),
        misspell,
        "the ai_npc at (-80 -80 0) in yard.map",
    );
}

#[test]
fn a_brush_is_what_its_texture_and_its_class_say() {
    for (class, texture, is_in_the_way, is_opaque) in [
        ("func_group", "stone", true, true),
        ("func_group", "clip", true, false),
        ("func_group", "*water1", true, false),
        ("func_group", "trigger", false, false),
        ("ai_wall", "stone", true, true),
        ("func_illusionary", "stone", false, false),
    ] {
        let folder = Folder::copied_from("assets");
        let yard = folder.read("yard.map");
        let (rest, door) = yard.split_once(r#""classname" "ai_door""#).unwrap();
        let (door, _) = door.split_once("}\n}").unwrap();
        let map = format!(
            "{rest}\"classname\" \"{class}\"\n\"angle\" \"90\"{}}}\n}}\n",
            door.replace("stone", texture)
        );
        std::fs::write(folder.path().join("yard.map"), map).unwrap();
        let mut game = game(&folder, default());
        game.run(0.6);
        let middle = Vec3::new(11.5, 0.0, 2.5);
        assert_eq!(game.is_free(middle), !is_in_the_way, "{class} of {texture}");
        assert_eq!(
            game.layout()
                .can_see(middle - Vec3::X, middle + Vec3::X, 1.0),
            !is_opaque,
            "{class} of {texture}"
        );
    }
}

#[test]
fn the_games_fgd_has_each_class_and_the_npc_types() {
    let folder = Folder::copied_from("assets");
    let mut game = game(&folder, default());
    game.world_mut()
        .resource_mut::<NpcTypes>()
        .insert("big \"Al\"", default())
        .unwrap();
    game.update();
    let fgd = write_fgd(&game.world().resource::<AppTypeRegistry>().read());
    assert_eq!(fgd.matches(" = ai_").count(), 12);
    for line in [
        r#"kind(choices) : "kind""#,
        r#""guard" : "guard""#,
        r#""big 'Al'" : "big 'Al'""#,
        "@SolidClass color(0 153 219) = ai_door",
    ] {
        assert!(fgd.contains(line), "{line} is not in {fgd}");
    }
}
