//! The sandbox's rules, as systems.

pub(crate) mod actions;
pub(crate) mod combat;
pub(crate) mod goals;
pub(crate) mod movement;
pub(crate) mod stealth;
pub(crate) mod swarm;
pub(crate) mod wounds;
