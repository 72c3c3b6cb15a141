//! The inputs (`SpawnContext`) and outputs (`SpawnOutput`) of one spawning step.

pub(crate) mod approach;
pub(crate) mod filter;
pub(crate) mod holders;

use std::{
    borrow::Cow,
    collections::{BTreeMap, BTreeSet},
    ops::Deref,
};

use bevy::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Composition, Cue, EventStarted, SpawnFilter, SpawnPlan, SpawnRequest, SpawnTicket,
    SpawnWaiting, SpawningTuning, SupplyChanged, Telegraph, TelegraphCancelled, Wait, WaveEnded,
    WaveFailed,
};
use crate::actor::{ActorIndex, Class, Condition, Figure, PlayerView, Threat};
use crate::brain::Locomotion;
use crate::pacing::{Challenge, Flow, Knobs, Pacing, PlayerSnapshot, Strategy};
use crate::sim::{Axes, Clock, RandomStream, RunSeed, StableId, encode};
use crate::space::{Agent, AreaCosts, Layout, PlayerSight, Tags};

/// What spawning needs to know of an NPC type.
#[derive(Clone, Debug, Default)]
pub(crate) struct SpawnTableEntry {
    pub threat: Threat,
    pub figure: Figure,
    pub locomotion: Locomotion,
    pub areas: AreaCosts,
    pub health: f32,
    /// The range of its longest attack, in metres.
    pub reach: f32,
    pub is_omniscient: bool,
}

impl SpawnTableEntry {
    pub fn agent(&self) -> Agent {
        self.locomotion.agent(&self.figure)
    }

    /// The level with this type's area costs.
    pub fn layout_for<'a>(&self, layout: &'a Layout) -> Cow<'a, Layout> {
        match layout.has_areas() {
            true => Cow::Owned(layout.with_costs(&self.areas)),
            false => Cow::Borrowed(layout),
        }
    }
}

#[derive(Resource, Default, Deref)]
pub(crate) struct SpawnTable {
    /// The NPC types by name.
    #[deref]
    pub types: BTreeMap<String, SpawnTableEntry>,
    /// What each elite modifier multiplies a cost by.
    pub modifiers: BTreeMap<String, f32>,
}

impl SpawnTable {
    /// The types of a mix that exist and have a weight.
    pub fn listed<'a>(
        &'a self,
        mix: &'a Composition,
    ) -> impl Iterator<Item = (&'a String, f32, &'a SpawnTableEntry)> {
        let weighted = mix.0.iter().filter(|(_, weight)| **weight > 0.0);
        weighted.filter_map(|(kind, &weight)| Some((kind, weight, self.get(kind)?)))
    }

    /// The weighted mean of a measure over the types of some mixes, or 1 if they have none.
    pub fn mean<'a>(
        &'a self,
        mixes: impl IntoIterator<Item = &'a Composition>,
        measure: impl Fn(&SpawnTableEntry) -> f32,
    ) -> f32 {
        let listed = mixes.into_iter().flat_map(|mix| self.listed(mix));
        let sum: Vec2 = listed
            .map(|(_, weight, entry)| Vec2::new(measure(entry), 1.0) * weight)
            .sum();
        if sum.y > 0.0 { sum.x / sum.y } else { 1.0 }
    }

    /// What these elite modifiers multiply a cost by.
    pub fn cost_factor(&self, modifiers: &[String]) -> f32 {
        modifiers
            .iter()
            .filter_map(|name| self.modifiers.get(name))
            .product()
    }

    pub fn mean_cost(&self, mix: &Composition) -> f32 {
        self.mean([mix], |entry| entry.threat.cost)
    }
}

/// One of the designer's places.
pub(crate) struct MarkedSpot {
    pub id: StableId,
    pub entity: Entity,
    pub position: Vec3,
    pub tags: Tags,
}

#[derive(Clone, Copy, Deref)]
pub(crate) struct Player {
    #[deref]
    pub snapshot: PlayerSnapshot,
    pub entity: Entity,
    /// In metres per second.
    pub velocity: Vec2,
    /// The way that it moves, or else the way that it looks.
    pub heading: Vec2,
    pub view: PlayerView,
    /// The finite view that replaces `PlayerView::Automatic` when no candidate position is hidden by a wall.
    pub limited_view: Option<PlayerView>,
    pub eye_height: f32,
    pub lead: Option<f32>,
}

impl Player {
    /// Extrapolates its position and view at constant velocity.
    pub fn predicted(mut self, seconds: f32, layout: &Layout) -> Self {
        /// A player's assumed radius, in metres.
        const RADIUS: f32 = 0.3;
        let axes = &layout.axes;
        let position = layout.slide(self.position, axes.vector(self.velocity * seconds), RADIUS);
        let step = axes.ground(position - self.position);
        self.snapshot.position = position;
        self.view = self.view.moved(step, axes);
        self.limited_view = self.limited_view.map(|view| view.moved(step, axes));
        self
    }

