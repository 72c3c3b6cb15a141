//! The Director: help, coverage, reinforcements and links.

use bevy_ai_director::{
    actor::LinkOf,
    director::ReinforcementsRequested,
    knowledge::Tip,
    orders::{Issuer, ObjectiveIssued},
    sandbox::{BotKind, Headless, Score, Start},
    space::{Zone, ZoneOf},
};

use crate::harness::*;

fn feint(corrects: bool) -> Score {
    let mut scenario = shipped("stealth");
    scenario.start = Vec2::new(71.5, 27.0);
    let player = &mut scenario.player;
    (player.health, player.shot_damage, player.shot_noise) = (1e6, 0.0, 120.0);
    scenario.tuning.director.corrects = corrects;
    let mut game = Headless::new(
        Start::new(scenario, 1).played_by(BotKind::Camper),
        default(),
    );
    game.run_for(60.0);
    game.score()
}

#[test]
fn a_feint_at_the_east_gate_is_met_and_strips_the_base_only_without_correction() {
    let (with, without) = (feint(true), feint(false));
    assert!(
        with.longest_uncovered <= 10.0 && with.most_nearby >= 6,
        "{with:?}"
    );
    assert!(without.longest_uncovered > 10.0, "{without:?}");
}

/// A base with a squad of three at each of these distances east, each with a zone.
fn base(game: &mut Game, places: &[f32], zone: Zone) -> (Entity, Vec<Entity>, Vec<[Entity; 3]>) {
    let base = game.spawn(Director::default());
    let squads = places.iter().map(|&x| {
        game.spawn((zone, ZoneOf(base), Transform::from_xyz(x, 0.0, 0.0)));
        let npcs = [-1.0, 0.0, 1.0].map(|y| game.of_type("guard", at(x, y), EAST));
        (game.squad(Some(base), &npcs), npcs)
    });
    let (squads, npcs) = squads.unzip();
    (base, squads, npcs)
}

fn objectives(game: &Game) -> Vec<(ObjectiveKind, Reason)> {
    let issued = game.log::<ObjectiveIssued>().iter();
    issued
        .map(|issued| (issued.objective.kind, issued.objective.reason.clone()))
        .collect()
}

#[test]
fn a_quiet_base_that_is_well_manned_is_left_alone() {
    let mut game = Game::new();
    base(&mut game, &[0.0, 40.0], Zone::new(12.0, 2, 6));
    game.run(60.0);
    assert_eq!(objectives(&game), []);
}

#[test]
fn help_is_sent_within_garrisons_and_sweeps_when_the_enemy_has_gone() {
    let mut game = Game::new();
    let (_, _, npcs) = base(&mut game, &[0.0, 50.0], Zone::new(12.0, 1, 9));
    let player = game.player(at(3.0, 0.0));
    game.run(8.0);
    game.insert(player, Condition::Absent);
    game.run(14.0);
    let kinds: Vec<_> = objectives(&game)
        .into_iter()
        .map(|(kind, _)| kind)
        .collect();
    assert!(
        kinds.starts_with(&[ObjectiveKind::Reinforce]) && kinds.contains(&ObjectiveKind::Sweep),
        "{kinds:?}"
    );
    assert_eq!(
        npcs[1]
            .iter()
            .filter(|&&npc| game.position(npc).x > 38.0)
            .count(),
        1
    );
    assert!(
        game.log::<OrderIssued>()
            .iter()
            .all(|issued| issued.issuer != Issuer::Director)
    );
}

#[test]
fn a_zone_is_kept_within_its_capacity() {
    let mut game = Game::new();
    let (_, _, npcs) = base(&mut game, &[0.0, 40.0, -40.0], Zone::new(14.0, 0, 5));
    let player = game.player(at(3.0, 0.0));
    for _ in 0..30 {
        game.send(Noise::gunfire(at(3.0, 0.0), 200.0).by(player));
        game.run(1.0);
    }
    let inside = npcs
        .iter()
        .flatten()
        .filter(|&&npc| game.position(npc).length() < 18.0);
    assert!((4..=5).contains(&inside.count()));
    assert!(objectives(&game).contains(&(ObjectiveKind::Hold, Reason::OverCapacity)));
}

#[test]
fn a_tip_to_the_base_is_investigated() {
    let mut game = Game::new();
    let (base, _, npcs) = base(&mut game, &[0.0], Zone::new(12.0, 1, 6));
    game.run(1.0);
    game.send(Tip::new(base, Subject::Unknown, at(30.0, 0.0)));
    assert!(
        game.until(30.0, |game| npcs[0]
            .iter()
            .any(|&npc| game.position(npc).x > 28.0))
            .is_some()
    );
    assert_eq!(
        objectives(&game),
        [(ObjectiveKind::Investigate, Reason::Tipped)]
    );
}

#[test]
fn silent_losses_are_counted_until_the_bodies_are_found_and_then_made_up() {
    let mut game = Game::new();
    let (_, squads, npcs) = base(&mut game, &[0.0, 60.0], Zone::new(12.0, 1, 6));
    game.run(6.0);
    for npc in npcs[0] {
        game.insert(npc, Condition::Dead);
        game.teleport(npc, at(-30.0, 0.0));
    }
    game.run(30.0);
    assert!(objectives(&game).is_empty() && game.log::<ReinforcementsRequested>().is_empty());

    npcs[0]
        .iter()
        .for_each(|&npc| game.teleport(npc, at(60.0, 0.0)));
    game.run(25.0);
    let request = game.log::<ReinforcementsRequested>()[0];
    assert_eq!((request.commander, request.units), (squads[0], 3));
    assert_eq!(
        objectives(&game),
        [(ObjectiveKind::Hold, Reason::UnderGarrison)]
    );
}

#[test]
fn a_mauled_squad_is_withdrawn() {
    let mut game = Game::new();
    let (_, _, npcs) = base(&mut game, &[0.0, 60.0], Zone::new(12.0, 0, 9));
    game.player(at(3.0, 0.0));
    game.run(8.0);
    let [survivor, fallen @ ..] = npcs[1];
    for npc in fallen {
        game.insert(npc, Condition::Dead);
        game.teleport(npc, game.position(survivor) - Vec3::X * 6.0);
    }
    game.run(3.0);
    assert!(objectives(&game).contains(&(ObjectiveKind::Withdraw, Reason::HeavyLosses)));
}

#[test]
fn two_bases_share_nothing_unless_they_are_linked() {
    for linked in [false, true] {
        let mut game = Game::new();
        let [near, far] = [0.0, 100.0].map(|x| base(&mut game, &[x], Zone::default()).0);
        if linked {
            game.insert(far, LinkOf(near));
        }
        let player = game.player(at(3.0, 0.0));
        game.run(6.0);
        assert_eq!(game.alert(near), AlertLevel::Combat);
        assert_eq!(
            (
                game.contact(far, player).is_some(),
                game.alert(far) > AlertLevel::Calm
            ),
            (linked, linked)
        );
    }
}
