//! The rules that a spawn's place must pass, both when it is telegraphed and when it appears.

use bevy::prelude::*;

use super::{
    Wait,
    job::{Member, Terms},
    situation::Situation,
};
use crate::actor::Figure;

/// Whether any player could see an NPC that stood at a position. A fallen one still has a screen.
pub(super) fn is_in_sight(at: Vec3, figure: &Figure, now: &Situation) -> bool {
    let axes = now.layout.axes;
    let head = axes
        .point(at)
        .raised(figure.eye_height.max(figure.seen_height));
    now.players.iter().any(|player| {
        let eye = axes.point(player.position).raised(player.eye_height);
        // Under a ceiling or up a stair, feet can show where a head does not.
        let feet = now.layout.has_floors().then(|| axes.point(at).raised(0.2));
        [head]
            .into_iter()
            .chain(feet)
            .any(|part| player.view.shows(eye, part, figure.radius, now.layout))
    })
}

/// The first rule that a place breaks.
pub(super) fn judge(at: Vec3, member: &Member, terms: &Terms, now: &Situation) -> Result<(), Wait> {
    let listing = now.listing(&member.kind);
    let (figure, layout) = (listing.figure, listing.view_of(now.layout));
    let require = |holds: bool, otherwise| holds.then_some(()).ok_or(otherwise);
    let mut gaps = now
        .players
        .iter()
        .map(|it| now.layout.axes.distance(it.position, at));
    require(layout.is_walkable(at, figure.radius), Wait::NoRoom)?;
    require(
        gaps.all(|gap| gap >= now.tuning.placement.least_distance),
        Wait::TooNear,
    )?;
    require(!is_in_sight(at, &figure, now), Wait::InSight)?;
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
