//! Moving platforms: ships, lifts and pontoons.

use super::*;

#[derive(Component)]
struct Ship;

/// A deck of 12 m by 8 m with a cabin, as children of one entity, beside a quay.
fn ship(game: &mut Game) -> Entity {
    game.spawn(cuboid([-30.0, -1.0, -20.0], [-6.0, 0.0, 20.0]));
    let ship = game.spawn((Ship, Transform::default()));
    for part in [
        cuboid([-6.0, -0.5, -4.0], [6.0, 0.0, 4.0]),
        cuboid([-1.0, 0.0, -2.0], [1.0, 2.5, 2.0]),
    ] {
        game.spawn((part, ChildOf(ship)));
    }
    ship
}

/// Where a ship is after so many ticks at 1 m/s, turning and rolling if it is `wild`.
fn sailed(tick: u32, is_wild: bool) -> Transform {
    let seconds = tick as f32 / HZ;
    let wild = f32::from(is_wild);
    let turn = Quat::from_rotation_y(seconds * 0.2 * wild)
        * Quat::from_rotation_x(ops::sin(seconds) * 0.1 * wild);
    Transform::from_xyz(seconds, ops::sin(seconds) * wild, 0.0).with_rotation(turn)
}

fn aboard(game: &Game, ship: Entity, npc: Entity) -> Vec3 {
    match game.world().get::<ChildOf>(npc) {
        Some(_) => game.position(npc),
        None => game
            .get::<Transform>(ship)
            .compute_affine()
            .inverse()
            .transform_point3(game.position(npc)),
    }
}

#[test]
fn a_guard_rides_a_deck_and_patrols_it() {
    for (is_wild, is_child) in [(false, false), (true, false), (true, true)] {
        let mut game = Game::solid();
        let ship = ship(&mut game);
        let stops = [on(-4.0, 0.0), on(4.0, 0.0)];
        let (guard, loner) = (
            game.puppet_at(stops[0]),
            game.spawn((Brain::default(), Transform::from_xyz(3.0, 0.0, 3.0))),
        );
        if is_child {
            game.insert(guard, ChildOf(ship));
        }
        let id = game.order(guard, Order::patrol(stops));
        game.tick();
        let (mut visits, mut roamed) = (0, Rect::EMPTY);
        for tick in 1..40 * HZ as u32 {
            *game.get_mut(ship) = sailed(tick, is_wild);
            game.tick();
            for at in [guard, loner].map(|npc| aboard(&game, ship, npc)) {
                let is_in_the_cabin = at.x.abs() < 1.2 && at.z.abs() < 2.2;
                assert!(
                    at.x.abs() < 5.8 && at.z.abs() < 3.8 && at.y.abs() < 0.05 && !is_in_the_cabin,
                    "{at} on tick {tick}"
                );
            }
            visits += usize::from(aboard(&game, ship, guard).distance(stops[visits % 2]) < 0.5);
            roamed = roamed.union_point(aboard(&game, ship, loner).xz());
        }
        assert!(visits >= 5 && game.outcome(id).is_none(), "{visits}");
        assert!(roamed.size().max_element() > 2.5, "{roamed:?}");
    }
}

#[test]
fn a_squad_keeps_its_posts_on_a_deck() {
    let mut game = Game::solid();
    let ship = ship(&mut game);
    game.teleport(ship, on(20.0, 0.0));
    let guards =
        [16.0, 24.0].map(|x| game.spawn((Brain::default(), Transform::from_xyz(x, 0.0, 0.0))));
    game.squad(None, &guards);
    game.until(30.0, |game| {
        game.get_mut::<Transform>(ship).translation.x += 1.0 / HZ;
        false
    });
    assert!(guards.iter().all(|&guard| {
        aboard(&game, ship, guard)
            .abs()
            .cmplt(Vec3::new(6.0, 0.05, 4.0))
            .all()
    }));
    let failures = game
        .log::<OrderEnded>()
        .iter()
        .filter(|ended| matches!(ended.outcome, Outcome::Failed(_)));
    assert_eq!(failures.count(), 0);
}

