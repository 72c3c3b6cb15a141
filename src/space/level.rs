//! The components that a game builds its level from.

pub(crate) mod area;
pub(crate) mod area_costs;
pub(crate) mod area_rules;
pub(crate) mod bounds;
pub(crate) mod door;
pub(crate) mod extent;
pub(crate) mod link;
pub(crate) mod mesh;
pub(crate) mod obstacle;
pub(crate) mod passages;
pub(crate) mod tags;
pub(crate) mod tiles;
