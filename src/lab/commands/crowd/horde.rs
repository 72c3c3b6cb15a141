//! The horde cases of `lab crowd`: who starts where, and what happens between ticks.

use bevy::prelude::*;
use serde_json::{Map, Value, json};

use super::scene::{Case, Scene};
use super::{HZ, Options, quality};
use crate::actor::Exposure;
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
/// The radius of the one large NPC in `Case::Giant`, in metres.
const GIANT_RADIUS: f32 = 3.0;
const PROJECTILES: usize = 1000;
/// In metres per second.
const SHOT_SPEED: f32 = 20.0;
/// An NPC's mean lifetime in `Case::Churn`, in seconds.
const MEAN_LIFETIME: usize = 30;

pub(super) struct Horde {
    case: Case,
    has_detail_levels: bool,
    map: TileGrid,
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
    pub fn plan(map: TileGrid, options: &Options) -> Result<Self, FileError> {
        let (case, count) = (options.case, options.npcs as usize);
        let ground = WalkableArea::largest(&map)?;
        let mut random = RunSeed::new(options.seed).stream(default(), "crowd", Tick(0));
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
            has_detail_levels: options.lod,
            map,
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
        let figure = match (self.case, index) {
            (Case::Giant, 0) => Figure::with_radius(GIANT_RADIUS),
            _ => default(),
        };
        let npc = (Brain::default(), Senses::horde(), figure, faction, squad);
        world.spawn((npc, placed(at))).id()
    }

    fn remove_arrivals(&mut self, world: &mut World) {
        for (at, &npc) in quality::positions(world, &self.npcs)
            .into_iter()
            .zip(&self.npcs)
        {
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
}

impl Scene for Horde {
    fn tuning(&self) -> Result<Tuning, FileError> {
        let mut tuning =
            Tuning::default().overlaid(include_bytes!("../../../../assets/tuning/horde.ron"))?;
        tuning.pacing.detail.enabled = self.has_detail_levels;
        Ok(tuning)
    }

    fn map(&self) -> Option<&TileGrid> {
        Some(&self.map)
    }

    fn unusual_radius(&self) -> Option<f32> {
        (self.case == Case::Giant).then_some(GIANT_RADIUS)
    }

    fn spawn(&mut self, world: &mut World) {
        if !self.is_ordered() {
            let mut exposure = Exposure::default();
            if self.case == Case::Rest {
                (exposure.visibility, exposure.loudness) = (0.0, 0.0);
            }
            let player = (Protagonist, exposure, placed(self.player.at));
            self.player.entity = world.spawn(player).id();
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
            let run_to = |goal: Vec2| Order::move_to(goal.extend(0.0)).at(Gait::Run);
            let order = match self.case {
                Case::Arrive => run_to(self.player.at),
                Case::OwnGoals => run_to(self.ground.random_spot(&mut self.random)),
                Case::Rest => Order::hold(),
                _ => break,
            };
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

    fn step(&mut self, world: &mut World, tick: usize) {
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
            && self.case != Case::Rest
            && let Some(&id) = world.get::<StableId>(self.player.entity)
        {
            let at = self.player.at.extend(0.0);
            let tip = |&squad| Tip::new(squad, Subject::Actor(id), at);
            world.write_message_batch(self.squads.iter().map(tip));
        }
    }

    fn npcs(&self) -> &[Entity] {
        &self.npcs
    }

    fn results(&self) -> Map<String, Value> {
        let arrived = self.arrived as f64 / self.npcs.len() as f64;
        let under_way = self.under_way.map(|ticks| ticks as f32 / HZ as f32);
        Map::from_iter([
            (
                "arrived".into(),
                json!((self.case == Case::Arrive).then_some(arrived)),
            ),
            ("under_way_after".into(), json!(under_way)),
        ])
    }
}
