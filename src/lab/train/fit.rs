//! Fits a network's weights to a loss, with `argmin`'s L-BFGS.

use std::cell::RefCell;

use argmin::core::{CostFunction, Error, Executor, Gradient};
use argmin::solver::{linesearch::MoreThuenteLineSearch, quasinewton::LBFGS};

use crate::trained::network::{HIDDEN, Network, OUTPUTS};

pub(super) type Outputs = [f32; OUTPUTS];

/// A loss over examples, plus a penalty on moving the weights.
pub(super) struct Problem<'a> {
    pub inputs: &'a [&'a [f32]],
    /// Takes an example's number and the network's outputs, and gives the loss and its gradient by the outputs.
    pub loss: &'a dyn Fn(usize, &Outputs) -> (f32, Outputs),
    pub start: &'a Network,
    /// The penalty is half of this times the squared distance from `start`.
    pub stiffness: f64,
}

#[derive(Clone, Default)]
struct Evaluation {
    weights: Vec<f64>,
    cost: f64,
    gradient: Vec<f64>,
}

fn network_of(weights: &[f64]) -> Network {
    Network(weights.iter().map(|&weight| weight as f32).collect())
}

fn add_outer_product<const WIDTH: usize>(sums: &mut [f32], inputs: &[f32], errors: &[f32; WIDTH]) {
    let rows = sums.as_chunks_mut::<WIDTH>().0;
    for (row, input) in rows.iter_mut().zip(inputs.iter().chain(&[1.0])) {
        for (sum, error) in row.iter_mut().zip(errors) {
            *sum += input * error;
        }
    }
}

impl Problem<'_> {
    /// The mean loss and its gradient, by backpropagation.
    fn evaluate(&self, weights: &[f64]) -> Evaluation {
        let (network, mut sums, mut cost) = (network_of(weights), vec![0.0; weights.len()], 0.0);
        for (number, inputs) in self.inputs.iter().enumerate() {
            let (run, split) = (network.run(inputs), Network::first_layer(inputs.len()));
            let (loss, errors) = (self.loss)(number, &run.outputs);
            cost += f64::from(loss);
            let outgoing = network.0[split..].as_chunks::<OUTPUTS>().0;
            let hidden_errors: [f32; HIDDEN] = std::array::from_fn(|unit| {
                let error: f32 = outgoing[unit].iter().zip(&errors).map(|(a, b)| a * b).sum();
                // The derivative of softsign, from its value.
                let root = 1.0 - run.hidden[unit].abs();
                error * (root * root)
            });
            let (first, second) = sums.split_at_mut(split);
            add_outer_product(first, inputs, &hidden_errors);
            add_outer_product(second, &run.hidden, &errors);
        }
        let count = self.inputs.len().max(1) as f64;
        let moves = weights
            .iter()
            .zip(&self.start.0)
            .map(|(now, &was)| now - f64::from(was));
        let slopes = sums.iter().zip(moves.clone());
        Evaluation {
            weights: weights.to_vec(),
            cost: cost / count + 0.5 * self.stiffness * moves.map(|by| by * by).sum::<f64>(),
            gradient: slopes
                .map(|(&sum, by)| f64::from(sum) / count + self.stiffness * by)
                .collect(),
        }
    }

    /// The best weights that this many iterations find.
    pub fn solve(&self, iterations: u64) -> Network {
        let start = Vec::from_iter(self.start.0.iter().map(|&weight| f64::from(weight)));
        let first = self.evaluate(&start);
        let cached = Cached {
            problem: self,
            last: RefCell::new(first.clone()),
            best: RefCell::new(first),
        };
        let solver = LBFGS::new(MoreThuenteLineSearch::new(), 8);
        let executor = Executor::new(&cached, solver).ctrlc(false).timer(false);
        // A line search fails once rounding hides the slope. The best weights so far are then as good as any.
        _ = executor
            .configure(|state| state.param(start).max_iters(iterations))
            .run();
        network_of(&cached.best.into_inner().weights)
    }
}

/// The solver asks for the cost and the gradient apart, and one pass gives both.
struct Cached<'a> {
    problem: &'a Problem<'a>,
    last: RefCell<Evaluation>,
    best: RefCell<Evaluation>,
}

impl Cached<'_> {
    fn at(&self, weights: &[f64]) -> Result<Evaluation, Error> {
        if self.last.borrow().weights != weights {
            let new = self.problem.evaluate(weights);
            if !new.cost.is_finite() {
                return Err(Error::msg("the loss is not finite"));
            }
            if new.cost < self.best.borrow().cost {
                self.best.replace(new.clone());
            }
            self.last.replace(new);
        }
        Ok(self.last.borrow().clone())
    }
}

impl CostFunction for &Cached<'_> {
    type Param = Vec<f64>;
    type Output = f64;

    fn cost(&self, weights: &Vec<f64>) -> Result<f64, Error> {
        Ok(self.at(weights)?.cost)
    }
}

impl Gradient for &Cached<'_> {
    type Param = Vec<f64>;
    type Gradient = Vec<f64>;

    fn gradient(&self, weights: &Vec<f64>) -> Result<Vec<f64>, Error> {
        Ok(self.at(weights)?.gradient)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_gradient_is_the_slope_of_the_cost() {
        let start = Network(Vec::from_iter(
            (0..Network::size(2)).map(|it| (it % 7) as f32 * 0.1 - 0.3),
        ));
        let problem = Problem {
            inputs: &[&[0.5, -1.0], &[2.0, 0.25]],
            loss: &|_, outputs| (outputs.iter().map(|it| it * it / 2.0).sum(), *outputs),
            start: &start,
            stiffness: 0.5,
        };
        let weights = Vec::from_iter(start.0.iter().map(|&it| f64::from(it) + 0.04));
        let gradient = problem.evaluate(&weights).gradient;
        for index in (0..weights.len()).step_by(17) {
            let [below, above] = [-1e-3, 1e-3].map(|by| {
                let mut moved = weights.clone();
                moved[index] += by;
                problem.evaluate(&moved).cost
            });
            let slope = (above - below) / 2e-3;
            assert!(
                (slope - gradient[index]).abs() < 2e-3,
                "{index}: {slope} {}",
                gradient[index]
            );
        }
    }
}
