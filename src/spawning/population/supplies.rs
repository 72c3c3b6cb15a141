//! Supplies: decides what each of the designer's spots holds, until a player has seen it.

use bevy::prelude::*;

use crate::actor::Figure;
use crate::pacing::flow::clearing::LOOK_INTERVAL;
use crate::sim::Tick;
use crate::space::FlowMap;
use crate::spawning::{
    Spawner, Supply, SupplyChanged,
    context::{MarkedSpot, SpawnContext, SpawnOutput},
    placement::fairness::{is_in_sight, shows_through_a_gap},
};

/// An item's assumed radius and height, in metres.
const ITEM_SIZE: f32 = 0.5;

/// A spot within this many metres of a player counts as seen, since its item may have been taken.
const WITHIN_REACH: f32 = 3.0;

/// The spots within this many metres of flow of each other share the items of that stretch.
const WINDOW: f32 = 30.0;

/// How many looks there are to each new choice of items.
const LOOKS_PER_CHOICE: f32 = 5.0;

fn item_figure() -> Figure {
    Figure {
        eye_height: ITEM_SIZE,
        seen_height: ITEM_SIZE,
        ..Figure::with_radius(ITEM_SIZE)
    }
}

fn is_seen(spot: &MarkedSpot, ctx: &SpawnContext) -> bool {
    is_within(WITHIN_REACH, spot, ctx) || is_in_sight(spot.position, &item_figure(), ctx)
}

fn is_within(metres: f32, spot: &MarkedSpot, ctx: &SpawnContext) -> bool {
    ctx.players
        .iter()
        .any(|player| ctx.layout.axes.distance(player.position, spot.position) <= metres)
}

/// A spot's flow. One that is on a table or a shelf has that of the ground beside it.
fn flow_of(spot: &MarkedSpot, map: &FlowMap, ctx: &SpawnContext) -> Option<f32> {
    ctx.flow.at(spot.position).or_else(|| {
        let at = ctx.layout.axes.point(spot.position);
        let near = map.near(at.ground, 2.0, (0, 1));
        let (_, patch) = near.min_by_key(|(_, patch)| patch.centre.distance(at).to_bits())?;
        Some(map.flow(patch.distances))
    })
}

fn suits(supply: &Supply, spot: &MarkedSpot, ctx: &SpawnContext) -> bool {
    supply
        .tag
        .as_ref()
        .is_none_or(|tag| spot.tags.contains(tag))
        && !ctx.is_forbidden(spot.position, ITEM_SIZE, &supply.item, None)
}

impl Spawner {
    pub(super) fn stock_supplies(
        &mut self,
        map: &FlowMap,
        is_new: bool,
        ctx: &SpawnContext,
        output: &mut SpawnOutput,
    ) {
        if ctx.plan().supplies.is_empty() {
            return;
        }
        if is_new || ctx.clock.begins_period(LOOK_INTERVAL) {
            for spot in ctx.supply_spots.iter() {
                if !self
                    .supplies
                    .get(&spot.id)
                    .is_some_and(|state| state.is_seen)
                    && is_seen(spot, ctx)
                {
                    self.supplies.entry(spot.id).or_default().is_seen = true;
                }
            }
        }
        if is_new || ctx.clock.begins_period(LOOK_INTERVAL * LOOKS_PER_CHOICE) {
            self.choose_items(map, ctx, output);
        }
    }

    /// Each spot has a fixed number from 0 to 1, and holds the item whose chance covers it. So a small change in need
    /// changes few spots.
    fn choose_items(&mut self, map: &FlowMap, ctx: &SpawnContext, output: &mut SpawnOutput) {
        /// The golden ratio's fraction, which spreads the numbers of neighbouring spots evenly.
        const GOLDEN: f64 = 0.618_033_988_749_895;
        let spots = ctx
            .supply_spots
            .iter()
            .filter_map(|spot| Some((flow_of(spot, map, ctx)?, spot)));
        let mut spots = Vec::from_iter(spots);
        spots.sort_by_key(|(flow, _)| flow.to_bits());
        let supplies = Vec::from_iter(ctx.plan().supplies.iter().map(|supply| {
            let suited = spots.iter().filter(|(_, spot)| suits(supply, spot, ctx));
            (
                supply,
                self.density(supply, ctx),
                Vec::from_iter(suited.map(|&(flow, _)| flow)),
            )
        }));
        let first = ctx
            .seed
            .stream(default(), "supplies", Tick(ctx.flow.routes.into()))
            .unit();
        for (rank, &(flow, spot)) in (0_u32..).zip(&spots) {
            let state = self.supplies.get(&spot.id);
            if state.is_some_and(|state| state.is_seen || !is_within(ctx.band(), spot, ctx)) {
                continue;
            }
            let mut number = (f64::from(first) + f64::from(rank) * GOLDEN).fract() as f32;
            let (from, to) = ((flow - WINDOW).max(0.0), (flow + WINDOW).min(map.length));
            let chosen = supplies.iter().find(|(supply, density, flows)| {
                let rivals = flows.partition_point(|&other| other <= to)
                    - flows.partition_point(|&other| other < from);
                if suits(supply, spot, ctx) {
                    number -= density * (to - from) / 100.0 / rivals.max(1) as f32;
                }
                number < 0.0
            });
            let item = chosen.map(|(supply, ..)| supply.item.clone());
            let count = chosen.map_or(0, |(supply, ..)| supply.count(ctx.players.len()));
            let state = self.supplies.entry(spot.id).or_default();
            if (&state.item, state.count) != (&item, count)
                && !is_seen(spot, ctx)
                && !shows_through_a_gap(spot.position, &item_figure(), ctx)
            {
                (state.item, state.count) = (item.clone(), count);
                output.supplies.push(SupplyChanged {
                    spot: spot.entity,
                    position: spot.position,
                    item,
                    count,
                });
            }
        }
    }

    /// How many of an item there should be to 100 m just now.
    fn density(&self, supply: &Supply, ctx: &SpawnContext) -> f32 {
        let need = self.needs.get(&supply.item).copied().unwrap_or(ctx.need);
        let (gain, lean) = (supply.need * ctx.tuning.follows_need, need * 2.0 - 1.0);
        // However steeply it rises, it falls to none only at the far end of need.
        supply.density * (1.0 + (gain * lean).max(-lean.abs()))
    }
}
