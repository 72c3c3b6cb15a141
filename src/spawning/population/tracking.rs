//! Tracks spawned NPCs: confirms or retries requests, repeats hints, and ends or fails waves.

use std::collections::{BTreeMap, BTreeSet};

use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

use super::arrivals::is_held_by_rhythm;
use crate::actor::WaveNumber;
use crate::pacing::Rhythm;
use crate::sim::{RandomStream, Tick};
use crate::spawning::{
    SpawnSource, SpawnTicket, SpawnWaiting, Spawner, Wait, WaveEnded, WaveFailed,
    context::{Player, SpawnContext, SpawnOutput, SpawnSetup},
    job::{Allowance, JobSettings, PendingSpawn, SpawnJob, SpawnStage},
    spawner::SpawnedNpc,
};

/// How many times the game is asked for an NPC that is not part of a wave.
const TRIES: u32 = 3;

/// The most seconds between two requests for an NPC of a wave that the game keeps refusing.
const LONGEST_RETRY: f32 = 8.0;

/// One living NPC of each open wave, which shows without a search that the wave goes on.
pub(crate) type Survivors = BTreeMap<WaveNumber, SpawnTicket>;

/// Counts an NPC as spawned even if it is despawned or recycled before any tick has seen it.
pub(crate) fn note_departure(mut world: DeferredWorld, npc: Entity) {
    if let Some(&ticket) = world.get::<SpawnTicket>(npc)
        && let Some(mut spawner) = world.get_resource_mut::<Spawner>()
        && !spawner.living.contains_key(&ticket)
        && spawner
            .pending()
            .any(|member| member.ticket == ticket && matches!(member.stage, SpawnStage::Asked(_)))
    {
        spawner.departed.insert(ticket);
    }
}

fn gate_distance(member: &PendingSpawn, terms: &JobSettings, ctx: &SpawnContext) -> f32 {
    let player = member.target.and_then(|id| ctx.player(id));
    player
        .filter(|_| terms.is_at_points() || terms.source == SpawnSource::Horde)
        .map_or(0.0, |player| {
            ctx.layout.axes.distance(player.position, member.spot.0)
        })
}

fn setup(member: &PendingSpawn, terms: &JobSettings, ctx: &SpawnContext) -> Option<SpawnSetup> {
    if let Some((squad, _)) = terms.squad {
        return Some(SpawnSetup::Squad(squad));
    }
    if matches!(terms.source, SpawnSource::Ambush | SpawnSource::SetPiece) {
        return Some(SpawnSetup::LieInWait(member.spot.0, member.spot.1));
    }
    let needs_a_hint = terms.hint && !ctx.npc_type(&member.kind).is_omniscient;
    let player = ctx.player(member.target.filter(|_| needs_a_hint)?)?;
    let random = ctx.seed.stream(player.id, "hint", Tick(member.ticket.0));
    Some(hint(player, &member.kind, random, ctx))
}

fn hint(player: &Player, kind: &str, mut random: RandomStream, ctx: &SpawnContext) -> SpawnSetup {
    let error = random.direction() * ctx.tuning.hint_blur * random.between(0.25, 1.0);
    let radius = ctx.npc_type(kind).figure.radius;
    let step = ctx.layout.axes.vector(error);
    SpawnSetup::Hint(player.id, ctx.layout.slide(player.position, step, radius))
}

/// Whether the leader has drawn level with a position. An NPC that waits there then comes for the team.
fn has_been_reached(at: Vec3, ctx: &SpawnContext) -> bool {
    let flows = ctx.flow.at(at).zip(ctx.flow.leader());
    flows.is_none_or(|(own, leader)| leader.flow >= own)
}

impl Spawner {
    /// Charges the budget for what the game spawned, and retries or drops what it did not.
    pub(crate) fn resolve_requests(&mut self, ctx: &SpawnContext, output: &mut SpawnOutput) {
        let refused = std::mem::take(&mut self.refused);
        let departed = std::mem::take(&mut self.departed);
        let (mut costs, mut dropped) = (Vec::new(), Vec::new());
        for job in &mut self.jobs {
            let terms = &job.terms;
            job.members.retain_mut(|member| {
                let SpawnStage::Asked(since) = member.stage else {
                    return true;
                };
                if let Some(holder) = ctx.holder(member.ticket) {
                    // An NPC that was spawned disabled counts as spawned only once it is enabled.
                    if holder.is_suspended() {
                        return true;
                    }
                    output
                        .setups
                        .extend(setup(member, terms, ctx).map(|setup| (holder.id, setup)));
                    costs.push((terms.source, member.threat.cost));
                    let living = SpawnedNpc {
                        kind: member.kind.clone(),
                        threat: member.threat,
                        source: terms.source,
                        wave: terms.wave,
                        astray_since: None,
                        reclaimed: false,
                        reclaimed_at: None,
                        wounds: 0.0,
                        hint: terms.hint,
                        lost_since: None,
                        gate_distance: gate_distance(member, terms, ctx),
                        modifiers: member.modifiers.clone(),
                    };
                    self.living.insert(member.ticket, living);
                    return false;
                }
                if !refused.contains(&member.ticket) {
                    if departed.contains(&member.ticket) {
                        costs.push((terms.source, member.threat.cost));
                        return false;
                    }
                    if ctx.clock.since(since) < ctx.tuning.answer_time {
                        return true;
                    }
                    warn_once!(
                        "a `SpawnRequest` got no answer: put its ticket on the NPC, or refuse it"
                    );
                }
                if job.wait.replace(Wait::Refused) != Some(Wait::Refused) {
                    output.waiting.push(SpawnWaiting {
                        source: terms.source,
                        why: Wait::Refused,
                    });
                }
                let back_off = member.refusals.saturating_sub(TRIES - 1) as f32;
                let delay = ctx.tuning.retry + back_off.min(LONGEST_RETRY);
                job.retry = ctx.clock.after(delay);
                (member.stage, member.refusals) =
                    (SpawnStage::Waiting, member.refusals.saturating_add(1));
                // A place that was checked with no telegraph is fair only on the tick of the request.
                let is_asked_again = match terms.source {
                    SpawnSource::Wave => true,
                    source => {
                        member.refusals < TRIES && source.is_fair() == source.is_telegraphed()
                    }
                };
                if !is_asked_again {
                    dropped.push((terms.source, terms.wave, member.clone()));
                }
                is_asked_again
            });
        }
        for (source, cost) in costs {
            self.charge(source, cost);
        }
        for (source, wave, member) in dropped {
            match source {
                SpawnSource::Split => self.send_with_wave(wave, member),
                SpawnSource::Wanderer => self.return_wanderer(member.spot.0, ctx),
                SpawnSource::SetPiece => self.unplay_slot(member.ticket),
                _ => {}
            }
        }
    }

