//! The `alarm` case: guards on default settings spot a player, fight, lose the player and search.

use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use serde_json::{Map, Value, json};

use super::{HZ, Options, scene::Scene};
use crate::commander::{SquadStatus, Tactic};
use crate::lab::commands::wanderer::Wanderer;
use crate::orders::Duty;
use crate::prelude::*;
use crate::sandbox::{WalkableArea, cell_centre};
use crate::settings::file::FileError;
use crate::sim::{RandomStream, RunSeed, Tick};

const SQUAD_SIZE: usize = 5;
/// The base covers this many cells for each guard, if the level has them.
const CELLS_PER_GUARD: usize = 40;
/// A squad's members start within this many cells, counted outward from its middle.
const CELLS_PER_SQUAD: usize = 60;
/// The ticks on which the player appears in the middle of the base, and vanishes.
const APPEARS: usize = HZ;
const VANISHES: usize = 4 * HZ;
/// How far the player's shots are heard, in metres.
const GUNFIRE_RANGE: f32 = 40.0;

pub(super) struct Alarm {
    map: TileGrid,
    ground: WalkableArea,
    random: RandomStream,
    player: Wanderer,
    starts: Vec<Vec2>,
    npcs: Vec<Entity>,
    squads: Vec<Entity>,
    /// The squads that have fought, and those that have searched.
    fought: HashSet<Entity>,
    searched: HashSet<Entity>,
    orders: u64,
}

impl Alarm {
    pub fn plan(map: TileGrid, options: &Options) -> Result<Self, FileError> {
        let (ground, count) = (WalkableArea::largest(&map)?, options.npcs as usize);
        let mut random = RunSeed::new(options.seed).stream(default(), "crowd", Tick(0));
        let middle = ground.random_spot(&mut random);
        let base = Vec::from_iter(ground.flood_fill(middle).take(count * CELLS_PER_GUARD));
        let mut starts = Vec::new();
        while starts.len() < count {
            let post = random.pick(&base).map_or(middle, |&cell| cell_centre(cell));
            let near = Vec::from_iter(ground.flood_fill(post).take(CELLS_PER_SQUAD));
            for _ in 0..SQUAD_SIZE.min(count - starts.len()) {
                starts.push(random.pick(&near).map_or(post, |&cell| cell_centre(cell)));
            }
        }
        let mut player = Wanderer::new(Entity::PLACEHOLDER);
        player.teleport(middle.floor().as_ivec2());
        Ok(Self {
            map,
            ground,
            random,
            player,
            starts,
            npcs: default(),
            squads: default(),
            fought: default(),
            searched: default(),
            orders: 0,
        })
    }

    fn count_work(&mut self, world: &World) {
        for &squad in &self.squads {
            match world.get::<SquadStatus>(squad).map(|status| status.tactic) {
                Some(Tactic::Search) => _ = self.searched.insert(squad),
                None | Some(Tactic::Routine | Tactic::Errand | Tactic::Hold) => {}
                Some(_) => _ = self.fought.insert(squad),
            }
        }
        let duties = self.npcs.iter().filter_map(|&npc| world.get::<Duty>(npc));
        self.orders = duties.map(|duty| duty.slot.issued).sum();
    }
}

impl Scene for Alarm {
    fn map(&self) -> Option<&TileGrid> {
        Some(&self.map)
    }

    fn spawn(&mut self, world: &mut World) {
        let base = world.spawn(Director::default()).id();
        let guns = Attacks::new([Attack::ranged()]);
        for starts in self.starts.chunks(SQUAD_SIZE) {
            let squad = world.spawn((Commander::default(), SquadOf(base))).id();
            self.squads.push(squad);
            for (rank, at) in starts.iter().enumerate() {
                let at = Transform::from_translation(at.extend(0.0));
                let mut npc = world.spawn((Brain::default(), MemberOf(squad), at));
                // A squad with no guns only ever assaults.
                if rank % 2 == 0 {
                    npc.insert(guns.clone());
                }
                self.npcs.push(npc.id());
            }
        }
    }

    fn step(&mut self, world: &mut World, tick: usize) {
        match tick {
            APPEARS => self.player.entity = world.spawn(Protagonist).id(),
            VANISHES => _ = (world.entity_mut(self.player.entity)).insert(Condition::Absent),
            _ => {}
        }
        if (APPEARS..VANISHES).contains(&tick) {
            self.player.step(world, &self.ground, &mut self.random);
            if tick.is_multiple_of(HZ) {
                let shot = Noise::gunfire(self.player.at.extend(0.0), GUNFIRE_RANGE);
                world.write_message(shot.by(self.player.entity));
            }
        }
        self.count_work(world);
    }

    fn npcs(&self) -> &[Entity] {
        &self.npcs
    }

    fn results(&self) -> Map<String, Value> {
        Map::from_iter([
            ("squads_that_fought".into(), json!(self.fought.len())),
            ("squads_that_searched".into(), json!(self.searched.len())),
            ("orders".into(), json!(self.orders)),
        ])
    }
}
