//! Learning which spawns happened, keeping them on the hunt, and ending their waves.

use bevy::ecs::world::DeferredWorld;
use bevy::prelude::*;

use super::arrivals::is_held;
use crate::actor::WaveNumber;
use crate::pacing::Rhythm;
use crate::sim::{RandomStream, Tick};
use crate::spawning::{
    Shape, SpawnSource, SpawnTicket, SpawnWaiting, Spawner, Wait, WaveEnded, WaveFailed,
    context::{Player, SpawnContext, SpawnOutput, Welcome},
    job::{Allowance, JobSettings, PendingSpawn, SpawnJob, SpawnStage},
    spawner::SpawnedNpc,
};

/// How many times the game is asked for an NPC that is not of a wave.
const TRIES: u32 = 3;

/// The most seconds between two requests for an NPC of a wave that the game keeps refusing.
const LONGEST_RETRY: f32 = 8.0;

/// An NPC that is despawned or recycled before any tick has seen it has still come.
pub(crate) fn note_departure(mut world: DeferredWorld, npc: Entity) {
    if let Some(&ticket) = world.get::<SpawnTicket>(npc)
        && let Some(mut spawner) = world.get_resource_mut::<Spawner>()
        && !spawner.living.contains_key(&ticket)
        && (spawner.jobs.iter().flat_map(|job| &job.members))
            .any(|member| member.ticket == ticket && matches!(member.stage, SpawnStage::Asked(_)))
    {
        spawner.departed.insert(ticket);
    }
}

pub(crate) fn gate_distance(member: &PendingSpawn, terms: &JobSettings, now: &SpawnContext) -> f32 {
    let player = member.target.and_then(|id| now.player(id));
    player
        .filter(|_| matches!(terms.shape, Shape::Points | Shape::Tagged(_)))
        .map_or(0.0, |player| {
            now.layout.axes.distance(player.position, member.spot.0)
        })
}

fn welcome(member: &PendingSpawn, terms: &JobSettings, now: &SpawnContext) -> Option<Welcome> {
    if let Some((squad, _)) = terms.squad {
        return Some(Welcome::Squad(squad));
    }
    let player = now.player(member.target.filter(|_| terms.hint)?)?;
    let random = now.seed.stream(player.id, "hint", Tick(member.ticket.0));
    Some(hint(player, &member.kind, random, now))
}

pub(crate) fn hint(
    player: &Player,
    kind: &str,
    mut random: RandomStream,
    now: &SpawnContext,
) -> Welcome {
    let error = random.direction() * now.tuning.hint_blur * random.between(0.25, 1.0);
    let radius = now.listing(kind).figure.radius;
    Welcome::Hint(
        player.id,
        now.layout
            .slide(player.position, now.layout.axes.vector(error), radius),
    )
}

impl Spawner {
    /// Pays for what the game spawned, and takes back what it did not.
    pub(crate) fn settle_requests(&mut self, now: &SpawnContext, news: &mut SpawnOutput) {
        let refused = std::mem::take(&mut self.refused);
        let departed = std::mem::take(&mut self.departed);
        let (mut bills, mut refused_splits) = (Vec::new(), Vec::new());
        for SpawnJob {
            terms,
            members,
            wait,
            retry,
            ..
        } in &mut self.jobs
        {
            members.retain_mut(|member| {
                let SpawnStage::Asked(since) = member.stage else {
                    return true;
                };
                if let Some(holder) = now.holder(member.ticket) {
                    // One that was spawned disabled has come once it is enabled.
                    if holder.is_suspended() {
                        return true;
                    }
                    news.welcomes
                        .extend(welcome(member, terms, now).map(|it| (holder.id, it)));
                    bills.push((terms.source, member.threat.cost));
                    let living = SpawnedNpc {
                        kind: member.kind.clone(),
                        threat: member.threat,
                        source: terms.source,
                        wave: terms.wave,
                        astray_since: None,
                        reclaimed: false,
                        wounds: 0.0,
                        hint: terms.hint,
                        lost_since: None,
                        gate_distance: gate_distance(member, terms, now),
                    };
                    self.living.insert(member.ticket, living);
                    return false;
                }
                if !refused.contains(&member.ticket) {
                    if departed.contains(&member.ticket) {
                        bills.push((terms.source, member.threat.cost));
                        return false;
                    }
                    if now.clock.since(since) < now.tuning.answer_time {
                        return true;
                    }
                    warn_once!(
                        "a `SpawnRequest` got no answer: put its ticket on the NPC, or refuse it"
                    );
                }
                if wait.replace(Wait::Refused) != Some(Wait::Refused) {
                    news.waiting.push(SpawnWaiting {
                        source: terms.source,
                        why: Wait::Refused,
                    });
                }
                let patience = member.refusals.saturating_sub(TRIES - 1) as f32;
                *retry = now
                    .clock
                    .after(now.tuning.retry + patience.min(LONGEST_RETRY));
                (member.stage, member.refusals) =
                    (SpawnStage::Waiting, member.refusals.saturating_add(1));
                let is_asked_again = terms.source == SpawnSource::Wave || member.refusals < TRIES;
                if !is_asked_again && terms.source == SpawnSource::Split {
                    refused_splits.push((terms.wave, member.clone()));
                }
                is_asked_again
            });
        }
        for (source, cost) in bills {
            self.charge(source, cost);
        }
        for (wave, member) in refused_splits {
            self.send_with_wave(wave, member);
        }
    }

