//! Headless runs and measurements of the sandbox, and their command line.

mod cli;
mod compare;
mod experiment;
mod fairness;
mod files;
mod output;
mod paired;
mod parallel;
mod rhythm;
mod run;
mod trace;
mod walk;

pub use cli::main;
pub use paired::Paired;
