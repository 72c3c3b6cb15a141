//! What is walkable in a block-out.

use bevy_ai_director::space::{BakedNavMesh, BakedNavMeshError, Door, DoorState};

use super::*;

#[test]
fn a_post_anywhere_leaves_a_floor_with_a_hole() {
    for place in 0..17 * 17 {
        let [x, z] = [place % 17, place / 17].map(|half_metres| half_metres as f32 / 2.0 - 4.0);
        let mut game = on_ground(10.0);
        game.spawn(cuboid(
            [x - 0.075, 0.0, z - 0.075],
            [x + 0.075, 2.0, z + 0.075],
        ));
        game.tick();
        assert!(!game.layout().is_walkable(on(x + 0.3, z), 0.3), "{x} {z}");
        let round = way(&game, on(x - 0.6, z), on(x + 0.6, z));
        assert!(
            round.is_some_and(|metres| (1.3..1.8).contains(&metres)),
            "{x} {z}: {round:?}"
        );
    }
}

#[test]
fn a_box_on_round_numbers_makes_no_wall_beyond_itself() {
    let mut game = Game::solid();
    game.spawn(cuboid([0.0, -0.2, -10.0], [20.0, 0.0, 10.0]));
    game.spawn(cuboid([4.0, 0.0, 0.0], [6.0, 3.0, 0.2]));
    let npc = game.puppet_at(on(2.0, -2.0));
    let (outcome, trail) = run_to(&mut game, npc, on(2.0, 2.0));
    assert_eq!(outcome, DONE);
    assert_near(length(&trail), 3.9, 0.1);
}

#[test]
fn a_hut_is_entered_wherever_it_stands_and_however_large_the_ground() {
    let placements = (0..36).map(|place| (40.0, on((place % 6) as f32, (place / 6) as f32), 2.0));
    for (side, place, doorway) in
        placements.chain([40.0, 500.0, 20_000.0].map(|side| (side, on(13.0, 13.0), 1.2)))
    {
        let mut game = on_ground(side);
        hut(&mut game, Transform::from_translation(place), doorway);
        game.tick();
        let metres = way(&game, place + on(0.0, 5.0), place);
        assert_near(
            metres.unwrap_or_else(|| panic!("{side} m, at {place}")),
            5.0,
            0.01,
        );
    }
}

#[test]
fn a_doorway_is_passed_at_any_angle_by_whoever_fits_and_by_nobody_else() {
    for (doorway, radius, outcome) in [
        (0.8, 0.3, DONE),
        (0.62, 0.3, DONE),
        (1.65, 0.8, DONE),
        (0.58, 0.3, UNREACHABLE),
    ] {
        for degrees in (0..10).map(|step| step as f32 * 9.7) {
            let mut game = on_ground(40.0);
            let place = Transform::from_xyz(14.0, 0.0, 1.3)
                .with_rotation(Quat::from_rotation_y(degrees.to_radians()));
            hut(&mut game, place, doorway);
            let npc = game.puppet_at(place * on(2.0, 4.5));
            game.insert(npc, Figure::with_radius(radius));
            assert_eq!(
                run_to(&mut game, npc, place * on(-1.0, 0.0)).0,
                outcome,
                "{doorway} m at {degrees}°"
            );
        }
    }
}

#[test]
fn a_gap_between_two_corners_is_passed_by_whoever_fits() {
    for (gap, is_open) in [(0.65_f32, true), (0.55, false)] {
        let (mut flat, mut solid, apart) =
            (Game::new(), on_ground(10.0), gap / 2.0_f32.sqrt() / 2.0);
        flat.insert_resource(LevelBounds(Rect::new(-5.0, -5.0, 5.0, 5.0)));
        for side in [-1.0, 1.0] {
            let middle = side * (3.0 + apart);
            flat.wall(at(middle, middle), 6.0, 6.0);
            solid.spawn(cuboid(
                [middle - 3.0, 0.0, middle - 3.0],
                [middle + 3.0, 3.0, middle + 3.0],
            ));
        }
        flat.tick();
        solid.tick();
        assert_eq!(way(&flat, at(-2.0, 2.0), at(2.0, -2.0)).is_some(), is_open);
        assert_eq!(way(&solid, on(-2.0, 2.0), on(2.0, -2.0)).is_some(), is_open);
    }
}

