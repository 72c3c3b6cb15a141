//! The timeline: snapshots and metrics of the last five minutes, within a memory limit.

use std::{collections::VecDeque, sync::Arc};

use bevy::ecs::{entity::EntityHashMap, message::MessageCursor};
use bevy::prelude::*;

use super::{
    metrics::{History, INTERVAL, Metrics},
    moment::Moment,
};
use crate::actor::Reason;
use crate::knowledge::AlertChanged;
use crate::sim::{Clock, RunSeed, Tick};
use crate::spawning::{SpawnSource, SpawnWaiting, TelegraphCancelled, Wait};

/// Seconds of history to keep.
const SPAN: f32 = 300.0;
/// The memory limit for moments, in bytes. Above it, older moments are thinned out.
pub(crate) const MOST_BYTES: usize = 64 << 20;
const MOST_REFUSALS: usize = 200;

/// A spawn that had to wait or, with no source, a telegraph that was withdrawn.
#[derive(PartialEq)]
pub(super) struct Refusal {
    pub tick: Tick,
    pub source: Option<SpawnSource>,
    pub rule: Wait,
}

#[derive(Resource, Default)]
pub(crate) struct Timeline {
    /// Oldest first, as are `refusals` and `metrics`.
    pub moments: Vec<Arc<Moment>>,
    pub refusals: VecDeque<Refusal>,
    metrics: Vec<Metrics>,
    /// The moment that the designer has scrubbed to.
    pub scrubbed_to: Option<Arc<Moment>>,
    /// Whether the scrubber has been drawn since the last frame.
    pub is_scrubber_shown: bool,
    alerts: EntityHashMap<Reason>,
    /// The seed and tick of the last update, to detect a restart or a load.
    seen: Option<(RunSeed, Tick)>,
    alerts_cursor: MessageCursor<AlertChanged>,
    waits_cursor: MessageCursor<SpawnWaiting>,
    cancelled_cursor: MessageCursor<TelegraphCancelled>,
}

impl Timeline {
    pub fn history(&self) -> History<'_> {
        History(&self.metrics)
    }

    pub fn bytes(&self) -> usize {
        self.moments.iter().map(|moment| moment.bytes()).sum()
    }

    /// Forgets what a restart or a load has undone.
    fn drop_undone(&mut self, seed: RunSeed, clock: &Clock) {
        let valid_until = match self.seen.replace((seed, clock.tick())) {
            Some((old, _)) if old != seed => Tick(0),
            Some((_, tick)) if tick > clock.tick() => clock.tick(),
            _ => return,
        };
        let seconds = f64::from(valid_until.0 as f32 * clock.tick_length);
        self.moments
            .retain(|moment| moment.clock.tick() < valid_until);
        self.refusals.retain(|refusal| refusal.tick < valid_until);
        self.metrics.retain(|sample| sample.seconds < seconds);
        self.alerts.clear();
        self.scrubbed_to = None;
    }

    fn read_messages(&mut self, world: &World, tick: Tick) {
        for change in self.alerts_cursor.read(world.resource()) {
            self.alerts.insert(change.who, change.reason.clone());
        }
        let waits = self.waits_cursor.read(world.resource());
        let waits = waits.map(|wait| (Some(wait.source), wait.why));
        let cancelled = self.cancelled_cursor.read(world.resource());
        for (source, rule) in waits.chain(cancelled.map(|message| (None, message.why))) {
            let refusal = Refusal { tick, source, rule };
            if self.refusals.back() != Some(&refusal) {
                self.refusals.push_back(refusal);
            }
        }
        self.refusals
            .drain(..self.refusals.len().saturating_sub(MOST_REFUSALS));
    }

    fn push(&mut self, moment: Moment, metrics: Metrics) {
        let now = moment.seconds();
        self.moments.retain(|old| now - old.seconds() < SPAN);
        self.metrics.retain(|old| now - (old.seconds as f32) < SPAN);
        self.moments.push(Arc::new(moment));
        self.metrics.push(metrics);
        while self.bytes() > MOST_BYTES {
            // Drop the moment that leaves the smallest gap relative to its age, so that recent history stays dense.
            let loss = |&index: &usize| {
                let [before, this, after] =
                    [index - 1, index, index + 1].map(|at| self.moments[at].seconds());
                ((after - before) / (now - this)).to_bits()
            };
            let cheapest = (1..self.moments.len() - 1).min_by_key(loss);
            self.moments.remove(cheapest.unwrap_or(0));
        }
    }
}

pub(crate) fn record(world: &mut World) {
    world.try_resource_scope(|world, mut timeline: Mut<Timeline>| {
        let clock = *world.resource::<Clock>();
        timeline.drop_undone(*world.resource(), &clock);
        timeline.read_messages(world, clock.tick());
        if !std::mem::take(&mut timeline.is_scrubber_shown) {
            timeline.scrubbed_to = None;
        }
        let seconds = f64::from(clock.since(Tick(0)));
        let is_due = |last: &Metrics| seconds - last.seconds >= INTERVAL.into();
        if seconds > 0.0 && timeline.metrics.last().is_none_or(is_due) {
            let alerts = &mut timeline.alerts;
            alerts.retain(|&mind, _| world.get_entity(mind).is_ok());
            let moment = Moment::take(world, &timeline.alerts);
            timeline.push(moment, Metrics::read(world));
        }
    });
}

/// A snapshot of the live world.
pub(crate) fn present(world: &mut World) -> Arc<Moment> {
    world.resource_scope(|world, timeline: Mut<Timeline>| {
        Arc::new(Moment::take(world, &timeline.alerts))
    })
}
