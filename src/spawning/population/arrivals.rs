//! Advances spawn jobs: the population cap, the telegraph, the second fairness check and the request.

use bevy::prelude::*;

use crate::actor::{Pose, Turning};
use crate::pacing::{Pacing, Rhythm};
use crate::sim::Tick;
use crate::spawning::{
    SpawnRequest, SpawnSource, SpawnWaiting, Spawner, Telegraph, TelegraphCancelled, Wait,
    context::{SpawnContext, SpawnOutput},
    job::{Allowance, JobSettings, PendingSpawn, SpawnJob, SpawnStage},
    placement::{Placer, direction::is_passed, fairness::check_fairness},
    waves::{budget::has_room, elites::crowding},
};

impl Spawner {
    pub(crate) fn advance_jobs(
        &mut self,
        ctx: &SpawnContext,
        rhythm: &Rhythm,
        output: &mut SpawnOutput,
    ) {
        self.request_due(ctx, rhythm, output);
        let was_free = ctx.clock.reached(self.next_batch);
        // Counted once at most, when a job first needs it.
        let mut room = None;
        for index in 0..self.jobs.len() {
            let job = &self.jobs[index];
            if !ctx.clock.reached(job.retry) || !job.is_waiting() {
                continue;
            }
            let source = job.terms.source;
            if source.is_telegraphed() && job.retry == Tick(0) && ctx.sight.has_back_end() {
                // Wait a tick, so that the sight back end can be asked about the job's candidate positions.
                self.jobs[index].retry = Tick(ctx.clock.tick().0.saturating_add(1));
                continue;
            }
            let taken = output.telegraphs.len() + output.requests.len();
            let result = match source.is_telegraphed() {
                true if was_free && !ctx.clock.reached(self.next_batch) && job.wait.is_none() => {
                    Err(Wait::Queued)
                }
                true if !ctx.clock.reached(self.next_batch) => continue,
                true if is_held_by_rhythm(&job.terms, ctx.tuning.telegraph, rhythm, ctx) => {
                    Err(Wait::Lull)
                }
                is_telegraphed => {
                    let room = *room.get_or_insert_with(|| self.room_under_cap(ctx));
                    match is_telegraphed {
                        true => self.telegraph(index, room, ctx, output),
                        false => self.request_placed(index, room, ctx, output),
                    }
                }
            };
            room =
                room.map(|room| room - (output.telegraphs.len() + output.requests.len() - taken));
            let job = &mut self.jobs[index];
            if let Err(why) = result {
                job.retry = ctx.clock.after(ctx.tuning.retry);
                output
                    .waiting
                    .extend((job.wait != Some(why)).then_some(SpawnWaiting { source, why }));
            }
            job.wait = result.err();
        }
    }

    /// How many more NPCs fit under the cap, counting those that are already telegraphed or requested.
    pub(super) fn room_under_cap(&self, ctx: &SpawnContext) -> usize {
        let taken = self.headcount(ctx, |stage| *stage != SpawnStage::Waiting);
        ctx.tuning.cap.saturating_sub(taken.total()) as usize
    }

    /// The room for a horde or for wanderers, who leave a batch or a tenth of the cap free so that no wave is shut out.
    pub(super) fn room_for_filling(&self, ctx: &SpawnContext) -> usize {
        self.room_under_cap(ctx)
            .saturating_sub(ctx.tuning.batch.min(ctx.tuning.cap / 10) as usize)
    }

    /// Asks for members that have their places, with no telegraph. One that the game refuses is not asked for again.
    pub(super) fn request_now(
        &mut self,
        terms: JobSettings,
        mut members: Vec<PendingSpawn>,
        ctx: &SpawnContext,
        output: &mut SpawnOutput,
    ) {
        output.requests.extend(
            members
                .iter_mut()
                .map(|member| request(member, &terms, ctx)),
        );
        self.jobs.push(SpawnJob::of(terms, members));
    }

    /// How many NPCs from a source are standing or have been asked for.
    pub(super) fn present(&self, source: SpawnSource) -> usize {
        let jobs = self.jobs.iter().filter(|job| job.terms.source == source);
        self.standing(source) + jobs.map(|job| job.members.len()).sum::<usize>()
    }

    fn request_placed(
        &mut self,
        index: usize,
        room: usize,
        ctx: &SpawnContext,
        output: &mut SpawnOutput,
    ) -> Result<(), Wait> {
        let job = &mut self.jobs[index];
        let unfinished = |job: &SpawnJob| usize::from(job.rest_of_ring().is_some());
        let listed = job.members[unfinished(job)..]
            .iter()
            .filter(|member| member.is_waiting());
        job.expand_ring(room.saturating_sub(listed.count()), &mut self.tickets, ctx);
        let ready = unfinished(job)..;
        let waiting = job.members[ready]
            .iter_mut()
            .filter(|member| member.is_waiting());
        for member in waiting.take(room) {
            output.requests.push(request(member, &job.terms, ctx));
        }
        let is_short = job.is_waiting();
        // Drop split members that do not fit, because later they would appear out of nowhere.
        if job.terms.source == SpawnSource::Split {
            job.members.retain(|member| !member.is_waiting());
            job.allowance = Allowance::NOTHING;
        }
        if is_short { Err(Wait::Cap) } else { Ok(()) }
    }