    /// Adds a member to a wave, unless the wave has ended.
    pub(crate) fn send_with_wave(&mut self, wave: WaveNumber, member: PendingSpawn) {
        let Some((terms, _)) = self.open.get(&wave) else {
            return;
        };
        let is_its_own =
            |job: &&mut SpawnJob| job.terms.wave == wave && job.terms.source == SpawnSource::Wave;
        match self.jobs.iter_mut().find(is_its_own) {
            Some(job) => job.members.push(member),
            None => self.jobs.push(SpawnJob::of(terms.clone(), vec![member])),
        }
    }

    /// Sends a new hint to each hinted NPC that has lost track of every enemy.
    pub(crate) fn repeat_hints(
        &mut self,
        ctx: &SpawnContext,
        rhythm: &Rhythm,
        output: &mut SpawnOutput,
    ) {
        for holder in ctx.holders.iter().filter(|holder| holder.is_due) {
            let Some(npc) = self.living.get_mut(&holder.ticket) else {
                continue;
            };
            let lies_in_wait = matches!(npc.source, SpawnSource::Ambush | SpawnSource::SetPiece);
            if lies_in_wait
                && !npc.hint
                && holder.position.is_some_and(|at| has_been_reached(at, ctx))
            {
                (npc.hint, npc.lost_since) = (true, Some(Tick(0)));
            }
            let source = if npc.source.is_telegraphed() {
                SpawnSource::Rhythm
            } else {
                npc.source
            };
            let own = JobSettings {
                hint: npc.hint,
                overrides_lull: npc.source == SpawnSource::Horde,
                ..JobSettings::new(source, npc.wave)
            };
            let wave = self.open.get(&npc.wave);
            let terms = wave.map_or(&own, |(terms, _)| terms);
            let Some(at) = holder.position.filter(|_| holder.is_lost && terms.hint) else {
                npc.lost_since = None;
                continue;
            };
            let since = *npc.lost_since.get_or_insert(ctx.clock.tick());
            if ctx.clock.since(since) < ctx.tuning.hint_again_after
                || is_held_by_rhythm(terms, 0.0, rhythm, ctx)
            {
                continue;
            }
            if let Some(player) = ctx.nearest_standing_player(at) {
                let random = ctx.seed.stream(holder.id, "hint", ctx.clock.tick());
                output
                    .setups
                    .push((holder.id, hint(player, &npc.kind, random, ctx)));
                npc.lost_since = None;
            }
        }
    }

    /// Fails each wave that needs an NPC type that has been removed, and that the game does not spawn by itself.
    pub(crate) fn fail_waves(&mut self, ctx: &SpawnContext, output: &mut SpawnOutput) {
        let is_gone = |kind: &String| !ctx.types.contains_key(kind);
        let cannot_come = |job: &mut SpawnJob| {
            let cannot_roll = |(kind, &weight): (&String, &f32)| weight == 0.0 || is_gone(kind);
            let has_nobody_to_roll =
                job.allowance != Allowance::NOTHING && job.mix.0.iter().all(cannot_roll);
            let is_stuck =
                |member: &PendingSpawn| member.refusals >= TRIES && is_gone(&member.kind);
            job.terms.source == SpawnSource::Wave
                && job.members.iter().all(PendingSpawn::is_waiting)
                && (has_nobody_to_roll || job.members.iter().any(is_stuck))
        };
        for job in self.jobs.extract_if(.., cannot_come) {
            let wave = job.terms.wave;
            if self.open.remove(&wave).is_some() {
                error!(
                    "wave {} has failed, because an NPC type of it has been removed",
                    wave.0
                );
                output.failed.push(WaveFailed {
                    wave,
                    name: job.terms.name,
                });
            }
        }
    }

    pub(crate) fn end_waves(&mut self, survivors: &mut Survivors, output: &mut SpawnOutput) {
        survivors
            .retain(|&wave, ticket| self.living.get(ticket).is_some_and(|npc| npc.wave == wave));
        let unproven = self
            .open
            .keys()
            .filter(|wave| !survivors.contains_key(wave));
        let mut over = BTreeSet::from_iter(unproven.copied());
        for job in &self.jobs {
            over.remove(&job.terms.wave);
        }
        // Newest first, because those tend to last longest.
        let mut living = self.living.iter().rev();
        while !over.is_empty()
            && let Some((&ticket, npc)) = living.next()
        {
            if over.remove(&npc.wave) {
                survivors.insert(npc.wave, ticket);
            }
        }
        for wave in over {
            if let Some((JobSettings { name, .. }, then)) = self.open.remove(&wave) {
                output.ended.push(WaveEnded { wave, name });
                self.triggers.extend(then);
            }
        }
    }
}
