//! Who is next to whom, without a pass over all pairs.

use bevy::prelude::*;

#[derive(Clone, Copy, Debug, Default)]
struct Slot {
    at: Vec2,
    bucket: u32,
    /// Its place in the list that the grid was built from.
    index: u32,
}

/// Points sorted by cell. Cells wrap around, so the grid needs no bounds and keeps its storage.
#[derive(Debug, Default)]
pub(crate) struct NeighbourGrid {
    cell: f32,
    /// The number of cells along a side is a power of two, and this is one less.
    mask: i32,
    starts: Vec<u32>,
    unsorted: Vec<Slot>,
    slots: Vec<Slot>,
}

impl NeighbourGrid {
    /// Replaces the points. A search will reach at least `reach` metres. Those of one cell are put in
    /// the order of their ranks, so the order of the list makes no difference.
    pub fn rebuild<T, R: Ord>(
        &mut self,
        reach: f32,
        items: &[T],
        at: impl Fn(&T) -> Vec2,
        rank: impl Fn(&T) -> R,
    ) {
        let side = (items.len() * 2).isqrt().next_power_of_two().max(4);
        (self.cell, self.mask) = (reach.max(0.1), side as i32 - 1);
        self.starts.clear();
        self.starts.resize(side * side + 2, 0);
        self.unsorted.clear();
        for (index, at) in (0..).zip(items.iter().map(at)) {
            let bucket = self.bucket(self.cell_of(at));
            self.starts[bucket + 2] += 1;
            self.unsorted.push(Slot {
                at,
                bucket: bucket as u32,
                index,
            });
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.slots.resize(items.len(), default());
        // Filling a bucket moves its cursor to where the next bucket starts.
        for &slot in &self.unsorted {
            let cursor = &mut self.starts[slot.bucket as usize + 1];
            self.slots[*cursor as usize] = slot;
            *cursor += 1;
        }
        if !items.is_sorted_by_key(&rank) {
            for cell in self.slots.chunk_by_mut(|a, b| a.bucket == b.bucket) {
                cell.sort_unstable_by_key(|slot| rank(&items[slot.index as usize]));
            }
        }
    }

    /// For each slot, the place of its point in the list. Neighbours have slots close together.
    pub fn order(&self) -> impl Iterator<Item = usize> {
        self.slots.iter().map(|slot| slot.index as usize)
    }

    /// The place in the list of the point in a slot.
    pub fn index(&self, slot: usize) -> usize {
        self.slots[slot].index as usize
    }

    /// Offers the slot of each point within reach of `at`, those of its own cell first. It leaves a
    /// cell once `per_cell` have been taken from it, which bounds the work in a crush.
    #[inline]
    pub fn offer(&self, at: Vec2, per_cell: usize, mut take: impl FnMut(usize) -> bool) {
        const STEPS: [i32; 3] = [0, -1, 1];
        let (middle, reach) = (self.cell_of(at), self.cell * self.cell);
        // Most cells are empty, and listing the rest takes no branch that could be mispredicted.
        let (mut cells, mut count) = ([(0, 0); 9], 0);
        for y in STEPS {
            for x in STEPS {
                let bucket = self.bucket(middle.wrapping_add(IVec2::new(x, y)));
                let Some(&[start, end]) = self.starts.get(bucket..bucket + 2) else {
                    return;
                };
                cells[count] = (start as usize, end as usize);
                count += usize::from(start < end);
            }
        }
        for &(start, end) in &cells[..count] {
            let mut taken = 0;
            for (slot, point) in (start..).zip(&self.slots[start..end]) {
                taken += usize::from(point.at.distance_squared(at) <= reach && take(slot));
                if taken == per_cell {
                    break;
                }
            }
        }
    }

    #[inline]
    fn cell_of(&self, at: Vec2) -> IVec2 {
        // `floor` is a call into the C library on most targets.
        let floor = |it: f32| (it as i32).wrapping_sub(i32::from(it < it as i32 as f32));
        let scaled = at / self.cell.max(0.1);
        IVec2::new(floor(scaled.x), floor(scaled.y))
    }

    #[inline]
    fn bucket(&self, cell: IVec2) -> usize {
        ((cell.y & self.mask) * (self.mask + 1) + (cell.x & self.mask)) as usize
    }
}
