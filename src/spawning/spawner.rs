//! The `Spawner` resource: the saved state of spawning, and the game's requests to it.

pub(crate) mod campaign;

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Action, Placed, SpawnSource, SpawnTicket, Telegraph, Texture, Wait, Wave,
    job::{JobSettings, PendingSpawn, SpawnJob, SpawnStage, Tickets},
    share::Shares,
    weighted_picker::WeightedPicker,
};
use crate::actor::{Threat, WaveNumber};
use crate::sim::{StableId, Tick};
use campaign::{Campaign, Slot, SupplySpot};

/// Pending spawns, and the game's way to ask for more. Requests take effect on the next tick.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Debug, Default)]
#[reflect(Resource, Serialize, Deserialize)]
pub struct Spawner {
    pub(crate) actions: Vec<Action>,
    pub(crate) triggers: Vec<String>,
    pub(crate) refused: BTreeSet<SpawnTicket>,
    /// The requests whose NPC was spawned and has gone again since the last tick.
    pub(crate) departed: BTreeSet<SpawnTicket>,
    /// How many times each cue has fired, by its key.
    pub(crate) turns: BTreeMap<u64, u64>,
    /// Oldest first.
    pub(crate) jobs: Vec<SpawnJob>,
    pub(crate) living: BTreeMap<SpawnTicket, SpawnedNpc>,
    /// The waves that have not ended, each with the trigger to fire when it ends.
    pub(crate) open: BTreeMap<WaveNumber, (JobSettings, Option<String>)>,
    pub(crate) wave: WaveNumber,
    pub(crate) tickets: Tickets,
    pub(crate) kinds: WeightedPicker<String>,
    pub(crate) shares: Shares,
    pub(crate) budget: Budget,
    pub(crate) next_batch: Tick,
    pub(crate) spent: f64,
    /// Keyed by a hash of the shares and of the direction.
    pub(crate) directions: WeightedPicker<u64>,
    pub(crate) modifiers: WeightedPicker<String>,
    pub(crate) named_cues: BTreeMap<String, NamedCue>,
    /// How many more of the horde there are than its curve asks for.
    pub(crate) horde_surplus: u32,
    /// Why the horde is short of its curve.
    pub(crate) horde_wait: Option<Wait>,
    pub(crate) campaign: Campaign,
    pub(crate) supplies: BTreeMap<StableId, SupplySpot>,
    /// The needs that the game has set, by item.
    pub(crate) needs: BTreeMap<String, f32>,
}

/// How far a named cue has got.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum CueState {
    /// It has not fired.
    Waiting,
    /// A wave that it sent has not ended.
    Running,
    /// It has fired, and any wave of it has ended or failed. One that repeats may run again.
    Done,
}

#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct NamedCue {
    pub has_fired: bool,
    /// Its waves that may still be open.
    pub waves: Vec<WaveNumber>,
}

impl Spawner {
    /// Fires the plan's cues that wait on this trigger.
    pub fn trigger(&mut self, name: impl Into<String>) {
        self.triggers.push(name.into());
    }

    /// Sends a wave that is not in the plan.
    pub fn send(&mut self, wave: Wave) {
        self.actions.push(Action::Wave(wave));
    }

    /// Spawns NPCs at an exact position, subject to the population cap.
    pub fn place(&mut self, placed: Placed) {
        self.actions.push(Action::Place(placed));
    }

    /// Refuses a spawn request. No budget is spent. A wave's NPC is requested again
    /// until it spawns, and any other NPC twice more.
    pub fn refuse(&mut self, ticket: SpawnTicket) {
        self.refused.insert(ticket);
    }

    /// The NPCs that are being telegraphed.
    pub fn telegraphs(&self) -> impl Iterator<Item = &Telegraph> {
        self.pending().filter_map(|member| match &member.stage {
            SpawnStage::Telegraphed(telegraph) => Some(telegraph),
            _ => None,
        })
    }

