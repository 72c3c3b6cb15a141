//! Points that are gone through from the nearest outward.

use bevy::prelude::*;

use super::cells::{Buckets, Cells};
use crate::sim::Point;

/// Up to this many points share one cell.
const FEW: usize = 96;
/// How many points a cell of a larger set holds, on average.
const PER_CELL: f32 = 3.0;

pub(crate) struct Scatter {
    cells: Cells,
    points: Buckets<(Point, u32)>,
}

impl Scatter {
    pub fn new(points: Vec<(Point, u32)>) -> Self {
        let area = points
            .iter()
            .fold(Rect::EMPTY, |all, it| all.union_point(it.0.ground));
        let size = match points.len() {
            ..=FEW => f32::MAX,
            count => {
                (area.size().max(Vec2::ONE).element_product() * PER_CELL / count as f32).sqrt()
            }
        };
        let cells = Cells::new(area, size);
        let placed: Vec<_> = points
            .into_iter()
            .map(|it| (cells.at(it.0.ground), it))
            .collect();
        Self {
            points: Buckets::new(&cells, &placed),
            cells,
        }
    }

    /// The items within `reach`, the nearest first. It looks at one more ring of cells only when it must.
    pub fn outward(&self, from: Point, reach: f32) -> impl Iterator<Item = u32> {
        let (middle, last) = (self.cells.at(from.ground), self.cells.count - 1);
        let outside = from
            .ground
            .distance(from.ground.clamp(self.cells.area.min, self.cells.area.max));
        let rings = middle
            .max(last - middle)
            .max_element()
            .min(((reach / self.cells.size) as i32).saturating_add(1));
        let (mut rings, mut found) = (0..=if outside <= reach { rings } else { -1 }, Vec::new());
        let mut sure = 0.0;
        std::iter::from_fn(move || {
            let is_sure =
                |nearest: &(u32, u32), sure: f32| f32::from_bits(nearest.0) <= sure * sure;
            while !found.last().is_some_and(|it| is_sure(it, sure))
                && let Some(ring) = rings.next()
            {
                // Whatever is in a further ring is at least this far off.
                let own = self.cells.area_of(middle);
                sure = (from.ground - own.min)
                    .min(own.max - from.ground)
                    .min_element()
                    .max(0.0)
                    + ring as f32 * self.cells.size;
                let (min, max) = (middle - ring, middle + ring);
                let mut add = |y, first: i32, end: i32| {
                    let row = if first <= end {
                        self.points.row(y, first, end)
                    } else {
                        &[]
                    };
                    let gaps = row
                        .iter()
                        .map(|(at, item)| (Vec3::from(*at).distance_squared(from.into()), *item));
                    found.extend(
                        gaps.filter(|it| it.0 <= reach * reach)
                            .map(|(gap, item)| (gap.to_bits(), item)),
                    );
                };
                for y in min.y.max(0)..=max.y.min(last.y) {
                    if y == min.y || y == max.y {
                        add(y, min.x.max(0), max.x.min(last.x));
                    } else {
                        add(y, min.x.max(0), min.x);
                        add(y, max.x, max.x.min(last.x));
                    }
                }
                found.sort_unstable_by(|a, b| b.cmp(a));
            }
            found.pop().map(|(_, item)| item)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_point_in_reach_comes_once_and_in_order() {
        let spot = |index: u32| {
            Point::new(
                Vec2::new((index * 37 % 101) as f32, (index * 53 % 89) as f32),
                0.0,
            )
        };
        for count in [5, 2000] {
            let scatter = Scatter::new((0..count).map(|index| (spot(index), index)).collect());
            for (from, reach) in [
                (Vec2::splat(40.5), 30.0),
                (Vec2::new(-20.0, 50.0), 60.0),
                (Vec2::ZERO, 500.0),
            ] {
                let gap = |index: &u32| spot(*index).ground.distance(from);
                let mut found: Vec<_> = scatter.outward(Point::new(from, 0.0), reach).collect();
                assert!(found.is_sorted_by_key(gap));
                found.sort_unstable();
                assert_eq!(
                    found,
                    Vec::from_iter((0..count).filter(|it| gap(it) <= reach))
                );
            }
        }
    }
}
