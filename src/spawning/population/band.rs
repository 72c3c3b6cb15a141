//! The band: the stretch of the level around the players in which the standing population is real.

use std::collections::BTreeSet;

use bevy::prelude::*;

use crate::pacing::Rhythm;
use crate::settings::settings;
use crate::sim::{Clock, Tick};
use crate::space::FlowMap;
use crate::spawning::{
    Action, SpawnSource, Spawner, When,
    context::{SpawnContext, SpawnOutput},
};

/// Seconds between two passes over the band.
pub(super) const INTERVAL: f32 = 0.25;

/// Seconds into a run by which its level is taken to have loaded.
const LOADING_TIME: f32 = 10.0;

settings! {
    /// Where a plan's wanderers, ambushes and bosses are real NPCs. Lengths are in metres.
    pub struct BandTuning {
        /// How far it reaches from any player, on foot. It always reaches 15 m past a player's screen.
        reach: f32 = 55.0, [5, 250, "m"];
        /// How far it reaches behind the last player, in flow.
        behind: f32 = 20.0, [0, 250, "m"];
        /// How far outside it an NPC must be before it is reclaimed.
        margin: f32 = 10.0, [1, 1000, "m"];
        /// How far a wanderer is moved to keep it off ground that has been seen.
        displacement: f32 = 20.0, [0, 100, "m"];
        /// How far off the route an ambush or a boss may wait.
        furthest_lair: f32 = 14.0, [0, 100, "m"];
    }
}

/// The patches of the band, nearest first, each with the metres to walk there.
pub(crate) fn patches(
    map: &FlowMap,
    reach: f32,
    rear: f32,
    sources: Vec<usize>,
) -> Vec<(usize, f32)> {
    let near = map.walk_from(sources, reach);
    near.filter(|&(index, _)| map.flow(map.patches[index].distances) >= rear)
        .collect()
}

/// Whether an NPC of the standing population is well outside the band. One that lies in wait ahead stays.
pub(super) fn has_left(at: Vec3, source: SpawnSource, ctx: &SpawnContext) -> bool {
    let tuning = &ctx.tuning.band;
    let mut gaps = ctx
        .players
        .iter()
        .map(|player| ctx.layout.axes.distance(player.position, at));
    let is_far = gaps.all(|gap| gap > ctx.band() + tuning.margin);
    let Some((flow, last)) = ctx.flow.at(at).zip(ctx.flow.last()) else {
        return is_far;
    };
    flow < last.flow - tuning.behind - tuning.margin
        || (is_far && (source == SpawnSource::Wanderer || flow < last.flow))
}

impl Spawner {
    /// Brings what is dealt along the route up to date.
    pub(crate) fn populate_route(
        &mut self,
        ctx: &SpawnContext,
        rhythm: &Rhythm,
        output: &mut SpawnOutput,
    ) {
        let is_loaded = |clock: Clock| clock.since(Tick(0)) >= LOADING_TIME;
        if !is_loaded(ctx.clock) && is_loaded(ctx.clock.next()) {
            report_what_the_level_lacks(ctx);
        }
        let Some((map, last)) = ctx.flow.map().zip(ctx.flow.last()) else {
            return;
        };
        let is_new = !std::mem::replace(&mut self.campaign.has_begun, true);
        self.stock_supplies(map, is_new, ctx, output);
        if !(is_new || ctx.clock.begins_period(INTERVAL)) {
            return;
        }
        self.campaign.reach = ctx.band();
        self.play_set_pieces(map, ctx, output);
        self.lay_ambush(map, ctx, output);
        if let Some(wanderers) = &ctx.plan().wanderers {
            let sources = ctx
                .players
                .iter()
                .filter_map(|player| Some(ctx.flow.patch_at(player.position)?.0));
            let band = patches(
                map,
                ctx.band(),
                last.flow - ctx.tuning.band.behind,
                sources.collect(),
            );
            self.catch_up(wanderers, (map, &band), rhythm, ctx, output);
            self.realise_wanderers(wanderers, (map, &band), rhythm, ctx, output);
        }
    }
}

/// A misspelt area or a missing marker would otherwise fail in silence.
fn report_what_the_level_lacks(ctx: &SpawnContext) {
    let plan = ctx.plan();
    if plan.needs_flow() && ctx.flow.length().is_none() {
        warn!(
            "part of the spawn plan does nothing until the level has flow, from a `LevelStart` and a `LevelExit`"
        );
    }
    for supply in &plan.supplies {
        if !ctx.supply_spots.iter().any(|spot| {
            supply
                .tag
                .as_ref()
                .is_none_or(|tag| spot.tags.contains(tag))
        }) {
            warn!(
                "the level has no place of kind `Supply` for the item {:?} so far; check its `tag`",
                supply.item
            );
        }
    }
    let waves = plan.cues.iter().filter_map(|cue| match &cue.action {
        Action::Wave(wave) => Some(wave),
        _ => None,
    });
    for trigger in waves.filter_map(|wave| wave.then.as_ref()) {
        if !plan
            .cues
            .iter()
            .any(|cue| matches!(&cue.when, When::On(name) if name == trigger))
        {
            warn!("a wave of the spawn plan pulls the trigger {trigger:?}, which no cue waits on");
        }
    }
    let areas = plan
        .cues
        .iter()
        .filter_map(|cue| cue.when.area())
        .chain(&plan.forbidden)
        .chain(&plan.safe_rooms);
    for name in BTreeSet::from_iter(areas) {
        if !ctx.layout.has_area(name) {
            warn!(
                "the spawn plan names the area {name:?}, and the level has no such `Area` so far"
            );
        }
    }
}
