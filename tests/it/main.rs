//! Every headless test, in one binary, because each binary links all of Bevy.

mod attacks;
mod crowds;
mod files;
mod harness;
mod instinct;
mod no_cheating;
mod orders;
mod pacing;
mod paths;
mod perception;
mod replay;
mod sandbox;
mod stealth;