#[test]
fn a_lift_is_boarded_ridden_and_left() {
    let mut game = Game::solid();
    game.spawn(cuboid([-10.0, -0.2, -3.0], [0.0, 0.0, 3.0]));
    game.spawn(cuboid([2.0, 3.8, -3.0], [12.0, 4.0, 3.0]));
    let lift = game.spawn(cuboid([0.0, -0.2, -1.0], [2.0, 0.0, 1.0]));
    let npc = game.puppet_at(on(-5.0, 0.0));
    assert_eq!(run_to(&mut game, npc, on(1.0, 0.0)).0, DONE);
    let (mut id, goal) = (None, Vec3::new(8.0, 4.0, 0.0));
    for tick in 1..=256_u16 {
        game.get_mut::<Transform>(lift).translation.y = f32::from(tick) / HZ - 0.1;
        game.tick();
        assert_near(game.position(npc).y, f32::from(tick) / HZ, 0.01);
        assert_near(
            game.layout().floor_velocity(game.position(npc)).y,
            1.0,
            0.01,
        );
        id = id.or((tick == 20).then(|| game.order(npc, Order::move_to(goal))));
    }
    game.until(6.0, |game| game.outcome(id.unwrap()).is_some());
    assert_eq!(game.outcome(id.unwrap()), DONE);
    assert!(game.position(npc).distance(goal) < 0.2);
}

#[test]
fn a_way_off_a_deck_that_never_stops_fails_in_the_end_and_the_quay_carries_nobody() {
    let mut game = Game::solid();
    let ship = ship(&mut game);
    let [sailor, docker] = [on(-4.0, 0.0), on(-6.5, 0.0)].map(|at| game.puppet_at(at));
    game.tick();
    let id = game.order(sailor, Order::move_to(on(-10.0, 0.0)));
    game.until(17.0, |game| {
        game.get_mut::<Transform>(ship).translation.x += 2.0 / HZ;
        game.outcome(id).is_some()
    });
    assert_eq!(
        (game.outcome(id), game.position(docker)),
        (UNREACHABLE, on(-6.5, 0.0))
    );
}

#[test]
fn a_save_on_a_moving_deck_goes_on_the_same() {
    let make = || {
        let mut game = Game::solid();
        ship(&mut game);
        let guard = game.puppet_at(on(-4.0, 0.0));
        game.order(guard, Order::patrol([on(4.0, 0.0), on(-4.0, 0.0)]));
        game
    };
    let step = |game: &mut Game, tick| {
        let world = game.world_mut();
        *world
            .query_filtered::<&mut Transform, With<Ship>>()
            .single_mut(world)
            .unwrap() = sailed(tick, true);
        game.tick();
    };
    for tick in [2, 75] {
        assert_resumes(make, step, tick);
    }
}

#[test]
fn a_pontoon_that_bobs_is_walked_across() {
    let mut game = Game::solid();
    game.spawn(cuboid([-10.0, -1.0, -3.0], [-3.0, 0.0, 3.0]));
    game.spawn(cuboid([3.0, -1.0, -3.0], [10.0, 0.0, 3.0]));
    let (pontoon, npc) = (
        game.spawn(cuboid([-3.0, -1.0, -3.0], [3.0, 0.0, 3.0])),
        game.puppet_at(on(-8.0, 0.0)),
    );
    let (id, mut seconds) = (game.order(npc, Order::move_to(on(8.0, 0.0))), 0.0);
    game.until(11.0, |game| {
        seconds += 1.0 / HZ;
        game.get_mut::<Transform>(pontoon).translation.y = ops::sin(seconds * 2.0) * 0.1 - 0.5;
        game.outcome(id).is_some()
    });
    assert_eq!(game.outcome(id), DONE);
}

#[test]
fn cargo_that_moves_with_a_deck_is_walked_round() {
    let mut game = Game::solid();
    let parts = [
        cuboid([-10.0, -1.0, -5.0], [10.0, 0.0, 5.0]),
        cuboid([-0.5, 0.0, -3.0], [0.5, 3.0, 3.0]),
    ];
    let (parts, npc) = (
        parts.map(|part| game.spawn(part)),
        game.puppet_at(on(-8.0, 0.0)),
    );
    let id = game.order(npc, Order::move_to(on(8.0, 0.0)));
    game.tick();
    game.until(14.0, |game| {
        let at = game.position(npc) - game.position(parts[1]);
        assert!(at.x.abs() > 0.7 || at.z.abs() > 3.2, "{at}");
        parts
            .iter()
            .for_each(|&part| game.get_mut::<Transform>(part).translation.z += 0.05);
        game.outcome(id).is_some()
    });
    assert_eq!(game.outcome(id), DONE);
}
