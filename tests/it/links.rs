//! Doors, off-mesh links and flyers on flat ground.

use bevy_ai_director::{
    brain::{Crossing, EndCrossing, ManualCrossings, Route, Travel},
    sim::BackendSystems,
    space::{Door, DoorState, LinkKind, LinkKinds, NavLink, NoPath, Path, PathRequests},
};

use crate::harness::*;

const UNREACHABLE: Option<Outcome> = Some(Outcome::Failed(Failure::NoPath(NoPath::Unreachable)));
const FAR_ROOM: Vec3 = Vec3::new(2.5, 5.5, 0.0);

/// Two rooms with a near and a far door between them, and an NPC in the lower one.
fn two_doors(near: DoorState, far: DoorState) -> (Game, Entity, [Entity; 2]) {
    let mut game = Game::new();
    game.insert_resource(ManualCrossings::All);
    let floor = "............";
    game.level(&[floor, floor, floor, "@@.@@@@@@.@@", floor, floor, floor]);
    let doors = [(2.5, near), (9.5, far)].map(|(x, state)| {
        game.spawn((
            Door::new(1.0).with_state(state),
            Transform::from_xyz(x, 3.5, 0.0),
        ))
    });
    let npc = game.puppet(at(2.5, 1.5), Vec2::Y);
    (game, npc, doors)
}

fn next_crossing(game: &mut Game) -> Crossing {
    let before = game.log::<Crossing>().len();
    game.until(15.0, |game| game.log::<Crossing>().len() > before)
        .expect("no crossing");
    game.log::<Crossing>()[before]
}

fn ending(game: &mut Game, id: OrderId) -> Option<Outcome> {
    game.until(20.0, |game| game.outcome(id).is_some());
    game.outcome(id)
}

#[test]
fn it_waits_at_a_closed_door_until_the_game_says_done() {
    let (mut game, npc, [door, _]) = two_doors(DoorState::Closed, DoorState::Locked);
    let id = game.order(npc, Order::move_to(FAR_ROOM));
    let crossing = next_crossing(&mut game);
    assert_eq!(
        (crossing.npc, crossing.link, crossing.kind),
        (npc, door, LinkKind::Door)
    );
    game.run(3.0);
    assert_eq!(
        (game.position(npc), game.get::<Route>(npc).travel()),
        (crossing.from, Travel::Crossing)
    );
    game.get_mut::<Door>(door).state = DoorState::Open;
    game.send(EndCrossing::Done(npc));
    assert_eq!(ending(&mut game, id), Some(Outcome::Done));
    assert_eq!(game.log::<Crossing>().len(), 1);
}

#[test]
fn a_door_switches_paths_sight_and_sound_at_once_with_no_rebuild() {
    let (mut game, npc, [door, _]) = two_doors(DoorState::Locked, DoorState::Locked);
    game.tick();
    let mesh = game.layout().navmesh_outlines(0.3);
    for (state, has_path, is_open) in [
        (DoorState::Locked, false, false),
        (DoorState::Closed, true, false),
        (DoorState::Open, true, true),
    ] {
        game.get_mut::<Door>(door).state = state;
        game.send(Noise::disturbance(at(3.5, 5.5), 8.0));
        game.tick();
        let (layout, here) = (game.layout(), game.position(npc));
        let found = (
            layout.path(here, FAR_ROOM, 0.3).is_ok(),
            layout.can_see(here, FAR_ROOM, 1.5),
            !game.contacts(npc).is_empty(),
        );
        assert_eq!(found, (has_path, is_open, is_open), "{state:?}");
        assert_eq!(layout.navmesh_outlines(0.3), mesh);
    }
}

#[test]
fn a_failed_or_unanswered_crossing_sends_it_another_way_or_fails_the_order() {
    let (mut game, npc, doors) = two_doors(DoorState::Closed, DoorState::Closed);
    let route = &mut game.res_mut::<Tuning>().into_inner().brain.route;
    route.crossing_time = 1.0;
    let id = game.order(npc, Order::move_to(FAR_ROOM));
    assert_eq!(next_crossing(&mut game).link, doors[0]);
    game.send(EndCrossing::Failed(npc));
    assert_eq!(next_crossing(&mut game).link, doors[1]);
    assert_eq!(ending(&mut game, id), UNREACHABLE);

    // With no memory of failing, it still does not try for ever.
    game.run(30.0);
    game.res_mut::<Tuning>().brain.route.shun_time = 0.0;
    let id = game.order(npc, Order::move_to(FAR_ROOM));
    assert_eq!(ending(&mut game, id), Some(Outcome::Failed(Failure::Stuck)));
}

