//! The watchdog finds what it should and nothing else, and the shakedown's games give it nothing.

use bevy_ai_director::{
    brain::Mover,
    lab::Shakedown,
    spawning::{Action, Composition, Wave, When},
    watchdog::WatchdogPlugin,
};

use crate::harness::*;

fn game() -> Game {
    Game::on_defaults(DirectorPlugin::xy())
}

#[track_caller]
fn assert_one_alarm(game: &Game, words: &str) {
    let alarms = game.alarms();
    assert!(alarms.len() == 1 && alarms[0].contains(words), "{alarms:?}");
}

#[test]
fn an_npc_that_the_game_never_moves_is_reported_once_after_ten_seconds() {
    let mut game = game();
    game.player(Vec3::ZERO);
    let grunt = game.of_type("grunt", at(15.0, 0.0), WEST);
    game.insert(grunt, Mover::Game);
    assert_near(
        game.until(20.0, |game| !game.alarms().is_empty()).unwrap(),
        10.3,
        0.5,
    );
    game.run(30.0);
    assert_one_alarm(&game, "the game does not move it");
}

#[test]
fn with_taking_cover_switched_off_it_finds_a_guard_that_stands_under_fire() {
    for takes_cover in [true, false] {
        let mut game = game();
        game.insert_resource(LevelBounds(Rect::new(-60.0, -60.0, 60.0, 60.0)));
        if !takes_cover {
            game.res_mut::<Tuning>().brain.cover.lasts = 0.0;
        }
        game.fence(at(-1.0, 0.0), 0.1, 120.0);
        let (player, grunt) = (
            game.player(at(-20.0, 0.0)),
            game.of_type("grunt", Vec3::ZERO, WEST),
        );
        for _ in 0..15 {
            game.send(Hurt::new(grunt, 1.0).by(player));
            game.run(1.0);
        }
        match takes_cover {
            true => assert_eq!(game.alarms(), [""; 0]),
            false => assert_one_alarm(&game, "stands under fire"),
        }
    }
}

#[test]
fn an_order_that_is_given_over_and_over_is_reported_with_its_issuer() {
    let mut game = game();
    let npc = game.puppet(Vec3::ZERO, EAST);
    for _ in 0..200 {
        game.order(npc, Order::move_to(at(30.0, 0.0)));
        game.tick();
    }
    assert_one_alarm(&game, "the game has ordered");
}

#[test]
fn a_wave_that_can_never_come_is_reported() {
    let mut game = game();
    game.insert_resource(LevelBounds(Rect::new(-6.0, -6.0, 6.0, 6.0)));
    game.player(Vec3::ZERO);
    let wave = Action::Wave(Wave::new(5.0, Composition::new([("grunt", 1.0)])));
    game.insert_resource(SpawnPlan::default().with_cue(When::At(1.0), wave));
    game.run(40.0);
    assert_one_alarm(&game, "cannot appear");
}

#[test]
fn npcs_that_wait_their_turn_or_do_as_the_game_says_are_not_reported() {
    let mut game = game();
    game.player(Vec3::ZERO);
    let grunts = Vec::from_iter(
        (0..30_u8).map(|row| game.of_type("grunt", at(12.0, f32::from(row) - 15.0), WEST)),
    );
    game.order(grunts[0], Order::hold());
    game.run(40.0);
    assert_eq!(game.alarms(), [""; 0]);
}

#[test]
fn it_changes_nothing_in_a_run() {
    let [watched, unwatched] = [true, false].map(|is_watched| {
        let mut game = Game::extended(DirectorPlugin::xy(), |app| {
            if is_watched {
                app.add_plugins(WatchdogPlugin);
            }
        });
        game.fence(Vec3::ZERO, 0.1, 10.0);
        game.player(at(-0.4, 0.0));
        let npcs = ["grunt", "guard", "fox"].map(|kind| game.of_type(kind, at(5.0, 0.0), WEST));
        game.squad(None, &npcs[1..]);
        game.run(15.0);
        game.hash()
    });
    assert_eq!(watched, unwatched);
}

#[test]
fn a_few_shakedown_games_raise_no_alarm() {
    for seed in 0..6 {
        assert_eq!(Shakedown::new(seed).play(), [], "seed {seed}");
    }
}

#[test]
fn games_with_an_overrun_gun_an_omniscient_informer_a_sniper_in_a_bush_and_an_exhausted_search_raise_no_alarm()
 {
    for seed in [227, 250, 331, 465] {
        assert_eq!(Shakedown::new(seed).play(), [], "seed {seed}");
    }
}

#[test]
fn a_companion_whose_way_to_cover_passes_a_still_leader_does_not_dither() {
    assert_eq!(Shakedown::new(180).play(), []);
}

#[test]
fn a_large_guard_does_not_circle_a_player_in_a_hiding_place() {
    assert_eq!(Shakedown::new(553).play(), []);
}

#[test]
fn a_swarmer_under_a_crate_and_a_gunner_at_a_fence_in_the_dark_are_not_idle() {
    for seed in [614, 968] {
        assert_eq!(Shakedown::new(seed).play(), [], "seed {seed}");
    }
}

#[test]
fn a_member_that_missed_a_report_and_a_cornered_animal_repeat_no_order() {
    for seed in [997, 2360, 2589, 755, 2275] {
        assert_eq!(Shakedown::new(seed).play(), [], "seed {seed}");
    }
}

#[test]
fn a_companion_in_a_melee_and_a_searcher_at_the_end_of_a_wall_do_not_dither() {
    for seed in [3148, 1658] {
        assert_eq!(Shakedown::new(seed).play(), [], "seed {seed}");
    }
}

#[test]
fn a_revenant_under_a_perch_and_a_gunner_shot_from_the_side_are_not_idle() {
    for seed in [231, 688] {
        assert_eq!(Shakedown::new(seed).play(), [], "seed {seed}");
    }
}

#[test]
fn a_member_with_old_news_a_watcher_of_an_exit_and_a_distant_companion_repeat_no_order() {
    for seed in [475, 10_604, 10_105] {
        assert_eq!(Shakedown::new(seed).play(), [], "seed {seed}");
    }
}

#[test]
fn a_shakedown_finds_npcs_that_cannot_move() {
    let mut game = Shakedown::new(0);
    let mut movers = game.world().query::<&mut Mover>();
    movers
        .iter_mut(game.world())
        .for_each(|mut mover| *mover = Mover::Game);
    assert_ne!(game.play(), []);
}
