//! The `squads` case: one Director on default tuning, with a zone for each of many squads, answers repeated alarms.

use bevy::ecs::message::MessageCursor;
use bevy::prelude::*;
use serde_json::{Map, Value, json};

use super::{HZ, Options, scene::Scene};
use crate::orders::ObjectiveIssued;
use crate::prelude::*;
use crate::sandbox::{WalkableArea, cell_centre};
use crate::settings::file::FileError;
use crate::sim::{RandomStream, RunSeed, Tick};
use crate::space::{Zone, ZoneOf};

const SQUAD_SIZE: usize = 4;
/// The cells of ground for each squad, if the level has them, so that a larger base is no denser.
const CELLS_PER_SQUAD: usize = 100;
/// Ticks between alarms.
const ALARM_INTERVAL: usize = 2 * HZ;
/// How far the player's shot is heard, in metres.
const SHOT_RANGE: f32 = 30.0;

pub(super) struct Squads {
    map: TileGrid,
    random: RandomStream,
    /// Where each squad's members start. The first is the middle of its zone.
    starts: Vec<Vec<Vec3>>,
    player: Entity,
    npcs: Vec<Entity>,
    issued: MessageCursor<ObjectiveIssued>,
    objectives: usize,
    corrections: usize,
}

impl Squads {
    pub fn plan(map: TileGrid, options: &Options) -> Result<Self, FileError> {
        let count = options.npcs as usize;
        let squads = count.div_ceil(SQUAD_SIZE);
        let ground = WalkableArea::largest(&map)?;
        let mut random = RunSeed::new(options.seed).stream(default(), "crowd", Tick(0));
        let cells = ground.flood_fill(ground.random_spot(&mut random));
        let cells = Vec::from_iter(cells.take(squads * CELLS_PER_SQUAD));
        let starts = (0..squads).filter_map(|squad| {
            let around = ground.flood_fill(cell_centre(*random.pick(&cells)?));
            let members = around.take(SQUAD_SIZE.min(count - squad * SQUAD_SIZE));
            Some(members.map(|cell| cell_centre(cell).extend(0.0)).collect())
        });
        Ok(Self {
            starts: starts.collect(),
            map,
            random,
            player: Entity::PLACEHOLDER,
            npcs: default(),
            issued: default(),
            objectives: 0,
            corrections: 0,
        })
    }
}

impl Scene for Squads {
    fn map(&self) -> Option<&TileGrid> {
        Some(&self.map)
    }

    fn spawn(&mut self, world: &mut World) {
        self.player = world.spawn((Protagonist, Condition::Absent)).id();
        let base = world.spawn(Director::default()).id();
        for starts in &self.starts {
            let middle = Transform::from_translation(starts[0]);
            world.spawn((Zone::new(10.0, 2, 8), ZoneOf(base), middle));
            let squad = MemberOf(world.spawn((Commander::default(), SquadOf(base))).id());
            for &at in starts {
                let npc = (Brain::default(), squad, Transform::from_translation(at));
                self.npcs.push(world.spawn(npc).id());
            }
        }
    }

    fn step(&mut self, world: &mut World, tick: usize) {
        for issued in self.issued.read(world.resource()) {
            let reason = &issued.objective.reason;
            self.objectives += 1;
            self.corrections += usize::from(matches!(
                reason,
                Reason::UnderGarrison | Reason::OverCapacity
            ));
        }
        // The player turns up in one zone after another, and fires a shot.
        if tick % ALARM_INTERVAL == HZ
            && let Some(starts) = self.random.pick(&self.starts)
        {
            let appearance = (Transform::from_translation(starts[0]), Condition::Active);
            world.entity_mut(self.player).insert(appearance);
            world.write_message(Noise::gunfire(starts[0], SHOT_RANGE).by(self.player));
        }
    }

    fn npcs(&self) -> &[Entity] {
        &self.npcs
    }

    fn results(&self) -> Map<String, Value> {
        Map::from_iter([
            ("squads".into(), json!(self.starts.len())),
            ("objectives".into(), json!(self.objectives)),
            ("corrections".into(), json!(self.corrections)),
        ])
    }
}
