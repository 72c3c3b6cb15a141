//! Counts how often a custom policy fell back to the heuristic.

/// How often a policy fell back to the heuristic. It is not part of the run's state.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PolicyReport {
    /// How many plans it has made. For a model, how many requests have finished.
    pub tries: u32,
    /// How many of those tries fell back to the heuristic.
    pub fallbacks: u32,
    /// A few words on what it is doing, or on why it last fell back.
    pub state: String,
}

impl PolicyReport {
    /// Counts one try. A `fault` means that it fell back to the heuristic.
    pub(crate) fn count(&mut self, fault: Option<impl ToString>) {
        self.tries = self.tries.saturating_add(1);
        if let Some(fault) = fault {
            (self.fallbacks, self.state) = (self.fallbacks.saturating_add(1), fault.to_string());
        }
    }
}
