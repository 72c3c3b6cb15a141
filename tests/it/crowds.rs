//! NPCs among NPCs.

use bevy_ai_director::actor::Actor;

use crate::harness::*;

fn all_arrive(game: &mut Game, trips: &[(Vec3, Vec3)], seconds: f32) -> Vec<Entity> {
    let npcs: Vec<_> = trips
        .iter()
        .map(|(from, _)| game.puppet(*from, EAST))
        .collect();
    let orders = npcs
        .iter()
        .zip(trips)
        .map(|(&npc, (_, to))| game.order(npc, Order::move_to(*to).at(Gait::Run)));
    let orders: Vec<_> = orders.collect();
    game.until(seconds, |game| {
        game.log::<OrderEnded>().len() == trips.len()
    });
    let outcomes: Vec<_> = orders.iter().map(|&id| game.outcome(id)).collect();
    assert!(
        outcomes
            .iter()
            .all(|&outcome| outcome == Some(Outcome::Done)),
        "{outcomes:?}"
    );
    npcs
}

fn least_gap(game: &Game, npcs: &[Entity]) -> f32 {
    let pairs = npcs
        .iter()
        .enumerate()
        .flat_map(|(i, a)| npcs[..i].iter().map(move |b| (*a, *b)));
    pairs
        .map(|(a, b)| game.position(a).distance(game.position(b)))
        .fold(f32::MAX, f32::min)
}

#[test]
fn two_exactly_head_on_pass_each_other() {
    let (west, east) = (at(-5.0, 0.0), at(5.0, 0.0));
    all_arrive(&mut Game::new(), &[(west, east), (east, west)], 4.0);
}

#[test]
fn two_squads_get_through_one_door_in_opposite_directions() {
    let mut game = Game::new();
    game.wall(at(0.0, 10.7), 1.0, 20.0);
    game.wall(at(0.0, -10.7), 1.0, 20.0);
    let trips = (0..12).map(|index| {
        let (side, y) = (if index < 6 { 1.0 } else { -1.0 }, (index % 6) as f32 - 2.5);
        (at(6.0 * side, y), at(-8.0 * side, y * 2.0))
    });
    let trips: Vec<_> = trips.collect();
    let npcs = all_arrive(&mut game, &trips, 25.0);
    assert!(
        npcs.iter()
            .zip(&trips)
            .all(|(&npc, (_, to))| game.position(npc).distance(*to) < 1.0)
    );
}

#[test]
fn forty_sent_to_one_spot_all_arrive_and_come_to_rest() {
    let mut game = Game::new();
    let trips: Vec<_> = (0..40)
        .map(|i| (at(12.0 + (i % 8) as f32, (i / 8) as f32), Vec3::ZERO))
        .collect();
    let npcs = all_arrive(&mut game, &trips, 20.0);
    game.run(3.0);
    assert!(
        npcs.iter()
            .all(|&npc| game.get::<DesiredMotion>(npc).velocity == Vec3::ZERO)
    );
    assert!(npcs.iter().all(|&npc| game.position(npc).length() < 8.0));
    assert!(least_gap(&game, &npcs) > 0.5);
}

#[test]
fn fifty_and_their_target_on_one_point_spread_the_same_way_each_run() {
    let spread = || {
        let mut game = Game::new();
        game.player(Vec3::ZERO);
        let npcs: Vec<_> = (0..50)
            .map(|_| game.spawn((Brain::default(), Senses::horde())))
            .collect();
        game.run(6.0);
        assert!(least_gap(&game, &npcs) > 0.2, "{}", least_gap(&game, &npcs));
        npcs.iter()
            .map(|&npc| *game.get::<Transform>(npc))
            .collect::<Vec<_>>()
    };
    let first = spread();
    assert!(first.iter().all(Transform::is_finite));
    assert_eq!(first, spread());
}

