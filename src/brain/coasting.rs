//! Coasting: lists the NPCs of a crowd that are due to think. The others only steer.

use bevy::prelude::*;

use crate::actor::{Cadences, Detail, DueList, ThinkRate};
use crate::orders::{Order, OrderLog};
use crate::settings::{Live, settings};
use crate::sim::{Cadence, Clock, StableId, parallel};

use super::BrainTuning;

settings! {
    /// Among more than 256 actors, an NPC thinks about its order only now and then, unless it is at
    /// a corner, or close to a player that it is after and has room to move. It still moves on every tick
    /// and senses as usual. A new order, its turn to attack, a shot that it sees coming, a stun and a
    /// knock-back all reach it at once.
    pub struct CoastingTuning {
        /// How far off a player that it is after must be, in metres.
        beyond: f32 = 8.0, [0, 100_000, "m"];
        /// Seconds between its updates, which is how late it may turn after an enemy, take up a new speed,
        /// or start and end a call. Each level of detail doubles it.
        interval: f32 = 0.25, [0, 2, "s"];
    }
}

impl CoastingTuning {
    /// The cadence at which NPCs think in a crowd, or `None` if there is no crowd.
    pub(crate) fn think_cadence(&self, clock: &Clock) -> Option<Cadence> {
        clock.is_crowded().then(|| clock.every(self.interval))
    }

    /// Rounds a period to a multiple of the think interval, so that it falls on ticks on which an NPC thinks.
    pub(crate) fn round_to_think_interval(&self, seconds: f32, clock: &Clock) -> f32 {
        let beat = self
            .think_cadence(clock)
            .map_or(clock.dt(), |cadence| cadence.seconds);
        (seconds / beat).round().max(1.0) * beat
    }
}

pub(super) fn list_due(
    mut npcs: Query<(Entity, &ThinkRate, &StableId, &Detail)>,
    (clock, tuning): (Res<Clock>, Res<Live<BrainTuning>>),
    mut due: ResMut<DueList>,
) {
    due.begin(clock.is_crowded());
    let Some(regular) = tuning.coasting.think_cadence(&clock) else {
        return;
    };
    let cadences = Cadences::new(&clock, tuning.coasting.interval);
    // The slower cadences fall on ticks of the regular one.
    parallel::scan(
        &mut npcs,
        move |&mut (_, &rate, &id, _)| rate == ThinkRate::EveryTick || regular.is_due(id),
        |(npc, &rate, &id, detail)| {
            let detail = match rate {
                ThinkRate::EveryTick | ThinkRate::Regular => return due.wake(npc),
                ThinkRate::ByDetail => *detail,
                ThinkRate::Asleep | ThinkRate::Down => Detail::Culled,
            };
            if cadences.turn(id, detail).is_some() {
                due.add_routine(npc);
            }
        },
    );
}

/// Wakes every NPC whose order was issued or ended on this tick.
pub(super) fn wake_on_order_change(log: Res<OrderLog<Order>>, mut due: ResMut<DueList>) {
    log.concerned().for_each(|npc| due.wake(npc));
}
