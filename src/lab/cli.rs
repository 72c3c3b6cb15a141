//! The lab's command line: parses the arguments, runs a command and prints its result.

mod common;
mod experiment;
mod out_file;
mod search;

use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::{Parser, Subcommand};
use serde_json::Value;

use super::{
    LabError, Testbed,
    commands::{campaign, crowd, fairness, navmesh, run, shakedown, stealth, survivors, walk},
    output::table,
};
use experiment::{Kind, Options};

/// Headless runs and measurements of a game and its enemy AI.
#[derive(Parser)]
#[command(name = "lab", after_help = STATUSES)]
struct Arguments {
    #[command(subcommand)]
    command: LabCommand,
    /// Print one JSON object instead of a table.
    #[arg(long, global = true)]
    json: bool,
}

const STATUSES: &str =
    "Exit status: 0 passed, 1 a result failed, 2 a bad argument or file, 130 interrupted.";

#[derive(Subcommand)]
enum LabCommand {
    /// Play one scenario on one seed.
    Run(run::Options),
    /// Check that each variant triggers, repeats and improves its metric.
    Ab(Options),
    /// Find how each variant's effect grows with its tier.
    Sweep(Options),
    /// Measure every weapon at a range of levels.
    Gauntlet(Options),
    /// Play two variants on paired seeds, and give each difference with its 95% interval.
    Compare(Options),
    /// Play a list of scenarios, and give each metric's mean, least and most.
    Sequence(Options),
    /// Run every section that the file has, for one report.
    All(Options),
    /// Repeat each comparison, and count how often it claims an effect that is or is not there.
    Calibrate {
        #[command(flatten)]
        options: Options,
        /// How many times to repeat it.
        #[arg(long, default_value_t = 200)]
        trials: u32,
    },
    /// Find a tuning that meets a wish, and write it as a tuning file.
    Tune(search::TuneOptions),
    /// Train a Commander or a Director, and write it as a policy file.
    Train(search::Options),
    /// Search a bot's settings for a way of playing that beats the AI cheaply.
    Exploit(search::Options),
    /// Walk one NPC along each published route of a level.
    Walk(walk::Options),
    /// Compare the 3D navmesh with Recast and Detour, on generated levels and on `.obj` files.
    Navmesh(navmesh::Options),
    /// Time each tick of a horde on a level.
    Crowd(crowd::Options),
    /// Spawn around wandering players on levels, and check every spawn.
    Fairness(fairness::Options),
    /// Have bot teams travel the campaign on levels, under a referee.
    Campaign(campaign::Options),
    /// Measure how closely a horde keeps to its curve.
    Survivors(survivors::Options),
    /// Check companions, precautions, panic, and what lamps cost.
    Stealth(stealth::Options),
    /// Play seeded random games with bots that cheat, under the watchdog.
    Shakedown(shakedown::Options),
}

#[derive(Clone, Copy)]
enum Status {
    Passed = 0,
    Failed = 1,
    Refused = 2,
    Interrupted = 130,
}

/// What a command prints, and its exit status.
struct Output {
    result: Value,
    /// Tagged lines. They follow the table, or go to standard error beside JSON.
    lines: String,
    status: Status,
}

impl Output {
    fn with_verdict((result, has_passed): (Value, bool)) -> Self {
        let mut output = Self::from(result);
        if !has_passed {
            output.status = Status::Failed;
        }
        output
    }

    fn print(self, as_json: bool) -> Result<Status, LabError> {
        let (result, lines) = (self.result, self.lines);
        let text = if as_json {
            _ = io::stderr().write_all(lines.as_bytes());
            format!("{result}\n")
        } else if lines.is_empty() {
            table(&result)
        } else {
            format!("{}\n{lines}", table(&result))
        };
        let written = io::stdout().write_all(text.as_bytes());
        written.map_err(LabError::io("standard output"))?;
        Ok(self.status)
    }
}

impl From<Value> for Output {
    fn from(result: Value) -> Self {
        Self {
            result,
            lines: String::new(),
            status: Status::Passed,
        }
    }
}

/// Runs the command that the process was given on a game, and prints its result.
///
/// The exit status is 0 if it passed, 1 if a result failed, 2 for a bad argument or file, and 130
/// after Ctrl-C, which keeps the results that were finished.
pub fn main(game: impl Testbed) -> ExitCode {
    let arguments = Arguments::parse();
    let output = match arguments.command {
        LabCommand::Run(options) => run::run(&game, &options).map(Output::from),
        LabCommand::Ab(options) => options.run(game, Kind::Ab),
        LabCommand::Sweep(options) => options.run(game, Kind::Sweep),
        LabCommand::Gauntlet(options) => options.run(game, Kind::Gauntlet),
        LabCommand::Compare(options) => options.run(game, Kind::Compare),
        LabCommand::Sequence(options) => options.run(game, Kind::Sequence),
        LabCommand::All(options) => options.run(game, Kind::All),
        LabCommand::Calibrate { options, trials } => options.run(game, Kind::Calibrate { trials }),
        LabCommand::Tune(options) => options.run(game),
        LabCommand::Train(options) => options.train(game),
        LabCommand::Exploit(options) => options.exploit(game),
        LabCommand::Fairness(options) => fairness::fairness(&options).map(Output::from),
        LabCommand::Campaign(options) => campaign::campaign(&options).map(Output::with_verdict),
        LabCommand::Survivors(options) => survivors::survivors(&options).map(Output::from),
        LabCommand::Stealth(options) => stealth::stealth(&options).map(Output::with_verdict),
        LabCommand::Crowd(options) => crowd::crowd(&options).map(Output::from),
        LabCommand::Navmesh(options) => navmesh::compare(&options).map(Output::with_verdict),
        LabCommand::Shakedown(options) => Ok(Output::with_verdict(shakedown::shakedown(&options))),
        LabCommand::Walk(options) => walk::walk(&options).map(Output::from),
    };
    let status = output.and_then(|output| output.print(arguments.json));
    ExitCode::from(status.unwrap_or_else(print_error) as u8)
}

fn print_error(cause: LabError) -> Status {
    _ = writeln!(io::stderr(), "error: {cause}");
    Status::Refused
}
