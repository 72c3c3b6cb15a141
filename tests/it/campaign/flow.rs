//! Distance along the level, and what follows it.

use bevy_ai_director::{
    pacing::{Phase, PhaseCause, RunProgress, Takeover},
    save::ResetRun,
    space::{Door, DoorState, LevelMesh, LinkKind, NavLink},
};

use super::*;

fn length(game: &Game) -> f32 {
    game.res::<Flow>().length().unwrap()
}

/// A ring corridor round a block, with the start and the exit 16 m apart along its bottom side.
fn ring() -> Game {
    let mut game = Game::new();
    let block = format!("..{}..", "@".repeat(16));
    let open = ".".repeat(20);
    let rows = [&open; 2].into_iter().chain([&block; 16]).chain([&open; 2]);
    game.level(&Vec::from_iter(rows.map(String::as_str)));
    mark(&mut game, PlaceKind::LevelStart, at(1.5, 0.5));
    mark(&mut game, PlaceKind::LevelExit, at(17.5, 0.5));
    game
}

#[test]
fn it_is_the_walk_from_the_start_and_a_dead_end_has_that_of_its_mouth() {
    let mut game = Game::new();
    let alley = format!("{}.{}", "@".repeat(20), "@".repeat(19));
    let street = ".".repeat(40);
    game.level(&Vec::from_iter(
        [alley.as_str(); 20].into_iter().chain([street.as_str()]),
    ));
    mark(&mut game, PlaceKind::LevelStart, at(0.5, 0.5));
    mark(&mut game, PlaceKind::LevelExit, at(39.5, 0.5));
    game.tick();
    let flow = game.res::<Flow>();
    assert_eq!((flow.length(), flow.route().count()), (Some(39.0), 40));
    for x in [0.5, 7.2, 13.9, 30.0, 39.5] {
        assert_near(flow.at(at(x, 0.5)).unwrap(), x - 0.5, 0.1);
    }
    assert_near(flow.at(at(20.5, 18.5)).unwrap(), 20.0, 0.1);
    assert_near(flow.detour(at(20.5, 18.5)).unwrap(), 18.0, 0.1);
    assert_eq!([flow.at(at(5.0, 9.0)), flow.at(Vec3::NAN)], [None; 2]);
}

#[test]
fn it_goes_round_a_locked_door_if_it_can_and_follows_changes_to_the_level() {
    let mut game = ring();
    let door = game.spawn((
        Door::new(2.0).with_state(DoorState::Locked),
        placed(at(10.0, 1.0), EAST),
    ));
    game.tick();
    assert!(length(&game) > 45.0, "{}", length(&game));
    game.get_mut::<Door>(door).state = DoorState::Closed;
    game.run(3.1);
    assert_eq!(length(&game), 16.0);
    game.wall(at(6.0, 1.0), 1.0, 2.0);
    game.run(3.1);
    assert!(length(&game) > 45.0);

    let mut game = ring();
    game.spawn((
        Door::new(2.0).with_state(DoorState::Locked),
        placed(at(10.0, 1.0), EAST),
    ));
    game.wall(at(10.0, 19.0), 1.0, 2.0);
    game.tick();
    assert_eq!(length(&game), 16.0, "the only way is through the door");
}

#[test]
fn it_follows_links_and_tells_floors_apart() {
    let expected = 57.0;
    for is_one_way in [false, true] {
        let mut game = Game::solid();
        for y in [0.0, 4.0] {
            game.spawn((
                LevelMesh::cuboid(Vec3::new(30.0, 0.2, 6.0)),
                Transform::from_xyz(15.0, y - 0.1, 3.0),
            ));
        }
        let ladder = NavLink::new(LinkKind::Ladder, Vec3::Y * 4.0);
        game.spawn((
            if is_one_way { ladder.one_way() } else { ladder },
            Transform::from_xyz(28.0, 0.0, 3.0),
        ));
        mark(&mut game, PlaceKind::LevelStart, Vec3::new(1.5, 0.0, 3.0));
        mark(&mut game, PlaceKind::LevelExit, Vec3::new(1.5, 4.0, 3.0));
        game.run(0.6);
        assert_near(length(&game), expected, 2.0);
        assert_near(flow_at(&game, Vec3::new(11.5, 0.0, 3.0)), 10.0, 1.5);
        assert_near(
            flow_at(&game, Vec3::new(11.5, 4.0, 3.0)),
            expected - 10.0,
            2.5,
        );
        // In the middle of a jump, a player is still on the floor below.
        assert_near(flow_at(&game, Vec3::new(11.5, 1.4, 3.0)), 10.0, 1.5);
    }
}

