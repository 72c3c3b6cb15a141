//! Spatial indexes over points: neighbours in a radius, and the nearest few.

pub(crate) mod grid;
pub(crate) mod nearest;
