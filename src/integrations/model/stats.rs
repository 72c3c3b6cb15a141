//! Statistics of the requests to a model: outcomes and latency.

use std::time::Duration;

use super::ModelError;

/// Why a request gave no usable advice.
#[derive(thiserror::Error, Clone, Debug)]
pub(crate) enum Dropped {
    #[error("the answer was late")]
    Late,
    #[error("the situation changed")]
    Outdated,
    #[error("the model was unsure")]
    Unsure,
    #[error("the answer to {0:?} is missing, or is not one of its options")]
    Illegal(String),
    #[error(transparent)]
    Failed(#[from] ModelError),
}

/// Request counts of an [`Advisor`](crate::model::Advisor). A request in none of the five outcomes is pending.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ModelStats {
    /// Requests that were made.
    pub asked: u64,
    /// Answers that were followed.
    pub used: u64,
    /// Requests that had no answer by their deadline.
    pub late: u64,
    /// Answers that were malformed, not among the options, or too unsure.
    pub refused: u64,
    /// Requests that a change of situation, a load or a despawn made obsolete.
    pub outdated: u64,
    /// Requests for which the model was unavailable or not set up.
    pub failed: u64,
    /// The model's wall-clock time per answer, as an exponential moving average.
    pub latency: Duration,
    /// The longest time that an answer has taken.
    pub worst_latency: Duration,
}

impl ModelStats {
    pub(crate) fn count(&mut self, fault: Option<&Dropped>) {
        *match fault {
            None => &mut self.used,
            Some(Dropped::Late) => &mut self.late,
            Some(Dropped::Outdated) => &mut self.outdated,
            Some(
                Dropped::Unsure | Dropped::Illegal(_) | Dropped::Failed(ModelError::Malformed(_)),
            ) => &mut self.refused,
            Some(Dropped::Failed(_)) => &mut self.failed,
        } += 1;
    }

    pub(crate) fn time(&mut self, took: Duration) {
        self.latency = if self.latency.is_zero() {
            took
        } else {
            (self.latency * 7 + took) / 8
        };
        self.worst_latency = self.worst_latency.max(took);
    }
}
