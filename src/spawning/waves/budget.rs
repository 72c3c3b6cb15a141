//! What the rhythm may spend in a beat, and rolling who comes within the limits of their classes.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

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
        (self.purse.savings, self.purse.spent)
    }

    /// Takes the cost of a spawn that happened, or with a negative cost gives it back.
    pub(crate) fn charge(&mut self, source: SpawnSource, cost: f32) {
        if source.is_fair() {
            self.spent += f64::from(cost);
            self.purse.spent = (self.purse.spent + cost).max(0.0);
        }
        if source == SpawnSource::Rhythm {
            self.purse.savings -= cost;
        }
    }

    /// Drops what the rhythm rolled and cannot bring, which would hold up everything else. It has
    /// not been paid for, and any that is more than fodder is the next to be rolled.
    fn drop_the_stuck(&mut self, now: &SpawnContext, rhythm: &Rhythm) {
        let is_silenced = rhythm.is_scripted() || now.pacing != Pacing::On;
        for job in self
            .jobs
            .iter_mut()
            .filter(|job| job.terms.source == SpawnSource::Rhythm)
        {
            let is_stuck = job
                .wait
                .is_some_and(|why| !matches!(why, Wait::Lull | Wait::Cap | Wait::Queued));
            if is_silenced || (is_stuck && now.clock.reached(job.stale)) {
                let dropped = job
                    .members
                    .extract_if(.., |it| it.stage == SpawnStage::Waiting);
                dropped
                    .filter(|it| it.threat.class > Class::Fodder)
                    .for_each(|it| self.kinds.owe(it.kind));
            }
        }
    }

    pub(crate) fn follow_rhythm(
        &mut self,
        now: &SpawnContext,
        rhythm: &Rhythm,
        news: &mut SpawnOutput,
    ) {
        self.drop_the_stuck(now, rhythm);
        // A batch that is waiting gives its own reason.
        let has_a_batch = self
            .jobs
            .iter()
            .any(|job| job.terms.source == SpawnSource::Rhythm && job.is_waiting());
        let wait = self
            .roll_a_batch(now, rhythm)
            .err()
            .filter(|_| !has_a_batch);
        if std::mem::replace(&mut self.purse.wait, wait) != wait {
            news.waiting.extend(wait.map(|why| SpawnWaiting {
                source: SpawnSource::Rhythm,
                why,
            }));
        }
    }

    /// Earns, and rolls a batch if one is due. It says why if one is held back.
    fn roll_a_batch(&mut self, now: &SpawnContext, rhythm: &Rhythm) -> Result<(), Wait> {
        let (tuning, purse) = (&now.tuning.budget, &mut self.purse);
        if purse.beat != Some(rhythm.beat()) {
            (purse.beat, purse.texture) = (Some(rhythm.beat()), None);
            (purse.savings, purse.spent) = (0.0, 0.0);
        }
        let textures = &now.script.plan.textures;
        if textures.is_empty() {
            return Ok(());
        } else if now.pacing != Pacing::On || rhythm.is_scripted() {
            return Err(Wait::Scripted);
        } else if !rhythm.stays_open_for(now.tuning.telegraph) {
            return Err(Wait::Lull);
        }
        let mut random = now.random("budget");
        let others = now.players.len().saturating_sub(1) as f32;
        let scale = now.scale()
            * rhythm.aim()
            * 1.0_f32.lerp(tuning.growth, now.progress)
            * (1.0 + tuning.per_player * others);
        if purse
            .texture
            .as_ref()
            .is_none_or(|(it, _)| !textures.contains(it))
        {
            let ready = (0..)
                .zip(textures)
                .filter(|(_, it)| it.from <= now.progress);
            let options: Vec<_> = ready.map(|(index, it)| (index, it.weight)).collect();
            let index = purse
                .textures
                .roll(&options, &mut random)
                .ok_or(Wait::NoTexture)?;
            // The first batch is paid for, so that a beat does not open with a wait.
            purse.savings = tuning.income * scale * tuning.interval_min;
            self.purse.texture = Some((textures[index as usize].clone(), self.next_wave()));
        }
        let own = self
            .jobs
            .iter()
            .filter(|job| job.terms.source == SpawnSource::Rhythm);
        if rhythm.phase() == Phase::BuildUp && now.intensity >= rhythm.aim() {
            return Err(Wait::Intensity);
        }
        // Earning while a batch waits would end in a burst.
        if own.clone().any(SpawnJob::is_waiting) {
            return Ok(());
        }
        let promised: f32 = own
            .flat_map(|job| &job.members)
            .map(|it| it.threat.cost)
            .sum();
        let income = tuning.income * scale * (1.0 + rhythm.elapsed() / tuning.ramp);
        let most = promised + income * tuning.interval_max.max(tuning.interval_min).max(1.0);
        let purse = &mut self.purse;
        purse.savings += (income * now.clock.dt()).min(most - purse.savings).max(0.0);
        let Some((texture, wave)) = purse
            .texture
            .clone()
            .filter(|_| now.clock.reached(purse.next))
        else {
            return Ok(());
        };
        let mut savings = purse.savings - promised;
        let mut room = Allowance::Cost(tuning.per_beat * scale - purse.spent - promised);
        let (mut expected, mut members) = (self.expected(now), Vec::new());
        while savings > 0.0 && members.len() < now.tuning.batch as usize {
            match self.roll(&texture.mix, &mut room, &mut expected, now, &mut random) {
                Ok(Some(member)) => {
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
        let shapes: Vec<_> = (0..texture.shapes.len() as u32)
            .map(|index| (index, 1.0))
            .collect();
        let mut terms = JobSettings {
            hint: texture.hint,
            ..JobSettings::new(SpawnSource::Rhythm, wave)
        };
        if let Some(index) = self.purse.shapes.roll(&shapes, &mut random) {
            terms.shape = texture.shapes[index as usize].clone();
        }
        self.purse.next = now
            .clock
            .after(random.between(tuning.interval_min, tuning.interval_max));
        self.jobs.push(SpawnJob {
            stale: now.clock.after(tuning.patience),
            ..SpawnJob::of(terms, members)
        });
        Ok(())
    }

    /// Those that are standing, and those that have been rolled.
    pub(crate) fn expected(&self, now: &SpawnContext) -> Headcount {
        self.counting(now, |_| true)
    }

    /// Those that are standing, and those at some stages of coming.
    pub(crate) fn counting(
        &self,
        now: &SpawnContext,
        counts: impl Fn(&SpawnStage) -> bool,
    ) -> Headcount {
        let mut heads = now.standing;
        let members = self.jobs.iter().flat_map(|job| &job.members);
        members
            .filter(|it| counts(&it.stage))
            .for_each(|it| heads.add(it.threat.class));
        heads
    }

    /// One more member, or `None` if the allowance buys nobody.
    pub(crate) fn roll(
        &mut self,
        mix: &Composition,
        allowance: &mut Allowance,
        expected: &mut Headcount,
        now: &SpawnContext,
        random: &mut RandomStream,
    ) -> Result<Option<PendingSpawn>, Wait> {
        let listed = mix
            .0
            .iter()
            .filter_map(|(kind, &weight)| Some((kind, weight, now.catalogue.get(kind)?.threat)));
        let mut affordable = listed
            .filter(|(_, weight, threat)| *weight > 0.0 && allowance.less(threat.cost).is_some())
            .peekable();
        if affordable.peek().is_none() {
            return Ok(None);
        }
        let allowed = affordable.filter(|(.., it)| has_room(it.class, expected, now));
        let options: Vec<_> = allowed
            .map(|(kind, weight, _)| (kind.clone(), weight))
            .collect();
        let kind = self.kinds.roll(&options, random).ok_or(Wait::ClassLimit)?;
        let threat = now.catalogue[&kind].threat;
        *allowance = allowance.less(threat.cost).unwrap_or(Allowance::NOTHING);
        expected.add(threat.class);
        Ok(Some(self.tickets.member(&kind, threat)))
    }
}

/// Whether one more of a class is within its limit.
pub(crate) fn has_room(class: Class, heads: &Headcount, now: &SpawnContext) -> bool {
    heads.of(class) < now.tuning.budget.limit(class, now.progress)
}
