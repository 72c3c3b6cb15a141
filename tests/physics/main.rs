//! The tests that need Avian: `cargo test --all-features --test physics`.

mod flat;
#[allow(dead_code, unused_imports)]
#[path = "../it/harness.rs"]
mod harness;
mod outpost;
mod solid;
