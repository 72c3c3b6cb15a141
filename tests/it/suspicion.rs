//! Guards add up what they have been through: noises, glimpses, bodies and blows.

use bevy_ai_director::{
    actor::Station,
    commander::{SquadStatus, Tactic},
};

use crate::{harness::*, search::lose_the_player};

/// A guard at a post at the origin that faces east, with or without a Commander.
fn sentry(is_commanded: bool) -> (Game, Entity) {
    let mut game = Game::on_defaults(DirectorPlugin::xy());
    let guard = game.of_type("guard", Vec3::ZERO, EAST);
    game.insert(guard, Station::post(Vec3::ZERO, Dir3::X));
    if is_commanded {
        game.squad(None, &[guard]);
    }
    game.run(1.0);
    (game, guard)
}

#[test]
fn a_bottle_adds_to_a_search_and_does_not_end_it() {
    let bottle = at(15.5, 10.5);
    let [(plain, without), (lasted, with)] = [false, true].map(|throws| {
        let (mut game, squad, ..) = lose_the_player(None);
        game.run(0.5);
        if throws {
            game.send(Noise::disturbance(bottle, 30.0));
        }
        game.run(1.5);
        let belief = &game.get::<SquadStatus>(squad).belief;
        let (there, elsewhere): (Vec<_>, Vec<_>) = belief
            .iter()
            .partition(|(cell, _)| cell.distance(bottle) < 5.0);
        let chances =
            [there, elsewhere].map(|cells| cells.iter().map(|(_, chance)| chance).sum::<f32>());
        (
            game.until(70.0, |game| game.tactic(squad) != Tactic::Search)
                .unwrap(),
            chances,
        )
    });
    assert!(
        with[0] > without[0] + 0.05 && with[1] > without[1] * 0.5,
        "{with:?} against {without:?}"
    );
    assert!(
        lasted > 10.0 && lasted > plain * 0.7,
        "{lasted} s against {plain}"
    );
}

#[test]
fn a_corpse_brings_a_real_sweep_and_guards_stay_wary() {
    for is_commanded in [false, true] {
        let mut game = Game::on_defaults(DirectorPlugin::xy());
        let (guards, corpse) = (
            [-2.0, 0.0, 2.0].map(|y| game.of_type("guard", at(0.0, y), EAST)),
            at(6.0, 0.0),
        );
        let victim = game.of_type("guard", corpse, EAST);
        game.insert(victim, Condition::Dead);
        if is_commanded {
            game.squad(None, &[guards[0], guards[1], guards[2], victim]);
        }
        let (mut visited, mut on_the_body) = (std::collections::BTreeSet::new(), 0.0);
        game.until(25.0, |game| {
            for at in guards.map(|guard| game.position(guard)) {
                visited.insert((at / 4.0).floor().as_ivec3().to_array());
                on_the_body += f32::from(at.distance(corpse) < 0.5) / HZ;
            }
            false
        });
        let case = format!("commanded: {is_commanded}");
        assert!(
            visited.len() >= 15,
            "{case}: {} squares of 4 m",
            visited.len()
        );
        assert!(on_the_body < 1.0, "{case}: {on_the_body} s on the body");
        game.run(70.0);
        assert_eq!(
            guards.map(|guard| game.alert(guard)),
            [AlertLevel::Suspicious; 3],
            "{case}"
        );
        game.run(90.0);
        assert_eq!(
            guards.map(|guard| game.alert(guard)),
            [AlertLevel::Calm; 3],
            "{case}"
        );
    }
}

#[test]
fn bottles_build_suspicion_until_the_guard_looks_where_they_come_from() {
    for is_commanded in [false, true] {
        let (mut game, guard) = sentry(is_commanded);
        let (thrower, landing) = (at(-4.0, 12.0), at(4.0, -3.0));
        let rounds = [(); 4].map(|()| {
            game.send(Noise::disturbance(landing, 25.0).thrown_from(thrower));
            let (mut alert, mut nearest) = (AlertLevel::Calm, f32::MAX);
            game.until(14.0, |game| {
                alert = alert.max(game.alert(guard));
                nearest = nearest.min(game.position(guard).distance(thrower));
                false
            });
            (alert, nearest)
        });
        assert!(
            rounds[0].0 == AlertLevel::Suspicious && rounds[0].1 > 11.0,
            "{rounds:?}"
        );
        assert!(
            rounds[3].0 == AlertLevel::Alert && rounds[2].1.min(rounds[3].1) < 9.0,
            "{rounds:?}"
        );
    }
}

