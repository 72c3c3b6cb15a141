//! `lab crowd`: what each tick of a crowd costs, and how well it moves.

mod alarm;
mod crossing;
mod cues;
mod floors;
mod horde;
mod noise;
mod quality;
mod scene;
mod squads;

use std::{fs, path::PathBuf, time::Instant};

use bevy::diagnostic::DiagnosticsStore;
use bevy::prelude::*;
use clap::{Args, value_parser};
use serde_json::{Value, json};

use crate::diagnostics::DirectorDiagnosticsPlugin as Diagnostics;
use crate::lab::{
    LabError,
    files::read,
    limits::{Seconds, seconds},
    output::progress,
    play::{SteppedApp, size_task_pool},
};
use crate::prelude::*;
use crate::save::state_hash;
use crate::sim::RunSeed;
use crossing::Crossing;
use horde::Horde;
use scene::{Case, Scene};

const HZ: usize = 64;

#[derive(Args)]
pub(crate) struct Options {
    /// The `.map` level.
    map: PathBuf,
    /// How many NPCs.
    #[arg(long, value_parser = value_parser!(u32).range(1..=i64::from(crate::brain::MOST_NPCS)))]
    npcs: u32,
    /// How long to run, in simulated seconds.
    #[arg(long, default_value = "10", value_parser = seconds)]
    seconds: Seconds,
    /// What they do.
    #[arg(long, value_enum, default_value_t = Case::Chase)]
    case: Case,
    /// How many cues the `cues` case has.
    #[arg(long, default_value_t = 10, value_parser = value_parser!(u32).range(1..=1000))]
    cues: u32,
    /// Let the distant NPCs of a horde sense, think and steer less often.
    #[arg(long)]
    lod: bool,
    /// How near the player the NPCs of a horde avoid each other ahead of time, in metres. 100000 is all of them.
    #[arg(long, value_name = "METRES", value_parser = value_parser!(u32).range(0..=100_000))]
    avoid_within: Option<u32>,
    /// A tuning file to lay over the case's.
    #[arg(long, value_name = "FILE")]
    tuning: Option<PathBuf>,
    /// Threads to run on. It does not change the result.
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u32).range(1..=256))]
    threads: u32,
    /// Write each tick's milliseconds to this file, as lines of the whole and then the four stages.
    #[arg(long, value_name = "FILE")]
    ticks: Option<PathBuf>,
    /// The seed.
    #[arg(long, default_value_t = RunSeed::default().get())]
    seed: u64,
    /// Write a horde's starts, the player's and then each NPC's, to this file, as lines of `x y`.
    #[arg(long, value_name = "FILE")]
    starts: Option<PathBuf>,
}

/// The process's resident anonymous memory, which excludes code. `None` if the OS does not report it.
fn resident_bytes() -> Option<f64> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let (_, line) = status.split_once("\nRssAnon:")?;
    Some(line.split_whitespace().next()?.parse::<f64>().ok()? * 1024.0)
}

/// The nearest-rank percentile, where `share` is from 0 to 1.
fn percentile(values: &mut [f32], share: f64) -> Option<f32> {
    values.sort_by(f32::total_cmp);
    let rank = (values.len() as f64 * share).ceil() as usize;
    values.get(rank.saturating_sub(1)).copied()
}

fn plan(options: &Options) -> Result<Box<dyn Scene>, LabError> {
    let map = read(&options.map, TileGrid::from_map)?;
    let in_level = |fault| LabError::File(options.map.clone(), fault);
    Ok(match options.case {
        Case::Corridor => Box::new(Crossing::corridor(options.npcs)),
        Case::Circle => Box::new(Crossing::circle(options.npcs)),
        Case::Squads => Box::new(squads::Squads::plan(map, options).map_err(in_level)?),
        Case::Alarm => Box::new(alarm::Alarm::plan(map, options).map_err(in_level)?),
        Case::Floors => Box::new(floors::Floors::plan(map, options).map_err(in_level)?),
        Case::Noise => Box::new(noise::Noises::plan(map, options).map_err(in_level)?),
        Case::Cues => Box::new(cues::Cues::plan(map, options).map_err(in_level)?),
        _ => {
            let horde = Horde::plan(map, options).map_err(in_level)?;
            if let Some(path) = &options.starts {
                let lines = horde.starts().map(|at| format!("{} {}\n", at.x, at.y));
                fs::write(path, String::from_iter(lines)).map_err(LabError::io(path))?;
            }
            Box::new(horde)
        }
    })
}