    /// What is waiting, and why.
    pub fn waiting(&self) -> impl Iterator<Item = (SpawnSource, Wait)> {
        let jobs = self.jobs.iter();
        let jobs = jobs.filter_map(|job| Some((job.terms.source, job.wait?)));
        jobs.chain(self.budget.wait.map(|why| (SpawnSource::Rhythm, why)))
            .chain(self.horde_wait.map(|why| (SpawnSource::Horde, why)))
    }

    /// The state of the cues with this name, as of the last tick. It is `None` if the plan has no such cue.
    pub fn cue(&self, name: &str) -> Option<CueState> {
        Some(match self.named_cues.get(name)? {
            cue if cue.waves.iter().any(|wave| self.open.contains_key(wave)) => CueState::Running,
            NamedCue {
                has_fired: true, ..
            } => CueState::Done,
            _ => CueState::Waiting,
        })
    }

    /// How many NPCs from a source are standing.
    pub fn standing(&self, source: SpawnSource) -> usize {
        self.living
            .values()
            .filter(|npc| npc.source == source)
            .count()
    }

    /// How many wanderers the level holds as counts, apart from those that are real.
    pub fn dormant_wanderers(&self) -> u32 {
        let held = i64::from(self.campaign.dealt).saturating_sub(self.campaign.drawn);
        held.clamp(0, u32::MAX.into()) as u32
    }

    /// The set pieces of the route, in its order.
    pub fn set_pieces(&self) -> &[Slot] {
        &self.campaign.slots
    }

    /// What a supply spot was last given. The crate does not learn that a player has taken it.
    pub fn supply(&self, spot: StableId) -> Option<&str> {
        self.supplies.get(&spot)?.item.as_deref()
    }

    /// Sets the need that one item follows, from 0 to 1, in place of the team's [`Need`](crate::pacing::Need).
    /// It is for what only the game knows, such as ammunition.
    pub fn set_need(&mut self, item: impl Into<String>, need: f32) {
        self.needs
            .insert(item.into(), if need > 0.0 { need.min(1.0) } else { 0.0 });
    }

    /// The latest wave. Each beat of the rhythm counts as one.
    pub fn wave(&self) -> WaveNumber {
        self.wave
    }

    /// The cost of everything that a budget has spawned in this run, less refunds.
    pub fn spent(&self) -> f32 {
        self.spent as f32
    }

    pub(super) fn pending(&self) -> impl Iterator<Item = &PendingSpawn> {
        self.jobs.iter().flat_map(|job| &job.members)
    }

    pub(super) fn next_wave(&mut self) -> WaveNumber {
        self.wave.0 = self.wave.0.saturating_add(1);
        self.wave
    }
}

/// The rhythm's spawn budget for one beat.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct Budget {
    pub beat: Option<u32>,
    pub texture: Option<(Texture, WaveNumber)>,
    /// Unspent income. It goes negative for an expensive NPC, so that a small income still buys a boss.
    pub savings: f32,
    pub spent: f32,
    pub next: Tick,
    /// Why the rhythm is not picking new NPCs.
    pub wait: Option<Wait>,
    pub textures: WeightedPicker<u32>,
    pub shapes: WeightedPicker<u32>,
}

#[derive(Reflect, Serialize, Deserialize, Clone, Debug)]
pub(crate) struct SpawnedNpc {
    pub kind: String,
    pub threat: Threat,
    pub source: SpawnSource,
    pub wave: WaveNumber,
    pub astray_since: Option<Tick>,
    pub reclaimed: bool,
    /// Where it was when it was reclaimed.
    pub reclaimed_at: Option<Vec3>,
    /// The fraction of health that it was missing when it was reclaimed.
    pub wounds: f32,
    pub hint: bool,
    /// Since when it has known of no enemy.
    pub lost_since: Option<Tick>,
    /// How far from its player it appeared, in metres, if that was in a horde or at one of the designer's points.
    pub gate_distance: f32,
    pub modifiers: Vec<String>,
}