#[test]
fn one_that_cannot_open_doors_takes_the_open_one_and_is_stopped_when_that_shuts() {
    let (mut game, dog, [_, far]) = two_doors(DoorState::Closed, DoorState::Open);
    game.get_mut::<Locomotion>(dog).uses = LinkKinds::default().without(LinkKind::Door);
    assert_eq!(
        game.carry_out(dog, Order::move_to(FAR_ROOM), 15.0),
        Some(Outcome::Done)
    );
    let id = game.order(dog, Order::move_to(at(2.5, 1.5)));
    game.until(15.0, |game| game.position(dog).distance(at(9.5, 3.5)) < 0.8)
        .unwrap();
    game.get_mut::<Door>(far).state = DoorState::Closed;
    assert_eq!(ending(&mut game, id), UNREACHABLE);
    assert!(game.position(dog).y > 3.5 && game.log::<Crossing>().is_empty());
}

#[test]
fn a_door_in_the_open_is_walked_around_and_one_on_a_tile_border_still_locks() {
    let mut game = Game::new();
    game.spawn((
        Door::new(3.0).with_state(DoorState::Locked),
        Transform::from_xyz(4.0, 16.0, 0.0),
    ));
    let npc = game.puppet(at(4.0, 13.0), Vec2::Y);
    assert_eq!(
        game.carry_out(npc, Order::move_to(at(4.0, 19.0)), 8.0),
        Some(Outcome::Done)
    );
    game.insert_resource(LevelBounds(Rect::new(2.5, 0.0, 5.5, 30.0)));
    assert_eq!(
        game.carry_out(npc, Order::move_to(at(4.0, 13.0)), 8.0),
        UNREACHABLE
    );
}

/// A fence across the level at Y = 5, and an NPC below it.
fn fenced() -> (Game, Entity) {
    let mut game = Game::new();
    game.insert_resource(LevelBounds(Rect::new(0.0, 0.0, 20.0, 10.0)));
    game.spawn((
        Obstacle::rectangle(20.0, 0.4).blocking(Blocks::Movement),
        Transform::from_xyz(10.0, 5.0, 0.0),
    ));
    let npc = game.puppet(at(2.0, 2.0), Vec2::Y);
    (game, npc)
}

#[test]
fn a_link_takes_those_that_can_use_it_one_way_while_it_is_enabled() {
    let (mut game, npc) = fenced();
    let kind = LinkKind::Custom(3);
    let link = game.spawn((
        NavLink::new(kind, Vec3::Y * 2.0).one_way(),
        Transform::from_xyz(6.0, 4.0, 0.0),
    ));
    let over = Order::move_to(at(2.0, 8.0));
    assert_eq!(game.carry_out(npc, over.clone(), 1.0), UNREACHABLE);
    game.get_mut::<Locomotion>(npc).uses = LinkKinds::NONE.with(kind);
    game.get_mut::<NavLink>(link).enabled = false;
    assert_eq!(game.carry_out(npc, over.clone(), 1.0), UNREACHABLE);
    game.get_mut::<NavLink>(link).enabled = true;
    game.order(npc, over);
    assert_eq!(next_crossing(&mut game).to, at(6.0, 6.0));

    // An order that comes in the middle waits for the crossing to end.
    let id = game.order(npc, Order::move_to(at(9.0, 8.0)));
    game.run(1.0);
    assert_eq!(game.get::<Route>(npc).travel(), Travel::Crossing);
    game.send(EndCrossing::Done(npc));
    assert_eq!(ending(&mut game, id), Some(Outcome::Done));
    assert_eq!(
        game.carry_out(npc, Order::move_to(at(2.0, 2.0)), 1.0),
        UNREACHABLE
    );
}

#[test]
fn a_link_that_is_despawned_or_a_crosser_that_falls_leaves_nothing_waiting() {
    let (mut game, npc) = fenced();
    let link = game.spawn((
        NavLink::new(LinkKind::Vault, Vec3::Y * 2.0),
        Transform::from_xyz(6.0, 4.0, 0.0),
    ));
    game.order(npc, Order::move_to(at(2.0, 8.0)));
    next_crossing(&mut game);
    game.insert(npc, Condition::Unconscious);
    game.run(0.1);
    assert_eq!(game.get::<Route>(npc).travel(), Travel::Idle);
    game.insert(npc, Condition::Active);
    game.teleport(npc, at(2.0, 2.0));
    let id = game.order(npc, Order::move_to(at(2.0, 8.0)));
    game.run(0.5);
    game.despawn(link);
    assert_eq!(ending(&mut game, id), UNREACHABLE);
}

