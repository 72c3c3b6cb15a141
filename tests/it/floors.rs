//! 3D levels: stairs, and floors above each other.

use bevy_ai_director::{
    brain::{Crossing, EndCrossing, Impulse, Route},
    commander::SquadStatus,
    knowledge::Tip,
    sim::{RunSeed, Tick},
    space::{Door, DoorState, LevelMesh, LinkKind, LinkKinds, NavLink, NoPath},
    spawning::SpawnRequest,
};

use crate::harness::*;

const STOREY: f32 = 3.0;

fn block(game: &mut Game, min: [f32; 3], max: [f32; 3]) -> Entity {
    let (min, max) = (Vec3::from(min), Vec3::from(max));
    game.spawn((
        LevelMesh::cuboid(max - min),
        Transform::from_translation(min.midpoint(max)),
    ))
}

/// Three storeys of 20 m by 14 m with one plan: a flight of steps along Z = 0 to 2 that rises from
/// X = 4 to 10, a wall at X = 14 with a doorway at Z = 7, and a sealed room beyond X = 16, Z = 10.
fn building() -> Game {
    let mut game = Game::solid();
    for y in [0.0, STOREY, STOREY * 2.0] {
        for (x, z) in [
            ([0.0, 20.0], [2.0, 14.0]),
            ([0.0, if y > 0.0 { 4.0 } else { 10.0 }], [0.0, 2.0]),
            ([10.0, 20.0], [0.0, 2.0]),
        ] {
            block(&mut game, [x[0], y - 0.2, z[0]], [x[1], y, z[1]]);
        }
        for (x, z) in [
            ([14.0, 14.2], [0.0, 6.4]),
            ([14.0, 14.2], [7.6, 14.0]),
            ([16.0, 16.2], [10.0, 14.0]),
            ([16.0, 20.0], [10.0, 10.2]),
        ] {
            block(&mut game, [x[0], y, z[0]], [x[1], y + 2.8, z[1]]);
        }
        for step in (0..15_u8).map(f32::from).filter(|_| y < STOREY * 2.0) {
            let (x, top) = (4.0 + step * 0.4, y + (step + 1.0) * 0.2);
            block(&mut game, [x, top - 0.2, 0.0], [x + 0.4, top, 2.0]);
        }
    }
    game.tick();
    game
}

fn on(storey: u8, x: f32, z: f32) -> Vec3 {
    Vec3::new(x, f32::from(storey) * STOREY, z)
}

fn run_to(game: &mut Game, npc: Entity, goal: Vec3) -> Option<Outcome> {
    game.carry_out(npc, Order::move_to(goal).at(Gait::Run), 40.0)
}

#[test]
fn a_thousand_connected_pairs_all_get_a_path_that_ends_on_the_right_floor() {
    let game = building();
    let mut random = RunSeed::new(1).stream(default(), "pairs", Tick(0));
    let mut spot = || loop {
        let at = on(
            (random.unit() * 3.0) as u8,
            random.between(0.5, 19.5),
            random.between(2.5, 13.5),
        );
        if (at.x - 14.1).abs() > 0.6 && (at.x < 15.5 || at.z < 9.5) {
            return at;
        }
    };
    for _ in 0..1000 {
        let (from, to) = (spot(), spot());
        let path = game
            .layout()
            .path(from, to, 0.3)
            .unwrap_or_else(|why| panic!("{from} to {to}: {why}"));
        assert!(
            path.steps().last().unwrap().end().distance(to) < 0.2,
            "{from} to {to}: {path:?}"
        );
        let flights = (from.y - to.y).abs() / STOREY;
        assert!(
            path.length(from, &game.layout().axes()) >= flights * 6.0,
            "{from} to {to}: {path:?}"
        );
    }
}

