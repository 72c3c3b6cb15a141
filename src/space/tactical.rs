//! Tactical positions: cover, choke points, zones and marked places.

pub(crate) mod place;
pub(crate) mod positions;
mod terrain_analysis;
pub(crate) mod terrain_grid;
pub(crate) mod zone;
