//! The `noise` case: a noise among many listeners.

use bevy::prelude::*;
use serde_json::{Map, Value, json};

use super::{HZ, Options, scene::Scene};
use crate::actor::Noise;
use crate::knowledge::Contacts;
use crate::perception::Source;
use crate::prelude::*;
use crate::sandbox::{WalkableArea, cell_centre};
use crate::settings::file::FileError;
use crate::sim::{RandomStream, RunSeed, Tick};

/// Listeners start on this many cells around one spot, or on one each if there are more of them.
const CELLS: usize = 10_000;
/// Shots are fired from this many cells around the same spot.
const SHOT_CELLS: usize = 400;
/// How far a shot carries, in metres.
const RANGE: f32 = 150.0;

pub(super) struct Noises {
    map: TileGrid,
    random: RandomStream,
    starts: Vec<Vec2>,
    shot_places: Vec<Vec2>,
    npcs: Vec<Entity>,
    /// The most listeners that knew of a noise just before the next.
    heard: usize,
}

impl Noises {
    pub fn plan(map: TileGrid, options: &Options) -> Result<Self, FileError> {
        let (ground, count) = (WalkableArea::largest(&map)?, options.npcs as usize);
        let mut random = RunSeed::new(options.seed).stream(default(), "crowd", Tick(0));
        let cells = ground.flood_fill(ground.random_spot(&mut random));
        let cells = Vec::from_iter(cells.take(count.max(CELLS)).map(cell_centre));
        if cells.len() < count {
            return Err(FileError::Inconsistent(format!(
                "the level's largest area has room for {} NPCs, not {count}",
                cells.len()
            )));
        }
        let spaced =
            |index: usize| cells[(index as u64 * cells.len() as u64 / count as u64) as usize];
        Ok(Self {
            map,
            random,
            starts: (0..count).map(spaced).collect(),
            shot_places: cells.iter().copied().take(SHOT_CELLS).collect(),
            npcs: Vec::new(),
            heard: 0,
        })
    }
}

impl Scene for Noises {
    fn map(&self) -> Option<&TileGrid> {
        Some(&self.map)
    }

    /// The listeners hold their ground, so that what is timed is hearing and not a chase.
    fn spawn(&mut self, world: &mut World) {
        for start in &self.starts {
            let at = Transform::from_translation(start.extend(0.0));
            let npc = world.spawn((Brain::default(), at)).id();
            world.resource_mut::<Orders>().issue(npc, Order::hold());
            self.npcs.push(npc);
        }
    }

    fn step(&mut self, world: &mut World, tick: usize) {
        if tick % HZ != HZ / 4 {
            return;
        }
        let has_heard = |contacts: &Contacts| {
            let mut contacts = contacts.known.iter();
            contacts.any(|contact| contact.source == Source::Sound)
        };
        let listeners = self.npcs.iter().filter_map(|&npc| world.get(npc));
        self.heard = self
            .heard
            .max(listeners.filter(|known| has_heard(known)).count());
        let places = &self.shot_places;
        let at = places[(self.random.unit() * places.len() as f32) as usize % places.len()];
        world.write_message(Noise::gunfire(at.extend(0.0), RANGE));
    }

    fn npcs(&self) -> &[Entity] {
        &self.npcs
    }

    fn results(&self) -> Map<String, Value> {
        Map::from_iter([("heard".into(), json!(self.heard))])
    }
}
