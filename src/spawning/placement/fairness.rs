//! Spawn fairness: the rules on forbidden ground, distance, sight and reachability, checked at the telegraph and again at the spawn.

use bevy::prelude::*;

use crate::actor::{Class, Figure};
use crate::spawning::{
    SpawnSource, Wait,
    context::{Player, SpawnContext},
    job::{JobSettings, PendingSpawn},
};

/// Whether any player could see an NPC standing at `at`. Fallen players count, since they still have a screen.
pub(crate) fn is_in_sight(at: Vec3, figure: &Figure, ctx: &SpawnContext) -> bool {
    let axes = ctx.layout.axes;
    let head = axes
        .point(at)
        .raised(figure.eye_height.max(figure.seen_height));
    // Under a ceiling or up a stair, feet can show where a head does not.
    let feet = ctx.layout.has_floors().then(|| axes.point(at).raised(0.2));
    let mut watchers = ctx.players.iter().filter(|player| {
        let eye = axes.point(player.position).raised(player.eye_height);
        let side = (head.ground - eye.ground).normalize_or_zero().perp() * figure.radius;
        let parts = [head].into_iter().chain(feet);
        let points = parts.flat_map(|part| [part, part.moved(side), part.moved(-side)]);
        player
            .limited_view
            .unwrap_or(player.view)
            .covers(eye, head, figure.radius, &axes)
            && (!player.view.needs_a_line() || ctx.sight.sees_any(player.entity, eye, points))
    });
    // Do not short-circuit while collecting queries for a back end, which needs every player's.
    match ctx.sight.is_asking() {
        true => watchers.count() > 0,
        false => watchers.next().is_some(),
    }
}

/// Whether a gap in the level shows a player part of a body whose middle and sides are hidden.
pub(crate) fn shows_through_a_gap(at: Vec3, figure: &Figure, ctx: &SpawnContext) -> bool {
    let axes = ctx.layout.axes;
    let head = axes
        .point(at)
        .raised(figure.eye_height.max(figure.seen_height));
    ctx.players.iter().any(|player| {
        let eye = axes.point(player.position).raised(player.eye_height);
        let side = (head.ground - eye.ground).normalize_or_zero().perp() * figure.radius;
        let view = player.limited_view.unwrap_or(player.view);
        view.covers(eye, head, figure.radius, &axes)
            && [side, -side].iter().any(|&side| {
                ctx.layout
                    .shows_through_a_gap(eye, [head, head.moved(side)])
            })
    })
}

/// Checks that a place is far enough from every player, and out of sight.
pub(crate) fn check_hidden(at: Vec3, figure: &Figure, ctx: &SpawnContext) -> Result<(), Wait> {
    let is_too_near = |player: &Player| {
        ctx.layout.axes.distance(player.position, at) < ctx.tuning.placement.least_distance
    };
    if ctx.players.iter().any(is_too_near) {
        Err(Wait::TooNear)
    } else if is_in_sight(at, figure, ctx) || shows_through_a_gap(at, figure, ctx) {
        Err(Wait::InSight)
    } else {
        Ok(())
    }
}

/// Whether a member may appear only on ground that no player has seen. A wave has to come, so it waits for
/// such a place only for a while.
pub(crate) fn needs_unseen_ground(
    member: &PendingSpawn,
    terms: &JobSettings,
    ctx: &SpawnContext,
) -> bool {
    let has_waited = |since| ctx.clock.since(since) >= ctx.tuning.budget.patience;
    let is_exempt = match terms.source {
        SpawnSource::Wave => member.unplaced_since.is_some_and(has_waited),
        source => source == SpawnSource::Reinforcement,
    };
    let is_more_than_a_mob =
        member.threat.class > Class::Fodder || terms.source.is_standing_population();
    ctx.flow.length().is_some() && is_more_than_a_mob && !is_exempt && !terms.is_at_points()
}

/// Whether a body would overlap nobody.
pub(crate) fn is_vacant(at: Vec3, radius: f32, ctx: &SpawnContext) -> bool {
    let (at, mut is_vacant) = (ctx.layout.axes.point(at), true);
    ctx.actors
        .for_each_near(at, radius + ctx.actors.largest_radius(), |other| {
            is_vacant &= other.at.distance(at) >= radius + other.radius;
        });
    is_vacant
}

/// The first rule that a place breaks.
pub(crate) fn check_fairness(
    at: Vec3,
    member: &PendingSpawn,
    terms: &JobSettings,
    ctx: &SpawnContext,
) -> Result<(), Wait> {
    let npc_type = ctx.npc_type(&member.kind);
    let (figure, layout) = (npc_type.figure, npc_type.layout_for(ctx.layout));
    let require = |holds: bool, otherwise| holds.then_some(()).ok_or(otherwise);
    require(layout.is_walkable(at, figure.radius), Wait::NoRoom)?;
    require(
        !ctx.is_forbidden(at, figure.radius, &member.kind, Some(terms.source)),
        Wait::Forbidden,
    )?;
    check_hidden(at, &figure, ctx)?;
    require(
        !(needs_unseen_ground(member, terms, ctx) && ctx.flow.is_cleared(at)),
        Wait::Cleared,
    )?;
    let target = member
        .target
        .map(|id| ctx.player(id).ok_or(Wait::NoPlayer))
        .transpose()?;
    let reaches_its_player = target.is_none_or(|player| {
        ctx.approach_goal(&member.kind, player.position, at)
            .is_some()
    });
    let reaches_its_squad = terms
        .squad
        .is_none_or(|(_, turf)| layout.connects(at, turf, npc_type.agent()));
    require(reaches_its_player && reaches_its_squad, Wait::Unreachable)
}
