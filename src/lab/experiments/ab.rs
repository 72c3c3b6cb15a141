//! `ab`: whether a variant triggers, repeats and improves its metric.

use serde::{Deserialize, Serialize};

use super::{
    Experiments, experiment_section,
    results::{Effect, Figure, Results, all_of},
    runner::Lab,
};
use crate::lab::{
    LabError, Testbed, Tier,
    play::{RunOutput, variant::Variant},
    testbed::readings::percent_change,
};

/// The most that two runs of one side may differ by, as a share of their mean.
const MAX_NOISE: f64 = 0.2;
/// Tolerance for `f32` rounding, in percentage points, so that an exact effect is still proven.
const ROUNDING: f64 = 1e-3;

experiment_section! {
    struct AbTest in "standard" {
        variant: String = String::new();
        tier: u32 = 0;
        metric: String = String::new();
        /// The minimum improvement for a `Proven` verdict, in percent.
        min_percent: f64 = 5.0;
        /// The verdicts that pass.
        expect: Vec<Verdict> = vec![Verdict::Proven];
    }
}

impl AbTest {
    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or(&self.variant)
    }
}

/// What an A/B test found. The first of these that applies is given.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum Verdict {
    /// A run failed.
    Error,
    /// The variant's effect never triggered, whatever the metric did.
    Broken,
    /// The two runs of one side differ by more than a fifth of their mean.
    Noisy,
    /// The metric improved by at least the test's minimum.
    Proven,
    /// The metric improved, but by less than the minimum.
    Weak,
    /// The metric did not improve.
    NoEffect,
}

/// One A/B test. Its numbers are `None` if a run failed.
#[derive(Serialize, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct AbRow {
    /// The test's name, which is its variant's unless the file gives another.
    pub name: String,
    /// The test's verdict.
    pub verdict: Verdict,
    /// What was measured.
    pub metric: String,
    /// The mean of the two baseline runs.
    pub baseline: Option<f64>,
    /// The mean of the two variant runs.
    pub variant: Option<f64>,
    /// By how many percent the metric got better. Below zero it got worse.
    pub improvement: Option<f64>,
    /// The minimum improvement for a `Proven` verdict, in percent.
    pub min_percent: f64,
    /// How often the effect triggered, in both variant runs together.
    pub triggers: Option<u32>,
    /// The difference between a side's two runs as a fraction of their mean, for the noisier side.
    pub noise: Option<f64>,
    /// Why a run failed, or that the metric got worse.
    pub note: Option<String>,
}

fn noise(one: f64, other: f64) -> f64 {
    match (one - other).abs() {
        0.0 => 0.0,
        gap => (gap / one.midpoint(other).abs()).min(f64::MAX),
    }
}

impl AbTest {
    fn failed(&self, cause: String) -> AbRow {
        AbRow {
            name: self.name().to_owned(),
            verdict: Verdict::Error,
            metric: self.metric.clone(),
            baseline: None,
            variant: None,
            improvement: None,
            min_percent: self.min_percent,
            triggers: None,
            noise: None,
            note: Some(cause),
        }
    }

    /// `runs` holds the two baseline runs, and then the two variant runs.
    fn judge(&self, runs: &[&RunOutput]) -> Result<AbRow, String> {
        let value = |run: usize| runs[run].readings.value(&self.metric);
        let [base_a, base_b, variant_a, variant_b] = [value(0)?, value(1)?, value(2)?, value(3)?];
        let (baseline, variant) = (base_a.midpoint(base_b), variant_a.midpoint(variant_b));
        let better = runs[0].readings.metric(&self.metric)?.better;
        let improvement = better.gain(percent_change(baseline, variant));
        let triggered = |run: usize| runs[run].readings.triggered(&self.variant);
        let triggers = triggered(2).saturating_add(triggered(3));
        let noise = noise(base_a, base_b).max(noise(variant_a, variant_b));
        let verdict = match improvement {
            _ if triggers == 0 => Verdict::Broken,
            _ if noise > MAX_NOISE => Verdict::Noisy,
            ..=0.0 => Verdict::NoEffect,
            _ if improvement >= self.min_percent - ROUNDING => Verdict::Proven,
            _ => Verdict::Weak,
        };
        Ok(AbRow {
            verdict,
            baseline: Some(baseline),
            variant: Some(variant),
            improvement: Some(improvement),
            triggers: Some(triggers),
            noise: Some(noise),
            note: (improvement < 0.0).then(|| format!("it got {:.1}% worse", -improvement)),
            ..self.failed(String::new())
        })
    }
}

impl<T: Testbed> Lab<T> {
    /// Plays each test's baseline twice and its variant twice, all on one seed.
    ///
    /// A row fails unless its verdict is one that the test expects, which is `PROVEN` by default.
    pub fn ab(&self, file: &Experiments) -> Result<Results<AbRow>, LabError> {
        file.needs(&file.ab, "ab")?;
        let sides = file.ab.iter().map(|test| {
            if test.variant.is_empty()
                || test.metric.is_empty()
                || !(0.0..).contains(&test.min_percent)
            {
                let needs = "a `variant`, a `metric`, and a `min_percent` of 0 or more";
                return Err(file.refuse(format!("the test {:?} needs {needs}", test.name())));
            }
            let side = |variant| self.side(&file.path, test.setup(), variant, &[&test.metric]);
            let variant = Variant::named(&test.variant, Tier(test.tier));
            Ok([
                side(("baseline", &Variant::default()))?,
                side((&test.variant, &variant))?,
            ])
        });
        let sides: Vec<_> = sides.collect::<Result<_, _>>()?;
        let jobs = sides.iter().map(|sides| {
            let jobs = sides
                .iter()
                .flat_map(|side| [side.job(self.seed, true), side.job(self.seed, false)]);
            jobs.collect()
        });
        let runs = self.play(&Vec::from_iter(jobs));

        let mut results = Results::new("ab", &runs);
        for (test, runs) in file.ab.iter().zip(&runs) {
            let Some(played) = all_of(runs) else { continue };
            let row = played.and_then(|played| test.judge(&played));
            let row = row.unwrap_or_else(|cause| test.failed(cause));
            let passes = test.expect.contains(&row.verdict);
            results.push(row, passes);
            results.chart(test.name(), runs);
        }
        let effects = results.rows.iter().filter_map(|row| {
            Some(Effect {
                name: format!("{}: {}", row.name, row.metric),
                value: row.improvement?,
                span: (0.0, row.improvement?),
                target: Some(row.min_percent),
            })
        });
        let title = "Improvement in percent; the bar across is what proves it".to_owned();
        let effects = effects.collect();
        results
            .figures
            .insert(0, Figure::Effects { title, effects });
        Ok(results)
    }
}