/// An app with the level in it, and the navmesh baked.
fn prepare(scene: &dyn Scene, options: &Options) -> Result<SteppedApp, LabError> {
    let mut tuning =
        (scene.tuning()).map_err(|fault| LabError::File(options.map.clone(), fault))?;
    if let Some(path) = &options.tuning {
        tuning = read(path, |bytes| tuning.overlaid(bytes))?;
    }
    if let Some(metres) = options.avoid_within {
        tuning.brain.steering.avoid_within = metres as f32;
    }
    size_task_pool(options.threads);
    // The tick's systems are one chain, and spread their own work over the pool.
    let mut app = super::one_thread_app((scene.plugin().seed(options.seed), Diagnostics));
    scene.spawn_level(app.insert_resource(tuning).world_mut());
    let mut app = SteppedApp::start(app, 1);
    app.tick();
    // Bake up front, so that no timed tick includes baking.
    let layout = app.world().resource::<crate::space::Layout>();
    let types = app.world().resource::<NpcTypes>().iter();
    for radius in types
        .map(|(_, kind)| kind.figure.radius)
        .chain([0.3])
        .chain(scene.unusual_radius())
    {
        layout.bake_now(radius);
    }
    layout.analyse_terrain_now();
    Ok(app)
}

pub(crate) fn crowd(options: &Options) -> Result<Value, LabError> {
    let ticks = (options.seconds.0 * HZ as f32).round() as usize;
    if ticks == 0 {
        let cause = "`--seconds` must come to at least one tick";
        return Err(LabError::refused(cause));
    }
    let mut scene = plan(options)?;
    let began = Instant::now();
    let mut app = prepare(&*scene, options)?;
    let bake_ms = began.elapsed().as_secs_f64() * 1000.0;

    let stages = [
        Diagnostics::PERCEPTION,
        Diagnostics::KNOWLEDGE,
        Diagnostics::DECISION,
        Diagnostics::EXECUTION,
    ];
    // Allocate and fill the timing buffers now, so that they do not count as the NPCs' memory.
    let mut times = vec![f32::NAN; ticks];
    let mut stage_times = stages.each_ref().map(|_| times.clone());
    let empty = resident_bytes();
    scene.spawn(app.world_mut());

    let (bar, mut before, mut early) = (progress(ticks), Vec::new(), None);
    for tick in 0..ticks {
        if tick == ticks.saturating_sub(HZ) {
            before = quality::positions(app.world(), scene.npcs());
        }
        if tick == ticks / 4 {
            early = resident_bytes();
        }
        scene.step(app.world_mut(), tick);
        let began = Instant::now();
        app.tick();
        times[tick] = began.elapsed().as_secs_f32() * 1000.0;
        let store = app.world().resource::<DiagnosticsStore>();
        for (stage, times) in stages.iter().zip(&mut stage_times) {
            let measurement = store.get_measurement(stage);
            times[tick] = measurement.map_or(f32::NAN, |time| time.value as f32);
        }
        bar.inc(1);
    }
    bar.finish_and_clear();
    let (late, after) = (
        resident_bytes(),
        quality::positions(app.world(), scene.npcs()),
    );
    if let Some(path) = &options.ticks {
        let line = |tick: usize| {
            let stages = stage_times.iter().map(|times| format!(" {}", times[tick]));
            format!("{}{}\n", times[tick], String::from_iter(stages))
        };
        fs::write(path, String::from_iter((0..ticks).map(line))).map_err(LabError::io(path))?;
    }

    let mut result = json!({
        "npcs": options.npcs,
        "threads": options.threads,
        "tick_ms_first": times[0],
        "tick_ms_p50": percentile(&mut times, 0.5),
        "tick_ms_p99": percentile(&mut times, 0.99),
        "tick_ms_max": percentile(&mut times, 1.0),
        "bake_ms": bake_ms,
        "moving": quality::moving(&before, &after),
        "overlapping": quality::overlapping(&after),
        "in_walls": scene.map().map(|map| quality::in_walls(&after, map)),
        "bytes_per_npc": late.zip(empty).map(|(late, empty)| ((late - empty) / f64::from(options.npcs)).round()),
        "bytes_grown": late.zip(early).map(|(late, early)| late - early),
    });
    for (name, value) in scene.results() {
        result[name] = value;
    }
    for (stage, times) in stages.iter().zip(&mut stage_times) {
        result[format!("{}_ms", stage.components().last().unwrap_or_default())] =
            json!(percentile(times, 0.5));
    }
    result["hash"] = json!(state_hash(app.world()).map(|hash| format!("{hash:016x}")));
    Ok(result)
}
