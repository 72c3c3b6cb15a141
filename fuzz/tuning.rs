//! Any bytes as each kind of RON file. The files in `assets` make a corpus.

#![no_main]

use std::sync::LazyLock;

use bevy_ai_director::{prelude::*, sandbox::Scenario};

static TYPES: LazyLock<NpcTypes> = LazyLock::new(NpcTypes::default);

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    if let Ok(tuning) = Tuning::default().overlaid(file) {
        let written = tuning.to_ron(Knobs::default());
        assert_eq!(Tuning::default().overlaid(written.as_bytes()), Ok(tuning));
    }
    if let Ok(plan) = SpawnPlan::from_ron(file) {
        assert_eq!(SpawnPlan::from_ron(plan.to_ron().as_bytes()), Ok(plan));
    }
    _ = TYPES.clone().overlaid(file);
    _ = Scenario::from_ron(file);
});
