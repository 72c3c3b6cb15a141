//! Bringing jobs on: the cap, the telegraph, the second check and the request.

use bevy::prelude::*;

use crate::actor::{Pose, Turning};
use crate::pacing::{Pacing, Rhythm};
use crate::sim::Tick;
use crate::spawning::{
    SpawnRequest, SpawnSource, SpawnWaiting, Spawner, Telegraph, TelegraphCancelled, Wait,
    context::{SpawnContext, SpawnOutput},
    job::{Allowance, JobSettings, PendingSpawn, SpawnJob, SpawnStage},
    placement::{Placer, fairness::judge},
    waves::budget::has_room,
};

impl Spawner {
    pub(crate) fn bring_on(&mut self, now: &SpawnContext, rhythm: &Rhythm, news: &mut SpawnOutput) {
        self.appear(now, rhythm, news);
        let was_free = now.clock.reached(self.next_batch);
        for index in 0..self.jobs.len() {
            let job = &self.jobs[index];
            if !job.is_waiting() || !now.clock.reached(job.retry) {
                continue;
            }
            let source = job.terms.source;
            if source.is_fair() && job.retry == Tick(0) && now.sight.has_back_end() {
                // The back end has yet to be asked about its places.
                self.jobs[index].retry = Tick(now.clock.tick().0.saturating_add(1));
                continue;
            }
            let result = match source.is_fair() {
                true if was_free && !now.clock.reached(self.next_batch) && job.wait.is_none() => {
                    Err(Wait::Queued)
                }
                true if !now.clock.reached(self.next_batch) => continue,
                true => self.telegraph(index, now, rhythm, news),
                false => self.place_by_hand(index, now, news),
            };
            let job = &mut self.jobs[index];
            if let Err(why) = result {
                job.retry = now.clock.after(now.tuning.retry);
                news.waiting
                    .extend((job.wait != Some(why)).then_some(SpawnWaiting { source, why }));
            }
            job.wait = result.err();
        }
    }

    /// How many more the cap has room for, beside those that are promised a place.
    fn room(&self, now: &SpawnContext) -> usize {
        let taken = self
            .counting(now, |stage| *stage != SpawnStage::Waiting)
            .total();
        now.tuning.cap.saturating_sub(taken) as usize
    }

    fn place_by_hand(
        &mut self,
        index: usize,
        now: &SpawnContext,
        news: &mut SpawnOutput,
    ) -> Result<(), Wait> {
        let room = self.room(now);
        let SpawnJob { terms, members, .. } = &mut self.jobs[index];
        for member in members
            .iter_mut()
            .filter(|it| it.stage == SpawnStage::Waiting)
            .take(room)
        {
            news.requests.push(request(member, terms, now));
        }
        let is_short = members.iter().any(|it| it.stage == SpawnStage::Waiting);
        // A split that came later would come out of nowhere.
        members.retain(|it| it.stage != SpawnStage::Waiting || terms.source != SpawnSource::Split);
        if is_short { Err(Wait::Cap) } else { Ok(()) }
    }

    /// Telegraphs as much of a job as makes one batch.
    fn telegraph(
        &mut self,
        index: usize,
        now: &SpawnContext,
        rhythm: &Rhythm,
        news: &mut SpawnOutput,
    ) -> Result<(), Wait> {
        if is_held(&self.jobs[index].terms, now.tuning.telegraph, rhythm, now) {
            return Err(Wait::Lull);
        }
        let room = self.room(now).min(now.tuning.batch as usize);
        if room == 0 {
            return Err(Wait::Cap);
        }
        let mut wait = self.fill(index, room, now).err();
        let mut heads = self.counting(now, |stage| *stage != SpawnStage::Waiting);
        let mut placer = Placer::new(now, self.telegraphs().map(|it| it.position).collect());
        let SpawnJob { terms, members, .. } = &mut self.jobs[index];
        let mut batch = Vec::new();
        for member in members
            .iter_mut()
            .filter(|it| it.stage == SpawnStage::Waiting)
        {
            if !has_room(member.threat.class, &heads, now) {
                wait = Some(Wait::ClassLimit);
            } else if batch.len() < room {
                heads.add(member.threat.class);
                self.shares.assign(member, terms, now)?;
                batch.push(member);
            }
        }
        batch.sort_by_key(|member| member.target);
        let (before, seconds) = (news.telegraphs.len(), now.tuning.telegraph);
        let due = now.clock.no_sooner_than(seconds);
        for group in batch.chunk_by_mut(|a, b| a.target == b.target) {
            let count = group.len();
            for (slot, member) in group.iter_mut().enumerate() {
                match placer.find(member, terms, (slot, count)) {
                    Ok(spot) => member.spot = spot,
                    Err(why) => {
                        wait = Some(why);
                        continue;
                    }
                }
                let telegraph = Telegraph {
                    ticket: member.ticket,
                    kind: member.kind.clone(),
                    class: member.threat.class,
                    position: member.spot.0,
                    began: now.clock.tick(),
                    due,
                };
                member.stage = SpawnStage::Telegraphed(telegraph.clone());
                news.telegraphs.push(telegraph);
            }
        }
        news.tried.append(&mut placer.tried);
        if news.telegraphs.len() > before {
            self.next_batch = now.clock.after(now.tuning.batch_gap);
        }
        wait.map_or(Ok(()), Err)
    }

