//! Off-mesh link state: the next link on a path, and the links that an NPC has failed to cross.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::Delays;
use crate::sim::{Clock, Point, Shared, StableId, Tick};
use crate::space::{AvoidedLinks, LinkKind};

/// The next link on an NPC's path, the links that it has failed to cross, and its `Delays`. It is allocated on
/// demand, because most NPCs have none of these.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct LinkState(pub Option<Shared<LinkRecord>>);

#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct LinkRecord {
    pub next: Option<(StableId, LinkKind, Point)>,
    /// When the crossing that is under way counts as failed.
    pub deadline: Tick,
    /// The NPC's expected position, and the tick on which it starts to cross by itself. `None` if the game handles it.
    pub automatic: Option<(Point, Tick)>,
    /// Where the mover is to put it on this tick.
    pub landing: Option<Point>,
    /// Links to avoid after a failure, each with its expiry tick. The latest is last.
    pub shunned: Vec<(StableId, Tick)>,
    /// How many crossings have failed on the way to this goal.
    pub failures: u32,
    pub delays: Delays,
}

impl LinkState {
    pub fn next(&self) -> Option<(StableId, LinkKind, Point)> {
        self.0.as_ref()?.next
    }

    pub fn edit(&mut self) -> &mut LinkRecord {
        self.0.get_or_insert_default()
    }

    pub fn automatic(&self) -> Option<(Point, Tick)> {
        self.0.as_ref()?.automatic
    }

    pub fn is_ahead(&self) -> bool {
        self.next().is_some()
    }

    pub fn set_next(&mut self, next: Option<(StableId, LinkKind, Point)>) {
        if next.is_some() || self.is_ahead() {
            let record = self.edit();
            (record.next, record.automatic) = (next, None);
        }
    }

    #[inline]
    pub fn delays(&self) -> Delays {
        self.0.as_ref().map_or(default(), |record| record.delays)
    }

    pub fn set_delays(&mut self, delays: Delays) {
        if delays != self.delays() {
            self.edit().delays = delays;
        }
    }

    /// Forgets how many crossings have failed.
    pub fn reset_failures(&mut self) {
        if let Some(record) = &mut self.0 {
            record.failures = 0;
        }
    }

    pub fn take_landing(&mut self) -> Option<Point> {
        self.0.as_mut()?.landing.take()
    }

    pub fn shunned(&mut self, clock: &Clock) -> AvoidedLinks {
        let Some(record) = &mut self.0 else {
            return default();
        };
        record.shunned.retain(|&(_, until)| !clock.reached(until));
        let mut latest = record.shunned.iter().rev();
        AvoidedLinks::default().map(|_| latest.next().map(|&(link, _)| link))
    }
}
