//! How well a horde moves, judged from its transforms alone.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use crate::space::TileGrid;

/// Where each NPC is. One that has been removed is `None`.
pub(super) type Positions = [Option<Vec2>];

fn share(count: usize, all: &Positions) -> f64 {
    count as f64 / all.iter().flatten().count().max(1) as f64
}

/// The share that is 0.5 m or more from where it was.
pub(crate) fn moving(before: &Positions, after: &Positions) -> f64 {
    let trips = before
        .iter()
        .zip(after)
        .filter_map(|(before, after)| before.zip(*after));
    share(
        trips.filter(|(from, to)| from.distance(*to) >= 0.5).count(),
        after,
    )
}

/// The share that has a neighbour nearer than 0.3 m.
pub(crate) fn overlapping(all: &Positions) -> f64 {
    let mut cells: HashMap<IVec2, Vec<Vec2>> = default();
    all.iter()
        .flatten()
        .for_each(|&at| cells.entry(at.floor().as_ivec2()).or_default().push(at));
    let has_company = |at: &&Vec2| {
        let around = (0..9).filter_map(|index| {
            cells.get(&(at.floor().as_ivec2() + IVec2::new(index % 3, index / 3) - 1))
        });
        around
            .flatten()
            .filter(|other| other.distance(**at) < 0.3)
            .count()
            > 1
    };
    share(all.iter().flatten().filter(has_company).count(), all)
}

pub(crate) fn in_walls(all: &Positions, map: &TileGrid) -> usize {
    all.iter()
        .flatten()
        .filter(|at| map.is_blocked(at.floor().as_ivec2()))
        .count()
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
        assert_eq!(
            (
                moving(&before, &after),
                overlapping(&after),
                in_walls(&after, &map)
            ),
            (0.25, 0.5, 1)
        );
    }
}
