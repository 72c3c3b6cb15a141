//! Everything that one step of spawning goes by, and everything that comes of it.

use std::{borrow::Cow, collections::BTreeMap};

use bevy::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Cue, SpawnPlan, SpawnRequest, SpawnTicket, SpawnWaiting, SpawningTuning, Telegraph,
    TelegraphCancelled, Wait, WaveEnded, WaveFailed,
};
use crate::actor::{Class, Condition, Figure, PlayerView, Threat};
use crate::brain::Locomotion;
use crate::pacing::{Challenge, Knobs, Pacing, PlayerSnapshot};
use crate::sim::{Axes, Clock, RandomStream, RunSeed, StableId, encode};
use crate::space::{Agent, AreaCosts, Layout, PlayerSight, Tags};

/// What spawning needs to know of an NPC type.
#[derive(Clone, Debug, Default)]
pub(crate) struct SpawnTableEntry {
    pub threat: Threat,
    pub figure: Figure,
    pub locomotion: Locomotion,
    pub areas: AreaCosts,
}

impl SpawnTableEntry {
    pub fn agent(&self) -> Agent {
        self.locomotion.agent(&self.figure)
    }

    /// Where one of this type walks to from a position to get at a player: that player, the foot of
    /// the crate that it stands on, or the wall of the room that it has locked itself in. `layout` is this type's.
    pub fn way_to(&self, player: Vec3, from: Vec3, layout: &Layout) -> Option<Vec3> {
        let is_reached = |&goal: &Vec3| layout.connects(from, goal, self.agent());
        let foot = || layout.foot_of_perch(player, self.agent());
        Some(player)
            .filter(is_reached)
            .or_else(|| foot().filter(is_reached))
            .or_else(|| layout.outside_of_room(player, from, self.agent()))
    }

    /// The level as it is to one of this type.
    pub fn view_of<'a>(&self, layout: &'a Layout) -> Cow<'a, Layout> {
        match layout.has_areas() {
            true => Cow::Owned(layout.with_costs(&self.areas)),
            false => Cow::Borrowed(layout),
        }
    }
}

/// The NPC types by name.
#[derive(Resource, Default, Deref)]
pub(crate) struct SpawnTable(pub BTreeMap<String, SpawnTableEntry>);

#[derive(Clone, Copy, Deref)]
pub(crate) struct Player {
    #[deref]
    pub snapshot: PlayerSnapshot,
    pub entity: Entity,
    /// In metres per second.
    pub velocity: Vec2,
    pub view: PlayerView,
    /// What an automatic view is cut down to, where no place is behind a wall.
    pub narrower: Option<PlayerView>,
    pub eye_height: f32,
    pub lead: Option<f32>,
}

impl Player {
    /// As it will be in some seconds, if it keeps going.
    pub fn in_seconds(self, seconds: f32, layout: &Layout) -> Self {
        /// The room that a player is taken to need, in metres.
        const RADIUS: f32 = 0.3;
        let axes = &layout.axes;
        let position = layout.slide(self.position, axes.vector(self.velocity * seconds), RADIUS);
        let step = axes.ground(position - self.position);
        Self {
            snapshot: PlayerSnapshot {
                position,
                ..self.snapshot
            },
            view: self.view.moved(step, axes),
            narrower: self.narrower.map(|view| view.moved(step, axes)),
            ..self
        }
    }

    /// How many metres from it its view ends along a unit vector, or 0 if that has no end.
    pub fn edge_of_view(&self, way: Vec2, axes: &Axes) -> f32 {
        self.narrower
            .unwrap_or(self.view)
            .edge(axes.point(self.position), way, axes)
    }
}

/// An NPC that carries a ticket.
#[derive(Clone, Copy)]
pub(crate) struct Holder {
    pub ticket: SpawnTicket,
    pub id: StableId,
    pub condition: Condition,
    /// The share of its health that it lacks.
    pub wounds: f32,
    pub is_disabled: bool,
    /// Whether this is the tick on which it is looked at.
    pub is_due: bool,
    /// Whether it is due, and knows of no enemy.
    pub is_lost: bool,
    /// `None` once it has left the world.
    pub position: Option<Vec3>,
}

impl Holder {
    pub fn has_fallen(&self) -> bool {
        self.condition.is_body() || (self.is_away() && self.wounds >= 1.0)
    }

    /// Whether it is out of the world, for now or for good.
    pub fn is_away(&self) -> bool {
        self.is_disabled || self.condition == Condition::Absent
    }

    /// Whether it is disabled with nothing wrong with it, as in a cutscene.
    pub fn is_suspended(&self) -> bool {
        self.is_disabled && self.condition.is_standing() && !self.has_fallen()
    }
}

