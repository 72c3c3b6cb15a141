//! Spends a wish's runs on the search: CMA-ES and then steps on a response surface, or random search as a baseline.

use std::iter::repeat_n;

use super::{
    fields::Fields,
    judge::{Judge, Measured},
    refine::{Budget, refine},
    surface::Surface,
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

/// The share of the runs that random search keeps for its best points to play again.
const REPLAY_SHARE: f64 = 0.25;

/// The share of the runs that goes to the response surface: with only targets, and with a curve too.
const SURFACE_SHARES: [f64; 2] = [0.75, 0.25];

fn files(fields: &Fields, points: &[Point]) -> Result<Vec<String>, Halt> {
    let files = points.iter().map(|point| fields.file(point, &[]));
    Ok(files.collect::<Result<_, _>>()?)
}

/// Plays the points on fresh seeds, which they share.
fn measure<T: Testbed>(
    (judge, fields): (&mut Judge<T>, &Fields),
    points: &[Point],
    seeds: usize,
) -> Result<Vec<Measured>, Halt> {
    let seeds = judge.fresh_seeds(seeds);
    judge.measure(&files(fields, points)?, &seeds)
}

/// The best point that the wish's runs can find.
pub(super) fn search<T: Testbed>(
    judge: &mut Judge<T>,
    fields: &Fields,
    wish: &Wish,
) -> Result<Point, Halt> {
    let (start, seeds) = (fields.start(), wish.seeds.0 as usize);
    let population = Optimiser::population(start.len());
    let (runs, per_point) = (wish.runs.0 as usize, seeds * judge.runs_per_seed());
    let per_generation = population * per_point;
    if runs < per_generation * 4 {
        let cause = format!(
            "these fields, bots and seeds need at least {} `runs`",
            per_generation * 4
        );
        return Err(refuse(&wish.path, cause).into());
    }
    let kept = match wish.method {
        Method::Random => REPLAY_SHARE,
        _ if wish.targets.is_empty() => 0.0,
        _ => SURFACE_SHARES[usize::from(wish.curve.is_some())],
    };
    let generations = (runs - (runs as f64 * kept) as usize) / per_generation;
    let runs_left = runs - generations * per_generation;
    if wish.method == Method::Random {
        // The best of the first round play again, so that the winner is not only the luckiest.
        let mut points = random_points(generations * population, start.len(), judge.seed());
        let again = runs_left / judge.runs_per_seed() / population;
        for (seeds, survivors) in [(seeds, population), (again, 1)] {
            let measured = measure((judge, fields), &points, seeds.max(1))?;
            let mut ranked = Vec::from_iter(measured.iter().map(|it| judge.loss(it)).zip(points));
            ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
            points = ranked.into_iter().take(survivors).map(|it| it.1).collect();
        }
        return Ok(points.swap_remove(0));
    }

    // A curve's points start on the curve that is wanted, which is near where they end.
    let spread = if wish.curve.is_some() { 0.1 } else { 0.2 };
    let mut optimiser = Optimiser::new(start, spread, judge.seed());
    let mut surface = Surface::new(wish.limits.len());
    for _ in 0..generations {
        let points = optimiser.ask();
        let measured = measure((judge, fields), &points, seeds)?;
        optimiser.tell(measured.iter().map(|it| judge.loss(it)));
        surface.add(points, measured.iter().map(|it| judge.misses(it)));
    }
    if wish.targets.is_empty() {
        return Ok(optimiser.estimate());
    }
    let budget = Budget {
        samples: runs_left / per_point,
        runs_per_sample: per_point,
    };
    let seed = judge.seed();
    let play = |points: &[Point], sharing: usize| {
        let files = files(fields, points)?;
        let fresh = judge.fresh_seeds(points.len() / sharing * seeds);
        let shared = fresh.chunks(seeds).flat_map(|it| repeat_n(it, sharing));
        let measured = judge.measure_each(&Vec::from_iter(files.iter().zip(shared)))?;
        Ok(Vec::from_iter(measured.iter().map(|it| judge.misses(it))))
    };
    refine(play, (surface, optimiser.estimate()), budget, seed)
}
