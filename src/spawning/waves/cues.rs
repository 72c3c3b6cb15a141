//! Turning cues, the game's calls, splits and Directors' requests into jobs.

use std::f32::consts::TAU;

use bevy::prelude::*;

use crate::actor::Split;
use crate::pacing::Rhythm;
use crate::sim::{StableId, StateAppExt, Tick};
use crate::spawning::{
    Action, Placed, SpawnPlan, SpawnRequest, SpawnSource, SpawnTable, Spawner, When,
    context::{ActivePlan, SpawnContext},
    job::{Allowance, JobSettings, SpawnJob},
};

pub(crate) fn put_in_force(
    plan: Res<SpawnPlan>,
    types: Res<SpawnTable>,
    mut script: ResMut<ActivePlan>,
) {
    if plan.is_changed() || types.is_changed() {
        match plan.check(|kind| types.contains_key(kind)) {
            Ok(()) => *script = script.followed_by(plan.clone()),
            Err(fault) => error!("SpawnPlan: {fault}; the last good plan stays in force"),
        }
    }
}

/// Requests that were made since are void, and the game's plan comes back in force on the next tick.
pub(crate) fn take_up(script: ActivePlan, world: &mut World) {
    world.resource_mut::<Messages<SpawnRequest>>().clear();
    world.insert_resource(script);
    world.get_resource_or_init::<SpawnPlan>().set_changed();
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<ActivePlan>()
        .register_state::<ActivePlan>(|world| take_up(default(), world));
}

impl Spawner {
    pub(crate) fn follow_cues(&mut self, now: &SpawnContext, rhythm: &mut Rhythm) {
        let seconds = now.clock.since(Tick(0));
        let triggers = std::mem::take(&mut self.triggers);
        for (cue, &key) in now.script.plan.cues.iter().zip(&now.script.keys) {
            let had = self.turns.get(&key).copied().unwrap_or(0);
            let due = match &cue.when {
                When::At(time) => u64::from(seconds >= *time),
                When::Every { from, .. } if seconds < *from => 0,
                When::Every { seconds: gap, from } => {
                    (((seconds - from) / gap) as u64).saturating_add(1)
                }
                When::On(name) => had.saturating_add(triggers.contains(name).into()),
                When::Near { at, radius } => {
                    let mut players = now.players.iter();
                    players
                        .any(|it| now.layout.axes.distance(it.position, *at) <= *radius)
                        .into()
                }
            };
            if due <= had {
                continue;
            }
            self.turns.insert(key, due);
            let is_behind = || {
                self.jobs
                    .iter()
                    .any(|job| job.cue == Some(key) && job.is_waiting())
            };
            if !(matches!(cue.when, When::Every { .. }) && is_behind()) {
                self.act(&cue.action, Some(key), now, rhythm);
            }
        }
        for action in std::mem::take(&mut self.actions) {
            match action.check(&|kind| now.catalogue.contains_key(kind)) {
                Ok(()) => self.act(&action, None, now, rhythm),
                Err(cause) => error!("a spawn that the game asked for is ignored: {cause}"),
            }
        }
    }

    fn act(&mut self, action: &Action, cue: Option<u64>, now: &SpawnContext, rhythm: &mut Rhythm) {
        let job = match action {
            Action::TakeOver(takeover) => return rhythm.take_over(*takeover),
            Action::HandBack => return rhythm.hand_back(),
            Action::Place(placed) => self.ring(
                placed,
                JobSettings::new(SpawnSource::Placed, default()),
                now,
            ),
            Action::Wave(wave) => {
                let terms = JobSettings {
                    shape: wave.shape.clone(),
                    hint: wave.hint,
                    overrides_lull: wave.overrides_lull,
                    ..JobSettings::new(SpawnSource::Wave, self.next_wave())
                };
                self.open
                    .insert(terms.wave, (terms.clone(), wave.then.clone()));
                // A wave buys at least one NPC, or a finale would be won with no boss.
                let kinds = wave
                    .mix
                    .0
                    .iter()
                    .filter(|(_, weight)| **weight > 0.0 && now.scale() > 0.0);
                let costs =
                    kinds.filter_map(|(kind, _)| Some(now.catalogue.get(kind)?.threat.cost));
                let least = costs
                    .reduce(f32::min)
                    .filter(|_| wave.budget > 0.0)
                    .unwrap_or(0.0);
                SpawnJob::new(
                    terms,
                    wave.mix.clone(),
                    Allowance::Cost((wave.budget * now.scale()).max(least)),
                )
            }
        };
        self.jobs.push(SpawnJob { cue, ..job });
    }

    fn ring(&mut self, placed: &Placed, terms: JobSettings, now: &SpawnContext) -> SpawnJob {
        let listing = now.listing(&placed.kind);
        let members = (0..placed.count).map(|index| {
            let way = Vec2::from_angle(index as f32 / placed.count as f32 * TAU);
            let step = now.layout.axes.vector(way * placed.radius);
            let mut member = self.tickets.member(&placed.kind, listing.threat);
            member.spot = (
                listing
                    .view_of(now.layout)
                    .slide(placed.at, step, listing.figure.radius),
                placed.at,
            );
            member
        });
        SpawnJob::of(terms, members.collect())
    }

    pub(crate) fn split(&mut self, split: &Split, now: &SpawnContext) {
        let radius = now
            .catalogue
            .get(&split.kind)
            .map_or(0.0, |it| it.figure.radius * 2.0);
        let placed = Placed::new(&split.kind, split.position).ring(split.count, radius);
        match Action::Place(placed.clone()).check(&|kind| now.catalogue.contains_key(kind)) {
            Ok(()) => {
                let job = self.ring(
                    &placed,
                    JobSettings::new(SpawnSource::Split, split.wave),
                    now,
                );
                self.jobs.insert(0, job);
            }
            Err(cause) => error_once!("a split is ignored: {cause}"),
        }
    }

    /// A squad that is still waiting for its last reinforcements gets no more.
    pub(crate) fn reinforce(&mut self, squad: (StableId, Vec3), units: u32, now: &SpawnContext) {
        let is_due = |job: &SpawnJob| job.terms.squad.is_some_and(|it| it.0 == squad.0);
        let texture = now.script.plan.reinforcements.as_ref();
        if let Some(texture) = texture.filter(|_| !self.jobs.iter().any(is_due)) {
            let mut terms = JobSettings::new(SpawnSource::Reinforcement, default());
            terms.shape = texture.shapes.first().cloned().unwrap_or(terms.shape);
            terms.squad = Some(squad);
            let units = (units as f32 * now.knobs.enemy_count).round() as u32;
            self.jobs.push(SpawnJob::new(
                terms,
                texture.mix.clone(),
                Allowance::Units(units),
            ));
        }
    }
}
