//! Sight, reachability and walking distance on a grid, for checking spawns. It shares no code with the crate's geometry.

use std::{cmp::Reverse, collections::BinaryHeap};

use crate::space::TileGrid;

/// A ground position, in metres.
pub(super) type Spot = [f64; 2];

pub(crate) struct SpawnValidator {
    width: usize,
    /// For each cell, the number of its connected area, or 0 if it is blocked.
    areas: Vec<u32>,
}

impl SpawnValidator {
    pub fn new(map: &TileGrid) -> Self {
        let (width, count) = (map.size().x as usize, map.size().element_product() as usize);
        let is_free =
            |cell: usize| !map.is_blocked([(cell % width) as i32, (cell / width) as i32].into());
        let mut areas = vec![0; count];
        for first in 0..count {
            let mut open = vec![first];
            while let Some(cell) = open.pop() {
                if cell < count && areas[cell] == 0 && is_free(cell) {
                    areas[cell] = first as u32 + 1;
                    open.extend((cell % width > 0).then(|| cell - 1));
                    open.extend((cell % width + 1 < width).then_some(cell + 1));
                    open.extend(cell.checked_sub(width).into_iter().chain([cell + width]));
                }
            }
        }
        Self { width, areas }
    }

    fn area(&self, [x, y]: Spot) -> u32 {
        let is_inside = x >= 0.0 && y >= 0.0 && x < self.width as f64;
        let area = is_inside.then(|| self.areas.get(y as usize * self.width + x as usize));
        area.flatten().copied().unwrap_or(0)
    }

    pub fn connects(&self, a: Spot, b: Spot) -> bool {
        self.area(a) != 0 && self.area(a) == self.area(b)
    }

    /// Line of sight: splits the line at each grid line, and tests the cell at the middle of each piece.
    /// So a line that only grazes a corner is clear.
    pub fn sees(&self, a: Spot, b: Spot) -> bool {
        let is_open_at =
            |share: f64| self.area([0, 1].map(|axis| a[axis] + (b[axis] - a[axis]) * share)) != 0;
        // Most lines go deep into a wall, which a few samples show.
        let is_in_a_wall = |share: f64| !is_open_at(share - 1e-4) && !is_open_at(share + 1e-4);
        if (1..12).any(|sample| is_in_a_wall(f64::from(sample) / 12.0)) {
            return false;
        }
        let mut cuts = vec![0.0, 1.0];
        for axis in 0..2 {
            let lines = a[axis].min(b[axis]).ceil() as i32..=a[axis].max(b[axis]).floor() as i32;
            cuts.extend(lines.map(|line| (f64::from(line) - a[axis]) / (b[axis] - a[axis])));
        }
        cuts.retain(|cut| cut.is_finite());
        cuts.sort_by(f64::total_cmp);
        cuts.windows(2)
            .filter(|piece| piece[1] - piece[0] > 1e-9)
            .all(|piece| is_open_at(piece[0].midpoint(piece[1])))
    }

    /// The index of the cell that a spot is in.
    pub fn cell(&self, [x, y]: Spot) -> usize {
        (y as usize * self.width + x as usize).min(self.areas.len() - 1)
    }

    pub fn middle(&self, cell: usize) -> Spot {
        [cell % self.width, cell / self.width].map(|index| index as f64 + 0.5)
    }

    /// For each cell, the length of the shortest 8-way walk from a spot. It is infinite past `limit` metres.
    pub fn walks_from(&self, from: Spot, limit: f64) -> Vec<f64> {
        let mut walks = vec![f64::INFINITY; self.areas.len()];
        let mut open = BinaryHeap::from([Reverse((0_u64, self.cell(from)))]);
        while let Some(Reverse((bits, cell))) = open.pop() {
            let (walked, [x, y]) = (f64::from_bits(bits), self.middle(cell));
            if walks[cell].is_finite() || walked > limit {
                continue;
            }
            walks[cell] = walked;
            for (dx, dy) in (0..9).map(|index| (f64::from(index % 3 - 1), f64::from(index / 3 - 1)))
            {
                let next = [x + dx, y + dy];
                if [next, [x + dx, y], [x, y + dy]]
                    .iter()
                    .all(|&spot| self.area(spot) != 0)
                    && walks[self.cell(next)].is_infinite()
                {
                    open.push(Reverse((
                        (walked + (dx * dx + dy * dy).sqrt()).to_bits(),
                        self.cell(next),
                    )));
                }
            }
        }
        walks
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_tells_clear_lines_from_walls_and_rooms_from_sealed_ones() {
        let validator =
            SpawnValidator::new(&TileGrid::from_rows(&["...@.", ".@.@.", "...@."]).unwrap());
        assert!(validator.sees([0.5, 0.5], [2.5, 0.5]) && validator.sees([0.5, 1.5], [1.5, 0.5]));
        assert!(!validator.sees([0.5, 1.5], [2.5, 1.5]) && !validator.sees([0.5, 0.5], [2.5, 2.5]));
        assert!(validator.connects([0.5, 1.5], [2.5, 1.5]));
        let walks = validator.walks_from([0.5, 1.5], 9.0);
        assert_eq!(
            [[2.5, 1.5], [4.5, 1.5]].map(|spot| walks[validator.cell(spot)]),
            [4.0, f64::INFINITY]
        );
        assert!(
            !validator.connects([0.5, 1.5], [4.5, 1.5])
                && !validator.connects([1.5, 1.5], [1.5, 1.5])
        );
    }
}
