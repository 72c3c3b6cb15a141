//! The `cues` case: cues that ask for more NPCs than the cap allows, while the game keeps making room.

use bevy::ecs::message::MessageCursor;
use bevy::prelude::*;
use serde_json::{Map, Value, json};

use super::{HZ, Options, scene::Scene};
use crate::prelude::*;
use crate::sandbox::WalkableArea;
use crate::settings::file::FileError;
use crate::sim::{RunSeed, Tick};
use crate::spawning::{Action, Placed, When};

const NPCS_PER_CUE: u32 = 100_000;
/// In metres.
const RING_RADIUS: f32 = 30.0;
/// The cues fire at even intervals over this many seconds.
const SCRIPT_LENGTH: f32 = 5.0;
/// Ticks between the removals of the oldest NPC.
const DEATH_INTERVAL: usize = HZ / 8;

pub(super) struct Cues {
    map: TileGrid,
    cap: u32,
    plan: SpawnPlan,
    player: Vec2,
    requests: MessageCursor<SpawnRequest>,
    /// Every NPC that was spawned, oldest first.
    npcs: Vec<Entity>,
    removed: usize,
}

impl Cues {
    pub fn plan(map: TileGrid, options: &Options) -> Result<Self, FileError> {
        let ground = WalkableArea::largest(&map)?;
        let mut random = RunSeed::new(options.seed).stream(default(), "crowd", Tick(0));
        let player = ground.random_spot(&mut random);
        let plan = (0..options.cues).fold(SpawnPlan::default(), |plan, index| {
            let when = When::At(SCRIPT_LENGTH * index as f32 / options.cues as f32);
            let placed = Placed::new("grunt", ground.random_spot(&mut random).extend(0.0));
            plan.with_cue(when, Action::Place(placed.ring(NPCS_PER_CUE, RING_RADIUS)))
        });
        Ok(Self {
            map,
            cap: options.npcs,
            plan,
            player,
            requests: default(),
            npcs: default(),
            removed: 0,
        })
    }
}

impl Scene for Cues {
    fn tuning(&self) -> Result<Tuning, FileError> {
        let mut tuning = Tuning::default();
        tuning.spawning.cap = self.cap;
        Ok(tuning)
    }

    fn map(&self) -> Option<&TileGrid> {
        Some(&self.map)
    }

    fn spawn(&mut self, world: &mut World) {
        let at = Transform::from_translation(self.player.extend(0.0));
        world.spawn((Protagonist, at));
        world.insert_resource(self.plan.clone());
    }

    fn step(&mut self, world: &mut World, tick: usize) {
        let types = world.resource::<NpcTypes>();
        let requests = self.requests.read(world.resource());
        for npc in Vec::from_iter(requests.filter_map(|request| types.bundle_for(request))) {
            self.npcs.push(world.spawn(npc).id());
        }
        if tick.is_multiple_of(DEATH_INTERVAL)
            && let Some(&oldest) = self.npcs.get(self.removed)
        {
            self.removed += usize::from(world.despawn(oldest));
        }
    }

    fn npcs(&self) -> &[Entity] {
        &self.npcs
    }

    fn results(&self) -> Map<String, Value> {
        Map::from_iter([
            ("cues".into(), json!(self.plan.cues.len())),
            ("spawned".into(), json!(self.npcs.len())),
        ])
    }
}
