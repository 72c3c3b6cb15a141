//! The metrics that a game reports of a run, and the percentage change between two values.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// Which way a metric improves.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
pub enum Better {
    /// More is better, as with damage dealt.
    Higher,
    /// Less is better, as with damage taken.
    Lower,
}

impl Better {
    /// A change, signed so that above zero is an improvement.
    pub(crate) fn gain(self, change: f64) -> f64 {
        match self {
            Self::Higher => change,
            Self::Lower => 0.0 - change,
        }
    }
}

/// The change from a baseline, in percent of its size. Any change from zero counts as 100.
pub(crate) fn percent_change(baseline: f64, variant: f64) -> f64 {
    match variant - baseline {
        0.0 => 0.0,
        change if baseline == 0.0 => 100.0_f64.copysign(change),
        change => 100.0 * change / baseline.abs(),
    }
}

#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
enum Kind {
    Total,
    Level,
    Settled,
}

#[derive(Serialize, Deserialize, Clone, Debug, PartialEq)]
pub(crate) struct Metric {
    pub name: String,
    pub better: Better,
    pub value: Option<f64>,
    kind: Kind,
}

/// A run's metrics, and how often each variant's effect has triggered.
#[derive(Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
pub struct Readings {
    metrics: Vec<Metric>,
    triggers: BTreeMap<String, u32>,
}

impl Readings {
    /// Adds a running total, such as kills. Its value at the end of the warm-up is subtracted.
    pub fn total(self, name: impl Into<String>, better: Better, sum: impl Into<f64>) -> Self {
        self.with(name.into(), better, Some(sum.into()), Kind::Total)
    }

    /// Adds an instantaneous metric, such as health. With `None` this run has no value
    /// for it, and a comparison leaves the seed out.
    pub fn level(
        self,
        name: impl Into<String>,
        better: Better,
        value: Option<impl Into<f64>>,
    ) -> Self {
        self.with(name.into(), better, value.map(Into::into), Kind::Level)
    }

    /// Adds a metric that playing on cannot change, such as the time of a win. A comparison ends a
    /// run early once all that it measures are settled.
    pub fn settled(self, name: impl Into<String>, better: Better, value: impl Into<f64>) -> Self {
        self.with(name.into(), better, Some(value.into()), Kind::Settled)
    }

    /// Sets how many times a variant's effect has triggered. A variant that is not reported counts as 0.
    pub fn triggers(mut self, variant: impl Into<String>, count: u32) -> Self {
        self.triggers.insert(variant.into(), count);
        self
    }

    fn with(mut self, name: String, better: Better, value: Option<f64>, kind: Kind) -> Self {
        self.metrics.retain(|metric| metric.name != name);
        self.metrics.push(Metric {
            name,
            better,
            value,
            kind,
        });
        self
    }

    pub(crate) fn metrics(&self) -> &[Metric] {
        &self.metrics
    }

    pub(crate) fn metric(&self, name: &str) -> Result<&Metric, String> {
        let metric = self.metrics.iter().find(|metric| metric.name == name);
        let metric = metric.ok_or_else(|| {
            let known: Vec<_> = self.metrics.iter().map(|metric| &metric.name).collect();
            format!("no metric is named {name:?}; there are {known:?}")
        })?;
        match metric.value {
            Some(value) if !value.is_finite() => Err(format!("the metric {name:?} is {value}")),
            _ => Ok(metric),
        }
    }

    /// A metric's value, or an error if it has none.
    pub(crate) fn value(&self, name: &str) -> Result<f64, String> {
        let value = self.metric(name)?.value;
        value.ok_or_else(|| format!("the metric {name:?} has no value in this run"))
    }

    pub(crate) fn is_settled(&self, name: &str) -> bool {
        self.metric(name)
            .is_ok_and(|metric| metric.kind == Kind::Settled)
    }

    pub(crate) fn triggered(&self, variant: &str) -> u32 {
        self.triggers.get(variant).copied().unwrap_or(0)
    }

    /// Subtracts the totals and trigger counts in `before`.
    pub(crate) fn since(mut self, before: &Self) -> Self {
        for metric in self
            .metrics
            .iter_mut()
            .filter(|metric| metric.kind == Kind::Total)
        {
            let start = before.value(&metric.name).unwrap_or(0.0);
            metric.value = metric.value.map(|value| value - start);
        }
        for (variant, count) in &mut self.triggers {
            *count = count.saturating_sub(before.triggered(variant));
        }
        self
    }
}
