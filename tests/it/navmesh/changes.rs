//! Navmesh rebuilds and replanning: levels that change under the NPCs, and NPCs that are moved.

use bevy::ecs::entity_disabling::Disabled;
use bevy_ai_director::brain::{Impulse, Route, Travel};

use super::*;

/// How many paths have been asked for.
#[derive(Resource, Default)]
struct Asked(usize);

/// Leaves nothing to bake ahead, so that what a change costs can be counted.
fn settle(game: &mut Game) -> u64 {
    game.insert_resource(NpcTypes::empty());
    game.tick();
    game.layout().bake_now(0.3);
    game.layout().tiles_baked()
}

#[test]
fn an_order_just_after_one_level_replaces_another_waits_for_the_mesh() {
    // The second has a piece in common with the first, so it takes effect late.
    for keeps_a_piece in [false, true] {
        for ticks in [0, 1, 5, 15] {
            let mut game = Game::solid();
            let old = game.spawn(cuboid([-10.0, -1.0, -10.0], [10.0, 0.0, 10.0]));
            let piece = game.spawn(cuboid([-40.0, -1.0, 0.0], [-35.0, 0.0, 5.0]));
            game.run(1.0);
            game.despawn(old);
            if !keeps_a_piece {
                game.despawn(piece);
            }
            game.spawn(cuboid([100.0, 4.0, 100.0], [180.0, 5.0, 180.0]));
            (0..ticks).for_each(|_| game.tick());
            let (npc, goal) = (
                game.puppet_at(Vec3::new(110.0, 5.0, 110.0)),
                Vec3::new(120.0, 5.0, 110.0),
            );
            assert_eq!(run_to(&mut game, npc, goal).0, DONE, "after {ticks} ticks");
        }
    }
}

#[test]
fn an_order_with_no_way_still_fails_while_the_level_keeps_changing() {
    let mut game = on_ground(40.0);
    hut(&mut game, Transform::default(), 0.1);
    let (slider, npc) = (
        game.spawn(cuboid([9.0, 0.0, 9.0], [10.0, 1.0, 10.0])),
        game.puppet_at(on(0.0, 8.0)),
    );
    game.tick();
    let id = game.order(npc, Order::move_to(Vec3::ZERO));
    game.until(1.3, |game| {
        game.get_mut::<Transform>(slider).translation.x += 0.01;
        game.outcome(id).is_some()
    });
    assert_eq!(game.outcome(id), UNREACHABLE);
}

#[test]
fn one_that_is_teleported_or_thrown_plans_again() {
    for is_thrown in [false, true] {
        let mut game = Game::new();
        game.wall(at(0.0, 0.0), 1.0, 80.0);
        let (npc, goal) = (game.puppet(at(-5.0, 1.0), EAST), at(5.0, 0.0));
        let id = game.order(npc, Order::move_to(goal).at(Gait::Run));
        game.run(0.5);
        if is_thrown {
            game.send(Impulse::new(npc, Vec3::NEG_Y * 35.0));
            game.run(2.2);
        } else {
            game.teleport(npc, at(5.0, -12.0));
        }
        let (best, mut trail) = (way(&game, game.position(npc), goal).unwrap(), Vec::new());
        game.until(60.0, |game| {
            trail.push(game.position(npc));
            game.outcome(id).is_some()
        });
        assert_eq!(game.outcome(id), DONE);
        assert!(
            best < 65.0 && length(&trail) < best + 1.0,
            "{} m for {best}",
            length(&trail)
        );
    }
}

#[test]
fn a_change_bakes_only_the_tiles_that_it_touches_and_reaches_paths_within_half_a_second() {
    let mut flat = Game::new();
    flat.spawn(TileGrid::new(256, 256));
    let cases: [(Game, Place, bool); 2] = [(flat, at, true), (on_ground(512.0), on, false)];
    for (mut game, place, is_flat) in cases {
        let before = settle(&mut game);
        let [from, to] = [20.0, 28.0].map(|x| place(x, 24.0));
        let thing = game.spawn(Transform::from_translation(place(24.0, 24.0)));
        if is_flat {
            game.insert(thing, Obstacle::rectangle(2.0, 2.0));
        } else {
            game.insert(thing, LevelMesh::cuboid(Vec3::splat(2.0)));
        }
        assert!(
            game.until(0.5, |game| way(game, from, to) > Some(8.3))
                .is_some()
        );
        game.teleport(thing, place(24.0, 27.0));
        assert!(
            game.until(0.5, |game| way(game, from, to) < Some(8.01))
                .is_some()
        );
        game.run(1.0);
        assert_eq!(game.layout().tiles_baked() - before, 2);
    }
}