#[test]
fn it_says_who_leads_who_lags_and_who_has_strayed() {
    let (mut game, first) = street("()");
    let [second, third] = [at(5.0, 2.0), at(65.0, 6.0)].map(|at| game.player(at));
    game.tick();
    let flow = game.res::<Flow>();
    assert_eq!(
        [flow.last(), flow.leader()].map(|player| player.unwrap().id),
        [game.id(first), game.id(third)]
    );
    let strayed =
        [first, second, third].map(|player| flow.of(game.id(player)).unwrap().has_strayed);
    assert_eq!(strayed, [false, false, true]);
    let furthest = flow.furthest();
    game.teleport(third, START);
    game.tick();
    assert_eq!(game.res::<Flow>().furthest(), furthest);
}

#[test]
fn progress_follows_it_and_with_no_exit_follows_the_clock() {
    let (mut game, player) = street("()");
    game.insert_resource(Pacing::On);
    game.run(6.0);
    assert!(game.res::<RunProgress>().get() < 0.005);
    game.teleport(player, at(105.0, 6.5));
    game.tick();
    assert_near(game.res::<RunProgress>().get(), 0.53, 0.03);

    let mut game = Game::new();
    game.insert_resource(Pacing::On);
    mark(&mut game, PlaceKind::LevelStart, START);
    game.run(6.0);
    assert_near(game.res::<RunProgress>().get(), 0.01, 1e-4);
}

#[test]
fn moving_on_ends_a_lull_but_never_before_its_floor() {
    let (mut game, player) = street("()");
    record::<PhaseChanged>(&mut game);
    game.insert_resource(Pacing::On);
    let rhythm = &mut game.res_mut::<Tuning>().into_inner().pacing.rhythm;
    (rhythm.relax_min, rhythm.relax_max) = (5.0, 3000.0);
    game.res_mut::<Rhythm>()
        .take_over(Takeover::new(Phase::Relax).lasting(0.0));
    game.tick();
    game.teleport(player, at(105.0, 6.5));
    let lasted = game.until(10.0, |game| game.res::<Rhythm>().phase() == Phase::BuildUp);
    assert_near(lasted.unwrap(), 5.0, 0.05);
    assert_eq!(
        game.log::<PhaseChanged>().last().unwrap().cause,
        PhaseCause::Flow
    );
}

#[test]
fn seen_ground_stays_cleared_until_the_next_level_or_run() {
    let (mut game, player) = street("()");
    game.tick();
    let cleared =
        |game: &Game| [at(5.0, 10.0), at(65.0, 6.0)].map(|at| game.res::<Flow>().is_cleared(at));
    assert_eq!(cleared(&game), [true, false]);
    game.teleport(player, at(63.0, 6.0));
    game.run(0.25);
    assert_eq!(cleared(&game), [true, true]);
    // A change to the level bakes the map again, and loses nothing.
    game.wall(at(6.0, 8.5), 1.0, 1.0);
    game.run(3.1);
    assert_eq!(cleared(&game), [true, true]);
    ResetRun::with_seed(2).apply(game.world_mut());
    game.tick();
    assert_eq!(cleared(&game), [false, true]);

    let start = game
        .res::<bevy_ai_director::sim::StableIds>()
        .entity(StableId::chosen(1))
        .unwrap();
    game.teleport(start, at(125.0, 6.5));
    game.teleport(player, at(125.0, 6.5));
    game.run(3.1);
    assert!(cleared(&game) == [false; 2] && game.res::<Flow>().furthest() < 2.0);
}
