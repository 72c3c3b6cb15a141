//! The spawn budget: the rhythm earns points in each beat, and spends them on NPCs within class limits.

use bevy::prelude::*;

use super::{counters::Counter, elites::crowding};
use crate::actor::Class;
use crate::pacing::{Pacing, Phase, Rhythm};
use crate::settings::settings;
use crate::sim::RandomStream;
use crate::spawning::{
    Composition, SpawnSource, SpawnWaiting, Spawner, Wait,
    context::{Headcount, SpawnContext, SpawnOutput},
    job::{Allowance, JobSettings, PendingSpawn, SpawnJob, SpawnStage},
};

settings! {
    /// How many of a class may be standing at once. It grows with progress through the run.
    pub struct ClassLimit {
        /// At the start.
        first: u32 = 1, [0, 1_000_000];
        /// In the last part.
        last: u32 = 1, [0, 1_000_000];
    }
}

settings! {
    /// What the rhythm may spend, in the units of [`Threat::cost`](crate::actor::Threat::cost).
    pub struct BudgetTuning {
        /// What it earns per second as a build-up begins, for peaks that aim at full intensity.
        income: f32 = 0.9, [0, 1e6, "/s"];
        /// Seconds of build-up in which the income grows by as much again.
        ramp: f32 = 25.0, [0.1, 3600, "s"];
        /// The most that one beat may cost, waves included.
        per_beat: f32 = 100.0, [0, 1e7];
        /// What the income and that cap are multiplied by at the end of the run.
        growth: f32 = 1.8, [0.1, 100, "×"];
        /// The share by which they grow for each player after the first.
        per_player: f32 = 0.6, [0, 10];
        /// The fewest seconds between the rhythm's batches.
        interval_min: f32 = 4.0, [0, 600, "s"];
        /// The most.
        interval_max: f32 = 7.0, [0, 600, "s"];
        /// Seconds after which it rolls anew for a batch that cannot come.
        patience: f32 = 6.0, [0, 3600, "s"];
        /// The most elite modifiers that one NPC gets.
        most_modifiers: u32 = 2, [0, 16];
        /// The limit on specials.
        specials: ClassLimit = ClassLimit { first: 3, last: 8 };
        /// The limit on elites.
        elites: ClassLimit = ClassLimit { first: 1, last: 2 };
        /// The limit on bosses.
        bosses: ClassLimit = default();
    }
}

impl BudgetTuning {
    fn limit(&self, class: Class, progress: f32) -> u32 {
        let limit = match class {
            Class::Fodder => return u32::MAX,
            Class::Special => self.specials,
            Class::Elite => self.elites,
            Class::Boss => self.bosses,
        };
        (limit.first as f32)
            .lerp(limit.last as f32, progress)
            .round() as u32
    }
}

impl Spawner {
    /// What the rhythm has saved up, and what this beat has cost.
    #[cfg(feature = "inspector")]
    pub(crate) fn budget(&self) -> (f32, f32) {
        (self.budget.savings, self.budget.spent)
    }

    /// Charges the budget for a spawn that happened. A negative cost is a refund.
    pub(crate) fn charge(&mut self, source: SpawnSource, cost: f32) {
        if source.is_telegraphed() {
            self.spent += f64::from(cost);
            self.budget.spent = (self.budget.spent + cost).max(0.0);
        }
        if source == SpawnSource::Rhythm {
            self.budget.savings -= cost;
        }
    }

    /// Drops the rhythm's members that cannot spawn, which would block everything else. They have
    /// not been charged for, and any type above fodder class is picked first next time.
    fn drop_stuck_members(&mut self, ctx: &SpawnContext, rhythm: &Rhythm) {
        let is_silenced = rhythm.is_scripted() || ctx.pacing != Pacing::On;
        for job in self.jobs.iter_mut().filter(|job| job.is_from_rhythm()) {
            let is_stuck = job
                .wait
                .is_some_and(|why| !matches!(why, Wait::Lull | Wait::Cap | Wait::Queued));
            if is_silenced || (is_stuck && ctx.clock.reached(job.stale)) {
                for member in job.members.extract_if(.., |member| member.is_waiting()) {
                    if member.threat.class > Class::Fodder {
                        self.kinds.prioritize(member.kind);
                    }
                }
            }
        }
    }