#[test]
fn editing_one_cell_of_a_grid_bakes_one_tile() {
    let mut game = Game::new();
    let mut grid = TileGrid::new(128, 128);
    (0..256).for_each(|pillar| grid.block(IVec2::new(pillar % 16, pillar / 16) * 8 + 2));
    let grid = game.spawn(grid);
    let before = settle(&mut game);
    game.get_mut::<TileGrid>(grid).block(IVec2::new(40, 38));
    game.run(0.5);
    assert!(way(&game, at(39.5, 38.5), at(41.5, 38.5)) > Some(2.4));
    assert_eq!(game.layout().tiles_baked() - before, 1);
}

#[test]
fn the_navmesh_of_every_npc_type_is_baked_before_it_is_needed() {
    let mut game = on_ground(60.0);
    hut(&mut game, Transform::default(), 2.0);
    let mut radii = Vec::from_iter(
        game.res::<NpcTypes>()
            .iter()
            .map(|(_, kind)| (kind.figure.radius * 20.0 - 0.01).ceil() as u64),
    );
    radii.sort_unstable();
    radii.dedup();
    let all = 16 * radii.len() as u64;
    // With a task pool it is a thread that bakes them, in its own time.
    let is_baked = |game: &mut Game| {
        std::thread::sleep(std::time::Duration::from_millis(2));
        game.layout().tiles_baked() >= all
    };
    assert!(game.until(300.0, is_baked).is_some());
    let boss = game.puppet_at(on(20.0, 20.0));
    let figure = game.res::<NpcTypes>().get("boss").unwrap().figure;
    game.insert(boss, figure);
    assert_eq!(run_to(&mut game, boss, Vec3::ZERO).0, DONE);
    assert_eq!(game.layout().tiles_baked(), all);
}

#[test]
fn a_change_far_from_a_path_does_not_make_its_npc_ask_again_and_a_short_cut_does() {
    let mut game = Game::new();
    game.wall(at(0.0, 21.0), 1.0, 38.0);
    game.wall(at(0.0, -21.0), 1.0, 38.0);
    let (plug, slider) = (
        game.wall(Vec3::ZERO, 1.0, 4.0),
        game.wall(at(90.0, 90.0), 1.0, 1.0),
    );
    let npc = game.puppet(at(-5.0, 1.0), EAST);
    let id = game.order(npc, Order::move_to(at(5.0, 1.0)).at(Gait::Run));
    game.run(0.2);
    let count = |requests: Res<bevy_ai_director::space::PathRequests>, mut asked: ResMut<Asked>| {
        asked.0 += requests.waiting()
    };
    game.init_resource::<Asked>().add_systems(
        FixedUpdate,
        count.in_set(bevy_ai_director::sim::BackendSystems::Paths),
    );
    game.until(1.5, |game| {
        game.get_mut::<Transform>(slider).translation.x += 0.02;
        false
    });
    assert_eq!(game.res::<Asked>().0, 0);
    game.despawn(plug);
    game.until(6.0, |game| game.outcome(id).is_some());
    assert_eq!(game.outcome(id), DONE);
}

#[test]
fn a_piece_follows_its_parents_and_being_disabled() {
    let mut game = Game::new();
    let root = game.spawn(Transform::default());
    let branch = game.spawn((Transform::from_xyz(5.0, 0.0, 0.0), ChildOf(root)));
    let wall = game.spawn((Obstacle::rectangle(1.0, 1.0), ChildOf(branch)));
    let is_at = |game: &mut Game, x: f32| {
        game.tick();
        !game.layout().is_walkable(at(x, 0.0), 0.1)
    };
    assert!(is_at(&mut game, 5.0));
    game.teleport(root, at(3.0, 0.0));
    assert!(is_at(&mut game, 8.0) && !is_at(&mut game, 5.0));
    game.world_mut().entity_mut(branch).remove::<ChildOf>();
    assert!(is_at(&mut game, 5.0));
    game.insert(wall, Disabled);
    assert!(!is_at(&mut game, 5.0));
    let other = game.wall(at(-5.0, 0.0), 1.0, 1.0);
    assert!(is_at(&mut game, -5.0));
    game.insert(other, Disabled);
    game.world_mut().entity_mut(wall).remove::<Disabled>();
    assert!(is_at(&mut game, 5.0) && !is_at(&mut game, -5.0));
    game.world_mut().entity_mut(wall).remove::<Obstacle>();
    assert!(!is_at(&mut game, 5.0));
}

