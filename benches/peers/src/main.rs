//! Times the crate beside its peers, on one level with the same starts and goal:
//! `cargo run --release --manifest-path benches/peers/Cargo.toml -- LEVEL.map`.

mod detour;
mod landmass;
mod ours;
mod thinkers;
mod trial;

use std::{num::NonZeroUsize, path::PathBuf};

use clap::Parser;

use detour::Detour;
use ours::Lab;
use trial::{Goal, Manner, Measured, Result, Trial};

#[derive(Parser)]
struct Options {
    /// The `.map` level.
    map: PathBuf,
    /// The sizes of the crowds that are timed.
    #[arg(long, value_delimiter = ',', default_value = "1000,10000")]
    npcs: Vec<NonZeroUsize>,
    /// How long each is timed for, in simulated seconds.
    #[arg(long, default_value = "10")]
    seconds: NonZeroUsize,
    /// The size of the crowd whose arrivals are counted for 60 s.
    #[arg(long, default_value = "1000")]
    arriving: NonZeroUsize,
    /// A `lab` that is already built, in place of building one.
    #[arg(long)]
    lab: Option<PathBuf>,
}

fn main() -> Result {
    let options = Options::parse();
    let folder = tempfile::tempdir()?;
    let (lab, detour) = (Lab(options.lab), Detour::bake(&options.map, folder.path())?);
    let trial = |npcs: NonZeroUsize, seconds, goal| Trial {
        map: options.map.clone(),
        starts: folder.path().join("starts"),
        npcs: npcs.get(),
        seconds,
        goal,
    };
    // Ours goes first, because it chooses the starts.
    let movers = |trial: &Trial| -> Result<[(&str, Measured); 6]> {
        Ok([
            ("Ours, separation", lab.run(trial, Manner::Separate, 1)?),
            ("Ours, avoidance", lab.run(trial, Manner::Avoid, 1)?),
            (
                "Ours, avoidance, two threads",
                lab.run(trial, Manner::Avoid, 2)?,
            ),
            (
                "DetourCrowd, separation",
                detour.run(trial, Manner::Separate)?,
            ),
            ("DetourCrowd, avoidance", detour.run(trial, Manner::Avoid)?),
            ("landmass", landmass::run(trial, &detour.mesh)?),
        ])
    };
    let percent =
        |share: Option<f64>| share.map_or(String::new(), |share| format!("{:.1}%", share * 100.0));

    println!(
        "| NPCs | Who | Median tick | Worst | Over our separation | Over our avoidance | Moving | Overlapping |\n|---|---|---|---|---|---|---|---|"
    );
    for &npcs in &options.npcs {
        let trial = trial(npcs, options.seconds.get(), Goal::Stays);
        let rows = movers(&trial)?;
        let [separation, avoidance] = [0, 1].map(|row| rows[row].1.median);
        for (name, it) in rows
            .into_iter()
            .chain([("big-brain", thinkers::run(&trial))])
        {
            let Measured { median, worst, .. } = it;
            let (moving, overlapping) = (percent(it.moving), percent(it.overlapping));
            println!(
                "| {npcs} | {name} | {median:.2} ms | {worst:.1} ms | {:.1} | {:.1} | {moving} | {overlapping} |",
                median / separation,
                median / avoidance
            );
        }
    }
    println!(
        "\n| Who | Of {}, arrived in 60 s |\n|---|---|",
        options.arriving
    );
    for (name, it) in movers(&trial(options.arriving, 60, Goal::Removes))? {
        println!("| {name} | {} |", percent(it.arrived));
    }
    Ok(())
}