#[test]
fn a_path_of_the_games_own_can_cross_a_link_and_gives_heights() {
    let mut game = Game::solid();
    let lift = game.spawn(StableId::chosen(1));
    let answer = |mut requests: ResMut<PathRequests>| {
        while let Some(request) = requests.take() {
            let path = match request.from.y < 5.0
                && request.may_cross(StableId::chosen(1), LinkKind::Jump)
            {
                true => Path::walk([Vec3::new(4.0, 2.0, 0.0)]).then_cross(
                    StableId::chosen(1),
                    LinkKind::Jump,
                    Vec3::new(4.0, 9.0, 0.0),
                ),
                false => Path::walk([request.to]),
            };
            requests.answer(request.ticket, Ok(path));
        }
    };
    game.add_systems(FixedUpdate, answer.in_set(BackendSystems::Paths));
    let npc = game.puppet_at(Vec3::ZERO);
    let id = game.order(npc, Order::move_to(Vec3::Y * 9.0));
    let crossing = next_crossing(&mut game);
    assert_eq!(crossing.link, lift);
    assert_near(crossing.from.y, crossing.from.x / 2.0, 0.1);
    game.send(EndCrossing::Done(npc));
    assert_eq!(ending(&mut game, id), Some(Outcome::Done));
    assert!(game.position(npc).distance(Vec3::Y * 9.0) < 0.2);
}

#[test]
fn a_flyer_passes_over_a_fence_and_goes_around_a_wall() {
    let (mut game, bat) = fenced();
    game.get_mut::<Locomotion>(bat).flies = true;
    game.wall(at(6.0, 6.5), 0.4, 3.0);
    assert_eq!(
        game.carry_out(bat, Order::move_to(at(2.0, 7.0)), 4.0),
        Some(Outcome::Done)
    );
    let id = game.order(bat, Order::move_to(at(10.0, 7.0)));
    game.until(10.0, |game| game.position(bat).x >= 6.0)
        .unwrap();
    assert!(game.position(bat).y > 8.2);
    assert_eq!(ending(&mut game, id), Some(Outcome::Done));
}

