//! Headless runs and measurements of the sandbox, and their command line.

mod cli;
mod files;
mod output;
mod parallel;
mod run;
mod trace;
mod walk;

pub use cli::main;
