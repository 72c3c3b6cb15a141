//! The spawning systems: they step the `Spawner` and write its output as messages.

mod gather;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use super::{
    EventStarted, Reclaim, SpawnRequest, SpawnWaiting, Spawner, SupplyChanged, Telegraph,
    TelegraphCancelled, TriedPlaces, WaveEnded, WaveFailed,
    context::{SpawnContext, SpawnOutput, SpawnSetup, holders::HolderIndex},
    job::{SpawnJob, SpawnStage},
    population::tracking::Survivors,
};
use crate::actor::{MemberOf, Reason, Split};
use crate::director::ReinforcementsRequested;
use crate::knowledge::Tip;
use crate::orders::{Duty, Issuer, Order, OrderLog};
use crate::pacing::Rhythm;
use crate::perception::Subject;
use crate::sim::{Clock, Inbox, StableId, StableIds};
use crate::space::{PlayerSight, SightAnswers, SightLines};
use gather::SpawnInputs;

/// Seconds after which an NPC that lies in wait gives up, and patrols.
const LONGEST_AMBUSH: f32 = 900.0;

#[derive(SystemParam)]
pub(super) struct SpawnWriters<'w, 's> {
    telegraphs: MessageWriter<'w, Telegraph>,
    cancelled: MessageWriter<'w, TelegraphCancelled>,
    requests: MessageWriter<'w, SpawnRequest>,
    waiting: MessageWriter<'w, SpawnWaiting>,
    reclaims: MessageWriter<'w, Reclaim>,
    ended: MessageWriter<'w, WaveEnded>,
    failed: MessageWriter<'w, WaveFailed>,
    events: MessageWriter<'w, EventStarted>,
    supplies: MessageWriter<'w, SupplyChanged>,
    tips: MessageWriter<'w, Tip>,
    duties: Query<'w, 's, &'static mut Duty>,
    log: ResMut<'w, OrderLog<Order>>,
    tried: Option<ResMut<'w, TriedPlaces>>,
    commands: Commands<'w, 's>,
}

impl SpawnWriters<'_, '_> {
    fn write(&mut self, output: SpawnOutput, ids: &StableIds, ctx: &SpawnContext) {
        self.telegraphs.write_batch(output.telegraphs);
        self.cancelled.write_batch(output.cancelled);
        self.requests.write_batch(output.requests);
        self.waiting.write_batch(output.waiting);
        self.ended.write_batch(output.ended);
        self.failed.write_batch(output.failed);
        self.events.write_batch(output.events);
        self.supplies.write_batch(output.supplies);
        if let Some(tried) = self.tried.as_mut().filter(|_| !output.tried.is_empty()) {
            **tried = output.tried;
        }
        let stragglers = output.reclaimed.into_iter().filter_map(|id| ids.entity(id));
        self.reclaims
            .write_batch(stragglers.map(|npc| Reclaim { npc }));
        for (id, setup) in output.setups {
            let Some(npc) = ids.entity(id) else { continue };
            match setup {
                SpawnSetup::Hint(player, at) => {
                    let tip = Tip::new(npc, Subject::Actor(player), at);
                    self.tips.write(tip.within(ctx.tuning.hint_blur));
                }
                SpawnSetup::LieInWait(at, toward) => {
                    // Instinct leaves a timed order of its own alone until there is an enemy to attack.
                    let order = Order::hold_at(at, Some(toward))
                        .lasting(LONGEST_AMBUSH)
                        .because(Reason::LyingInWait);
                    if let Ok(mut duty) = self.duties.get_mut(npc) {
                        duty.slot.offer(
                            (id, npc),
                            order,
                            Issuer::Fallback,
                            &ctx.clock,
                            &mut self.log,
                        );
                    }
                }
                SpawnSetup::Squad(squad) => {
                    if let Some(squad) = ids.entity(squad) {
                        self.commands.entity(npc).try_insert(MemberOf(squad));
                    }
                }
            }
        }
    }
}

/// Whether anything is waiting to be placed, or might be reclaimed.
pub(crate) fn needs_sight(spawner: Option<Res<Spawner>>) -> bool {
    spawner.is_some_and(|spawner| !(spawner.jobs.is_empty() && spawner.living.is_empty()))
}

/// Gives a game's sight back end the lines that [`spawn`] will test.
pub(crate) fn request_sight_lines(
    inputs: SpawnInputs,
    (spawner, rhythm, answers): (Res<Spawner>, Res<Rhythm>, Res<SightAnswers>),
    mut lines: ResMut<SightLines>,
) {
    PlayerSight::new(&inputs.layout, &answers).ask(&mut lines, |sight| {
        // A dry run looks only at the holders that are due, and the index is not yet updated for this tick.
        let mut holders = Vec::new();
        inputs.for_each_due(|npc, _| holders.extend(inputs.holder(npc)));
        holders.sort_unstable_by_key(|holder| (holder.ticket, holder.id));
        inputs.with_context(sight, (&[], &holders), |ctx| spawner.dry_run(ctx, &rhythm));
    });
}

