//! An experiment's result rows, and the data of its charts.

use serde::Serialize;

use crate::lab::play::{Job, Run, RunOutput, history::History};

/// The rows of one experiment.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Results<R> {
    /// In the order of the file.
    pub rows: Vec<R>,
    /// How many rows should fail a game's CI.
    pub failures: usize,
    /// Whether the lab was stopped, so that rows or seeds are missing.
    pub interrupted: bool,
    pub(crate) experiment: &'static str,
    pub(crate) figures: Vec<Figure>,
}

impl<R: Serialize> Results<R> {
    pub(crate) fn new(experiment: &'static str, runs: &[Vec<Option<Run>>]) -> Self {
        Self {
            rows: Vec::new(),
            failures: 0,
            interrupted: runs.iter().flatten().any(Option::is_none),
            experiment,
            figures: Vec::new(),
        }
    }

    /// Whether it ran to its end and no row failed.
    pub fn passed(&self) -> bool {
        self.failures == 0 && !self.interrupted
    }

    pub(crate) fn push(&mut self, row: R, passes: bool) {
        self.rows.push(row);
        self.failures += usize::from(!passes);
    }

    /// Adds a failing row for each cause of failure. Its note has the first seed with that cause.
    pub(crate) fn push_errors<S>(
        &mut self,
        jobs: &[Job<S>],
        runs: &[Option<Run>],
        row: impl Fn(Option<String>) -> R,
    ) {
        let mut causes: Vec<(&str, u64, usize)> = Vec::new();
        for (job, run) in jobs.iter().zip(runs) {
            if let Some(Err(cause)) = run {
                match causes.iter_mut().find(|(known, ..)| *known == cause) {
                    Some((.., count)) => *count += 1,
                    None => causes.push((cause, job.seed, 1)),
                }
            }
        }
        for (cause, seed, count) in causes {
            let note = match count {
                1 => format!("seed {seed}: {cause}"),
                _ => format!("{count} runs, from seed {seed}: {cause}"),
            };
            self.push(row(Some(note)), false);
        }
    }

    /// Adds intensity charts and maps for the runs that recorded a history.
    pub(crate) fn chart(&mut self, title: &str, runs: &[Option<Run>]) {
        let played = runs.iter().flatten().flatten();
        let histories: Vec<_> = played.filter_map(|run| run.history.clone()).collect();
        if !histories.is_empty() {
            let title = title.to_owned();
            self.figures.push(Figure::Runs { title, histories });
        }
    }
}

/// All of the runs, or the first failure among them. It is `None` if one was not played.
pub(crate) fn all_of(runs: &[Option<Run>]) -> Option<Result<Vec<&RunOutput>, String>> {
    let played = runs
        .iter()
        .map(|run| Some(run.as_ref()?.as_ref().map_err(String::clone)));
    Some(played.collect::<Option<Vec<_>>>()?.into_iter().collect())
}

pub(crate) fn mean(values: &[f64]) -> Option<f64> {
    (!values.is_empty()).then(|| values.iter().sum::<f64>() / values.len() as f64)
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Effect {
    pub name: String,
    pub value: f64,
    pub span: (f64, f64),
    pub target: Option<f64>,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Curve {
    pub name: String,
    pub points: Vec<(f64, f64)>,
}

/// Something for the report to draw.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Figure {
    Effects {
        title: String,
        effects: Vec<Effect>,
    },
    Curves {
        title: String,
        axes: [&'static str; 2],
        curves: Vec<Curve>,
    },
    Runs {
        title: String,
        histories: Vec<History>,
    },
}
