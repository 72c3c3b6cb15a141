//! K-nearest-neighbour search over points, in a uniform grid.

use bevy::prelude::*;
use smallvec::SmallVec;

use crate::sim::Point;
use crate::space::geometry::cells::{Buckets, Cells};

/// Up to this many points share one cell.
const MAX_IN_ONE_CELL: usize = 96;
/// How many points a cell of a larger set holds, on average.
const PER_CELL: f32 = 3.0;

pub(crate) struct NearestIndex {
    cells: Cells,
    points: Buckets<(Point, u32)>,
}

impl NearestIndex {
    pub fn new(points: Vec<(Point, u32)>) -> Self {
        let grounds = points.iter().map(|(at, _)| at.ground);
        let area = grounds.fold(Rect::EMPTY, |area, at| area.union_point(at));
        let size = match points.len() {
            ..=MAX_IN_ONE_CELL => f32::MAX,
            count => {
                (area.size().max(Vec2::ONE).element_product() * PER_CELL / count as f32).sqrt()
            }
        };
        let cells = Cells::new(area, size);
        let with_cell = |(at, item): (Point, u32)| (cells.at(at.ground), (at, item));
        let placed = Vec::from_iter(points.into_iter().map(with_cell));
        Self {
            points: Buckets::new(&cells, &placed),
            cells,
        }
    }

    /// Up to `most` of the `wanted` items within `reach`, nearest first. The search expands ring by ring, and
    /// stops once no further cell can hold a nearer item.
    pub fn nearest(
        &self,
        (from, reach): (Point, f32),
        most: usize,
        wanted: impl Fn(u32) -> bool,
    ) -> impl Iterator<Item = u32> {
        let (middle, last) = (self.cells.at(from.ground), self.cells.count - 1);
        let (area, own) = (self.cells.area, self.cells.area_of(middle));
        let clamped = from.ground.clamp(area.min, area.max);
        let outside = from.ground.distance_squared(clamped);
        let border = (from.ground - own.min).min(own.max - from.ground);
        // Pack the squared distance above the item, so that both sort as one integer.
        let rank = |squared: f32, item: u32| u64::from(squared.to_bits()) << 32 | u64::from(item);
        let (mut found, mut limit) = (SmallVec::<[u64; 8]>::new(), rank(reach * reach, u32::MAX));
        let mut lower_bound = outside;
        for ring in 0..=middle.max(last - middle).max_element() {
            if rank(lower_bound, 0) > limit {
                break;
            }
            let (min, max) = (middle - ring, middle + ring);
            let mut add = |y, first: i32, end: i32| {
                for &(at, item) in self.points.row(y, first, end) {
                    let rank = rank(Vec3::from(at).distance_squared(from.into()), item);
                    if rank <= limit && wanted(item) {
                        found.insert(found.partition_point(|&other| other < rank), rank);
                        found.truncate(most);
                        limit = found.get(most.saturating_sub(1)).copied().unwrap_or(limit);
                    }
                }
            };
            for y in min.y.max(0)..=max.y.min(last.y) {
                if y == min.y || y == max.y {
                    add(y, min.x.max(0), max.x.min(last.x));
                } else {
                    let columns = [min.x, max.x].into_iter();
                    for x in columns.filter(|x| (0..=last.x).contains(x)) {
                        add(y, x, x);
                    }
                }
            }
            // Any point in a further ring is at least this far away.
            let metres = border.min_element().max(0.0) + ring as f32 * self.cells.size;
            lower_bound = outside.max(metres * metres);
        }
        found.into_iter().map(|rank| rank as u32)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_point_in_reach_comes_once_and_in_order() {
        let spot = |index: u32| {
            let ground = UVec2::new(index * 37 % 101, index * 53 % 89);
            Point::new(ground.as_vec2(), 0.0)
        };
        for count in [5, 2000] {
            let grid = NearestIndex::new((0..count).map(|index| (spot(index), index)).collect());
            for (from, reach) in [
                (Vec2::splat(40.5), 30.0),
                (Vec2::new(-20.0, 50.0), 60.0),
                (Vec2::ZERO, 500.0),
            ] {
                let gap = |index: &u32| spot(*index).ground.distance(from);
                let within = (Point::new(from, 0.0), reach);
                let mut found: Vec<_> = grid.nearest(within, usize::MAX, |_| true).collect();
                let is_odd = |index: u32| index % 2 == 1;
                let odd = found.iter().copied().filter(|&index| is_odd(index));
                assert!(grid.nearest(within, 4, is_odd).eq(odd.take(4)));
                assert!(found.is_sorted_by_key(gap));
                found.sort_unstable();
                let in_reach = (0..count).filter(|index| gap(index) <= reach);
                assert_eq!(found, Vec::from_iter(in_reach));
            }
        }
    }
}
