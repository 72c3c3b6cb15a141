//! Tests which direction a place is in, and lists places by their walking distance along the level.

use std::f32::consts::FRAC_1_SQRT_2;

use bevy::prelude::*;

use crate::space::{Distances, STOREY};
use crate::spawning::{
    Direction,
    context::{Player, SpawnContext},
};

/// How many metres past the team a place must be to be picked as ahead or behind. The team moves during the telegraph.
pub(super) const MARGIN: f32 = 8.0;

/// How many metres past the team it must still be when the NPC appears.
const LEAST_MARGIN: f32 = 2.0;

/// How many places of each patch are tried.
const SPOTS_PER_PATCH: usize = 3;

/// Whether a place with these distances is in a direction from the team, or `None` if flow cannot tell.
fn is_along_the_level(
    direction: Direction,
    place: Distances,
    margin: f32,
    ctx: &SpawnContext,
) -> Option<bool> {
    let (flow, leader, last) = (
        ctx.flow.map()?.flow(place),
        ctx.flow.leader()?,
        ctx.flow.last()?,
    );
    Some(match direction {
        Direction::Ahead => flow > leader.flow + margin,
        Direction::Behind => flow < last.flow - margin,
        Direction::Flank => (last.flow - MARGIN..=leader.flow + MARGIN).contains(&flow),
        Direction::Above => return None,
    })
}

/// Whether a place that is ahead or behind is so only by way of a side room, or far to one side of open ground.
fn is_off_to_a_side(direction: Direction, place: Distances, ctx: &SpawnContext) -> bool {
    match (direction, ctx.flow.leader(), ctx.flow.last()) {
        (Direction::Ahead, Some(leader), _) => place.to_exit > leader.distances.to_exit - MARGIN,
        (Direction::Behind, _, Some(last)) => place.from_start > last.distances.from_start - MARGIN,
        _ => false,
    }
}

/// Whether a bearing from a player is in a direction, by the way that the player is heading.
pub(crate) fn is_by_heading(direction: Direction, way: Vec2, player: &Player) -> bool {
    let along = player.heading.dot(way.normalize_or_zero());
    match direction {
        Direction::Ahead => along >= FRAC_1_SQRT_2,
        Direction::Behind => along <= -FRAC_1_SQRT_2,
        Direction::Flank => along.abs() < FRAC_1_SQRT_2,
        Direction::Above => false,
    }
}

/// Whether a place may be picked for a direction.
pub(super) fn is_in(direction: Direction, at: Vec3, player: &Player, ctx: &SpawnContext) -> bool {
    let [here, there] = [player.position, at].map(|at| ctx.layout.axes.point(at));
    if direction == Direction::Above {
        there.height - here.height >= STOREY
    } else if ctx.flow.leader().is_some() {
        let place = ctx.flow.distances_at(at);
        place.and_then(|place| is_along_the_level(direction, place, MARGIN, ctx)) == Some(true)
    } else {
        is_by_heading(direction, there.ground - here.ground, player)
    }
}

/// Whether the team has gone past a place since it was picked as ahead or behind.
pub(crate) fn is_passed(direction: Direction, at: Vec3, ctx: &SpawnContext) -> bool {
    let place = ctx
        .flow
        .distances_at(at)
        .filter(|_| direction != Direction::Flank);
    place.and_then(|place| is_along_the_level(direction, place, LEAST_MARGIN, ctx)) == Some(false)
}

/// The bearing of a direction by a player's heading, in radians. `side` picks between the flanks.
pub(super) fn bearing(direction: Direction, player: &Player, side: bool) -> Option<f32> {
    let way = match direction {
        Direction::Ahead => player.heading,
        Direction::Behind => -player.heading,
        Direction::Flank if side => player.heading.perp(),
        Direction::Flank => -player.heading.perp(),
        Direction::Above => return None,
    };
    Some(way.to_angle())
}

/// The patches within reach of a player on foot, those that are about `ideal` metres' walk away first.
pub(super) fn patches_around(
    player: &Player,
    ideal: f32,
    ctx: &SpawnContext,
) -> Option<Vec<usize>> {
    let (map, (own, _)) = (ctx.flow.map()?, ctx.flow.patch_at(player.position)?);
    let mut near =
        Vec::from_iter(map.walk_to(own, ctx.band().max(ideal + ctx.tuning.placement.depth)));
    near.sort_by_key(|&(_, walk)| (walk - ideal).abs().to_bits());
    Some(near.into_iter().map(|(index, _)| index).collect())
}

/// A few places in each of those patches that is in a direction. Each slot of a batch gets others.
pub(super) fn spots_in<'a>(
    patches: Vec<usize>,
    direction: Option<Direction>,
    (slot, radius): (usize, f32),
    ctx: &'a SpawnContext,
) -> impl Iterator<Item = Vec3> + 'a {
    let mut patches = Vec::from_iter(
        patches
            .into_iter()
            .filter_map(|index| ctx.flow.map()?.patches.get(index)),
    );
    if let Some(direction) = direction {
        patches.retain(|patch| {
            is_along_the_level(direction, patch.distances, MARGIN, ctx) != Some(false)
        });
        patches.sort_by_key(|patch| is_off_to_a_side(direction, patch.distances, ctx));
    }
    patches
        .into_iter()
        .flat_map(move |patch| patch.some_spots(slot, SPOTS_PER_PATCH, radius, ctx.layout))
}
