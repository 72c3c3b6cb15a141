//! A perceptron with one hidden layer. It uses only IEEE arithmetic, in a fixed order, so it gives the same bits on
//! every platform.

use serde::{Deserialize, Serialize};

pub(crate) const HIDDEN: usize = 24;

/// Every network has this many outputs, and a question with fewer options ignores the rest.
pub(crate) const OUTPUTS: usize = 8;

/// No sum of weights this small overflows.
const LARGEST_WEIGHT: f32 = 1e6;

/// A row of `HIDDEN` weights for each input and then the biases, and the same from the hidden layer to the outputs.
#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(transparent)]
pub(crate) struct Network(pub Vec<f32>);

/// The activations for one input.
pub(crate) struct Activations {
    #[cfg_attr(not(feature = "lab"), expect(dead_code))]
    pub hidden: [f32; HIDDEN],
    pub outputs: [f32; OUTPUTS],
}

fn layer<const WIDTH: usize>(weights: &[f32], inputs: &[f32]) -> [f32; WIDTH] {
    let mut sums = [0.0; WIDTH];
    let rows = weights.as_chunks::<WIDTH>().0;
    for (row, input) in rows.iter().zip(inputs.iter().chain(&[1.0])) {
        for (sum, weight) in sums.iter_mut().zip(row) {
            *sum += weight * input;
        }
    }
    sums
}

impl Network {
    /// The number of weights in the first layer.
    pub const fn first_layer(inputs: usize) -> usize {
        (inputs + 1) * HIDDEN
    }

    pub const fn size(inputs: usize) -> usize {
        Self::first_layer(inputs) + (HIDDEN + 1) * OUTPUTS
    }

    pub fn run(&self, inputs: &[f32]) -> Activations {
        let (first, second) = self.0.split_at(Self::first_layer(inputs.len()));
        let softsign = |sum: f32| sum / (1.0 + sum.abs());
        let hidden = layer::<HIDDEN>(first, inputs).map(softsign);
        let outputs = layer(second, &hidden);
        Activations { hidden, outputs }
    }

    /// Why it cannot run on this many inputs.
    pub fn fault(&self, inputs: usize) -> Option<String> {
        let (found, wanted) = (self.0.len(), Self::size(inputs));
        if found != wanted {
            return Some(format!("has {found} weights, and needs {wanted}"));
        }
        let is_usable = |weight: f32| weight.abs() <= LARGEST_WEIGHT;
        let bad = self.0.iter().find(|&&weight| !is_usable(weight))?;
        Some(format!(
            "has the weight {bad}; the largest is {LARGEST_WEIGHT}"
        ))
    }
}
