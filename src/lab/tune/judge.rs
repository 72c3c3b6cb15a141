//! Plays tuning files, and measures how far each is from a wish.

use bevy::prelude::*;

use super::{
    TargetRow,
    fields::{Start, base_file},
    wish::{Target, Wish},
};
use crate::config::tuning::lay_over;
use crate::lab::{
    Lab, LabError, Progress, Testbed,
    experiments::{results::mean, runner::Halt, search::Limit},
    files::refuse,
    play::{
        Job, RunOutput, Series, SharedSetup, Side, catching_panics,
        variant::{Variant, bot_change},
    },
};
use crate::pacing::IntensityCurve;

/// A curve is compared with the mean intensity of each of this many parts of the run.
const CURVE_PARTS: usize = 20;

/// The error of a curve that counts as much as a target's tolerance.
const CURVE_TOLERANCE: f64 = 0.1;

/// The share of a limit's bound that counts as much as a target's tolerance. The search also keeps this far inside.
const LIMIT_TOLERANCE: f64 = 0.05;

/// The miss of a metric that no run had a value for.
const NO_VALUE: f64 = 100.0;

enum Want<'a> {
    Target(&'a Target),
    Curve(&'a IntensityCurve),
    Limit(&'a Limit),
}

impl Want<'_> {
    fn metric(&self) -> Option<&String> {
        match self {
            Self::Target(Target { metric, .. }) | Self::Limit(Limit { metric, .. }) => Some(metric),
            Self::Curve(_) => None,
        }
    }

    fn bot(&self) -> Option<&String> {
        match self {
            Self::Target(Target { bot, .. }) | Self::Limit(Limit { bot, .. }) => bot.as_ref(),
            Self::Curve(_) => None,
        }
    }

    fn value(&self, run: &RunOutput) -> Option<f64> {
        match self {
            Self::Curve(curve) => curve_error(curve, &run.series),
            _ => run.readings.value(self.metric()?).ok(),
        }
    }

    /// How far a mean is from what is wanted, in tolerances. A limit's is negative while it has room to spare.
    fn miss(&self, mean: Option<f64>) -> f64 {
        mean.map_or(NO_VALUE, |mean| match self {
            Self::Target(target) => (mean - target.wanted) / target.tolerance(),
            Self::Curve(_) => mean / CURVE_TOLERANCE,
            Self::Limit(limit) if mean == 0.0 && limit.excess(mean) == 0.0 => 0.0,
            Self::Limit(limit) => limit.excess(mean) / LIMIT_TOLERANCE + 1.0,
        })
    }

    fn loss(&self, mean: Option<f64>) -> f64 {
        match self {
            Self::Limit(_) => self.miss(mean).max(0.0).powi(2),
            _ => self.miss(mean).powi(2),
        }
    }
}

/// The root mean square of the difference between a curve and one run's intensity, part by part.
fn curve_error(curve: &IntensityCurve, intensity: &[f64]) -> Option<f64> {
    let edge = |part: usize| intensity.len() * part / CURVE_PARTS;
    let squares = (0..CURVE_PARTS).filter_map(|part| {
        let wanted = curve.at((part as f32 + 0.5) / CURVE_PARTS as f32)?;
        Some((mean(&intensity[edge(part)..edge(part + 1)])? - f64::from(wanted)).powi(2))
    });
    mean(&Vec::from_iter(squares)).map(f64::sqrt)
}

/// For each thing that is wanted, its value on each seed.
pub(super) struct Measured(Vec<Vec<Option<f64>>>);

impl Measured {
    fn values(&self, want: usize) -> Vec<f64> {
        self.0[want].iter().flatten().copied().collect()
    }

    fn mean(&self, want: usize) -> Option<f64> {
        mean(&self.values(want))
    }

    fn without(&self, seed: usize) -> Self {
        let mut rest = self.0.clone();
        rest.iter_mut().for_each(|values| values[seed] = None);
        Self(rest)
    }

    fn standard_error(&self, want: usize) -> Option<f64> {
        let (values, middle) = (self.values(want), self.mean(want)?);
        let squares = Vec::from_iter(values.iter().map(|value| (value - middle).powi(2)));
        let freedom = Some(values.len() as f64 - 1.0).filter(|&it| it > 0.0)?;
        Some((mean(&squares)? / freedom).sqrt())
    }
}

pub(super) struct Judge<'a, T: Testbed> {
    lab: &'a Lab<T>,
    wish: &'a Wish,
    /// One for each bot.
    sides: Vec<Side<T::Scenario>>,
    /// Each with the index of its side.
    wants: Vec<(Want<'a>, usize)>,
    /// The least and the most mean that any tuning has given for each.
    seen: Vec<(f64, f64)>,
    seeds_used: u64,
    progress: Progress,
}

impl<'a, T: Testbed> Judge<'a, T> {
    pub fn new(lab: &'a Lab<T>, wish: &'a Wish) -> Result<Self, LabError> {
        let targets = wish.targets.iter().map(Want::Target);
        let all = (targets.chain(wish.curve.iter().map(Want::Curve)))
            .chain(wish.limits.iter().map(Want::Limit));
        let (mut bots, mut sides, mut wants) = (Vec::new(), Vec::new(), Vec::new());
        for want in all {
            let bot = want.bot().cloned();
            let index = bots
                .iter()
                .position(|other| *other == bot)
                .unwrap_or(bots.len());
            if index == bots.len() {
                let change = bot.as_deref().map(bot_change).transpose();
                let mut variant = Variant::default();
                (variant.changes).extend(change.map_err(|cause| refuse(&wish.path, cause))?);
                let name = bot.as_ref().unwrap_or(&wish.scenario);
                let setup = SharedSetup {
                    name,
                    scenario: &wish.scenario,
                    both: &wish.both,
                    warm_up: default(),
                    seconds: wish.seconds,
                };
                sides.push(lab.side(&wish.path, setup, (name, &variant), &[])?);
                bots.push(bot);
            }
            match want.metric() {
                Some(metric) => sides[index].metrics.push(metric.clone()),
                None => sides[index].series = Series::Intensity,
            }
            wants.push((want, index));
        }
        Ok(Self {
            lab,
            wish,
            sides,
            seen: vec![(f64::INFINITY, f64::NEG_INFINITY); wants.len()],
            wants,
            seeds_used: 0,
            progress: Progress::of(wish.runs.0 as usize),
        })
    }

    /// The settings that a run has before the search has changed any.
    pub fn start(&self) -> Result<Start, LabError> {
        let job = self.sides[0].job(self.lab.seed, false);
        let refused = |cause: String| refuse(&self.wish.path, cause);
        let mut app = catching_panics(|| job.set_up(&self.lab.game, self.lab.map.as_ref()))
            .map_err(refused)?;
        let (file, world) = (base_file(self.wish)?, app.world_mut());
        lay_over(file.as_bytes(), world).map_err(|fault| refused(fault.to_string()))?;
        Ok(Start {
            tuning: *world.resource(),
            knobs: *world.resource(),
            curve: world.get_resource().cloned().unwrap_or_default(),
        })
    }

    /// The runs that one tuning plays on one seed.
    pub fn runs_per_seed(&self) -> usize {
        self.sides.len()
    }

    pub fn runs(&self) -> usize {
        self.progress.done
    }

    pub fn seed(&self) -> u64 {
        self.lab.seed
    }

    /// Adds to the total that progress is shown against.
    pub fn expect_further_seeds(&mut self, seeds: usize) {
        self.progress.total += seeds * self.runs_per_seed();
    }

    /// Seeds that nothing has played yet.
    pub fn fresh_seeds(&mut self, count: usize) -> Vec<u64> {
        let first = self.lab.seed.wrapping_add(self.seeds_used);
        self.seeds_used += count as u64;
        (0..count as u64).map(|it| first.wrapping_add(it)).collect()
    }

    /// Plays each file on the same seeds.
    pub fn measure(&mut self, files: &[String], seeds: &[u64]) -> Result<Vec<Measured>, Halt> {
        self.measure_each(&Vec::from_iter(files.iter().map(|file| (file, seeds))))
    }

    /// Plays each file on its own seeds, of which all have as many.
    pub fn measure_each(&mut self, files: &[(&String, &[u64])]) -> Result<Vec<Measured>, Halt> {
        let (mut jobs, seeds) = (Vec::new(), files.first().map_or(1, |it| it.1.len()));
        for &(file, seeds) in files {
            for side in &self.sides {
                jobs.extend(seeds.iter().map(|&seed| Job {
                    tuning: Some(file),
                    ..side.job(seed, false)
                }));
            }
        }
        let runs = self.lab.play_whole(&jobs, &mut self.progress)?;
        let measured = runs.chunks(seeds * self.sides.len()).map(|runs| {
            let values = |(want, side): &(Want, usize)| {
                let own = &runs[side * seeds..][..seeds];
                own.iter().map(|run| want.value(run)).collect()
            };
            Measured(self.wants.iter().map(values).collect())
        });
        let measured = Vec::from_iter(measured);
        for (want, (least, most)) in self.seen.iter_mut().enumerate() {
            for mean in measured.iter().filter_map(|it| it.mean(want)) {
                (*least, *most) = (least.min(mean), most.max(mean));
            }
        }
        Ok(measured)
    }

    /// The signed miss of each target, of the curve and of each limit, in that order and in tolerances.
    pub fn misses(&self, measured: &Measured) -> Vec<f64> {
        let wants = self.wants.iter().enumerate();
        Vec::from_iter(wants.map(|(index, (want, _))| want.miss(measured.mean(index))))
    }

    pub fn loss(&self, measured: &Measured) -> f64 {
        let wants = self.wants.iter().enumerate();
        (wants.map(|(index, (want, _))| want.loss(measured.mean(index)))).sum()
    }

    /// How much loss chance alone may put between two tunings that played the same seeds. It is the jackknife's
    /// standard error of the difference, so it is zero if the two played alike.
    pub fn noise_between(&self, a: &Measured, b: &Measured) -> f64 {
        let seeds = a.0.first().map_or(0, Vec::len);
        let without = |seed| self.loss(&a.without(seed)) - self.loss(&b.without(seed));
        let differences = Vec::from_iter((0..seeds).map(without));
        let middle = mean(&differences).unwrap_or(0.0);
        let squares = Vec::from_iter(differences.iter().map(|it| (it - middle).powi(2)));
        (mean(&squares).unwrap_or(0.0) * (seeds as f64 - 1.0)).sqrt()
    }

    pub fn ranges_seen(&self) -> Vec<(f64, f64)> {
        self.seen.clone()
    }

    /// The rows of the targets and the curve, and those of the limits.
    pub fn rows(
        &self,
        (before, after): (&Measured, &Measured),
        tried: &[(f64, f64)],
        at_their_ends: &[String],
    ) -> (Vec<TargetRow>, Vec<TargetRow>) {
        let rows = self.wants.iter().enumerate().map(|(index, (want, _))| {
            let (before, got) = (before.mean(index), after.mean(index));
            let (wanted, (least, most)) = match want {
                Want::Target(it) => (
                    it.wanted,
                    (it.wanted - it.tolerance(), it.wanted + it.tolerance()),
                ),
                Want::Curve(_) => {
                    let most = self
                        .wish
                        .curve_within
                        .or(before.map(|it| it / 2.0))
                        .unwrap_or(0.0);
                    (most, (0.0, most))
                }
                Want::Limit(limit) => {
                    let ((least, most), got) = (limit.span(), got.unwrap_or(0.0));
                    let is_lower_nearer = (got - least).abs() < (got - most).abs();
                    (if is_lower_nearer { least } else { most }, (least, most))
                }
            };
            let (met, error) = (
                got.is_some_and(|it| (least..=most).contains(&it)),
                after.standard_error(index),
            );
            let miss = got.map(|got| (least - got).max(got - most));
            let (lowest, highest) = tried[index];
            let reason = match miss.zip(error) {
                _ if got.is_none() => "no run had a value for it".to_owned(),
                _ if highest < least => {
                    format!("out of reach: no tuning that was tried gave more than {highest:.3}")
                }
                _ if lowest > most => {
                    format!("out of reach: no tuning that was tried gave less than {lowest:.3}")
                }
                Some((miss, error)) if miss < 2.0 * error => {
                    "missed by less than the noise; raise `runs` and `confirm`".to_owned()
                }
                _ if self.wants.len() > 1 => {
                    "some tunings reach it, but none was found that also meets the rest".to_owned()
                }
                _ => {
                    "some tunings reach it on a few seeds, but none was found that does on average"
                        .to_owned()
                }
            };
            let reason = match at_their_ends {
                [] => reason,
                ends => format!("{reason}; the ranges end with {}", ends.join(", ")),
            };
            TargetRow {
                metric: want
                    .metric()
                    .map_or("curve_error", String::as_str)
                    .to_owned(),
                bot: want.bot().cloned(),
                wanted,
                before,
                got,
                error,
                met,
                reason: (!met).then_some(reason),
            }
        });
        let mut targets = Vec::from_iter(rows);
        let limits = targets.split_off(targets.len() - self.wish.limits.len());
        (targets, limits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_curves_error_compares_the_mean_of_each_part() {
        let half = IntensityCurve::new([(0.0, 0.5)]).unwrap();
        assert_eq!(
            curve_error(&half, &[0.0, 1.0].repeat(CURVE_PARTS)),
            Some(0.0)
        );
        assert_eq!(curve_error(&half, &[0.25; CURVE_PARTS]), Some(0.25));
    }
}
