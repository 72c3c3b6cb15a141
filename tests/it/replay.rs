//! Design rule 2: the same seed and the same inputs give the same run.

use std::num::NonZeroU32;

use bevy::ecs::schedule::{LogLevel, ScheduleBuildSettings};
use bevy::time::TimeUpdateStrategy;
use bevy_ai_director::{
    sandbox::{BotKind, Headless, SandboxSystems, Scenario, Start, Stepping},
    save::state_hash,
    sim::{RunSeed, Tick},
};
use bevy_rand::prelude::{ChaCha8Rng, EntropyPlugin, WyRand};
use xxhash_rust::xxh3::xxh3_64;

use crate::harness::*;

const SECONDS: f32 = 25.0;

#[derive(Resource, Default)]
struct Hashes(Vec<u64>);

#[derive(Component)]
struct Unrelated;

/// The arena with the player at the gate and an early swarm, so that all of it is busy.
fn busy_arena() -> Scenario {
    let mut scenario = shipped("arena");
    scenario.start = Vec2::new(12.5, 25.5);
    // So few that it matters who asked for a path first.
    scenario.tuning.space.path_steps = 10;
    scenario.spawns.cues.clear();
    scenario.difficulty = bevy_ai_director::pacing::Difficulty::Adaptive;
    scenario
}

fn game(seed: u64, stepping: Stepping) -> Headless {
    let mut game = Headless::new(
        Start::new(busy_arena(), seed).played_by(BotKind::Average),
        stepping,
    );
    let keep = |world: &mut World| {
        let hash = state_hash(world).unwrap();
        world.resource_mut::<Hashes>().0.push(hash);
    };
    let keep = keep
        .after(SandboxSystems::Consequences)
        .in_set(SandboxSystems::All);
    game.init_resource::<Hashes>()
        .add_systems(FixedUpdate, keep);
    game
}

fn hashes(game: &mut Headless) -> Vec<u64> {
    game.run_for(SECONDS);
    assert!(
        game.score().damage_dealt > 0.0 && game.score().spawned > 0,
        "{:?}",
        game.score()
    );
    std::mem::take(&mut game.world_mut().resource_mut::<Hashes>().0)
}

#[track_caller]
fn assert_replays(game: &mut Headless) {
    static PLAIN: std::sync::LazyLock<Vec<u64>> =
        std::sync::LazyLock::new(|| hashes(&mut self::game(1, default())));
    let found = hashes(game);
    assert_eq!(found.len(), PLAIN.len());
    assert_eq!(
        found.iter().zip(&*PLAIN).position(|(a, b)| a != b),
        None,
        "the first tick that differs"
    );
}

#[test]
fn another_seed_plays_out_differently() {
    let scores = [1, 2].map(|seed| {
        let mut game = game(seed, default());
        game.run_for(SECONDS);
        game.score()
    });
    assert_ne!(scores[0], scores[1]);
}

#[test]
fn every_frame_rate_gives_the_same_hash_on_every_tick() {
    for rate in [15, 60, 240] {
        assert_replays(&mut game(
            1,
            edited(|stepping: &mut Stepping| stepping.frame_rate = NonZeroU32::new(rate)),
        ));
    }
}

#[test]
fn the_parallel_executor_gives_the_same_hashes() {
    assert_replays(&mut game(
        1,
        edited(|stepping: &mut Stepping| stepping.threads = NonZeroU32::new(4)),
    ));
}

#[test]
fn hitches_and_pauses_give_the_same_hashes() {
    let mut game = game(1, default());
    let stutter = |mut step: ResMut<TimeUpdateStrategy>,
                   mut time: ResMut<Time<Virtual>>,
                   mut frame: Local<u64>| {
        *frame += 1;
        let millis = if frame.is_multiple_of(17) { 900 } else { 11 };
        *step = TimeUpdateStrategy::ManualDuration(std::time::Duration::from_millis(millis));
        if *frame % 23 < 5 {
            time.pause()
        } else {
            time.unpause()
        }
    };
    game.add_systems(Update, stutter);
    assert_replays(&mut game);
}

#[test]
fn unrelated_entities_and_components_give_the_same_hashes() {
    let mut game = game(1, default());
    let meddle = |npcs: Query<(Entity, Has<Unrelated>), With<Contacts>>,
                  litter: Query<Entity, (With<Unrelated>, Without<Contacts>)>,
                  mut commands: Commands| {
        for (npc, marked) in npcs.iter().step_by(2) {
            match marked {
                true => commands.entity(npc).remove::<Unrelated>(),
                false => commands.entity(npc).insert(Unrelated),
            };
        }
        litter
            .iter()
            .skip(3)
            .for_each(|entity| commands.entity(entity).despawn());
        commands.spawn((Unrelated, Transform::default()));
    };
    game.add_systems(Update, meddle);
    assert_replays(&mut game);
}

#[test]
fn a_restart_equals_a_fresh_app() {
    let mut game = game(9, default());
    hashes(&mut game);
    Start::new(busy_arena(), 1)
        .played_by(BotKind::Average)
        .apply(game.world_mut());
    assert_replays(&mut game);
}

#[test]
fn no_two_systems_of_the_tick_are_unordered() {
    let mut game = game(1, default());
    game.edit_schedule(FixedUpdate, |schedule| {
        schedule.set_build_settings(ScheduleBuildSettings {
            ambiguity_detection: LogLevel::Error,
            ..default()
        });
    });
    game.run_for(1.0);
    assert_eq!(game.clock().tick(), Tick(64));
}

#[test]
fn the_seed_comes_from_the_games_own_generator_unless_one_is_named() {
    let seed = |plugin: DirectorPlugin, byte: u8| {
        let mut game = Game::with(plugin);
        game.add_plugins(EntropyPlugin::<ChaCha8Rng>::with_seed([byte; 32]));
        game.tick();
        game.res::<RunSeed>().get()
    };
    assert_eq!(seed(DirectorPlugin::xy(), 1), seed(DirectorPlugin::xy(), 1));
    assert_ne!(seed(DirectorPlugin::xy(), 1), seed(DirectorPlugin::xy(), 2));
    assert_eq!(seed(DirectorPlugin::xy().seed(7), 1), 7);
    // A run that a game replays from its generator's seed must stay the same run.
    assert_eq!(seed(DirectorPlugin::xy(), 1), xxh3_64(&[1; 32]));
    let mut game = Game::new();
    game.add_plugins(EntropyPlugin::<WyRand>::with_seed([2; 8]));
    game.tick();
    assert_eq!(game.res::<RunSeed>().get(), xxh3_64(&[2; 8]));
}

#[test]
fn the_hash_covers_what_an_npc_believes() {
    let hash = |range: f32| {
        let mut game = Game::new();
        game.puppet(Vec3::ZERO, EAST);
        game.send(Noise::disturbance(at(5.0, 0.0), range));
        game.tick();
        game.hash()
    };
    assert_eq!(hash(1.0), hash(2.0));
    assert_ne!(hash(1.0), hash(9.0));
}
