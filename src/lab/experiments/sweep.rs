//! `sweep`: how a variant's effect grows with its tier.

use serde::{Deserialize, Serialize};

use super::{
    Experiments, experiment_section,
    results::{Curve, Figure, Results, all_of, mean},
    runner::Lab,
};
use crate::lab::{
    LabError, Testbed, Tier,
    limits::Count,
    play::{RunOutput, variant::Variant},
    testbed::readings::percent_change,
};

const TIERS: [Tier; 4] = [Tier(0), Tier(1), Tier(2), Tier(3)];
/// A change below this many percent counts as zero.
const NEGLIGIBLE: f64 = 0.5;
/// The growth factor reported when tier 0 has no effect, where the true ratio is unbounded.
const FACTOR_FROM_ZERO: f64 = 99.0;

#[derive(Deserialize, Clone, Debug)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Sweep {
    templates: Vec<Template>,
    repeats: Count,
    pub variants: Vec<Swept>,
}

impl Default for Sweep {
    fn default() -> Self {
        Self {
            templates: vec![Template::default()],
            repeats: Count(3),
            variants: Vec::new(),
        }
    }
}

experiment_section! {
    struct Template in "standard" {}
}

#[derive(Deserialize, Clone, Debug)]
#[serde(deny_unknown_fields)]
pub(crate) struct Swept {
    pub variant: String,
    metric: String,
    /// The shapes that pass. If empty, every shape but `Error` passes.
    #[serde(default)]
    expect: Vec<Shape>,
}

/// How an effect grows from tier 0 to tier 3.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Shape {
    /// A run failed.
    #[serde(rename = "ERROR")]
    Error,
    /// The last tier does about what the first does.
    Flat,
    /// The last tier does less than the first.
    Inverted,
    /// It grows, with the middle tiers near the straight line.
    Linear,
    /// It grows from nothing, or with the middle tiers far from the line on either side.
    Exponential,
}

/// Classifies the four tiers' absolute percentage changes. Also returns the ratio of the last to the first.
fn shape([t0, t1, t2, t3]: [f64; 4]) -> (Shape, f64) {
    let is_near_line =
        |at: f64, change: f64| (change - (t0 + (t3 - t0) * at / 3.0)).abs() <= 0.3 * t3;
    match t3 / t0 {
        _ if t0 < NEGLIGIBLE && t3 < NEGLIGIBLE => (Shape::Flat, 1.0),
        _ if t0 < NEGLIGIBLE => (Shape::Exponential, FACTOR_FROM_ZERO),
        factor @ ..0.9 => (Shape::Inverted, factor),
        factor @ ..1.1 => (Shape::Flat, factor),
        factor if is_near_line(1.0, t1) && is_near_line(2.0, t2) => (Shape::Linear, factor),
        factor => (Shape::Exponential, factor),
    }
}

/// One variant in one template. Its numbers are `None` if a run failed.
#[derive(Serialize, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SweepRow {
    /// The variant.
    pub name: String,
    /// The template.
    pub template: String,
    /// How its effect grows.
    pub shape: Shape,
    /// What was measured.
    pub metric: String,
    /// The metric's mean with no variant.
    pub baseline: Option<f64>,
    /// Each tier's percentage change from the baseline. The shape ignores the signs.
    pub changes: Option<[f64; 4]>,
    /// The ratio of tier 3's absolute change to tier 0's.
    pub factor: Option<f64>,
    /// Why a run failed.
    pub note: Option<String>,
}

impl Swept {
    fn row(&self, template: &str, cells: Result<Vec<Vec<&RunOutput>>, String>) -> SweepRow {
        let cell = |runs: &Vec<&RunOutput>| {
            let values = runs.iter().map(|run| run.readings.value(&self.metric));
            Ok(mean(&values.collect::<Result<Vec<_>, String>>()?).unwrap_or_default())
        };
        let means: Result<Vec<f64>, String> =
            cells.and_then(|cells| cells.iter().map(cell).collect());
        let changes =
            |means: &Vec<f64>| [1, 2, 3, 4].map(|cell| percent_change(means[0], means[cell]));
        let changes = means.as_ref().ok().map(changes);
        let judged = changes.map(|changes| shape(changes.map(f64::abs)));
        SweepRow {
            name: self.variant.clone(),
            template: template.to_owned(),
            shape: judged.map_or(Shape::Error, |(shape, _)| shape),
            metric: self.metric.clone(),
            baseline: means.as_ref().ok().map(|means| means[0]),
            changes,
            factor: judged.map(|(_, factor)| factor),
            note: means.err(),
        }
    }
}

impl<T: Testbed> Lab<T> {
    /// Plays each variant at tiers 0 to 3 in each template. A cell is the mean of the repeats, each
    /// on the seed after the last, and a template's baseline is played once for all variants.
    ///
    /// A row fails if a run did, or if the file expects other shapes.
    pub fn sweep(&self, file: &Experiments) -> Result<Results<SweepRow>, LabError> {
        let (templates, variants) = (&file.sweep.templates, &file.sweep.variants);
        file.needs(variants, "sweep")?;
        file.needs(templates, "sweep.templates")?;
        let (mut sides, unchanged) = (Vec::new(), Variant::default());
        for template in templates {
            sides.push(self.side(&file.path, template.setup(), ("baseline", &unchanged), &[])?);
        }
        for Swept { variant: name, .. } in variants {
            for template in templates {
                for tier in TIERS {
                    let variant = Variant::named(name, tier);
                    sides.push(self.side(&file.path, template.setup(), (name, &variant), &[])?);
                }
            }
        }
        let jobs = sides.iter().enumerate().map(|(cell, side)| {
            let job = |seed| side.job(seed, cell < templates.len() && seed == self.seed);
            self.seeds(file.sweep.repeats.0).map(job).collect()
        });
        let runs = self.play(&jobs.collect::<Vec<_>>());

        let mut results = Results::new("sweep", &runs);
        let (baselines, cells) = runs.split_at(templates.len());
        let by_variant = cells.chunks(templates.len() * TIERS.len());
        for (swept, cells) in variants.iter().zip(by_variant) {
            let (mut curves, by_template) = (Vec::new(), cells.chunks(TIERS.len()));
            for ((template, baseline), tiers) in templates.iter().zip(baselines).zip(by_template) {
                let cells = [baseline].into_iter().chain(tiers).map(|runs| all_of(runs));
                let Some(cells) = cells.collect() else {
                    continue;
                };
                let row = swept.row(template.setup().name, cells);
                curves.extend(row.changes.map(|changes| Curve {
                    name: row.template.clone(),
                    points: (0_u8..).map(f64::from).zip(changes).collect(),
                }));
                let is_expected = swept.expect.is_empty() || swept.expect.contains(&row.shape);
                let passes = is_expected && row.shape != Shape::Error;
                results.push(row, passes);
            }
            let title = format!("{}: change in {}", swept.variant, swept.metric);
            results.figures.push(Figure::Curves {
                title,
                axes: ["tier", "percent"],
                curves,
            });
        }
        for (template, runs) in templates.iter().zip(baselines) {
            results.chart(template.setup().name, runs);
        }
        Ok(results)
    }
}
