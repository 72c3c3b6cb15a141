//! The state of spawning, what a game may ask of it, and its one step.

use std::collections::{BTreeMap, BTreeSet};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Action, Placed, SpawnSource, SpawnTicket, Telegraph, Wait, Wave,
    budget::Purse,
    dice::Dice,
    job::{Job, Stage, Terms, Tickets},
    living::Living,
    share::Shares,
    situation::{News, Situation},
};
use crate::actor::WaveNumber;
use crate::pacing::Rhythm;
use crate::sim::{Clock, Tick};

/// What is on its way, and the game's own hand in it. Requests take effect on the next tick.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Debug, Default)]
#[reflect(Resource, Serialize, Deserialize)]
pub struct Spawner {
    pub(crate) actions: Vec<Action>,
    pub(crate) triggers: Vec<String>,
    pub(crate) refused: BTreeSet<SpawnTicket>,
    /// The requests whose NPC was spawned and has gone again since the last tick.
    pub(crate) departed: BTreeSet<SpawnTicket>,
    /// How many turns each cue has had, by its key.
    pub(crate) turns: BTreeMap<u64, u64>,
    /// Oldest first.
    pub(crate) jobs: Vec<Job>,
    pub(crate) living: BTreeMap<SpawnTicket, Living>,
    /// The waves that have not ended, each with the trigger that it then pulls.
    pub(crate) open: BTreeMap<WaveNumber, (Terms, Option<String>)>,
    pub(crate) wave: WaveNumber,
    pub(crate) tickets: Tickets,
    pub(crate) kinds: Dice<String>,
    pub(crate) shares: Shares,
    pub(crate) purse: Purse,
    pub(crate) next_batch: Tick,
    pub(crate) spent: f64,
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

    /// Spawns NPCs by hand, under the cap.
    pub fn place(&mut self, placed: Placed) {
        self.actions.push(Action::Place(placed));
    }

    /// Says that the game will not answer a request. Nothing is spent. One of a wave is asked for
    /// until it comes, and any other twice more.
    pub fn refuse(&mut self, ticket: SpawnTicket) {
        self.refused.insert(ticket);
    }

    /// The NPCs that are being telegraphed.
    pub fn telegraphs(&self) -> impl Iterator<Item = &Telegraph> {
        let members = self.jobs.iter().flat_map(|job| &job.members);
        members.filter_map(|member| match &member.stage {
            Stage::Telegraphed(telegraph) => Some(telegraph),
            _ => None,
        })
    }

    /// What is waiting, and why.
    pub fn waiting(&self) -> impl Iterator<Item = (SpawnSource, Wait)> {
        let jobs = self
            .jobs
            .iter()
            .filter_map(|job| Some((job.terms.source, job.wait?)));
        jobs.chain(self.purse.wait.map(|why| (SpawnSource::Rhythm, why)))
    }

    /// The latest wave. Each beat of the rhythm counts as one.
    pub fn wave(&self) -> WaveNumber {
        self.wave
    }

    /// The cost of everything that a budget has spawned in this run, less refunds.
    pub fn spent(&self) -> f32 {
        self.spent as f32
    }

    pub(super) fn next_wave(&mut self) -> WaveNumber {
        self.wave.0 = self.wave.0.saturating_add(1);
        self.wave
    }

    /// Whether the next step will try or check a place.
    pub(super) fn is_about_to_place(&self, clock: &Clock) -> bool {
        let is_tried = |job: &Job| {
            job.terms.source.is_fair()
                && job.is_waiting()
                && clock.reached(job.retry.max(self.next_batch))
        };
        self.jobs.iter().any(is_tried)
            || self
                .telegraphs()
                .any(|telegraph| clock.reached(telegraph.due))
    }

    /// Makes the tests of sight that the next step will, and changes nothing.
    pub(super) fn rehearse(&self, now: &Situation, rhythm: &Rhythm) {
        self.look_for_stragglers(now);
        if self.is_about_to_place(&now.clock) {
            let mut copy = Self {
                jobs: self.jobs.clone(),
                kinds: self.kinds.clone(),
                shares: self.shares.clone(),
                tickets: self.tickets,
                next_batch: self.next_batch,
                ..default()
            };
            copy.bring_on(now, rhythm, &mut default());
        }
    }

    /// One tick. It depends on nothing but its arguments.
    pub(super) fn step(&mut self, now: &Situation, rhythm: &mut Rhythm) -> News {
        let mut news = News::default();
        self.shares.keep_score(now);
        self.settle_requests(now, &mut news);
        self.follow_the_living(now, &mut news);
        self.hint_the_lost(now, rhythm, &mut news);
        self.follow_cues(now, rhythm);
        self.follow_rhythm(now, rhythm, &mut news);
        self.fail_waves(now, &mut news);
        self.bring_on(now, rhythm, &mut news);
        self.jobs.retain(|job| !job.is_done());
        self.end_waves(&mut news);
        news
    }
}
