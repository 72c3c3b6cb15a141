//! `lab stealth`: checks of companions, precautions, panic, and what lamps cost.

mod companion;
mod cost;
mod square;
mod way_in;

use std::path::PathBuf;

use clap::{Args, ValueEnum, value_parser};
use serde_json::{Map, Value};

use crate::lab::{LabError, files::read};
use crate::sandbox::Scenario;
use crate::space::TileGrid;

#[derive(ValueEnum, Clone, Copy)]
enum Check {
    /// A companion is never noticed first, and never in the way for over a second.
    Companion,
    /// A way in that was found out is worse than another.
    WayIn,
    /// 500 civilians leave a square, and panic only for a cause.
    Square,
    /// 200 lamps add at most half to the tick of 200 NPCs.
    Cost,
}

#[derive(Args)]
pub(crate) struct Options {
    /// What to check.
    check: Check,
    /// A `.map` level for `companion` and `cost`, in place of the night scenario's own.
    #[arg(long)]
    map: Option<PathBuf>,
    /// How many seeds.
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u32).range(2..=100_000))]
    seeds: u32,
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    seed: u32,
}

/// A check's figures, and whether it passed.
type Verdict = (Value, bool);

pub(crate) fn stealth(options: &Options) -> Result<Verdict, LabError> {
    let seeds = (0..options.seeds).map(|index| u64::from(options.seed) + u64::from(index));
    let seeds = Vec::from_iter(seeds);
    let night = Scenario::from_ron(include_bytes!("../../../assets/scenarios/night.ron"));
    let night = night.map_err(|fault| LabError::Refused(fault.to_string()))?;
    let scenarios = || match &options.map {
        None => Ok(vec![night.clone(); seeds.len()]),
        Some(path) => read(path, |file| {
            let map = TileGrid::from_map(file)?;
            let moved = |&seed: &u64| night.clone().on_map(map.clone(), seed);
            seeds.iter().map(moved).collect()
        }),
    };
    let runs = || scenarios().map(|all| Vec::from_iter(all.into_iter().zip(seeds.iter().copied())));
    let (figures, has_passed) = match options.check {
        Check::Companion => companion::check(&runs()?),
        Check::WayIn => way_in::check(&seeds),
        Check::Square => square::check(&seeds),
        Check::Cost => cost::check(&runs()?),
    };
    let mut result = Map::from_iter([("seeds".to_owned(), options.seeds.into())]);
    result.extend(figures.as_object().cloned().unwrap_or_default());
    Ok((result.into(), has_passed))
}
