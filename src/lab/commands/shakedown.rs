//! `lab shakedown`: a soak test that plays seeded random games under the watchdog.

mod cheats;
mod forces;
mod level;
mod rules;
mod village;

use bevy::prelude::*;
use clap::Args;
use serde_json::{Value, json};

use crate::prelude::*;
use crate::sim::{RandomStream, RunSeed, Tick};
use crate::watchdog::{Alarm, Watchdog, WatchdogPlugin};
use cheats::ExploitBot;
use level::Level;

/// How long one game lasts, in simulated seconds.
const SECONDS: f64 = 60.0;
const TICK_RATES: [f64; 6] = [20.0, 30.0, 50.0, 60.0, 64.0, 120.0];

#[derive(Args)]
pub(crate) struct Options {
    /// How many games to play.
    #[arg(long, default_value_t = 100, value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    games: u64,
    /// The seed of the first. Each of the others has the next.
    #[arg(long, default_value_t = 0)]
    seed: u64,
}

/// A random game: a generated level in 2D or 3D, any roster and tick rate, and one to three bots
/// that cheat as people do. They perch, lock doors, kite round fences, snipe from behind them, throw bottles
/// and hold doorways. Three games in four also have lamps, smart objects, civilians, disguises and companions.
pub struct Shakedown {
    app: App,
    level: Level,
    players: Vec<ExploitBot>,
    random: RandomStream,
    has_village: bool,
    ticks_left: u32,
}

impl Shakedown {
    /// Sets up the game for a seed. No NPC has moved yet.
    pub fn new(seed: u64) -> Self {
        let mut random = RunSeed::new(seed).stream(default(), "shakedown", Tick(0));
        let (is_3d, rate) = (seed % 2 == 1, *random.pick(&TICK_RATES).unwrap_or(&64.0));
        let plugin = match is_3d {
            true => DirectorPlugin::default(),
            false => DirectorPlugin::xy(),
        };
        let mut app = super::one_thread_app((plugin.seed(seed), WatchdogPlugin));
        let world = app
            .insert_resource(Time::<Fixed>::from_hz(rate))
            .world_mut();
        let level = Level::generate(world, &mut random);
        let count = *random.pick(&[1, 1, 1, 2, 2, 3]).unwrap_or(&1);
        let players =
            Vec::from_iter((0..count).map(|_| ExploitBot::spawn(world, &level, &mut random)));
        forces::spawn(world, &level, &mut random);
        let has_village = seed % 8 < 6;
        if has_village {
            village::spawn(world, &level, &mut random);
        }
        Self {
            app,
            level,
            players,
            random,
            has_village,
            ticks_left: (SECONDS * rate) as u32,
        }
    }

    /// The game's world, to inspect or change between ticks.
    pub fn world(&mut self) -> &mut World {
        self.app.world_mut()
    }

    /// Runs one tick, and says whether the game goes on.
    pub fn tick(&mut self) -> bool {
        let world = self.app.world_mut();
        for player in &mut self.players {
            player.play(world, &self.level, &mut self.random);
        }
        if self.has_village {
            village::meddle(world, &mut self.random);
        }
        world.run_schedule(FixedUpdate);
        rules::apply(world);
        self.ticks_left = self.ticks_left.saturating_sub(1);
        self.ticks_left > 0
    }

    /// Plays the game to its end, and returns the watchdog's alarms.
    pub fn play(mut self) -> Vec<Alarm> {
        while self.tick() {}
        let watchdog = self.world().resource::<Watchdog>();
        watchdog.alarms().cloned().collect()
    }
}

/// Returns the results, and whether no game raised an alarm.
pub(crate) fn shakedown(options: &Options) -> (Value, bool) {
    let seeds = Vec::from_iter((0..options.games).map(|index| options.seed.wrapping_add(index)));
    let games = super::run_with_progress(&seeds, |&seed| Shakedown::new(seed).play());
    let alarms = seeds.iter().zip(&games).flat_map(|(seed, alarms)| {
        alarms.iter().map(move |alarm| {
            json!({ "seed": seed, "tick": alarm.tick, "symptom": alarm.symptom, "cause": alarm.to_string() })
        })
    });
    let result = json!({ "games": games.len(), "alarms": Vec::from_iter(alarms) });
    (result, games.iter().all(Vec::is_empty))
}
