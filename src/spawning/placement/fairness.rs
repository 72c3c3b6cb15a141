//! The rules that a spawn's place must pass, both when it is telegraphed and when it appears.

use bevy::prelude::*;

use crate::actor::Figure;
use crate::spawning::{
    Wait,
    context::{Player, SpawnContext},
    job::{JobSettings, PendingSpawn},
};

/// Whether any player could see an NPC that stood at a position. A fallen one still has a screen.
pub(crate) fn is_in_sight(at: Vec3, figure: &Figure, now: &SpawnContext) -> bool {
    let axes = now.layout.axes;
    let head = axes
        .point(at)
        .raised(figure.eye_height.max(figure.seen_height));
    // Under a ceiling or up a stair, feet can show where a head does not.
    let feet = now.layout.has_floors().then(|| axes.point(at).raised(0.2));
    let mut watchers = now.players.iter().filter(|player| {
        let eye = axes.point(player.position).raised(player.eye_height);
        let side = (head.ground - eye.ground).normalize_or_zero().perp() * figure.radius;
        let parts = [head].into_iter().chain(feet);
        let points = parts.flat_map(|part| [part, part.moved(side), part.moved(-side)]);
        player
            .narrower
            .unwrap_or(player.view)
            .covers(eye, head, figure.radius, &axes)
            && (!player.view.needs_a_line() || now.sight.sees_any(player.entity, eye, points))
    });
    match now.sight.is_asking() {
        true => watchers.count() > 0,
        false => watchers.next().is_some(),
    }
}

/// The first rule about players' eyes that a place breaks.
pub(crate) fn keep_away(at: Vec3, figure: &Figure, now: &SpawnContext) -> Result<(), Wait> {
    let is_too_near = |player: &Player| {
        now.layout.axes.distance(player.position, at) < now.tuning.placement.least_distance
    };
    if now.players.iter().any(is_too_near) {
        Err(Wait::TooNear)
    } else if is_in_sight(at, figure, now) {
        Err(Wait::InSight)
    } else {
        Ok(())
    }
}

/// The first rule that a place breaks.
pub(crate) fn judge(
    at: Vec3,
    member: &PendingSpawn,
    terms: &JobSettings,
    now: &SpawnContext,
) -> Result<(), Wait> {
    let listing = now.listing(&member.kind);
    let (figure, layout) = (listing.figure, listing.view_of(now.layout));
    let require = |holds: bool, otherwise| holds.then_some(()).ok_or(otherwise);
    require(layout.is_walkable(at, figure.radius), Wait::NoRoom)?;
    keep_away(at, &figure, now)?;
    let target = member
        .target
        .map(|id| now.player(id).ok_or(Wait::NoPlayer))
        .transpose()?;
    let reaches_its_player =
        target.is_none_or(|player| listing.way_to(player.position, at, &layout).is_some());
    let reaches_its_squad = terms
        .squad
        .is_none_or(|(_, turf)| layout.connects(at, turf, listing.agent()));
    require(reaches_its_player && reaches_its_squad, Wait::Unreachable)
}