/// Runs everyone to a goal, and gives the seconds that took and the least gap between two on the way.
fn cross(game: &mut Game, trips: &[(Vec3, Vec3)], seconds: f32) -> (f32, f32) {
    let npcs = Vec::from_iter(trips.iter().map(|&(from, _)| game.puppet(from, EAST)));
    for (&npc, &(_, to)) in npcs.iter().zip(trips) {
        game.order(npc, Order::move_to(to).at(Gait::Run));
    }
    let mut least = f32::MAX;
    let took = game.until(seconds, |game| {
        let all = Vec::from_iter(npcs.iter().map(|&npc| game.position(npc)));
        for (index, one) in all.iter().enumerate() {
            least = all[..index]
                .iter()
                .fold(least, |least, other| least.min(one.distance(*other)));
        }
        game.log::<OrderEnded>().len() == trips.len()
    });
    for (&npc, &(_, to)) in npcs.iter().zip(trips) {
        assert!(
            game.position(npc).distance(to) < 1.5,
            "{} for {to}",
            game.position(npc)
        );
    }
    (took.unwrap(), least)
}

#[test]
fn two_whose_ways_cross_pass_without_touching_only_with_avoidance() {
    let head_on = [(at(-5.0, 0.0), at(5.0, 0.0)), (at(5.0, 0.0), at(-5.0, 0.0))];
    let square = [(at(-5.0, 0.0), at(5.0, 0.0)), (at(0.0, -5.0), at(0.0, 5.0))];
    for trips in [head_on, square] {
        let (took, gap) = cross(&mut Game::new(), &trips, 4.0);
        assert!(gap > 0.62 && took < 3.4, "{gap} m, {took} s");
        let mut game = Game::new();
        game.res_mut::<Tuning>().brain.steering.avoid_within = 0.0;
        assert!(cross(&mut game, &trips, 5.0).0 > took);
    }
}

#[test]
fn two_streams_form_lanes_in_a_corridor() {
    let mut game = Game::new();
    game.spawn(TileGrid::new(44, 4));
    let trips = Vec::from_iter((0..96_u8).map(|index| {
        let west = at(f32::from(index / 8) + 0.5, f32::from(index / 2 % 4) + 0.5);
        let east = west + at(32.0, 0.0);
        if index % 2 == 0 {
            (west, east)
        } else {
            (east, west)
        }
    }));
    let (_, gap) = cross(&mut game, &trips, 1.5 * 32.0 / 3.5);
    assert!(gap > 0.45, "{gap}");
}

#[test]
fn sixty_four_cross_a_circle() {
    let way = |index: u8| Vec2::from_angle(f32::from(index) / 64.0 * std::f32::consts::TAU);
    let starts = (0..64).map(|index| way(index).extend(0.0) * 12.0);
    let trips = Vec::from_iter(starts.map(|from| (from, -from)));
    let (_, gap) = cross(&mut Game::new(), &trips, 1.5 * 24.0 / 3.5);
    assert!(gap > 0.45, "{gap}");
}

#[test]
fn one_that_stands_in_a_doorway_makes_way() {
    let mut game = Game::new();
    game.wall(at(0.0, 10.5), 1.0, 20.0);
    game.wall(at(0.0, -10.5), 1.0, 20.0);
    game.puppet(Vec3::ZERO, EAST);
    cross(&mut game, &[(at(-6.0, 0.0), at(6.0, 0.0))], 5.0);
}

#[test]
fn an_npc_does_not_pass_through_an_enemy_and_feels_a_player_that_blocks_it() {
    for is_a_player in [false, true] {
        let mut game = Game::new();
        let npc = game.puppet(at(-3.0, 0.0), EAST);
        game.insert(npc, edited(|senses: &mut Senses| senses.sight_range = 0.0));
        let enemy = match is_a_player {
            true => game.player(at(0.0, 0.1)),
            false => game.spawn((Actor, Faction(2), Transform::from_xyz(0.0, 0.1, 0.0))),
        };
        let order = game.order(npc, Order::move_to(at(3.0, 0.0)).at(Gait::Run));
        game.until(4.0, |game| {
            let position = game.position(npc);
            assert!(position.distance(game.position(enemy)) > 0.5, "{position}");
            let knows = game.contact(npc, enemy).is_some();
            assert!(position.y == 0.0 || knows || !is_a_player);
            game.outcome(order).is_some()
        });
        assert_eq!(game.outcome(order), Some(Outcome::Done));
    }
}

