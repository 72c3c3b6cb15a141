//! `calibrate`: estimates a comparison's false-positive rate and its statistical power.

use serde::Serialize;

use super::{
    Experiments,
    compare::{TOO_FEW_PAIRS, pair},
    paired::Paired,
    results::{Results, mean},
    runner::Lab,
};
use crate::lab::{LabError, Testbed};

/// The limit on one comparison's seeds, summed over its trials.
const MOST_SEEDS: u32 = 1_000_000;

/// One metric of a comparison that was repeated, or one cause for which its runs failed.
#[derive(Serialize, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CalibrationRow {
    /// The comparison.
    pub name: String,
    /// What was measured. It is `ERROR` in the row of a failure.
    pub metric: String,
    /// How many trials gave an interval.
    pub trials: usize,
    /// The share of trials in which the baseline differed from itself on other seeds. It should be
    /// about 0.05.
    pub false_alarms: Option<f64>,
    /// The share of trials in which the variant differed from the baseline.
    pub found: Option<f64>,
    /// The baseline's mean over all trials.
    pub baseline: Option<f64>,
    /// The variant's mean minus the baseline's.
    pub difference: Option<f64>,
    /// Which runs failed, and why.
    pub note: Option<String>,
}

impl<T: Testbed> Lab<T> {
    /// Repeats each comparison on fresh seeds, as written and with the baseline against itself on
    /// disjoint seeds. That shows whether its number of seeds is enough, and its intervals valid.
    ///
    /// A row fails if it reports a failed run, or if no trial gave an interval.
    pub fn calibrate(
        &self,
        file: &Experiments,
        trials: u32,
    ) -> Result<Results<CalibrationRow>, LabError> {
        let sides = self.comparison_sides(file)?;
        let mut jobs: Vec<Vec<_>> = Vec::new();
        for (comparison, [baseline, variant]) in file.compare.iter().zip(&sides) {
            let (name, count) = (comparison.name(), comparison.seeds.0.saturating_mul(trials));
            if !(1..=MOST_SEEDS).contains(&count) {
                let cause = format!("the trials of {name:?} must come to 1 to {MOST_SEEDS} seeds");
                return Err(file.refuse(cause));
            }
            let three = |seed: u64| {
                let null = baseline.job(seed.wrapping_add(count.into()), false);
                [baseline.job(seed, false), variant.job(seed, false), null]
            };
            jobs.push(self.seeds(count).flat_map(three).collect());
        }
        let runs = self.play(&jobs);

        let mut results = Results::new("calibrate", &runs);
        for ((comparison, jobs), runs) in file.compare.iter().zip(&jobs).zip(&runs) {
            let row = |metric: &str| CalibrationRow {
                name: comparison.name().to_owned(),
                metric: metric.to_owned(),
                ..Default::default()
            };
            let error = |note| CalibrationRow {
                note,
                ..row("ERROR")
            };
            results.push_errors(jobs, runs, error);
            for metric in &comparison.metrics {
                let against = |other: usize| {
                    let trials = runs.chunks(comparison.seeds.0 as usize * 3);
                    let finished = trials.filter(|runs| runs.iter().all(Option::is_some));
                    Vec::from_iter(finished.filter_map(|runs| {
                        let pairs = runs
                            .chunks(3)
                            .map(|runs| pair(&runs[0], &runs[other], metric));
                        Paired::of(&Vec::from_iter(pairs.flatten()))
                    }))
                };
                let (written, null) = (against(1), against(2));
                let over = |trials: &[Paired], of: fn(&Paired) -> f64| {
                    mean(&trials.iter().map(of).collect::<Vec<_>>())
                };
                let claims = |paired: &Paired| f64::from(paired.low > 0.0 || paired.high < 0.0);
                let row = CalibrationRow {
                    trials: written.len(),
                    false_alarms: over(&null, claims),
                    found: over(&written, claims),
                    baseline: over(&written, |paired| paired.baseline),
                    difference: over(&written, |paired| paired.difference),
                    note: written.is_empty().then(|| TOO_FEW_PAIRS.to_owned()),
                    ..row(metric)
                };
                results.push(row, !written.is_empty());
            }
        }
        Ok(results)
    }
}
