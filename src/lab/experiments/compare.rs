//! `compare`: two variants on many paired seeds.

use serde::{Deserialize, Serialize};

use super::{
    Experiments,
    paired::Paired,
    results::{Effect, Figure, Results, errors},
    runner::Lab,
    staged,
};
use crate::lab::{
    Better, LabError, Testbed,
    limits::Count,
    play::{End, Job, Run, Side, variant::Variant},
};

pub(crate) const TOO_FEW: &str = "fewer than two seeds gave a value on both sides";

staged! {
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
        let is_better = gains.iter().all(|&it| it > 0.0);
        let is_worse = gains.iter().all(|&it| it < 0.0);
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
        self.stage().name
    }

    /// The runs are each seed's baseline and then its variant.
    fn row(&self, metric: &str, runs: &[Option<Run>]) -> CompareRow {
        let pairs: Vec<_> = runs
            .chunks(2)
            .filter_map(|it| pair(&it[0], &it[1], metric))
            .collect();
        let paired = Paired::of(&pairs);
        let mut played = runs.iter().flatten().flatten();
        let better = played.find_map(|it| Some(it.readings.metric(metric).ok()?.better));
        let unmet = self.expect.filter(|expected| {
            !paired
                .zip(better)
                .is_some_and(|(paired, better)| expected.is_met(&paired, better))
        });
        CompareRow {
            name: self.name().to_owned(),
            metric: metric.to_owned(),
            pairs: pairs.len(),
            baseline: paired.map(|it| it.baseline),
            variant: paired.map(|it| it.variant),
            difference: paired.map(|it| it.difference),
            low: paired.map(|it| it.low),
            high: paired.map(|it| it.high),
            note: match paired {
                None => Some(TOO_FEW.to_owned()),
                Some(_) => unmet.map(|expected| format!("not as expected: {expected:?}")),
            },
        }
    }
}

impl<T: Testbed> Lab<T> {
    /// Each comparison's baseline and variant.
    pub(crate) fn compared(
        &self,
        file: &Experiments,
    ) -> Result<Vec<[Side<T::Scenario>; 2]>, LabError> {
        file.needs(&file.compare, "compare")?;
        let sides = file.compare.iter().map(|it| {
            if it.metrics.is_empty() || it.seeds.0 < 2 {
                let cause = format!("{:?} needs a metric and at least 2 seeds", it.name());
                return Err(file.refuse(cause));
            }
            let metrics: Vec<_> = it.metrics.iter().map(String::as_str).collect();
            let side = |variant| {
                let side = self.side(file, it.stage(), variant, &metrics)?;
                Ok(Side {
                    end: End::OnceSettled,
                    ..side
                })
            };
            Ok([
                side(("baseline", &it.baseline))?,
                side(("variant", &it.variant))?,
            ])
        });
        sides.collect()
    }

    /// Plays each comparison's two sides on the same seeds, and gives each metric's mean difference
    /// with its 95% interval.
    ///
    /// A row fails if it is a failed run's, if it has no interval, or if the file expects something else of the interval.
    pub fn compare(&self, file: &Experiments) -> Result<Results<CompareRow>, LabError> {
        let sides = self.compared(file)?;
        let jobs = file.compare.iter().zip(&sides).map(|(it, sides)| {
            let both = |seed| {
                sides.each_ref().map(|side| Job {
                    side,
                    seed,
                    charted: seed == self.seed,
                })
            };
            self.seeds(it.seeds.0).flat_map(both).collect()
        });
        let jobs: Vec<Vec<_>> = jobs.collect();
        let runs = self.play(&jobs);

        let mut results = Results::new("compare", &runs);
        for ((comparison, jobs), runs) in file.compare.iter().zip(&jobs).zip(&runs) {
            for cause in errors(jobs.iter().map(|job| job.seed).zip(runs)) {
                let (name, metric) = (comparison.name().to_owned(), "ERROR".to_owned());
                results.push(
                    CompareRow {
                        name,
                        metric,
                        note: Some(cause),
                        ..Default::default()
                    },
                    false,
                );
            }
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
