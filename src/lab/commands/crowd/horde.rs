//! The game that `lab crowd` times: who starts where, and what happens between ticks.

use bevy::prelude::*;
use clap::ValueEnum;

use super::HZ;
use crate::brain::{Route, Travel};
use crate::knowledge::Tip;
use crate::lab::commands::wanderer::Wanderer;
use crate::perception::Subject;
use crate::prelude::*;
use crate::sandbox::{WalkableArea, cell_centre};
use crate::settings::file::FileError;
use crate::sim::{RandomStream, RunSeed, Tick};
use crate::space::{Door, DoorState};

/// The number of NPCs per squad, and of squads per base.
const GROUP_SIZE: usize = 10;
/// The distance from the goal that counts as arrival, in metres.
const ARRIVAL_RADIUS: f32 = 2.0;
const PROJECTILES: usize = 1000;
/// In metres per second.
const SHOT_SPEED: f32 = 20.0;
/// An NPC's mean lifetime in `Case::Churn`, in seconds.
const MEAN_LIFETIME: usize = 30;

#[derive(ValueEnum, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Case {
    /// They chase a moving player, whose position their Commanders are told once a second.
    Chase,
    /// The same, and the player stands still.
    Still,
    /// They are ordered to one goal, which removes whoever gets within 2 m.
    Arrive,
    /// Each is ordered to a goal of its own.
    OwnGoals,
    /// They chase, and start two to a cell around the player.
    Packed,
    /// They chase through 1,000 shots in flight.
    Projectiles,
    /// They chase as two factions, which fight each other too.
    Factions,
    /// They chase while a door opens or locks every second.
    Door,
    /// They chase, and each dies and is replaced about every 30 s.
    Churn,
}

pub(crate) struct Horde {
    case: Case,
    ground: WalkableArea,
    random: RandomStream,
    player: Wanderer,
    starts: Vec<Vec2>,
    npcs: Vec<Entity>,
    squads: Vec<Entity>,
    /// The shots, or the door.
    props: Vec<Entity>,
    arrived: usize,
    /// The NPCs still waiting for a first path. `under_way` is the tick on which this became empty.
    planning: Vec<Entity>,
    under_way: Option<usize>,
}

fn placed(at: Vec2) -> Transform {
    Transform::from_translation(at.extend(0.0))
}

impl Horde {
    pub fn plan(map: &TileGrid, case: Case, count: usize, seed: u64) -> Result<Self, FileError> {
        let ground = WalkableArea::largest(map)?;
        let mut random = RunSeed::new(seed).stream(default(), "crowd", Tick(0));
        let goal = ground.random_spot(&mut random);
        let cells = ground.flood_fill(goal).skip(1).map(cell_centre);
        let mut starts: Vec<_> = match case {
            Case::Packed => Vec::from_iter(cells.flat_map(|at| [at - 0.22, at + 0.22]).take(count)),
            _ => cells.collect(),
        };
        if starts.len() < count {
            return Err(FileError::Inconsistent(format!(
                "the level's largest area has room for {} NPCs, not {count}",
                starts.len()
            )));
        }
        // A partial Fisher-Yates shuffle.
        for index in 0..count {
            let other = index + (random.unit() * (starts.len() - index) as f32) as usize;
            let last = starts.len() - 1;
            starts.swap(index, other.min(last));
        }
        starts.truncate(count);
        let mut player = Wanderer::new(Entity::PLACEHOLDER);
        player.teleport(goal.floor().as_ivec2());
        Ok(Self {
            case,
            ground,
            random,
            player,
            starts,
            npcs: default(),
            squads: default(),
            props: default(),
            arrived: 0,
            planning: default(),
            under_way: None,
        })
    }

    /// The start positions: the player's, and then each NPC's.
    pub fn starts(&self) -> impl Iterator<Item = Vec2> {
        std::iter::once(self.player.at).chain(self.starts.iter().copied())
    }

    fn is_ordered(&self) -> bool {
        matches!(self.case, Case::Arrive | Case::OwnGoals)
    }

    fn spawn_one(&self, world: &mut World, index: usize, at: Vec2) -> Entity {
        let is_rival = self.case == Case::Factions && (index / GROUP_SIZE / GROUP_SIZE) % 2 == 1;
        let faction = match is_rival {
            true => Faction(2),
            false => Faction::ENEMIES,
        };
        let squad = MemberOf(self.squads[index / GROUP_SIZE]);
        let npc = (Brain::default(), Senses::horde(), faction, squad);
        world.spawn((npc, placed(at))).id()
    }

