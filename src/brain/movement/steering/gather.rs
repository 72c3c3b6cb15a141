//! Fills the motion store for a tick, and lists who steers on it.

use bevy::ecs::{entity::EntityIndexSet, query::QueryData};
use bevy::prelude::*;

use super::{
    crowd::Turn,
    motion::{Motion, SteeringState},
    target::Avoids,
};
use crate::actor::{ActorIndex, Cadences, Detail, IndexRow, ThinkRate};
use crate::sim::{Cadence, Clock, StableId, parallel};

/// Seconds between one NPC's updates of its avoidance.
const LOOK_AHEAD_INTERVAL: f32 = 1.0 / 16.0;

#[derive(QueryData)]
#[query_data(mutable)]
pub(crate) struct Body {
    pub entity: Entity,
    id: &'static StableId,
    row: &'static IndexRow,
    pub rate: &'static mut ThinkRate,
    detail: &'static Detail,
    pub motion: &'static mut Motion,
    pub state: &'static mut SteeringState,
}

/// When NPCs steer, and when they look ahead.
#[derive(Clone, Copy)]
pub(super) struct Rates {
    steering: Cadences,
    look_ahead: Cadence,
}

impl Rates {
    pub fn new(clock: &Clock) -> Self {
        Self {
            steering: Cadences::of_every_step(clock),
            look_ahead: clock.every(LOOK_AHEAD_INTERVAL),
        }
    }

    #[inline(always)]
    fn is_due(&self, npc: &BodyItem) -> bool {
        *npc.rate == ThinkRate::EveryTick
            || (!npc.rate.is_dormant() && self.steering.turn(*npc.id, *npc.detail).is_some())
    }

    #[inline(always)]
    pub fn turn<'a>(&self, npc: BodyItem<'a, '_>, slot: usize) -> Turn<'a> {
        // Thinking sets the rate to `EveryTick`, until the mover sets the next.
        let has_thought = *npc.rate == ThinkRate::EveryTick;
        Turn {
            slot: slot as u32,
            steps: match has_thought && npc.state.target.think_rate == ThinkRate::EveryTick {
                true => 1,
                false => self.steering.steps_until_turn(*npc.id, *npc.detail),
            },
            has_thought,
            looks_ahead: self.look_ahead.is_due(*npc.id),
            motion: npc.motion.into_inner(),
            state: npc.state.into_inner(),
        }
    }
}

/// Every actor's [`Motion`], by slot of the [grid](ActorIndex::grid). Only its memory is kept between ticks.
#[derive(Default)]
pub(crate) struct MotionStore {
    pub(super) motions: Vec<Motion>,
    /// For each slot, its place among those who are due, counted from 1.
    places: Vec<u32>,
}

impl MotionStore {
    /// Empties the store but for the actors that do not steer.
    pub(super) fn reset(&mut self, actors: &ActorIndex) {
        let grid = actors.grid();
        self.motions.clear();
        self.motions.resize(grid.points().len(), default());
        let players = (grid.first_unsorted()..).zip(actors.protagonists());
        for (slot, actor) in actors.bystanders().chain(players) {
            self.motions[slot] = Motion::of_obstacle(actor.velocity, actor.faction.0);
        }
    }

    /// Copies every NPC's motion, and gives the turns of those who are due, in the order of their slots.
    #[inline(never)]
    pub(super) fn gather_all<'a>(
        &mut self,
        npcs: &'a mut Query<Body>,
        actors: &ActorIndex,
        rates: Rates,
    ) -> Vec<Option<Turn<'a>>> {
        let count = actors.grid().len();
        self.places.clear();
        self.places.resize(count + 1, 0);
        let (motions, places) = (&mut self.motions[..], &mut self.places[..]);
        let mut due = Vec::with_capacity(count);
        for npc in npcs {
            if let Some(slot) = actors.slot(npc.entity, *npc.row) {
                motions[slot] = *npc.motion;
                if rates.is_due(&npc) {
                    due.push(Some(rates.turn(npc, slot)));
                    places[slot] = due.len() as u32;
                }
            }
        }
        // Closes the gaps with no branch, which would be mispredicted.
        let mut kept = 0;
        for slot in 0..count {
            places[kept] = places[slot];
            kept += usize::from(places[slot] != 0);
        }
        Vec::from_iter(
            places[..kept]
                .iter()
                .map(|&place| due[place as usize - 1].take()),
        )
    }

    /// [`Self::gather_all`] for a crowd that is mostly asleep. It copies only what those who are due can reach.
    pub(super) fn gather_few<'a>(
        &mut self,
        npcs: &'a mut Query<Body>,
        (actors, avoid_range): (&ActorIndex, f32),
        rates: Rates,
    ) -> Vec<Option<Turn<'a>>> {
        let mut due = Vec::new();
        parallel::scan(
            npcs,
            |npc| rates.is_due(npc),
            |npc| {
                due.extend(actors.slot(npc.entity, *npc.row));
            },
        );
        due.sort_unstable();
        self.gather_these(npcs, (actors, avoid_range), rates, &due)
    }

    /// Copies what the NPCs in some slots can reach, and gives their turns.
    pub(super) fn gather_these<'a>(
        &mut self,
        npcs: &'a mut Query<Body>,
        (actors, avoid_range): (&ActorIndex, f32),
        rates: Rates,
        slots: &[usize],
    ) -> Vec<Option<Turn<'a>>> {
        let grid = actors.grid();
        let body = |slot| npcs.get(actors.entity_in(slot)?).ok();
        let mut copy = |slot| {
            body(slot)
                .into_iter()
                .for_each(|npc| self.motions[slot] = *npc.motion)
        };
        actors.large().for_each(&mut copy);
        for (point, npc) in slots
            .iter()
            .filter_map(|&slot| Some((grid.points()[slot], body(slot)?)))
        {
            let ahead = if npc.state.target.avoids != Avoids::Never {
                avoid_range + point.w
            } else {
                0.0
            };
            let beside = grid.cell().max(point.w * 2.0 + npc.motion.space);
            grid.for_each_within(point.xy(), ahead.max(beside) + 0.01, &mut copy);
        }
        let listed =
            EntityIndexSet::from_iter(slots.iter().filter_map(|&slot| actors.entity_in(slot)));
        let turn = |npc: BodyItem<'a, '_>| {
            actors
                .slot(npc.entity, *npc.row)
                .map(|slot| rates.turn(npc, slot))
        };
        Vec::from_iter(npcs.iter_many_unique_mut(&listed).map(turn))
    }
}
