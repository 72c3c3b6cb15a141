//! The end of a search for targets: rounds of samples ever closer to the best point, and a step after each.

use std::iter::once;

use super::surface::Surface;
use crate::lab::experiments::{
    runner::Halt,
    search::{Optimiser, Point, random_points},
};

/// How far from the best point the first round samples, and the last, as shares of a field's range.
const RADII: [f64; 2] = [0.18, 0.07];

/// The share of the rounds in which fields that act in steps may still move.
const ALL_FREE_SHARE: f64 = 0.15;

/// A field acts in steps if moving it by this share of its range, one way or the other, changes none of so many runs.
const PROBE_DISTANCE: f64 = 0.015;
const PROBE_RUNS: usize = 9;

/// The most of the samples that may go to finding those fields.
const MOST_PROBE_SHARE: f64 = 0.25;

/// What there is to spend.
#[derive(Clone, Copy)]
pub(super) struct Budget {
    pub samples: usize,
    pub runs_per_sample: usize,
}

/// Moves `best` to where the surface meets the targets.
///
/// `play` gives the misses of each point. Its second argument is how many points in a row share their seeds.
///
/// Points come in mirrored pairs. A pair shares its seeds, which takes their luck out of the slopes, and each pair has
/// new ones, which averages it out of the level.
///
/// The surface takes a jump for a steep slope, and would end on its edge, where neither side gives what the surface
/// says. So the fields that act in steps are held after the first rounds, and the others make up the rest.
pub(super) fn refine(
    mut play: impl FnMut(&[Point], usize) -> Result<Vec<Vec<f64>>, Halt>,
    (mut surface, mut best): (Surface, Point),
    budget: Budget,
    seed: u64,
) -> Result<Point, Halt> {
    let per_probe = best.len() * 2 + 1;
    let is_affordable =
        |repeats: &usize| (repeats * per_probe) as f64 <= budget.samples as f64 * MOST_PROBE_SHARE;
    let repeats = Some(PROBE_RUNS.div_ceil(budget.runs_per_sample)).filter(is_affordable);
    let pairs = (budget.samples - repeats.unwrap_or(0) * per_probe) / 2;
    let directions = random_points(pairs, best.len(), seed);
    let rounds = directions.chunks(Optimiser::population(best.len()).div_ceil(2));
    let last = rounds.len().max(2) - 1;
    let mut held = Vec::new();
    for (round, directions) in rounds.enumerate() {
        if let Some(repeats) = repeats
            && round == (last as f64 * ALL_FREE_SHARE) as usize
        {
            held = stepped_fields(&mut play, &best, repeats)?;
        }
        let radius = RADII[0] * (RADII[1] / RADII[0]).powf(round as f64 / last as f64);
        let moved = |direction: &Point, by: f64| {
            let share = |field: usize| match held.contains(&field) {
                true => best[field],
                false => (best[field] + (direction[field] * 2.0 - 1.0) * by).clamp(0.0, 1.0),
            };
            Point::from_iter((0..best.len()).map(share))
        };
        let mirrored = |direction| [radius, -radius].map(|by| moved(direction, by));
        let points = Vec::from_iter(directions.iter().flat_map(mirrored));
        let misses = play(&points, 2)?;
        surface.add(points, misses);
        best = surface.step(&best, radius, &held).unwrap_or(best);
    }
    Ok(best)
}

/// The fields that act in steps near `at`, such as counts, switches, and health that takes a whole number of shots. It
/// gives none if all do, because nothing would be left to move.
fn stepped_fields(
    play: &mut impl FnMut(&[Point], usize) -> Result<Vec<Vec<f64>>, Halt>,
    at: &Point,
    repeats: usize,
) -> Result<Vec<usize>, Halt> {
    let nudged = |field: usize, by: f64| {
        let mut point = at.clone();
        point[field] += by;
        (0.0..=1.0)
            .contains(&point[field])
            .then_some((field, point))
    };
    let both_ways = |field| [PROBE_DISTANCE, -PROBE_DISTANCE].map(|by| nudged(field, by));
    let probes = Vec::from_iter((0..at.len()).flat_map(both_ways).flatten());
    let group = Vec::from_iter(once(at).chain(probes.iter().map(|it| &it.1)).cloned());
    let misses = play(&vec![&group[..]; repeats].concat(), group.len())?;
    let plays_alike = |probe: usize| misses.chunks(group.len()).all(|it| it[0] == it[probe + 1]);
    let flat = (0..probes.len()).filter(|&probe| plays_alike(probe));
    let mut fields = Vec::from_iter(flat.map(|probe| probes[probe].0));
    fields.dedup();
    if fields.len() == at.len() {
        fields.clear();
    }
    Ok(fields)
}

#[cfg(test)]
mod tests {
    use super::*;

    const BUDGET: Budget = Budget {
        samples: 240,
        runs_per_sample: 9,
    };

    /// The point that a search from the middle ends on, and how many samples it played.
    fn refined(miss: impl Fn(&Point) -> f64, fields: usize, seed: u64) -> (Point, usize) {
        let mut samples = 0;
        let play = |points: &[Point], _| {
            samples += points.len();
            Ok(Vec::from_iter(points.iter().map(|it| vec![miss(it)])))
        };
        let start = (Surface::new(0), vec![0.5; fields]);
        (refine(play, start, BUDGET, seed).ok().unwrap(), samples)
    }

    #[test]
    fn a_target_between_the_two_sides_of_a_jump_is_met_by_the_smooth_field() {
        let miss = |it: &Point| ((it[0] * 4.0).floor() - 1.5) * 4.0 + (it[1] - 0.5) * 10.0;
        for seed in 0..10 {
            let (point, samples) = refined(miss, 2, seed);
            assert!(miss(&point).abs() < 0.2, "seed {seed}: {point:?}");
            assert!(samples <= BUDGET.samples);
        }
    }

    #[test]
    fn fields_that_all_act_in_steps_keep_moving() {
        let miss = |it: &Point| (it[0] * 20.0).round() - 17.0;
        assert_eq!(miss(&refined(miss, 1, 0).0), 0.0);
    }
}