    pub(crate) fn spend_budget(
        &mut self,
        ctx: &SpawnContext,
        rhythm: &Rhythm,
        output: &mut SpawnOutput,
    ) {
        self.drop_stuck_members(ctx, rhythm);
        // A batch that is waiting gives its own reason.
        let has_a_batch = self.has_waiting_batch();
        let wait = self.roll_batch(ctx, rhythm).err();
        let wait = wait.filter(|_| !has_a_batch);
        if std::mem::replace(&mut self.budget.wait, wait) != wait {
            output.waiting.extend(wait.map(|why| SpawnWaiting {
                source: SpawnSource::Rhythm,
                why,
            }));
        }
    }

    fn has_waiting_batch(&self) -> bool {
        let mut jobs = self.jobs.iter();
        jobs.any(|job| job.is_from_rhythm() && job.is_waiting())
    }

    /// Adds income, and picks a batch of NPCs if one is due. An error says why the batch is held back.
    fn roll_batch(&mut self, ctx: &SpawnContext, rhythm: &Rhythm) -> Result<(), Wait> {
        let (tuning, budget) = (&ctx.tuning.budget, &mut self.budget);
        if budget.beat != Some(rhythm.beat()) {
            (budget.beat, budget.texture) = (Some(rhythm.beat()), None);
            (budget.savings, budget.spent) = (0.0, 0.0);
        }
        let textures = &ctx.active_plan.plan.textures;
        if textures.is_empty() {
            return Ok(());
        } else if ctx.pacing != Pacing::On || rhythm.is_scripted() {
            return Err(Wait::Scripted);
        } else if !rhythm.stays_open_for(ctx.tuning.telegraph) {
            return Err(Wait::Lull);
        }
        let mut random = ctx.random("budget");
        let counter = Counter::new(ctx);
        let scale = ctx.scale()
            * rhythm.aim()
            * 1.0_f32.lerp(tuning.growth, ctx.progress)
            * ctx.team_scale();
        let current = budget.texture.as_ref();
        if current.is_none_or(|(texture, _)| !textures.contains(texture)) {
            let ready = (0..)
                .zip(textures)
                .filter(|(_, texture)| texture.from <= ctx.progress);
            let options: Vec<_> = ready
                .map(|(index, texture)| (index, texture.weight * counter.suitability(&texture.mix)))
                .collect();
            let index = budget.textures.roll(&options, &mut random);
            let index = index.ok_or(Wait::NoTexture)?;
            // Start with enough savings for the first batch, so that a beat does not open with a wait.
            budget.savings = tuning.income * scale * tuning.interval_min;
            self.budget.texture = Some((textures[index as usize].clone(), self.next_wave()));
        }

        if rhythm.phase() == Phase::BuildUp && ctx.intensity >= rhythm.aim() {
            return Err(Wait::Intensity);
        }
        // Earning while a batch waits would end in a burst.
        if self.has_waiting_batch() {
            return Ok(());
        }
        let own = self.jobs.iter().filter(|job| job.is_from_rhythm());
        let pending = own.flat_map(|job| &job.members);
        let promised: f32 = pending.map(|member| member.threat.cost).sum();
        let income = tuning.income * scale * (1.0 + rhythm.elapsed() / tuning.ramp);
        let longest_gap = tuning.interval_max.max(tuning.interval_min) * counter.batching();
        let most = promised + income * longest_gap.max(1.0);
        let budget = &mut self.budget;
        budget.savings += (income * ctx.clock.dt())
            .min(most - budget.savings)
            .max(0.0);
        let is_due = ctx.clock.reached(budget.next);
        let Some((texture, wave)) = budget.texture.as_ref().filter(|_| is_due).cloned() else {
            return Ok(());
        };
        let mut savings = budget.savings - promised;
        let mut room = Allowance::Cost(tuning.per_beat * scale - budget.spent - promised);
        let (mut expected, mut members) = (self.expected(ctx), Vec::new());
        let mix = counter.reweighted(&texture.mix);
        while savings > 0.0 && members.len() < ctx.tuning.batch as usize {
            let crowding = crowding(Allowance::Cost(savings), &mix, &expected, ctx);
            match self.roll(&mix, &mut room, &mut expected, ctx, &mut random) {
                Ok(Some(mut member)) => {
                    self.promote(&mut member, crowding, &mut room, ctx, &mut random);
                    savings -= member.threat.cost;
                    members.push(member);
                }
                Err(why) if members.is_empty() => return Err(why),
                _ => break,
            }
        }
        if members.is_empty() {
            return Err(Wait::Budget);
        }
        let shapes = Vec::from_iter((0..texture.shapes.len() as u32).map(|index| (index, 1.0)));
        let mut terms = JobSettings {
            hint: texture.hint,
            directions: counter.directions(texture.directions),
            ..JobSettings::of_texture(&texture, SpawnSource::Rhythm, wave)
        };
        if let Some(index) = self.budget.shapes.roll(&shapes, &mut random) {
            terms.shape = texture.shapes[index as usize].clone();
        }
        let interval = random.between(tuning.interval_min, tuning.interval_max);
        self.budget.next = ctx.clock.after(interval * counter.batching());
        self.jobs.push(SpawnJob {
            stale: ctx.clock.after(tuning.patience),
            ..SpawnJob::of(terms, members)
        });
        Ok(())
    }

