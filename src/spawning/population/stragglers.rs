//! Straggler reclaiming: has the game remove NPCs that are left far behind or cut off, and refunds them.

use bevy::prelude::*;

use super::{band, horde, wanderers};
use crate::actor::{Class, Figure, pool::Requested};
use crate::pacing::Rhythm;
use crate::settings::settings;
use crate::sim::EvenDisabled;
use crate::spawning::{
    SpawnSource, SpawnTicket, Spawner,
    context::{Player, SpawnContext, SpawnOutput, TicketHolder, holders::HolderIndex},
    job::PendingSpawn,
    placement::fairness::{is_in_sight, shows_through_a_gap},
    spawner::SpawnedNpc,
};

/// An NPC within this many metres of the edge of a player's view does not count as far away.
const VIEW_MARGIN: f32 = 10.0;

/// The largest fraction of health that a respawned straggler can be missing.
const MOST_WOUNDS: f32 = 0.999;

settings! {
    /// Which NPCs of waves and of the rhythm are reclaimed. Lengths are in metres.
    pub struct StragglerTuning {
        /// One that nobody sees is a straggler this far from every player, or with no way to any.
        distance: f32 = 50.0, [1, 100_000, "m"];
        /// This far off it has left the world, and is a straggler even in a clear line.
        lost_distance: f32 = 400.0, [1, 100_000, "m"];
        /// Seconds for which it must be one.
        time: f32 = 6.0, [0, 3600, "s"];
    }
}

/// A body and all that it can reach in a tick, because an NPC moves once more before the game removes it.
fn swept(figure: Figure, ctx: &SpawnContext) -> Figure {
    /// The speed that is allowed for, in metres per second.
    const FASTEST: f32 = 10.0;
    Figure {
        radius: figure.radius + FASTEST * ctx.clock.dt(),
        ..figure
    }
}

fn may_be_seen_to_go(at: Vec3, figure: Figure, ctx: &SpawnContext) -> bool {
    is_in_sight(at, &figure, ctx) | is_in_sight(at, &swept(figure, ctx), ctx)
}

impl SpawnedNpc {
    fn is_check_due(&self, holder: &TicketHolder) -> bool {
        use SpawnSource::{Placed, Reinforcement};
        holder.is_due && !matches!(self.source, Placed | Reinforcement)
    }

    fn is_straggler(&self, holder: &TicketHolder, is_surplus: bool, ctx: &SpawnContext) -> bool {
        let (Some(at), tuning) = (holder.position, &ctx.tuning.stragglers) else {
            return true;
        };
        let (npc_type, axes) = (ctx.npc_type(&self.kind), &ctx.layout.axes);
        let gap = |player: &Player| axes.distance(player.position, at);
        // Extend the limits for an NPC from a distant spawn point, which would only respawn there.
        let [far, lost] = [tuning.distance, tuning.lost_distance]
            .map(|metres| metres.max(self.gate_distance * 2.0));
        let is_far_from = |player: &Player| {
            let way = axes.flatten(at - player.position).normalize_or_zero();
            gap(player) > far.max(player.edge_of_view(way, axes) + VIEW_MARGIN)
        };
        // Keep a wounded elite: its fight has begun, and a game that tracks health itself could not restore its wounds.
        let is_wounded_elite = self.threat.class >= Class::Elite && holder.wounds > 0.0;
        let is_cut_off = || {
            let has_a_way =
                |player: &Player| ctx.approach_goal(&self.kind, player.position, at).is_some();
            !npc_type.locomotion.flies && !ctx.players.iter().any(has_a_way)
        };
        let is_left_behind = || match self.source {
            _ if is_surplus => true,
            SpawnSource::Horde => horde::is_outrun(at, self.gate_distance, ctx),
            source if source.is_standing_population() => band::has_left(at, source, ctx),
            _ => ctx.players.iter().all(is_far_from),
        };
        let may_go = || {
            (!is_wounded_elite && is_left_behind() && !ctx.is_in_forbidden_area(at, npc_type.figure.radius))
                // One that waits along the route may well be behind a door that is still locked.
                || (!self.source.is_standing_population() && is_cut_off())
        };
        !ctx.players.is_empty()
            && (ctx.players.iter().all(|player| gap(player) > lost)
                || (!may_be_seen_to_go(at, npc_type.figure, ctx)
                    && may_go()
                    && !shows_through_a_gap(at, &swept(npc_type.figure, ctx), ctx)))
    }
}

/// Whether a wanderer is on ground that a lull empties, and is neither near the players nor after them.
fn is_thinned_out(holder: &TicketHolder, rhythm: &Rhythm, ctx: &SpawnContext) -> bool {
    let is_emptied = |at| {
        ctx.flow
            .patch_at(at)
            .is_some_and(|(_, patch)| wanderers::is_emptied(patch, rhythm, ctx))
    };
    let is_far = |at| {
        let mut gaps = ctx
            .players
            .iter()
            .map(|player| ctx.layout.axes.distance(player.position, at));
        gaps.all(|gap| gap >= ctx.tuning.placement.least_distance)
    };
    rhythm.phase().is_quiet()
        && holder.is_lost
        && holder
            .position
            .is_some_and(|at| is_far(at) && is_emptied(at))
}

