//! An occluder cache: the wall that last blocked sight of a place from each direction.
//!
//! A horde looks at one player from all over the level, and the few walls around the player stop nearly
//! all of those lines. Trying such a wall first saves time, and changes no answer.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use bevy::prelude::*;

const DIRECTIONS: usize = 1024;
const ENTRIES: usize = 4 * DIRECTIONS;
/// Places in one square of this many metres share their entries.
const SQUARE: f32 = 16.0;
/// A line shorter than this many metres skips the cache, since tracing it is as quick.
const MIN_LENGTH: f32 = 8.0;

/// An entry may be stale or belong to another line, so it is only a hint.
#[derive(Debug)]
pub(crate) struct OccluderCache(Box<[AtomicU64]>);

pub(crate) struct Occluder<'a>(&'a AtomicU64);

impl Default for OccluderCache {
    fn default() -> Self {
        Self((0..ENTRIES).map(|_| default()).collect())
    }
}

impl OccluderCache {
    pub fn on(&self, place: Vec2, from: Vec2) -> Option<Occluder<'_>> {
        let (way, square) = (from - place, (place / SQUARE).as_ivec2().as_usizevec2());
        if way.length_squared() < MIN_LENGTH * MIN_LENGTH {
            return None;
        }
        // A pseudo-angle from 0 to 4 over a full turn, which needs no trigonometry.
        let turn = 2.0 + (1.0 - way.x / way.abs().element_sum()).copysign(way.y);
        let direction = (turn * (DIRECTIONS / 4) as f32) as usize;
        let first = square.x.wrapping_mul(1117) ^ square.y.wrapping_mul(2731);
        let entry = self.0.get(first.wrapping_add(direction) % ENTRIES);
        entry.map(Occluder)
    }
}

impl Occluder<'_> {
    /// A chunk, and the index of a side in it.
    pub fn guess(&self) -> (IVec2, usize) {
        let bits = self.0.load(Relaxed);
        let key = [48, 32].map(|shift| i32::from((bits >> shift) as i16));
        (key.into(), bits as u32 as usize)
    }

    pub fn remember(&self, (key, side): (IVec2, usize)) {
        let [x, y] = key.to_array().map(|part| u64::from(part as u16));
        self.0.store(x << 48 | y << 32 | side as u64, Relaxed);
    }
}
