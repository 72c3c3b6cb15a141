//! Spawned NPCs, from their request until they fall or are reclaimed, and what keeps a level or a horde populated.

mod arrivals;
pub(crate) mod band;
mod catch_up;
mod horde;
pub(crate) mod rewards;
mod set_pieces;
pub(crate) mod stragglers;
mod supplies;
pub(crate) mod tracking;
pub(crate) mod wanderers;
