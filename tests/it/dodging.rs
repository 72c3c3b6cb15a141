//! Seeing shots coming, and getting out of their way.

use bevy_ai_director::{
    actor::WaveNumber,
    brain::{Dodge, Dodging},
    pacing::Difficulty,
    sim::Clock,
};

use crate::harness::*;

fn range() -> Game {
    let mut game = Game::new();
    let fly = |mut shots: Query<(&Projectile, &mut Transform)>, clock: Res<Clock>| {
        shots
            .iter_mut()
            .for_each(|(shot, mut at)| at.translation += shot.velocity * clock.dt());
    };
    game.add_systems(FixedUpdate, fly.after(DirectorSystems::All));
    game
}

fn shoot(game: &mut Game, faction: Faction, from: Vec3) {
    game.spawn((
        Projectile::new(faction, Vec3::NEG_X * 25.0),
        Transform::from_translation(from),
    ));
}

fn dodges(game: &Game, npc: Entity) -> bool {
    game.get::<Dodging>(npc).velocity().is_some()
}

fn sure_dodger(game: &mut Game, facing: Vec2) -> Entity {
    let npc = game.puppet(Vec3::ZERO, facing);
    game.get_mut::<Dodge>(npc).chance = 1.0;
    npc
}

#[test]
fn it_reacts_late_steps_aside_and_back_and_then_rests() {
    let mut game = range();
    let npc = sure_dodger(&mut game, EAST);
    // It is 15 m off after 0.4 s.
    shoot(&mut game, Faction::PLAYERS, at(25.0, 0.0));
    assert_near(
        game.until(2.0, |game| dodges(game, npc)).unwrap(),
        0.4 + 0.25,
        0.04,
    );
    game.run(0.5);
    let end = game.position(npc);
    assert!(end.y.abs() > 1.0 && end.x < -0.1, "{end}");
    let guess = game.contacts(npc)[0].position;
    assert!(
        guess.distance(at(8.0, 0.0)) < 0.1,
        "it learned more than a bearing: {guess}"
    );
    for dodged in [false, true] {
        shoot(&mut game, Faction::PLAYERS, end + at(14.0, 0.0));
        assert_eq!(game.until(2.0, |game| dodges(game, npc)).is_some(), dodged);
    }
}

#[test]
fn there_is_no_dodge_for_a_shot_that_misses_is_a_friends_or_cannot_be_seen() {
    let cases = [
        (at(14.0, 0.7), Faction::PLAYERS, EAST, false),
        (at(-1.0, 0.0), Faction::PLAYERS, WEST, false),
        (at(14.0, 0.0), Faction::ENEMIES, EAST, false),
        (at(14.0, 0.0), Faction::PLAYERS, WEST, false),
        (at(14.0, 0.0), Faction::PLAYERS, EAST, true),
    ];
    for (from, faction, facing, is_hidden) in cases {
        let mut game = range();
        let npc = sure_dodger(&mut game, facing);
        if is_hidden {
            game.wall(at(2.0, 0.0), 0.5, 4.0);
        }
        shoot(&mut game, faction, from);
        assert_eq!(
            game.until(1.0, |game| dodges(game, npc)),
            None,
            "{from} {facing}"
        );
    }
}

#[test]
fn the_dodge_rate_rises_with_the_wave_and_the_difficulty() {
    // Of 200 NPCs, each shot at once from 3 to 15 m.
    let dodgers = |wave, difficulty| {
        let mut game = range();
        game.insert_resource(difficulty);
        let lanes = (0..200_u8).map(f32::from).map(|lane| {
            let npc = game.puppet(at(0.0, lane * 4.0), EAST);
            game.insert(npc, WaveNumber(wave));
            shoot(
                &mut game,
                Faction::PLAYERS,
                at(3.0 + lane * 0.06, lane * 4.0),
            );
            npc
        });
        let npcs: Vec<_> = lanes.collect();
        game.run(1.5);
        npcs.iter()
            .filter(|&&npc| game.position(npc).x < 0.0)
            .count()
    };
    let by_wave = [1, 6, 12].map(|wave| dodgers(wave, Difficulty::Normal));
    let by_difficulty = [Difficulty::Easy, Difficulty::Normal, Difficulty::Hard]
        .map(|difficulty| dodgers(1, difficulty));
    for counts in [by_wave, by_difficulty] {
        assert!(counts.is_sorted_by(|a, b| a + 5 < *b), "{counts:?}");
    }
}
