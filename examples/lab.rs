//! Headless runs and measurements: `cargo run --release --example lab --features lab -- --help`.

fn main() -> std::process::ExitCode {
    bevy_ai_director::lab::main()
}
