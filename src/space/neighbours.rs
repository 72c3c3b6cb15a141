//! Who is next to whom, without a pass over all pairs.

use bevy::prelude::*;

/// Points sorted by cell. Cells wrap around, so the grid needs no bounds and keeps its storage.
#[derive(Debug, Default)]
pub(crate) struct NeighbourGrid {
    cell: f32,
    /// The number of cells along a side is a power of two, and this is one less.
    mask: i32,
    starts: Vec<u32>,
    items: Vec<(Vec2, u32)>,
}

impl NeighbourGrid {
    /// Replaces the points. A search will reach at least `reach` metres.
    pub fn rebuild(&mut self, reach: f32, points: impl Iterator<Item = (Vec2, u32)> + Clone) {
        let count = points.clone().count();
        let side = (count * 2).isqrt().next_power_of_two().max(4);
        self.cell = reach.max(0.1);
        self.mask = side as i32 - 1;
        self.starts.clear();
        self.starts.resize(side * side + 2, 0);
        for (at, _) in points.clone() {
            let bucket = self.bucket(self.cell_of(at));
            self.starts[bucket + 2] += 1;
        }
        for bucket in 2..self.starts.len() {
            self.starts[bucket] += self.starts[bucket - 1];
        }
        self.items.resize(count, default());
        // Filling a bucket moves its cursor to where the next bucket starts.
        for point in points {
            let cursor = self.bucket(self.cell_of(point.0)) + 1;
            self.items[self.starts[cursor] as usize] = point;
            self.starts[cursor] += 1;
        }
    }

    /// Offers each point within reach of `at`, those of its own cell first. It leaves a cell once
    /// `per_cell` have been taken from it, which bounds the work in a crush.
    #[inline]
    pub fn offer(&self, at: Vec2, per_cell: usize, mut take: impl FnMut(u32) -> bool) {
        const STEPS: [i32; 3] = [0, -1, 1];
        let (middle, reach) = (self.cell_of(at), self.cell * self.cell);
        for y in STEPS {
            for x in STEPS {
                let bucket = self.bucket(middle.wrapping_add(IVec2::new(x, y)));
                let Some(&[start, end]) = self.starts.get(bucket..bucket + 2) else {
                    return;
                };
                let mut taken = 0;
                for &(point, item) in &self.items[start as usize..end as usize] {
                    taken += usize::from(point.distance_squared(at) <= reach && take(item));
                    if taken == per_cell {
                        break;
                    }
                }
            }
        }
    }

    fn cell_of(&self, at: Vec2) -> IVec2 {
        // `floor` is a call into the C library on most targets.
        let floor = |it: f32| (it as i32).wrapping_sub(i32::from(it < it as i32 as f32));
        let scaled = at / self.cell.max(0.1);
        IVec2::new(floor(scaled.x), floor(scaled.y))
    }

    fn bucket(&self, cell: IVec2) -> usize {
        ((cell.y & self.mask) * (self.mask + 1) + (cell.x & self.mask)) as usize
    }
}
