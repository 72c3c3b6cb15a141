//! What `tune` and `exploit` share: an optimiser over the unit cube, ranges that map it to settings, and limits on metrics.

use cmaes::{CMAESOptions, DVector};
use serde::Deserialize;

use crate::sim::{RunSeed, StableId, Tick};

/// A point whose coordinates are from 0 to 1.
pub(crate) type Point = Vec<f64>;

/// CMA-ES, which uses only the order of the losses within a generation, and so suits noisy ones.
///
/// The library calls its objective one point at a time. To hand out a whole generation, this runs it again from the
/// start on the losses that it has been told, which takes far less time than one run of a game.
pub(crate) struct Optimiser {
    start: Point,
    spread: f64,
    seed: u64,
    losses: Vec<f64>,
}

/// A point with a coordinate this far from the middle, which is one whole reflection, counts as the worst.
const FURTHEST: f64 = 1.5;

/// The largest loss.
const WORST: f64 = 1e30;

/// Folds a coordinate back into the unit interval, as two mirrors would.
fn reflect(coordinate: f64) -> f64 {
    1.0 - (coordinate.rem_euclid(2.0) - 1.0).abs()
}

impl Optimiser {
    pub fn new(start: Point, spread: f64, seed: u64) -> Self {
        let losses = Vec::new();
        Self {
            start,
            spread,
            seed,
            losses,
        }
    }

    /// The usual size of a generation, and two more against noise.
    pub fn population(dimensions: usize) -> usize {
        6 + (3.0 * (dimensions.max(1) as f64).ln()) as usize
    }

    /// The mean after each generation that it has been told of, and the points of the next.
    fn replay(&self) -> (Vec<Point>, Vec<Point>) {
        let (mut told, mut means, mut next) = (self.losses.iter(), Vec::new(), Vec::new());
        let inside = |point: &DVector<f64>| Point::from_iter(point.iter().copied().map(reflect));
        let objective = |point: &DVector<f64>| {
            let loss = told.next().copied().unwrap_or_else(|| {
                next.push(inside(point));
                0.0
            });
            // Reflections repeat, and a search that reached the next would take them for noise and spread without end.
            match point.add_scalar(-0.5).amax() {
                far if far > FURTHEST => WORST * far,
                _ => loss,
            }
        };
        let population = Self::population(self.start.len());
        let options = CMAESOptions::new(self.start.clone(), self.spread);
        let options = options.population_size(population).seed(self.seed);
        if let Ok(mut state) = options.build(objective) {
            for _ in 0..self.losses.len() / population {
                _ = state.next();
                means.push(inside(state.mean()));
            }
            _ = state.next();
        }
        (means, next)
    }

    /// The points of the next generation.
    pub fn ask(&self) -> Vec<Point> {
        self.replay().1
    }

    /// Takes the loss of each point that `ask` gave.
    pub fn tell(&mut self, losses: impl IntoIterator<Item = f64>) {
        let finite = losses.into_iter().map(|loss| loss.min(WORST));
        self.losses.extend(finite);
    }

    /// Its estimate of the best point: the average of its means over the last quarter of the generations.
    pub fn estimate(&self) -> Point {
        let means = self.replay().0;
        let last = &means[means.len() - means.len().div_ceil(4)..];
        let average = |axis: usize| last.iter().map(|it| it[axis]).sum::<f64>() / last.len() as f64;
        match last {
            [] => self.start.clone(),
            _ => (0..self.start.len()).map(average).collect(),
        }
    }
}

pub(crate) fn random_points(count: usize, dimensions: usize, seed: u64) -> Vec<Point> {
    let mut random = RunSeed::new(seed).stream(StableId::default(), "search", Tick(0));
    let point = |_| Point::from_iter((0..dimensions).map(|_| f64::from(random.unit())));
    (0..count).map(point).collect()
}

/// The values that a setting may take.
#[derive(Deserialize, Clone, Copy, Debug, PartialEq)]
#[serde(try_from = "(f64, f64)")]
pub(crate) struct Range {
    pub low: f64,
    pub high: f64,
}

impl TryFrom<(f64, f64)> for Range {
    type Error = String;

    fn try_from((low, high): (f64, f64)) -> Result<Self, String> {
        match low < high && (high - low).is_finite() {
            true => Ok(Self { low, high }),
            false => Err(format!("{low} to {high} is not a range from less to more")),
        }
    }
}

impl Range {
    pub fn linear(self, share: f64) -> f64 {
        self.low + (self.high - self.low) * share
    }
}

/// Bounds on a metric.
#[derive(Deserialize, Clone, Debug)]
#[serde(deny_unknown_fields)]
pub(crate) struct Limit {
    pub metric: String,
    /// Who plays. With `None` it is the scenario's own bot.
    #[serde(default)]
    pub bot: Option<String>,
    #[serde(default)]
    pub at_least: Option<f64>,
    #[serde(default)]
    pub at_most: Option<f64>,
}

impl Limit {
    /// The least and the most.
    pub fn span(&self) -> (f64, f64) {
        let least = self.at_least.unwrap_or(f64::NEG_INFINITY);
        (least, self.at_most.unwrap_or(f64::INFINITY))
    }

    pub fn fault(&self) -> Option<String> {
        let (metric, (least, most)) = (&self.metric, self.span());
        match least <= most {
            true if least.is_finite() || most.is_finite() => None,
            true => Some(format!(
                "the limit on {metric:?} needs `at_least` or `at_most`"
            )),
            false => Some(format!(
                "{metric:?} cannot be at least {least} and at most {most}"
            )),
        }
    }

    /// How far a value is outside the limit, in shares of the bound. It is negative inside.
    pub fn excess(&self, value: f64) -> f64 {
        let over = |by: f64, bound: f64| by / if bound == 0.0 { 1.0 } else { bound.abs() };
        let under = self.at_least.map(|least| over(least - value, least));
        let above = self.at_most.map(|most| over(value - most, most));
        under.into_iter().chain(above).fold(f64::MIN, f64::max)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_optimiser_finds_a_minimum_that_is_on_the_edge_of_the_cube() {
        let mut optimiser = Optimiser::new(vec![0.9, 0.1], 0.3, 1);
        for _ in 0..60 {
            let points = optimiser.ask();
            assert_eq!(points.len(), Optimiser::population(2));
            optimiser.tell(points.iter().map(|it| (it[0] - 0.3).powi(2) + 1.0 - it[1]));
        }
        let best = optimiser.estimate();
        assert!((best[0] - 0.3).abs() < 0.05 && best[1] > 0.98, "{best:?}");
    }
}
