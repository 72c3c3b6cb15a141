//! The command line.

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::{Parser, Subcommand};

use super::{compare, fairness, output::table, rhythm, run, walk};

/// Headless runs and measurements of the enemy AI.
#[derive(Parser)]
#[command(name = "lab")]
struct Arguments {
    #[command(subcommand)]
    command: Job,
    /// Print one JSON object instead of a table.
    #[arg(long, global = true)]
    json: bool,
}

#[derive(Subcommand)]
enum Job {
    /// Let a bot play a scenario.
    Run(run::Options),
    /// Walk one NPC along each published route of a level.
    Walk(walk::Options),
    /// Play two variants on paired seeds, and give each difference with its 95% interval.
    Compare(compare::Options),
    /// Measure the peaks and lulls that bots get, over many seeds.
    Rhythm(rhythm::Options),
    /// Spawn around wandering players on levels, and check every spawn.
    Fairness(fairness::Options),
}

/// Runs the command that the process was given, and prints its result.
pub fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let result = match arguments.command {
        Job::Run(options) => run::run(&options),
        Job::Compare(options) => compare::compare(&options),
        Job::Rhythm(options) => rhythm::rhythm(&options),
        Job::Fairness(options) => fairness::fairness(&options),
        Job::Walk(options) => walk::walk(&options),
    };
    let printed = result
        .map_err(|fault| fault.to_string())
        .and_then(|result| {
            let text = if arguments.json {
                format!("{result}\n")
            } else {
                table(&result)
            };
            let written = io::stdout().write_all(text.as_bytes());
            written.map_err(|fault| format!("standard output: {fault}"))
        });
    match printed {
        Ok(()) => ExitCode::SUCCESS,
        Err(cause) => {
            _ = writeln!(io::stderr(), "error: {cause}");
            ExitCode::FAILURE
        }
    }
}

/// Parses a length of simulated time.
pub(super) fn seconds(text: &str) -> Result<f32, &'static str> {
    let seconds = text
        .parse()
        .ok()
        .filter(|seconds| (0.0..=1e6).contains(seconds));
    seconds.ok_or("it must be a number from 0 to 1000000")
}
