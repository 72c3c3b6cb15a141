//! Counts how often a custom policy fell back to the heuristic.

/// How often a policy's own choice was not the one carried out. It is not part of the run's state.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct PolicyReport {
    /// Its plans, or for a model its requests that have ended.
    pub tries: u32,
    /// Those of them that were left to the heuristic.
    pub fallbacks: u32,
    /// A few words on what it is doing, or on why it last fell back.
    pub state: String,
}

impl PolicyReport {
    /// Counts one more try, with its fault if it was left to the heuristic.
    pub(crate) fn count(&mut self, fault: Option<impl ToString>) {
        self.tries = self.tries.saturating_add(1);
        if let Some(fault) = fault {
            (self.fallbacks, self.state) = (self.fallbacks.saturating_add(1), fault.to_string());
        }
    }
}
