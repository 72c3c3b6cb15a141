//! What the tools show of a level that has flow: its patches, the band and the deal.

use std::collections::BTreeSet;

use bevy::color::palettes::tailwind::{AMBER_400, RED_500, SLATE_400};
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use crate::actor::ActorIndex;
use crate::pacing::{Challenge, EffectiveKnobs, Flow};
use crate::settings::Live;
use crate::sim::RunSeed;
use crate::space::{FlowMap, Layout, Patch};
use crate::spawning::{
    SetPiece, Slot, SlotState, Spawner, SpawningTuning,
    context::ActivePlan,
    population::{band, wanderers::Deal},
};

#[derive(SystemParam)]
pub(crate) struct RouteView<'w> {
    pub flow: Res<'w, Flow>,
    pub spawner: Res<'w, Spawner>,
    plan: Res<'w, ActivePlan>,
    tuning: Res<'w, Live<SpawningTuning>>,
    actors: Res<'w, ActorIndex>,
    layout: Res<'w, Layout>,
    knobs: Res<'w, EffectiveKnobs>,
    challenge: Res<'w, Challenge>,
    seed: Res<'w, RunSeed>,
}

impl RouteView<'_> {
    /// The indices of the patches in the band.
    pub fn band(&self, map: &FlowMap) -> BTreeSet<usize> {
        let (tuning, players) = (&self.tuning.band, self.actors.protagonists().iter());
        let sources = players.filter_map(|player| map.patch_at(player.at, &self.layout));
        let rear = self
            .flow
            .last()
            .map_or(0.0, |last| last.flow - tuning.behind);
        let reach = self.spawner.campaign.reach.max(tuning.reach);
        band::patches(map, reach, rear, sources.collect())
            .into_iter()
            .map(|(index, _)| index)
            .collect()
    }

    /// Gives a patch's dormant wanderers.
    pub fn dormant(&self, map: &FlowMap) -> impl Fn(&Patch) -> u32 {
        let (scale, run) = (
            self.knobs.enemy_count * self.challenge.spawn_rate,
            (*self.seed, self.flow.routes),
        );
        let deal = self
            .plan
            .plan
            .wanderers
            .as_ref()
            .map(|plan| Deal::new(plan, scale, map, run));
        move |patch| deal.map_or(0, |deal| self.spawner.campaign.count(patch, &deal))
    }
}

/// Red for a boss, amber for an event and grey for nothing. A slot that is over is faint.
pub(crate) fn slot_color(slot: &Slot) -> Srgba {
    let color = match slot.piece {
        SetPiece::Boss(_) => RED_500,
        SetPiece::Event(_) => AMBER_400,
        SetPiece::Nothing => SLATE_400,
    };
    color.with_alpha(if slot.state == SlotState::Ahead {
        1.0
    } else {
        0.45
    })
}
