//! Moving a scenario onto a level that was not made for it.

use bevy::prelude::*;

use super::Scenario;
use crate::sandbox::ground::{Ground, middle_of};
use crate::settings::file::FileError;
use crate::sim::{RunSeed, StableId, Tick};
use crate::space::TileGrid;
use crate::spawning::{Action, When};

/// How many cells of the level the bases are spread over, for each squad.
const CELLS_PER_SQUAD: usize = 700;

/// How many cells beyond those the player may start in.
const OUTSKIRTS: usize = 2500;

impl Scenario {
    /// The same forces on another level, around a part of its largest area that the seed picks.
    ///
    /// Turfs are spread as far apart as that part allows, with a goal and a zone in each. The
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
        for base in &mut self.bases {
            for (zone, squad) in base.zones.iter_mut().zip(base.squads.iter().cycle()) {
                zone.at = squad.at;
            }
        }
        let first = self
            .bases
            .iter_mut()
            .flat_map(|base| &mut base.squads)
            .next();
        if let Some((squad, distance)) = first.zip(self.start_in_sight) {
            let is_in_sight = |at: &&Vec2| {
                let steps = (at.distance(squad.at) * 8.0) as u16 + 1;
                (0..=steps).all(|step| {
                    ground.is_free(
                        squad
                            .at
                            .lerp(**at, f32::from(step) / f32::from(steps))
                            .as_ivec2(),
                    )
                })
            };
            let near = cells
                .iter()
                .filter(|at| at.distance(squad.at) <= distance)
                .filter(is_in_sight);
            let furthest = near
                .clone()
                .map(|at| at.distance(squad.at))
                .fold(0.0, f32::max);
            let rim: Vec<_> = near
                .filter(|at| at.distance(squad.at) > furthest - 1.0)
                .copied()
                .collect();
            self.start = random.pick(&rim).copied().unwrap_or(squad.at);
            for npc in &mut squad.members {
                npc.facing = (self.start - npc.at).to_angle().to_degrees();
            }
        }
        for point in &mut self.spawn_points {
            *point = loneliest(&cells, &taken);
            taken.push(*point);
        }
        for cue in &mut self.spawns.cues {
            let spot = random.pick(inside).copied().unwrap_or(heart).extend(0.0);
            if let When::Near { at, .. } = &mut cue.when {
                *at = spot;
            }
            if let Action::Place(placed) = &mut cue.action {
                placed.at = spot;
            }
        }
        (self.ground, self.props, self.shades) = (map, Vec::new(), Vec::new());
        Ok(self)
    }
}
