//! Taking requests to a model on threads of its own: a few at a time, in fair turns, with back-off.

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
pub(crate) type Tray = Arc<OnceLock<Reply>>;

/// When one Commander or Director was last served, counted in requests.
#[derive(Clone, Default)]
pub(crate) struct Turn(Arc<AtomicU64>);

struct Job {
    request: Request,
    turn: Turn,
    due: Instant,
    tray: Weak<OnceLock<Reply>>,
}

#[derive(Default)]
struct Line {
    jobs: Vec<Job>,
    served: u64,
    /// The end of the last back-off, and its length. An answer clears it.
    back_off: Option<(Instant, Duration)>,
    logged: BTreeSet<String>,
    is_closed: bool,
}

struct Shared {
    line: Mutex<Line>,
    changed: Condvar,
    stats: Arc<Mutex<ModelStats>>,
    pace: Pace,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Dropping it ends its threads as they come free, and does not wait for them.
pub(crate) struct Queue(Arc<Shared>);

impl Drop for Queue {
    fn drop(&mut self) {
        lock(&self.0.line).is_closed = true;
        self.0.changed.notify_all();
    }
}

impl Queue {
    pub fn new(model: impl Model, threads: u32, pace: Pace, stats: Arc<Mutex<ModelStats>>) -> Self {
        let shared = Arc::new(Shared {
            line: default(),
            changed: default(),
            stats,
            pace,
        });
        let model = Arc::new(model);
        for _ in 0..threads {
            let (own, model) = (shared.clone(), model.clone());
            if let Err(cause) = thread::Builder::new()
                .name("decision model".to_owned())
                .spawn(move || own.serve(&*model))
            {
                error!("the model is not asked, because a thread cannot be started: {cause}");
                lock(&shared.line).is_closed = true;
            }
        }
        Self(shared)
    }

    /// `patience` is about how long the answer will be wanted for.
    pub fn push(&self, request: Request, turn: &Turn, patience: Duration) -> Tray {
        let (tray, now, mut line) = (Tray::default(), Instant::now(), lock(&self.0.line));
        line.jobs.retain(|job| job.tray.strong_count() > 0);
        if line.is_closed || line.back_off.is_some_and(|(until, _)| now < until) {
            _ = tray.set(Err(resting()));
        } else {
            line.jobs.push(Job {
                request,
                turn: turn.clone(),
                due: now + patience,
                tray: Arc::downgrade(&tray),
            });
            self.0.changed.notify_one();
        }
        tray
    }
}

fn resting() -> ModelError {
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
                    lock(&self.line).back_off = None;
                }
                Err(fault) => self.back_off(fault),
            }
            job.settle(reply);
        }
    }

    /// The request of whoever was served longest ago, among those that can still be answered in time.
    fn next(&self) -> Option<Job> {
        let is_idle = |line: &mut Line| {
            line.jobs.retain(|job| job.tray.strong_count() > 0);
            line.jobs.is_empty() && !line.is_closed
        };
        let line = self.changed.wait_while(lock(&self.line), is_idle);
        let mut line = line.ok().filter(|line| !line.is_closed)?;
        let ready = Instant::now() + lock(&self.stats).latency;
        let rank = |job: &Job| {
            (
                self.pace == Pace::Live && job.due < ready,
                job.turn.0.load(Ordering::Relaxed),
            )
        };
        let first = (0..line.jobs.len()).min_by_key(|&index| rank(&line.jobs[index]))?;
        let job = line.jobs.remove(first);
        line.served += 1;
        job.turn.0.store(line.served, Ordering::Relaxed);
        Some(job)
    }

    /// Hanging up does not free a server, so a request that failed is never sent again.
    fn back_off(&self, fault: &ModelError) {
        let mut line = lock(&self.line);
        let kind = match fault {
            ModelError::Setup { remedy, .. } => remedy,
            ModelError::Unavailable(_) => "unavailable",
            ModelError::Malformed(_) => "malformed",
        };
        if line.logged.insert(kind.to_owned()) {
            warn!("{fault}. The heuristic decides meanwhile.");
        }
        if self.pace == Pace::Live {
            let length = line
                .back_off
                .map_or(FIRST_BACK_OFF, |(_, last)| LONGEST_BACK_OFF.min(last * 2));
            line.back_off = Some((Instant::now() + length, length));
            line.jobs
                .drain(..)
                .for_each(|job| job.settle(Err(resting())));
        }
    }
}

impl Job {
    fn settle(self, reply: Reply) {
        if let Some(tray) = self.tray.upgrade() {
            _ = tray.set(reply);
        }
    }
}