    /// Makes a wave that has not ended bring one more.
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

    /// Gives another hint to each that has had one and has lost track of every enemy.
    pub(crate) fn hint_the_lost(
        &mut self,
        now: &SpawnContext,
        rhythm: &Rhythm,
        news: &mut SpawnOutput,
    ) {
        for holder in now.holders.iter().filter(|holder| holder.is_due) {
            let Some(npc) = self.living.get_mut(&holder.ticket) else {
                continue;
            };
            let of_the_rhythm = JobSettings {
                hint: npc.hint,
                ..JobSettings::new(SpawnSource::Rhythm, npc.wave)
            };
            let terms = self
                .open
                .get(&npc.wave)
                .map_or(&of_the_rhythm, |(terms, _)| terms);
            let Some(at) = holder.position.filter(|_| holder.is_lost && terms.hint) else {
                npc.lost_since = None;
                continue;
            };
            let since = *npc.lost_since.get_or_insert(now.clock.tick());
            if now.clock.since(since) < now.tuning.hint_again_after
                || is_held(terms, 0.0, rhythm, now)
            {
                continue;
            }
            let standing = now
                .players
                .iter()
                .filter(|player| player.condition.is_standing());
            if let Some(player) = standing
                .min_by_key(|player| now.layout.axes.distance(player.position, at).to_bits())
            {
                let random = now.seed.stream(holder.id, "hint", now.clock.tick());
                news.welcomes
                    .push((holder.id, hint(player, &npc.kind, random, now)));
                npc.lost_since = None;
            }
        }
    }

    /// Gives up each wave that is waiting for a type that the game no longer has, and will not make itself.
    pub(crate) fn fail_waves(&mut self, now: &SpawnContext, news: &mut SpawnOutput) {
        let is_gone = |kind: &String| !now.catalogue.contains_key(kind);
        let cannot_come = |job: &mut SpawnJob| {
            let has_nobody_to_roll = job.allowance != Allowance::NOTHING
                && job
                    .mix
                    .0
                    .iter()
                    .all(|(kind, &weight)| weight == 0.0 || is_gone(kind));
            job.terms.source == SpawnSource::Wave
                && job
                    .members
                    .iter()
                    .all(|member| member.stage == SpawnStage::Waiting)
                && (has_nobody_to_roll
                    || job
                        .members
                        .iter()
                        .any(|member| member.refusals >= TRIES && is_gone(&member.kind)))
        };
        for job in self.jobs.extract_if(.., cannot_come) {
            let wave = job.terms.wave;
            if self.open.remove(&wave).is_some() {
                error!(
                    "wave {} has failed, because an NPC type of it has been removed",
                    wave.0
                );
                news.failed.push(WaveFailed { wave });
            }
        }
    }

    pub(crate) fn end_waves(&mut self, news: &mut SpawnOutput) {
        self.open.retain(|&wave, (_, then)| {
            let goes_on = self.jobs.iter().any(|job| job.terms.wave == wave)
                || self.living.values().any(|npc| npc.wave == wave);
            if !goes_on {
                news.ended.push(WaveEnded { wave });
                self.triggers.extend(then.take());
            }
            goes_on
        });
    }
}
