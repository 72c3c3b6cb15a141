//! Markers, as a level editor places them.

use bevy_ai_director::{
    actor::{Pose, SquadOf, Station, Turning},
    editor::*,
    npc_type::NpcTypeName,
    space::{Door, DoorState, LevelExtent, LevelMesh, Tags},
};

use crate::harness::*;

fn game_with(plugin: DirectorPlugin) -> Game {
    Game::extended(plugin, record::<LevelFault>)
}

fn game() -> Game {
    game_with(DirectorPlugin::xy())
}

fn faults(game: &Game) -> Vec<String> {
    game.log::<LevelFault>()
        .iter()
        .map(ToString::to_string)
        .collect()
}

fn place(game: &mut Game, class: &str, fields: &[(&str, &str)], position: Vec3) -> Entity {
    let mut object = EditorObject::new(class, EditorId::new(format!("{class} {position}"), class));
    object.fields = fields
        .iter()
        .map(|&(name, value)| (name.into(), value.into()))
        .collect();
    let entity = game.spawn(Transform::from_translation(position));
    object.apply(game.world_mut().entity_mut(entity));
    entity
}

type Part = (
    &'static str,
    &'static [(&'static str, &'static str)],
    [f32; 2],
);

const PARTS: [Part; 5] = [
    (
        "AiNpc",
        &[("kind", "fox"), ("squad", "gate"), ("station", "wall")],
        [0.0, 0.0],
    ),
    ("AiSquad", &[("name", "gate"), ("base", "fort")], [1.0, 0.0]),
    ("AiBase", &[("name", "fort")], [2.0, 0.0]),
    ("AiStop", &[("station", "wall"), ("order", "2")], [9.0, 0.0]),
    (
        "AiStop",
        &[
            ("station", "wall"),
            ("order", "1"),
            ("wait", "3"),
            ("facing", "left"),
        ],
        [0.0, 4.0],
    ),
];

#[test]
fn names_are_matched_in_any_order_of_loading_and_ids_do_not_depend_on_it() {
    let load = |order: [usize; 5], pause: f32| {
        let (mut game, mut all) = (game(), [Entity::PLACEHOLDER; 5]);
        for index in order {
            let (class, fields, [x, y]) = PARTS[index];
            all[index] = place(&mut game, class, fields, at(x, y));
            game.run(pause);
        }
        game.run(3.0);
        let [npc, squad, base, ..] = all;
        assert_eq!(
            (game.get::<MemberOf>(npc).0, game.get::<SquadOf>(squad).0),
            (squad, base)
        );
        let stops = &game.get::<Station>(npc).stops;
        assert_eq!(
            Vec::from_iter(stops.iter().map(|stop| stop.position)),
            [at(0.0, 4.0), at(9.0, 0.0)]
        );
        assert_eq!(
            (stops[0].pause.wait, stops[0].pause.facing),
            (Some(3.0), Some(Dir3::NEG_X))
        );
        assert_eq!(
            (game.get::<NpcTypeName>(npc).name(), faults(&game)),
            ("fox", vec![])
        );
        (
            [npc, squad, base].map(|entity| game.id(entity)),
            game.hash(),
        )
    };
    assert_eq!(load([0, 1, 2, 3, 4], 0.0), load([4, 3, 2, 1, 0], 0.0));
    assert_eq!(load([0, 3, 1, 4, 2], 0.25).0, load([2, 4, 1, 3, 0], 0.25).0);
}

#[test]
fn case_spacing_and_an_editors_spelling_of_a_class_do_not_count() {
    let mut game = game();
    let squad = place(&mut game, "ai_squad", &[("Name", "North Gate")], Vec3::ZERO);
    let npc = place(
        &mut game,
        "AINPC",
        &[
            ("kind", " Guard"),
            ("squad", "north_gate "),
            ("sentry", "1"),
            ("tags", "a, b,"),
        ],
        Vec3::ZERO,
    );
    game.run(3.0);
    assert_eq!(
        (game.get::<MemberOf>(npc).0, faults(&game)),
        (squad, vec![])
    );
    assert_eq!(
        (game.get::<Station>(npc).stops.len(), game.get::<Tags>(npc)),
        (1, &Tags::new(["a", "b"]))
    );
}

