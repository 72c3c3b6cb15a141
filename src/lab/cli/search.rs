//! The commands that search: `tune`, `train` and `exploit`.

use std::{
    fs,
    path::{Path, PathBuf},
};

use clap::{Args, value_parser};
use serde_json::json;

use super::{Output, Status, common::Common, out_file::OutFile};
use crate::lab::{
    Course, ExploitRow, Hunts, Lab, LabError, Testbed, Wish, files::keep_apart, limits::Count,
    play::policy, tune::Method,
};

#[derive(Args)]
pub(crate) struct Options {
    /// The RON file. With none, the one that the game ships.
    file: Option<PathBuf>,
    /// Where the result goes. The defaults are `tuned.ron`, `trained.policy.ron` and `exploits.json`.
    #[arg(long, value_name = "FILE")]
    out: Option<PathBuf>,
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
pub(crate) struct TuneOptions {
    #[command(flatten)]
    options: Options,
    /// The scenario to play, instead of the wish's.
    #[arg(long, value_name = "NAME")]
    scenario: Option<String>,
    /// How many runs the search may play, instead of the wish's number.
    #[arg(long, value_parser = value_parser!(u32).range(1..=1_000_000))]
    runs: Option<u32>,
    /// Use random search, as a baseline.
    #[arg(long)]
    random: bool,
}

fn output(
    result: impl serde::Serialize,
    (passed, interrupted): (bool, bool),
    lines: String,
) -> Output {
    let (status, result) = match passed {
        _ if interrupted => (
            Status::Interrupted,
            json!({"passed": false, "interrupted": true}),
        ),
        true => (Status::Passed, json!(result)),
        false => (Status::Failed, json!(result)),
    };
    Output {
        result,
        lines,
        status,
    }
}

impl Options {
    fn out(&self, default: &str) -> Result<OutFile, LabError> {
        let path = self.out.clone().unwrap_or_else(|| default.into());
        keep_apart(
            "--out",
            Some(&path),
            self.file.iter().chain(&self.common.map),
        )?;
        OutFile::new(&path)
    }

    /// Runs a search with a journal beside its result, so that the same command resumes it. `search` also returns
    /// whether it was interrupted, and the journal is kept only then.
    fn resuming<T: Testbed, R>(
        &self,
        (game, out): (T, &OutFile),
        search: impl FnOnce(&Lab<T>) -> Result<(R, bool), LabError>,
    ) -> Result<(R, Option<String>), LabError> {
        let journal = (!out.is_device()).then(|| out.0.with_added_extension("journal"));
        let (mut lab, bar) = self.common.lab(game)?;
        let is_new = journal.as_ref().is_some_and(|path| !path.exists());
        if let Some(path) = &journal {
            lab = lab.journal(path)?;
        }
        let found = search(&lab);
        bar.finish_and_clear();
        drop(lab);
        let is_spent = found
            .as_ref()
            .map_or(is_new, |&(_, is_interrupted)| !is_interrupted);
        if let Some(path) = journal.filter(|_| is_spent) {
            fs::remove_file(&path).map_err(LabError::io(&path))?;
        }
        let (found, is_interrupted) = found?;
        let advice = "Stopped. The same command goes on from here.\n";
        Ok((found, is_interrupted.then(|| advice.to_owned())))
    }

    pub fn train<T: Testbed>(&self, game: T) -> Result<Output, LabError> {
        let course = self
            .file
            .as_ref()
            .map_or_else(Course::shipped::<T>, Course::load)?;
        let (out, (lab, bar)) = (self.out("trained.policy.ron")?, self.common.lab(game)?);
        let trained = lab.train(&course);
        bar.finish_and_clear();
        let trained = trained?;
        // It must not replace a policy that has passed.
        let out = match !trained.passed && out.has_contents() {
            true => out.sibling("unproven"),
            false => out,
        };
        let written = trained.policy.as_ref().map(|it| out.write(&it.to_ron()));
        let mut lines = written.transpose()?.unwrap_or_default();
        if !trained.passed && !trained.interrupted {
            lines += "It has not been shown to beat the heuristic.\n";
        }
        if !out.is_device() && !out.0.to_string_lossy().ends_with(policy::EXTENSION) {
            lines += "As an asset or a variant, its name must end in `.policy.ron`.\n";
        }
        Ok(output(
            &trained,
            (trained.passed, trained.interrupted),
            lines,
        ))
    }

    pub fn exploit<T: Testbed>(&self, game: T) -> Result<Output, LabError> {
        let hunts = self
            .file
            .as_ref()
            .map_or_else(Hunts::shipped::<T>, Hunts::load)?;
        let out = self.out("exploits.json")?;
        let search = |lab: &Lab<T>| lab.exploit(&hunts).map(|it| (it.clone(), it.interrupted));
        let (found, stopped) = self.resuming((game, &out), search)?;
        let exploits = found.results.iter().filter(|row| row.found);
        let mut lines = String::from_iter(exploits.map(|row| self.replay(row)));
        lines += &stopped.map_or_else(|| out.write(&format!("{:#}\n", json!(found))), Ok)?;
        Ok(output(&found, (found.passed, found.interrupted), lines))
    }

    /// The arguments that play an exploit again, quoted for a POSIX shell.
    fn replay(&self, row: &ExploitRow) -> String {
        let quoted = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
        let mut line = format!(
            "run {} --seed {} --seconds {}",
            quoted(&row.scenario),
            row.seed,
            row.seconds
        );
        line.extend(
            row.set
                .iter()
                .map(|change| format!(" --set {}", quoted(change))),
        );
        line.extend(
            self.common
                .map
                .iter()
                .map(|map| format!(" --map {}", quoted(&map.to_string_lossy()))),
        );
        line.extend(
            row.policy
                .iter()
                .map(|path| format!(" --policy {}", quoted(path))),
        );
        format!("To replay {:?}: {line}\n", row.name)
    }
}

impl TuneOptions {
    pub fn run<T: Testbed>(&self, game: T) -> Result<Output, LabError> {
        let options = &self.options;
        let mut wish = options
            .file
            .as_ref()
            .map_or_else(Wish::shipped::<T>, Wish::load)?;
        if let Some(name) = &self.scenario {
            // A file is looked for in the working folder, and not beside the wish.
            let file = Path::new(name)
                .canonicalize()
                .ok()
                .filter(|path| path.is_file());
            wish.scenario = file.map_or_else(|| name.clone(), |path| path.display().to_string());
        }
        wish.runs = self.runs.map_or(wish.runs, Count);
        wish.method = if self.random {
            Method::Random
        } else {
            wish.method
        };
        let out = options.out("tuned.ron")?;
        let search = |lab: &Lab<T>| lab.tune(&wish).map(|it| (it.clone(), it.interrupted));
        let (tuned, stopped) = options.resuming((game, &out), search)?;
        let lines = match stopped {
            Some(advice) => advice,
            None if tuned.passed => out.write(&tuned.file)?,
            None => {
                let written = out.sibling("nearest").write(&tuned.file)?;
                format!("The wish is not met. {written}")
            }
        };
        Ok(output(&tuned, (tuned.passed, tuned.interrupted), lines))
    }
}
