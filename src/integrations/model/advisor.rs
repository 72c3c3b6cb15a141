//! The `Advisor`: one model or recorded tape, shared by the Commanders and Directors that query it.

use std::{
    collections::{BTreeMap, VecDeque},
    fmt,
    sync::{Arc, Mutex},
    time::Duration,
};

use bevy::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Model, ModelError, ModelSettings, ModelStats, Pace, Request,
    queue::{LastServed, Queue, Reply, ReplySlot, lock},
    stats::Dropped,
    tape::{self, Entry},
};
use crate::settings::{OutOfRange, check, file::FileError};
use crate::sim::{StableId, Tick, encode};

/// A model, with its request queue and statistics. Make one per server, and clone it.
///
/// As a resource it is shown by the workbench. Dropping the last clone never waits for the model.
#[derive(Resource, Clone)]
pub struct Advisor(Arc<AdvisorState>);

struct AdvisorState {
    settings: ModelSettings,
    source: Source,
    stats: Arc<Mutex<ModelStats>>,
    recorded: Mutex<Vec<Entry>>,
}

enum Source {
    Model(Queue),
    /// Recorded entries by requester and tick. Each key has a queue, because a load can repeat a tick.
    Tape(Mutex<BTreeMap<(StableId, Tick), VecDeque<Entry>>>),
}

/// A request that has been made.
pub(crate) struct Call {
    pending: PendingReply,
    /// The request's index in `recorded`, if recording is on.
    entry: Option<usize>,
}

enum PendingReply {
    Live(ReplySlot),
    Taped(Option<(Tick, Reply)>),
}

impl Advisor {
    /// Creates an advisor with the default settings.
    pub fn new(model: impl Model) -> Self {
        Self::start(model, default())
    }

    /// Creates an advisor with these settings. Fails if a setting is out of range.
    pub fn with_settings(model: impl Model, settings: ModelSettings) -> Result<Self, OutOfRange> {
        check(&settings).map(|()| Self::start(model, settings))
    }

    /// Replays a [`tape`](Self::tape) with no model. Each reply arrives on the tick that it was recorded on.
    pub fn replaying(tape: &[u8]) -> Result<Self, FileError> {
        let (settings, entries) = tape::read(tape)?;
        let mut by_call = BTreeMap::<_, VecDeque<_>>::new();
        for entry in entries {
            let call = (entry.who, entry.asked);
            by_call.entry(call).or_default().push_back(entry);
        }
        Ok(Self::from_source(
            Source::Tape(by_call.into()),
            settings,
            default(),
        ))
    }

    /// Counts of its requests and their outcomes.
    pub fn stats(&self) -> ModelStats {
        lock(&self.0.stats).clone()
    }

    /// Its settings and every reply so far, as JSON Lines. It is `None` unless it [records](ModelSettings::records).
    pub fn tape(&self) -> Option<Vec<u8>> {
        let settings = self.0.settings;
        settings
            .records
            .then(|| tape::write(settings, &lock(&self.0.recorded)))
    }

    fn start(model: impl Model, settings: ModelSettings) -> Self {
        let stats = Arc::<Mutex<_>>::default();
        let queue = Queue::new(model, settings.most_in_flight, settings.pace, stats.clone());
        Self::from_source(Source::Model(queue), settings, stats)
    }

    fn from_source(source: Source, settings: ModelSettings, stats: Arc<Mutex<ModelStats>>) -> Self {
        Self(Arc::new(AdvisorState {
            settings,
            source,
            stats,
            recorded: default(),
        }))
    }

    pub(crate) fn settings(&self) -> &ModelSettings {
        &self.0.settings
    }

    pub(crate) fn ask(
        &self,
        (who, asked): (StableId, Tick),
        request: Request,
        last_served: &LastServed,
        seconds: f32,
    ) -> Call {
        lock(&self.0.stats).asked += 1;
        let hash = format!("{:016x}", xxh3_64(&encode(&request)));
        let pending = match &self.0.source {
            Source::Model(queue) => PendingReply::Live(queue.push(
                request,
                last_served,
                Duration::from_secs_f32(seconds),
            )),
            Source::Tape(entries) => {
                let entry = lock(entries)
                    .get_mut(&(who, asked))
                    .and_then(VecDeque::pop_front);
                PendingReply::Taped(entry.filter(|entry| entry.request == hash).map_or_else(
                    || {
                        warn_once!("the tape has no such request by {who} on tick {}: the run has outlasted it, or is not the one recorded", asked.0);
                        Some((asked, Err(ModelError::Unavailable("the tape has no such request".to_owned()))))
                    },
                    |entry| entry.reply,
                ))
            }
        };
        let entry = self.0.settings.records.then(|| {
            let mut recorded = lock(&self.0.recorded);
            recorded.push(Entry {
                who,
                asked,
                request: hash,
                reply: None,
            });
            recorded.len() - 1
        });
        Call { pending, entry }
    }

    /// The reply, if it has come by this tick.
    pub(crate) fn collect(&self, call: &mut Call, now: Tick) -> Option<Reply> {
        let reply = match &mut call.pending {
            PendingReply::Live(reply_slot) if self.0.settings.pace == Pace::Waiting => {
                reply_slot.wait().clone()
            }
            PendingReply::Live(reply_slot) => reply_slot.get()?.clone(),
            PendingReply::Taped(reply) => reply.take_if(|(tick, _)| *tick <= now)?.1,
        };
        // Reject invalid probabilities before recording, because JSON cannot represent NaN.
        let reply = reply.and_then(|answers| {
            let mut probabilities = answers.values().map(|answer| answer.probability);
            let is_valid = probabilities.all(|value| (0.0..=1.0).contains(&value));
            let fault = || ModelError::Malformed("a probability is not from 0 to 1".to_owned());
            is_valid.then_some(answers).ok_or_else(fault)
        });
        if let Some(index) = call.entry {
            lock(&self.0.recorded)[index].reply = Some((now, reply.clone()));
        }
        Some(reply)
    }

    pub(crate) fn count(&self, fault: Option<&Dropped>) {
        lock(&self.0.stats).count(fault);
    }
}

impl fmt::Debug for Advisor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Advisor").field(&self.stats()).finish()
    }
}