#[test]
fn each_mistake_is_one_fault_that_gives_the_object_and_the_nearest_name() {
    for (class, fields, fault) in [
        (
            "AiNpc",
            &[("kind", "gaurd")][..],
            r#"no NPC type is named "gaurd"; the nearest is "guard""#,
        ),
        (
            "AiNpc",
            &[("squad", "gates")],
            r#"no squad is named "gates"; the nearest is "gate""#,
        ),
        (
            "AiNpc",
            &[("station", "hall")],
            r#"no post or route is named "hall"; the nearest is "wall""#,
        ),
        (
            "AiNpc",
            &[("sqaud", "gate")],
            r#"no field is named "sqaud"; the nearest is "squad""#,
        ),
        (
            "AiNPCs",
            &[],
            r#"no class is named "AiNPCs"; the nearest is "AiNpc""#,
        ),
        (
            "AiZone",
            &[("base", "frot")],
            r#"no base is named "frot"; the nearest is "fort""#,
        ),
        ("AiZone", &[], "it names no base"),
        (
            "AiSquad",
            &[("radius", "1,5")],
            r#"in `radius`, "1,5" is not a number from 0 to 1000000, such as 1.5"#,
        ),
        (
            "AiPlace",
            &[("kind", "covr")],
            r#"in `kind`, no choice is named "covr"; the nearest is "cover""#,
        ),
        (
            "AiBase",
            &[("name", "keep"), ("link", "keep")],
            "its `link` is itself",
        ),
        ("AiDoor", &[], "it is a point, and needs a shape"),
    ] {
        let mut game = game();
        PARTS
            .iter()
            .for_each(|&(class, fields, [x, y])| _ = place(&mut game, class, fields, at(x, y)));
        place(&mut game, class, fields, at(5.0, 5.0));
        game.run(2.5);
        game.spawn(AiSquad::new("another"));
        game.run(2.5);
        assert_eq!(faults(&game), [format!("{class}: {fault}")]);
    }
}

#[test]
fn a_name_that_two_have_and_a_route_with_no_order_are_faults() {
    let mut game = game();
    for x in [1.0, 2.0, 3.0] {
        game.spawn((AiStop::new("wall", 0), Transform::from_xyz(x, x * x, 0.0)));
        game.spawn(AiSquad::new("gate"));
    }
    game.spawn((
        AiNpc::default().in_squad("gate").on_station("wall"),
        Name::new("Bob"),
    ));
    game.run(2.5);
    assert_eq!(
        faults(&game),
        [
            r#""Bob": more than one squad is named "gate""#,
            r#""Bob": two stops of its route "wall" have the order 0"#
        ]
    );
}

#[test]
fn a_type_that_comes_late_is_still_used_and_what_the_game_sets_stays() {
    let mut game = game();
    let [_, other] = ["gate", "yard"].map(|name| game.spawn(AiSquad::new(name)));
    let npc = game.spawn((AiNpc::new("ogre").in_squad("gate"), Vitals::full(7.0)));
    game.run(1.0);
    game.res_mut::<NpcTypes>()
        .insert("ogre", default())
        .unwrap();
    game.run(2.0);
    game.insert(npc, MemberOf(other));
    game.spawn(AiSquad::new("late"));
    game.run(0.1);
    assert_eq!(
        (
            game.get::<MemberOf>(npc).0,
            game.get::<Vitals>(npc).health,
            faults(&game)
        ),
        (other, 7.0, vec![])
    );
    assert_eq!(game.get::<NpcTypeName>(npc).name(), "ogre");
}

#[test]
fn an_npc_stands_on_its_marker_and_faces_as_that_does_whatever_its_figure() {
    for turning in [Turning::WithTransform, Turning::Apart] {
        let mut game = game_with(DirectorPlugin::default());
        let kind = edited(|kind: &mut NpcType| {
            (
                kind.figure.foot_offset,
                kind.figure.forward,
                kind.figure.turning,
            ) = (0.9, Some(Dir3::Z), turning);
            kind.fallback = Fallback::KeepOrder;
        });
        game.res_mut::<NpcTypes>().insert("doll", kind).unwrap();
        let level = game.spawn(Transform::from_xyz(0.0, 2.0, 0.0).with_scale(Vec3::splat(2.0)));
        let npc = game.spawn((AiNpc::new("doll"), AiFacing(Dir3::X), ChildOf(level)));
        game.run(0.1);
        let pose = game.get::<Pose>(npc);
        assert!(
            pose.position(game.res())
                .unwrap()
                .abs_diff_eq(Vec3::Y * 2.0, 1e-3)
        );
        assert!(pose.facing(game.res()).abs_diff_eq(Vec3::X, 1e-3));
        assert_eq!(
            game.get::<Transform>(npc).rotation == Quat::IDENTITY,
            turning == Turning::Apart
        );
    }
}

