//! The commands that run an experiment file.

use std::{fs, path::PathBuf};

use clap::{Args, value_parser};
use serde_json::json;

use super::{Output, Status, common::Common, print_error};
use crate::lab::{Experiments, Lab, LabError, Report, Testbed, files::keep_apart, output::tagged};

#[derive(Args)]
pub(crate) struct Options {
    /// The experiments' RON file. With none, the ones that the game ships.
    file: Option<PathBuf>,
    /// Run only the test, variant, weapon or comparison of this name. It may be repeated.
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// How many seeds a comparison or an entry of a sequence plays, instead of the file's number.
    #[arg(long, value_parser = value_parser!(u32).range(1..=1_000_000))]
    seeds: Option<u32>,
    /// Write the results and their charts to this HTML file.
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Keep each finished run in this file, and do not play those that are there already.
    #[arg(long, value_name = "FILE")]
    journal: Option<PathBuf>,
    /// Play only share K of N into the journal, for `--merge`. K counts from 1.
    #[arg(long, value_name = "K/N", value_parser = shard, requires = "journal", conflicts_with = "report")]
    shard: Option<(usize, usize)>,
    /// Take runs from the shards' journals. Any that they lack are played here. Give it after the file.
    #[arg(long, value_name = "FILE", num_args = 1..)]
    merge: Vec<PathBuf>,
    #[command(flatten)]
    common: Common,
}

fn shard(text: &str) -> Result<(usize, usize), &'static str> {
    let numbers = text.split_once('/');
    let numbers = numbers.and_then(|(number, of)| number.parse().ok().zip(of.parse().ok()));
    numbers.ok_or("it must be two numbers, such as 2/8")
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Ab,
    Sweep,
    Gauntlet,
    Compare,
    Sequence,
    Calibrate { trials: u32 },
    All,
}

impl Kind {
    fn run<T: Testbed>(
        self,
        lab: &mut Lab<T>,
        file: &Experiments,
        report: Report,
    ) -> Result<Report, LabError> {
        Ok(match self {
            Self::Ab => report.with(&lab.ab(file)?),
            Self::Sweep => report.with(&lab.sweep(file)?),
            Self::Gauntlet => report.with(&lab.gauntlet(file)?),
            Self::Compare => report.with(&lab.compare(file)?),
            Self::Sequence => report.with(&lab.sequence(file)?),
            Self::Calibrate { trials } => report.with(&lab.calibrate(file, trials)?),
            Self::All => {
                let sections = [
                    (Self::Ab, file.ab.len()),
                    (Self::Sweep, file.sweep.variants.len()),
                    (Self::Gauntlet, file.gauntlet.weapons.len()),
                    (Self::Compare, file.compare.len()),
                    (Self::Sequence, file.sequence.len()),
                ];
                let filled = sections.into_iter().filter(|&(_, count)| count > 0);
                let kinds = Vec::from_iter(filled.map(|(kind, _)| kind));
                file.needs(&kinds, "ab`, `sweep`, `gauntlet`, `compare` or `sequence")?;
                // Dry run: a stopped lab reads every file but plays nothing, so errors surface before any run.
                let stopper = std::mem::take(&mut lab.stopper);
                lab.stopper.stop();
                let dry_run = |kind: &Self| kind.run(lab, file, Report::default()).map(drop);
                let read = kinds.iter().try_for_each(dry_run);
                lab.stopper = stopper;
                read?;
                kinds
                    .iter()
                    .try_fold(report, |report, kind| kind.run(lab, file, report))?
            }
        })
    }
}

impl Options {
    pub fn run<T: Testbed>(&self, game: T, kind: Kind) -> Result<Output, LabError> {
        let path = self.file.as_ref();
        let inputs = [&self.file, &self.journal, &self.common.map]
            .into_iter()
            .flatten();
        keep_apart("--report", self.report.as_ref(), inputs.chain(&self.merge))?;
        let mut file = path.map_or_else(Experiments::shipped::<T>, Experiments::load)?;
        if !self.only.is_empty() {
            file = file.only(&self.only)?;
        }
        if let Some(seeds) = self.seeds {
            if matches!(kind, Kind::Ab | Kind::Sweep | Kind::Gauntlet) {
                let cause = "`--seeds` is for `compare`, `calibrate`, `sequence` and `all`";
                return Err(LabError::Refused(cause.to_owned()));
            }
            file = file.with_seeds(seeds);
        }
        let (mut lab, bar) = self.common.lab(game)?;
        if let Some((number, of)) = self.shard {
            lab = lab.shard(number, of)?;
        }
        lab = self.merge.iter().try_fold(lab, Lab::merging)?;
        lab = self.journal.iter().try_fold(lab, Lab::journal)?;
        let report = kind.run(&mut lab, &file, Report::default());
        bar.finish_and_clear();
        let report = report?;
        if let Some((number, of)) = self.shard {
            let interrupted = lab.stopper.is_stopped();
            let mut output =
                Output::from(json!({"shard": number, "shards": of, "interrupted": interrupted}));
            output.status = if interrupted {
                Status::Interrupted
            } else {
                Status::Passed
            };
            return Ok(output);
        }
        let mut output = output(&report, kind);
        if lab.journal.is_used() {
            output.lines += &format!(
                "{} runs were taken from journals.\n",
                lab.journal.recalled()
            );
        }
        // The results are still printed if the report cannot be written.
        if let Some(path) = &self.report
            && let Err(fault) = fs::write(path, report.to_html())
        {
            output.status = print_error(LabError::Io(path.clone(), fault));
        }
        Ok(output)
    }
}

fn output(report: &Report, kind: Kind) -> Output {
    let sections = &report.sections;
    let failures: usize = sections.iter().map(|section| section.failures).sum();
    let interrupted = sections.iter().any(|section| section.interrupted);
    let mut result = json!({
        "passed": failures == 0 && !interrupted,
        "rows": sections.iter().map(|section| section.rows.len()).sum::<usize>(),
        "failures": failures,
        "interrupted": interrupted,
    });
    let rows = sections.iter().flat_map(|section| {
        section
            .rows
            .iter()
            .map(|row| tagged(section.experiment, row))
    });
    let lines = rows.chain([tagged("summary", &result)]).collect();
    for section in sections {
        let name = match kind {
            Kind::All => section.experiment,
            _ => "results",
        };
        result[name] = json!(section.rows);
    }
    let status = match failures {
        _ if interrupted => Status::Interrupted,
        0 => Status::Passed,
        _ => Status::Failed,
    };
    Output {
        result,
        lines,
        status,
    }
}
