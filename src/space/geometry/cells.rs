//! A uniform grid over an area, with ray traversal and a list of items per cell.

use std::ops::Range;

use bevy::prelude::*;

use super::sparse_grid::keys_in;

/// Square cells that cover an area. Points outside it belong to the nearest cell.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cells {
    pub area: Rect,
    pub size: f32,
    pub count: IVec2,
}

impl Cells {
    /// The most cells along a side. Larger areas get larger cells.
    const MAX_PER_SIDE: f32 = 512.0;

    pub fn new(area: Rect, size: f32) -> Self {
        let size = (area.size().max_element() / Self::MAX_PER_SIDE).max(size);
        let count = (area.size() / size).as_ivec2().max(IVec2::ZERO) + 1;
        Self { area, size, count }
    }

    #[inline]
    pub fn at(&self, point: Vec2) -> IVec2 {
        let cell = ((point - self.area.min) / self.size).as_ivec2();
        cell.min(self.count - 1).max(IVec2::ZERO)
    }

    pub fn area_of(&self, cell: IVec2) -> Rect {
        let min = self.area.min + cell.as_vec2() * self.size;
        Rect::from_corners(min, min + self.size)
    }

    /// DDA traversal: visits the cells along a segment until the first hit is certain. `nearer` is
    /// given a cell and the nearest hit so far, as a fraction of the segment, and returns that or a nearer hit.
    #[inline]
    pub fn first_hit(
        &self,
        from: Vec2,
        to: Vec2,
        nearer: impl Fn(IVec2, f32) -> f32,
    ) -> Option<f32> {
        // Slab test. Dividing once makes the rest multiplications. An axis with no movement never ends the segment.
        let ray = to - from;
        let is_still = ray.abs().cmplt(Vec2::splat(1e-20));
        if is_still.any()
            && (is_still & (from.cmplt(self.area.min) | from.cmpgt(self.area.max))).any()
        {
            return None;
        }
        let per_metre = Vec2::select(is_still, Vec2::splat(1e20), ray.recip());
        let [low, high] = [self.area.min, self.area.max].map(|corner| (corner - from) * per_metre);
        let enter = low.min(high).max(Vec2::ZERO).max_element();
        let leave = Vec2::select(is_still, Vec2::ONE, low.max(high).min(Vec2::ONE)).min_element();
        if enter > leave || !ray.is_finite() {
            return None;
        }
        let mut cell = self.at(from + ray * enter);
        let ahead = IVec2::from(per_metre.cmpgt(Vec2::ZERO));
        let border = (self.area.min + (cell + ahead).as_vec2() * self.size - from) * per_metre;
        let mut border = Vec2::select(is_still, Vec2::INFINITY, border);
        let (step, across) = (ahead * 2 - 1, per_metre.abs() * self.size);
        let mut hit = f32::INFINITY;
        loop {
            hit = nearer(cell, hit);
            let axis = BVec2::new(border.x <= border.y, border.x > border.y);
            let next = border.min_element();
            cell += IVec2::from(axis) * step;
            let is_inside = cell.as_uvec2().cmplt(self.count.as_uvec2()).all();
            if (next > hit) | (next > leave) | !is_inside | !axis.any() {
                return hit.is_finite().then_some(hit);
            }
            border += Vec2::from(axis) * across;
        }
    }

    pub fn touching(&self, area: Rect) -> impl Iterator<Item = IVec2> + use<> {
        let (min, max) = (self.at(area.min), self.at(area.max));
        keys_in(IRect { min, max })
    }
}

/// A list of items per cell, counting-sorted into one allocation.
#[derive(Debug)]
pub(crate) struct Buckets<T> {
    columns: i32,
    starts: Vec<u32>,
    items: Vec<T>,
}

impl<T> Default for Buckets<T> {
    fn default() -> Self {
        Self {
            columns: 0,
            starts: Vec::new(),
            items: Vec::new(),
        }
    }
}

impl<T: Copy> Buckets<T> {
    pub fn new(cells: &Cells, placed: &[(IVec2, T)]) -> Self {
        let columns = cells.count.x;
        let bucket = |cell: IVec2| (cell.y * columns + cell.x) as usize;
        let mut starts = vec![0; cells.count.element_product() as usize + 2];
        for &(cell, _) in placed {
            starts[bucket(cell) + 2] += 1;
        }
        for index in 2..starts.len() {
            starts[index] += starts[index - 1];
        }
        let mut items: Vec<_> = placed.iter().map(|&(_, item)| item).collect();
        for &(cell, item) in placed {
            let cursor = &mut starts[bucket(cell) + 1];
            items[*cursor as usize] = item;
            *cursor += 1;
        }
        Self {
            columns,
            starts,
            items,
        }
    }

    #[inline]
    pub fn get(&self, cell: IVec2) -> &[T] {
        self.row(cell.y, cell.x, cell.x)
    }

    pub fn all(&self) -> &[T] {
        &self.items
    }

    /// Where a cell's items are among [`Self::all`].
    #[inline]
    pub fn range_of(&self, cell: IVec2) -> Range<usize> {
        self.row_range(cell.y, cell.x, cell.x)
    }

    /// The items of the cells of one row, from one column to another.
    #[inline]
    pub fn row(&self, y: i32, first: i32, last: i32) -> &[T] {
        &self.items[self.row_range(y, first, last)]
    }

    #[inline]
    fn row_range(&self, y: i32, first: i32, last: i32) -> Range<usize> {
        let start = |x: i32| self.starts.get((y * self.columns + x) as usize);
        let ends = start(first).zip(start(last + 1));
        ends.map_or(0..0, |(&start, &end)| start as usize..end as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sim::{RunSeed, Tick};
    use crate::space::geometry::solid::clip;

    #[test]
    fn a_ray_visits_every_cell_that_it_passes_through() {
        let cells = Cells::new(Rect::new(-3.0, 1.0, 12.9, 16.9), 2.0);
        let mut random = RunSeed::new(1).stream(default(), "rays", Tick(0));
        for index in 0..2000 {
            let [from, to] = [(); 2].map(|()| random.direction() * random.between(0.0, 25.0));
            let to = [to, to.with_x(from.x), to.with_y(from.y), from][index % 4];
            let visited = std::cell::RefCell::new(Vec::new());
            cells.first_hit(from, to, |cell, hit| {
                visited.borrow_mut().push(cell);
                hit
            });
            for cell in cells.touching(cells.area) {
                let crosses = |margin| {
                    clip(
                        cells.area_of(cell).intersect(cells.area).inflate(margin),
                        from,
                        to,
                    )
                    .is_some()
                };
                let is_visited = visited.borrow().contains(&cell);
                assert!(
                    if is_visited {
                        crosses(1e-3)
                    } else {
                        !crosses(-1e-3)
                    },
                    "{from} to {to}"
                );
            }
        }
    }
}