    pub fn spawn(&mut self, world: &mut World) {
        if !self.is_ordered() {
            self.player.entity = world.spawn((Protagonist, placed(self.player.at))).id();
        }
        let squads = self.starts.len().div_ceil(GROUP_SIZE);
        let bases = (0..squads.div_ceil(GROUP_SIZE)).map(|_| world.spawn(Director::default()).id());
        let bases = Vec::from_iter(bases);
        for index in 0..squads {
            let squad = (Commander::default(), SquadOf(bases[index / GROUP_SIZE]));
            self.squads.push(world.spawn(squad).id());
        }
        for (index, &at) in self.starts.iter().enumerate() {
            self.npcs.push(self.spawn_one(world, index, at));
        }
        self.planning.clone_from(&self.npcs);
        for &npc in &self.npcs {
            let goal = match self.case {
                Case::Arrive => self.player.at,
                Case::OwnGoals => self.ground.random_spot(&mut self.random),
                _ => break,
            };
            let order = Order::move_to(goal.extend(0.0)).at(Gait::Run);
            world.resource_mut::<Orders>().issue(npc, order);
        }
        let shot = Projectile::new(Faction::PLAYERS, Vec3::ZERO);
        let shot = (shot, placed(Vec2::NEG_ONE));
        let door = (Door::new(4.0), placed(self.player.at + Vec2::Y * 2.5));
        self.props = match self.case {
            Case::Projectiles => world.spawn_batch(vec![shot; PROJECTILES]).collect(),
            Case::Door => vec![world.spawn(door).id()],
            _ => Vec::new(),
        };
    }

    /// What the game does before a tick.
    pub fn step(&mut self, world: &mut World, tick: usize) {
        let has_no_path =
            |route: &Route| !matches!(route.travel(), Travel::Going | Travel::Arrived);
        self.planning
            .retain(|&npc| world.get(npc).is_some_and(has_no_path));
        self.under_way = self.under_way.or(self.planning.is_empty().then_some(tick));
        match self.case {
            Case::Arrive => self.remove_arrivals(world),
            Case::Projectiles => self.move_projectiles(world),
            Case::Churn => self.replace_some(world),
            Case::Door
                if tick.is_multiple_of(HZ)
                    && let Some(mut door) = world.get_mut::<Door>(self.props[0]) =>
            {
                door.state = match door.state {
                    DoorState::Open => DoorState::Locked,
                    _ => DoorState::Open,
                };
            }
            _ => {}
        }
        if self.is_ordered() {
            return;
        }
        if self.case != Case::Still {
            self.player.step(world, &self.ground, &mut self.random);
        }
        if tick.is_multiple_of(HZ)
            && let Some(&id) = world.get::<StableId>(self.player.entity)
        {
            let at = self.player.at.extend(0.0);
            let tip = |&squad| Tip::new(squad, Subject::Actor(id), at);
            world.write_message_batch(self.squads.iter().map(tip));
        }
    }

    fn remove_arrivals(&mut self, world: &mut World) {
        for (at, &npc) in self.positions(world).into_iter().zip(&self.npcs) {
            if at.is_some_and(|at| at.distance(self.player.at) <= ARRIVAL_RADIUS) {
                self.arrived += usize::from(world.despawn(npc));
            }
        }
    }

    /// A shot that meets a wall starts again somewhere else.
    fn move_projectiles(&mut self, world: &mut World) {
        let mut shots = world.query::<(&mut Projectile, &mut Transform)>();
        for (mut shot, mut at) in shots.iter_mut(world) {
            at.translation += shot.velocity / HZ as f32;
            if !self.ground.is_free(at.translation.xy().floor().as_ivec2()) {
                *at = placed(self.ground.random_spot(&mut self.random));
                shot.velocity = self.random.direction().extend(0.0) * SHOT_SPEED;
            }
        }
    }

    fn replace_some(&mut self, world: &mut World) {
        let deaths = self.npcs.len() as f32 / (MEAN_LIFETIME * HZ) as f32;
        for _ in 0..(deaths + self.random.unit()) as usize {
            let index = (self.random.unit() * self.npcs.len() as f32) as usize % self.npcs.len();
            world.despawn(self.npcs[index]);
            let at = self.ground.random_spot(&mut self.random);
            self.npcs[index] = self.spawn_one(world, index, at);
        }
    }

    pub fn positions(&self, world: &World) -> Vec<Option<Vec2>> {
        let position = |&npc: &Entity| Some(world.get::<Transform>(npc)?.translation.xy());
        self.npcs.iter().map(position).collect()
    }

    /// The fraction of NPCs that reached the goal. `None` except in `Case::Arrive`.
    pub fn arrived(&self) -> Option<f64> {
        (self.case == Case::Arrive).then(|| self.arrived as f64 / self.npcs.len() as f64)
    }

    /// The number of ticks until every NPC had its first path.
    pub fn under_way_after(&self) -> Option<usize> {
        self.under_way
    }
}
