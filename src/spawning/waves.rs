//! When and what to spawn: the rhythm's budget, and scripted cues.

pub(crate) mod budget;
pub(crate) mod counters;
pub(crate) mod cues;
pub(crate) mod elites;
mod new_level;
mod ring;
