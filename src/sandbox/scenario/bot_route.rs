//! A fixed route for a bot: a spot to keep to, or a loop. `lab exploit` searches these.

use bevy::prelude::*;
use serde::Deserialize;

use crate::sim::{Clock, Tick};

/// Stops that a bot heads for in turn, over and over, shooting as it goes. With none it moves as its kind does.
#[derive(Deserialize, Clone, Debug)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct BotRoute {
    /// The stops. The bot goes as near to each as it can.
    pub stops: Vec<Vec2>,
    /// The seconds for which it heads for each stop and waits there, from 0.1 to 3600.
    pub leg: f32,
    /// Whether it never shoots.
    pub holds_fire: bool,
}

impl Default for BotRoute {
    fn default() -> Self {
        Self {
            stops: Vec::new(),
            leg: 5.0,
            holds_fire: false,
        }
    }
}

impl BotRoute {
    /// The stop that the bot was heading for on a tick.
    pub(crate) fn stop(&self, tick: Tick, clock: &Clock) -> Option<Vec2> {
        let legs = (tick.0 as f32 * clock.dt() / self.leg) as usize;
        Some(self.stops[legs.checked_rem(self.stops.len())?])
    }

    pub(super) fn check(&self) -> Result<(), String> {
        match self.stops.iter().find(|stop| !stop.is_finite()) {
            Some(stop) => Err(format!("`bot_route` has the stop {stop}")),
            None if (0.1..=3600.0).contains(&self.leg) => Ok(()),
            None => Err(format!(
                "`bot_route.leg` is {}, but must be from 0.1 to 3600",
                self.leg
            )),
        }
    }
}
