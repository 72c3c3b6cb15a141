//! Sparse search storage: a value for each portal or polygon, allocated only for the tiles that are visited.

use std::ops::Range;

use bevy::platform::collections::HashMap;

use crate::space::nav::mesh::tile_set::TileKey;

#[derive(Default)]
pub(crate) struct PerTile<T> {
    blocks: HashMap<TileKey, Range<usize>>,
    items: Vec<T>,
}

impl<T: Clone + Default> PerTile<T> {
    pub fn clear(&mut self) {
        self.blocks.clear();
        self.items.clear();
    }

    /// A tile's `count` items, allocated on first use.
    #[inline]
    pub fn block(&mut self, tile: TileKey, count: usize) -> &mut [T] {
        let range = self.blocks.entry(tile).or_insert_with(|| {
            let first = self.items.len();
            self.items.resize(first + count, T::default());
            first..first + count
        });
        &mut self.items[range.clone()]
    }

    #[inline]
    pub fn get(&self, tile: TileKey, index: u32) -> Option<&T> {
        self.items[self.blocks.get(&tile)?.clone()].get(index as usize)
    }

    #[inline]
    pub fn get_mut(&mut self, tile: TileKey, index: u32) -> Option<&mut T> {
        self.items[self.blocks.get(&tile)?.clone()].get_mut(index as usize)
    }
}
