//! When and what to spawn: the rhythm's budget, and scripted cues.

pub(crate) mod budget;
pub(crate) mod cues;
mod ring;
