//! Headless runs and measurements: `cargo run --release --example lab --features lab -- --help`.

use bevy_ai_director::{lab, sandbox::Sandbox};

fn main() -> std::process::ExitCode {
    lab::main(Sandbox)
}
