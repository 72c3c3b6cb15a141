//! Times mean the same when the tick rate changes, in a running game or across a save.

use bevy_ai_director::{
    brain::AttackPhase,
    commander::Tactic,
    sim::{Clock, Tick},
    spawning::{Action, Composition, Telegraph, Wave, When},
};

use super::{assert_same, load, stages::set_rate};
use crate::{harness::*, search};

const CHANGES: [(f64, f64); 7] = [
    (60.0, 30.0),
    (60.0, 120.0),
    (64.0, 32.0),
    (64.0, 60.0),
    (50.0, 144.0),
    (240.0, 10.0),
    (10.0, 240.0),
];

fn at_rate(hertz: f64) -> Game {
    let mut game = Game::extended(DirectorPlugin::xy(), |app| {
        record::<Telegraph>(app);
        record::<SpawnRequest>(app);
    });
    set_rate(&mut game, hertz);
    game
}

/// Runs until `done` or for `most` seconds, and gives the seconds that Bevy's own time says that took.
fn seconds_until(game: &mut Game, most: f32, mut done: impl FnMut(&mut Game) -> bool) -> f32 {
    let now = |game: &Game| game.res::<Time<Fixed>>().elapsed_secs_f64();
    let began = now(game);
    while now(game) - began < f64::from(most) - 1e-4 && !done(game) {
        game.tick();
    }
    (now(game) - began) as f32
}

/// Each change of rate, made in the running game and by a load, with how closely it can keep time.
fn after_each_change(set_up: impl Fn(&mut Game), check: impl Fn(&mut Game, f32)) {
    for (before, after) in CHANGES {
        let mut running = at_rate(before);
        set_up(&mut running);
        let mut loaded = at_rate(after);
        loaded.insert_resource(running.res::<SpawnPlan>().clone());
        load(&mut loaded, &Snapshot::take(running.world()).unwrap());
        set_rate(&mut running, after);
        for game in [&mut running, &mut loaded] {
            check(game, 2.0 / before.min(after) as f32);
        }
        assert_same(running.world(), loaded.world());
    }
}

#[test]
fn the_clock_and_a_deadline_of_the_games_keep_time() {
    for (before, after) in CHANGES {
        let (mut game, margin) = (at_rate(before), 1.0 / before.min(after) as f32);
        seconds_until(&mut game, 30.0, |_| false);
        let (then, deadline) = (game.res::<Clock>().tick(), game.res::<Clock>().after(5.0));
        set_rate(&mut game, after);
        seconds_until(&mut game, 1.0, |_| false);
        let clock = *game.res::<Clock>();
        assert_near(clock.since(Tick(0)), 31.0, margin);
        assert_near(clock.since(then), 1.0, margin);
        assert_near(clock.until(deadline), 4.0, margin);
        assert_near(clock.dt(), 1.0 / after as f32, 1e-6);
        assert_eq!(clock.steps(), (30.0 * before + after) as u64);
        let left = seconds_until(&mut game, 60.0, |game| {
            game.res::<Clock>().reached(deadline)
        });
        assert_near(left, 4.0, margin);
    }
}

#[test]
fn a_rate_that_changes_on_every_step_does_not_drift() {
    let mut game = at_rate(64.0);
    let mut step = 0;
    let seconds = seconds_until(&mut game, 120.0, |game| {
        set_rate(game, 64.0 + f64::from(step % 97) - f64::from(step % 41));
        step += 1;
        false
    });
    assert_near(game.res::<Clock>().since(Tick(0)), seconds, 1.0 / HZ);
}

#[test]
fn an_order_a_contact_and_an_alert_have_the_time_left_that_they_had() {
    let set_up = |game: &mut Game| {
        let npc = game.puppet(Vec3::ZERO, EAST);
        seconds_until(game, 20.0, |_| false);
        game.order(npc, Order::hold().lasting(22.0));
        game.send(Noise::disturbance(at(3.0, 0.0), 9.0));
        seconds_until(game, 2.0, |_| false);
    };
    after_each_change(set_up, |game, margin| {
        let mut npcs = game.world_mut().query_filtered::<Entity, With<Brain>>();
        let npc = npcs.single(game.world()).unwrap();
        let forgotten = seconds_until(game, 60.0, |game| game.contacts(npc).is_empty());
        let calm =
            forgotten + seconds_until(game, 60.0, |game| game.alert(npc) == AlertLevel::Calm);
        let expired = calm + seconds_until(game, 90.0, |game| game.doing(npc).is_none());
        // Contacts are looked over 8 times a second.
        assert_near(forgotten, 3.0, margin + 0.125);
        assert_near(calm, 10.0, margin);
        assert_near(expired, 20.0, margin);
    });
}

#[test]
fn a_wind_up_lasts_as_long_and_attacks_come_as_often() {
    let set_up = |game: &mut Game| {
        game.player(Vec3::ZERO);
        let npc = game.npc(at(1.0, 0.0), WEST);
        let attack = edited(|attack: &mut Attack| (attack.wind_up, attack.interval) = (1.0, 2.0));
        game.insert(npc, Attacks::new([attack]));
        let phase = |game: &Game| game.get::<Attacking>(npc).swing().map(|swing| swing.phase);
        seconds_until(game, 9.0, |game| phase(game) == Some(AttackPhase::WindUp));
    };
    after_each_change(set_up, |game, margin| {
        let first = seconds_until(game, 9.0, |game| game.log::<Strike>().len() == 1);
        assert_near(first, 1.0, margin);
        let next = seconds_until(game, 9.0, |game| game.log::<Strike>().len() == 2);
        assert_near(next, 2.0, margin);
    });
}

#[test]
fn a_cue_fires_once_and_on_time_and_its_telegraph_lasts_as_long() {
    let set_up = |game: &mut Game| {
        let wave = Action::Wave(Wave::new(1.0, Composition::of("grunt")));
        game.insert_resource(SpawnPlan::default().with_cue(When::At(15.0), wave));
        game.spawn((Protagonist, PlayerView::Around(Vec2::ONE)));
        seconds_until(game, 10.0, |_| false);
    };
    after_each_change(set_up, |game, margin| {
        let cued = seconds_until(game, 30.0, |game| !game.log::<Telegraph>().is_empty());
        assert_near(cued, 5.0, margin);
        let shown = seconds_until(game, 30.0, |game| !game.log::<SpawnRequest>().is_empty());
        assert_near(shown, 1.5, margin);
        assert_eq!(game.log::<Telegraph>().len(), 1);
    });
}

#[test]
fn a_search_is_given_up_when_its_time_is_over() {
    for hertz in [32.0, 128.0] {
        let (mut game, squad, npcs, _) = search::lose_the_player(None);
        for npc in npcs {
            game.order(npc, Order::hold());
        }
        set_rate(&mut game, hertz);
        let lasted = seconds_until(&mut game, 200.0, |game| {
            game.tactic(squad) != Tactic::Search
        });
        assert_near(lasted, 60.0, 0.6);
    }
}
