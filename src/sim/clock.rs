//! Simulated time, and cadences that spread work over ticks.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{StableId, queue::CROWD};

/// A moment in a run. The first tick is 1.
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

/// The AI's own time. It advances once each time the tick runs, by the fixed timestep.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Resource)]
pub struct Clock {
    tick: Tick,
    dt: f32,
    /// In a crowd, two to the power of this many NPCs take their turn together.
    block: Option<u8>,
}

impl Default for Clock {
    fn default() -> Self {
        Self {
            tick: Tick(0),
            dt: 1.0 / 64.0,
            block: None,
        }
    }
}

impl Clock {
    /// The tick that is running, or else the last one that ran.
    pub fn tick(&self) -> Tick {
        self.tick
    }

    /// The length of a tick, in seconds.
    pub fn dt(&self) -> f32 {
        self.dt
    }

    /// Seconds since `tick`, or zero if it is still to come.
    pub fn since(&self, tick: Tick) -> f32 {
        self.tick.0.saturating_sub(tick.0) as f32 * self.dt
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
        self.tick.0 += 1;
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

    /// The clock as it will be on the next tick.
    pub(crate) fn next(&self) -> Self {
        Self {
            tick: Tick(self.tick.0 + 1),
            ..*self
        }
    }

    pub(crate) fn ticks(&self, seconds: f32) -> u64 {
        (seconds / self.dt).round() as u64
    }

    pub(crate) fn every(&self, seconds: f32) -> Cadence {
        let period = self.ticks(seconds).clamp(1, u32::MAX.into());
        Cadence {
            period: period as u32,
            phase: (self.tick.0 % period) as u32,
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
    clock.tick.0 += 1;
    if let Some(time) = time {
        clock.dt = time.timestep().as_secs_f32();
    }
}
