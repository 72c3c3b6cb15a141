//! In a crowd, NPCs at rest sleep and distant ones coast, and neither misses anything.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use bevy_ai_director::{
    actor::Detail,
    brain::{BrainView, Impulse, Notes, Ways},
    knowledge::{Forget, Tip},
};

use crate::harness::*;

/// 400 NPCs that have held their ground for long enough to sleep, 2 m apart, and facing east.
fn sleepers() -> (Game, Vec<Entity>) {
    let mut game = Game::new();
    let spot = |index: u16| at(f32::from(index % 20), f32::from(index / 20)) * 2.0;
    let npcs = Vec::from_iter((0..400).map(|index| game.puppet(spot(index), EAST)));
    npcs.iter()
        .for_each(|&npc| _ = game.order(npc, Order::hold()));
    game.run(1.0);
    (game, npcs)
}

#[test]
fn nothing_of_an_npc_at_rest_is_written() {
    let (mut game, _) = sleepers();
    let before = game.world_mut().increment_change_tick();
    game.run(2.5);
    let mut npcs = game
        .world_mut()
        .query::<(Ref<Transform>, Ref<DesiredMotion>)>();
    for (transform, motion) in npcs.iter(game.world()) {
        assert!(
            transform
                .last_changed()
                .get()
                .max(motion.last_changed().get())
                <= before.get()
        );
    }
}

#[test]
fn a_sleeper_sees_hears_is_pushed_and_takes_orders_as_soon_as_any_npc() {
    let (mut game, npcs) = sleepers();
    let [seer, pushed, sent, moved] = [19, 100, 200, 300].map(|index| npcs[index]);
    let before = [pushed, sent].map(|npc| game.position(npc));
    game.send(Impulse::new(pushed, at(-20.0, 0.0)));
    game.order(sent, Order::move_to(at(-9.0, 20.0)));
    game.teleport(moved, at(-5.0, 30.0));
    game.tick();
    assert!(game.position(pushed).x < before[0].x && game.position(sent).x < before[1].x);
    game.run(0.1);
    assert!(game.position(moved).x > -5.0, "it walks back to its post");
    let player = game.player(at(40.0, 0.0));
    assert!(game.until(1.0, |game| game.watches(seer, player)).is_some());
    game.send(Noise::disturbance(at(0.0, 39.0), 3.0));
    game.tick();
    assert!(!game.contacts(npcs[380]).is_empty());
}

#[test]
fn a_body_that_is_revived_acts_on_the_same_tick() {
    let (mut game, npcs) = sleepers();
    for (ticks, &npc) in npcs[..4].iter().enumerate() {
        game.insert(npc, Condition::Unconscious);
        game.run(0.5 + ticks as f32 / HZ);
        game.insert(npc, Condition::Active);
        game.tick();
        assert!(
            !game.contacts(npc).is_empty(),
            "it knows that it was attacked"
        );
    }
}

#[test]
fn each_level_of_detail_halves_thinking_and_none_changes_the_pace() {
    let (mut game, _) = sleepers();
    game.insert_resource(Tuning::default());
    game.player(at(500.0, 0.0));
    let walkers = [20.0, 55.0, 80.0, 120.0].map(|y| {
        let (npc, steps) = (
            game.puppet(at(495.0, y), EAST),
            Arc::new(AtomicUsize::new(0)),
        );
        let counter = steps.clone();
        let count = move |view: &BrainView, notes: &mut Notes| {
            counter.fetch_add(1, Relaxed);
            view.as_usual(notes)
        };
        game.insert(npc, Ways::default().with(OrderKind::Move, count));
        game.order(npc, Order::move_to(at(600.0, y)).at(Gait::Walk));
        (npc, steps)
    });
    game.run(1.0);
    let levels = walkers.each_ref().map(|(npc, _)| *game.get::<Detail>(*npc));
    assert_eq!(
        levels,
        [Detail::High, Detail::Medium, Detail::Low, Detail::Culled]
    );
    walkers
        .iter()
        .for_each(|(_, steps)| steps.store(0, Relaxed));
    for _ in 0..256 {
        let before = walkers.each_ref().map(|(npc, _)| game.position(*npc).x);
        game.tick();
        for ((npc, _), before) in walkers.iter().zip(before) {
            assert_near(game.position(*npc).x - before, 1.7 / HZ, 1e-3);
        }
    }
    assert_eq!(walkers.map(|(_, steps)| steps.load(Relaxed)), [16, 8, 4, 2]);
}

#[test]
fn tips_to_a_whole_crowd_take_turns_and_a_later_forget_still_wins() {
    let (mut game, npcs) = sleepers();
    for &npc in &npcs {
        game.send(Tip::new(npc, Subject::Unknown, at(-50.0, 0.0)));
    }
    let told = |game: &Game| {
        npcs.iter()
            .filter(|&&npc| !game.contacts(npc).is_empty())
            .count()
    };
    game.tick();
    assert_eq!(told(&game), 256);
    game.send(Forget::new(npcs[399], Subject::Unknown));
    game.tick();
    assert_eq!(told(&game), 399);
    assert_eq!(
        game.contacts(npcs[0])[0].tick,
        game.contacts(npcs[398])[0].tick
    );
}

#[test]
fn a_distant_npc_keeps_out_of_walls_when_it_is_fast_or_teleported() {
    let (mut game, _) = sleepers();
    game.insert_resource(Tuning::default());
    game.player(at(-300.0, 0.0));
    game.wall(at(60.0, 100.0), 0.1, 6.0);
    let is_clear = |at: Vec3| (at.x - 60.0).abs() > 0.2 || (at.y - 100.0).abs() > 3.15;
    for (run, tick) in [3.5, 9.0]
        .into_iter()
        .flat_map(|run| (0..8).map(move |tick| (run, tick)))
    {
        let npc = game.puppet(at(52.0, 110.0), EAST);
        game.insert(npc, edited(|legs: &mut Locomotion| legs.run = run));
        let order = game.order(npc, Order::move_to(at(64.0, 110.0)).at(Gait::Run));
        game.run(0.5 + tick as f32 / 64.0);
        assert_eq!(*game.get::<Detail>(npc), Detail::Culled);
        game.teleport(npc, at(59.6, 100.0));
        game.until(20.0, |game| {
            assert!(is_clear(game.position(npc)), "{}", game.position(npc));
            game.outcome(order).is_some()
        });
        assert_eq!(game.outcome(order), Some(Outcome::Done));
        game.world_mut().despawn(npc);
    }
}

#[test]
fn a_distant_npc_runs_straight_to_its_goal() {
    let (mut game, _) = sleepers();
    game.insert_resource(Tuning::default());
    game.player(at(-300.0, 0.0));
    let trips = Vec::from_iter((0..20_u8).map(f32::from).map(|index| {
        let (from, metres) = (at(60.0, index * 6.0), 20.0 + index * 0.37);
        let npc = game.puppet(from, EAST);
        (
            npc,
            from,
            game.order(npc, Order::move_to(from + at(metres, 0.0)).at(Gait::Run)),
        )
    }));
    let took = game.until(9.0, |game| {
        assert!(
            trips
                .iter()
                .all(|&(npc, from, _)| (game.position(npc).y - from.y).abs() < 0.05)
        );
        trips
            .iter()
            .all(|&(.., order)| game.outcome(order) == Some(Outcome::Done))
    });
    assert!(took.is_some());
}
