//! A big-brain Thinker as every Commander, against the heuristic:
//! `cargo run --release --example utility_commander --features lab,big-brain -- compare assets/experiments/policy.ron`.

mod utility;

use bevy_ai_director::{lab, sandbox::Sandbox};

fn main() -> std::process::ExitCode {
    lab::main(lab::WithPolicies::new(Sandbox).commanders("policy", utility::commander))
}
