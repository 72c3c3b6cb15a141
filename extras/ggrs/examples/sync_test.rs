//! Runs GGRS's sync test on a fight of 200 NPCs, and times the AI's tick, snapshot and restore.
//!
//! `sync_test [FRAMES] [SEED] [FRAMES_BETWEEN_HASHES]`, which default to 10000, 1 and 1. It fails on a mismatch, on an
//! end that differs from that of a run with no rollback, and if a snapshot and a restore together take as long as a tick.

#[path = "../tests/game/mod.rs"]
mod game;

use std::{
    process::ExitCode,
    time::{Duration, Instant},
};

use bevy::ecs::schedule::ScheduleLabel;
use bevy::prelude::*;
use bevy_ai_director::prelude::*;
use bevy_ai_director_ggrs::{DirectorGgrsPlugin, DirectorGgrsSystems};
use bevy_ggrs::{GgrsSchedule, LoadWorld, LoadWorldSystems, SaveWorld, SaveWorldSystems};

use game::{
    Game,
    rules::{AfterAi, BeforeAi, SQUAD_SIZE, Size},
};

const ROLLBACK: usize = 8;
const SIZE: Size = Size {
    squads: 20,
    commander_ticks: 150,
};

#[derive(Clone, Copy)]
enum Work {
    Tick,
    Take,
    Restore,
}

#[derive(Resource, Default)]
struct Times {
    began: Option<Instant>,
    samples: [Vec<Duration>; 3],
}

/// Times the second of three sets that follow each other.
fn time(
    game: &mut Game,
    work: Work,
    schedule: impl ScheduleLabel,
    (last, set, next): (impl SystemSet, impl SystemSet + Clone, impl SystemSet),
) {
    let start = |mut times: ResMut<Times>| times.began = Some(Instant::now());
    let stop = move |mut times: ResMut<Times>| {
        let took = times.began.take().map(|began| began.elapsed());
        times.samples[work as usize].extend(took);
    };
    let start = start.after(last).before(set.clone());
    game.add_systems(schedule, (start, stop.after(set).before(next)));
}

/// A set with no systems.
#[derive(SystemSet, Clone, Debug, PartialEq, Eq, Hash)]
struct End;

fn timed(mut game: Game) -> Game {
    use DirectorGgrsSystems::{Restore, Take};
    game.init_resource::<Times>();
    let tick = (BeforeAi, DirectorSystems::All, AfterAi);
    let take = (SaveWorldSystems::Snapshot, Take, End);
    let restore = (
        LoadWorldSystems::DataFlush,
        Restore,
        LoadWorldSystems::Mapping,
    );
    time(&mut game, Work::Tick, GgrsSchedule, tick);
    time(&mut game, Work::Take, SaveWorld, take);
    time(&mut game, Work::Restore, LoadWorld, restore);
    game
}

/// Prints the median and the mean in microseconds, and returns them.
fn report(name: &str, game: &Game, work: Work) -> [f64; 2] {
    let mut all = game.world().resource::<Times>().samples[work as usize].clone();
    all.sort_unstable();
    let micros = |time: Duration| time.as_secs_f64() * 1e6;
    let rank = |percent: usize| all.get(all.len() * percent / 100).copied();
    let [median, slow] = [50, 99].map(|percent| rank(percent).map_or(f64::NAN, micros));
    let mean = micros(all.iter().sum()) / all.len() as f64;
    println!(
        "{name:<24}{median:>9.0}{mean:>9.0}{slow:>9.0}{:>9}",
        all.len()
    );
    [median, mean]
}

fn main() -> ExitCode {
    let mut numbers = [10_000, 1, 1];
    let arguments = std::env::args().skip(1).map(|text| text.parse::<u32>());
    for (index, argument) in arguments.enumerate() {
        let (Some(number), Ok(argument)) = (numbers.get_mut(index), argument) else {
            eprintln!("usage: sync_test [FRAMES] [SEED] [FRAMES_BETWEEN_HASHES]");
            return ExitCode::from(2);
        };
        *number = argument;
    }
    let [frames, seed, interval] = numbers;
    let frames = i32::try_from(frames).unwrap_or(i32::MAX);
    let plugin = DirectorGgrsPlugin::default().checksum_every(interval);
    let [mut rolled, mut unbroken] =
        [ROLLBACK, 0].map(|rollback| timed(Game::new(SIZE, seed.into(), rollback, plugin)));

    // The two runs take turns, so that a change in the machine's load affects both.
    let (mut mismatches, mut differing) = (Vec::new(), 0);
    while rolled.frame() < frames && mismatches.is_empty() {
        mismatches = rolled.play_to(frames.min(rolled.frame().saturating_add(100)));
        unbroken.play_to(rolled.frame());
        differing += u32::from(rolled.outcome() != unbroken.outcome());
    }

    let (npcs, played) = (SIZE.squads * SQUAD_SIZE, rolled.frame());
    println!("{npcs} NPCs, {played} frames, {ROLLBACK} frames of rollback before each");
    println!("{:?}", rolled.outcome().1);
    println!("mismatched frames: {} {mismatches:?}", mismatches.len());
    println!("differences from a run with no rollback, compared every 100 frames: {differing}\n");
    println!("{:<24}   median     mean     99th  samples", "microseconds");
    let tick = report("tick, with no rollback", &unbroken, Work::Tick);
    report("tick, in the sync test", &rolled, Work::Tick);
    let take = report("snapshot", &rolled, Work::Take);
    let restore = report("restore", &rolled, Work::Restore);
    let [median, mean] = [0, 1].map(|index| (take[index] + restore[index]) / tick[index]);
    println!("{:<24}{median:>9.2}{mean:>9.2}", "both, in ticks");
    match mismatches.is_empty() && differing == 0 && median < 1.0 && mean < 1.0 {
        true => ExitCode::SUCCESS,
        false => ExitCode::FAILURE,
    }
}
