//! Disguises, trespass, crimes and witnesses.

use bevy_ai_director::{
    actor::{Crime, Disguise, HidingIn},
    behaviour::{ChallengeStage, Challenged, Reported},
    brain::SmartObject,
    perception::KnownDisguises,
    sim::{RunSeed, Tick},
};

use crate::{harness::*, light::rule_area};

fn town(seed: u64) -> Game {
    let mut game = Game::on_defaults(DirectorPlugin::xy().seed(seed));
    record::<Challenged>(&mut game);
    record::<Reported>(&mut game);
    game
}

fn cook(game: &mut Game, position: Vec3) -> Entity {
    game.spawn((Protagonist, Disguise::new("cook"), placed(position, EAST)))
}

fn is_blown(game: &Game, npc: Entity, player: Entity) -> bool {
    game.get::<KnownDisguises>(npc)
        .is_blown(game.id(player), "cook")
}

fn stages(game: &Game) -> Vec<&'static str> {
    let name = |it: &Challenged| match it.stage {
        ChallengeStage::Warned => "warned",
        ChallengeStage::Escorted(_) => "escorted",
        ChallengeStage::Attacked => "attacked",
        _ => "over",
    };
    game.log::<Challenged>().iter().map(name).collect()
}

fn has_attacked(game: &mut Game) -> bool {
    !game.log::<Shot>().is_empty() || !game.log::<Strike>().is_empty()
}

#[test]
fn a_disguised_player_who_behaves_is_never_attacked_even_in_an_alert() {
    for seed in 0..12 {
        let mut game = town(seed);
        let mut random = RunSeed::new(seed).stream(default(), "walk", Tick(0));
        let mut spot = || at(random.between(-10.0, 10.0), random.between(-10.0, 10.0));
        let kinds = [
            "guard", "guard", "fox", "gunner", "camera", "infantry", "grunt", "civilian",
            "civilian",
        ];
        let npcs = kinds.map(|kind| game.of_type(kind, spot(), EAST));
        game.squad(None, &npcs[..5]);
        let player = cook(&mut game, spot());
        for round in 0..8 {
            if round == 3 {
                game.insert(npcs[1], Condition::Dead);
                game.send(Noise::gunfire(spot(), 40.0));
            }
            // It runs, and bumps into people.
            let goal = if round % 2 == 0 {
                game.position(npcs[0])
            } else {
                spot()
            };
            game.until(4.0, |game| {
                game.walk_toward(player, goal, 4.8);
                false
            });
        }
        assert!(!has_attacked(&mut game), "seed {seed}");
        assert!(npcs.iter().all(|&npc| !is_blown(&game, npc, player)));
        assert!(game.log::<AlertChanged>().len() > 3);
    }
}

#[test]
fn an_npc_that_always_knows_where_the_player_is_describes_the_disguise_to_its_squad() {
    let mut game = town(0);
    let [informer, guard] = [("swarmer", at(80.0, 0.0)), ("guard", Vec3::ZERO)]
        .map(|(kind, spot)| game.of_type(kind, spot, EAST));
    game.squad(None, &[informer, guard]);
    let player = cook(&mut game, at(6.0, 0.0));
    assert!(game.until(6.0, has_attacked).is_some() && is_blown(&game, guard, player));
}

