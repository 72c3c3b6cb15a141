//! `lab compare`: two variants on many paired seeds.

use std::path::{Path, PathBuf};

use bevy::prelude::*;
use clap::{Args, value_parser};
use serde_json::{Value, json};

use super::{
    Paired,
    experiment::{Comparison, Experiment},
    files::{LabError, read},
    parallel,
};
use crate::sandbox::{BotKind, Headless, Scenario, Score, Start};
use crate::sim::{Clock, RunSeed, Tick};
use crate::space::TileGrid;

const SHIPPED: &[u8] = include_bytes!("../../assets/experiments/commanders.ron");

#[derive(Args)]
pub(super) struct Options {
    /// The experiment's RON file. With none, Commanders play against instinct.
    experiment: Option<PathBuf>,
    /// The first seed.
    #[arg(long, default_value_t = RunSeed::default().get())]
    seed: u64,
    /// How many seeds, instead of the file's number.
    #[arg(long, value_parser = value_parser!(u32).range(2..=1_000_000))]
    seeds: Option<u32>,
    /// A `.map` level to play on instead of the scenario's own.
    #[arg(long)]
    map: Option<PathBuf>,
}

fn play(comparison: &Comparison, scenario: Scenario, bot: BotKind, seed: u64) -> Score {
    let mut game = Headless::new(Start::new(scenario, seed).played_by(bot), default());
    game.run_until(comparison.seconds, |world| {
        let now = world.resource::<Clock>().since(Tick(0));
        comparison
            .metrics
            .iter()
            .all(|metric| metric.is_settled(world.resource(), now))
    });
    game.score()
}

pub(super) fn compare(options: &Options) -> Result<Value, LabError> {
    let path = options
        .experiment
        .as_deref()
        .unwrap_or(Path::new("commanders.ron"));
    let experiment = match &options.experiment {
        Some(path) => read(path, Experiment::from_ron)?,
        None => {
            Experiment::from_ron(SHIPPED).map_err(|fault| LabError::File(path.to_owned(), fault))?
        }
    };
    let map = options
        .map
        .as_ref()
        .map(|path| Ok((path, read(path, TileGrid::from_map)?)))
        .transpose()?;
    // Every file is read before anything is played.
    let sides = experiment
        .comparisons
        .iter()
        .map(|comparison| comparison.sides(path));
    let sides: Vec<_> = sides.collect::<Result<_, _>>()?;
    let mut results = Vec::new();
    for (comparison, sides) in experiment.comparisons.iter().zip(sides) {
        let seeds = (0..options.seeds.unwrap_or(comparison.seeds))
            .map(|n| options.seed.wrapping_add(n.into()));
        let scores = parallel::map(&seeds.collect::<Vec<_>>(), |&seed| {
            let [baseline, variant] = [0, 1].map(|side| {
                let mut scenario = sides[side].clone();
                if let Some((path, map)) = &map {
                    let moved = scenario.on_map(map.clone(), seed);
                    scenario = moved.map_err(|fault| LabError::File(path.to_path_buf(), fault))?;
                }
                Ok(play(comparison, scenario, comparison.bots()[side], seed))
            });
            Ok((baseline?, variant?))
        });
        let scores: Vec<_> = scores.into_iter().collect::<Result<_, LabError>>()?;
        for metric in &comparison.metrics {
            let pairs = scores
                .iter()
                .filter_map(|(baseline, variant)| metric.of(baseline).zip(metric.of(variant)));
            let pairs: Vec<_> = pairs.collect();
            let paired = Paired::of(&pairs);
            let most = |side: fn(&(f64, f64)) -> f64| pairs.iter().map(side).reduce(f64::max);
            results.push(json!({
                "name": comparison.name,
                "metric": metric,
                "pairs": pairs.len(),
                "baseline": paired.map(|it| it.baseline),
                "variant": paired.map(|it| it.variant),
                "difference": paired.map(|it| it.difference),
                "low": paired.map(|it| it.low),
                "high": paired.map(|it| it.high),
                "baseline_max": most(|pair| pair.0),
                "variant_max": most(|pair| pair.1),
            }));
        }
    }
    Ok(json!({ "results": results }))
}