#[test]
fn a_goal_straight_overhead_is_reached_by_the_stairs() {
    let mut game = building();
    let npc = game.puppet_at(on(0, 7.0, 9.0));
    for goal in [on(2, 7.0, 9.0), on(1, 7.0, 9.0), on(0, 18.0, 3.0)] {
        let id = game.order(npc, Order::move_to(goal).at(Gait::Run));
        let mut last = game.position(npc);
        game.until(40.0, |game| {
            let at = game.position(npc);
            let is_between_floors = (at.y / STOREY - (at.y / STOREY).round()).abs() > 0.02;
            assert!(!is_between_floors || at.z < 2.3, "{at} is off the stairs");
            assert!(
                at.distance(std::mem::replace(&mut last, at)) < 0.45,
                "it jumped to {at}"
            );
            game.outcome(id).is_some()
        });
        assert_eq!(game.outcome(id), Some(Outcome::Done));
        assert!(
            game.position(npc).distance(goal) < 0.2,
            "{}",
            game.position(npc)
        );
    }
}

#[test]
fn a_start_just_off_an_edge_stays_on_its_own_floor() {
    let mut game = building();
    // Over the stairwell, and over the outside edge.
    for start in [on(2, 6.0, 1.95), on(1, 7.0, 14.05)] {
        let (npc, goal) = (game.puppet_at(start), start.with_z(8.0));
        let path = game.layout().path(start, goal, 0.3).unwrap();
        assert!(
            path.steps()
                .iter()
                .all(|step| (step.end().y - start.y).abs() < 0.2),
            "{path:?}"
        );
        assert_eq!(
            game.carry_out(npc, Order::move_to(goal), 5.0),
            Some(Outcome::Done)
        );
        assert_near(game.position(npc).y, start.y, 0.01);
    }
}

#[test]
fn a_sealed_room_is_unreachable_and_the_air_is_off_the_mesh() {
    let mut game = building();
    let npc = game.puppet_at(on(1, 7.0, 9.0));
    let failed = |why| Some(Outcome::Failed(Failure::NoPath(why)));
    for storey in 0..3 {
        assert_eq!(
            run_to(&mut game, npc, on(storey, 18.0, 12.0)),
            failed(NoPath::Unreachable)
        );
    }
    assert_eq!(
        run_to(&mut game, npc, on(5, 7.0, 9.0)),
        failed(NoPath::GoalOffMesh)
    );
}

#[test]
fn nobody_sees_bumps_hears_or_strikes_through_a_floor() {
    let mut game = building();
    let guard = game.puppet_at(on(1, 7.0, 9.0));
    game.insert(
        guard,
        (
            Senses::horde(),
            Attacks::new([edited(|attack: &mut Attack| attack.range = 4.0)]),
        ),
    );
    let (below, above) = (game.player(on(0, 7.0, 9.0)), game.player(on(2, 7.0, 8.0)));
    let friend = game.puppet_at(on(2, 7.0, 9.0));
    game.insert(
        friend,
        edited(|senses: &mut Senses| senses.sight_range = 0.0),
    );
    game.send(Noise::disturbance(on(0, 7.0, 9.0), 10.0));
    game.run(2.0);
    assert_eq!(game.contacts(guard), []);
    assert_eq!(
        [guard, friend].map(|npc| game.position(npc)),
        [on(1, 7.0, 9.0), on(2, 7.0, 9.0)]
    );

    // It is 3 m through the floor, which counts for 15.
    game.send(Noise::disturbance(on(0, 7.0, 9.0), 16.0));
    game.tick();
    assert_near(game.contacts(guard)[0].position.y, 0.0, 0.1);

    game.despawn(above);
    let quarry = game.id(below);
    game.send(Tip::new(guard, Subject::Actor(quarry), on(0, 7.0, 9.0)));
    game.order(guard, Order::attack(quarry));
    assert!(
        game.until(15.0, |game| !game.log::<Strike>().is_empty())
            .is_some()
    );
    assert!(
        game.position(guard).y < 0.1,
        "it struck from {}",
        game.position(guard)
    );
}

#[test]
fn knock_back_stops_at_a_wall_and_at_a_ledge() {
    let mut game = building();
    for (way, limit) in [(Vec3::X, 14.0), (Vec3::Z, 14.0)] {
        let npc = game.puppet_at(on(1, 10.0, 10.0));
        game.send(Impulse::new(npc, way * 60.0));
        game.run(4.0);
        assert_near(game.position(npc).dot(way), limit - 0.4, 0.15);
        assert_near(game.position(npc).y, STOREY, 0.01);
    }
}

