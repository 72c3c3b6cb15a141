//! The tests that need more of Bevy, Avian or big-brain:
//! `cargo test --all-features --features bevy/bevy_world_serialization --test engine`.

mod flat;
#[allow(dead_code, unused_imports)]
#[path = "../it/harness.rs"]
mod harness;
mod outpost;
mod solid;
mod thinker;
mod watcher;
mod workbench;
mod worlds;
