//! How well a horde moves, judged from its transforms alone.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use crate::space::TileGrid;

/// Each NPC's position, or `None` if it has been despawned.
pub(super) type Positions = [Option<Vec2>];

fn share(count: usize, all: &Positions) -> f64 {
    count as f64 / all.iter().flatten().count().max(1) as f64
}

/// The fraction of NPCs that have moved 0.5 m or more.
pub(crate) fn moving(before: &Positions, after: &Positions) -> f64 {
    let trips = std::iter::zip(before, after).filter_map(|(from, to)| from.zip(*to));
    let moved = trips.filter(|(from, to)| from.distance(*to) >= 0.5);
    share(moved.count(), after)
}

/// The fraction of NPCs with a neighbour nearer than 0.3 m.
pub(crate) fn overlapping(all: &Positions) -> f64 {
    let mut cells: HashMap<IVec2, Vec<Vec2>> = default();
    for &at in all.iter().flatten() {
        cells.entry(at.floor().as_ivec2()).or_default().push(at);
    }
    let has_neighbour = |at: &&Vec2| {
        let corner = at.floor().as_ivec2() - 1;
        let around = (0..9).map(|index| corner + IVec2::new(index % 3, index / 3));
        let others = around.filter_map(|cell| cells.get(&cell)).flatten();
        others.filter(|other| other.distance(**at) < 0.3).count() > 1
    };
    share(all.iter().flatten().filter(has_neighbour).count(), all)
}

pub(crate) fn in_walls(all: &Positions, map: &TileGrid) -> usize {
    let cells = all.iter().flatten().map(|at| at.floor().as_ivec2());
    cells.filter(|&cell| map.is_blocked(cell)).count()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_measure_counts_what_it_says() {
        let at = |x, y| Some(Vec2::new(x, y));
        let before = [
            at(0.4, 0.5),
            at(1.1, 0.9),
            at(2.5, 0.5),
            at(1.5, 0.5),
            at(0.0, 0.0),
        ];
        let after = [
            at(0.95, 0.5),
            at(1.1, 0.5),
            at(2.5, 0.5),
            at(1.5, 0.5),
            None,
        ];
        let map = TileGrid::from_rows(&["..@"]).unwrap();
        assert_eq!(moving(&before, &after), 0.25);
        assert_eq!(overlapping(&after), 0.5);
        assert_eq!(in_walls(&after, &map), 1);
    }
}