#[test]
fn an_obstacle_and_a_door_bar_only_their_own_floor() {
    let mut game = building();
    game.spawn((
        Obstacle::rectangle(0.05, 2.0).with_height(1.0),
        Transform::from_translation(on(0, 14.1, 7.0)),
    ));
    let across = Transform::from_translation(on(1, 14.1, 7.0)).looking_to(Vec3::X, Vec3::Y);
    let door = game.spawn((Door::new(1.2).with_state(DoorState::Locked), across));
    game.run(0.6);
    let gets_through = |game: &mut Game, storey| {
        let npc = game.puppet_at(on(storey, 12.0, 7.0));
        run_to(game, npc, on(storey, 16.0, 7.0)) == Some(Outcome::Done)
    };
    assert_eq!(
        [0, 1, 2].map(|storey| gets_through(&mut game, storey)),
        [false, false, true]
    );
    game.get_mut::<Door>(door).state = DoorState::Open;
    assert!(gets_through(&mut game, 1));
}

#[test]
fn a_ladder_is_a_short_cut_for_those_that_climb() {
    let mut game = building();
    game.spawn((
        NavLink::new(LinkKind::Ladder, Vec3::Y * STOREY),
        Transform::from_translation(on(0, 18.0, 3.0)),
    ));
    game.add_systems(
        FixedLast,
        |mut crossings: MessageReader<Crossing>, mut ends: MessageWriter<EndCrossing>| {
            ends.write_batch(
                crossings
                    .read()
                    .map(|&Crossing { npc, .. }| EndCrossing::Done(npc)),
            );
        },
    );
    for (uses, crossings, seconds) in [
        (LinkKinds::default(), 1, 0.0..3.0),
        (LinkKinds::NONE, 1, 8.0..20.0),
    ] {
        let npc = game.puppet_at(on(0, 18.0, 6.0));
        game.insert(
            npc,
            edited(|locomotion: &mut Locomotion| locomotion.uses = uses),
        );
        let id = game.order(npc, Order::move_to(on(1, 18.0, 6.0)).at(Gait::Run));
        let took = game
            .until(20.0, |game| game.outcome(id) == Some(Outcome::Done))
            .unwrap();
        assert!(seconds.contains(&took), "{took} s");
        assert_eq!(game.log::<Crossing>().len(), crossings);
        assert_near(game.position(npc).y, STOREY, 0.01);
        game.despawn(npc);
    }
}

#[test]
fn a_flyer_goes_straight_where_it_can_and_by_the_stairs_where_it_cannot() {
    let mut game = building();
    let drone = game.puppet_at(on(0, 7.0, 9.0) + Vec3::Y);
    game.insert(
        drone,
        (
            edited(|locomotion: &mut Locomotion| locomotion.flies = true),
            edited(|figure: &mut Figure| figure.foot_offset = 1.0),
        ),
    );
    for (goal, is_straight) in [
        (on(1, 7.0, 9.0), false),
        (Vec3::new(7.0, 3.0, 25.0), true),
        (Vec3::new(7.0, 12.0, 25.0), true),
    ] {
        let id = game.order(drone, Order::move_to(goal).at(Gait::Run));
        game.run(0.1);
        assert_eq!(
            game.get::<Route>(drone)
                .corners(&game.layout().axes())
                .count()
                == 1,
            is_straight
        );
        game.until(20.0, |game| game.outcome(id).is_some());
        assert_eq!(
            game.outcome(id),
            Some(Outcome::Done),
            "at {}",
            game.position(drone)
        );
        assert!(
            game.position(drone).distance(goal + Vec3::Y) < 0.25,
            "{}",
            game.position(drone)
        );
    }
}

#[test]
fn a_search_spreads_up_the_stairs_and_mostly_finds_who_hid_there() {
    let finds = |shift: &f32| {
        let mut game = building();
        let guards = [on(0, 6.0 + shift, 9.0), on(0, 8.0, 9.0)]
            .map(|at| game.spawn((Brain::default(), Transform::from_translation(at))));
        let squad = game.squad(None, &guards);
        let player = game.player(on(0, 7.0, 4.0));
        let spotted = game.until(10.0, |game| game.alert(squad) == AlertLevel::Combat);
        assert!(spotted.is_some());
        game.teleport(player, on(1, 17.0, 3.0));
        let mut has_looked_up = false;
        game.run(1.0);
        let found = game.until(25.0, |game| {
            let belief = &game.get::<SquadStatus>(squad).belief;
            has_looked_up |= belief.iter().any(|(at, _)| at.y > 2.5);
            guards.iter().any(|&guard| game.watches(guard, player))
        });
        assert!(has_looked_up);
        found.is_some()
    };
    let shifts = (0..10_u8).map(|step| f32::from(step) * 0.1);
    assert!(shifts.filter(finds).count() >= 5);
}

