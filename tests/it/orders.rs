//! The eight orders, and that each ends exactly once.

use bevy_ai_director::{
    brain::Interacting,
    orders::Duty,
    space::{Place, PlaceKind},
};

use crate::harness::*;

fn lone_puppet() -> (Game, Entity) {
    let mut game = Game::new();
    let npc = game.puppet(Vec3::ZERO, EAST);
    (game, npc)
}

#[test]
fn move_takes_as_long_as_its_gait_says() {
    for (gait, speed) in [(Gait::Sneak, 1.2), (Gait::Walk, 1.7), (Gait::Run, 3.5)] {
        let (mut game, npc) = lone_puppet();
        let id = game.order(npc, Order::move_to(at(10.0, 0.0)).at(gait));
        let took = game.until(20.0, |game| game.outcome(id) == Some(Outcome::Done));
        assert_near(took.unwrap(), 10.0 / speed, 0.2);
    }
}

#[test]
fn move_passes_through_its_via_positions() {
    let (mut game, npc) = lone_puppet();
    let id = game.order(npc, Order::move_to(at(10.0, 0.0)).via([at(5.0, 8.0)]));
    assert!(
        game.until(10.0, |game| game.position(npc).y > 6.5)
            .is_some()
    );
    assert!(
        game.until(10.0, |game| game.outcome(id) == Some(Outcome::Done))
            .is_some()
    );
    assert!(game.position(npc).distance(at(10.0, 0.0)) < 0.25);
}

#[test]
fn an_npc_turns_no_faster_than_its_rate() {
    let (mut game, npc) = lone_puppet();
    game.get_mut::<Locomotion>(npc).turn_rate = 90.0;
    game.order(npc, Order::hold_at(Vec3::ZERO, Some(at(0.0, 5.0))));
    let took = game.until(5.0, |game| game.get::<Transform>(npc).up().y > 0.9999);
    assert_near(took.unwrap(), 1.0, 0.05);
}

#[test]
fn flee_gets_far_enough_or_fails_as_cornered() {
    let (mut game, npc) = lone_puppet();
    game.wall(at(-4.0, 0.0), 1.0, 8.0);
    assert_eq!(
        game.carry_out(npc, Order::flee(at(1.0, 0.0), 15.0), 15.0),
        Some(Outcome::Done)
    );
    assert!(game.position(npc).distance(at(1.0, 0.0)) >= 15.0);

    let (mut game, npc) = lone_puppet();
    game.insert_resource(LevelBounds(Rect::new(-4.0, -2.0, 4.0, 2.0)));
    let outcome = game.carry_out(npc, Order::flee(at(1.0, 0.0), 15.0), 15.0);
    assert_eq!(outcome, Some(Outcome::Failed(Failure::Cornered)));
}

#[test]
fn interact_needs_range_and_sight_and_waits_for_the_game() {
    let (mut game, npc) = lone_puppet();
    game.wall(at(0.5, 0.0), 0.2, 6.0);
    let panel = game.spawn((
        Place::new(PlaceKind::Interactive),
        Transform::from_xyz(1.2, 0.0, 0.0),
    ));
    let id = game.order(npc, Order::interact(game.id(panel)));
    game.run(10.0);
    assert!(game.position(npc).x > 0.6, "it reached through the wall");
    assert_eq!(
        game.log::<Interacting>()
            .iter()
            .map(|interacting| interacting.target)
            .collect::<Vec<_>>(),
        [panel]
    );
    assert_eq!(game.outcome(id), None);
    game.res_mut::<Orders>().complete_interaction(npc);
    game.tick();
    assert_eq!(game.outcome(id), Some(Outcome::Done));

    let id = game.order(npc, Order::interact(game.id(panel)));
    game.res_mut::<Orders>().fail_interaction(npc);
    let gone = Order::interact(game.id(panel));
    game.despawn(panel);
    assert_eq!(
        game.carry_out(npc, gone, 1.0),
        Some(Outcome::Failed(Failure::Missing))
    );
    assert_eq!(game.outcome(id), Some(Outcome::Failed(Failure::Refused)));
}

#[test]
fn hold_walks_back_when_pushed_away_and_expires() {
    let (mut game, npc) = lone_puppet();
    let id = game.order(npc, Order::hold().lasting(6.0));
    game.run(1.0);
    game.teleport(npc, at(4.0, 0.0));
    game.run(4.0);
    assert!(game.position(npc).length() < 0.25);
    game.run(1.1);
    assert_eq!(game.outcome(id), Some(Outcome::Expired));
}

#[test]
fn patrol_goes_round_and_round_and_skips_a_stop_in_a_wall() {
    let (mut game, npc) = lone_puppet();
    game.wall(at(-20.0, 0.0), 10.0, 10.0);
    let stops = [at(5.0, 0.0), at(5.0, 5.0), at(-20.0, 0.0), at(0.0, 5.0)];
    game.order(npc, Order::patrol(stops));
    for stop in [0, 1, 3, 0, 1] {
        assert!(
            game.until(8.0, |game| game.position(npc).distance(stops[stop]) < 0.5)
                .is_some()
        );
    }
    let outcome = game.carry_out(npc, Order::patrol([stops[2]]), 1.0);
    assert!(matches!(outcome, Some(Outcome::Failed(Failure::NoPath(_)))));
}