#[test]
fn steps_up_to_the_climb_are_walked_and_higher_ones_are_not() {
    for (rise, tread, radius, outcome) in [
        (0.44, 0.3, 0.3, DONE),
        (0.45, 1.0, 0.3, DONE),
        (0.3, 0.2, 0.8, DONE),
        (0.47, 1.0, 0.3, UNREACHABLE),
        // Two steps with no tread between them are a wall.
        (0.4, 0.01, 0.3, UNREACHABLE),
    ] {
        for is_solid in [true, false] {
            let mut game = on_ground(40.0);
            for step in (0..8_u8).map(f32::from) {
                let (x, top) = (step * tread, (step + 1.0) * rise);
                let end = if step == 7.0 { x + 4.0 } else { x + tread };
                game.spawn(cuboid(
                    [x, if is_solid { 0.0 } else { top - 0.05 }, 1.0],
                    [end, top, 4.0],
                ));
            }
            let npc = game.puppet_at(on(-2.0, 2.5));
            game.insert(npc, Figure::with_radius(radius));
            let goal = Vec3::new(7.0 * tread + 2.0, 8.0 * rise, 2.5);
            assert_eq!(run_to(&mut game, npc, goal).0, outcome, "{rise} by {tread}");
        }
    }
}

#[test]
fn slopes_and_ceilings_are_walked_up_to_their_limits() {
    for (degrees, is_open) in [(45.0_f32, true), (48.0, false)] {
        let (mut game, top) = (on_ground(20.0), 3.0 * ops::tan(degrees.to_radians()));
        let [a, b, c, d] = [
            on(0.0, -2.0),
            on(0.0, 2.0),
            Vec3::new(3.0, top, 2.0),
            Vec3::new(3.0, top, -2.0),
        ];
        game.spawn(LevelMesh::new([
            Triangle3d::new(a, b, c),
            Triangle3d::new(a, c, d),
        ]));
        game.spawn(cuboid([3.0, 0.0, -2.0], [6.0, top, 2.0]));
        game.tick();
        assert_eq!(
            way(&game, on(-3.0, 0.0), Vec3::new(5.0, top, 0.0)).is_some(),
            is_open
        );
    }
    for (height, is_open) in [(1.8, true), (1.75, false)] {
        let mut game = on_ground(20.0);
        game.spawn(cuboid([0.0, height, -10.0], [0.1, 3.0, 10.0]));
        game.tick();
        assert_eq!(way(&game, on(-3.0, 0.0), on(3.0, 0.0)).is_some(), is_open);
    }
}

#[test]
fn a_crack_is_stepped_over_and_a_wall_with_no_thickness_is_not_walked_through() {
    for (crack, is_open) in [(0.0, true), (0.15, true), (0.4, false)] {
        let mut game = Game::solid();
        game.spawn(cuboid([10.0, -1.0, 0.0], [16.0, 0.0, 6.0]));
        game.spawn(cuboid([16.0 + crack, -1.0, 0.0], [22.0, 0.0, 6.0]));
        let npc = game.puppet_at(on(12.0, 3.0));
        assert_eq!(
            run_to(&mut game, npc, on(20.0, 3.0)).0 == DONE,
            is_open,
            "{crack}"
        );
    }
    let mut game = on_ground(20.0);
    let [a, b] = [on(1.0, -10.0), on(1.0, 10.0)];
    game.spawn(LevelMesh::new([
        Triangle3d::new(a, b, b + Vec3::Y * 2.0),
        Triangle3d::new(a, b + Vec3::Y * 2.0, a + Vec3::Y * 2.0),
    ]));
    game.tick();
    assert_eq!(way(&game, on(-3.0, 0.0), on(3.0, 0.0)), None);
}

#[test]
fn a_box_far_from_the_level_changes_nothing() {
    for far in [
        Vec3::NEG_Y * 7000.0,
        Vec3::Y * 90_000.0,
        Vec3::splat(60_000.0),
    ] {
        let mut game = on_ground(20.0);
        game.spawn((
            LevelMesh::cuboid(Vec3::splat(2.0)),
            Transform::from_translation(far),
        ));
        hut(&mut game, Transform::default(), 0.8);
        game.tick();
        assert_near(way(&game, on(0.0, 6.0), Vec3::ZERO).unwrap(), 6.0, 0.01);
    }
}

