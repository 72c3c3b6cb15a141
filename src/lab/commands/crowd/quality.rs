//! How well a horde moves, judged from its transforms alone.

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use crate::sim::Axes;
use crate::space::TileGrid;

/// Each NPC's position, or `None` if it has been despawned.
pub(super) type Positions = [Option<Vec2>];

pub(super) fn positions(world: &World, npcs: &[Entity]) -> Vec<Option<Vec2>> {
    let axes = world.resource::<Axes>();
    let position = |&npc: &Entity| Some(axes.ground(world.get::<Transform>(npc)?.translation));
    npcs.iter().map(position).collect()
}

fn share(count: usize, all: &Positions) -> f64 {
    count as f64 / all.iter().flatten().count().max(1) as f64
}

/// The fraction of NPCs that have moved 0.5 m or more.
pub(crate) fn moving(before: &Positions, after: &Positions) -> f64 {
    let trips = std::iter::zip(before, after).filter_map(|(from, to)| from.zip(*to));
    let moved = trips.filter(|(from, to)| from.distance(*to) >= 0.5);
    share(moved.count(), after)
}

/// The distance from each NPC's middle to its nearest neighbour's, in metres, and 1 if that is further.
pub(super) fn gaps(all: &Positions) -> impl Iterator<Item = f32> {
    let npcs = || all.iter().flatten().copied().enumerate();
    let mut cells: HashMap<IVec2, Vec<(usize, Vec2)>> = default();
    for (npc, at) in npcs() {
        cells
            .entry(at.floor().as_ivec2())
            .or_default()
            .push((npc, at));
    }
    npcs().map(move |(npc, at)| {
        let corner = at.floor().as_ivec2() - 1;
        let around = (0..9).map(|index| corner + IVec2::new(index % 3, index / 3));
        let near = around.filter_map(|cell| cells.get(&cell)).flatten();
        let others = near.filter(|&&(other, _)| other != npc);
        others
            .map(|(_, other)| other.distance(at))
            .fold(1.0, f32::min)
    })
}

/// The fraction of NPCs with a neighbour nearer than 0.3 m.
pub(crate) fn overlapping(all: &Positions) -> f64 {
    share(gaps(all).filter(|&gap| gap < 0.3).count(), all)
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
