//! Every headless test, in one binary, because each binary links all of Bevy.

mod attacks;
mod bases;
mod crowds;
mod files;
mod harness;
mod instinct;
mod lab;
mod modding;
mod no_cheating;
mod objectives;
mod orders;
mod pacing;
mod paths;
mod perception;
mod reading;
mod replay;
mod rhythm;
mod sandbox;
mod search;
mod signals;
mod spawning;
mod squads;
mod stealth;
mod turf;
