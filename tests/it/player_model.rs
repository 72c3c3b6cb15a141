//! Player modelling: counter-tactics, adaptive difficulty and wagers.

use bevy_ai_director::{
    actor::Fired,
    pacing::{Challenge, CounterTactics, Difficulty, EffectiveKnobs, Strategy, Wager},
    sandbox::{BotKind, Headless, Start},
};

use crate::harness::*;

#[test]
fn the_camper_and_the_kiter_draw_different_directives_within_thirty_seconds() {
    let [camper, kiter] = [BotKind::Camper, BotKind::Kiter].map(|bot| {
        let mut game = Headless::new(Start::new(shipped("horde"), 1).played_by(bot), default());
        game.run_for(30.0);
        *game.world().resource::<CounterTactics>()
    });
    assert_eq!(
        (camper.strategy(), kiter.strategy()),
        (Strategy::Camping, Strategy::Kiting)
    );
    assert!(camper.directive().encircle > 0.5 && kiter.directive().rush_bias > 0.5);
}

#[test]
fn harder_npcs_see_further_and_notice_sooner() {
    let [
        (easy_range, easy_time),
        (normal_range, normal_time),
        (hard_range, hard_time),
    ] = [Difficulty::Easy, Difficulty::Normal, Difficulty::Hard].map(|difficulty| {
        let mut game = Game::new();
        game.insert_resource(difficulty);
        let (player, npc) = (game.player(at(7.0, 0.0)), game.puppet(Vec3::ZERO, EAST));
        // Evens out the range, so that only the reaction time differs.
        game.tick();
        let range = game.res::<EffectiveKnobs>().aggro_range;
        game.res_mut::<Knobs>().aggro_range = 1.0 / range;
        (
            range,
            game.until(10.0, |game| game.watches(npc, player)).unwrap(),
        )
    });
    assert!(easy_range < normal_range && normal_range < hard_range);
    assert!(easy_time > normal_time && normal_time > hard_time);
}

/// The challenge after a minute of fighting at some health, with one shot in `every` a kill.
fn adapted(health: f32, every: u32, reactivity: f32) -> Challenge {
    let mut game = Game::new();
    game.insert_resource(Pacing::On)
        .insert_resource(Difficulty::Adaptive);
    game.res_mut::<Tuning>()
        .pacing
        .difficulty
        .adaptive
        .reactivity = reactivity;
    let player = game.player(Vec3::ZERO);
    game.insert(player, Vitals::new(health, 100.0));
    game.puppet(at(5.0, 0.0), EAST);
    let victim = game.spawn(());
    for shot in 0..240 {
        game.send(Fired::by(player));
        if shot % every == 0 {
            game.send(Hurt::new(victim, 10.0).by(player));
        }
        game.run(0.25);
    }
    *game.res()
}

#[test]
fn adaptive_leans_by_aim_and_its_gain_and_lost_health_alone_earns_no_mercy() {
    let (good, poor) = (adapted(100.0, 1, 0.1), adapted(70.0, 20, 0.1));
    let factors = |challenge: Challenge| {
        [
            challenge.enemy_health,
            challenge.enemy_damage,
            challenge.spawn_rate,
            challenge.speed,
        ]
    };
    assert!(factors(good).iter().all(|&factor| factor > 1.0));
    assert!(factors(poor).iter().all(|&factor| factor < 1.0));
    assert_near(adapted(100.0, 1, 0.05).lean, good.lean / 2.0, 1e-5);
    assert!(adapted(5.0, 1, 0.1).lean >= 0.0);
}

#[test]
fn under_adaptive_wounds_that_are_not_resisted_buy_no_rest_until_they_are_serious() {
    for (fights_back, health, intensity) in
        [(false, 70.0, 0.0), (true, 70.0, 0.3), (false, 40.0, 0.6)]
    {
        let mut game = Game::new();
        game.insert_resource(Pacing::On)
            .insert_resource(Difficulty::Adaptive);
        let player = game.player(Vec3::ZERO);
        if fights_back {
            game.send(Fired::by(player));
        }
        game.run(0.5);
        game.get_mut::<Vitals>(player).health = health;
        game.tick();
        assert_near(game.res::<Intensity>().highest(), intensity, 1e-5);
    }
}

#[test]
fn a_wager_counts_only_if_it_was_made_before_the_run() {
    let mut game = Game::new();
    game.insert_resource(Wager(2.0));
    game.tick();
    game.insert_resource(Wager(4.0));
    game.tick();
    let challenge = game.res::<Challenge>();
    assert_eq!((challenge.spawn_rate, challenge.reward), (2.0, 2.0));
}