    /// Counts the standing enemies and every pending spawn.
    pub(crate) fn expected(&self, ctx: &SpawnContext) -> Headcount {
        let mut expected = self.headcount(ctx, |_| true);
        for (first, others) in self.jobs.iter().filter_map(SpawnJob::rest_of_ring) {
            expected.add_many(first.threat.class, others);
        }
        expected
    }

    /// Counts the standing enemies, and the pending spawns whose stage `counts` accepts.
    pub(crate) fn headcount(
        &self,
        ctx: &SpawnContext,
        counts: impl Fn(&SpawnStage) -> bool,
    ) -> Headcount {
        let mut headcount = **ctx.standing;
        for member in self.pending().filter(|member| counts(&member.stage)) {
            headcount.add(member.threat.class);
        }
        headcount
    }

    /// Picks a member from `mix`, whatever it costs and whatever its class's limit.
    pub(crate) fn draw(
        &mut self,
        mix: &Composition,
        ctx: &SpawnContext,
        random: &mut RandomStream,
    ) -> Option<PendingSpawn> {
        let options = ctx
            .types
            .listed(mix)
            .map(|(kind, weight, _)| (kind.clone(), weight));
        let kind = self.kinds.roll(&Vec::from_iter(options), random)?;
        Some(self.tickets.member(&kind, ctx.types[&kind].threat))
    }

    /// Picks one more member from `mix`, or `None` if the allowance cannot pay for any type.
    pub(crate) fn roll(
        &mut self,
        mix: &Composition,
        allowance: &mut Allowance,
        expected: &mut Headcount,
        ctx: &SpawnContext,
        random: &mut RandomStream,
    ) -> Result<Option<PendingSpawn>, Wait> {
        let listed = ctx
            .types
            .listed(mix)
            .map(|(kind, weight, entry)| (kind, weight, entry.threat));
        let mut affordable = listed
            .filter(|(.., threat)| allowance.less(threat.cost).is_some())
            .peekable();
        if affordable.peek().is_none() {
            return Ok(None);
        }
        let allowed = affordable.filter(|(.., threat)| has_room(threat.class, expected, ctx));
        let options = Vec::from_iter(allowed.map(|(kind, weight, _)| (kind.clone(), weight)));
        let kind = self.kinds.roll(&options, random).ok_or(Wait::ClassLimit)?;
        let threat = ctx.types[&kind].threat;
        *allowance = allowance.less(threat.cost).unwrap_or(Allowance::NOTHING);
        expected.add(threat.class);
        Ok(Some(self.tickets.member(&kind, threat)))
    }
}

/// Whether one more of a class is within its limit.
pub(crate) fn has_room(class: Class, headcount: &Headcount, ctx: &SpawnContext) -> bool {
    headcount.of(class) < ctx.tuning.budget.limit(class, ctx.progress)
}
