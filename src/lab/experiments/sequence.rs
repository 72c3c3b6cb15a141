//! `sequence`: a list of scenarios, each played on its own.

use serde::Serialize;

use super::{
    Experiments, experiment_section,
    results::{Results, mean},
    runner::Lab,
};
use crate::lab::{LabError, Testbed, limits::Count, play::variant::Variant};

experiment_section! {
    struct Entry in "standard" {
        seeds: Count = Count(1);
        /// The metrics to report. If empty, all of the game's metrics.
        metrics: Vec<String> = Vec::new();
    }
}

impl Entry {
    pub fn name(&self) -> &str {
        self.setup().name
    }
}

/// One metric of one entry, or one cause for which its runs failed.
#[derive(Serialize, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SequenceRow {
    /// The entry's name, which is its scenario's unless the file gives another.
    pub name: String,
    /// What was measured. It is `ERROR` in the row of a failure.
    pub metric: String,
    /// How many seeds gave a value.
    pub runs: usize,
    /// Their mean.
    pub mean: Option<f64>,
    /// The least of them.
    pub least: Option<f64>,
    /// The greatest.
    pub most: Option<f64>,
    /// Which runs failed, and why.
    pub note: Option<String>,
}

impl<T: Testbed> Lab<T> {
    /// Plays each entry on its seeds, each run in a fresh world. Only rows that report a failed run fail.
    pub fn sequence(&self, file: &Experiments) -> Result<Results<SequenceRow>, LabError> {
        file.needs(&file.sequence, "sequence")?;
        let sides = file.sequence.iter().map(|entry| {
            let metrics: Vec<_> = entry.metrics.iter().map(String::as_str).collect();
            let unchanged = Variant::default();
            self.side(
                &file.path,
                entry.setup(),
                (entry.name(), &unchanged),
                &metrics,
            )
        });
        let sides: Vec<_> = sides.collect::<Result<_, _>>()?;
        let jobs = file.sequence.iter().zip(&sides).map(|(entry, side)| {
            let job = |seed| side.job(seed, seed == self.seed);
            self.seeds(entry.seeds.0).map(job).collect()
        });
        let jobs: Vec<Vec<_>> = jobs.collect();
        let runs = self.play(&jobs);

        let mut results = Results::new("sequence", &runs);
        for ((entry, jobs), runs) in file.sequence.iter().zip(&jobs).zip(&runs) {
            let row = |metric: &str| SequenceRow {
                name: entry.name().to_owned(),
                metric: metric.to_owned(),
                ..Default::default()
            };
            let error = |note| SequenceRow {
                note,
                ..row("ERROR")
            };
            results.push_errors(jobs, runs, error);
            let played = || runs.iter().flatten().flatten().map(|run| &run.readings);
            let Some(first) = played().next() else {
                continue;
            };
            let metrics = match &entry.metrics[..] {
                [] => Vec::from_iter(first.metrics().iter().map(|metric| metric.name.clone())),
                named => named.to_vec(),
            };
            for metric in metrics {
                let values = Vec::from_iter(played().filter_map(|run| run.value(&metric).ok()));
                let row = SequenceRow {
                    runs: values.len(),
                    mean: mean(&values),
                    least: values.iter().copied().reduce(f64::min),
                    most: values.iter().copied().reduce(f64::max),
                    ..row(&metric)
                };
                results.push(row, true);
            }
            results.chart(entry.name(), runs);
        }
        Ok(results)
    }
}
