//! What crowds cost: `cargo bench --bench crowd -- FOLDER [FLOOR]`.
//!
//! The folder holds `Berlin_0_256.map` and `16room_000.map`. Each run is a process of its own, because Bevy's task
//! pool is sized once. A row is the run of three with the lowest 99th percentile. A ratio is taken over runs that
//! alternate, because a machine's speed drifts.
//!
//! `FLOOR` is another program to compare with. It is given a level and a number of NPCs, and prints `median MS`.

use std::{
    env,
    path::{Path, PathBuf},
    process::{Command, ExitCode},
};

use bevy::prelude::*;
use bevy_ai_director::{lab, sandbox::Sandbox};
use serde_json::Value;

/// Each is a level and the flags of `lab crowd`.
const ROWS: &[&str] = &[
    "Berlin_0_256 --npcs 20",
    "Berlin_0_256 --npcs 10000",
    "Berlin_0_256 --npcs 10000 --case still",
    "Berlin_0_256 --npcs 10000 --case arrive",
    "Berlin_0_256 --npcs 2000 --case own-goals",
    "Berlin_0_256 --npcs 10000 --case packed",
    "Berlin_0_256 --npcs 10000 --case projectiles",
    "Berlin_0_256 --npcs 10000 --case factions",
    "Berlin_0_256 --npcs 10000 --case door",
    "Berlin_0_256 --npcs 10000 --case churn",
    "Berlin_0_256 --npcs 1000 --case giant",
    "Berlin_0_256 --npcs 10000 --case rest",
    "Berlin_0_256 --npcs 400 --case corridor --seconds 30",
    "Berlin_0_256 --npcs 64 --case circle --seconds 11",
    "Berlin_0_256 --npcs 600 --case squads",
    "Berlin_0_256 --npcs 50 --case alarm",
    "Berlin_0_256 --npcs 50 --case floors",
    "Berlin_0_256 --npcs 5000 --case noise",
    "Berlin_0_256 --npcs 300 --case cues",
    "16room_000 --npcs 100000 --threads 2 --lod",
];

const COLUMNS: &[&str] = &[
    "tick_ms_p50",
    "tick_ms_p99",
    "tick_ms_max",
    "moving",
    "overlapping",
    "in_walls",
    "time_over_alone",
    "least_gap",
    "bytes_per_npc",
];

/// A name, a result, and the two runs whose ratio of that result is wanted.
const RATIOS: &[[&str; 4]] = &[
    [
        "one thread over two",
        "tick_ms_p50",
        "Berlin_0_256 --npcs 10000",
        "Berlin_0_256 --npcs 10000 --threads 2",
    ],
    [
        "at rest over on the move",
        "tick_ms_p50",
        "Berlin_0_256 --npcs 10000 --case rest",
        "Berlin_0_256 --npcs 10000",
    ],
    [
        "ten times the squads",
        "tick_ms_p99",
        "Berlin_0_256 --npcs 600 --case squads",
        "Berlin_0_256 --npcs 60 --case squads",
    ],
    [
        "ten times the listeners",
        "tick_ms_p99",
        "Berlin_0_256 --npcs 5000 --case noise",
        "Berlin_0_256 --npcs 500 --case noise",
    ],
    [
        "ten times the cues",
        "tick_ms_p99",
        "Berlin_0_256 --npcs 300 --case cues --cues 100",
        "Berlin_0_256 --npcs 300 --case cues --cues 10",
    ],
];

const RUNS: usize = 3;

struct Levels(PathBuf);

impl Levels {
    fn path(&self, level: &str) -> PathBuf {
        self.0.join(level).with_extension("map")
    }

    fn run(&self, row: &str) -> Result<Value> {
        let (level, flags) = row.split_once(' ').ok_or("a row has a level and flags")?;
        let mut lab = Command::new(env::current_exe()?);
        let lab = lab.args(["crowd", "--json"]).arg(self.path(level));
        let output = lab.args(flags.split(' ')).output()?;
        serde_json::from_slice(&output.stdout)
            .map_err(|_| String::from_utf8_lossy(&output.stderr).into_owned().into())
    }

    fn measure(&self, row: &str, result: &str) -> Result<f64> {
        Ok(self.run(row)?[result].as_f64().ok_or("no such result")?)
    }
}

fn floor_median(program: &Path, level: &Path, npcs: &str) -> Result<f64> {
    let output = Command::new(program).arg(level).arg(npcs).output()?;
    let text = String::from_utf8(output.stdout)?;
    let mut words = text.split_whitespace().skip_while(|&word| word != "median");
    Ok(words.nth(1).ok_or("the floor gave no median")?.parse()?)
}

fn print_ratios(name: &str, pair: impl Fn() -> Result<[f64; 2]>) -> Result {
    let describe =
        |[one, other]: [f64; 2]| format!("{:.2} ({one:.2} / {other:.2} ms)", one / other);
    let ratios: Result<Vec<_>> = (0..RUNS).map(|_| pair().map(describe)).collect();
    println!("{name}: {}", ratios?.join(", "));
    Ok(())
}

fn main() -> Result<ExitCode> {
    let mut arguments = env::args().skip(1).filter(|word| !word.starts_with("--"));
    let folder = arguments.next().ok_or("name a folder of levels")?;
    if folder == "crowd" {
        return Ok(lab::main(Sandbox));
    }
    let levels = Levels(folder.into());
    println!("| run | {} |", COLUMNS.join(" | "));
    for row in ROWS {
        let runs: Vec<_> = (0..RUNS).map(|_| levels.run(row)).collect::<Result<_>>()?;
        let best = runs
            .iter()
            .min_by_key(|run| run["tick_ms_p99"].as_f64().map(f64::to_bits))
            .ok_or("no run")?;
        let cell = |name: &&str| match &best[name] {
            Value::Null => String::new(),
            value if value.is_f64() => format!("{:.3}", value.as_f64().unwrap_or_default()),
            value => value.to_string(),
        };
        let cells = Vec::from_iter(COLUMNS.iter().map(cell));
        println!("| {row} | {} |", cells.join(" | "));
    }
    for [name, result, one, other] in RATIOS {
        print_ratios(name, || {
            Ok([levels.measure(one, result)?, levels.measure(other, result)?])
        })?;
    }
    if let Some(floor) = arguments.next() {
        print_ratios("100,000 over the floor", || {
            let ours = levels.measure(ROWS[ROWS.len() - 1], "tick_ms_p50")?;
            Ok([
                ours,
                floor_median(floor.as_ref(), &levels.path("16room_000"), "100000")?,
            ])
        })?;
    }
    Ok(ExitCode::SUCCESS)
}