    /// Metres to the edge of its view along a unit vector, or 0 if the view is unbounded.
    pub fn edge_of_view(&self, way: Vec2, axes: &Axes) -> f32 {
        self.limited_view
            .unwrap_or(self.view)
            .edge(axes.point(self.position), way, axes)
    }
}

/// An NPC that carries a ticket.
#[derive(Clone, Copy)]
pub(crate) struct TicketHolder {
    pub ticket: SpawnTicket,
    pub id: StableId,
    pub condition: Condition,
    /// The fraction of its health that is missing.
    pub wounds: f32,
    pub is_disabled: bool,
    /// Whether its time-sliced straggler and hint checks run on this tick.
    pub is_due: bool,
    /// Whether `is_due` is set and the NPC knows of no enemy.
    pub is_lost: bool,
    /// `None` once it has left the world.
    pub position: Option<Vec3>,
}

impl TicketHolder {
    pub fn has_fallen(&self) -> bool {
        self.condition.is_body() || (self.is_away() && self.wounds >= 1.0)
    }

    /// Whether it is out of the world, for now or for good.
    pub fn is_away(&self) -> bool {
        self.is_disabled || self.condition == Condition::Absent
    }

    /// Whether the NPC is disabled but still standing, as in a cutscene.
    pub fn is_suspended(&self) -> bool {
        self.is_disabled && self.condition.is_standing() && !self.has_fallen()
    }
}

/// How many enemies of each class there are.
#[derive(Clone, Copy, Default)]
pub(crate) struct Headcount([u32; 4]);

impl Headcount {
    pub fn add(&mut self, class: Class) {
        self.add_many(class, 1);
    }

    pub fn add_many(&mut self, class: Class, count: u32) {
        self.0[class as usize] = self.of(class).saturating_add(count);
    }

    pub fn of(&self, class: Class) -> u32 {
        self.0[class as usize]
    }

    pub fn total(&self) -> u32 {
        self.0.into_iter().fold(0, u32::saturating_add)
    }
}

/// An input that takes a pass over the world, and so is computed only if a step reads it.
pub(crate) type Lazy<'a, T> = &'a dyn Deref<Target = T>;

#[derive(Clone, Copy)]
pub(crate) struct SpawnContext<'a> {
    pub players: &'a [Player],
    /// The tickets that need attention, in order: those that were requested, whose NPC is due for its checks, or
    /// whose NPC may have fallen or gone. Any other living ticket is held by a standing NPC.
    pub watched: &'a [SpawnTicket],
    /// The holders of those tickets, in the same order.
    pub holders: &'a [TicketHolder],
    pub standing: Lazy<'a, Headcount>,
    /// The designer's spawn points, in the order of their ids.
    pub points: Lazy<'a, Vec<MarkedSpot>>,
    /// The designer's supply spots, in the same order.
    pub supply_spots: Lazy<'a, Vec<MarkedSpot>>,
    pub actors: &'a ActorIndex,
    pub flow: &'a Flow,
    pub refuges: &'a approach::Refuges,
    pub need: f32,
    pub stray_distance: f32,
    /// The players' strategy, and how strongly it is countered, from 0 to 1.
    pub counter: (Strategy, f32),
    pub filter: Option<&'a SpawnFilter>,
    pub pacing: Pacing,
    pub intensity: f32,
    pub progress: f32,
    pub knobs: Knobs,
    pub challenge: Challenge,
    pub active_plan: &'a ActivePlan,
    pub types: &'a SpawnTable,
    pub tuning: &'a SpawningTuning,
    pub layout: &'a Layout,
    pub sight: &'a PlayerSight<'a>,
    pub clock: Clock,
    pub seed: RunSeed,
}

