//! Runs separation and wall avoidance over all NPCs, in parallel chunks of the neighbour grid.

use bevy::prelude::*;

use super::{
    SteeringTuning,
    body::{MoveState, Separation, SteeringBody},
    queueing::Queues,
    separation::{LANES, NeighbourBatch, PER_ROW},
    wall_avoidance::WallAvoidance,
};
use crate::actor::Alliances;
use crate::sim::parallel;
use crate::space::{Layout, NeighbourGrid, Slot};

/// So many jostles are fetched from memory together.
const AHEAD: usize = 32;

/// Fewer NPCs than this are not worth a thread.
const FEWEST: usize = 512;

/// So many NPCs and their neighbours fit the processor's cache.
const AT_A_TIME: usize = 2048;

/// Every NPC's body, and after [`Self::jostle`] what its friends do to it.
#[derive(Default)]
pub(crate) struct Crowd {
    pub bodies: Vec<SteeringBody>,
    grid: NeighbourGrid,
    by_slot: Vec<Separation>,
    queues: Queues,
}

impl Crowd {
    /// `reach` is the furthest apart that any two bodies mind each other.
    pub fn jostle(
        &mut self,
        reach: f32,
        (layout, alliances): (&Layout, &Alliances),
        tuning: &SteeringTuning,
    ) {
        let Self {
            bodies,
            grid,
            by_slot,
            queues,
        } = self;
        queues.count(bodies);
        let at = |body: &SteeringBody| (body.gist != MoveState::Down).then_some(body.at.ground);
        grid.rebuild(reach, bodies, at, |body| body.id);
        by_slot.resize(grid.len(), default());
        parallel::map_chunks_mut(by_slot, FEWEST, |first, part| {
            let mut stretch = NeighbourBatch {
                bodies,
                grid,
                alliances,
                first: 0,
                packed: Vec::new(),
                xs: Vec::new(),
                ys: Vec::new(),
            };
            let mut near = [0; 3 * PER_ROW as usize + 2 * LANES];
            let firsts = (first as Slot..).step_by(AT_A_TIME);
            for (first, part) in firsts.zip(part.chunks_mut(AT_A_TIME)) {
                stretch.cover(first, first + part.len() as Slot - 1);
                for (slot, jostle) in (first..).zip(part) {
                    let me = stretch.body(slot);
                    let count = stretch.near(slot, reach, &mut near);
                    *jostle = stretch.jostle(me, (&near, count), tuning);
                    jostle.crowded_out = jostle.crowded_out && queues.is_near_its_goal(me);
                    // Neighbours have the same walls, so here those are in the cache.
                    let berth = WallAvoidance::of(me, jostle.heading, layout, tuning);
                    (jostle.steer, jostle.room) = (jostle.steer + berth.push, berth.room);
                }
            }
        });
    }

    /// What is done to a body, by its index, unless it is down.
    #[inline]
    pub fn jostle_of(&self, index: u32) -> Option<&Separation> {
        let of = |index| self.by_slot.get(self.grid.slot(index)?);
        let index = index as usize;
        // They lie all over memory, and the waits for it overlap only in a loop as tight as this.
        if index.is_multiple_of(AHEAD) {
            let next = (index..self.bodies.len()).take(AHEAD).filter_map(of);
            std::hint::black_box(next.fold(0, |all, it| all | it.room.to_bits()));
        }
        of(index)
    }
}