    /// Telegraphs up to one batch of a job's members.
    fn telegraph(
        &mut self,
        index: usize,
        room: usize,
        ctx: &SpawnContext,
        output: &mut SpawnOutput,
    ) -> Result<(), Wait> {
        let room = room.min(ctx.tuning.batch as usize);
        if room == 0 {
            return Err(Wait::Cap);
        }
        let mut wait = self.fill(index, room, ctx).err();
        let mut headcount = self.headcount(ctx, |stage| *stage != SpawnStage::Waiting);
        let mut placer = Placer::new(
            ctx,
            self.telegraphs()
                .map(|telegraph| telegraph.position)
                .collect(),
        );
        let SpawnJob { terms, members, .. } = &mut self.jobs[index];
        let mut batch = Vec::new();
        for member in members.iter_mut().filter(|member| member.is_waiting()) {
            if !has_room(member.threat.class, &headcount, ctx) {
                wait = Some(Wait::ClassLimit);
            } else if batch.len() < room {
                headcount.add(member.threat.class);
                self.shares.assign(member, terms, ctx)?;
                batch.push(member);
            }
        }
        batch.sort_by_key(|member| member.target);
        let before = output.telegraphs.len();
        for group in batch.chunk_by_mut(|a, b| a.target == b.target) {
            let count = group.len();
            for (slot, member) in group.iter_mut().enumerate() {
                let delay = match placer.place(member, terms, (slot, count), &mut self.directions) {
                    Ok(delay) => delay,
                    Err(why) => {
                        member.unplaced_since.get_or_insert(ctx.clock.tick());
                        wait = Some(why);
                        continue;
                    }
                };
                let telegraph = Telegraph {
                    ticket: member.ticket,
                    kind: member.kind.clone(),
                    class: member.threat.class,
                    position: member.spot.0,
                    began: ctx.clock.tick(),
                    due: ctx.clock.no_sooner_than(ctx.tuning.telegraph + delay),
                    wave_name: terms.name.clone(),
                };
                member.stage = SpawnStage::Telegraphed(telegraph.clone());
                output.telegraphs.push(telegraph);
            }
        }
        output.tried.append(&mut placer.tried);
        if output.telegraphs.len() > before {
            self.next_batch = ctx.clock.after(ctx.tuning.batch_gap);
        }
        wait.map_or(Ok(()), Err)
    }

    /// Rolls members until a job has `wanted` waiting, or its allowance is used up.
    fn fill(&mut self, index: usize, wanted: usize, ctx: &SpawnContext) -> Result<(), Wait> {
        let job = &self.jobs[index];
        let (mix, mut allowance) = (job.mix.clone(), job.allowance);
        let waiting = job.members.iter().filter(|member| member.is_waiting());
        let waiting = waiting.count();
        let (mut expected, mut random) = (self.expected(ctx), ctx.random("roll"));
        for _ in waiting..wanted {
            let crowding = crowding(allowance, &mix, &expected, ctx);
            let mut member = self.roll(&mix, &mut allowance, &mut expected, ctx, &mut random)?;
            if let Some(member) = &mut member {
                self.promote(member, crowding, &mut allowance, ctx, &mut random);
            }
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

    /// Requests the members whose telegraph is over, if they still pass every check.
    fn request_due(&mut self, ctx: &SpawnContext, rhythm: &Rhythm, output: &mut SpawnOutput) {
        let is_due = |telegraph: &Telegraph| ctx.clock.reached(telegraph.due);
        let mut headcount = match self.telegraphs().any(is_due) {
            true => self.headcount(ctx, |stage| matches!(stage, SpawnStage::Asked(_))),
            false => default(),
        };
        for SpawnJob { terms, members, .. } in &mut self.jobs {
            for member in members {
                let SpawnStage::Telegraphed(telegraph) = &member.stage else {
                    continue;
                };
                let verdict = match member.threat.class {
                    _ if is_held_by_rhythm(terms, 0.0, rhythm, ctx) => Err(Wait::Lull),
                    _ if !is_due(telegraph) => continue,
                    _ if headcount.total() >= ctx.tuning.cap => Err(Wait::Cap),
                    class if !has_room(class, &headcount, ctx) => Err(Wait::ClassLimit),
                    _ if member
                        .direction
                        .is_some_and(|way| is_passed(way, member.spot.0, ctx)) =>
                    {
                        Err(Wait::TooNear)
                    }
                    _ => check_fairness(member.spot.0, member, terms, ctx),
                };
                match verdict {
                    Ok(()) => {
                        headcount.add(member.threat.class);
                        output.requests.push(request(member, terms, ctx));
                    }
                    Err(why) => {
                        output.cancelled.push(TelegraphCancelled {
                            ticket: member.ticket,
                            why,
                        });
                        // Use a new ticket, so that the game can tell this from a new telegraph on the same tick.
                        (member.stage, member.ticket) = (SpawnStage::Waiting, self.tickets.next());
                    }
                }
            }
        }
    }
}

/// Whether the rhythm forbids an appearance in this many seconds.
pub(crate) fn is_held_by_rhythm(
    terms: &JobSettings,
    seconds: f32,
    rhythm: &Rhythm,
    ctx: &SpawnContext,
) -> bool {
    // With pacing off the rhythm does not advance, so a lull would never end.
    if ctx.pacing != Pacing::On {
        return terms.source == SpawnSource::Rhythm;
    }
    let is_silenced = terms.source == SpawnSource::Rhythm && rhythm.is_scripted();
    is_silenced || !(terms.overrides_lull || rhythm.stays_open_for(seconds))
}

fn request(member: &mut PendingSpawn, terms: &JobSettings, ctx: &SpawnContext) -> SpawnRequest {
    member.stage = SpawnStage::Asked(ctx.clock.tick());
    let (axes, (at, toward)) = (ctx.layout.axes, member.spot);
    let figure = ctx.npc_type(&member.kind).figure;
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
        wave_name: terms.name.clone(),
        direction: member.direction,
        modifiers: member.modifiers.clone(),
        health: ctx.knobs.enemy_health * ctx.challenge.enemy_health,
        damage: ctx.challenge.enemy_damage,
    }
}
