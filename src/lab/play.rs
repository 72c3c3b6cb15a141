//! One run: a fresh app, stepped by hand.

pub(crate) mod history;
pub(crate) mod journal;
pub(crate) mod policy;
pub(crate) mod variant;
pub(crate) mod variant_file;

use std::num::{NonZeroU32, NonZeroUsize};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, Ordering};
use std::{collections::BTreeMap, sync::Arc, time::Duration};

use bevy::prelude::*;
use bevy::tasks::{ComputeTaskPool, ParallelSlice, TaskPoolBuilder};
use bevy::time::{TimePlugin, TimeUpdateStrategy};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Better, Readings, Testbed, Tier, files::cause, limits::Seconds,
    testbed::policies::tries_and_fallbacks,
};
use crate::{
    config::tuning::lay_over, pacing::Intensity, sandbox::use_one_thread, sim::encode,
    space::TileGrid,
};
use history::History;
use policy::Choosers;
use variant::Variant;
use variant_file::VariantFile;

/// The metric that the lab gives any game: the share of its policies' decisions that were left to the heuristic.
const FALLBACKS: &str = "fallbacks";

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
    /// A hash of the text that the scenario was read from.
    pub source: u64,
    /// A hash of its names. Runs of one kind go through the same code of the game's, so one stands for all in a check.
    pub kind: u64,
    /// A level of its own, which outranks the lab's.
    pub map: Option<TileGrid>,
    /// The files among its variants, by name.
    pub files: BTreeMap<String, VariantFile>,
    pub series: Series,
    pub set_up: Vec<(String, Tier)>,
    pub warm_up: Seconds,
    pub variant: Vec<(String, Tier)>,
    pub seconds: Seconds,
    /// The metrics that have to be reported.
    pub metrics: Vec<String>,
    pub end: End,
}

/// What is sampled as a run goes on: at its start, and then every [`Series::STEP`].
#[derive(Debug, Default)]
pub(crate) enum Series {
    #[default]
    None,
    /// The highest intensity.
    Intensity,
    /// A weighted sum of metrics. One with no value counts as 0.
    Sum(BTreeMap<String, f64>),
}

impl Series {
    /// In seconds.
    pub const STEP: f64 = 0.5;

    fn sample(&self, game: &impl Testbed, world: &mut World) -> Option<f64> {
        match self {
            Self::None => None,
            Self::Intensity => Some(world.get_resource::<Intensity>()?.highest().into()),
            Self::Sum(weights) => {
                let readings = game.report(world);
                let part =
                    |(name, weight): (&String, &f64)| readings.value(name).unwrap_or(0.0) * weight;
                Some(weights.iter().map(part).sum())
            }
        }
    }
}

/// When a run is over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
    /// A tuning file to lay over the scenario's.
    pub tuning: Option<&'a str>,
    /// Who decides, in training. Such a run is never kept in a journal.
    pub choosers: Option<Choosers>,
}

#[derive(Serialize, Deserialize, Clone)]
pub(crate) struct RunOutput {
    pub series: Vec<f64>,
    pub readings: Readings,
    pub history: Option<History>,
}

/// A finished run, or why it failed.
pub(crate) type Run = Result<RunOutput, String>;

/// An app whose time moves only when it is told to.
#[derive(Deref, DerefMut)]
pub(crate) struct SteppedApp(App);

impl SteppedApp {
    /// Runs the app's `Startup` schedule, but no tick. With one thread, every system runs on the caller's.
    pub fn start(mut app: App, threads: u32) -> Self {
        if !app.is_plugin_added::<TimePlugin>() {
            app.add_plugins(TimePlugin);
        }
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
        app.finish();
        app.cleanup();
        // After the plugins, which add schedules.
        if threads == 1 {
            use_one_thread(&mut app);
        }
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
            tuning: None,
            choosers: None,
        }
    }

    fn apply(
        &self,
        game: &impl Testbed,
        world: &mut World,
        variants: &[(String, Tier)],
    ) -> Result<(), String> {
        variants.iter().try_for_each(|(name, tier)| {
            let applied = match self.files.get(name) {
                Some(file) => file.apply(world),
                None => game
                    .apply(world, name, *tier)
                    .map_err(|fault| cause(&fault)),
            };
            applied.map_err(|cause| format!("applying {name:?}: {cause}"))
        })
    }
}

