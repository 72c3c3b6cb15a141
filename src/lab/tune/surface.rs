//! A response surface: a local linear model of how the misses depend on the fields, fitted to all runs so far.

use nalgebra::{DMatrix, DVector};

use crate::lab::experiments::search::Point;

/// The widths of the kernels that weigh the samples, in sampling radii. Slopes need distant samples to stand out of the
/// noise, and the level needs near ones, because the true surface is curved.
const SLOPE_WIDTH: f64 = 1.75;
const LEVEL_WIDTH: f64 = 0.85;

/// Misses beyond this many tolerances count by their logarithm, because most metrics are products of the fields.
const LINEAR_UP_TO: f64 = 10.0;

/// The ridge penalty on the slopes, and the Levenberg-Marquardt damping of a step.
const SLOPE_PENALTY: f64 = 0.003;
const STEP_DAMPING: f64 = 4.0;

pub(super) struct Surface {
    points: Vec<Point>,
    misses: Vec<Vec<f64>>,
    /// How many of a point's misses, at their end, are those of limits.
    limits: usize,
}

fn compress(miss: f64) -> f64 {
    (miss / LINEAR_UP_TO).asinh() * LINEAR_UP_TO
}

fn matrix(rows: &[Vec<f64>]) -> DMatrix<f64> {
    DMatrix::from_fn(rows.len(), rows[0].len(), |row, column| rows[row][column])
}

impl Surface {
    pub fn new(limits: usize) -> Self {
        Self {
            points: Vec::new(),
            misses: Vec::new(),
            limits,
        }
    }

    pub fn add(&mut self, points: Vec<Point>, misses: impl IntoIterator<Item = Vec<f64>>) {
        self.points.extend(points);
        self.misses.extend(misses);
    }

    /// The nearest point to `from` at which the model has no misses. No field moves by more than `radius`, and those
    /// that are `held` stay.
    pub fn step(&self, from: &Point, radius: f64, held: &[usize]) -> Option<Point> {
        let (level, mut slopes) = self.fit(from, radius)?;
        for &field in held {
            slopes.column_mut(field).fill(0.0);
        }
        let first_limit = level.len() - self.limits;
        let solve = |slopes: &DMatrix<f64>, rows: &[usize]| {
            let wanted = DMatrix::from_fn(rows.len(), 1, |row, _| -level[rows[row]]);
            ridge(&slopes.select_rows(rows), &wanted, STEP_DAMPING)
        };
        let counting = |after: &DVector<f64>| {
            let counts = |&row: &usize| row < first_limit || after[row] > 0.0;
            Vec::from_iter((0..level.len()).filter(counts))
        };
        // An active set: the limits that the targets' step would break count too, and a field that it would take out
        // of its range stays.
        let free = solve(&slopes, &Vec::from_iter(0..first_limit))?;
        let rows = counting(&(&level + &slopes * free.column(0)));
        let step = solve(&slopes, &rows)?;
        for (field, (&at, &by)) in from.iter().zip(&step).enumerate() {
            if (at <= 0.0 && by < 0.0) || (at >= 1.0 && by > 0.0) {
                slopes.column_mut(field).fill(0.0);
            }
        }
        let step = solve(&slopes, &rows)?;
        let shrink = (radius / step.amax()).min(1.0);
        let moved = |(at, by): (&f64, &f64)| (at + by * shrink).clamp(0.0, 1.0);
        Some(from.iter().zip(&step).map(moved).collect())
    }

    /// The misses at `at`, and their slopes with a row for each miss.
    fn fit(&self, at: &Point, radius: f64) -> Option<(DVector<f64>, DMatrix<f64>)> {
        let (mut offsets, misses) = (matrix(&self.points), matrix(&self.misses));
        for (mut column, &at) in offsets.column_iter_mut().zip(at) {
            column.add_scalar_mut(-at);
        }
        let weights = |width: f64| {
            let variance = at.len() as f64 * (width * radius).powi(2);
            let weight = |row, _| (-offsets.row(row).norm_squared() / variance).exp();
            DVector::from_fn(offsets.nrows(), weight)
        };
        let wide = weights(SLOPE_WIDTH);
        let centred = |rows: &DMatrix<f64>| {
            let means = rows.tr_mul(&wide) / wide.sum();
            rows.map_with_location(|row, column, it| (it - means[column]) * wide[row].sqrt())
        };
        let slopes = ridge(
            &centred(&offsets),
            &centred(&misses.map(compress)),
            SLOPE_PENALTY,
        )?;
        let near = weights(LEVEL_WIDTH);
        let level = (misses - &offsets * &slopes).tr_mul(&near) / near.sum();
        Some((level.map(compress), slopes.transpose()))
    }
}

/// Solves `inputs * x = outputs` by least squares, with a penalty on the size of `x`.
fn ridge(inputs: &DMatrix<f64>, outputs: &DMatrix<f64>, penalty: f64) -> Option<DMatrix<f64>> {
    let damping = DMatrix::identity(inputs.ncols(), inputs.ncols()) * penalty;
    let factors = (inputs.tr_mul(inputs) + damping).cholesky()?;
    Some(factors.solve(&inputs.tr_mul(outputs))).filter(|x| x.iter().all(|it| it.is_finite()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lab::experiments::search::random_points;

    /// The step from `from`, where the target is `x + y = 1.2` and the limit is `x <= most`. The misses are
    /// nearly all under [`LINEAR_UP_TO`], so the model's slopes are the true ones.
    fn step(from: [f64; 2], most: f64) -> Point {
        let (mut surface, points) = (Surface::new(1), random_points(400, 2, 1));
        let misses = |it: &Point| vec![(it[0] + it[1] - 1.2) * 10.0, (it[0] - most) * 10.0];
        surface.add(points.clone(), points.iter().map(misses));
        surface.step(&from.to_vec(), 0.25, &[]).unwrap()
    }

    #[track_caller]
    fn assert_at(point: Point, wanted: [f64; 2]) {
        let is_near = |(got, wanted): (&f64, f64)| (got - wanted).abs() < 0.04;
        assert!(point.iter().zip(wanted).all(is_near), "{point:?}");
    }

    #[test]
    fn a_step_is_the_shortest_that_meets_the_target_and_keeps_the_limit() {
        assert_at(step([0.5, 0.5], 0.9), [0.6, 0.6]);
        assert_at(step([0.5, 0.5], 0.5), [0.5, 0.7]);
    }

    #[test]
    fn a_field_at_the_end_of_its_range_leaves_the_step_to_the_others() {
        assert_at(step([0.05, 1.0], 0.9), [0.2, 1.0]);
    }
}
