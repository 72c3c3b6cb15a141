//! The game that `lab crowd` times: who starts where, and what happens between ticks.

use bevy::prelude::*;
use clap::ValueEnum;

use super::HZ;
use crate::brain::{Route, Travel};
use crate::knowledge::Tip;
use crate::lab::commands::wanderer::Wanderer;
use crate::perception::Subject;
use crate::prelude::*;
use crate::sandbox::{Ground, middle_of};
use crate::settings::file::FileError;
use crate::sim::{RandomStream, RunSeed, Tick};
use crate::space::{Door, DoorState};

/// The members of a squad, and the squads of a base.
const TEN: usize = 10;
/// How near the goal counts as there, in metres.
const THERE: f32 = 2.0;
const PROJECTILES: usize = 1000;
/// In metres per second.
const SHOT_SPEED: f32 = 20.0;
/// Seconds for which an NPC lives, on average, where they die.
const LIFE: usize = 30;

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
    ground: Ground,
    random: RandomStream,
    player: Wanderer,
    starts: Vec<Vec2>,
    npcs: Vec<Entity>,
    squads: Vec<Entity>,
    /// The shots, or the door.
    props: Vec<Entity>,
    arrived: usize,
    /// Those that have not had a path yet, and the tick by which all had.
    planning: Vec<Entity>,
    under_way: Option<usize>,
}

fn placed(at: Vec2) -> Transform {
    Transform::from_translation(at.extend(0.0))
}