#[test]
fn a_door_spans_its_walls_stays_still_when_its_leaf_moves_and_goes_with_it() {
    for along in [Vec3::X, Vec3::Y] {
        let mut game = game();
        for side in [-1.0, 1.0] {
            game.wall(along * side, 1.0, 1.0);
        }
        let marker = edited(|door: &mut AiDoor| door.state = DoorState::Locked);
        let leaf = game.spawn((
            marker,
            AiShape::rectangle(Rect::from_center_size(Vec2::ZERO, Vec2::ONE)),
        ));
        game.run(0.1);
        game.teleport(leaf, at(9.0, 9.0));
        game.run(0.1);
        let (door, through) = (**game.get::<Doorway>(leaf), along.yxz());
        assert_eq!(game.get::<Door>(door).width, 1.0);
        assert!(
            !game
                .layout()
                .can_see(along * 0.3 - through, along * 0.3 + through, 1.0)
        );
        game.despawn(leaf);
        game.run(0.1);
        assert!(game.layout().can_see(-through, through, 1.0));
    }
}

#[test]
fn tiles_are_merged_and_a_changed_one_touches_only_its_chunk() {
    let (mut game, mut shapes) = (game(), TileShapes::default());
    let wall = TileShape::new([(
        Surface::Wall(default()),
        vec![Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y],
    )]);
    for cell in (-16..16).flat_map(|x| (0..3).map(move |y| IVec2::new(x, y))) {
        shapes.set(cell, &wall, cell.as_vec2());
    }
    let layer = game.spawn(shapes);
    let counts = |game: &mut Game| {
        game.tick();
        let chunks = game.get::<Children>(layer).iter();
        Vec::from_iter(chunks.map(|chunk| game.get::<Obstacle>(chunk).outlines().len()))
    };
    assert_eq!(counts(&mut game), [1, 1]);
    game.get_mut::<TileShapes>(layer).clear(IVec2::new(4, 1));
    assert_eq!(counts(&mut game), [1, 4]);
    assert_eq!(
        [3.5, 4.5].map(|x| game.layout().is_walkable(at(x, 1.5), 0.3)),
        [false, true]
    );
}

#[test]
fn npcs_keep_to_the_extents_of_levels() {
    let mut game = game_with(DirectorPlugin::xy().units_per_metre(3.0));
    for corner in [at(0.0, 0.0), at(10.0, 0.0), at(10.0, 10.0), at(-12.0, 0.0)] {
        game.spawn((
            LevelExtent::rectangle(Rect::new(0.0, 0.0, 10.0, 10.0)),
            Transform::from_translation(corner),
        ));
    }
    let npc = game.puppet(at(2.0, 8.0), EAST);
    let id = game.order(npc, Order::move_to(at(12.0, 18.0)));
    game.until(9.0, |game| {
        let at = game.position(npc);
        assert!(at.x > 10.0 || at.y < 10.0, "{at}");
        false
    });
    assert_eq!(game.outcome(id), Some(Outcome::Done));
    assert!(!game.layout().is_reachable(at(5.0, 5.0), at(-7.0, 5.0), 0.3));
}

#[test]
fn a_save_finds_what_a_level_placed_in_a_new_world() {
    let load = |before: usize| {
        let mut game = game();
        (0..before).for_each(|_| _ = game.spawn(Commander::default()));
        let all = PARTS.map(|(class, fields, [x, y])| place(&mut game, class, fields, at(x, y)));
        game.tick();
        (game, all[0])
    };
    let ((mut first, npc), (mut second, again)) = (load(0), load(3));
    first.run(3.0);
    let snapshot = Snapshot::take(first.world_mut()).unwrap();
    assert_eq!(snapshot.rebuild_actors(second.world_mut()).unwrap(), []);
    assert!(snapshot.restore(second.world_mut()).unwrap().is_whole());
    first.run(5.0);
    second.run(5.0);
    assert_eq!(
        (first.position(npc), first.hash()),
        (second.position(again), second.hash())
    );
}

#[test]
fn square_doors_side_by_side_are_the_leaves_of_one() {
    for along in [Vec3::X, Vec3::Y] {
        let mut game = game();
        for place in [-1.0, 3.0] {
            game.wall(along * place, 1.0, 1.0);
        }
        let (square, through) = (
            AiShape::rectangle(Rect::from_center_size(Vec2::ZERO, Vec2::ONE)),
            along.yxz(),
        );
        let middles = [0.0, 1.0, 2.0].map(|place| along * place);
        for middle in middles {
            game.spawn((
                AiDoor::default(),
                square.clone(),
                Transform::from_translation(middle),
            ));
        }
        game.run(0.1);
        let is_clear = |middle: Vec3| {
            game.layout().can_see(
                middle + along * 0.3 - through,
                middle + along * 0.3 + through,
                1.0,
            )
        };
        assert_eq!(middles.map(is_clear), [false; 3]);
    }
}