/// How many enemies of each class there are.
#[derive(Clone, Copy, Default)]
pub(crate) struct Headcount([u32; 4]);

impl Headcount {
    pub fn add(&mut self, class: Class) {
        self.0[class as usize] += 1;
    }

    pub fn of(&self, class: Class) -> u32 {
        self.0[class as usize]
    }

    pub fn total(&self) -> u32 {
        self.0.iter().sum()
    }
}

#[derive(Clone, Copy)]
pub(crate) struct SpawnContext<'a> {
    pub players: &'a [Player],
    /// In the order of their tickets.
    pub holders: &'a [Holder],
    pub standing: Headcount,
    /// The designer's spawn points, in the order of their ids.
    pub points: &'a [(Vec3, Tags)],
    pub pacing: Pacing,
    pub intensity: f32,
    pub progress: f32,
    pub knobs: Knobs,
    pub challenge: Challenge,
    pub script: &'a ActivePlan,
    pub catalogue: &'a SpawnTable,
    pub tuning: &'a SpawningTuning,
    pub layout: &'a Layout,
    pub sight: &'a PlayerSight<'a>,
    pub clock: Clock,
    pub seed: RunSeed,
}

impl SpawnContext<'_> {
    pub fn listing(&self, kind: &str) -> SpawnTableEntry {
        self.catalogue.get(kind).cloned().unwrap_or_default()
    }

    pub fn random(&self, purpose: &str) -> RandomStream {
        self.seed.stream(default(), purpose, self.clock.tick())
    }

    /// What every budget is multiplied by.
    pub fn scale(&self) -> f32 {
        self.knobs.enemy_count * self.challenge.spawn_rate
    }

    pub fn holder(&self, ticket: SpawnTicket) -> Option<&Holder> {
        let index = self
            .holders
            .binary_search_by_key(&ticket, |holder| holder.ticket);
        index.ok().map(|index| &self.holders[index])
    }

    pub fn player(&self, id: StableId) -> Option<&Player> {
        self.players.iter().find(|player| player.id == id)
    }
}

/// What a new NPC is given.
pub(crate) enum Welcome {
    /// A player, and roughly where it is.
    Hint(StableId, Vec3),
    Squad(StableId),
}

#[derive(Default)]
pub(crate) struct SpawnOutput {
    pub telegraphs: Vec<Telegraph>,
    pub cancelled: Vec<TelegraphCancelled>,
    pub requests: Vec<SpawnRequest>,
    pub waiting: Vec<SpawnWaiting>,
    pub welcomes: Vec<(StableId, Welcome)>,
    pub reclaimed: Vec<StableId>,
    pub ended: Vec<WaveEnded>,
    pub failed: Vec<WaveFailed>,
    pub tried: TriedPlaces,
}

/// The last good plan.
#[derive(Resource, Default)]
pub(crate) struct ActivePlan {
    pub plan: SpawnPlan,
    /// One for each cue, from what it says, so that editing the plan does not fire the rest again.
    pub keys: Vec<u64>,
    /// It has come from a save, and the game's plan is a later edition of it.
    pub is_the_games_plan: bool,
}

impl ActivePlan {
    /// A cue that this script has too keeps its key, which an earlier release may have made. After a
    /// load so does one that has the same `when` or the same action, so that a patch replays no fight.
    pub fn followed_by(&self, plan: SpawnPlan) -> Self {
        let likenesses: [fn(&Cue, &Cue) -> bool; 3] = [
            |old, new| old == new,
            |old, new| old.when == new.when,
            |old, new| old.action == new.action,
        ];
        let mut unmatched = Vec::from_iter(self.plan.cues.iter().zip(&self.keys));
        let mut kept = vec![None; plan.cues.len()];
        for is_like in &likenesses[..if self.is_the_games_plan { 3 } else { 1 }] {
            for (cue, key) in plan.cues.iter().zip(&mut kept) {
                if key.is_none() {
                    let old = unmatched.iter().position(|(old, _)| is_like(old, cue));
                    *key = old.map(|index| *unmatched.remove(index).1);
                }
            }
        }
        let mut keys = Vec::new();
        for (cue, key) in plan.cues.iter().zip(&kept) {
            let is_free = |key: &u64| !keys.contains(key) && !kept.contains(&Some(*key));
            let hash = xxh3_64(&encode(cue));
            let mut fresh = (0..).map(|step| hash.wrapping_add(step));
            keys.push(key.or_else(|| fresh.find(is_free)).unwrap_or(hash));
        }
        Self {
            plan,
            keys,
            is_the_games_plan: false,
        }
    }
}

/// The places that were last tried, each with the rule that refused it. It is filled only if a tool has added it.
#[derive(Resource, Default, Deref, DerefMut)]
pub(crate) struct TriedPlaces(Vec<(Vec3, Option<Wait>)>);