impl Spawner {
    /// Makes the same sight queries that [`update_stragglers`](Self::update_stragglers) will.
    pub(crate) fn query_straggler_sight(&self, ctx: &SpawnContext) {
        for holder in ctx.holders {
            let npc = self.living.get(&holder.ticket);
            let npc = npc.filter(|npc| npc.is_check_due(holder));
            if let Some((npc, at)) = npc.zip(holder.position) {
                may_be_seen_to_go(at, ctx.npc_type(&npc.kind).figure, ctx);
            }
        }
    }

    fn reclaim(&mut self, holder: &TicketHolder, output: &mut SpawnOutput) {
        if let Some(npc) = self.living.get_mut(&holder.ticket) {
            (npc.reclaimed, npc.wounds) = (true, holder.wounds);
            npc.reclaimed_at = holder.position;
            output.reclaimed.push(holder.id);
        }
    }

    pub(crate) fn update_stragglers(
        &mut self,
        ctx: &SpawnContext,
        rhythm: &Rhythm,
        output: &mut SpawnOutput,
    ) {
        let (mut refunds, mut outrun) = (Vec::new(), Vec::new());
        for &ticket in ctx.watched {
            let Some(npc) = self.living.get_mut(&ticket) else {
                continue;
            };
            let holder = ctx.holder(ticket);
            let Some(holder) =
                holder.filter(|holder| holder.condition.is_standing() && !holder.is_disabled)
            else {
                let was_killed =
                    holder.is_some_and(|holder| holder.has_fallen() && !holder.is_away());
                refunds.extend((npc.reclaimed && !was_killed).then(|| npc.clone()));
                if npc.reclaimed || !holder.is_some_and(TicketHolder::is_suspended) {
                    self.living.remove(&ticket);
                }
                continue;
            };
            if !npc.is_check_due(holder) {
                continue;
            }
            let is_surplus = match npc.source {
                SpawnSource::Horde => self.horde_surplus > 0,
                SpawnSource::Wanderer => is_thinned_out(holder, rhythm, ctx),
                _ => false,
            };
            if !npc.is_straggler(holder, is_surplus, ctx) {
                (npc.astray_since, npc.reclaimed) = (None, false);
                continue;
            }
            let since = *npc.astray_since.get_or_insert(ctx.clock.tick());
            let is_prompt = matches!(npc.source, SpawnSource::Horde | SpawnSource::Wanderer);
            if npc.reclaimed || !(is_prompt || ctx.clock.since(since) >= ctx.tuning.stragglers.time)
            {
                continue;
            }
            if npc.source == SpawnSource::Horde && !is_surplus {
                outrun.push(holder);
            } else {
                self.horde_surplus -= u32::from(npc.source == SpawnSource::Horde);
                self.reclaim(holder, output);
            }
        }
        if !outrun.is_empty() {
            for holder in outrun.into_iter().take(self.horde_can_spare(ctx)) {
                self.reclaim(holder, output);
            }
        }
        for npc in refunds {
            self.charge(npc.source, -npc.threat.cost);
            if let Some(at) = npc
                .reclaimed_at
                .filter(|_| npc.source == SpawnSource::Wanderer)
            {
                self.return_wanderer(at, ctx);
            }
            // A wave sends the same NPC again, so that a boss or what it split into cannot be left behind.
            if self.open.contains_key(&npc.wave) {
                let member = PendingSpawn {
                    wounds: npc.wounds.min(MOST_WOUNDS),
                    modifiers: npc.modifiers,
                    ..self.tickets.member(&npc.kind, npc.threat)
                };
                self.send_with_wave(npc.wave, member);
            }
        }
    }
}

/// Updates the NPCs that this tick's step has watched, since it changed no others, and then forgets them.
pub(crate) fn mark_reclaimed(
    mut npcs: Query<(Option<&SpawnTicket>, &mut Requested), EvenDisabled>,
    spawner: Res<Spawner>,
    mut index: ResMut<HolderIndex>,
) {
    let watched = index
        .watched
        .iter()
        .flat_map(|&ticket| index.holders_of(ticket));
    for npc in watched.chain(index.changed.iter().copied()) {
        if let Ok((ticket, mut requested)) = npcs.get_mut(npc) {
            let npc = ticket.and_then(|ticket| spawner.living.get(ticket));
            let is_reclaimed = npc.is_some_and(|npc| npc.reclaimed);
            requested.set_if_neq(Requested { is_reclaimed });
        }
    }
    index.watched.clear();
    index.changed.clear();
}
