//! NPCs among NPCs.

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
