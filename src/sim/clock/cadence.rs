//! Cadences: periodic work, staggered over ticks by stable id.

use super::Clock;
use crate::sim::StableId;

impl Clock {
    /// Whether there are so many actors that work is staggered in cache-friendly blocks, and time-sliced.
    pub(crate) fn is_crowded(&self) -> bool {
        self.block.is_some()
    }

    /// Picks the block size. Longer blocks prefetch better, but each tick needs several blocks, or
    /// ticks and threads get uneven shares.
    pub(crate) fn set_stagger_block(&mut self, actors: usize) {
        self.block = (actors > CROWD).then(|| (actors / 64).ilog2().clamp(5, 9) as u8);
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

    /// Like `every`, with smaller blocks, because a Commander or a Director costs as much as many NPCs.
    pub(crate) fn every_for_policies(&self, seconds: f32) -> Cadence {
        Cadence {
            block: self.block.map(|block| block.saturating_sub(5)),
            ..self.every(seconds)
        }
    }
}

/// A schedule for work that each id does once per period, with different ids due on different ticks.
#[derive(Clone, Copy)]
pub(crate) struct Cadence {
    period: u32,
    phase: u32,
    block: Option<u8>,
    /// The period in seconds, after rounding to whole steps.
    pub seconds: f32,
}

impl Cadence {
    #[inline]
    pub fn is_due(&self, id: StableId) -> bool {
        self.phase_of(id) == self.phase
    }

    /// The steps until an id is next due, after this one. It is from 1 to the period.
    #[inline]
    pub fn steps_until_due(&self, id: StableId) -> u32 {
        match self.phase_of(id) {
            own if own > self.phase => own - self.phase,
            own => self.period - (self.phase - own),
        }
    }

    #[inline]
    fn phase_of(&self, id: StableId) -> u32 {
        let slot = match self.block {
            // Consecutive ids are adjacent in memory, so making them due together is cache-friendly.
            Some(block) => id.get().wrapping_shr(block.into()) as u32,
            // Fibonacci hashing, because ids that come at a regular stride would all land on the same ticks.
            None => (id.get().wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as u32,
        };
        // Most periods are powers of two, and a division would be most of the cost of a scan for who is due.
        match self.period.is_power_of_two() {
            true => slot & (self.period - 1),
            false => slot % self.period,
        }
    }
}

/// More NPCs than this are a crowd. With fewer, no decision is deferred to a later tick.
pub(crate) const CROWD: usize = 256;
