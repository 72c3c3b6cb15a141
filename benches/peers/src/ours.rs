//! This crate, through `lab crowd`.

use std::{path::PathBuf, process::Command};

use serde_json::Value;

use crate::trial::{Goal, Manner, Measured, Result, Trial, output};

/// With no program, cargo builds one.
pub struct Lab(pub Option<PathBuf>);

impl Lab {
    /// It also writes the trial's starts.
    pub fn run(&self, trial: &Trial, manner: Manner, threads: u32) -> Result<Measured> {
        let mut command = Command::new(self.0.as_deref().unwrap_or(env!("CARGO").as_ref()));
        if self.0.is_none() {
            let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/../../Cargo.toml");
            command.args([
                "run",
                "--quiet",
                "--release",
                "--example",
                "lab",
                "--manifest-path",
                manifest,
                "--",
            ]);
        }
        let case = match trial.goal {
            Goal::Stays => "still",
            Goal::Removes => "arrive",
        };
        let avoid_within = match manner {
            Manner::Separate => 0,
            Manner::Avoid => 100_000,
        };
        let flags = format!(
            "--json --case {case} --npcs {} --seconds {} --threads {threads} --avoid-within {avoid_within} --starts",
            trial.npcs, trial.seconds
        );
        let result: Value = serde_json::from_str(&output(
            command
                .arg("crowd")
                .arg(&trial.map)
                .args(flags.split(' '))
                .arg(&trial.starts),
        )?)?;
        let time = |name: &str| {
            result[name]
                .as_f64()
                .ok_or(format!("the lab gave no `{name}`"))
        };
        Ok(Measured {
            median: time("tick_ms_p50")?,
            worst: time("tick_ms_max")?,
            moving: result["moving"].as_f64(),
            overlapping: result["overlapping"].as_f64(),
            arrived: result["arrived"].as_f64(),
        })
    }
}