#[test]
fn the_inside_of_a_solid_is_not_walkable_and_the_inside_of_a_room_is() {
    let block = LevelMesh::cuboid(Vec3::splat(4.0));
    let triangles = || block.triangles().iter().copied();
    let bottomless = LevelMesh::new(triangles().filter(|triangle| triangle.centroid().y > -1.9));
    let room = LevelMesh::new(triangles().map(Triangle3d::reversed));
    let hollowed = LevelMesh::new(
        LevelMesh::cuboid(Vec3::splat(5.0))
            .triangles()
            .iter()
            .chain(room.triangles())
            .copied(),
    );
    for (mesh, scale, is_walkable) in [
        (&block, Vec3::ONE, false),
        (&block, Vec3::new(-1.0, 1.0, 1.0), false),
        (&block, Vec3::new(12.0, 1.0, 12.0), false),
        (&bottomless, Vec3::ONE, false),
        (&room, Vec3::ONE, true),
        (&hollowed, Vec3::ONE, true),
    ] {
        let mut game = on_ground(60.0);
        game.spawn((
            mesh.clone(),
            Transform::from_xyz(5.0, 2.0, 5.0).with_scale(scale),
        ));
        game.tick();
        assert_eq!(
            game.layout().is_walkable(on(5.0, 5.0), 0.3),
            is_walkable,
            "{scale}"
        );
    }
}

#[test]
fn an_obstacle_with_no_height_stands_on_its_own_floor() {
    for (height, storey) in [(0.0, 0), (3.0, 1), (4.4, 1), (6.0, 2)] {
        let mut game = on_ground(20.0);
        for y in [3.0, 6.0] {
            game.spawn(cuboid([-10.0, y - 0.2, -10.0], [10.0, y, 10.0]));
        }
        game.spawn((
            Obstacle::rectangle(1.0, 20.0),
            Transform::from_xyz(0.0, height, 0.0),
        ));
        game.tick();
        for floor in 0..3_u8 {
            let [from, to] = [-5.0, 5.0].map(|x| Vec3::new(x, f32::from(floor) * 3.0, 0.0));
            let passes = [
                way(&game, from, to).is_some(),
                game.layout().can_see(from, to, 1.5),
            ];
            assert_eq!(
                passes,
                [floor != storey; 2],
                "at {height}, on floor {floor}"
            );
        }
    }
}

#[test]
fn an_obstacle_with_no_height_spares_a_bridge_over_it_and_the_ground_under_a_bridge() {
    for is_on_the_bridge in [false, true] {
        let mut game = on_ground(20.0);
        game.spawn(cuboid([-10.0, 2.8, 3.0], [10.0, 3.0, 5.0]));
        let placed = Transform::from_xyz(0.0, 3.0 * f32::from(is_on_the_bridge), 0.0);
        game.spawn((Obstacle::rectangle(1.0, 20.0), placed));
        game.tick();
        let passes = [0.0, 3.0]
            .map(|y| way(&game, Vec3::new(-5.0, y, 4.0), Vec3::new(5.0, y, 4.0)).is_some());
        assert_eq!(passes, [is_on_the_bridge, !is_on_the_bridge]);
    }
}

#[test]
fn a_straight_way_over_many_tiles_has_no_corner() {
    let mut game = on_ground(200.0);
    game.tick();
    for step in (0..200_u8).map(f32::from) {
        let [from, to] =
            [0.0, 2.4].map(|turn| Vec2::from_angle(step * 0.37 + turn) * (20.0 + step * 0.35));
        let path = game
            .layout()
            .path(on(from.x, from.y), on(to.x, to.y), 0.3)
            .unwrap();
        assert_eq!(path.steps().len(), 1, "{path:?}");
    }
}

#[test]
fn a_locked_door_bars_the_way_wherever_a_tile_ends() {
    for (x, z) in [(16.0, 16.0), (15.9963, 5.0), (16.0037, 15.7), (3.0, 0.2)] {
        for turn in
            [0.5, -0.5, 0.3].map(|share| Quat::from_rotation_y(share * std::f32::consts::PI))
        {
            let mut game = on_ground(60.0);
            let sill = Transform::from_xyz(x, 0.0, z).with_rotation(turn);
            hut(&mut game, sill * Transform::from_xyz(0.0, 0.0, -2.9), 1.6);
            let door = game.spawn((Door::new(1.6).with_state(DoorState::Locked), sill));
            game.tick();
            let [outside, inside] = [2.0, -3.0].map(|z| sill * on(0.0, z));
            assert_eq!(way(&game, outside, inside), None, "{x} {z}");
            game.get_mut::<Door>(door).state = DoorState::Open;
            game.tick();
            assert_near(way(&game, outside, inside).unwrap(), 5.0, 0.01);
        }
    }
}

