//! A lazy cache of 1 m cells, computed a chunk at a time and kept until the level changes near them.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::sparse_grid::keys_in;

/// The side of a chunk, in cells.
pub(crate) const CHUNK: i32 = 16;
/// The most chunks that are kept. Past that they are all dropped, and computed again.
const MAX_CHUNKS: usize = 4096;
/// How far beyond a chunk the level affects its cells, in metres.
const REACH: f32 = 3.0;

/// The contents depend only on the level, so the order of queries makes no difference.
#[derive(Debug)]
pub(crate) struct ChunkCache<T>(Mutex<HashMap<IVec2, Arc<[T]>>>);

impl<T> Default for ChunkCache<T> {
    fn default() -> Self {
        Self(default())
    }
}

impl<T> ChunkCache<T> {
    /// A chunk's cells. On a cache miss, `compute` is called with the chunk's minimum corner.
    pub fn get(&self, key: IVec2, compute: impl FnOnce(IVec2) -> Arc<[T]>) -> Arc<[T]> {
        let mut chunks = self.chunks();
        if chunks.len() > MAX_CHUNKS {
            chunks.clear();
        }
        let chunk = chunks.entry(key).or_insert_with(|| compute(key * CHUNK));
        chunk.clone()
    }

    /// A copy without the chunks near the `changed` areas.
    pub fn without(&self, changed: impl Iterator<Item = Rect>) -> Self {
        let mut chunks = self.chunks().clone();
        for area in changed {
            let area = area.inflate(REACH);
            let [min, max] = [area.min, area.max].map(|at| (at / CHUNK as f32).floor());
            if (max - min + 1.0).element_product() < chunks.len() as f32 {
                for key in keys_in(IRect::from_corners(min.as_ivec2(), max.as_ivec2())) {
                    chunks.remove(&key);
                }
            } else {
                let keys = Rect { min, max };
                chunks.retain(|key, _| !keys.contains(key.as_vec2()));
            }
        }
        Self(Mutex::new(chunks))
    }

    fn chunks(&self) -> MutexGuard<'_, HashMap<IVec2, Arc<[T]>>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