/// A floor of 20 by 20 m, with a crate of 1 m at (5, 5).
fn floored() -> Game {
    let mut game = game_with(DirectorPlugin::default());
    game.spawn((
        LevelMesh::cuboid(Vec3::new(20.0, 4.0, 20.0)),
        Transform::from_xyz(0.0, -2.0, 0.0),
    ));
    game.spawn((
        LevelMesh::cuboid(Vec3::ONE),
        Transform::from_xyz(5.0, 0.5, 5.0),
    ));
    game
}

#[test]
fn a_door_that_is_half_under_the_floor_still_spans_its_walls() {
    let mut game = floored();
    for z in [-2.0, 2.0] {
        game.spawn((
            LevelMesh::cuboid(Vec3::splat(2.0)),
            Transform::from_xyz(0.0, 1.0, z),
        ));
    }
    let cube = LevelMesh::cuboid(Vec3::splat(2.0));
    game.spawn((
        AiDoor::default(),
        AiShape::Solids(vec![
            cube.triangles()
                .iter()
                .flat_map(|face| face.vertices)
                .collect(),
        ]),
    ));
    game.run(0.1);
    assert!(
        !game
            .layout()
            .can_see(Vec3::new(-2.0, 0.0, 0.5), Vec3::new(2.0, 0.0, 0.5), 0.5)
    );
}

#[test]
fn an_npc_that_is_placed_where_it_cannot_walk_is_a_fault() {
    for (position, sentry, count) in [
        ([0.0; 3], false, 0),
        ([5.0, 1.0, 5.0], false, 1),
        ([5.0, 1.0, 5.0], true, 0),
        ([30.0, 0.0, 0.0], false, 1),
    ] {
        let mut game = floored();
        game.spawn((
            edited(|npc: &mut AiNpc| npc.sentry = sentry),
            Transform::from_translation(position.into()),
        ));
        game.run(5.0);
        assert_eq!(faults(&game).len(), count, "{position:?}");
    }
}

#[test]
fn an_npc_stands_on_its_marker_by_the_figure_that_an_observer_gave_it() {
    let mut game = floored();
    game.add_observer(|npc: On<Add, NpcTypeName>, mut commands: Commands| {
        commands.entity(npc.entity).insert((
            edited(|figure: &mut Figure| figure.foot_offset = 0.9),
            Mover::Game,
        ));
    });
    let npc = game.spawn(AiNpc::default());
    game.tick();
    assert_eq!(game.position(npc), Vec3::Y * 0.9);
}

#[test]
fn stops_that_were_copied_in_blender_are_one_route() {
    let mut game = game();
    for (name, x) in [("hall.002", 3.0), ("hall", 1.0), ("hall.001", 2.0)] {
        game.spawn((
            AiStop::default(),
            Name::new(name),
            Transform::from_xyz(x, 0.0, 0.0),
        ));
    }
    let npc = game.spawn(AiNpc::default().on_station("hall"));
    game.tick();
    assert!(
        game.get::<Station>(npc)
            .stops
            .iter()
            .map(|stop| stop.position.x)
            .eq([1.0, 2.0, 3.0])
    );
}

/// Loads a copy of a level with one NPC at an offset, and gives the level and the NPC.
fn load_copy(game: &mut Game, x: f32) -> [Entity; 2] {
    let level = game.spawn((NameScope, Transform::from_xyz(x, 0.0, 0.0)));
    let npc = game.spawn((AiNpc::default(), Name::new("Bob"), ChildOf(level)));
    game.tick();
    [level, npc]
}

#[test]
fn two_copies_of_a_level_have_the_same_ids_in_either_order() {
    let ids = |places: [f32; 2]| {
        let mut game = game();
        places
            .map(|x| load_copy(&mut game, x)[1])
            .map(|npc| game.id(npc))
    };
    let [far, near] = ids([40.0, 0.0]);
    assert_eq!(ids([0.0, 40.0]), [near, far]);
}

#[test]
fn a_load_puts_a_despawned_npc_back_in_its_level() {
    let mut game = game();
    let [level, npc] = load_copy(&mut game, 40.0);
    game.run(2.5);
    let (snapshot, saved) = (
        Snapshot::take(game.world_mut()).unwrap(),
        game.position(npc),
    );
    game.despawn(npc);
    game.tick();
    let again = snapshot.rebuild_actors(game.world_mut()).unwrap()[0];
    assert_eq!(
        (game.get::<ChildOf>(again).parent(), game.position(again)),
        (level, saved)
    );
}