fn village(asset: Option<BakedNavMesh>) -> Game {
    let mut game = on_ground(64.0);
    for x in [-20.0, 0.0, 15.0] {
        hut(&mut game, Transform::from_xyz(x, 0.0, x / 2.0), 1.8);
    }
    game.spawn(asset.unwrap_or_default());
    let npc = game.puppet_at(on(-20.0, -10.0));
    assert_eq!(run_to(&mut game, npc, on(15.0, 7.5)).0, DONE);
    game
}

#[test]
fn a_game_with_a_baked_navmesh_bakes_only_what_has_changed_and_runs_the_same() {
    let baking = village(None);
    let radii = baking
        .res::<NpcTypes>()
        .iter()
        .map(|(_, kind)| kind.figure.radius);
    let file = BakedNavMesh::of(baking.layout(), radii).to_bytes();
    let mut shipped = village(Some(BakedNavMesh::from_bytes(&file).unwrap()));
    assert!(baking.layout().tiles_baked() > 0);
    assert_eq!(
        (shipped.layout().tiles_baked(), shipped.hash()),
        (0, baking.hash())
    );

    shipped.spawn(cuboid([-9.0, 0.0, 22.0], [-7.0, 2.0, 24.0]));
    shipped.run(0.5);
    assert!(!shipped.layout().is_walkable(on(-8.0, 23.0), 0.3));
    assert!((1..=7).contains(&shipped.layout().tiles_baked()));

    let refusal = |bytes: &[u8]| BakedNavMesh::from_bytes(bytes).unwrap_err();
    assert!(matches!(
        refusal(b"v 0 0 0"),
        BakedNavMeshError::NotANavMesh
    ));
    for end in [8, 15, file.len() / 2, file.len() - 1] {
        assert!(matches!(refusal(&file[..end]), BakedNavMeshError::Damaged));
    }
    let mut later = file.clone();
    later[8] += 1;
    assert_eq!(BakedNavMesh::from_bytes(&later).unwrap().tiles(), 0);
}

#[test]
fn a_navmesh_file_is_used_once_the_asset_server_has_loaded_it() {
    let folder = tempfile::tempdir().unwrap();
    let mut first = on_ground(30.0);
    first.tick();
    std::fs::write(
        folder.path().join("yard.navmesh"),
        BakedNavMesh::of(first.layout(), []).to_bytes(),
    )
    .unwrap();
    let mut game = Game::extended(DirectorPlugin::default(), |app| {
        let file_path = folder.path().to_str().unwrap().to_owned();
        app.add_plugins((
            TaskPoolPlugin::default(),
            AssetPlugin {
                file_path,
                ..default()
            },
        ));
        app.insert_resource(NpcTypes::empty()).finish();
    });
    let handle: Handle<BakedNavMesh> = game.res::<AssetServer>().load("yard.navmesh");
    while !game.res::<Assets<BakedNavMesh>>().contains(&handle) {
        assert!(!game.res::<AssetServer>().load_state(&handle).is_failed());
        game.tick();
    }
    game.spawn(cuboid([-15.0, -0.5, -15.0], [15.0, 0.0, 15.0]));
    game.tick();
    assert!(way(&game, on(-9.0, -9.0), on(9.0, 9.0)).is_some());
    assert_eq!(game.layout().tiles_baked(), 0);
}

#[test]
fn no_corner_holds_up_a_walker() {
    let mut game = on_ground(30.0);
    game.spawn(cuboid([-7.0, 0.0, -6.3], [-3.0, 2.0, 1.0]));
    for step in (0..20_u8).map(f32::from) {
        let (from, to) = (on(5.8 - step * 0.31, -3.1 + step * 0.07), on(-7.5, -4.3));
        let npc = game.puppet_at(from);
        let (outcome, trail) = run_to(&mut game, npc, to);
        assert_eq!(outcome, DONE);
        assert!(
            (trail.len() as f32 / HZ) < way(&game, from, to).unwrap() / 3.5 + 0.5,
            "from {from}"
        );
        game.despawn(npc);
    }
}
