//! Moving a scenario onto a level that was not made for it.

use bevy::prelude::*;

use super::Scenario;
use crate::sandbox::ground::{WalkableArea, cell_centre};
use crate::settings::file::FileError;
use crate::sim::{RunSeed, StableId, Tick};
use crate::space::TileGrid;
use crate::spawning::{Action, When};

/// How many cells of the level the bases are spread over, for each squad.
const CELLS_PER_SQUAD: usize = 700;

/// How many more cells around the bases' area the player may start in.
const OUTSKIRTS: usize = 2500;

impl Scenario {
    /// The same forces on another level, around a part of its largest area that the seed picks.
    ///
    /// Turfs are spread as far apart as that part allows, with a goal and a zone in each. The
    /// player starts as far from them as its outskirts allow. Props and shades are dropped, and lamps,
    /// objects and places are scattered among the turfs.
    /// A scenario with an exit gets a route of up to about 350 m, with its areas and supply spots along it.
    pub fn on_map(mut self, map: TileGrid, seed: u64) -> Result<Self, FileError> {
        let ground = WalkableArea::largest(&map)?;
        let mut random = RunSeed(seed).stream(StableId::default(), "relocate", Tick(0));
        let centre = ground.random_spot(&mut random);
        let inner = CELLS_PER_SQUAD * self.squads().count().max(1);
        let cells = ground.flood_fill(centre).take(inner + OUTSKIRTS);
        let cells = Vec::from_iter(cells.map(cell_centre));
        let furthest_from = |among: &[Vec2], taken: &[Vec2]| {
            let gap = |at: &&Vec2| taken.iter().map(|to| to.distance(**at).to_bits()).min();
            among
                .iter()
                .rev()
                .max_by_key(gap)
                .copied()
                .unwrap_or(centre)
        };
        let inside = &cells[..inner.min(cells.len().div_ceil(2))];
        let mut taken = Vec::new();
        for squad in self.bases.iter_mut().flat_map(|base| &mut base.squads) {
            squad.at = furthest_from(inside, &taken);
            taken.push(squad.at);
            let spots = ground.flood_fill(squad.at).step_by(7).map(cell_centre);
            let spots = spots.chain(std::iter::repeat(squad.at));
            for (npc, spot) in squad.members.iter_mut().zip(spots) {
                npc.at = spot;
            }
        }
        for (index, goal) in self.goals.iter_mut().enumerate() {
            let spot = taken.get(index).or(random.pick(inside));
            *goal = spot.copied().unwrap_or(centre);
        }
        for npc in &mut self.loners {
            npc.at = random.pick(inside).copied().unwrap_or(centre);
            taken.push(npc.at);
        }
        self.start = furthest_from(&cells, &taken);
        for base in &mut self.bases {
            for (zone, squad) in base.zones.iter_mut().zip(base.squads.iter().cycle()) {
                zone.at = squad.at;
            }
        }
        let mut squads = self.bases.iter_mut().flat_map(|base| &mut base.squads);
        if let Some((squad, distance)) = squads.next().zip(self.start_in_sight) {
            let is_in_sight = |at: &&Vec2| {
                let steps = (at.distance(squad.at) * 8.0) as u16 + 1;
                let mut shares = (0..=steps).map(|step| f32::from(step) / f32::from(steps));
                shares.all(|share| ground.is_free(squad.at.lerp(**at, share).as_ivec2()))
            };
            let gap = |at: &Vec2| at.distance(squad.at);
            let near = cells.iter().filter(|at| gap(at) <= distance);
            let near = near.filter(is_in_sight);
            let furthest = near.clone().map(gap).fold(0.0, f32::max);
            let rim = Vec::from_iter(near.filter(|at| gap(at) > furthest - 1.0).copied());
            self.start = random.pick(&rim).copied().unwrap_or(squad.at);
            for npc in &mut squad.members {
                npc.facing = (self.start - npc.at).to_angle().to_degrees();
            }
        }
        for point in &mut self.spawn_points {
            *point = furthest_from(&cells, &taken);
            taken.push(*point);
        }
        for cue in &mut self.spawns.cues {
            let spot = random.pick(inside).copied().unwrap_or(centre).extend(0.0);
            if let When::Near { at, .. } = &mut cue.when {
                *at = spot;
            }
            if let Action::Place(placed) = &mut cue.action {
                placed.at = spot;
            }
        }
        for at in self.fixture_positions() {
            *at = random.pick(inside).copied().unwrap_or(centre);
        }
        match self.exit {
            Some(_) => self.lay_out_route(&ground, centre, &mut random),
            None => (self.areas, self.supply_spots) = default(),
        }
        (self.ground, self.props, self.shades) = (map, Vec::new(), Vec::new());
        Ok(self)
    }
}