impl SpawnContext<'_> {
    pub fn npc_type(&self, kind: &str) -> SpawnTableEntry {
        self.types.get(kind).cloned().unwrap_or_default()
    }

    pub fn random(&self, purpose: &str) -> RandomStream {
        self.seed.stream(default(), purpose, self.clock.tick())
    }

    /// What every budget is multiplied by.
    pub fn scale(&self) -> f32 {
        self.knobs.enemy_count * self.challenge.spawn_rate
    }

    /// What budgets are multiplied by for the size of the team.
    pub fn team_scale(&self) -> f32 {
        1.0 + self.tuning.budget.per_player * self.players.len().saturating_sub(1) as f32
    }

    /// How many metres' walk from the players the standing population is real. It reaches past the widest screen.
    pub fn band(&self) -> f32 {
        /// How far the band reaches past the corner of a screen, and its limit, in metres.
        const PAST_THE_SCREEN: f32 = 15.0;
        const WIDEST: f32 = 250.0;
        let axes = &self.layout.axes;
        let corner = |player: &Player| {
            player
                .limited_view
                .unwrap_or(player.view)
                .reach(axes.point(player.position), axes)
        };
        let screen = self.players.iter().map(corner).fold(0.0, f32::max);
        self.tuning
            .band
            .reach
            .max((screen + PAST_THE_SCREEN).min(WIDEST))
    }

    pub fn plan(&self) -> &SpawnPlan {
        &self.active_plan.plan
    }

    /// Who holds a [watched](Self::watched) ticket.
    pub fn holder(&self, ticket: SpawnTicket) -> Option<&TicketHolder> {
        let holders = self.holders;
        let index = holders.binary_search_by_key(&ticket, |holder| holder.ticket);
        holders.get(index.ok()?)
    }

    pub fn standing_players(&self) -> impl Iterator<Item = &Player> {
        let players = self.players.iter();
        players.filter(|player| player.condition.is_standing())
    }

    pub fn nearest_standing_player(&self, at: Vec3) -> Option<&Player> {
        self.standing_players()
            .min_by_key(|player| self.layout.axes.distance(player.position, at).to_bits())
    }

    pub fn player(&self, id: StableId) -> Option<&Player> {
        self.players.iter().find(|player| player.id == id)
    }
}

/// What a new NPC is given.
pub(crate) enum SpawnSetup {
    /// A player, and roughly where it is.
    Hint(StableId, Vec3),
    Squad(StableId),
    /// An order to wait at the first position, watching the second.
    LieInWait(Vec3, Vec3),
}

#[derive(Default)]
pub(crate) struct SpawnOutput {
    pub telegraphs: Vec<Telegraph>,
    pub cancelled: Vec<TelegraphCancelled>,
    pub requests: Vec<SpawnRequest>,
    pub waiting: Vec<SpawnWaiting>,
    pub setups: Vec<(StableId, SpawnSetup)>,
    pub reclaimed: Vec<StableId>,
    pub ended: Vec<WaveEnded>,
    pub failed: Vec<WaveFailed>,
    pub events: Vec<EventStarted>,
    pub supplies: Vec<SupplyChanged>,
    pub tried: TriedPlaces,
}

/// The last valid plan.
#[derive(Resource, Clone, Default)]
pub(crate) struct ActivePlan {
    pub plan: SpawnPlan,
    /// A hash of each cue's content, so that editing the plan does not fire the rest again.
    pub keys: Vec<u64>,
    /// Whether this plan was loaded from a save, so that the game's plan is treated as a later version of it.
    pub is_the_games_plan: bool,
}

impl ActivePlan {
    /// Builds the next active plan. An unchanged cue keeps its key, which an earlier release may have hashed. After a
    /// load, so does a cue with the same `when` or the same action, so that a game patch does not replay a fight.
    pub fn replaced_by(&self, plan: SpawnPlan) -> Self {
        let matchers: [fn(&Cue, &Cue) -> bool; 3] = [
            |old, new| old == new,
            |old, new| old.when == new.when,
            |old, new| old.action == new.action,
        ];
        let mut unmatched = Vec::from_iter(self.plan.cues.iter().zip(&self.keys));
        let mut kept = vec![None; plan.cues.len()];
        for matches in &matchers[..if self.is_the_games_plan { 3 } else { 1 }] {
            for (cue, key) in plan.cues.iter().zip(&mut kept) {
                if key.is_none() {
                    let old = unmatched.iter().position(|(old, _)| matches(old, cue));
                    *key = old.map(|index| *unmatched.remove(index).1);
                }
            }
        }
        let (mut keys, mut used) = (
            Vec::new(),
            BTreeSet::from_iter(kept.iter().flatten().copied()),
        );
        for (cue, key) in plan.cues.iter().zip(&kept) {
            let hash = xxh3_64(&encode(cue));
            let mut fresh = (0..).map(|step| hash.wrapping_add(step));
            keys.push(
                key.or_else(|| fresh.find(|&key| used.insert(key)))
                    .unwrap_or(hash),
            );
        }
        Self {
            plan,
            keys,
            is_the_games_plan: false,
        }
    }
}

/// The last candidate positions, each with any rule that rejected it. A resource only if a debug tool adds it.
#[derive(Resource, Default, Deref, DerefMut)]
pub(crate) struct TriedPlaces(Vec<(Vec3, Option<Wait>)>);
