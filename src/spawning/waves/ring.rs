//! Rings of placed NPCs. One that the cap holds back is expanded lazily, as room is made.

use std::f32::consts::TAU;

use bevy::prelude::*;

use crate::spawning::{
    Placed, Spawner,
    context::SpawnContext,
    job::{Allowance, JobSettings, PendingSpawn, SpawnJob, Tickets},
};

/// A ring of up to this many is listed in full even if it has to wait.
const ALWAYS_LISTED: u32 = 64;

impl Spawner {
    pub(super) fn ring_job(
        &mut self,
        placed: &Placed,
        terms: JobSettings,
        ctx: &SpawnContext,
    ) -> SpawnJob {
        let npc_type = ctx.npc_type(&placed.kind);
        let step = |angle: f32| {
            ctx.layout
                .axes
                .vector(Vec2::from_angle(angle) * placed.radius)
        };
        if placed.count > ALWAYS_LISTED
            && placed.count > ctx.tuning.cap.saturating_sub(self.expected(ctx).total())
        {
            let first = PendingSpawn {
                spot: (placed.at + step(0.0), placed.at),
                ..self.tickets.member(&placed.kind, npc_type.threat)
            };
            return SpawnJob {
                allowance: Allowance::Units(placed.count - 1),
                ..SpawnJob::of(terms, vec![first])
            };
        }
        let layout = npc_type.layout_for(ctx.layout);
        let members = (0..placed.count).map(|index| {
            let step = step(index as f32 / placed.count as f32 * TAU);
            PendingSpawn {
                spot: (
                    layout.slide(placed.at, step, npc_type.figure.radius),
                    placed.at,
                ),
                ..self.tickets.member(&placed.kind, npc_type.threat)
            }
        });
        SpawnJob::of(terms, members.collect())
    }
}

impl SpawnJob {
    /// Makes up to `most` more members of a [lazy ring](Self::rest_of_ring). Each is a golden angle from the last,
    /// so that those who fit under the cap are spread all round it.
    pub(crate) fn expand_ring(&mut self, most: usize, tickets: &mut Tickets, ctx: &SpawnContext) {
        /// The golden angle, where a whole turn is 2^32. Integers stay exact for any count.
        const GOLDEN_TURN: u32 = 0x9E37_79B9;
        let Some((first, others)) = self.rest_of_ring().filter(|_| most > 0) else {
            return;
        };
        let (first, axes) = (first.clone(), &ctx.layout.axes);
        let (npc_type, (start, middle)) = (ctx.npc_type(&first.kind), first.spot);
        let (layout, radius) = (
            npc_type.layout_for(ctx.layout),
            axes.distance(start, middle),
        );
        let spot = |index: u32| {
            let angle = index.wrapping_mul(GOLDEN_TURN) as f32 / u32::MAX as f32 * TAU;
            let step = axes.vector(Vec2::from_angle(angle) * radius);
            (layout.slide(middle, step, npc_type.figure.radius), middle)
        };
        let left = others.saturating_sub(most.try_into().unwrap_or(u32::MAX));
        self.members
            .extend((left + 1..=others).rev().map(|index| PendingSpawn {
                spot: spot(index),
                ..tickets.member(&first.kind, first.threat)
            }));
        self.allowance = Allowance::Units(left);
        if left == 0 {
            self.members[0].spot = spot(0);
        }
    }
}
