//! The commands that run an experiment file.

use std::{fs, num::NonZeroUsize, path::PathBuf, process};

use clap::{Args, value_parser};
use serde_json::json;

use super::{Output, Status, print_error};
use crate::lab::{
    Experiments, Lab, LabError, Report, Testbed,
    files::read,
    output::{progress, tagged},
};
use crate::sim::RunSeed;
use crate::space::TileGrid;

#[derive(Args)]
pub(crate) struct Options {
    /// The experiments' RON file. With none, the ones that the game ships.
    file: Option<PathBuf>,
    /// Run only the test, variant, weapon or comparison of this name. It may be repeated.
    #[arg(long, value_name = "NAME")]
    only: Vec<String>,
    /// The first seed.
    #[arg(long, default_value_t = RunSeed::default().get())]
    seed: u64,
    /// How many seeds a comparison or an entry of a sequence plays, instead of the file's number.
    #[arg(long, value_parser = value_parser!(u32).range(1..=1_000_000))]
    seeds: Option<u32>,
    /// How many runs to play at once, instead of one on each core. It does not change the results.
    #[arg(long)]
    threads: Option<NonZeroUsize>,
    /// A `.map` level to play on instead of the scenario's own.
    #[arg(long)]
    map: Option<PathBuf>,
    /// Write the results and their charts to this HTML file.
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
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
        let bar = progress(0);
        let shown = bar.clone();
        let mut lab = Lab::new(game).seed(self.seed).on_progress(move |progress| {
            shown.set_length(progress.total as u64);
            shown.set_position(progress.done as u64);
        });
        if let Some(threads) = self.threads {
            lab = lab.threads(threads);
        }
        if let Some(path) = &self.map {
            lab = lab.on_map(read(path, TileGrid::from_map)?);
        }
        let stopper = lab.stopper();
        // This fails only if the game has installed its own Ctrl-C handler, which then stays in charge.
        _ = ctrlc::set_handler(move || {
            if stopper.is_stopped() {
                process::exit(Status::Interrupted as i32);
            }
            stopper.stop();
        });
        let report = kind.run(&mut lab, &file, Report::default());
        bar.finish_and_clear();
        let report = report?;
        let mut output = output(&report, kind);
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