#[test]
fn short_peeks_add_up() {
    for is_commanded in [false, true] {
        let (mut game, guard) = sentry(is_commanded);
        let player = game.player(at(6.0, 0.0));
        let reacts_to = (1..=30).find(|_| {
            game.insert(player, Condition::Active);
            game.run(0.15);
            game.insert(player, Condition::Absent);
            game.until(4.0, |game| game.position(guard).x > 1.0)
                .is_some()
        });
        assert!(
            reacts_to.is_some_and(|peek| (2..10).contains(&peek)),
            "{reacts_to:?}"
        );
    }
}

#[test]
fn a_guard_that_is_shot_while_stunned_or_comes_round_is_alarmed() {
    for is_commanded in [false, true] {
        for condition in [Condition::Stunned, Condition::Unconscious] {
            let (mut game, guard) = sentry(is_commanded);
            let player = game.player(at(-40.0, 0.0));
            game.insert(guard, condition);
            game.run(1.0);
            if condition == Condition::Stunned {
                game.send(Hurt::new(guard, 5.0).by(player));
            }
            game.run(2.0);
            game.insert(guard, Condition::Active);
            game.run(0.5);
            assert_eq!(game.alert(guard), AlertLevel::Alert, "{condition:?}");
            assert!(
                game.until(10.0, |game| game.position(guard).length() > 3.0)
                    .is_some()
            );
        }
    }
}

#[test]
fn someone_at_arms_length_is_sensed_all_round_but_slowly_from_behind() {
    let [beside, behind, further] =
        [(0.7, 60.0_f32), (0.7, 180.0), (2.5, 90.0)].map(|(metres, degrees)| {
            let (mut game, guard) = sentry(false);
            let player = game.player((Vec2::from_angle(degrees.to_radians()) * metres).extend(0.0));
            game.until(10.0, |game| game.watches(guard, player))
        });
    assert!(beside.is_some_and(|seconds| seconds < 1.0), "{beside:?}");
    assert!(behind.is_some_and(|seconds| seconds > 0.6), "{behind:?}");
    assert_eq!(further, None);
}

#[test]
fn a_friend_who_drops_beside_a_guard_gives_it_a_bearing() {
    for shooter in [at(-30.0, 20.0), at(-20.0, -30.0)] {
        let (mut game, guard) = sentry(false);
        let (friend, player) = (game.puppet(at(0.0, 1.0), EAST), game.player(shooter));
        game.run(1.0);
        game.insert(friend, Condition::Dead);
        game.send(Hurt::new(friend, 100.0).by(player));
        game.run(0.4);
        assert_eq!(game.alert(guard), AlertLevel::Alert);
        let guess = game.contact(guard, player).unwrap().position;
        assert!(
            guess.angle_between(shooter) < 0.3 && guess.distance(shooter) > 10.0,
            "{guess}"
        );
    }
}

#[test]
fn a_stunned_friend_is_noticed_and_one_that_is_seen_to_be_hit_gives_a_bearing() {
    for is_commanded in [false, true] {
        let (mut game, guard) = sentry(is_commanded);
        let [ahead, behind] = [6.0, -6.0].map(|x| game.puppet(at(x, 0.0), EAST));
        game.insert(behind, Condition::Stunned);
        game.run(1.0);
        assert_eq!(game.alert(guard), AlertLevel::Calm);
        game.insert(ahead, Condition::Stunned);
        game.run(0.4);
        assert_eq!(game.alert(guard), AlertLevel::Suspicious);
        let is_there = |game: &mut Game| game.position(guard).distance(at(6.0, 0.0)) < 3.0;
        assert!(game.until(5.0, is_there).is_some());
    }
    let (mut game, guard) = sentry(false);
    let shooter = at(-20.0, -30.0);
    let (friend, player) = (game.puppet(at(6.0, 0.0), EAST), game.player(shooter));
    game.run(1.0);
    game.insert(friend, Condition::Stunned);
    game.send(Hurt::new(friend, 0.0).by(player));
    game.run(0.4);
    assert_eq!(game.alert(guard), AlertLevel::Alert);
    let guess = game.contact(guard, player).unwrap().position;
    let [bearing, truth] = [guess, shooter].map(|spot| spot - at(6.0, 0.0));
    assert!(bearing.angle_between(truth) < 0.1, "{guess}");
}
