//! Sparse search storage: a value for each portal or polygon, allocated only for the tiles that are visited.

use std::ops::Range;

use bevy::platform::collections::HashMap;

use crate::space::nav::mesh::tile_set::TileKey;

#[derive(Clone, Default)]
pub(crate) struct PerTile<T> {
    blocks: HashMap<u32, Range<usize>>,
    items: Vec<T>,
}

/// A tile's key as one integer, which hashes faster than an array.
#[inline]
fn word([x, y]: TileKey) -> u32 {
    u32::from(x as u16) | u32::from(y as u16) << 16
}

impl<T: Clone + Default> PerTile<T> {
    pub fn clear(&mut self) {
        self.blocks.clear();
        self.items.clear();
    }

    /// A tile's `count` items, allocated on first use.
    #[inline]
    pub fn block(&mut self, tile: TileKey, count: usize) -> &mut [T] {
        let range = self.blocks.entry(word(tile)).or_insert_with(|| {
            let first = self.items.len();
            self.items.resize(first + count, T::default());
            first..first + count
        });
        &mut self.items[range.clone()]
    }

    #[inline]
    pub fn get(&self, tile: TileKey, index: u32) -> Option<&T> {
        self.items[self.blocks.get(&word(tile))?.clone()].get(index as usize)
    }
}
