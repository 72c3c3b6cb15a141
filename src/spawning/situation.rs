//! Everything that one step of spawning goes by, and everything that comes of it.

use std::{borrow::Cow, collections::BTreeMap};

use bevy::prelude::*;

use super::{
    SpawnRequest, SpawnTicket, SpawnWaiting, SpawningTuning, Telegraph, TelegraphCancelled,
    WaveEnded, WaveFailed, cues::Script,
};
use crate::actor::{Class, Condition, Figure, PlayerView, Threat};
use crate::brain::Locomotion;
use crate::pacing::{Challenge, Knobs, Pacing, PlayerSnapshot};
use crate::sim::{Axes, Clock, RandomStream, RunSeed, StableId};
use crate::space::{Agent, AreaCosts, Layout, PlayerSight, Tags};

/// What spawning needs to know of an NPC type.
#[derive(Clone, Debug, Default)]
pub(crate) struct Listing {
    pub threat: Threat,
    pub figure: Figure,
    pub locomotion: Locomotion,
    pub areas: AreaCosts,
}

impl Listing {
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
pub(crate) struct Catalogue(pub BTreeMap<String, Listing>);

#[derive(Clone, Copy, Deref)]
pub(super) struct Player {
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
pub(super) struct Holder {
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
pub(super) struct Headcount([u32; 4]);

impl Headcount {
    pub fn add(&mut self, class: Class) {
        self.0[class as usize] += 1;
    }

    pub fn plus(self, more: Self) -> Self {
        Self(std::array::from_fn(|class| self.0[class] + more.0[class]))
    }

    pub fn of(&self, class: Class) -> u32 {
        self.0[class as usize]
    }

    pub fn total(&self) -> u32 {
        self.0.iter().sum()
    }
}

#[derive(Clone, Copy)]
pub(super) struct Situation<'a> {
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
    pub script: &'a Script,
    pub catalogue: &'a Catalogue,
    pub tuning: &'a SpawningTuning,
    pub layout: &'a Layout,
    pub sight: &'a PlayerSight<'a>,
    pub clock: Clock,
    pub seed: RunSeed,
}

impl Situation<'_> {
    pub fn listing(&self, kind: &str) -> Listing {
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
pub(super) enum Welcome {
    /// A player, and roughly where it is.
    Hint(StableId, Vec3),
    Squad(StableId),
}

#[derive(Default)]
pub(super) struct News {
    pub telegraphs: Vec<Telegraph>,
    pub cancelled: Vec<TelegraphCancelled>,
    pub requests: Vec<SpawnRequest>,
    pub waiting: Vec<SpawnWaiting>,
    pub welcomes: Vec<(StableId, Welcome)>,
    pub reclaimed: Vec<StableId>,
    pub ended: Vec<WaveEnded>,
    pub failed: Vec<WaveFailed>,
    pub tried: super::Tried,
}
