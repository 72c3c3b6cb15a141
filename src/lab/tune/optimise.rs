//! Spends a wish's runs on the search: CMA-ES and then Gauss-Newton steps, or random search as a baseline.

use nalgebra::DMatrix;

use super::{
    fields::Fields,
    judge::{Judge, Measured},
    wish::{Method, Wish},
};
use crate::lab::{
    Testbed,
    experiments::{
        runner::Halt,
        search::{Optimiser, Point, random_points},
    },
    files::refuse,
};

/// The share of the runs that is kept for the end, when a few points play many seeds.
const FINISHING_SHARE: f64 = 0.25;

const NEWTON_STEPS: usize = 3;

/// The most that one of those moves a field, as a share of its range.
const LONGEST_STEP: f64 = 0.15;

/// Plays the points on fresh seeds, which they share.
fn measure<T: Testbed>(
    (judge, fields): (&mut Judge<T>, &Fields),
    points: &[Point],
    seeds: usize,
) -> Result<Vec<Measured>, Halt> {
    let files = points.iter().map(|point| fields.file(point, &[]));
    let (files, seeds) = (
        files.collect::<Result<Vec<_>, _>>()?,
        judge.fresh_seeds(seeds),
    );
    judge.measure(&files, &seeds)
}

/// The best point that the wish's runs can find.
pub(super) fn search<T: Testbed>(
    judge: &mut Judge<T>,
    fields: &Fields,
    wish: &Wish,
) -> Result<Point, Halt> {
    let (start, seeds) = (fields.start(), wish.seeds.0 as usize);
    let population = Optimiser::population(start.len());
    let (runs, per_generation) = (
        wish.runs.0 as usize,
        population * seeds * judge.runs_per_seed(),
    );
    if runs < per_generation * 4 {
        let cause = format!(
            "these fields, bots and seeds need at least {} `runs`",
            per_generation * 4
        );
        return Err(refuse(&wish.path, cause).into());
    }
    let has_finish = wish.method == Method::Random || !wish.targets.is_empty();
    let kept = if has_finish {
        (runs as f64 * FINISHING_SHARE) as usize
    } else {
        0
    };
    let generations = (runs - kept) / per_generation;
    let seeds_left = (runs - generations * per_generation) / judge.runs_per_seed();
    if wish.method == Method::Random {
        // The best of the first round play again, so that the winner is not only the luckiest.
        let mut points = random_points(generations * population, start.len(), judge.seed());
        for (seeds, survivors) in [(seeds, population), (seeds_left / population, 1)] {
            let measured = measure((judge, fields), &points, seeds.max(1))?;
            let mut ranked = Vec::from_iter(measured.iter().map(|it| judge.loss(it)).zip(points));
            ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
            points = ranked.into_iter().take(survivors).map(|it| it.1).collect();
        }
        return Ok(points.swap_remove(0));
    }

    // A curve's points start on the curve that is wanted, which is near where they end.
    let spread = if wish.curve.is_some() { 0.1 } else { 0.2 };
    let (mut optimiser, mut slopes) = (
        Optimiser::new(start, spread, judge.seed()),
        Slopes::default(),
    );
    for generation in 0..generations {
        let points = optimiser.ask();
        let measured = measure((judge, fields), &points, seeds)?;
        optimiser.tell(measured.iter().map(|it| judge.loss(it)));
        if generation >= generations / 3 {
            slopes.add(
                points,
                measured.iter().map(|it| judge.target_misses(it)).collect(),
            );
        }
    }
    let mut best = optimiser.estimate();
    // CMA-ES ends near the targets, but off by the luck of its last few seeds. Many seeds on one point measure that.
    for step in (0..NEWTON_STEPS).filter(|_| has_finish) {
        let measured = measure(
            (judge, fields),
            &[best.clone()],
            (seeds_left / NEWTON_STEPS).max(1),
        )?;
        // The later steps are shorter, which averages out the noise of the measurements.
        let gain = 2.0 / (step as f64 + 2.0);
        let moves = slopes.step_to_cancel(&judge.target_misses(&measured[0]));
        for (share, by) in best.iter_mut().zip(moves.unwrap_or_default()) {
            *share = (*share + by * gain).clamp(0.0, 1.0);
        }
    }
    Ok(best)
}

/// A linear model of how the targets' misses depend on the fields.
#[derive(Default)]
struct Slopes {
    points: Vec<Point>,
    misses: Vec<Vec<f64>>,
}

impl Slopes {
    /// Adds a generation, less its means. Its points shared their seeds, so that takes the seeds' luck out.
    fn add(&mut self, points: Vec<Point>, misses: Vec<Vec<f64>>) {
        for (rows, all) in [(points, &mut self.points), (misses, &mut self.misses)] {
            let mean =
                |axis: usize| rows.iter().map(|row| row[axis]).sum::<f64>() / rows.len() as f64;
            let centred =
                |row: &Vec<f64>| (0..row.len()).map(|axis| row[axis] - mean(axis)).collect();
            all.extend(rows.iter().map(centred));
        }
    }

    /// The shortest move that the model says would take the misses away.
    fn step_to_cancel(&self, misses: &[f64]) -> Option<Vec<f64>> {
        let matrix = |rows: &[Vec<f64>]| {
            DMatrix::from_fn(rows.len(), rows[0].len(), |row, axis| rows[row][axis])
        };
        let jacobian = ridge(&matrix(&self.points), &matrix(&self.misses), 0.01)?.transpose();
        let wanted = -DMatrix::from_column_slice(misses.len(), 1, misses);
        let step = ridge(&jacobian, &wanted, 4.0)?;
        let shrink = (LONGEST_STEP / step.amax()).min(1.0);
        Some(step.iter().map(|by| by * shrink).collect())
    }
}

/// Solves `inputs * x = outputs` by least squares, with a penalty on the size of `x`.
fn ridge(inputs: &DMatrix<f64>, outputs: &DMatrix<f64>, penalty: f64) -> Option<DMatrix<f64>> {
    let damping = DMatrix::identity(inputs.ncols(), inputs.ncols()) * penalty;
    Some(
        (inputs.tr_mul(inputs) + damping)
            .cholesky()?
            .solve(&inputs.tr_mul(outputs)),
    )
}
