//! Scripted actions in a scenario file.

use bevy::prelude::*;
use serde::Deserialize;

use super::Scenario;
use crate::prelude::*;
use crate::sandbox::{Upgrade, Weapon};
use crate::settings::{check, file::FileError};
use crate::sim::{Clock, Tick};

/// The most NPCs that one ring may have.
const LARGEST_RING: u32 = 10_000;

/// An action that runs at a set time, and optionally repeats.
#[derive(Deserialize, Clone, Debug)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct TimedAction {
    /// Seconds from the start.
    #[serde(default)]
    pub at: f32,
    /// Seconds between repeats.
    #[serde(default)]
    pub every: Option<f32>,
    /// What happens.
    pub act: Act,
}

/// What a [`TimedAction`] does.
#[derive(Deserialize, Clone, Debug)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub enum Act {
    /// Places NPCs around the player, facing it, with no regard for the spawner, its cap or fairness.
    /// The ring's rotation is random, from the run's seed.
    Ring {
        /// The name of their type.
        kind: String,
        /// How many.
        count: u32,
        /// The distance from the player, in metres. An NPC is placed nearer if a wall is in the way.
        radius: f32,
    },
    /// Takes this much health from the player, but never kills it.
    Wound(f32),
    /// Heals the player by this much.
    Heal(f32),
    /// Moves the player.
    Teleport {
        /// Where to.
        to: Vec2,
    },
    /// Grants the player an upgrade.
    Grant(Upgrade),
    /// Gives the player a weapon at a level.
    Equip(Weapon, u32),
    /// Sets whether the player is invulnerable.
    GodMode(bool),
    /// Sets the heat.
    Heat(f32),
    /// Sets all the knobs.
    Knobs(Knobs),
    /// Turns the spawn plan on or off.
    Spawner(bool),
    /// Fires the plan's cues that wait on this trigger.
    Trigger(String),
}

impl TimedAction {
    /// Whether it happens on the tick that is about to run.
    pub(crate) fn is_due(&self, clock: &Clock) -> bool {
        let runs_before = |tick: Tick| {
            let ticks = tick.0.saturating_sub(clock.ticks(self.at));
            match self.every {
                Some(period) => ticks.div_ceil(clock.ticks(period).max(1)),
                None => ticks.min(1),
            }
        };
        runs_before(clock.next().tick()) > runs_before(clock.tick())
    }

    pub(crate) fn check(&self, scenario: &Scenario) -> Result<(), FileError> {
        let is_size = |value: f32| (0.0..=1e9).contains(&value);
        let fault = match &self.act {
            _ if !is_size(self.at)
                || self
                    .every
                    .is_some_and(|period| !is_size(period) || period == 0.0) =>
            {
                "needs an `at` of 0 or more, and an `every` above 0".to_owned()
            }
            Act::Ring { kind, .. } if scenario.types.get(kind).is_none() => {
                format!("names {kind:?}, which is no NPC type")
            }
            Act::Ring { count, radius, .. }
                if *count > LARGEST_RING || !(0.0..=1000.0).contains(radius) =>
            {
                format!("needs a `count` of at most {LARGEST_RING}, and a `radius` from 0 to 1000")
            }
            Act::Wound(amount) | Act::Heal(amount) if !is_size(*amount) => {
                "needs an amount of 0 or more".to_owned()
            }
            Act::Heat(heat) if !(1.0..=10.0).contains(heat) => {
                "needs a heat from 1 to 10".to_owned()
            }
            Act::Teleport { to } if !scenario.is_free(*to) => {
                format!("leads to {to}, which is in a wall or off the ground")
            }
            Act::Knobs(knobs) => return Ok(check(knobs).map_err(|fault| fault.within("actions"))?),
            _ => return Ok(()),
        };
        let cause = format!("the action at {} s {fault}", self.at);
        Err(FileError::Inconsistent(cause))
    }
}
