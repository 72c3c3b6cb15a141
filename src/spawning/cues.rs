//! Turning cues, the game's calls, splits and Directors' requests into jobs.

use std::f32::consts::TAU;

use bevy::prelude::*;
use xxhash_rust::xxh3::xxh3_64;

use super::{
    Action, Catalogue, Cue, Placed, SpawnPlan, SpawnRequest, SpawnSource, Spawner, When,
    job::{Allowance, Job, Terms},
    situation::Situation,
};
use crate::actor::Split;
use crate::pacing::Rhythm;
use crate::sim::{StableId, StateAppExt, Tick, encode};

/// The last good plan.
#[derive(Resource, Default)]
pub(crate) struct Script {
    pub plan: SpawnPlan,
    /// One for each cue, from what it says, so that editing the plan does not fire the rest again.
    pub keys: Vec<u64>,
    /// It has come from a save, and the game's plan is a later edition of it.
    pub is_the_games_plan: bool,
}

impl Script {
    /// A cue that this script has too keeps its key, which an earlier release may have made. After a
    /// load so does one that has the same `when` or the same action, so that a patch replays no fight.
    pub fn followed_by(&self, plan: SpawnPlan) -> Self {
        let likenesses: [fn(&Cue, &Cue) -> bool; 3] = [
            |old, new| old == new,
            |old, new| old.when == new.when,
            |old, new| old.action == new.action,
        ];
        let mut unmatched = Vec::from_iter(self.plan.cues.iter().zip(&self.keys));
        let mut kept = vec![None; plan.cues.len()];
        for is_like in &likenesses[..if self.is_the_games_plan { 3 } else { 1 }] {
            for (cue, key) in plan.cues.iter().zip(&mut kept) {
                if key.is_none() {
                    let old = unmatched.iter().position(|(old, _)| is_like(old, cue));
                    *key = old.map(|index| *unmatched.remove(index).1);
                }
            }
        }
        let mut keys = Vec::new();
        for (cue, key) in plan.cues.iter().zip(&kept) {
            let is_free = |key: &u64| !keys.contains(key) && !kept.contains(&Some(*key));
            let hash = xxh3_64(&encode(cue));
            let mut fresh = (0..).map(|step| hash.wrapping_add(step));
            keys.push(key.or_else(|| fresh.find(is_free)).unwrap_or(hash));
        }
        Self {
            plan,
            keys,
            is_the_games_plan: false,
        }
    }
}

pub(super) fn put_in_force(
    plan: Res<SpawnPlan>,
    types: Res<Catalogue>,
    mut script: ResMut<Script>,
) {
    if plan.is_changed() || types.is_changed() {
        match plan.check(|kind| types.contains_key(kind)) {
            Ok(()) => *script = script.followed_by(plan.clone()),
            Err(fault) => error!("SpawnPlan: {fault}; the last good plan stays in force"),
        }
    }
}

/// Requests that were made since are void, and the game's plan comes back in force on the next tick.
pub(crate) fn take_up(script: Script, world: &mut World) {
    world.resource_mut::<Messages<SpawnRequest>>().clear();
    world.insert_resource(script);
    world.get_resource_or_init::<SpawnPlan>().set_changed();
}

pub(super) fn plugin(app: &mut App) {
    app.init_resource::<Script>()
        .run_state::<Script>(|world| take_up(default(), world));
}

impl Spawner {
    pub(super) fn follow_cues(&mut self, now: &Situation, rhythm: &mut Rhythm) {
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

    fn act(&mut self, action: &Action, cue: Option<u64>, now: &Situation, rhythm: &mut Rhythm) {
        let job = match action {
            Action::TakeOver(takeover) => return rhythm.take_over(*takeover),
            Action::HandBack => return rhythm.hand_back(),
            Action::Place(placed) => {
                self.ring(placed, Terms::new(SpawnSource::Placed, default()), now)
            }
            Action::Wave(wave) => {
                let terms = Terms {
                    shape: wave.shape.clone(),
                    hint: wave.hint,
                    overrides_lull: wave.overrides_lull,
                    ..Terms::new(SpawnSource::Wave, self.next_wave())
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
                Job::new(
                    terms,
                    wave.mix.clone(),
                    Allowance::Cost((wave.budget * now.scale()).max(least)),
                )
            }
        };
        self.jobs.push(Job { cue, ..job });
    }

    fn ring(&mut self, placed: &Placed, terms: Terms, now: &Situation) -> Job {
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
        Job::of(terms, members.collect())
    }

    pub(super) fn split(&mut self, split: &Split, now: &Situation) {
        let radius = now
            .catalogue
            .get(&split.kind)
            .map_or(0.0, |it| it.figure.radius * 2.0);
        let placed = Placed::new(&split.kind, split.position).ring(split.count, radius);
        match Action::Place(placed.clone()).check(&|kind| now.catalogue.contains_key(kind)) {
            Ok(()) => {
                let job = self.ring(&placed, Terms::new(SpawnSource::Split, split.wave), now);
                self.jobs.insert(0, job);
            }
            Err(cause) => error_once!("a split is ignored: {cause}"),
        }
    }

    /// A squad that is still waiting for its last reinforcements gets no more.
    pub(super) fn reinforce(&mut self, squad: (StableId, Vec3), units: u32, now: &Situation) {
        let is_due = |job: &Job| job.terms.squad.is_some_and(|it| it.0 == squad.0);
        let texture = now.script.plan.reinforcements.as_ref();
        if let Some(texture) = texture.filter(|_| !self.jobs.iter().any(is_due)) {
            let mut terms = Terms::new(SpawnSource::Reinforcement, default());
            terms.shape = texture.shapes.first().cloned().unwrap_or(terms.shape);
            terms.squad = Some(squad);
            let units = (units as f32 * now.knobs.enemy_count).round() as u32;
            self.jobs.push(Job::new(
                terms,
                texture.mix.clone(),
                Allowance::Units(units),
            ));
        }
    }
}
