//! Tactical positions: cover, choke points, zones and marked places.

pub(crate) mod place;
pub(crate) mod positions;
pub(crate) mod survey;
mod terrain;
pub(crate) mod zone;
