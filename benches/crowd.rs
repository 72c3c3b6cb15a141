//! What hordes cost, stage by stage: `cargo bench --bench crowd -- FOLDER`.
//!
//! The folder holds `Berlin_0_256.map` and `16room_000.map`. Each row is a process of its own, because
//! Bevy's task pool is sized once, and is the run of three with the lowest 99th percentile. What a
//! second thread gains is measured apart, in runs that alternate, because a machine's speed drifts.

use std::{
    env,
    path::Path,
    process::{Command, ExitCode},
};

use bevy::prelude::*;
use bevy_ai_director::{lab, sandbox::Sandbox};
use serde_json::Value;

const ROWS: &[(&str, &str)] = &[
    ("Berlin_0_256", "--npcs 10000 --threads 1"),
    ("Berlin_0_256", "--npcs 10000 --threads 2"),
    ("Berlin_0_256", "--npcs 2000 --threads 2 --case own-goals"),
    ("Berlin_0_256", "--npcs 10000 --threads 2 --case packed"),
    (
        "Berlin_0_256",
        "--npcs 10000 --threads 2 --case projectiles",
    ),
    ("Berlin_0_256", "--npcs 10000 --threads 2 --case factions"),
    ("Berlin_0_256", "--npcs 10000 --threads 2 --case door"),
    ("Berlin_0_256", "--npcs 10000 --threads 2 --case churn"),
    ("16room_000", "--npcs 10000 --threads 2"),
    ("16room_000", "--npcs 100000 --threads 1"),
    ("16room_000", "--npcs 100000 --threads 2"),
    ("16room_000", "--npcs 100000 --threads 2 --lod"),
];

const PAIRED: &[(&str, u32)] = &[("Berlin_0_256", 10_000), ("16room_000", 100_000)];
const PAIRS: usize = 5;

const COLUMNS: &[&str] = &[
    "tick_ms_p50",
    "tick_ms_p99",
    "tick_ms_max",
    "perception_ms",
    "knowledge_ms",
    "decision_ms",
    "execution_ms",
    "moving",
    "overlapping",
    "in_walls",
    "under_way_after",
    "bytes_per_npc",
    "hash",
];

fn run(level: &Path, flags: &str) -> Result<Value> {
    let mut lab = Command::new(env::current_exe()?);
    let output = lab
        .args(["crowd", "--json"])
        .arg(level)
        .args(flags.split(' '))
        .output()?;
    serde_json::from_slice(&output.stdout)
        .map_err(|_| String::from_utf8_lossy(&output.stderr).into_owned().into())
}

/// How many times as fast the median tick is on two threads as on one.
fn gain(level: &Path, npcs: u32) -> Result<f64> {
    let tick = |threads: u32| -> Result<f64> {
        let result = run(level, &format!("--npcs {npcs} --threads {threads}"))?;
        Ok(result["tick_ms_p50"].as_f64().ok_or("no median tick")?)
    };
    Ok(tick(1)? / tick(2)?)
}

fn main() -> Result<ExitCode> {
    let folder = env::args()
        .skip(1)
        .find(|argument| !argument.starts_with("--"))
        .ok_or("name a folder of levels")?;
    if folder == "crowd" {
        return Ok(lab::main(Sandbox));
    }
    let path = |level: &str| Path::new(&folder).join(level).with_extension("map");
    println!("| level | flags | {} |", COLUMNS.join(" | "));
    for (level, flags) in ROWS {
        let runs: Vec<_> = (0..3)
            .map(|_| run(&path(level), flags))
            .collect::<Result<_>>()?;
        let best = runs
            .iter()
            .min_by_key(|run| run["tick_ms_p99"].as_f64().map(f64::to_bits))
            .ok_or("no run")?;
        let cell = |name: &&str| match &best[name] {
            Value::Number(it) if it.is_f64() => format!("{:.3}", it.as_f64().unwrap_or_default()),
            other => other.to_string(),
        };
        println!(
            "| {level} | {flags} | {} |",
            Vec::from_iter(COLUMNS.iter().map(cell)).join(" | ")
        );
    }
    for &(level, npcs) in PAIRED {
        let gains = (0..PAIRS).map(|_| gain(&path(level), npcs));
        let mut gains: Vec<_> = gains.collect::<Result<_>>()?;
        gains.sort_by(f64::total_cmp);
        println!("{npcs} NPCs on {level}, two threads against one: {gains:.2?}");
    }
    Ok(ExitCode::SUCCESS)
}