#[test]
fn streaming_the_ground_under_walkers_loses_none() {
    const SIDE: f32 = 20.0;
    let mut game = Game::solid();
    let load = |game: &mut Game, index: u8| {
        let x = f32::from(index) * SIDE;
        [
            game.spawn(cuboid([x, -1.0, 0.0], [x + SIDE, 0.0, 40.0])),
            game.spawn(cuboid([x + 8.0, 0.0, 18.0], [x + 11.0, 2.0, 22.0])),
        ]
    };
    let mut chunks = Vec::from_iter((0..3).map(|index| load(&mut game, index)));
    let npcs =
        Vec::from_iter((0..30_u8).map(|row| game.puppet_at(on(3.0, 2.0 + f32::from(row) * 1.2))));
    for index in 1..5_u8 {
        let goal = |game: &Game, npc| on(f32::from(index) * SIDE + 15.0, game.position(npc).z);
        let orders = Vec::from_iter(npcs.iter().map(|&npc| {
            let order = Order::move_to(goal(&game, npc)).at(Gait::Run);
            game.order(npc, order)
        }));
        game.run(2.0);
        // One ahead comes, the one that they are on is loaded anew, and the one behind goes.
        chunks.push(load(&mut game, index + 2));
        let own = usize::from(index) - 1;
        chunks[own]
            .into_iter()
            .for_each(|piece| game.despawn(piece));
        chunks[own] = load(&mut game, index - 1);
        game.until(20.0, |game| {
            orders.iter().all(|&id| game.outcome(id).is_some())
        });
        chunks[own]
            .into_iter()
            .for_each(|piece| game.despawn(piece));
        assert!(orders.iter().all(|&id| game.outcome(id) == DONE));
    }
    assert!(
        npcs.iter()
            .all(|&npc| game.position(npc).x > 92.0 && game.position(npc).y.abs() < 0.01)
    );
}

#[test]
fn a_save_in_the_middle_of_a_rebuild_goes_on_the_same() {
    #[derive(Component)]
    struct Slider;
    let make = || {
        let mut game = on_ground(60.0);
        hut(&mut game, Transform::default(), 1.2);
        game.spawn((Slider, cuboid([-4.0, 0.0, 5.0], [-2.0, 2.0, 7.0])));
        let npc = game.puppet_at(on(0.0, 14.0));
        game.order(npc, Order::move_to(Vec3::ZERO));
        game
    };
    let step = |game: &mut Game, tick: u32| {
        let world = game.world_mut();
        world
            .query_filtered::<&mut Transform, With<Slider>>()
            .single_mut(world)
            .unwrap()
            .translation
            .x = tick as f32 * 0.03 - 3.0;
        game.tick();
        let mut routes = game.world().try_query::<&Route>().unwrap();
        assert!(
            routes
                .iter(game.world())
                .all(|route| !matches!(route.travel(), Travel::Blocked(_)))
        );
    };
    for tick in [3, 40, 47, 70] {
        assert_resumes(make, step, tick);
    }
}

#[test]
fn one_that_a_crate_lands_on_walks_out_of_it() {
    for side in [1.0, 2.0, 3.0] {
        let mut game = on_ground(40.0);
        let npc = game.puppet_at(on(0.1, 0.0));
        game.tick();
        game.spawn((
            LevelMesh::cuboid(Vec3::splat(side)),
            Transform::from_xyz(0.0, side / 2.0, 0.0),
        ));
        game.run(1.0);
        assert_eq!(run_to(&mut game, npc, on(-10.0, 0.0)).0, DONE, "{side} m");
    }
}
