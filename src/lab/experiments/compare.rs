//! `compare`: two variants on many paired seeds.

use serde::{Deserialize, Serialize};

use super::{
    Experiments, experiment_section,
    paired::Paired,
    results::{Effect, Figure, Results},
    runner::Lab,
};
use crate::lab::{
    Better, LabError, Testbed,
    limits::Count,
    play::{End, Run, Side, variant::Variant},
};

pub(crate) const TOO_FEW_PAIRS: &str = "fewer than two seeds gave a value on both sides";

experiment_section! {
    struct Comparison in "standard" {
        seeds: Count = Count(100);
        metrics: Vec<String> = Vec::new();
        baseline: Variant = Variant::default();
        variant: Variant = Variant::default();
        /// What each metric's interval must show. With `None` anything passes.
        expect: Option<Expectation> = None;
    }
}

#[derive(Deserialize, Clone, Copy, Debug)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Expectation {
    Better,
    Worse,
    NotWorse,
    NoDifference,
}

impl Expectation {
    fn is_met(self, paired: &Paired, better: Better) -> bool {
        let gains = [paired.low, paired.high].map(|end| better.gain(end));
        let is_better = gains.iter().all(|&gain| gain > 0.0);
        let is_worse = gains.iter().all(|&gain| gain < 0.0);
        match self {
            Self::Better => is_better,
            Self::Worse => is_worse,
            Self::NotWorse => !is_worse,
            Self::NoDifference => !is_better && !is_worse,
        }
    }
}

/// One metric of a comparison, or one cause for which its runs failed. The numbers are `None`
/// with fewer than two pairs.
#[derive(Serialize, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CompareRow {
    /// The comparison.
    pub name: String,
    /// What was measured. It is `ERROR` in the row of a failure.
    pub metric: String,
    /// How many seeds gave a value on both sides.
    pub pairs: usize,
    /// The baseline's mean.
    pub baseline: Option<f64>,
    /// The variant's mean.
    pub variant: Option<f64>,
    /// The variant's mean less the baseline's.
    pub difference: Option<f64>,
    /// The low end of its 95% interval.
    pub low: Option<f64>,
    /// The high end.
    pub high: Option<f64>,
    /// Which runs failed and why, or what was expected and not found.
    pub note: Option<String>,
}

/// The values of one metric in two runs, if both have one.
pub(crate) fn pair(
    baseline: &Option<Run>,
    variant: &Option<Run>,
    metric: &str,
) -> Option<(f64, f64)> {
    let value = |run: &Option<Run>| run.as_ref()?.as_ref().ok()?.readings.value(metric).ok();
    value(baseline).zip(value(variant))
}

impl Comparison {
    pub fn name(&self) -> &str {
        self.setup().name
    }

    /// `runs` alternates between baseline and variant, one pair per seed.
    fn row(&self, metric: &str, runs: &[Option<Run>]) -> CompareRow {
        let pairs = runs.chunks(2).map(|runs| pair(&runs[0], &runs[1], metric));
        let pairs = Vec::from_iter(pairs.flatten());
        let paired = Paired::of(&pairs);
        let mut played = runs.iter().flatten().flatten();
        let better = played.find_map(|run| Some(run.readings.metric(metric).ok()?.better));
        let unmet = self.expect.filter(|expected| {
            let found = paired.zip(better);
            !found.is_some_and(|(paired, better)| expected.is_met(&paired, better))
        });
        CompareRow {
            name: self.name().to_owned(),
            metric: metric.to_owned(),
            pairs: pairs.len(),
            baseline: paired.map(|paired| paired.baseline),
            variant: paired.map(|paired| paired.variant),
            difference: paired.map(|paired| paired.difference),
            low: paired.map(|paired| paired.low),
            high: paired.map(|paired| paired.high),
            note: match paired {
                None => Some(TOO_FEW_PAIRS.to_owned()),
                Some(_) => unmet.map(|expected| format!("not as expected: {expected:?}")),
            },
        }
    }
}

impl<T: Testbed> Lab<T> {
    /// Each comparison's baseline and variant.
    pub(crate) fn comparison_sides(
        &self,
        file: &Experiments,
    ) -> Result<Vec<[Side<T::Scenario>; 2]>, LabError> {
        file.needs(&file.compare, "compare")?;
        let sides = file.compare.iter().map(|comparison| {
            if comparison.metrics.is_empty() || comparison.seeds.0 < 2 {
                let cause = format!(
                    "{:?} needs a metric and at least 2 seeds",
                    comparison.name()
                );
                return Err(file.refuse(cause));
            }
            let metrics: Vec<_> = comparison.metrics.iter().map(String::as_str).collect();
            let side = |variant| {
                let mut side = self.side(&file.path, comparison.setup(), variant, &metrics)?;
                side.end = End::OnceSettled;
                Ok(side)
            };
            Ok([
                side(("baseline", &comparison.baseline))?,
                side(("variant", &comparison.variant))?,
            ])
        });
        sides.collect()
    }

    /// Plays each comparison's two sides on the same seeds, and gives each metric's mean difference
    /// with its 95% interval.
    ///
    /// A row fails if it reports a failed run, has no interval, or its interval does not meet the file's `expect`.
    pub fn compare(&self, file: &Experiments) -> Result<Results<CompareRow>, LabError> {
        let sides = self.comparison_sides(file)?;
        let jobs = file.compare.iter().zip(&sides).map(|(comparison, sides)| {
            let both = |seed| {
                sides
                    .each_ref()
                    .map(|side| side.job(seed, seed == self.seed))
            };
            self.seeds(comparison.seeds.0).flat_map(both).collect()
        });
        let jobs: Vec<Vec<_>> = jobs.collect();
        let runs = self.play(&jobs);

        let mut results = Results::new("compare", &runs);
        for ((comparison, jobs), runs) in file.compare.iter().zip(&jobs).zip(&runs) {
            results.push_errors(jobs, runs, |note| CompareRow {
                name: comparison.name().to_owned(),
                metric: "ERROR".to_owned(),
                note,
                ..Default::default()
            });
            if runs.iter().flatten().flatten().next().is_none() {
                continue;
            }
            for metric in &comparison.metrics {
                let row = comparison.row(metric, runs);
                if let Some((value, span)) = row.difference.zip(row.low.zip(row.high)) {
                    let effects = vec![Effect {
                        name: metric.clone(),
                        value,
                        span,
                        target: None,
                    }];
                    let title = format!("{}: difference and 95% interval", row.name);
                    results.figures.push(Figure::Effects { title, effects });
                }
                let passes = row.note.is_none();
                results.push(row, passes);
            }
            results.chart(comparison.name(), runs);
        }
        Ok(results)
    }
}
