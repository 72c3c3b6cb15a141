//! Learning which spawns happened, and following them until they fall or are reclaimed.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    SpawnSource, SpawnTicket, SpawnWaiting, Spawner, Wait, WaveEnded,
    fairness::is_in_sight,
    job::{Job, Member, Stage, Terms},
    situation::{Holder, News, Situation, Welcome},
};
use crate::actor::{Threat, WaveNumber};
use crate::sim::{Tick, settings};

/// How many times the game is asked for one NPC.
const TRIES: u32 = 3;

/// Seconds between looks at whether an NPC is a straggler.
const LOOK: f32 = 1.0;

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

#[derive(Reflect, Serialize, Deserialize, Clone, Debug)]
pub(crate) struct Living {
    pub kind: String,
    pub threat: Threat,
    pub source: SpawnSource,
    pub wave: WaveNumber,
    pub astray_since: Option<Tick>,
    pub reclaimed: bool,
}

fn holder<'a>(ticket: SpawnTicket, now: &Situation<'a>) -> Option<&'a Holder> {
    let index = now
        .holders
        .binary_search_by_key(&ticket, |holder| holder.ticket);
    index.ok().map(|index| &now.holders[index])
}

fn welcome(member: &Member, terms: &Terms, now: &Situation) -> Option<Welcome> {
    if let Some((squad, _)) = terms.squad {
        return Some(Welcome::Squad(squad));
    }
    let player = now.player(member.target.filter(|_| terms.hint)?)?;
    let mut random = now.seed.stream(player.id, "hint", Tick(member.ticket.0));
    let error = random.direction() * now.tuning.hint_blur * random.between(0.25, 1.0);
    let radius = now.catalogue.get(&member.kind)?.figure.radius;
    Some(Welcome::Hint(
        player.id,
        now.layout
            .slide(player.position, now.layout.axes.vector(error), radius),
    ))
}

impl Living {
    fn is_astray(&self, position: Option<Vec3>, now: &Situation) -> bool {
        let (Some(at), tuning) = (position, &now.tuning.stragglers) else {
            return true;
        };
        let listing = now.listing(&self.kind);
        let is_beyond = |metres| {
            now.players
                .iter()
                .all(|it| now.layout.axes.distance(it.position, at) > metres)
        };
        let is_cut_off = || {
            let layout = listing.view_of(now.layout);
            !listing.locomotion.flies
                && !now
                    .players
                    .iter()
                    .any(|player| listing.way_to(player.position, at, &layout).is_some())
        };
        !now.players.is_empty()
            && (is_beyond(tuning.lost_distance)
                || (!is_in_sight(at, &listing.figure, now)
                    && (is_beyond(tuning.distance) || is_cut_off())))
    }
}

impl Spawner {
    /// Pays for what the game spawned, and takes back what it did not.
    pub(super) fn settle_requests(&mut self, now: &Situation, news: &mut News) {
        let (refused, mut bills) = (std::mem::take(&mut self.refused), Vec::new());
        for Job {
            terms,
            members,
            wait,
            retry,
            ..
        } in &mut self.jobs
        {
            members.retain_mut(|member| {
                let Stage::Asked(since) = member.stage else {
                    return true;
                };
                if let Some(holder) = holder(member.ticket, now) {
                    news.welcomes
                        .extend(welcome(member, terms, now).map(|it| (holder.id, it)));
                    bills.push((terms.source, member.threat.cost));
                    let living = Living {
                        kind: member.kind.clone(),
                        threat: member.threat,
                        source: terms.source,
                        wave: terms.wave,
                        astray_since: None,
                        reclaimed: false,
                    };
                    self.living.insert(member.ticket, living);
                    return false;
                }
                if !refused.contains(&member.ticket) {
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
                *retry = now.clock.after(now.tuning.retry);
                (member.stage, member.refusals) =
                    (Stage::Waiting, member.refusals.saturating_add(1));
                member.refusals < TRIES && terms.source != SpawnSource::Split
            });
        }
        for (source, cost) in bills {
            self.charge(source, cost);
        }
    }

    pub(super) fn follow_the_living(&mut self, now: &Situation, news: &mut News) {
        let (look, mut refunds) = (now.clock.every(LOOK), Vec::new());
        self.living.retain(|&ticket, npc| {
            let Some(holder) = holder(ticket, now).filter(|it| it.standing) else {
                refunds.extend(npc.reclaimed.then(|| npc.clone()));
                return false;
            };
            let has_a_post = matches!(npc.source, SpawnSource::Placed | SpawnSource::Reinforcement);
            if has_a_post || !look.is_due(holder.id) {
                return true;
            }
            if !npc.is_astray(holder.position, now) {
                (npc.astray_since, npc.reclaimed) = (None, false);
                return true;
            }
            let since = *npc.astray_since.get_or_insert(now.clock.tick());
            if !npc.reclaimed && now.clock.since(since) >= now.tuning.stragglers.time {
                npc.reclaimed = true;
                news.reclaimed.push(holder.id);
            }
            true
        });
        for npc in refunds {
            self.charge(npc.source, -npc.threat.cost);
            // A wave's refund buys the same NPC again, so that a boss cannot be left behind.
            if let Some((terms, _)) = self
                .open
                .get(&npc.wave)
                .filter(|_| npc.source == SpawnSource::Wave)
            {
                let member = self.tickets.member(&npc.kind, npc.threat);
                let is_its_own =
                    |job: &&mut Job| job.terms.wave == npc.wave && job.terms.source == npc.source;
                match self.jobs.iter_mut().find(is_its_own) {
                    Some(job) => job.members.push(member),
                    None => self.jobs.push(Job::of(terms.clone(), vec![member])),
                }
            }
        }
    }

    pub(super) fn end_waves(&mut self, news: &mut News) {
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
