//! Simulated time: ticks and the clock.

pub(crate) mod cadence;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// A moment in a run, in units of the timestep that the run began with. The first tick is 1.
///
/// A tick denotes the same time even if the tick rate changes later, so a game can store one.
#[derive(
    Reflect,
    Serialize,
    Deserialize,
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
)]
#[serde(transparent)]
pub struct Tick(pub u64);

/// The AI's own time. It advances once each time the AI runs, by the fixed timestep.
///
/// While the timestep is the one that the run began with, each step is one [`Tick`]. At half that rate
/// each step is two ticks, and at twice the rate two steps share one.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Resource)]
pub struct Clock {
    pub(crate) tick: Tick,
    pub(crate) dt: f32,
    /// Seconds per [`Tick`]: the timestep of the run's first step.
    pub(crate) tick_length: f32,
    /// The share of a tick that rounding has left over, from -0.5 to 0.5.
    pub(crate) remainder: f32,
    pub(crate) steps: u64,
    /// In a crowd, periodic work is staggered in blocks of consecutive ids. This is log2 of their size.
    pub(crate) block: Option<u8>,
}

impl Default for Clock {
    fn default() -> Self {
        Self {
            tick: Tick(0),
            dt: 1.0 / 64.0,
            tick_length: 1.0 / 64.0,
            remainder: 0.0,
            steps: 0,
            block: None,
        }
    }
}

impl Clock {
    /// The tick that is running, or else the last one that ran.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// The timestep, in seconds: how much time passes each time the AI runs.
    pub fn dt(&self) -> f32 {
        self.dt
    }

    /// How many times the AI has run. It differs from the tick only once the tick rate has changed.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Seconds since `tick`, or zero if it is still to come.
    pub fn since(&self, tick: Tick) -> f32 {
        self.tick.0.saturating_sub(tick.0) as f32 * self.tick_length
    }

    /// Seconds until `tick`, or zero if it has come.
    pub fn until(&self, tick: Tick) -> f32 {
        tick.0.saturating_sub(self.tick.0) as f32 * self.tick_length
    }

    /// The tick that is nearest to `seconds` from now.
    pub fn after(&self, seconds: f32) -> Tick {
        Tick(self.tick.0.saturating_add(self.ticks(seconds)))
    }

    /// Whether `tick` has come.
    pub fn reached(&self, tick: Tick) -> bool {
        self.tick >= tick
    }

    #[cfg(test)]
    pub(crate) fn advance(&mut self) {
        *self = self.next();
    }

    /// The clock as it will be on the next step, if the timestep does not change.
    pub(crate) fn next(&self) -> Self {
        let passed = self.remainder + self.dt / self.tick_length;
        let ticks = passed.round().max(0.0);
        Self {
            tick: Tick(self.tick.0.saturating_add(ticks as u64)),
            remainder: passed - ticks,
            steps: self.steps.saturating_add(1),
            ..*self
        }
    }

    pub(crate) fn ticks(&self, seconds: f32) -> u64 {
        (seconds / self.tick_length).round() as u64
    }

    /// The first tick that is at least `seconds` from now.
    pub(crate) fn no_sooner_than(&self, seconds: f32) -> Tick {
        let ticks = (seconds / self.tick_length - 1e-3).ceil();
        Tick(self.tick.0.saturating_add(ticks as u64))
    }
}

pub(crate) fn advance(mut clock: ResMut<Clock>, time: Option<Res<Time<Fixed>>>) {
    if let Some(time) = time {
        clock.dt = time.timestep().as_secs_f32();
    }
    if clock.steps == 0 {
        clock.tick_length = clock.dt;
    }
    *clock = clock.next();
}
