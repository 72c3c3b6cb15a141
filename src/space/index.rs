//! Spatial indexes over points: neighbours in a radius, and the nearest few.

pub(crate) mod nearest;
pub(crate) mod neighbours;