#[test]
fn investigate_clears_the_contact_that_it_finds_nothing_at() {
    let (mut game, npc) = lone_puppet();
    game.res_mut::<Tuning>().knowledge.sound_memory = 100.0;
    game.send(Noise::disturbance(at(6.0, 0.0), 30.0));
    game.send(Noise::disturbance(at(-15.0, 0.0), 30.0));
    assert_eq!(
        game.carry_out(npc, Order::investigate(at(6.0, 0.0)), 10.0),
        Some(Outcome::Done)
    );
    assert_eq!(game.contacts(npc).len(), 1);
    assert!(game.contacts(npc)[0].position.x < 0.0);
}

#[test]
fn follow_keeps_its_place_until_the_leader_falls_and_never_tracks_an_enemy() {
    let (mut game, npc) = lone_puppet();
    let leader = game.puppet(at(3.0, 0.0), EAST);
    let id = game.order(npc, Order::follow(game.id(leader), Vec2::new(2.0, -1.0)));
    game.carry_out(leader, Order::move_to(at(20.0, 0.0)), 20.0);
    game.run(2.0);
    assert!(
        game.position(npc).distance(at(19.0, -2.0)) < 1.0,
        "{}",
        game.position(npc)
    );
    game.insert(leader, Condition::Dead);
    game.tick();
    assert_eq!(game.outcome(id), Some(Outcome::Failed(Failure::Missing)));

    let player = game.player(at(-50.0, 0.0));
    let outcome = game.carry_out(npc, Order::follow(game.id(player), Vec2::ZERO), 1.0);
    assert_eq!(outcome, Some(Outcome::Failed(Failure::Missing)));
}

#[test]
fn an_order_replaced_on_the_same_tick_ends_once_and_the_last_one_runs() {
    let (mut game, npc) = lone_puppet();
    let first = game.order(npc, Order::move_to(at(5.0, 0.0)));
    assert_eq!(
        game.carry_out(npc, Order::move_to(at(0.0, 5.0)), 5.0),
        Some(Outcome::Done)
    );
    assert_eq!(game.outcome(first), Some(Outcome::Replaced));
    assert!(game.position(npc).distance(at(0.0, 5.0)) < 0.25);
}

#[test]
fn a_senseless_order_fails_and_leaves_the_one_in_force() {
    let (mut game, npc) = lone_puppet();
    let held = game.order(npc, Order::hold());
    for order in [
        Order::move_to(Vec3::NAN),
        Order::patrol([]),
        Order::flee(Vec3::ZERO, f32::NAN),
    ] {
        assert_eq!(
            game.carry_out(npc, order, 1.0),
            Some(Outcome::Failed(Failure::Invalid))
        );
    }
    assert_eq!(game.outcome(held), None);
    let rock = game.spawn(());
    assert_eq!(
        game.carry_out(rock, Order::hold(), 1.0),
        Some(Outcome::Failed(Failure::Gone))
    );
}

#[test]
fn the_games_order_outranks_the_commanders_until_it_is_released() {
    let mut game = Game::new();
    let npc = game.npc(Vec3::ZERO, EAST);
    game.squad(None, &[npc]);
    game.player(at(5.0, 0.0));
    let id = game.order(npc, Order::hold());
    game.run(5.0);
    assert_eq!(game.get::<Duty>(npc).id(), Some(id));
    game.res_mut::<Orders>().release(npc);
    game.run(1.1);
    assert_eq!(
        (game.outcome(id), game.doing(npc)),
        (Some(Outcome::Replaced), Some(OrderKind::Attack))
    );
}

#[test]
fn whatever_is_taken_away_in_whatever_order_or_phase_every_order_ends_once() {
    for kind in 0..8 {
        // The waits put an attack in its wind-up, its strike and its recovery.
        for (victim, wait) in (0..5).flat_map(|victim| [0.2, 0.5, 0.7].map(|wait| (victim, wait))) {
            let mut game = Game::new();
            let (npc, friend) = (game.npc(Vec3::ZERO, EAST), game.npc(at(0.0, 3.0), EAST));
            game.insert(npc, Senses::horde());
            let (base, player) = (game.spawn(Director::default()), game.player(at(1.0, 0.0)));
            let squad = game.squad(Some(base), &[npc, friend]);
            let place = game.spawn(Place::new(PlaceKind::Interactive));
            let far = at(9.0, 9.0);
            game.until(1.0, |game| game.watches(npc, player));
            let orders = [
                Order::move_to(far),
                Order::attack(game.id(player)),
                Order::flee(far, 30.0),
                Order::interact(game.id(place)),
                Order::hold(),
                Order::patrol([far]),
                Order::investigate(far),
                Order::follow(game.id(friend), Vec2::X),
            ];
            game.order(npc, orders[kind].clone());
            game.run(wait);
            match [npc, player, squad, base].get(victim) {
                Some(&entity) => game.despawn(entity),
                None => _ = game.world_mut().entity_mut(npc).remove::<Brain>(),
            }
            game.run(1.0);
            if victim == 4 {
                assert_eq!(game.get::<DesiredMotion>(npc).velocity, Vec3::ZERO);
                assert_eq!(game.get::<Attacking>(npc).swing(), None);
            }
            for issued in game.log::<OrderIssued>() {
                let current = game.world().get::<Duty>(issued.npc).and_then(Duty::id);
                assert_eq!(
                    game.outcome(issued.id).is_none(),
                    current == Some(issued.id)
                );
            }
        }
    }
}
