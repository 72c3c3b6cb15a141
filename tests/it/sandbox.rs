//! The reference game's own rules, and its bots.

use bevy_ai_director::sandbox::{BotKind, Controls, Headless, NpcSetup, Player, Scenario, Start};

use crate::harness::*;

fn play(scenario: Scenario, bot: BotKind, seconds: f32) -> Headless {
    let mut game = Headless::new(Start::new(scenario, 3).played_by(bot), default());
    game.run_for(seconds);
    game
}

#[test]
fn a_takedown_is_silent_and_its_streak_ends_after_five_seconds() {
    let mut scenario = Scenario::default();
    scenario.loners = vec![NpcSetup::new("guard", Vec2::new(21.0, 20.0))];
    let mut game = Headless::new(Start::new(scenario, 1), default());
    record::<Noise>(&mut game);
    let world = game.world_mut();
    world
        .query_filtered::<&mut Controls, With<Player>>()
        .single_mut(world)
        .unwrap()
        .take_down = true;
    game.run_for(4.9);
    assert_eq!(
        (
            game.score().takedowns,
            game.world().resource::<KillStreak>().0
        ),
        (1, 1)
    );
    game.run_for(0.2);
    assert_eq!(game.world().resource::<KillStreak>().0, 0);
    assert!(logged::<Noise>(game.world()).is_empty());
}

#[test]
fn the_count_and_health_knobs_shape_a_wave() {
    let wave = |count: f32, health: f32| {
        let mut scenario = shipped("horde");
        (scenario.knobs.enemy_count, scenario.knobs.enemy_health) = (count, health);
        let mut game = play(scenario, BotKind::Still, 4.0);
        let world = game.world_mut();
        let mut npcs = world.query_filtered::<&Vitals, With<Brain>>();
        npcs.iter(world)
            .map(|vitals| vitals.max)
            .collect::<Vec<_>>()
    };
    assert_eq!(wave(1.0, 1.0), [40.0; 5]);
    assert_eq!(wave(2.0, 0.5), [20.0; 10]);
}

#[test]
fn a_player_who_does_nothing_dies_and_comes_back() {
    assert!(play(shipped("horde"), BotKind::Still, 45.0).score().deaths >= 2);
}

#[test]
fn the_expert_shoots_straighter_and_is_hurt_less_than_the_novice() {
    let [novice, expert] =
        [BotKind::Novice, BotKind::Expert].map(|bot| play(shipped("horde"), bot, 90.0).score());
    assert!(expert.hits * novice.shots > novice.hits * expert.shots);
    assert!(expert.damage_taken < novice.damage_taken);
}

#[test]
fn a_headless_run_lasts_its_seconds_at_any_tick_rate() {
    for rate in [30_u8, 64, 120] {
        let mut scenario = Scenario::default();
        scenario.tick_rate = Some(rate.into());
        let mut run = Headless::new(Start::new(scenario, 1), default());
        run.run_for(2.0);
        assert_eq!(run.clock().steps(), u64::from(rate) * 2);
    }
}
