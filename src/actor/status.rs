//! An actor's visible state: condition, alert level, awareness and reasons.

pub(crate) mod alert;
pub(crate) mod awareness;
pub(crate) mod condition;
pub(crate) mod disguise;
pub(crate) mod reason;
