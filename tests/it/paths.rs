//! Pathfinding on flat ground: reaching a goal, or failing with the reason.

use bevy_ai_director::{
    actor::Modifiers,
    brain::{Route, Travel},
    sim::{BackendSystems, RunSeed, Tick},
    space::{Layout, NoPath, Path, PathRequests},
};

use crate::harness::*;

fn no_path(why: NoPath) -> Option<Outcome> {
    Some(Outcome::Failed(Failure::NoPath(why)))
}

#[test]
fn an_l_shaped_corridor_is_walked_by_whoever_fits() {
    for radius in [0.1, 0.3, 0.6, 0.9, 1.2] {
        for speed in [0.7, 3.5, 12.0] {
            let mut game = Game::new();
            let level = game.level(&[
                "@@@@@@@@....",
                "@@@@@@@@....",
                "@@@@@@@@....",
                "@@@@@@@@....",
                "@@@@@@@@@..@",
                "@@@@@@@@@..@",
                "....@@@@@..@",
                "...........@",
                "...........@",
                "....@@@@@@@@",
            ]);
            let npc = game.puppet(at(2.0, 2.0), EAST);
            game.insert(
                npc,
                (
                    Figure::with_radius(radius),
                    edited(|locomotion: &mut Locomotion| locomotion.walk = speed),
                ),
            );
            let id = game.order(npc, Order::move_to(at(10.0, 8.0)));
            game.until(30.0, |game| {
                assert!(!level.is_blocked(game.position(npc).xy().as_ivec2()));
                game.outcome(id).is_some()
            });
            let wanted = if radius < 1.0 {
                Some(Outcome::Done)
            } else {
                no_path(NoPath::Unreachable)
            };
            assert_eq!(game.outcome(id), wanted, "radius {radius}, speed {speed}");
        }
    }
}

#[test]
fn off_the_navmesh_it_recovers_or_names_the_start_or_the_goal() {
    let walk = |from: Vec3, to: Vec3| {
        let mut game = Game::new();
        game.wall(Vec3::ZERO, 12.0, 12.0);
        let npc = game.puppet(from, EAST);
        game.carry_out(npc, Order::move_to(to), 30.0)
    };
    assert_eq!(walk(at(5.5, 0.0), at(-10.0, 0.0)), Some(Outcome::Done));
    assert_eq!(walk(at(10.0, 0.0), at(-5.5, 0.0)), Some(Outcome::Done));
    assert_eq!(
        walk(Vec3::ZERO, at(10.0, 0.0)),
        no_path(NoPath::StartOffMesh)
    );
    assert_eq!(
        walk(at(10.0, 0.0), Vec3::ZERO),
        no_path(NoPath::GoalOffMesh)
    );
}

#[test]
fn a_path_follows_a_wall_that_appears_and_one_that_goes() {
    let mut game = Game::new();
    game.insert_resource(LevelBounds(Rect::new(-2.0, -10.0, 22.0, 10.0)));
    let npc = game.puppet(Vec3::ZERO, EAST);
    let id = game.order(npc, Order::move_to(at(20.0, 0.0)).at(Gait::Run));
    game.run(1.0);
    game.wall(at(10.0, 2.0), 1.0, 16.0);
    game.until(12.0, |game| game.outcome(id).is_some());
    assert_eq!(game.outcome(id), Some(Outcome::Done));

    let door = game.wall(at(10.0, -8.0), 1.0, 4.0);
    game.run(1.0);
    assert_eq!(
        game.carry_out(npc, Order::move_to(Vec3::ZERO), 1.0),
        no_path(NoPath::Unreachable)
    );
    game.despawn(door);
    game.run(1.0);
    assert_eq!(
        game.carry_out(npc, Order::move_to(Vec3::ZERO), 20.0),
        Some(Outcome::Done)
    );
}

#[test]
fn every_path_among_slivers_and_islands_ends_and_keeps_out_of_walls() {
    for seed in 0..6 {
        let mut game = Game::with(DirectorPlugin::xy().seed(seed));
        let mut random = game.res::<RunSeed>().stream(default(), "level", Tick(0));
        let mut spot = move || at(random.between(-20.0, 20.0), random.between(-20.0, 20.0));
        for index in 0..60 {
            let width = [0.001, 0.4, 3.0][index % 3];
            game.spawn((Obstacle::rectangle(width, 7.0), placed(spot(), spot().xy())));
        }
        game.tick();
        let layout = game.res::<Layout>();
        let mut found = 0;
        for (from, to) in (0..300).map(|_| (spot(), spot())) {
            let Some(path) = layout
                .path(from, to, 0.3)
                .ok()
                .filter(|_| layout.is_walkable(from, 0.3))
            else {
                continue;
            };
            found += 1;
            let corners: Vec<_> = path.steps().iter().map(|step| step.end()).collect();
            assert!(
                corners
                    .windows(2)
                    .all(|leg| layout.can_see(leg[0], leg[1], 1.0)),
                "{from} to {to}"
            );
        }
        assert!(found > 50, "{found}");
    }
}

