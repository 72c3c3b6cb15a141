//! One run: a fresh app, stepped by hand.

pub(crate) mod history;
pub(crate) mod variant;

use std::num::{NonZeroU32, NonZeroUsize};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{sync::Arc, time::Duration};

use bevy::prelude::*;
use bevy::tasks::{ComputeTaskPool, ParallelSlice, TaskPoolBuilder};
use bevy::time::{TimePlugin, TimeUpdateStrategy};

use super::{Readings, Testbed, Tier, files::cause, limits::Seconds};
use crate::{sandbox::use_one_thread, space::TileGrid};
use history::History;
use variant::Variant;

/// What the sides of an experiment share.
#[derive(Clone, Copy)]
pub(crate) struct SharedSetup<'a> {
    pub name: &'a str,
    pub scenario: &'a str,
    pub both: &'a Variant,
    pub warm_up: Seconds,
    pub seconds: Seconds,
}

/// One side of an experiment, ready to be played on any seed.
pub(crate) struct Side<S> {
    pub name: String,
    pub scenario: S,
    pub set_up: Vec<(String, Tier)>,
    pub warm_up: Seconds,
    pub variant: Vec<(String, Tier)>,
    pub seconds: Seconds,
    /// The metrics that have to be reported.
    pub metrics: Vec<String>,
    pub end: End,
}

/// When a run is over.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum End {
    OnTime,
    /// On time, or as soon as playing on can change none of its metrics.
    OnceSettled,
}

pub(crate) struct Job<'a, S> {
    pub side: &'a Side<S>,
    pub seed: u64,
    /// Whether to keep its history for the report.
    pub charted: bool,
}

pub(crate) struct RunOutput {
    pub readings: Readings,
    pub history: Option<History>,
}

/// A finished run, or why it failed.
pub(crate) type Run = Result<RunOutput, String>;

/// An app whose time moves only when it is told to.
#[derive(Deref, DerefMut)]
pub(crate) struct SteppedApp(App);

impl SteppedApp {
    /// Runs the app's `Startup` schedule, but no tick.
    pub fn start(mut app: App) -> Self {
        if !app.is_plugin_added::<TimePlugin>() {
            app.add_plugins(TimePlugin);
        }
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
        app.finish();
        app.cleanup();
        let mut time = app.world_mut().resource_mut::<Time<Virtual>>();
        time.set_max_delta(Duration::MAX);
        app.update();
        Self(app)
    }

    pub fn tick(&mut self) {
        let step = TimeUpdateStrategy::ManualDuration(self.timestep());
        self.insert_resource(step).update();
    }

    pub fn timestep(&self) -> Duration {
        self.world().resource::<Time<Fixed>>().timestep()
    }

    /// Runs the whole number of ticks that is nearest to `seconds`, or until `done`, which is given
    /// the time played after each frame. With no frame rate, a frame is one tick.
    pub fn run(
        &mut self,
        seconds: Seconds,
        frame_rate: Option<NonZeroU32>,
        mut done: impl FnMut(&mut World, Duration) -> bool,
    ) {
        let tick = self.timestep();
        let total = tick * (f64::from(seconds.0) / tick.as_secs_f64()).round() as u32;
        let frame = frame_rate.map_or(tick, |rate| Duration::from_secs(1) / rate.get());
        let mut played = Duration::ZERO;
        while played < total {
            let step = frame.min(total - played);
            self.insert_resource(TimeUpdateStrategy::ManualDuration(step));
            self.update();
            played += step;
            if done(self.world_mut(), played) {
                break;
            }
        }
    }
}

impl<S> Side<S> {
    pub fn job(&self, seed: u64, charted: bool) -> Job<'_, S> {
        Job {
            side: self,
            seed,
            charted,
        }
    }
}

