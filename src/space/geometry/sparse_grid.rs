//! A sparse copy-on-write grid: a copy with a few cells changed shares the rest of its storage.

use std::sync::Arc;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

/// A block is `1 << BITS` cells a side.
const BITS: i32 = 3;
const SIDE: i32 = 1 << BITS;

type Block<T> = [Option<Arc<T>>; (SIDE * SIDE) as usize];

#[derive(Debug)]
pub(crate) struct SparseGrid<T>(HashMap<IVec2, Arc<Block<T>>>);

impl<T> Default for SparseGrid<T> {
    fn default() -> Self {
        Self(default())
    }
}

impl<T> Clone for SparseGrid<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

/// A cell's block, and the cell's index within that block.
#[inline]
fn address(key: IVec2) -> (IVec2, usize) {
    let within = key & (SIDE - 1);
    (key >> BITS, (within.y * SIDE + within.x) as usize)
}

fn key_at(block: IVec2, index: usize) -> IVec2 {
    block * SIDE + IVec2::new(index as i32 % SIDE, index as i32 / SIDE)
}

/// Every key of a range, row by row, including `range.max`.
#[inline]
pub(crate) fn keys_in(range: IRect) -> impl Iterator<Item = IVec2> {
    let IRect { min, max } = range;
    (min.y..max.y + 1).flat_map(move |y| (min.x..max.x + 1).map(move |x| IVec2::new(x, y)))
}

impl<T> SparseGrid<T> {
    #[inline]
    pub fn get(&self, key: IVec2) -> Option<&Arc<T>> {
        let (block, index) = address(key);
        self.0.get(&block)?[index].as_ref()
    }

    pub fn set(&mut self, key: IVec2, value: Option<Arc<T>>) {
        let (at, index) = address(key);
        let empty = || Arc::new(std::array::from_fn(|_| None));
        let block = Arc::make_mut(self.0.entry(at).or_insert_with(empty));
        block[index] = value;
        if block[index].is_none() && block.iter().all(Option::is_none) {
            self.0.remove(&at);
        }
    }

    /// The cells, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (IVec2, &Arc<T>)> {
        self.0.iter().flat_map(|(&at, block)| {
            let cells = block.iter().enumerate();
            cells.filter_map(move |(index, cell)| Some((key_at(at, index), cell.as_ref()?)))
        })
    }

    /// The keys whose values differ between the two grids, by pointer, in no particular order.
    pub fn differences(&self, other: &Self) -> Vec<IVec2> {
        let only_theirs = other.0.keys().filter(|at| !self.0.contains_key(*at));
        let mut keys = Vec::new();
        for at in self.0.keys().chain(only_theirs) {
            let blocks = [self, other].map(|grid| grid.0.get(at));
            if blocks[0].map(Arc::as_ptr) == blocks[1].map(Arc::as_ptr) {
                continue;
            }
            for index in 0..(SIDE * SIDE) as usize {
                let [own, theirs] = blocks.map(|block| block?[index].as_ref().map(Arc::as_ptr));
                keys.extend((own != theirs).then(|| key_at(*at, index)));
            }
        }
        keys
    }
}
