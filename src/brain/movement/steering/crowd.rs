//! Runs separation and wall avoidance over all NPCs, in parallel chunks of the neighbour grid.

use bevy::prelude::*;

use super::{
    SteeringTuning,
    body::{MoveState, Separation, SteeringBody},
    queueing::Queues,
    separation::{LANES, MAX_PER_ROW, NeighbourBatch},
    wall_avoidance::WallAvoidance,
};
use crate::actor::Alliances;
use crate::sim::parallel;
use crate::space::{Layout, NeighbourGrid, Slot};

/// How many results are prefetched together.
const PREFETCH_COUNT: usize = 32;

/// Fewer NPCs than this are not worth a thread.
const MIN_NPCS_PER_THREAD: usize = 512;

/// So many NPCs and their neighbours fit the processor's cache.
const BATCH_SIZE: usize = 2048;

/// Every NPC's body, and after [`Self::compute_separation`] the forces on it.
#[derive(Default)]
pub(crate) struct Crowd {
    pub bodies: Vec<SteeringBody>,
    grid: NeighbourGrid,
    by_slot: Vec<Separation>,
    queues: Queues,
}

impl Crowd {
    /// `reach` is the furthest apart that any two bodies affect each other.
    pub fn compute_separation(
        &mut self,
        reach: f32,
        (layout, alliances): (&Layout, &Alliances),
        tuning: &SteeringTuning,
    ) {
        let (bodies, grid, queues) = (&self.bodies, &mut self.grid, &mut self.queues);
        queues.count(bodies);
        let at = |body: &SteeringBody| (body.state != MoveState::Down).then_some(body.at.ground);
        grid.rebuild(reach, bodies, at, |body| body.id);
        self.by_slot.resize(grid.len(), default());
        parallel::map_chunks_mut(&mut self.by_slot, MIN_NPCS_PER_THREAD, |first, chunk| {
            let mut batch = NeighbourBatch {
                bodies,
                grid,
                alliances,
                first: 0,
                packed: Vec::new(),
                xs: Vec::new(),
                ys: Vec::new(),
            };
            let mut near = [0; 3 * MAX_PER_ROW as usize + 2 * LANES];
            let firsts = (first as Slot..).step_by(BATCH_SIZE);
            for (first, chunk) in firsts.zip(chunk.chunks_mut(BATCH_SIZE)) {
                batch.load(first, first + chunk.len() as Slot - 1);
                for (slot, separation) in (first..).zip(chunk) {
                    let me = batch.body(slot);
                    let count = batch.find_neighbours(slot, reach, &mut near);
                    *separation = batch.separation(me, (&near, count), tuning);
                    separation.crowded_out = separation.crowded_out && queues.is_near_its_goal(me);
                    // Bodies in adjacent slots are near the same walls, so doing this here finds them in the cache.
                    let walls = WallAvoidance::of(me, separation.heading, layout, tuning);
                    (separation.steer, separation.room) =
                        (separation.steer + walls.push, walls.room);
                }
            }
        });
    }

    /// The forces on a body, by its index, unless it is down.
    #[inline]
    pub fn separation_of(&self, index: u32) -> Option<&Separation> {
        let of = |index| self.by_slot.get(self.grid.slot(index)?);
        let index = index as usize;
        // Prefetch: the results are scattered in memory, and cache misses overlap only in a loop this tight.
        if index.is_multiple_of(PREFETCH_COUNT) {
            let next = (index..self.bodies.len())
                .take(PREFETCH_COUNT)
                .filter_map(of);
            std::hint::black_box(next.fold(0, |bits, ahead| bits | ahead.room.to_bits()));
        }
        of(index)
    }
}