impl<S> Job<'_, S> {
    /// Plays the job. Returns `None` if the lab is stopped before it finishes.
    pub fn play<T: Testbed<Scenario = S>>(
        &self,
        game: &T,
        map: Option<&TileGrid>,
        stopper: &Stopper,
    ) -> Option<Run> {
        if stopper.is_stopped() {
            return None;
        }
        let run = catch_unwind(AssertUnwindSafe(|| self.attempt(game, map, stopper)));
        let run = run.unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str);
            let message = message.or(panic.downcast_ref::<&str>().copied());
            Err(format!("it panicked: {}", message.unwrap_or("no message")))
        });
        run.transpose()
    }

    fn attempt<T: Testbed<Scenario = S>>(
        &self,
        game: &T,
        map: Option<&TileGrid>,
        stopper: &Stopper,
    ) -> Result<Option<RunOutput>, String> {
        let side = self.side;
        let moved = map.map(|map| game.on_map(&side.scenario, map, self.seed));
        let moved = moved.transpose().map_err(|fault| cause(&fault))?;
        let built = game.build(moved.as_ref().unwrap_or(&side.scenario), self.seed);
        let mut app = built.map_err(|fault| cause(&fault))?;
        use_one_thread(&mut app);
        let mut app = SteppedApp::start(app);
        let apply = |app: &mut SteppedApp, variants: &[(String, Tier)]| {
            variants.iter().try_for_each(|(name, tier)| {
                let applied = game.apply(app.world_mut(), name, *tier);
                applied.map_err(|fault| format!("applying {name:?}: {}", cause(&fault)))
            })
        };

        apply(&mut app, &side.set_up)?;
        app.run(side.warm_up, None, |_, _| stopper.is_stopped());
        let before = game.report(app.world_mut());
        apply(&mut app, &side.variant)?;

        let name = format!("{}, seed {}", side.name, self.seed);
        let mut history = self.charted.then(|| History::new(name));
        let mut requests = default();
        let (mut is_cut_short, mut next_check) = (stopper.is_stopped(), 1);
        app.run(side.seconds, None, |world, played| {
            if let Some(history) = &mut history {
                history.record(world, played.as_secs_f32(), &mut requests);
            }
            is_cut_short = stopper.is_stopped();
            if side.end == End::OnceSettled && played.as_secs() >= next_check {
                next_check += 1;
                let readings = game.report(world);
                return is_cut_short || side.metrics.iter().all(|name| readings.is_settled(name));
            }
            is_cut_short
        });
        if is_cut_short {
            return Ok(None);
        }
        let readings = game.report(app.world_mut()).since(&before);
        for metric in &side.metrics {
            readings.metric(metric)?;
        }
        let history = history.and_then(|history| history.finish(app.world_mut()));
        Ok(Some(RunOutput { readings, history }))
    }
}

/// Stops a [`Lab`](super::Lab) from any thread. Runs that have finished are kept, and the rest are dropped.
#[derive(Clone, Debug, Default)]
pub struct Stopper(Arc<AtomicBool>);

impl Stopper {
    /// Stops the experiment that is running, and any later one.
    pub fn stop(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether `stop` has been called.
    pub(super) fn is_stopped(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// Sizes the pool that Bevy's systems share. Only the first call of a process has an effect.
pub(crate) fn size_task_pool(threads: u32) {
    ComputeTaskPool::get_or_init(|| TaskPoolBuilder::new().num_threads(threads as usize).build());
}

pub(crate) fn cores() -> NonZeroUsize {
    std::thread::available_parallelism().unwrap_or(NonZeroUsize::MIN)
}

/// The result of each job, in the order of the jobs however many threads ran them.
pub(crate) fn run_jobs<J: Sync, R: Send + 'static>(
    jobs: &[J],
    threads: NonZeroUsize,
    work: impl Fn(&J) -> R + Send + Sync,
) -> Vec<R> {
    // The calling thread takes jobs too.
    let workers = threads.get().min(jobs.len()).saturating_sub(1);
    let pool = TaskPoolBuilder::new().num_threads(workers).build();
    jobs.par_chunk_map(&pool, 1, |_, job| work(&job[0]))
}
