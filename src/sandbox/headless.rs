//! Running an app with no window, an exact number of ticks at a time.

use std::{num::NonZeroU32, time::Duration};

use bevy::app::{TaskPoolOptions, TaskPoolPlugin};
use bevy::ecs::schedule::SingleThreadedExecutor;
use bevy::prelude::*;
use bevy::time::{TimePlugin, TimeUpdateStrategy};

use super::{SandboxPlugin, SandboxSystems, Score, Start};
use crate::plugin::DirectorPlugin;
use crate::sim::{Clock, Tick};

/// How a [`Headless`] run is stepped. These options do not change the result.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Stepping {
    /// The size of Bevy's task pool, if this is the first app of the process. With `None` every
    /// system runs on the calling thread.
    pub threads: Option<NonZeroU32>,
    /// Frames per simulated second. With `None` each frame is one tick.
    pub frame_rate: Option<NonZeroU32>,
}

/// The tick after which nothing runs, so that a frame of several ticks cannot overshoot.
#[derive(Resource)]
struct EndTick(Tick);

/// Makes every schedule that the app has so far run on the calling thread.
pub(crate) fn use_one_thread(app: &mut App) {
    for (_, schedule) in app.world_mut().resource_mut::<Schedules>().iter_mut() {
        schedule.set_executor(SingleThreadedExecutor::new());
    }
}

/// The sandbox with no window. It dereferences to its `App`.
#[derive(Deref, DerefMut)]
pub struct Headless(App);

impl Headless {
    /// A run that is about to take its first tick.
    pub fn new(start: Start, stepping: Stepping) -> Self {
        Self::with(start, stepping, |_| {})
    }

    /// The same, where `extend` may first add plugins of its own.
    pub fn with(start: Start, stepping: Stepping, extend: impl FnOnce(&mut App)) -> Self {
        let mut app = App::new();
        let threads = stepping.threads.map_or(1, NonZeroU32::get) as usize;
        let mut task_pool_options = TaskPoolOptions::with_num_threads(threads);
        task_pool_options.compute.min_threads = threads;
        let rate = stepping.frame_rate;
        let frame = rate.map(|rate| Duration::from_secs(1) / rate.get());
        let one_tick = TimeUpdateStrategy::FixedTimesteps(1);
        let has_time = |until: Res<EndTick>, clock: Res<Clock>| !clock.reached(until.0);
        app.add_plugins((TaskPoolPlugin { task_pool_options }, TimePlugin))
            .add_plugins((DirectorPlugin::xy(), SandboxPlugin))
            .insert_resource(frame.map_or(one_tick, TimeUpdateStrategy::ManualDuration))
            .insert_resource(EndTick(Tick(0)))
            .configure_sets(FixedUpdate, SandboxSystems::All.run_if(has_time));
        extend(&mut app);
        if threads == 1 {
            use_one_thread(&mut app);
        }
        app.finish();
        start.apply(app.world_mut());
        Self(app)
    }

    /// Runs the whole number of ticks that is nearest to `seconds`.
    pub fn run_for(&mut self, seconds: f32) {
        self.run_until(seconds, |_| false);
    }

    /// Runs until `done` returns true, checked after each frame, or for at most `seconds`. Returns whether
    /// `done` ended the run.
    pub fn run_until(&mut self, seconds: f32, mut done: impl FnMut(&mut World) -> bool) -> bool {
        let end = match self.clock() {
            // The clock has no tick length until its first step.
            clock if clock.steps() == 0 => {
                let timestep = self.world().resource::<Time<Fixed>>().timestep();
                Tick((seconds / timestep.as_secs_f32()).round() as u64)
            }
            clock => clock.after(seconds),
        };
        self.insert_resource(EndTick(end));
        while !self.clock().reached(end) {
            self.update();
            if done(self.world_mut()) {
                return true;
            }
        }
        false
    }

    /// The run's time.
    pub fn clock(&self) -> Clock {
        *self.world().resource()
    }

    /// What has happened so far.
    pub fn score(&self) -> Score {
        *self.world().resource()
    }
}
