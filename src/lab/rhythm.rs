//! `lab rhythm`: the peaks and lulls that bots get, over many seeds.

use std::path::PathBuf;

use bevy::prelude::*;
use clap::{Args, value_parser};
use serde_json::{Value, json};

use super::{
    cli::seconds,
    files::{LabError, read},
    parallel,
};
use crate::sandbox::{Beats, BotKind, Headless, Scenario, Score, Start};
use crate::sim::RunSeed;

#[derive(Args)]
pub(super) struct Options {
    /// The scenario's RON file.
    scenario: PathBuf,
    /// Who plays, with commas between.
    #[arg(long, value_delimiter = ',', default_value = "novice,average,expert")]
    bots: Vec<BotKind>,
    /// The first seed.
    #[arg(long, default_value_t = RunSeed::default().get())]
    seed: u64,
    /// How many seeds each bot plays.
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u32).range(1..=1_000_000))]
    seeds: u32,
    /// How long each run is, in simulated seconds.
    #[arg(long, default_value_t = 600.0, value_parser = seconds)]
    seconds: f32,
    /// A tuning file to lay over the scenario's.
    #[arg(long)]
    tuning: Option<PathBuf>,
}

fn summary(bot: BotKind, runs: &[Score]) -> Value {
    let mean = |of: fn(&Score) -> f32| {
        runs.iter().map(|run| f64::from(of(run))).sum::<f64>() / runs.len() as f64
    };
    let beats = || runs.iter().map(|run| run.beats);
    let agreeing = |with: &Beats| beats().filter(|it| it.strategy == with.strategy).count();
    let commonest = beats().max_by_key(agreeing).unwrap_or_default();
    let peaks = mean(|run| run.beats.peaks as f32);
    json!({
        "bot": bot.to_string(),
        "fewest_peaks": beats().map(|it| it.peaks).min(),
        "peaks": peaks,
        "forced_share": mean(|run| run.beats.forced_peaks as f32) / peaks,
        "peak_intensity": mean(|run| run.beats.peak_intensity),
        "lull_intensity": mean(|run| run.beats.lull_intensity),
        "shortest_lull": beats().filter_map(|it| it.shortest_lull).reduce(f32::min),
        "spawned": mean(|run| run.spawned as f32),
        "deaths": mean(|run| run.deaths as f32),
        "strategy": commonest.strategy,
        "strategy_share": agreeing(&commonest) as f64 / runs.len() as f64,
    })
}

pub(super) fn rhythm(options: &Options) -> Result<Value, LabError> {
    let mut scenario = read(&options.scenario, Scenario::from_ron)?;
    if let Some(path) = &options.tuning {
        scenario.tuning = read(path, |file| scenario.tuning.overlaid(file))?;
    }
    let seeds: Vec<_> = (0..options.seeds)
        .map(|n| options.seed.wrapping_add(n.into()))
        .collect();
    let rows = options.bots.iter().map(|&bot| {
        let runs = parallel::map(&seeds, |&seed| {
            let mut game =
                Headless::new(Start::new(scenario.clone(), seed).played_by(bot), default());
            game.run_for(options.seconds);
            game.score()
        });
        summary(bot, &runs)
    });
    Ok(json!({ "results": rows.collect::<Vec<_>>() }))
}
