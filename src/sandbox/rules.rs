//! The sandbox's rules, as systems.

pub(crate) mod actions;
pub(crate) mod combat;
pub(crate) mod damage;
pub(crate) mod goals;
pub(crate) mod items;
pub(crate) mod movement;
pub(crate) mod spawns;
pub(crate) mod stealth;
