//! Simulated time, and cadences that spread work over ticks.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{StableId, StateAppExt, queue::CROWD};

/// A moment in a run, counted in the timesteps that the run began with. The first tick is 1.
///
/// It means the same time whatever the tick rate has become since, so a game can keep one.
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
    /// In a crowd, two to the power of this many NPCs take their turn together.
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

    /// Whether there are so many actors that work is staggered for the cache and rationed.
    pub(crate) fn is_crowded(&self) -> bool {
        self.block.is_some()
    }

    /// The longer a run of NPCs, the better the processor reads ahead; but each tick needs several runs, or
    /// ticks and threads get uneven shares.
    pub(crate) fn count_heads(&mut self, actors: usize) {
        self.block = (actors > CROWD).then(|| (actors / 64).ilog2().clamp(5, 9) as u8);
    }

    /// The clock as it will be on the next step, if the timestep stays.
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

    /// Whether this is the one step of every `seconds` on which periodic upkeep is done.
    pub(crate) fn begins_period(&self, seconds: f32) -> bool {
        self.every(seconds).phase == 0
    }

    pub(crate) fn every(&self, seconds: f32) -> Cadence {
        let period = ((seconds / self.dt).round() as u64).clamp(1, u32::MAX.into());
        Cadence {
            period: period as u32,
            phase: (self.steps % period) as u32,
            block: self.block,
            seconds: period as f32 * self.dt,
        }
    }

    /// The same for Commanders and Directors, each of which is the work of many NPCs.
    pub(crate) fn every_for_minds(&self, seconds: f32) -> Cadence {
        Cadence {
            block: self.block.map(|block| block.saturating_sub(5)),
            ..self.every(seconds)
        }
    }
}

/// Work that each id does once per period, on a tick of its own.
#[derive(Clone, Copy)]
pub(crate) struct Cadence {
    period: u32,
    phase: u32,
    block: Option<u8>,
    /// The true length of the period.
    pub seconds: f32,
}

impl Cadence {
    #[inline]
    pub fn is_due(&self, id: StableId) -> bool {
        let place = match self.block {
            // Ids that follow each other lie side by side in memory, so they take their turn together.
            Some(block) => id.get().wrapping_shr(block.into()) as u32,
            // Scrambled, because ids that come at a regular stride would all land on the same ticks.
            None => (id.get().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as u32,
        };
        place % self.period == self.phase
    }
}

pub(super) fn advance(mut clock: ResMut<Clock>, time: Option<Res<Time<Fixed>>>) {
    if let Some(time) = time {
        clock.dt = time.timestep().as_secs_f32();
    }
    if clock.steps == 0 {
        clock.tick_length = clock.dt;
    }
    *clock = clock.next();
}

pub(super) fn plugin(app: &mut App) {
    app.run_resource::<Clock>()
        .exact_state::<Cadence, Option<u8>>(
            "cadences",
            |world| world.resource::<Clock>().block,
            |block, world| world.resource_mut::<Clock>().block = block.flatten(),
        );
}
