//! Any bytes as a level file.

#![no_main]

use bevy_ai_director::space::{LevelMesh, TileGrid};

libfuzzer_sys::fuzz_target!(|file: &[u8]| {
    if let Ok(grid) = TileGrid::from_map(file) {
        assert!(
            grid.blocked_rectangles()
                .iter()
                .all(|wall| wall.max.cmple(grid.size()).all())
        );
    }
    _ = LevelMesh::from_obj(file);
    _ = bevy_ai_director::space::BakedNavMesh::from_bytes(file);
});
