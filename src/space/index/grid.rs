//! Range queries over points, in a spatial hash grid that is counting-sorted into compact arrays.

use std::ops::Range;

use bevy::prelude::*;

/// The SIMD width.
pub(crate) const LANES: usize = 4;

/// How many points are tested together.
const BLOCK: usize = 2 * LANES;

/// The most points that a neighbour search takes from one row of cells, which bounds its work in a pile.
const MAX_PER_ROW: usize = 48;

/// The bucket and the slot of an item that has no position.
const NOWHERE: u32 = u32::MAX;

/// A coordinate that is out of every range, and whose square is finite.
const FAR: f32 = 1e9;

/// For each four-bit mask, the indices of the set lanes and their count.
const SET_LANES: [([u32; LANES], usize); 1 << LANES] = {
    let (mut table, mut bit) = ([([0; LANES], 0); 1 << LANES], 0);
    while bit < LANES << LANES {
        let (mask, lane) = (bit / LANES, bit % LANES);
        if mask >> lane & 1 == 1 {
            table[mask].0[table[mask].1] = lane as u32;
            table[mask].1 += 1;
        }
        bit += 1;
    }
    table
};

/// Points sorted by cell. A *slot* is a place in that order, and an *item* a place in the list that the grid was
/// built from. Cell coordinates wrap, so the grid needs no bounds, and cells side by side are one run of slots.
#[derive(Debug, Default)]
pub(crate) struct SpatialGrid {
    cell: f32,
    cells_per_metre: f32,
    /// The stride between rows, in buckets.
    pitch: u32,
    /// The number of buckets, which is a power of two, less one.
    mask: u32,
    /// The first slot of each bucket.
    starts: Vec<u32>,
    items: Vec<u32>,
    /// The inverse of `items`. During a rebuild it holds each item's bucket.
    slots: Vec<u32>,
    /// By slot, and then `BLOCK` points that are `FAR` off, and then those of [`Self::set_unsorted`].
    points: Vec<Vec4>,
    xs: Vec<f32>,
    ys: Vec<f32>,
}

/// A list of slots that is appended to four at a time.
#[derive(Default)]
pub(crate) struct Neighbours {
    /// Only the first `len` count.
    slots: Vec<u32>,
    len: usize,
}

impl Neighbours {
    pub fn clear(&mut self) {
        self.len = 0;
    }

    /// Appends the first `count` of four slots.
    #[inline(always)]
    pub fn push(&mut self, slots: [u32; LANES], count: usize) {
        if self.slots.len() < self.len + LANES {
            self.grow();
        }
        self.slots[self.len..self.len + LANES].copy_from_slice(&slots);
        self.len += count;
    }

    #[cold]
    fn grow(&mut self) {
        self.slots.resize(self.len * 2 + 256, 0);
    }

    /// Fills the last group of four with the slot of a point that is out of every range.
    #[inline]
    pub fn pad(&mut self, grid: &SpatialGrid) {
        self.push([grid.len() as u32; LANES], self.len.wrapping_neg() % LANES);
    }

    #[inline]
    pub fn quads(&self) -> &[[u32; LANES]] {
        self.slots[..self.len].as_chunks().0
    }
}