impl Horde {
    pub fn plan(map: &TileGrid, case: Case, count: usize, seed: u64) -> Result<Self, FileError> {
        let ground = Ground::largest(map).ok_or(FileError::Inconsistent(
            "the level has no free cell".to_owned(),
        ))?;
        let mut random = RunSeed::new(seed).stream(default(), "crowd", Tick(0));
        let goal = ground.spot(&mut random);
        let cells = ground.outward_from(goal).skip(1).map(middle_of);
        let mut starts: Vec<_> = match case {
            Case::Packed => cells
                .flat_map(|at| [at - 0.22, at + 0.22])
                .take(count)
                .collect(),
            _ => cells.collect(),
        };
        if starts.len() < count {
            return Err(FileError::Inconsistent(format!(
                "the level's largest area has room for {} NPCs, not {count}",
                starts.len()
            )));
        }
        for index in 0..count {
            let other = index + (random.unit() * (starts.len() - index) as f32) as usize;
            let last = starts.len() - 1;
            starts.swap(index, other.min(last));
        }
        starts.truncate(count);
        let mut player = Wanderer::new(Entity::PLACEHOLDER);
        player.put_in(goal.floor().as_ivec2());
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

    /// The player's, and then each NPC's.
    pub fn starts(&self) -> impl Iterator<Item = Vec2> {
        [self.player.at]
            .into_iter()
            .chain(self.starts.iter().copied())
    }

    fn is_ordered(&self) -> bool {
        matches!(self.case, Case::Arrive | Case::OwnGoals)
    }

    fn spawn_one(&self, world: &mut World, index: usize, at: Vec2) -> Entity {
        let is_rival = self.case == Case::Factions && (index / TEN / TEN) % 2 == 1;
        let faction = if is_rival {
            Faction(2)
        } else {
            Faction::ENEMIES
        };
        world
            .spawn((
                Brain::default(),
                Senses::horde(),
                faction,
                MemberOf(self.squads[index / TEN]),
                placed(at),
            ))
            .id()
    }

    pub fn spawn(&mut self, world: &mut World) {
        if !self.is_ordered() {
            self.player.entity = world.spawn((Protagonist, placed(self.player.at))).id();
        }
        let squads = self.starts.len().div_ceil(TEN);
        let bases: Vec<_> = (0..squads.div_ceil(TEN))
            .map(|_| world.spawn(Director::default()).id())
            .collect();
        self.squads = (0..squads)
            .map(|index| {
                world
                    .spawn((Commander::default(), SquadOf(bases[index / TEN])))
                    .id()
            })
            .collect();
        self.npcs = self
            .starts
            .iter()
            .enumerate()
            .map(|(index, &at)| self.spawn_one(world, index, at))
            .collect();
        self.planning.clone_from(&self.npcs);
        for &npc in self
            .npcs
            .iter()
            .filter(|_| matches!(self.case, Case::Arrive | Case::OwnGoals))
        {
            let goal = if self.case == Case::Arrive {
                self.player.at
            } else {
                self.ground.spot(&mut self.random)
            };
            world
                .resource_mut::<Orders>()
                .issue(npc, Order::move_to(goal.extend(0.0)).at(Gait::Run));
        }
        let shot = (
            Projectile::new(Faction::PLAYERS, Vec3::ZERO),
            placed(Vec2::NEG_ONE),
        );
        self.props = match self.case {
            Case::Projectiles => world.spawn_batch(vec![shot; PROJECTILES]).collect(),
            Case::Door => vec![
                world
                    .spawn((Door::new(4.0), placed(self.player.at + Vec2::Y * 2.5)))
                    .id(),
            ],
            _ => Vec::new(),
        };
    }

    /// What the game does before a tick.
    pub fn step(&mut self, world: &mut World, tick: usize) {
        self.planning.retain(|&npc| {
            world
                .get::<Route>(npc)
                .is_some_and(|it| !matches!(it.travel(), Travel::Going | Travel::Arrived))
        });
        self.under_way = self.under_way.or(self.planning.is_empty().then_some(tick));
        match self.case {
            Case::Arrive => self.remove_arrivals(world),
            Case::Projectiles => self.fly(world),
            Case::Churn => self.replace_some(world),
            Case::Door
                if tick.is_multiple_of(HZ)
                    && let Some(mut door) = world.get_mut::<Door>(self.props[0]) =>
            {
                door.state = if door.state == DoorState::Open {
                    DoorState::Locked
                } else {
                    DoorState::Open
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
        if let Some(&id) = world
            .get::<StableId>(self.player.entity)
            .filter(|_| tick.is_multiple_of(HZ))
        {
            let at = self.player.at.extend(0.0);
            world.write_message_batch(
                self.squads
                    .iter()
                    .map(|&squad| Tip::new(squad, Subject::Actor(id), at)),
            );
        }
    }

    fn remove_arrivals(&mut self, world: &mut World) {
        for (at, &npc) in self.positions(world).into_iter().zip(&self.npcs) {
            if at.is_some_and(|at| at.distance(self.player.at) <= THERE) {
                self.arrived += usize::from(world.despawn(npc));
            }
        }
    }

    /// A shot that meets a wall starts again somewhere else.
    fn fly(&mut self, world: &mut World) {
        for (mut shot, mut at) in world
            .query::<(&mut Projectile, &mut Transform)>()
            .iter_mut(world)
        {
            at.translation += shot.velocity / HZ as f32;
            if !self.ground.is_free(at.translation.xy().floor().as_ivec2()) {
                *at = placed(self.ground.spot(&mut self.random));
                shot.velocity = self.random.direction().extend(0.0) * SHOT_SPEED;
            }
        }
    }

    fn replace_some(&mut self, world: &mut World) {
        let deaths = self.npcs.len() as f32 / (LIFE * HZ) as f32;
        for _ in 0..(deaths + self.random.unit()) as usize {
            let index = (self.random.unit() * self.npcs.len() as f32) as usize % self.npcs.len();
            world.despawn(self.npcs[index]);
            let at = self.ground.spot(&mut self.random);
            self.npcs[index] = self.spawn_one(world, index, at);
        }
    }

    pub fn positions(&self, world: &World) -> Vec<Option<Vec2>> {
        self.npcs
            .iter()
            .map(|&npc| world.get::<Transform>(npc).map(|it| it.translation.xy()))
            .collect()
    }

    /// The share that the goal removed, where it does.
    pub fn arrived(&self) -> Option<f64> {
        (self.case == Case::Arrive).then(|| self.arrived as f64 / self.npcs.len() as f64)
    }

    /// The ticks until the last one had its first path.
    pub fn under_way_after(&self) -> Option<usize> {
        self.under_way
    }
}