    /// Rolls members until a job has `wanted` waiting, or its allowance is used up.
    fn fill(&mut self, index: usize, wanted: usize, now: &SpawnContext) -> Result<(), Wait> {
        let job = &self.jobs[index];
        let (mix, mut allowance) = (job.mix.clone(), job.allowance);
        let waiting = job
            .members
            .iter()
            .filter(|it| it.stage == SpawnStage::Waiting)
            .count();
        let (mut expected, mut random) = (self.expected(now), now.random("roll"));
        for _ in waiting..wanted {
            let member = self.roll(&mix, &mut allowance, &mut expected, now, &mut random)?;
            let job = &mut self.jobs[index];
            let Some(member) = member else {
                job.allowance = Allowance::NOTHING;
                break;
            };
            job.allowance = allowance;
            job.members.push(member);
        }
        Ok(())
    }

    /// Asks for those whose telegraph is over, if everything that allowed it still holds.
    fn appear(&mut self, now: &SpawnContext, rhythm: &Rhythm, news: &mut SpawnOutput) {
        let mut heads = self.counting(now, |stage| matches!(stage, SpawnStage::Asked(_)));
        for SpawnJob { terms, members, .. } in &mut self.jobs {
            for member in members {
                let SpawnStage::Telegraphed(telegraph) = &member.stage else {
                    continue;
                };
                let verdict = match member.threat.class {
                    _ if is_held(terms, 0.0, rhythm, now) => Err(Wait::Lull),
                    _ if !now.clock.reached(telegraph.due) => continue,
                    _ if heads.total() >= now.tuning.cap => Err(Wait::Cap),
                    class if !has_room(class, &heads, now) => Err(Wait::ClassLimit),
                    _ => judge(member.spot.0, member, terms, now),
                };
                match verdict {
                    Ok(()) => {
                        heads.add(member.threat.class);
                        news.requests.push(request(member, terms, now));
                    }
                    Err(why) => {
                        news.cancelled.push(TelegraphCancelled {
                            ticket: member.ticket,
                            why,
                        });
                        // It may be telegraphed again on this tick, and a game must be able to tell which is which.
                        (member.stage, member.ticket) = (SpawnStage::Waiting, self.tickets.next());
                    }
                }
            }
        }
    }
}

/// Whether the rhythm forbids an appearance in this many seconds.
pub(crate) fn is_held(
    terms: &JobSettings,
    seconds: f32,
    rhythm: &Rhythm,
    now: &SpawnContext,
) -> bool {
    // A lull that stands still would never end.
    if now.pacing != Pacing::On {
        return terms.source == SpawnSource::Rhythm;
    }
    let is_silenced = terms.source == SpawnSource::Rhythm && rhythm.is_scripted();
    is_silenced || !(terms.overrides_lull || rhythm.stays_open_for(seconds))
}

fn request(member: &mut PendingSpawn, terms: &JobSettings, now: &SpawnContext) -> SpawnRequest {
    member.stage = SpawnStage::Asked(now.clock.tick());
    let (axes, (at, toward)) = (now.layout.axes, member.spot);
    let figure = now
        .catalogue
        .get(&member.kind)
        .cloned()
        .unwrap_or_default()
        .figure;
    let ahead = figure.facing(Quat::IDENTITY, &axes).unwrap_or(Vec2::X);
    let facing = axes.flatten(toward - at).normalize_or(ahead);
    let turn = match figure.turning {
        Turning::WithTransform => axes.turn(ahead, facing),
        Turning::Apart => Quat::IDENTITY,
    };
    let at = axes.position(axes.point(at).raised(figure.foot_offset));
    SpawnRequest {
        ticket: member.ticket,
        kind: member.kind.clone(),
        transform: Transform::from_translation(at).with_rotation(turn),
        pose: Pose::facing_along(facing),
        wounds: member.wounds,
        source: terms.source,
        wave: terms.wave,
        health: now.knobs.enemy_health * now.challenge.enemy_health,
        damage: now.challenge.enemy_damage,
    }
}