impl SpatialGrid {
    /// Replaces the points. `x` and `y` are the ground position, or NaN to leave the item out, and the rest is the
    /// caller's. The points of a cell keep their order.
    pub fn rebuild(&mut self, cell: f32, points: &[Vec4]) {
        let count = (points.len() * 2).next_power_of_two().max(256);
        self.cell = cell.max(0.1);
        self.cells_per_metre = self.cell.recip();
        (self.pitch, self.mask) = (count.isqrt() as u32, count as u32 - 1);
        let mut slots = std::mem::take(&mut self.slots);
        slots.clear();
        slots.extend(points.iter().map(|point| match point.x.is_nan() {
            true => NOWHERE,
            false => self.bucket(self.cell_at(point.xy())),
        }));
        self.starts.clear();
        self.starts.resize(count + 2, 0);
        for &bucket in slots.iter().filter(|&&bucket| bucket != NOWHERE) {
            self.starts[bucket as usize + 2] += 1;
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        self.items.resize(total as usize, 0);
        // Filling a bucket moves its cursor to where the next bucket starts.
        for (item, slot) in (0..).zip(&mut slots).filter(|(_, slot)| **slot != NOWHERE) {
            let cursor = &mut self.starts[*slot as usize + 1];
            (self.items[*cursor as usize], *slot) = (item, *cursor);
            *cursor += 1;
        }
        self.slots = slots;
        self.points.clear();
        self.points
            .extend(self.items.iter().map(|&item| points[item as usize]));
        self.points.extend([Vec4::new(FAR, FAR, 0.0, 0.0); BLOCK]);
        self.xs.clear();
        self.xs.extend(self.points.iter().map(|point| point.x));
        self.ys.clear();
        self.ys.extend(self.points.iter().map(|point| point.y));
    }

    /// Gives the result of a [rebuild](Self::rebuild), where only the points of the `moved` items have changed.
    pub fn update(&mut self, points: &[Vec4], moved: &[u32]) {
        let mut work = 0;
        for &item in moved {
            work += self.move_item(item, points[item as usize]);
            if work > points.len() {
                return self.rebuild(self.cell, points);
            }
        }
    }

    /// Shifts the slots between an item's old place and its new one, and gives a measure of that work.
    fn move_item(&mut self, item: u32, point: Vec4) -> usize {
        let old = self.slots[item as usize] as usize;
        let [from, to] =
            [self.points[old], point].map(|at| self.bucket(self.cell_at(at.xy())) as usize);
        (self.points[old], self.xs[old], self.ys[old]) = (point, point.x, point.y);
        if from == to {
            return 1;
        }
        let cell = self.starts[to] as usize..self.starts[to + 1] as usize;
        let place = cell.start + self.items[cell].partition_point(|&other| other < item);
        let (run, by) = if from < to {
            self.starts[from + 1..=to]
                .iter_mut()
                .for_each(|start| *start -= 1);
            (old..place, 1)
        } else {
            self.starts[to + 1..=from]
                .iter_mut()
                .for_each(|start| *start += 1);
            (place..old + 1, old - place)
        };
        self.items[run.clone()].rotate_left(by);
        self.points[run.clone()].rotate_left(by);
        self.xs[run.clone()].rotate_left(by);
        self.ys[run.clone()].rotate_left(by);
        for slot in run.clone() {
            self.slots[self.items[slot] as usize] = slot as u32;
        }
        (run.len() + from.abs_diff(to) / 8) / 4 + 1
    }

    /// Gives slots, from [`Self::first_unsorted`] on, to points that no search finds. Moving those needs no rebuild.
    pub fn set_unsorted(&mut self, points: impl Iterator<Item = Vec4>) {
        self.points.truncate(self.first_unsorted());
        self.points.extend(points);
    }

    pub fn first_unsorted(&self) -> usize {
        self.xs.len()
    }

    /// How many points are sorted.
    #[inline]
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// The side of a cell, in metres. A search within it is the quickest.
    #[inline]
    pub fn cell(&self) -> f32 {
        self.cell
    }

    /// Every slot's point.
    #[inline]
    pub fn points(&self) -> &[Vec4] {
        &self.points
    }

    /// The slot of an item, if it has a position.
    #[inline]
    pub fn slot(&self, item: usize) -> Option<usize> {
        let slot = *self.slots.get(item)?;
        (slot != NOWHERE).then_some(slot as usize)
    }

    #[inline]
    pub fn item(&self, slot: usize) -> usize {
        self.items[slot] as usize
    }

    /// Visits the slot of every point within `range` of `at` along the ground.
    #[inline]
    pub fn for_each_within(&self, at: Vec2, range: f32, mut visit: impl FnMut(usize)) {
        self.for_each_run(at, range, |run| {
            for (slot, point) in run.clone().zip(&self.points[run]) {
                if point.xy().distance_squared(at) < range * range {
                    visit(slot);
                }
            }
        });
    }

    /// Appends the slots within `range` of `at`, but for `own`. It is nearly branchless, because branches on who
    /// is near would be mispredicted.
    #[inline(always)]
    pub fn find_neighbours(&self, own: usize, at: Vec2, range: f32, found: &mut Neighbours) {
        let (x, y, limit) = (
            Vec4::splat(at.x),
            Vec4::splat(at.y),
            Vec4::splat(range * range),
        );
        self.for_each_run(
            at,
            range,
            #[inline(always)]
            |run| {
                let Range { mut start, end } = at_most(MAX_PER_ROW, run, own);
                loop {
                    let [xs, ys] = [&self.xs, &self.ys].map(|all| &all[start..start + BLOCK]);
                    let near = |first: usize| {
                        let x = Vec4::from_slice(&xs[first..]) - x;
                        let y = Vec4::from_slice(&ys[first..]) - y;
                        (x * x + y * y).cmplt(limit).bitmask() << first
                    };
                    let in_run = (1 << (end - start).min(BLOCK)) - 1;
                    let itself = 1 << own.wrapping_sub(start).min(BLOCK);
                    let mask = (near(0) | near(LANES)) & in_run & !itself;
                    for first in [0, LANES] {
                        let (lanes, count) = SET_LANES[mask as usize >> first & 15];
                        found.push(lanes.map(|lane| lane + (start + first) as u32), count);
                    }
                    start += BLOCK;
                    if start >= end {
                        break;
                    }
                }
            },
        );
    }

    /// Visits runs of slots that hold each point within `range` once, and some points that are not.
    #[inline(always)]
    fn for_each_run(&self, at: Vec2, range: f32, mut visit: impl FnMut(Range<usize>)) {
        let (first, size) = if range <= self.cell {
            // Always three by three, so that the loop below is predicted.
            (self.cell_at(at).wrapping_sub(UVec2::ONE), UVec2::splat(3))
        } else if range * self.cells_per_metre * 2.0 + 4.0 < self.pitch as f32 {
            let first = self.cell_at(at - range);
            (first, self.cell_at(at + range).wrapping_sub(first) + 1)
        } else {
            (UVec2::ZERO, UVec2::ZERO)
        };
        if size.y == 0 || self.items.is_empty() {
            // The range wraps round the grid. Short runs, so that `MAX_PER_ROW` leaves nobody out.
            let starts = (0..self.len()).step_by(MAX_PER_ROW);
            return starts.for_each(|start| visit(start..(start + MAX_PER_ROW).min(self.len())));
        }
        let start = |bucket: u32| self.starts[bucket as usize] as usize;
        let mut bucket = self.bucket(first);
        for _ in 0..size.y {
            let (end, count) = (bucket + size.x, self.mask + 1);
            visit(start(bucket)..start(end.min(count)));
            if end > count {
                visit(0..start(end - count));
            }
            bucket = (bucket + self.pitch) & self.mask;
        }
    }

    /// Adding 1.5 × 2²³ rounds a float to an integer in its low bits, which is quicker than a cast.
    #[inline(always)]
    fn cell_at(&self, at: Vec2) -> UVec2 {
        let rounded = at * self.cells_per_metre + 12_582_912.0;
        UVec2::new(rounded.x.to_bits(), rounded.y.to_bits())
    }

    #[inline(always)]
    fn bucket(&self, cell: UVec2) -> u32 {
        cell.y.wrapping_mul(self.pitch).wrapping_add(cell.x) & self.mask
    }
}

/// Up to `most` slots of a run, centred on `own` if the run has it.
#[inline(always)]
fn at_most(most: usize, run: Range<usize>, own: usize) -> Range<usize> {
    if run.end - run.start <= most {
        return run;
    }
    let middle = if run.contains(&own) {
        own
    } else {
        run.start.midpoint(run.end)
    };
    let start = middle
        .saturating_sub(most / 2)
        .clamp(run.start, run.end - most);
    start..start + most
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_update_gives_what_a_rebuild_does() {
        let spot = |index: u32| {
            Vec4::new((index * 37 % 41) as f32, (index * 53 % 29) as f32, 0.0, 0.3) * 0.4
        };
        let mut points = Vec::from_iter((0..900).map(spot));
        let (mut updated, mut rebuilt) = (SpatialGrid::default(), SpatialGrid::default());
        updated.rebuild(1.0, &points);
        for round in 0..200 {
            let moved =
                Vec::from_iter((round % 7..900).step_by(if round % 50 == 0 { 1 } else { 130 }));
            for &item in &moved {
                points[item as usize] += (spot(item + round) - spot(item * 3)) * 0.15;
            }
            updated.update(&points, &moved);
            rebuilt.rebuild(1.0, &points);
            assert_eq!(format!("{updated:?}"), format!("{rebuilt:?}"));
        }
    }

    #[test]
    fn every_point_in_range_is_found_once_wherever_the_rows_wrap() {
        let spot = |index: usize| {
            Vec2::new((index * 37 % 101) as f32, (index * 53 % 89) as f32) * 0.7 - 30.0
        };
        for count in [0, 1, 7, 900] {
            let point = |index| match index % 9 {
                8 => Vec4::NAN,
                _ => spot(index).extend(0.0).extend(0.0),
            };
            let (points, mut grid) = (
                Vec::from_iter((0..count).map(point)),
                SpatialGrid::default(),
            );
            grid.rebuild(1.5, &points);
            for (from, range) in (0..1000)
                .map(spot)
                .zip([1.5, 0.4, 4.0, 9.0, 200.0].into_iter().cycle())
            {
                let is_near =
                    |&index: &usize| points[index].xy().distance_squared(from) < range * range;
                let wanted = Vec::from_iter((0..count).filter(is_near));
                let (mut visited, mut found) = (Vec::new(), Neighbours::default());
                grid.for_each_within(from, range, |slot| visited.push(slot));
                grid.find_neighbours(0, from, range, &mut found);
                let others = visited.iter().filter(|&&slot| slot != 0);
                assert!(
                    others
                        .map(|&slot| slot as u32)
                        .eq(found.slots[..found.len].iter().copied())
                );
                let mut items = Vec::from_iter(visited.into_iter().map(|slot| grid.item(slot)));
                items.sort_unstable();
                assert_eq!(items, wanted);
            }
        }
    }
}
