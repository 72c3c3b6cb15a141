//! Message readers and writers that keep a run deterministic.

pub(crate) mod inbox;
pub(crate) mod outbox;
