//! Neighbour search with a spatial hash grid, which avoids a pass over all pairs.

use std::ops::Range;

use bevy::prelude::*;

use crate::sim::parallel;

/// An index into the points as sorted by cell. It wraps, so it may be negative or past the end.
pub(crate) type Slot = isize;

/// Points sorted by cell. Cell coordinates wrap, so the grid needs no bounds, and three
/// cells side by side are one run of slots. Cells that are far apart may share a bucket.
#[derive(Debug, Default)]
pub(crate) struct NeighbourGrid {
    cells_per_metre: f32,
    /// The stride between rows, in buckets.
    pitch: i32,
    /// There are two to the power of this many buckets.
    bits: u32,
    starts: Vec<u32>,
    /// For each slot, the index of its point in the list that the grid was built from.
    order: Vec<u32>,
    /// The inverse of `order`. During a rebuild it temporarily holds each point's bucket.
    slots: Vec<u32>,
}

/// The three rows of three cells around a point.
pub(crate) type Rows = [Range<Slot>; 3];

/// The bucket and the slot of an item that has no position.
const NOWHERE: u32 = u32::MAX;

impl NeighbourGrid {
    /// Replaces the points. Searches will cover at least `reach` metres. The points in each cell are sorted
    /// by `rank`, so the order of `items` makes no difference.
    pub fn rebuild<T: Sync, R: Ord>(
        &mut self,
        reach: f32,
        items: &[T],
        at: impl Fn(&T) -> Option<Vec2> + Sync,
        rank: impl Fn(&T) -> R + Sync,
    ) {
        let count = (items.len() * 2).next_power_of_two().max(64);
        (self.cells_per_metre, self.pitch, self.bits) =
            (reach.max(0.1).recip(), count.isqrt() as i32, count.ilog2());
        let mut buckets = std::mem::take(&mut self.slots);
        buckets.resize(items.len(), NOWHERE);
        let in_order =
            parallel::map_chunks_mut(&mut buckets, parallel::MIN_CHUNK_IF_CHEAP, |first, part| {
                let (mut is_ranked, mut last) = (true, items[..first].last().map(&rank));
                for (bucket, item) in part.iter_mut().zip(&items[first..]) {
                    let rank = Some(rank(item));
                    is_ranked &= last <= rank;
                    last = rank;
                    *bucket = at(item).map_or(NOWHERE, |at| self.bucket(at));
                }
                is_ranked
            });
        self.starts.clear();
        self.starts.resize(count + 2, 0);
        for &bucket in buckets.iter().filter(|&&bucket| bucket != NOWHERE) {
            self.starts[bucket as usize + 2] += 1;
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.order.clear();
        self.order.resize(total as usize, 0);
        let mut slots = buckets;
        // Filling a bucket moves its cursor to where the next bucket starts.
        for (index, slot) in (0..).zip(&mut slots).filter(|(_, slot)| **slot != NOWHERE) {
            let cursor = &mut self.starts[*slot as usize + 1];
            (self.order[*cursor as usize], *slot) = (index, *cursor);
            *cursor += 1;
        }
        if in_order.contains(&false) {
            for cell in self.starts.windows(2).take(count) {
                let cell = &mut self.order[cell[0] as usize..cell[1] as usize];
                cell.sort_unstable_by_key(|&index| rank(&items[index as usize]));
            }
            for (slot, &index) in (0..).zip(&self.order) {
                slots[index as usize] = slot;
            }
        }
        self.slots = slots;
    }

    /// How many points there are. Neighbours have slots close together.
    pub fn len(&self) -> usize {
        self.order.len()
    }

    /// The slot of the item at `index` in the source list, if it has a position.
    #[inline]
    pub fn slot(&self, index: usize) -> Option<usize> {
        let slot = self.slots[index];
        (slot != NOWHERE).then_some(slot as usize)
    }

    /// The index in the source list of the point in `slot`.
    #[inline]
    pub fn index(&self, slot: Slot) -> usize {
        let count = self.order.len() as Slot;
        let wraps = Slot::from(slot >= count) - Slot::from(slot < 0);
        self.order[(slot - wraps * count) as usize] as usize
    }

    /// The slots of all points within reach of `at`, and of some that are not.
    #[inline(always)]
    pub fn around(&self, at: Vec2) -> Rows {
        let start = |bucket: i32| {
            let first = self.starts[(bucket & self.mask()) as usize];
            first as Slot + (bucket >> self.bits) as Slot * self.order.len() as Slot
        };
        let row = |middle: i32| start(middle - 1)..start(middle + 2);
        let middle = self.bucket(at) as i32;
        let pitch = self.pitch;
        [row(middle - pitch), row(middle), row(middle + pitch)]
    }

    #[inline]
    fn mask(&self) -> i32 {
        (1 << self.bits) - 1
    }

    #[inline(always)]
    fn bucket(&self, at: Vec2) -> u32 {
        // `floor` is a call into the C library on most targets.
        let floor =
            |cells: f32| (cells as i32).wrapping_sub(i32::from(cells < cells as i32 as f32));
        let scaled = at * self.cells_per_metre;
        let row = floor(scaled.y).wrapping_mul(self.pitch);
        (row.wrapping_add(floor(scaled.x)) & self.mask()) as u32
    }
}

/// Up to `most` slots of a row, centred on `own` if the row has it. This bounds the work in a dense crowd.
#[inline]
pub(crate) fn at_most(most: Slot, row: Range<Slot>, own: Option<Slot>) -> Range<Slot> {
    if row.end - row.start <= most {
        return row;
    }
    let own = own.filter(|own| row.contains(own));
    let middle = own.unwrap_or(row.start.midpoint(row.end));
    let start = (middle - most / 2).clamp(row.start, row.end - most);
    start..start + most
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_point_in_reach_is_offered_once_wherever_the_rows_wrap() {
        for count in [0, 1, 7, 900] {
            let spot = |index: usize| {
                Vec2::new((index * 37 % 101) as f32, (index * 53 % 89) as f32) * 0.3 - 14.0
            };
            let (points, mut grid) = (Vec::from_iter(0..count), NeighbourGrid::default());
            grid.rebuild(1.5, &points, |&index| Some(spot(index)), |&index| index);
            for from in (0..1000).map(spot) {
                let is_near = |index: &usize| spot(*index).distance(from) < 1.5;
                let offered = grid.around(from).into_iter().flatten();
                let mut found =
                    Vec::from_iter(offered.map(|slot| grid.index(slot)).filter(is_near));
                found.sort_unstable();
                assert_eq!(found, Vec::from_iter((0..count).filter(is_near)));
            }
        }
    }
}
