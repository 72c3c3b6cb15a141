//! `lab run`: one bot, one scenario, one seed.

use std::{num::NonZeroU32, path::PathBuf, time::Instant};

use clap::{Args, builder::TypedValueParser, value_parser};
use serde_json::{Value, json};

use super::{
    cli::seconds,
    files::{LabError, read},
    output::progress,
    trace::Trace,
};
use crate::pacing::Challenge;
use crate::sandbox::{BotKind, Headless, Scenario, Start, Stepping};
use crate::save::state_hash;
use crate::sim::RunSeed;
use crate::space::TileGrid;

#[derive(Args)]
pub(super) struct Options {
    /// The scenario's RON file.
    scenario: PathBuf,
    /// The run's seed.
    #[arg(long, default_value_t = RunSeed::default().get())]
    seed: u64,
    /// How long to play, in simulated seconds. A bot that dies comes back.
    #[arg(long, default_value_t = 60.0, value_parser = seconds)]
    seconds: f32,
    /// Who plays: novice, average, expert, camper, kiter, sandbagger, sneak, hider or still.
    #[arg(long, default_value_t = BotKind::Average)]
    bot: BotKind,
    /// A `.map` level to play on instead of the scenario's own.
    #[arg(long)]
    map: Option<PathBuf>,
    /// A tuning file to lay over the scenario's.
    #[arg(long)]
    tuning: Option<PathBuf>,
    /// Threads to run on. It does not change the result.
    #[arg(long, value_parser = value_parser!(u32).range(1..=256).try_map(NonZeroU32::try_from))]
    threads: Option<NonZeroU32>,
    /// Frames per simulated second. It does not change the result.
    #[arg(long, value_parser = value_parser!(u32).range(1..=10_000).try_map(NonZeroU32::try_from))]
    fps: Option<NonZeroU32>,
    /// Write what happens to this file, as JSON Lines.
    #[arg(long)]
    trace: Option<PathBuf>,
}

pub(super) fn run(options: &Options) -> Result<Value, LabError> {
    let mut scenario = read(&options.scenario, Scenario::from_ron)?;
    if let Some(path) = &options.map {
        scenario = read(path, |file| {
            scenario.on_map(TileGrid::from_map(file)?, options.seed)
        })?;
    }
    if let Some(path) = &options.tuning {
        scenario.tuning = read(path, |file| scenario.tuning.overlaid(file))?;
    }
    let stepping = Stepping {
        threads: options.threads,
        frame_rate: options.fps,
    };
    let began = Instant::now();
    let mut game = Headless::new(
        Start::new(scenario, options.seed).played_by(options.bot),
        stepping,
    );
    if let Some(path) = &options.trace {
        Trace::begin(&mut game, path)?;
    }
    let bar = progress(game.clock().after(options.seconds).0 as usize);
    game.run_until(options.seconds, |world| {
        bar.set_position(world.resource::<crate::sim::Clock>().tick().0);
        false
    });
    bar.finish_and_clear();
    Trace::end(&mut game)?;

    let mut result = json!(game.score());
    result["lean"] = json!(game.world().resource::<Challenge>().lean);
    result["ticks"] = json!(game.clock().tick());
    result["tick_hz"] = json!(game.clock().dt().recip().round() as u32);
    result["hash"] = json!(state_hash(game.world()).map(|hash| format!("{hash:016x}")));
    result["wall_seconds"] = json!(began.elapsed().as_secs_f64());
    Ok(result)
}