#[test]
fn a_trespasser_who_stays_is_warned_then_escorted_and_then_attacked() {
    for has_squad in [false, true] {
        let mut game = town(0);
        rule_area(&mut game, r#"(allows: ["guard"])"#, at(6.0, 0.0), 10.0);
        let guard = game.of_type("guard", Vec3::ZERO, EAST);
        if has_squad {
            let other = game.of_type("guard", at(0.0, 2.0), EAST);
            game.squad(None, &[guard, other]);
        }
        cook(&mut game, at(7.0, 0.0));
        let first_attack = game.until(40.0, has_attacked).unwrap();
        assert_eq!(stages(&game), ["warned", "escorted", "attacked"]);
        assert!(first_attack > 10.0, "{first_attack}");
    }
}

#[test]
fn a_trespasser_who_leaves_is_left_alone_until_it_has_come_back_too_often() {
    let mut game = town(0);
    rule_area(&mut game, r#"(allows: ["guard"])"#, at(4.0, 0.0), 10.0);
    let (guard, player) = (
        game.of_type("guard", Vec3::ZERO, EAST),
        cook(&mut game, at(12.0, 0.0)),
    );
    let visit = |game: &mut Game| {
        let before = stages(game).len();
        game.until(20.0, |game| {
            game.walk_toward(player, at(7.0, 0.0), 1.5);
            stages(game).len() > before
        });
        game.until(25.0, |game| {
            game.walk_toward(player, at(12.0, 0.0), 1.5);
            false
        });
        (has_attacked(game), is_blown(game, guard, player))
    };
    assert_eq!(
        [(); 3].map(|()| visit(&mut game)),
        [(false, false), (false, false), (true, true)],
        "{:?}",
        stages(&game)
    );
}

#[test]
fn some_see_through_a_disguise_from_close_by_and_some_places_give_no_warning() {
    for (metres, rule, is_attacked) in [
        (6.0, "()", false),
        (2.5, "()", true),
        (6.0, "(allows: [], attack_on_sight: true)", true),
    ] {
        let mut game = town(0);
        rule_area(&mut game, rule, at(6.0, 0.0), 4.0);
        let guard = game.sentry(Vec3::ZERO);
        game.get_mut::<Senses>(guard).sees_through = 3.0;
        cook(&mut game, at(metres, 0.0));
        assert_eq!(
            game.until(6.0, has_attacked).is_some(),
            is_attacked,
            "{metres} {rule}"
        );
        assert!(stages(&game).is_empty());
    }
}

#[test]
fn a_witnessed_crime_blows_that_disguise_only_for_those_who_are_told() {
    let mut game = town(0);
    game.wall(at(0.0, 20.0), 400.0, 1.0);
    let [witness, comrade, stranger] =
        [0.0, 30.0, 90.0].map(|y| game.of_type("guard", at(0.0, y), EAST));
    game.squad(None, &[witness, comrade]);
    game.squad(None, &[stranger]);
    let player = cook(&mut game, at(5.0, 0.0));
    game.run(0.2);
    game.send(Crime::by(player));
    game.run(6.0);
    assert_eq!(
        [witness, comrade, stranger].map(|npc| is_blown(&game, npc, player)),
        [true, true, false]
    );
    game.teleport(player, at(0.0, -200.0));
    game.run(90.0);
    for (role, is_noticed) in [("porter", false), ("cook", true)] {
        game.teleport(player, at(0.0, -200.0));
        game.insert(player, Disguise::new(role));
        game.run(2.0);
        let noticed = game.until(5.0, |game| {
            game.teleport(
                player,
                game.position(witness) + game.facing(witness).extend(0.0) * 3.0,
            );
            game.alert(witness) == AlertLevel::Combat
        });
        assert_eq!(noticed.is_some(), is_noticed, "{role}");
    }
}

/// A crime before three civilians, far from the guards. Each witness is stopped so many seconds later.
fn guards_learn(seed: u64, stopped_after: Option<f32>) -> bool {
    let mut game = town(seed);
    game.wall(at(-20.0, 0.0), 1.0, 40.0);
    let guards = [0.0, 2.0].map(|y| game.of_type("guard", at(-45.0, y), WEST));
    let squad = game.squad(None, &guards);
    game.insert(squad, Turf::new(at(-45.0, 0.0), 4.0));
    let witnesses = [-1.0, 0.0, 1.0].map(|y| game.of_type("civilian", at(0.0, y), EAST));
    let player = cook(&mut game, at(5.0, 0.0));
    game.tick();
    game.send(Crime::by(player));
    if let Some(seconds) = stopped_after {
        game.run(seconds);
        witnesses
            .iter()
            .for_each(|&npc| game.insert(npc, Condition::Dead));
    }
    let knows = |game: &mut Game| {
        guards
            .iter()
            .any(|&npc| is_blown(game, npc, player) || !game.contacts(npc).is_empty())
    };
    let has_learnt = game.until(40.0, knows).is_some();
    game.run(5.0);
    assert_eq!(game.log::<Reported>().is_empty(), !has_learnt);
    assert_eq!(
        guards.map(|npc| is_blown(&game, npc, player)),
        [has_learnt; 2]
    );
    has_learnt
}

#[test]
fn a_witness_fetches_a_guard_and_if_all_are_stopped_on_the_way_no_guard_ever_learns() {
    for seed in 0..8_u8 {
        assert!(guards_learn(seed.into(), None));
        assert!(!guards_learn(seed.into(), Some(0.3 + f32::from(seed))));
    }
}

#[test]
fn changing_clothes_or_hiding_in_front_of_an_escort_brings_an_attack() {
    for hides in [false, true] {
        let mut game = town(0);
        rule_area(&mut game, r#"(allows: ["guard"])"#, at(6.0, 0.0), 10.0);
        game.sentry(Vec3::ZERO);
        let (player, locker) = (
            cook(&mut game, at(6.0, 0.0)),
            game.spawn((SmartObject::new("hide"), placed(at(6.0, 0.0), EAST))),
        );
        game.until(5.0, |game| !stages(game).is_empty()).unwrap();
        game.run(1.0);
        match hides {
            true => game.insert(player, HidingIn(locker)),
            false => game.insert(player, Disguise::new("guard")),
        }
        assert!(game.until(6.0, has_attacked).is_some(), "{hides}");
    }
}

#[test]
fn quick_steps_to_and_fro_over_a_boundary_are_one_trespass() {
    let mut game = town(0);
    rule_area(&mut game, r#"(allows: ["guard"])"#, Vec3::ZERO, 10.0);
    game.sentry(Vec3::ZERO);
    let player = cook(&mut game, at(4.8, 0.0));
    game.until(5.0, |game| !stages(game).is_empty()).unwrap();
    for x in [5.2, 4.8, 5.2, 4.8, 5.2, 4.8, 5.2] {
        game.teleport(player, at(x, 0.0));
        game.run(0.4);
    }
    game.run(10.0);
    assert_eq!(stages(&game), ["warned", "over"]);
}

#[test]
fn a_witness_tells_a_guard_who_comes_later_and_shuns_an_alarm_that_the_culprit_stands_at() {
    let mut game = town(0);
    let (witness, player) = (
        game.of_type("civilian", Vec3::ZERO, EAST),
        cook(&mut game, at(8.0, 0.0)),
    );
    game.spawn((
        SmartObject::new(SmartObject::ALARM),
        placed(at(8.0, 0.0), EAST),
    ));
    game.tick();
    game.send(Crime::by(player));
    assert_eq!(
        game.until(45.0, |game| game.position(witness).distance(at(8.0, 0.0))
            < 3.0),
        None
    );
    game.teleport(player, at(500.0, 0.0));
    let guard = game.sentry(game.position(witness) - at(15.0, 0.0));
    assert!(
        game.until(20.0, |game| is_blown(game, guard, player))
            .is_some()
    );
    game.run(30.0);
    assert_eq!(game.log::<Reported>().len(), 1);
}