pub(crate) fn spawn(
    (inputs, answers, stable_ids): (SpawnInputs, Res<SightAnswers>, Query<&StableId>),
    (mut splits, mut calls): (Inbox<Split>, MessageReader<ReinforcementsRequested>),
    (mut spawner, mut rhythm): (ResMut<Spawner>, ResMut<Rhythm>),
    (mut writers, ids): (SpawnWriters, Res<StableIds>),
    (mut index, mut survivors): (ResMut<HolderIndex>, Local<Survivors>),
) {
    watch_tickets(&mut index, &spawner, &inputs);
    let holders = inputs.holders_of(&index.watched, &index);
    let sight = PlayerSight::new(&inputs.layout, &answers);
    inputs.with_context(&sight, (&index.watched, &holders), |ctx| {
        for split in splits.read() {
            spawner.split(&split, ctx);
        }
        for call in calls.read() {
            if let Ok(&squad) = stable_ids.get(call.commander) {
                spawner.reinforce((squad, call.position), call.units, ctx);
            }
        }
        let output = spawner.step(ctx, &mut rhythm, &mut survivors);
        writers.write(output, &ids, ctx);
    });
    let disabled = holders.iter().filter(|holder| holder.is_disabled);
    let suspended = disabled
        .map(|holder| holder.ticket)
        .filter(|ticket| spawner.living.contains_key(ticket));
    index.suspended.extend(suspended);
}

/// Adds the rest of what a step must watch to the tickets whose holders have changed.
fn watch_tickets(index: &mut HolderIndex, spawner: &Spawner, inputs: &SpawnInputs) {
    let watched = &mut index.watched;
    watched.append(&mut index.suspended);
    let asked = spawner
        .pending()
        .filter(|member| matches!(member.stage, SpawnStage::Asked(_)));
    watched.extend(asked.map(|member| member.ticket));
    if !std::mem::replace(&mut index.is_current, true) {
        watched.extend(spawner.living.keys());
    } else if !spawner.living.is_empty() {
        inputs.for_each_due(|_, ticket| watched.push(ticket));
    }
    watched.sort_unstable();
    watched.dedup();
}

impl Spawner {
    /// Whether the next step will try or check a place.
    pub(super) fn is_about_to_place(&self, clock: &Clock) -> bool {
        let is_tried = |job: &SpawnJob| {
            job.terms.source.is_telegraphed()
                && job.is_waiting()
                && clock.reached(job.retry.max(self.next_batch))
        };
        let is_due = |telegraph: &Telegraph| clock.reached(telegraph.due);
        self.jobs.iter().any(is_tried) || self.telegraphs().any(is_due)
    }

    /// Makes the sight queries that the next step will, and changes nothing.
    pub(super) fn dry_run(&self, ctx: &SpawnContext, rhythm: &Rhythm) {
        self.query_straggler_sight(ctx);
        if self.is_about_to_place(&ctx.clock) {
            let mut copy = Self {
                jobs: self.jobs.clone(),
                kinds: self.kinds.clone(),
                shares: self.shares.clone(),
                tickets: self.tickets,
                next_batch: self.next_batch,
                directions: self.directions.clone(),
                modifiers: self.modifiers.clone(),
                ..default()
            };
            copy.advance_jobs(ctx, rhythm, &mut default());
        }
    }

    /// One tick. It depends on nothing but its arguments, of which `survivors` is only a cache.
    pub(super) fn step(
        &mut self,
        ctx: &SpawnContext,
        rhythm: &mut Rhythm,
        survivors: &mut Survivors,
    ) -> SpawnOutput {
        let mut output = SpawnOutput::default();
        self.shares.count_kills(ctx);
        self.resolve_requests(ctx, &mut output);
        self.update_stragglers(ctx, rhythm, &mut output);
        self.repeat_hints(ctx, rhythm, &mut output);
        self.follow_route(ctx, rhythm, &mut output);
        rhythm.is_sheltered = ctx.is_team_in_a_safe_room();
        self.fire_cues(ctx, rhythm);
        self.spend_budget(ctx, rhythm, &mut output);
        self.fail_waves(ctx, &mut output);
        self.advance_jobs(ctx, rhythm, &mut output);
        self.populate_route(ctx, rhythm, &mut output);
        self.keep_up_horde(ctx, rhythm, &mut output);
        self.jobs.retain(|job| !job.is_done());
        self.end_waves(survivors, &mut output);
        output
    }
}