#[test]
fn spawns_use_the_floors_that_a_player_cannot_see_and_never_the_sealed_rooms() {
    let mut game = building();
    record::<SpawnRequest>(&mut game);
    let player = on(1, 3.0, 8.0);
    game.player(player);
    let placement = &mut game.res_mut::<Tuning>().into_inner().spawning.placement;
    (
        placement.least_distance,
        placement.ring.radius,
        placement.detour,
    ) = (4.0, 6.0, 10.0);
    let plan = br#"(cues: [(when: Every(seconds: 0.5), action: Wave(budget: 12, mix: {"grunt": 1}, shape: Ring))])"#;
    game.insert_resource(SpawnPlan::from_ron(plan).unwrap());
    game.run(4.0);
    let spawns: Vec<_> = game
        .log::<SpawnRequest>()
        .iter()
        .map(|request| request.transform.translation)
        .collect();
    assert!(
        spawns
            .iter()
            .filter(|at| (at.y - STOREY).abs() > 2.9)
            .count()
            >= 6,
        "{spawns:?}"
    );
    for at in spawns {
        let is_on_a_floor = (at.y / STOREY - (at.y / STOREY).round()).abs() < 0.01 || at.z < 2.0;
        let is_in_the_same_room = (at.y - STOREY).abs() < 1.0 && at.x < 14.0 && at.z > 2.0;
        assert!(
            is_on_a_floor && !is_in_the_same_room && (at.x < 16.0 || at.z < 10.0),
            "{at}"
        );
    }
}

#[test]
fn an_obj_file_is_read_or_refused_with_its_line() {
    let square = "v 0 0 0\r\nv 0 0 1 # far\r\nv 1 0 1\r\nvn 0 1 0\r\nv 1 0 0\r\n";
    let read = |faces: &str| LevelMesh::from_obj(format!("{square}{faces}").as_bytes());
    assert_eq!(read("f 1/1/1 2//1 3 4"), read("f -4 -3 -2\nf 1 3 4"));
    let old_mac = square.replace('\n', "") + "f 1 2 3";
    assert_eq!(LevelMesh::from_obj(old_mac.as_bytes()), read("f 1 2 3"));
    for (faces, words) in [
        ("f 1 2 5", "names a vertex"),
        ("f 0 1 2", "names a vertex"),
        ("f 1 2 -9223372036854775807", "names a vertex"),
        ("f 1 2 x\nf 1 2 3", "line 6, column 1: face"),
        ("v 1 2\nf 1 2 3", "line 6, column 1: position"),
        ("f 1 2", "no faces"),
        ("v 1 nan 2\nf 1 2 5", "finite numbers"),
        ("", "no faces"),
    ] {
        let cause = read(faces).unwrap_err().to_string();
        assert!(cause.contains(words), "{cause}");
    }
}

#[test]
fn one_that_is_off_the_mesh_is_not_pulled_through_a_wall_and_a_blocked_flyer_gives_up() {
    let mut game = building();
    block(&mut game, [14.7, 0.0, 11.0], [14.8, 2.8, 14.0]);
    game.run(0.6);
    let wedged = game.puppet_at(on(0, 14.45, 13.3));
    game.send(Impulse::new(wedged, Vec3::NEG_X * 20.0));
    game.run(2.0);
    assert!(
        (14.2..14.7).contains(&game.position(wedged).x),
        "{}",
        game.position(wedged)
    );

    let drone = game.puppet_at(on(0, 7.0, 9.0));
    game.get_mut::<Locomotion>(drone).flies = true;
    let outcome = game.carry_out(drone, Order::move_to(Vec3::new(7.0, 2.39, 9.0)), 20.0);
    assert_eq!(outcome, Some(Outcome::Failed(Failure::Stuck)));
}
