//! A sparse copy-on-write grid: a copy with a few cells changed shares the rest of its storage.

use std::sync::Arc;

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

/// A block is `1 << BITS` cells a side.
const BITS: i32 = 3;
const SIDE: i32 = 1 << BITS;

type Block<T> = [Option<Arc<T>>; (SIDE * SIDE) as usize];

/// A block's coordinates wrap onto a table of `SIDE` by `SIDE` slots, so that most lookups need no hashing.
#[derive(Debug)]
pub(crate) struct SparseGrid<T> {
    slots: Vec<Option<(IVec2, Arc<Block<T>>)>>,
    /// The blocks that found their slot taken.
    overflow: HashMap<IVec2, Arc<Block<T>>>,
}

impl<T> Default for SparseGrid<T> {
    fn default() -> Self {
        Self {
            slots: Vec::new(),
            overflow: default(),
        }
    }
}

impl<T> Clone for SparseGrid<T> {
    fn clone(&self) -> Self {
        Self {
            slots: self.slots.clone(),
            overflow: self.overflow.clone(),
        }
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
        self.block(block)?[index].as_ref()
    }

    #[inline]
    fn block(&self, at: IVec2) -> Option<&Arc<Block<T>>> {
        match self.slots.get(address(at).1)? {
            Some((own, block)) if *own == at => Some(block),
            _ => self.overflowed(at),
        }
    }

    #[inline(never)]
    fn overflowed(&self, at: IVec2) -> Option<&Arc<Block<T>>> {
        self.overflow.get(&at)
    }

    fn blocks(&self) -> impl Iterator<Item = (IVec2, &Arc<Block<T>>)> {
        let in_slots = self.slots.iter().flatten().map(|(at, block)| (*at, block));
        in_slots.chain(self.overflow.iter().map(|(at, block)| (*at, block)))
    }

    pub fn set(&mut self, key: IVec2, value: Option<Arc<T>>) {
        let (at, index) = address(key);
        self.slots.resize((SIDE * SIDE) as usize, None);
        let slot = &mut self.slots[address(at).1];
        let in_slot = slot.take_if(|(own, _)| *own == at).map(|(_, block)| block);
        let known = in_slot.or_else(|| self.overflow.remove(&at));
        let mut block = known.unwrap_or_else(|| Arc::new(std::array::from_fn(|_| None)));
        Arc::make_mut(&mut block)[index] = value;
        if block[index].is_none() && block.iter().all(Option::is_none) {
            return;
        }
        match slot {
            None => *slot = Some((at, block)),
            Some(_) => _ = self.overflow.insert(at, block),
        }
    }

    /// The cells, in no particular order.
    pub fn iter(&self) -> impl Iterator<Item = (IVec2, &Arc<T>)> {
        self.blocks().flat_map(|(at, block)| {
            let cells = block.iter().enumerate();
            cells.filter_map(move |(index, cell)| Some((key_at(at, index), cell.as_ref()?)))
        })
    }

    /// The keys whose values differ between the two grids, by pointer, in no particular order.
    pub fn differences(&self, other: &Self) -> Vec<IVec2> {
        let only_theirs = other.blocks().filter(|&(at, _)| self.block(at).is_none());
        let mut keys = Vec::new();
        for (at, _) in self.blocks().chain(only_theirs) {
            let blocks = [self, other].map(|grid| grid.block(at));
            if blocks[0].map(Arc::as_ptr) == blocks[1].map(Arc::as_ptr) {
                continue;
            }
            for index in 0..(SIDE * SIDE) as usize {
                let [own, theirs] = blocks.map(|block| block?[index].as_ref().map(Arc::as_ptr));
                keys.extend((own != theirs).then(|| key_at(at, index)));
            }
        }
        keys
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_that_wrap_onto_one_slot_stay_apart() {
        let keys = [0, 64, -128].map(|x| IVec2::new(x, 3));
        let mut grid = SparseGrid::default();
        for key in keys {
            grid.set(key, Some(Arc::new(key.x)));
        }
        let before = grid.clone();
        grid.set(keys[0], None);
        grid.set(keys[2], Some(Arc::new(5)));
        let values = |grid: &SparseGrid<i32>| keys.map(|key| grid.get(key).map(|value| **value));
        assert_eq!(values(&before), [Some(0), Some(64), Some(-128)]);
        assert_eq!(values(&grid), [None, Some(64), Some(5)]);
        assert_eq!(
            (grid.iter().count(), grid.differences(&before).len()),
            (2, 2)
        );
    }
}
