//! Creates spawn jobs from scripted cues, the game's calls, splits and requests for reinforcements.

use bevy::prelude::*;

use crate::actor::{Split, WaveNumber};
use crate::pacing::Rhythm;
use crate::sim::state::copies::ResourceCopy;
use crate::sim::{StableId, StateAppExt, Tick};
use crate::spawning::{
    Action, Cue, Placed, SpawnPlan, SpawnRequest, SpawnSource, SpawnTable, Spawner, When,
    context::{ActivePlan, SpawnContext, holders::HolderIndex},
    job::{Allowance, JobSettings, SpawnJob},
};

pub(crate) fn activate_plan(
    plan: Res<SpawnPlan>,
    types: Res<SpawnTable>,
    mut active_plan: ResMut<ActivePlan>,
) {
    if plan.is_changed() || types.is_changed() {
        match plan.fault(
            |kind| types.contains_key(kind),
            |name| types.modifiers.contains_key(name),
        ) {
            None => *active_plan = active_plan.replaced_by(plan.clone()),
            Some((_, fault)) => error!("SpawnPlan: {fault}; the last good plan stays in force"),
        }
    }
}

/// Installs a loaded or empty plan. Unread requests are dropped, and the game's plan applies again on the next tick.
pub(crate) fn take_up(active_plan: ActivePlan, world: &mut World) {
    world.resource_mut::<Messages<SpawnRequest>>().clear();
    world.insert_resource(active_plan);
    world.get_resource_or_init::<HolderIndex>().is_current = false;
    world.get_resource_or_init::<SpawnPlan>().set_changed();
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<ActivePlan>()
        .register_state::<ActivePlan>(
            |world| take_up(default(), world),
            ResourceCopy::<ActivePlan>::default(),
        );
}

impl Spawner {
    pub(crate) fn fire_cues(&mut self, ctx: &SpawnContext, rhythm: &mut Rhythm) {
        let seconds = ctx.clock.since(Tick(0));
        let triggers = std::mem::take(&mut self.triggers);
        for (cue, &key) in ctx.active_plan.plan.cues.iter().zip(&ctx.active_plan.keys) {
            let fired = self.turns.get(&key).copied().unwrap_or(0);
            let due = match &cue.when {
                When::At(time) => u64::from(seconds >= *time),
                When::Every { from, .. } if seconds < *from => 0,
                When::Every { seconds: gap, from } => {
                    (((seconds - from) / gap) as u64).saturating_add(1)
                }
                When::On(name) => fired.saturating_add(triggers.contains(name).into()),
                When::Near { at, radius } => {
                    let distance = |position| ctx.layout.axes.distance(position, *at);
                    let mut players = ctx.players.iter();
                    u64::from(players.any(|player| distance(player.position) <= *radius))
                }
                When::Flow(share) => u64::from(ctx.flow.share() >= Some(*share)),
                When::Enter(area) => u64::from(
                    fired == 0
                        && ctx
                            .players
                            .iter()
                            .any(|player| ctx.layout.is_in_area(player.position, area)),
                ),
            };
            let wave_before = self.wave;
            if due <= fired {
                self.note_cue(cue, fired > 0, None);
                continue;
            }
            self.turns.insert(key, due);
            let is_behind = |job: &SpawnJob| job.cue == Some(key) && job.is_waiting();
            if !(matches!(cue.when, When::Every { .. }) && self.jobs.iter().any(is_behind)) {
                self.run_action(&cue.action, Some(key), ctx, rhythm);
            }
            self.note_cue(
                cue,
                true,
                Some(self.wave).filter(|&wave| wave != wave_before),
            );
        }
        self.named_cues.retain(|name, _| {
            ctx.plan()
                .cues
                .iter()
                .any(|cue| cue.known_as() == Some(name))
        });
        for action in std::mem::take(&mut self.actions) {
            match action.check(&|kind| ctx.types.contains_key(kind)) {
                Ok(()) => self.run_action(&action, None, ctx, rhythm),
                Err(cause) => error!("a spawn that the game asked for is ignored: {cause}"),
            }
        }
    }

    fn note_cue(&mut self, cue: &Cue, has_fired: bool, sent: Option<WaveNumber>) {
        if let Some(name) = cue.known_as() {
            let state = self.named_cues.entry(name.clone()).or_default();
            state.has_fired |= has_fired;
            state.waves.retain(|wave| self.open.contains_key(wave));
            state.waves.extend(sent);
        }
    }

    fn run_action(
        &mut self,
        action: &Action,
        cue: Option<u64>,
        ctx: &SpawnContext,
        rhythm: &mut Rhythm,
    ) {
        let job = match action {
            Action::TakeOver(takeover) => return rhythm.take_over(*takeover),
            Action::HandBack => return rhythm.hand_back(),
            Action::Place(placed) => {
                let terms = JobSettings::new(SpawnSource::Placed, default());
                self.ring_job(placed, terms, ctx)
            }
            Action::Wave(wave) => {
                let terms = JobSettings {
                    shape: wave.shape.clone(),
                    hint: wave.hint,
                    overrides_lull: wave.overrides_lull,
                    name: wave.name.clone(),
                    directions: wave.directions,
                    favours: wave.favours,
                    ..JobSettings::new(SpawnSource::Wave, self.next_wave())
                };
                self.open
                    .insert(terms.wave, (terms.clone(), wave.then.clone()));
                // A wave buys at least one NPC, or a finale would be won with no boss.
                let kinds = wave.mix.0.iter();
                let kinds = kinds.filter(|(_, weight)| **weight > 0.0 && ctx.scale() > 0.0);
                let costs = kinds.filter_map(|(kind, _)| Some(ctx.types.get(kind)?.threat.cost));
                let least = costs.reduce(f32::min).filter(|_| wave.budget > 0.0);
                let budget = (wave.budget * ctx.scale()).max(least.unwrap_or(0.0));
                SpawnJob::new(terms, wave.mix.clone(), Allowance::Cost(budget))
            }
        };
        self.jobs.push(SpawnJob { cue, ..job });
    }

    pub(crate) fn split(&mut self, split: &Split, ctx: &SpawnContext) {
        let npc_type = ctx.types.get(&split.kind);
        let radius = npc_type.map_or(0.0, |npc_type| npc_type.figure.radius * 2.0);
        let placed = Placed::new(&split.kind, split.position).ring(split.count, radius);
        match Action::Place(placed.clone()).check(&|kind| ctx.types.contains_key(kind)) {
            Ok(()) => {
                let terms = JobSettings::new(SpawnSource::Split, split.wave);
                let job = self.ring_job(&placed, terms, ctx);
                self.jobs.insert(0, job);
            }
            Err(cause) => error_once!("a split is ignored: {cause}"),
        }
    }

    /// A squad that is still waiting for its last reinforcements gets no more.
    pub(crate) fn reinforce(&mut self, squad: (StableId, Vec3), units: u32, ctx: &SpawnContext) {
        let is_for_squad = |job: &SpawnJob| job.terms.squad.is_some_and(|(id, _)| id == squad.0);
        let texture = ctx.active_plan.plan.reinforcements.as_ref();
        if let Some(texture) = texture.filter(|_| !self.jobs.iter().any(is_for_squad)) {
            let mut terms = JobSettings::of_texture(texture, SpawnSource::Reinforcement, default());
            terms.shape = texture.shapes.first().cloned().unwrap_or(terms.shape);
            terms.squad = Some(squad);
            let units = (units as f32 * ctx.knobs.enemy_count).round() as u32;
            let job = SpawnJob::new(terms, texture.mix.clone(), Allowance::Units(units));
            self.jobs.push(job);
        }
    }
}
