//! The difference between two variants that played the same seeds.

use serde::Serialize;

/// The mean difference of paired results, and its 95% interval by Student's t.
#[derive(Serialize, Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Paired {
    /// How many seeds gave a result on both sides.
    pub pairs: usize,
    /// The baseline's mean.
    pub baseline: f64,
    /// The variant's mean.
    pub variant: f64,
    /// The variant's mean less the baseline's.
    pub difference: f64,
    /// The low end of the interval.
    pub low: f64,
    /// The high end.
    pub high: f64,
}

impl Paired {
    /// From each seed's result under the baseline and under the variant. It needs two seeds or more.
    pub fn of(pairs: &[(f64, f64)]) -> Option<Self> {
        let count = Some(pairs.len() as f64).filter(|&count| count >= 2.0)?;
        let baseline = pairs.iter().map(|pair| pair.0).sum::<f64>() / count;
        let variant = pairs.iter().map(|pair| pair.1).sum::<f64>() / count;
        let difference = variant - baseline;
        let squares: f64 = pairs
            .iter()
            .map(|(a, b)| (b - a - difference).powi(2))
            .sum();
        let error = (squares / (count - 1.0) / count).sqrt();
        let margin = distrs::StudentsT::ppf(0.975, count - 1.0) * error;
        Some(Self {
            pairs: pairs.len(),
            baseline,
            variant,
            difference,
            low: difference - margin,
            high: difference + margin,
        })
    }
}