#[test]
fn one_large_npc_among_many_small_ones_overlaps_none() {
    let mut game = Game::new();
    let giant = game.puppet(at(-16.0, 0.0), EAST);
    game.insert(giant, Figure::with_radius(3.0));
    let spot = |index: u16| at(f32::from(index % 20), f32::from(index / 20)) * 1.1 - at(10.0, 8.0);
    let npcs = Vec::from_iter((0..300).map(|index| game.puppet(spot(index), EAST)));
    game.order(giant, Order::move_to(at(16.0, 0.0)));
    game.until(10.0, |game| {
        let gap = |&npc: &Entity| game.position(npc).distance(game.position(giant));
        assert!(npcs.iter().all(|npc| gap(npc) > 2.8));
        false
    });
    // It touches the first of them at -13.3, and pushes on.
    assert!(game.position(giant).x > -10.0, "{}", game.position(giant));
    assert!(least_gap(&game, &npcs) > 0.3, "{}", least_gap(&game, &npcs));
}

#[test]
fn a_player_who_walks_into_a_guard_does_not_push_it_off_its_post() {
    let mut game = Game::new();
    let (guard, player) = (game.puppet(Vec3::ZERO, EAST), game.player(at(-2.0, 0.0)));
    game.order(guard, Order::hold());
    game.until(2.0, |game| {
        let next = game.position(player) + at(2.0 / HZ, 0.0);
        game.teleport(player, next);
        false
    });
    assert!(
        game.position(guard).length() < 0.8,
        "{}",
        game.position(guard)
    );
}

#[test]
fn three_hundred_who_come_through_a_gate_gather_round_their_goal() {
    let mut game = Game::new();
    game.wall(at(0.0, 21.0), 0.2, 40.0);
    game.wall(at(0.0, -21.0), 0.2, 40.0);
    let start = |index: u16| at(-18.0 + f32::from(index / 20), f32::from(index % 20) - 9.5);
    let trips = Vec::from_iter((0..300).map(|index| (start(index), at(25.0, 0.0))));
    let npcs = all_arrive(&mut game, &trips, 90.0);
    let furthest = npcs
        .iter()
        .map(|&npc| game.position(npc).distance(at(25.0, 0.0)));
    let furthest = furthest.fold(0.0, f32::max);
    assert!(furthest < 16.0, "{furthest}");
}

#[test]
fn a_horde_does_not_waste_its_turns_to_attack_on_those_at_the_back() {
    let [handful, horde] = [10_u16, 300].map(|count| {
        let mut game = Game::new();
        game.player(Vec3::ZERO);
        for index in (0..count).map(f32::from) {
            let way = Vec2::from_angle(index * 2.4);
            game.of_type("grunt", way.extend(0.0) * (5.0 + index.sqrt() * 0.5), -way);
        }
        game.run(8.0);
        let before = game.log::<Strike>().len();
        game.run(10.0);
        game.log::<Strike>().len() - before
    });
    assert!(horde * 3 > handful * 2, "{horde} against {handful}");
}

#[test]
fn one_on_patrol_gives_way_to_a_mob_in_a_gap_too_narrow_to_pass_in() {
    for seed in 0..6 {
        let mut game = Game::with(DirectorPlugin::xy().seed(seed));
        game.wall(at(0.0, 10.55), 1.0, 20.0);
        game.wall(at(0.0, -10.55), 1.0, 20.0);
        let walker = game.of_type("wanderer", at(-0.3, 0.0), EAST);
        game.order(walker, Order::patrol([at(3.0, 0.0), at(-4.0, 3.0)]));
        let mob = [0.0, 0.8, 1.6, 2.4].map(|x| game.of_type("grunt", at(1.0 + x, x / 4.0), WEST));
        for npc in mob {
            game.order(npc, Order::move_to(at(-8.0, 0.0)).at(Gait::Run));
        }
        let are_through = |game: &mut Game| mob.iter().all(|&npc| game.position(npc).x < -1.0);
        assert!(game.until(9.0, are_through).is_some(), "seed {seed}");
    }
}
