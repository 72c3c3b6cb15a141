//! Spends a wish's runs on the search: CMA-ES and then steps on a response surface, or random search as a baseline.

use super::{
    fields::Fields,
    judge::{Judge, Measured},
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
const SURFACE_SHARES: [f64; 2] = [0.7, 0.25];

/// How far from the best point the first round on the surface samples, and the last, as shares of a field's range.
const RADII: [f64; 2] = [0.15, 0.05];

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
    match wish.targets.is_empty() {
        true => Ok(optimiser.estimate()),
        false => {
            let pairs = runs_left / per_point / 2;
            refine(
                (judge, fields),
                surface,
                optimiser.estimate(),
                (pairs, seeds),
            )
        }
    }
}

/// Samples ever closer round the best point, and after each round moves it to where the surface meets the targets.
///
/// Points come in mirrored pairs. A pair shares its seeds, which takes their luck out of the slopes, and each pair has
/// new ones, which averages it out of the level.
fn refine<T: Testbed>(
    (judge, fields): (&mut Judge<T>, &Fields),
    mut surface: Surface,
    mut best: Point,
    (pairs, seeds): (usize, usize),
) -> Result<Point, Halt> {
    let directions = random_points(pairs, best.len(), judge.seed());
    let rounds = directions.chunks(Optimiser::population(best.len()).div_ceil(2));
    let last = rounds.len().max(2) - 1;
    for (round, directions) in rounds.enumerate() {
        let radius = RADII[0] * (RADII[1] / RADII[0]).powf(round as f64 / last as f64);
        let moved = |direction: &Point, by: f64| {
            let steps = direction.iter().map(|share| (share * 2.0 - 1.0) * by);
            Point::from_iter((best.iter().zip(steps)).map(|(at, step)| (at + step).clamp(0.0, 1.0)))
        };
        let mirrored = |direction| [radius, -radius].map(|by| moved(direction, by));
        let points = Vec::from_iter(directions.iter().flat_map(mirrored));
        let (files, fresh) = (
            files(fields, &points)?,
            judge.fresh_seeds(directions.len() * seeds),
        );
        let shared = fresh.chunks(seeds).flat_map(|seeds| [seeds; 2]);
        let measured = judge.measure_each(&Vec::from_iter(files.iter().zip(shared)))?;
        surface.add(points, measured.iter().map(|it| judge.misses(it)));
        best = surface.step(&best, radius).unwrap_or(best);
    }
    Ok(best)
}
