//! Moving a scenario onto a level that was not made for it.

use bevy::prelude::*;

use super::{Ground, Scenario, ground::middle_of};
use crate::sim::{FileError, RunSeed, StableId, Tick};
use crate::space::TileGrid;

/// How many cells of the level the bases are spread over, for each squad.
const CELLS_PER_SQUAD: usize = 700;

/// How many cells beyond those the player may start in.
const OUTSKIRTS: usize = 2500;

impl Scenario {
    /// The same forces on another level, around a part of its largest area that the seed picks.
    ///
    /// Turfs are spread as far apart as that part allows, with a goal in each of the first. The
    /// player starts as far from them as its outskirts allow. Props and shades are dropped.
    pub fn on_map(mut self, map: TileGrid, seed: u64) -> Result<Self, FileError> {
        let no_room = || FileError::Inconsistent("the level has no free cell".to_owned());
        let ground = Ground::largest(&map).ok_or_else(no_room)?;
        let mut random = RunSeed(seed).stream(StableId::default(), "relocate", Tick(0));
        let heart = ground.spot(&mut random);
        let inner = CELLS_PER_SQUAD * self.squads().count().max(1);
        let cells = ground
            .outward_from(heart)
            .take(inner + OUTSKIRTS)
            .map(middle_of);
        let cells: Vec<_> = cells.collect();
        let loneliest = |among: &[Vec2], taken: &[Vec2]| {
            let gap = |at: &&Vec2| taken.iter().map(|t| t.distance(**at).to_bits()).min();
            among.iter().rev().max_by_key(gap).copied().unwrap_or(heart)
        };
        let inside = &cells[..inner.min(cells.len().div_ceil(2))];
        let mut taken = Vec::new();
        for squad in self.bases.iter_mut().flat_map(|base| &mut base.squads) {
            squad.at = loneliest(inside, &taken);
            taken.push(squad.at);
            let spots = ground.outward_from(squad.at).step_by(7).map(middle_of);
            let spots = spots.chain(std::iter::repeat(squad.at));
            for (npc, spot) in squad.members.iter_mut().zip(spots) {
                npc.at = spot;
            }
        }
        for (index, goal) in self.goals.iter_mut().enumerate() {
            *goal = taken
                .get(index)
                .or(random.pick(inside))
                .copied()
                .unwrap_or(heart);
        }
        for npc in &mut self.loners {
            npc.at = random.pick(inside).copied().unwrap_or(heart);
            taken.push(npc.at);
        }
        self.start = loneliest(&cells, &taken);
        (self.ground, self.props, self.shades) = (map, Vec::new(), Vec::new());
        Ok(self)
    }
}
