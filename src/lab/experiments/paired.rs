//! Paired t-interval: the difference between two variants that played the same seeds.

/// The mean difference of paired results, and its 95% interval by Student's t.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Paired {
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
    /// Takes one `(baseline, variant)` result per seed. Returns `None` with fewer than two seeds.
    pub fn of(pairs: &[(f64, f64)]) -> Option<Self> {
        let count = Some(pairs.len() as f64).filter(|&count| count >= 2.0)?;
        let baseline = pairs.iter().map(|(baseline, _)| baseline).sum::<f64>() / count;
        let variant = pairs.iter().map(|(_, variant)| variant).sum::<f64>() / count;
        let difference = variant - baseline;
        let deviations = pairs
            .iter()
            .map(|(before, after)| after - before - difference);
        let squares: f64 = deviations.map(|deviation| deviation.powi(2)).sum();
        let error = (squares / (count - 1.0) / count).sqrt();
        let margin = distrs::StudentsT::ppf(0.975, count - 1.0) * error;
        Some(Self {
            baseline,
            variant,
            difference,
            low: difference - margin,
            high: difference + margin,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_is_students_for_the_paired_differences() {
        // The differences are 1, 2, 3, 4 and 5: their standard error is 0.7071, and t is 2.7764.
        let pairs = [(10, 11), (50, 52), (0, 3), (7, 11), (3, 8)];
        let paired = Paired::of(&pairs.map(|(a, b)| (f64::from(a), f64::from(b)))).unwrap();
        assert_eq!((paired.baseline, paired.variant), (14.0, 17.0));
        assert_eq!(paired.difference, 3.0);
        assert!((paired.low - 1.0368).abs() < 1e-3, "{paired:?}");
        assert!((paired.high - 4.9632).abs() < 1e-3, "{paired:?}");
        assert_eq!(Paired::of(&[(1.0, 2.0)]), None);
    }
}
