//! `sequence`: a list of scenarios, each played on its own.

use serde::Serialize;

use super::{
    Experiments,
    results::{Results, errors, mean},
    runner::Lab,
    staged,
};
use crate::lab::{
    LabError, Testbed,
    limits::Count,
    play::{Job, variant::Variant},
};

staged! {
    struct Entry in "standard" {
        seeds: Count = Count(1);
        /// With none, all that the game reports.
        metrics: Vec<String> = Vec::new();
    }
}

impl Entry {
    pub fn name(&self) -> &str {
        self.stage().name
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
    /// Plays each entry on its seeds, each run in a fresh world. A row fails if it is a failed run's.
    pub fn sequence(&self, file: &Experiments) -> Result<Results<SequenceRow>, LabError> {
        file.needs(&file.sequence, "sequence")?;
        let sides = file.sequence.iter().map(|entry| {
            let metrics: Vec<_> = entry.metrics.iter().map(String::as_str).collect();
            self.side(
                file,
                entry.stage(),
                (entry.name(), &Variant::default()),
                &metrics,
            )
        });
        let sides: Vec<_> = sides.collect::<Result<_, _>>()?;
        let jobs = file.sequence.iter().zip(&sides).map(|(entry, side)| {
            let job = |seed| Job {
                side,
                seed,
                charted: seed == self.seed,
            };
            self.seeds(entry.seeds.0).map(job).collect()
        });
        let runs = self.play(&jobs.collect::<Vec<_>>());

        let mut results = Results::new("sequence", &runs);
        for (entry, runs) in file.sequence.iter().zip(&runs) {
            let row = |metric: &str| SequenceRow {
                name: entry.name().to_owned(),
                metric: metric.to_owned(),
                ..Default::default()
            };
            for cause in errors(self.seeds(entry.seeds.0).zip(runs)) {
                results.push(
                    SequenceRow {
                        note: Some(cause),
                        ..row("ERROR")
                    },
                    false,
                );
            }
            let played = || runs.iter().flatten().flatten().map(|run| &run.readings);
            let Some(first) = played().next() else {
                continue;
            };
            let metrics = match &entry.metrics[..] {
                [] => first.metrics().iter().map(|it| it.name.clone()).collect(),
                named => named.to_vec(),
            };
            for metric in metrics {
                let values: Vec<_> = played().filter_map(|it| it.value(&metric).ok()).collect();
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