#[test]
fn a_file_lists_the_links_that_a_type_uses() {
    let read = |kinds: &str| {
        NpcTypes::empty()
            .overlaid(format!(r#"(types: {{"ape": (locomotion: (uses: {kinds}))}})"#).as_bytes())
    };
    let uses = read("[Ladder, Custom(15)]")
        .unwrap()
        .get("ape")
        .unwrap()
        .locomotion
        .uses;
    assert_eq!(Vec::from(uses), [LinkKind::Ladder, LinkKind::Custom(15)]);
    assert!(
        read("[Custom(16)]")
            .unwrap_err()
            .to_string()
            .contains("from 0 to 15")
    );
}

#[test]
fn each_leaf_of_a_double_door_is_a_door() {
    use DoorState::{Closed, Locked, Open};
    for (states, opened) in [
        ([Locked, Locked], None),
        ([Locked, Closed], Some(1)),
        ([Closed, Locked], Some(1)),
        ([Open, Locked], Some(0)),
        ([Locked, Open], Some(0)),
    ] {
        let mut game = Game::new();
        game.level(&["......", "......", "@@..@@", "......", "......"]);
        game.spawn((
            Door::new(1.0).with_state(states[0]),
            placed(at(2.5, 2.5), Vec2::Y),
        ));
        game.spawn((
            Door::new(1.0).with_state(states[1]),
            placed(at(3.5, 2.5), Vec2::NEG_Y),
        ));
        game.add_systems(
            FixedLast,
            |mut crossings: MessageReader<Crossing>,
             mut doors: Query<&mut Door>,
             mut ends: MessageWriter<EndCrossing>| {
                for crossing in crossings.read() {
                    doors.get_mut(crossing.link).unwrap().state = Open;
                    ends.write(EndCrossing::Done(crossing.npc));
                }
            },
        );
        let npc = game.puppet(at(3.0, 0.5), Vec2::Y);
        let outcome = game.carry_out(npc, Order::move_to(at(3.0, 4.5)), 4.0);
        assert_eq!(
            outcome,
            opened.map(|_| Outcome::Done).or(UNREACHABLE),
            "{states:?}"
        );
        assert_eq!(
            game.log::<Crossing>().len(),
            opened.unwrap_or(0),
            "{states:?}"
        );
    }
}

#[test]
fn a_shut_door_is_noticed_and_gone_up_to_from_either_side_and_stops_a_flyer() {
    for (start, facing) in [(at(2.5, 0.5), Vec2::Y), (at(2.5, 6.5), Vec2::NEG_Y)] {
        let (mut game, npc, [door, _]) = two_doors(DoorState::Locked, DoorState::Locked);
        game.insert(npc, placed(start, facing));
        game.insert(door, bevy_ai_director::perception::Noticeable::default());
        game.run(0.2);
        let seen = game.contacts(npc)[0].position;
        assert_eq!(
            game.carry_out(npc, Order::investigate(seen), 6.0),
            Some(Outcome::Done)
        );
        game.get_mut::<Door>(door).blocks = Blocks::Movement;
        game.get_mut::<Locomotion>(npc).flies = true;
        assert_eq!(
            game.carry_out(npc, Order::move_to(start.with_y(7.0 - start.y)), 3.0),
            UNREACHABLE
        );
    }
}

#[test]
fn an_order_to_hold_that_comes_on_a_link_holds_the_far_side() {
    let (mut game, npc) = fenced();
    game.spawn((
        NavLink::new(LinkKind::Vault, Vec3::Y * 2.0),
        Transform::from_xyz(6.0, 4.0, 0.0),
    ));
    game.order(npc, Order::move_to(at(2.0, 8.0)));
    next_crossing(&mut game);
    game.order(npc, Order::hold());
    game.run(0.5);
    game.send(EndCrossing::Done(npc));
    game.run(3.0);
    assert_eq!(
        (game.position(npc), game.log::<Crossing>().len()),
        (at(6.0, 6.0), 1)
    );
}

#[test]
fn a_search_for_a_spot_finds_a_doorway_between_two_rows_of_cells_unless_it_is_locked() {
    let mut game = Game::new();
    game.insert_resource(LevelBounds(Rect::new(0.0, 0.0, 10.0, 10.0)));
    game.wall(at(2.25, 5.0), 4.5, 0.1);
    game.wall(at(7.75, 5.0), 4.5, 0.1);
    let door = game.spawn((Door::new(1.0), Transform::from_xyz(5.0, 5.0, 0.0)));
    for (state, is_found) in [(DoorState::Closed, true), (DoorState::Locked, false)] {
        game.get_mut::<Door>(door).state = state;
        game.tick();
        let query = bevy_ai_director::space::PositionQuery::new(at(5.0, 2.0), at(5.0, 8.0), 1.5);
        assert_eq!(
            query.find(game.layout(), &mut default()).is_some(),
            is_found
        );
    }
}

#[test]
fn with_no_answer_it_opens_the_door_unless_that_has_been_locked() {
    for is_locked_meanwhile in [false, true] {
        let (mut game, npc, [door, _]) = two_doors(DoorState::Closed, DoorState::Locked);
        game.insert_resource(ManualCrossings::default());
        let id = game.order(npc, Order::move_to(FAR_ROOM));
        next_crossing(&mut game);
        if is_locked_meanwhile {
            game.get_mut::<Door>(door).state = DoorState::Locked;
        }
        game.run(3.0);
        let expected = match is_locked_meanwhile {
            true => (UNREACHABLE, DoorState::Locked),
            false => (Some(Outcome::Done), DoorState::Open),
        };
        assert_eq!((game.outcome(id), game.get::<Door>(door).state), expected);
    }
}

/// An NPC on its way over a wall, by a vault of 3 m.
fn vaulter() -> (Game, Entity, OrderId) {
    let mut game = Game::new();
    game.level(&[
        ".....", ".....", ".....", "@@@@@", ".....", ".....", ".....",
    ]);
    game.spawn((
        NavLink::new(LinkKind::Vault, at(0.0, 3.0)),
        Transform::from_xyz(2.5, 2.0, 0.0),
    ));
    let npc = game.puppet(at(2.5, 0.5), Vec2::Y);
    let id = game.order(npc, Order::move_to(at(2.5, 6.5)));
    (game, npc, id)
}

#[test]
fn with_no_answer_it_goes_along_a_link_with_no_leap_whoever_moves_it() {
    for mover in [Mover::Kinematic, Mover::Game] {
        let (mut game, npc, id) = vaulter();
        game.insert(npc, mover);
        let mut last = game.position(npc);
        game.until(6.0, |game| {
            if mover == Mover::Game {
                let step = game.get::<DesiredMotion>(npc).velocity / HZ;
                game.teleport(npc, last + step);
            }
            assert!(std::mem::replace(&mut last, game.position(npc)).distance(last) < 0.1);
            game.outcome(id).is_some()
        });
        assert_eq!(game.outcome(id), Some(Outcome::Done), "{mover:?}");
    }
}

#[test]
fn a_game_that_moves_an_npc_at_a_link_has_taken_that_crossing_over() {
    let (mut game, npc, id) = vaulter();
    let lifted = next_crossing(&mut game).from + at(0.0, 0.2);
    game.teleport(npc, lifted);
    game.run(3.0);
    assert_eq!(game.position(npc), lifted);
    game.send(EndCrossing::Done(npc));
    assert_eq!(ending(&mut game, id), Some(Outcome::Done));
}
