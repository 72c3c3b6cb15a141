//! Closing in, keeping off, and taking turns.

use std::{collections::BTreeSet, f32::consts::TAU};

use bevy_ai_director::{
    brain::{AttackPhase, DriveAttack, Timing},
    pacing::{CounterTactics, Difficulty},
    sim::RunSeed,
};

use crate::harness::*;

fn swinging(game: &Game, npcs: &[Entity]) -> usize {
    npcs.iter()
        .filter(|&&npc| game.get::<Attacking>(npc).swing().is_some())
        .count()
}

fn phase(game: &Game, npc: Entity) -> Option<AttackPhase> {
    game.get::<Attacking>(npc).swing().map(|swing| swing.phase)
}

fn mob(game: &mut Game, kind: &str, count: u8, x: f32) -> Vec<Entity> {
    let place = |index: u8| at(x + f32::from(index % 3), f32::from(index / 3) - 1.5);
    (0..count)
        .map(|index| game.of_type(kind, place(index), WEST))
        .collect()
}

#[test]
fn twelve_grunts_from_one_side_arrive_from_three_quadrants_and_none_orbits() {
    for seed in 0..12 {
        let mut game = Game::with(DirectorPlugin::xy().seed(seed));
        game.player(Vec3::ZERO);
        let grunts = mob(&mut game, "grunt", 12, 25.0);
        let mut tracks: Vec<_> = grunts
            .iter()
            .map(|&npc| (game.position(npc).xy(), 0.0, None))
            .collect();
        game.until(30.0, |game| {
            for (&npc, (last, swept, arrived)) in grunts.iter().zip(&mut tracks) {
                let now = game.position(npc).xy();
                *swept += std::mem::replace(last, now).angle_to(now).abs();
                if now.length() < 4.5 {
                    arrived.get_or_insert(now);
                }
            }
            false
        });
        // The quadrants are turned so that their own side is the middle of one, and not a border.
        let quadrant = |at: Vec2| (at.to_angle() / TAU * 4.0).round().rem_euclid(4.0) as u8;
        let quadrants: BTreeSet<_> = tracks
            .iter()
            .map(|(.., arrived)| quadrant(arrived.unwrap()))
            .collect();
        assert!(
            quadrants.len() >= 3,
            "seed {}: {tracks:?}",
            game.res::<RunSeed>().get()
        );
        assert!(
            tracks.iter().all(|&(_, swept, _)| swept < TAU),
            "{tracks:?}"
        );
    }
}

#[test]
fn tokens_limit_attackers_by_weight_and_difficulty_and_everyone_gets_a_turn() {
    let cases = [
        ("grunt", Difficulty::Easy, 2),
        ("grunt", Difficulty::Normal, 4),
        ("grunt", Difficulty::Hard, 6),
        ("tank", Difficulty::Normal, 2),
    ];
    for (kind, difficulty, allowed) in cases {
        let mut game = Game::new();
        game.insert_resource(difficulty);
        game.player(Vec3::ZERO);
        let ring = (0..10_u8).map(|index| Vec2::from_angle(f32::from(index) / 10.0 * TAU));
        let npcs: Vec<_> = ring
            .map(|way| game.of_type(kind, way.extend(0.0) * 6.0, -way))
            .collect();
        let mut most = 0;
        game.until(25.0, |game| {
            most = most.max(swinging(game, &npcs));
            false
        });
        assert_eq!(most, allowed, "{kind} on {difficulty:?}");
        assert!(npcs.iter().all(|&npc| {
            game.log::<Strike>()
                .iter()
                .any(|strike| strike.attacker == npc)
        }));
        let at_bay = npcs
            .iter()
            .filter(|&&npc| game.position(npc).length() > 2.2)
            .count();
        assert!(at_bay + allowed * 2 >= 10, "{at_bay} hold the ring");
    }
}

#[test]
fn a_token_is_freed_by_a_stun_a_despawn_or_a_stripped_brain() {
    let stops: [fn(&mut Game, Entity); 3] = [
        |game, npc| game.insert(npc, Condition::Stunned),
        Game::despawn,
        |game, npc| _ = game.world_mut().entity_mut(npc).remove::<Brain>(),
    ];
    for stop in stops {
        let mut game = Game::new();
        game.res_mut::<Tuning>().brain.tokens.per_target = 1.0;
        game.player(Vec3::ZERO);
        let first = game.of_type("grunt", at(1.0, 0.0), WEST);
        game.until(2.0, |game| phase(game, first).is_some())
            .unwrap();
        let second = game.of_type("grunt", at(-3.0, 0.0), EAST);
        stop(&mut game, first);
        game.run(1.5);
        assert!(
            game.log::<Strike>()
                .iter()
                .map(|strike| strike.attacker)
                .eq([second])
        );
    }
}

#[test]
fn a_blow_lunges_and_the_game_can_disable_drive_and_cancel_it() {
    let mut game = Game::new();
    game.player(Vec3::ZERO);
    let npc = game.of_type("grunt", at(1.4, 0.0), WEST);
    game.get_mut::<Attacks>(npc)[0].timing = Timing::Game;
    game.run(3.0);
    assert_eq!(phase(&game, npc), Some(AttackPhase::WindUp));
    let before = game.position(npc);
    game.send(DriveAttack::Advance(npc));
    game.run(3.0);
    assert_eq!(
        (phase(&game, npc), game.log::<Strike>().len()),
        (Some(AttackPhase::Strike), 1)
    );
    assert_near(before.x - game.position(npc).x, 0.3, 0.16);
    game.get_mut::<Attacks>(npc)[0].enabled = false;
    game.send(DriveAttack::Cancel(npc));
    game.run(3.0);
    assert_eq!(phase(&game, npc), None);
}

#[test]
fn the_boss_uses_all_three_of_its_attacks() {
    let mut game = Game::new();
    game.player(Vec3::ZERO);
    game.of_type("boss", at(20.0, 0.0), WEST);
    game.run(15.0);
    let strikes = game
        .log::<Strike>()
        .iter()
        .map(|strike| strike.attack.as_str());
    let used: BTreeSet<_> = strikes
        .chain(game.log::<Shot>().iter().map(|shot| shot.attack.as_str()))
        .collect();
    assert_eq!(used, ["bolt", "charge", "slam"].into());
}

#[test]
fn the_directive_against_kiting_makes_a_grunt_come_straighter_and_sooner() {
    let [(usual_time, usual_angle), (time, angle)] = [false, true].map(|is_kiting| {
        let mut game = Game::new();
        if is_kiting {
            let kiting = game.res::<Tuning>().pacing.counter_tactics.kiting;
            let mut counter = game.res_mut::<CounterTactics>();
            *counter.path_mut("directive").unwrap() = kiting;
        }
        game.player(Vec3::ZERO);
        let grunt = game.of_type("grunt", at(20.0, 0.0), WEST);
        let seconds = game
            .until(20.0, |game| game.position(grunt).length() < 2.0)
            .unwrap();
        (seconds, game.position(grunt).xy().to_angle().abs())
    });
    assert!(
        time < usual_time * 0.85 && angle < usual_angle * 0.5,
        "{usual_time} s, {usual_angle} rad; rushing {time} s, {angle} rad"
    );
}
