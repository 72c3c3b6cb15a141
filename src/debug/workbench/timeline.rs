//! The record of the last minutes, which is bounded in memory.

use std::{collections::VecDeque, sync::Arc};

use bevy::ecs::{entity::EntityHashMap, message::MessageCursor};
use bevy::prelude::*;

use super::{
    gauges::{Gauges, History, INTERVAL},
    moment::Moment,
};
use crate::actor::Reason;
use crate::knowledge::AlertChanged;
use crate::sim::{Clock, RunSeed, Tick};
use crate::spawning::{SpawnSource, SpawnWaiting, TelegraphCancelled, Wait};

/// Seconds that are kept.
const SPAN: f32 = 300.0;
/// The most bytes of moments. Past that the older ones are thinned.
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
    /// Oldest first, as are the next two.
    pub moments: Vec<Arc<Moment>>,
    pub refusals: VecDeque<Refusal>,
    gauges: Vec<Gauges>,
    /// The moment that the designer has scrubbed to.
    pub visited: Option<Arc<Moment>>,
    /// Whether the panel that visits has been drawn since the last frame.
    pub is_attended: bool,
    alerts: EntityHashMap<Reason>,
    /// The run, and its latest tick.
    seen: Option<(RunSeed, Tick)>,
    news: (
        MessageCursor<AlertChanged>,
        MessageCursor<SpawnWaiting>,
        MessageCursor<TelegraphCancelled>,
    ),
}

impl Timeline {
    pub fn history(&self) -> History<'_> {
        History(&self.gauges)
    }

    pub fn bytes(&self) -> usize {
        self.moments.iter().map(|it| it.bytes()).sum()
    }

    /// Forgets what a restart or a load has undone.
    fn follow(&mut self, seed: RunSeed, clock: &Clock) {
        let last_true = match self.seen.replace((seed, clock.tick())) {
            Some((old, _)) if old != seed => Tick(0),
            Some((_, tick)) if tick > clock.tick() => clock.tick(),
            _ => return,
        };
        let seconds = f64::from(last_true.0 as f32 * clock.tick_length);
        self.moments.retain(|it| it.clock.tick() < last_true);
        self.refusals.retain(|it| it.tick < last_true);
        self.gauges.retain(|it| it.seconds < seconds);
        self.alerts.clear();
        self.visited = None;
    }

    fn listen(&mut self, world: &World, tick: Tick) {
        let (alerts, waits, withdrawn) = &mut self.news;
        self.alerts.extend(
            alerts
                .read(world.resource())
                .map(|it| (it.who, it.reason.clone())),
        );
        let waits = waits
            .read(world.resource())
            .map(|it| (Some(it.source), it.why));
        for (source, rule) in waits.chain(withdrawn.read(world.resource()).map(|it| (None, it.why)))
        {
            let refusal = Refusal { tick, source, rule };
            if self.refusals.back() != Some(&refusal) {
                self.refusals.push_back(refusal);
            }
        }
        self.refusals
            .drain(..self.refusals.len().saturating_sub(MOST_REFUSALS));
    }

    fn keep(&mut self, moment: Moment, gauges: Gauges) {
        let now = moment.seconds();
        self.moments.retain(|it| now - it.seconds() < SPAN);
        self.gauges.retain(|it| now - (it.seconds as f32) < SPAN);
        self.moments.push(Arc::new(moment));
        self.gauges.push(gauges);
        while self.bytes() > MOST_BYTES {
            // The one that leaves the smallest gap for its age goes, so the last seconds stay dense.
            let loss = |&index: &usize| {
                let [before, this, after] =
                    [index - 1, index, index + 1].map(|it| self.moments[it].seconds());
                ((after - before) / (now - this)).to_bits()
            };
            let least_missed = (1..self.moments.len() - 1).min_by_key(loss);
            self.moments.remove(least_missed.unwrap_or(0));
        }
    }
}

pub(crate) fn record(world: &mut World) {
    world.try_resource_scope(|world, mut timeline: Mut<Timeline>| {
        let clock = *world.resource::<Clock>();
        timeline.follow(*world.resource(), &clock);
        timeline.listen(world, clock.tick());
        if !std::mem::take(&mut timeline.is_attended) {
            timeline.visited = None;
        }
        let seconds = f64::from(clock.since(Tick(0)));
        if seconds > 0.0
            && timeline
                .gauges
                .last()
                .is_none_or(|it| seconds - it.seconds >= INTERVAL.into())
        {
            timeline
                .alerts
                .retain(|&mind, _| world.get_entity(mind).is_ok());
            let moment = Moment::take(world, &timeline.alerts);
            timeline.keep(moment, Gauges::read(world));
        }
    });
}

/// The world as it is.
pub(crate) fn present(world: &mut World) -> Arc<Moment> {
    world.resource_scope(|world, timeline: Mut<Timeline>| {
        Arc::new(Moment::take(world, &timeline.alerts))
    })
}