impl<S> Job<'_, S> {
    /// A hash of everything that its result depends on, but for the game's code and the lab's map.
    pub fn key(&self) -> u64 {
        let side = self.side;
        let played = (
            &side.name,
            side.source,
            &side.set_up,
            &side.variant,
            side.warm_up,
            side.seconds,
        );
        let measured = (&side.metrics, side.end, &side.series, self.charted);
        let files = Vec::from_iter(side.files.values().map(VariantFile::contents));
        let text = format!("{played:?}{measured:?}");
        xxh3_64(&encode(&(text, files, &side.map, self.seed, self.tuning)))
    }

    /// Builds the app, and applies the tuning and the set-up that the sides share.
    pub fn set_up<T: Testbed<Scenario = S>>(
        &self,
        game: &T,
        map: Option<&TileGrid>,
    ) -> Result<SteppedApp, String> {
        let side = self.side;
        let moved = side
            .map
            .as_ref()
            .or(map)
            .map(|map| game.on_map(&side.scenario, map, self.seed));
        let moved = moved.transpose().map_err(|fault| cause(&fault))?;
        let built = game.build(moved.as_ref().unwrap_or(&side.scenario), self.seed);
        let mut app = SteppedApp::start(built.map_err(|fault| cause(&fault))?, 1);
        side.apply(game, app.world_mut(), &side.set_up)?;
        if let Some(file) = self.tuning {
            lay_over(file.as_bytes(), app.world_mut()).map_err(|fault| fault.to_string())?;
        }
        Ok(app)
    }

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
        catching_panics(|| self.attempt(game, map, stopper)).transpose()
    }

    fn attempt<T: Testbed<Scenario = S>>(
        &self,
        game: &T,
        map: Option<&TileGrid>,
        stopper: &Stopper,
    ) -> Result<Option<RunOutput>, String> {
        let (side, mut app) = (self.side, self.set_up(game, map)?);
        app.run(side.warm_up, None, |_, _| stopper.is_stopped());
        let before = game.report(app.world_mut());
        side.apply(game, app.world_mut(), &side.variant)?;
        if let Some(choosers) = &self.choosers {
            choosers.install(app.world_mut());
        }
        let mut series = Vec::from_iter(side.series.sample(game, app.world_mut()));

        let name = format!("{}, seed {}", side.name, self.seed);
        let mut history = self.charted.then(|| History::new(name));
        let mut requests = default();
        let (mut is_cut_short, mut next_check) = (stopper.is_stopped(), 1);
        app.run(side.seconds, None, |world, played| {
            if let Some(history) = &mut history {
                history.record(world, played.as_secs_f32(), &mut requests);
            }
            if !series.is_empty() && played.as_secs_f64() >= series.len() as f64 * Series::STEP {
                series.extend(side.series.sample(game, world));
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
        let mut readings = game.report(app.world_mut()).since(&before);
        if side.metrics.iter().any(|name| name == FALLBACKS) && readings.metric(FALLBACKS).is_err()
        {
            let (tries, fallbacks) = tries_and_fallbacks(app.world_mut());
            let share = f64::from(fallbacks) / f64::from(tries.max(1));
            readings = readings.level(FALLBACKS, Better::Lower, Some(share));
        }
        for metric in &side.metrics {
            readings.metric(metric)?;
        }
        let history = history.and_then(|history| history.finish(app.world_mut()));
        Ok(Some(RunOutput {
            series,
            readings,
            history,
        }))
    }
}

/// Runs a game's code, and turns a panic into an error.
pub(crate) fn catching_panics<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let message = panic.downcast_ref::<String>().map(String::as_str);
        let message = message.or(panic.downcast_ref::<&str>().copied());
        Err(format!("it panicked: {}", message.unwrap_or("no message")))
    })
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
