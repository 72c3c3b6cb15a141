//! The request queue: worker threads call the model, least recently served first, with exponential back-off.

use std::{
    collections::BTreeSet,
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{
        Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError, Weak,
        atomic::{AtomicU64, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

use bevy::prelude::*;

use super::{Answers, Model, ModelError, ModelStats, Pace, Request};

const FIRST_BACK_OFF: Duration = Duration::from_millis(500);
const LONGEST_BACK_OFF: Duration = Duration::from_secs(30);

pub(crate) type Reply = Result<Answers, ModelError>;

/// Where a reply is put. Dropping it withdraws a request that has not been sent.
pub(crate) type ReplySlot = Arc<OnceLock<Reply>>;

/// When one Commander or Director was last served, counted in requests.
#[derive(Clone, Default)]
pub(crate) struct LastServed(Arc<AtomicU64>);

struct Job {
    request: Request,
    last_served: LastServed,
    due: Instant,
    reply_slot: Weak<OnceLock<Reply>>,
}

#[derive(Default)]
struct QueueState {
    jobs: Vec<Job>,
    served: u64,
    /// The end of the last back-off, and its length. An answer clears it.
    back_off: Option<(Instant, Duration)>,
    logged: BTreeSet<String>,
    is_closed: bool,
}

struct Shared {
    state: Mutex<QueueState>,
    changed: Condvar,
    stats: Arc<Mutex<ModelStats>>,
    pace: Pace,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The worker threads' queue. Dropping it does not block: each thread exits after its current request.
pub(crate) struct Queue(Arc<Shared>);

impl Drop for Queue {
    fn drop(&mut self) {
        lock(&self.0.state).is_closed = true;
        self.0.changed.notify_all();
    }
}

impl Queue {
    pub fn new(model: impl Model, threads: u32, pace: Pace, stats: Arc<Mutex<ModelStats>>) -> Self {
        let shared = Arc::new(Shared {
            state: default(),
            changed: default(),
            stats,
            pace,
        });
        let model = Arc::new(model);
        for _ in 0..threads {
            let (own, model) = (shared.clone(), model.clone());
            let worker = thread::Builder::new().name("decision model".to_owned());
            if let Err(cause) = worker.spawn(move || own.serve(&*model)) {
                error!("the model is not asked, because a thread cannot be started: {cause}");
                lock(&shared.state).is_closed = true;
            }
        }
        Self(shared)
    }

    /// Queues a request. `timeout` is roughly how long the answer stays useful.
    pub fn push(&self, request: Request, last_served: &LastServed, timeout: Duration) -> ReplySlot {
        let (reply_slot, now, mut state) =
            (ReplySlot::default(), Instant::now(), lock(&self.0.state));
        state.jobs.retain(|job| job.reply_slot.strong_count() > 0);
        if state.is_closed || state.back_off.is_some_and(|(until, _)| now < until) {
            _ = reply_slot.set(Err(backing_off()));
        } else {
            state.jobs.push(Job {
                request,
                last_served: last_served.clone(),
                due: now + timeout,
                reply_slot: Arc::downgrade(&reply_slot),
            });
            self.0.changed.notify_one();
        }
        reply_slot
    }
}

fn backing_off() -> ModelError {
    ModelError::Unavailable("it is being left alone after a failure".to_owned())
}

impl Shared {
    fn serve(&self, model: &dyn Model) {
        while let Some(job) = self.next() {
            let began = Instant::now();
            let reply = catch_unwind(AssertUnwindSafe(|| model.answer(&job.request)));
            let reply =
                reply.unwrap_or_else(|_| Err(ModelError::Unavailable("it panicked".to_owned())));
            match &reply {
                Ok(_) => {
                    lock(&self.stats).time(began.elapsed());
                    lock(&self.state).back_off = None;
                }
                Err(fault) => self.back_off(fault),
            }
            job.complete(reply);
        }
    }

    /// Waits for the next job: least recently served first, preferring jobs that can still meet their deadline.
    fn next(&self) -> Option<Job> {
        let is_idle = |state: &mut QueueState| {
            state.jobs.retain(|job| job.reply_slot.strong_count() > 0);
            state.jobs.is_empty() && !state.is_closed
        };
        let state = self.changed.wait_while(lock(&self.state), is_idle);
        let mut state = state.ok().filter(|state| !state.is_closed)?;
        let ready = Instant::now() + lock(&self.stats).latency;
        let rank = |job: &Job| {
            let is_too_late = self.pace == Pace::Live && job.due < ready;
            (is_too_late, job.last_served.0.load(Ordering::Relaxed))
        };
        let first = (0..state.jobs.len()).min_by_key(|&index| rank(&state.jobs[index]))?;
        let job = state.jobs.remove(first);
        state.served += 1;
        job.last_served.0.store(state.served, Ordering::Relaxed);
        Some(job)
    }

    /// Logs a failure and backs off. There are no retries, since a server keeps working after a client disconnects.
    fn back_off(&self, fault: &ModelError) {
        let mut state = lock(&self.state);
        let kind = match fault {
            ModelError::Setup { remedy, .. } => remedy,
            ModelError::Unavailable(_) => "unavailable",
            ModelError::Malformed(_) => "malformed",
        };
        if state.logged.insert(kind.to_owned()) {
            warn!("{fault}. The heuristic decides meanwhile.");
        }
        if self.pace == Pace::Live {
            let length = state
                .back_off
                .map_or(FIRST_BACK_OFF, |(_, last)| LONGEST_BACK_OFF.min(last * 2));
            state.back_off = Some((Instant::now() + length, length));
            state
                .jobs
                .drain(..)
                .for_each(|job| job.complete(Err(backing_off())));
        }
    }
}

impl Job {
    fn complete(self, reply: Reply) {
        if let Some(reply_slot) = self.reply_slot.upgrade() {
            _ = reply_slot.set(reply);
        }
    }
}
