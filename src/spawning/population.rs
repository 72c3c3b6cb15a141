//! Spawned NPCs, from their telegraph until they fall or are reclaimed.

mod arrivals;
pub(crate) mod stragglers;
pub(crate) mod tracking;