#[test]
fn an_npc_that_the_game_never_moves_is_stuck_and_a_slowed_one_is_not() {
    let mut game = Game::new();
    let (held, slowed) = (
        game.puppet(Vec3::ZERO, EAST),
        game.puppet(at(0.0, 9.0), EAST),
    );
    game.insert(held, Mover::Game);
    game.get_mut::<Modifiers>(slowed).speed = 0.05;
    let slow = game.order(slowed, Order::move_to(at(9.0, 9.0)));
    let outcome = game.carry_out(held, Order::move_to(at(9.0, 0.0)), 20.0);
    assert_eq!(outcome, Some(Outcome::Failed(Failure::Stuck)));
    assert_eq!(
        (game.position(held), game.outcome(slow)),
        (Vec3::ZERO, None)
    );
}

#[test]
fn a_burst_of_requests_in_a_crowd_is_served_at_an_even_rate() {
    let mut game = Game::new();
    game.wall(at(60.0, 20.0), 1.0, 10.0);
    game.res_mut::<Tuning>().space.path_steps = 200;
    let spot = |index: u16| at(f32::from(index % 40), f32::from(index / 40));
    let npcs = Vec::from_iter((0..1200).map(|index| game.puppet(spot(index), EAST)));
    for &npc in &npcs {
        game.order(npc, Order::move_to(at(66.0, 20.0)));
    }
    let mut going = 0;
    let took = game.until(1.0, |game| {
        let is_going = |npc: &&Entity| game.get::<Route>(**npc).travel() == Travel::Going;
        let before = std::mem::replace(&mut going, npcs.iter().filter(is_going).count());
        assert!(going < before + 200, "from {before} to {going}");
        going == npcs.len()
    });
    assert!(took.is_some(), "{going}");
}

#[test]
fn the_game_can_supply_paths() {
    let mut game = Game::new();
    let detour = |mut requests: ResMut<PathRequests>| {
        while let Some(request) = requests.take() {
            requests.answer(request.ticket, Ok(Path::walk([at(3.0, 6.0), request.to])));
        }
    };
    game.add_systems(FixedUpdate, detour.in_set(BackendSystems::Paths));
    let npc = game.puppet(Vec3::ZERO, EAST);
    let id = game.order(npc, Order::move_to(at(6.0, 0.0)));
    assert!(game.until(5.0, |game| game.position(npc).y > 5.0).is_some());
    assert!(
        game.until(6.0, |game| game.outcome(id) == Some(Outcome::Done))
            .is_some()
    );
}

#[test]
fn a_2d_game_in_pixels_walks_as_one_in_metres_and_keeps_its_z() {
    let walk = |scale: f32| {
        let mut game = Game::with(DirectorPlugin::xy().units_per_metre(scale));
        game.wall(at(5.0, 0.5) * scale, scale, 6.0 * scale);
        let npc = game.puppet(Vec3::Z * 7.0, EAST);
        game.order(npc, Order::move_to(at(10.0, 0.0) * scale));
        game.run(5.0);
        assert_eq!(game.position(npc).z, 7.0);
        game.position(npc).xy() / scale
    };
    assert!(walk(32.0).distance(walk(1.0)) < 0.001 && walk(1.0).x > 6.0);
}

#[test]
fn an_npc_walks_out_of_a_wall_that_lands_on_it_and_stays_on_a_crate() {
    for (obstacle, leaves) in [
        (Obstacle::rectangle(1.0, 1.0), true),
        (Obstacle::rectangle(9.0, 7.0), true),
        (Obstacle::rectangle(2.0, 2.0).with_height(1.0), false),
    ] {
        let mut game = Game::new();
        let npc = game.puppet(Vec3::ZERO, EAST);
        game.run(0.5);
        game.spawn((obstacle, Transform::from_xyz(0.1, 0.0, 0.0)));
        game.run(3.0);
        let end = game.position(npc);
        assert_eq!(
            (game.layout().is_walkable(end, 0.25), end != Vec3::ZERO),
            (leaves, leaves),
            "{end}"
        );
        assert!(end.length() < 4.5, "{end}");
    }
}

#[test]
fn an_npc_under_a_mirrored_parent_faces_the_way_that_it_walks() {
    for scale in [Vec3::new(-1.0, 1.0, 1.0), Vec3::new(1.0, 1.0, -2.0)] {
        let mut game = Game::solid();
        let (level, npc) = (
            game.spawn(Transform::from_scale(scale)),
            game.puppet_at(Vec3::ZERO),
        );
        game.insert(npc, ChildOf(level));
        game.carry_out(npc, Order::move_to(Vec3::X * 9.0), 2.0);
        let facing = game
            .get::<bevy_ai_director::actor::Pose>(npc)
            .facing(game.res());
        assert!(facing.abs_diff_eq(Vec3::X, 0.02), "{facing}");
    }
}

#[test]
fn a_grid_that_is_edited_cell_by_cell_is_the_level_that_it_shows() {
    let mut game = Game::new();
    let level = game.spawn(TileGrid::new(6, 6));
    let cell = |index: i32| IVec2::new(index % 6, index / 6);
    for edit in 0..120 {
        let (mut grid, edited) = (game.get_mut::<TileGrid>(level), cell(edit * 11 % 35));
        match edit % 4 {
            0 => grid.free(edited),
            1 => grid.mark(edited, "water"),
            _ => grid.block(edited),
        }
        game.tick();
        for cell in (0..36).map(cell) {
            let is_free = game
                .layout()
                .is_walkable((cell.as_vec2() + 0.5).extend(0.0), 0.3);
            assert_ne!(
                is_free,
                game.get::<TileGrid>(level).is_blocked(cell),
                "{cell} after {edit}"
            );
        }
    }
}
