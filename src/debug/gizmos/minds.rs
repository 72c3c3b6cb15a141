//! The layers that show what NPCs sense, believe and are about to do.

use bevy::color::palettes::tailwind::{SLATE_100, SLATE_400, YELLOW_300};
use bevy::prelude::*;

use super::{BELIEF, Layers, Pen, alert_color};
use crate::actor::{
    ActorIndex, AlertLevel, Condition, Figure, MemberOf, Modifiers, Noise, Pose, SquadOf,
};
use crate::brain::Route;
use crate::commander::SquadStatus;
use crate::debug::lens::Lens;
use crate::knowledge::Contacts;
use crate::perception::{Eyesight, PerceptionTuning, Senses};
use crate::settings::Live;
use crate::sim::{Clock, Tick};
use crate::space::Layout;

/// Cones that are longer than this many metres would hide everything else, and are not drawn.
const LONGEST_CONE: f32 = 100.0;
/// Seconds for which a noise is shown.
const ECHO: f32 = 1.5;

type Watcher<'a> = (
    &'a Pose,
    &'a Figure,
    &'a Senses,
    &'a Modifiers,
    &'a AlertLevel,
    &'a Condition,
);

pub(crate) fn cones(
    npcs: Query<Watcher>,
    (eyesight, layout): (Eyesight, Res<Layout>),
    (lens, layers): (Lens, Res<Layers>),
    mut pen: Pen,
) {
    let axes = layout.axes();
    let watching =
        npcs.iter()
            .filter_map(|(pose, figure, senses, modifiers, &alert, condition)| {
                let size = (
                    eyesight.range_when(alert, senses, modifiers),
                    senses.field_of_view,
                );
                let at = pose
                    .position(&axes)
                    .filter(|_| condition.can_act() && size.0 < LONGEST_CONE)?;
                Some((at, (pose.facing(&axes), size, figure.eye_height, alert)))
            });
    for (at, (facing, size, height, alert)) in lens.nearest(layers.most_npcs, watching) {
        let outline = [at]
            .into_iter()
            .chain(layout.cone(at, facing, size, height))
            .chain([at]);
        pen.line(outline, alert_color(alert).with_alpha(0.5));
    }
}

/// Where a noise was, with its tick and its range.
type Echo = (Vec3, (Tick, f32));

pub(crate) fn sounds(
    (mut noises, mut echoes): (MessageReader<Noise>, Local<Vec<Echo>>),
    (census, tuning, clock): (Res<ActorIndex>, Res<Live<PerceptionTuning>>, Res<Clock>),
    (lens, layers): (Lens, Res<Layers>),
    mut pen: Pen,
) {
    echoes.extend(
        noises
            .read()
            .map(|it| (it.position, (clock.tick(), it.range))),
    );
    echoes.retain(|&(_, (tick, _))| clock.reached(tick) && clock.since(tick) < ECHO);
    for (at, (tick, range)) in lens.nearest(layers.most_npcs, echoes.iter().copied()) {
        let color = YELLOW_300.with_alpha(1.0 - clock.since(tick) / ECHO);
        pen.cross(at, 0.5, color);
        pen.ring(at, range, color);
    }
    for player in census.protagonists() {
        let range = tuning.hearing.footsteps(player);
        if range > 0.0 {
            pen.ring(
                pen.axes.position(player.at),
                range,
                YELLOW_300.with_alpha(0.5),
            );
        }
    }
}

/// Draws the beliefs of whoever has nobody above it.
pub(crate) fn beliefs(
    minds: Query<&Contacts, (Without<MemberOf>, Without<SquadOf>)>,
    census: Res<ActorIndex>,
    (lens, layers): (Lens, Res<Layers>),
    mut pen: Pen,
) {
    let enemies = minds
        .iter()
        .flat_map(Contacts::all)
        .filter_map(|it| Some((it.position, (it, it.enemy()?))));
    for (at, (contact, enemy)) in lens.nearest(layers.most_npcs, enemies) {
        let color = BELIEF.with_alpha(0.2 + 0.8 * contact.confidence);
        pen.ring(at, 0.55, color);
        pen.ring(at, contact.radius, color.with_alpha(color.alpha / 3.0));
        if let Some(truth) = census.get(enemy) {
            pen.line(
                [at, pen.axes.position(truth.at)],
                SLATE_100.with_alpha(color.alpha / 3.0),
            );
        }
    }
}

pub(crate) fn search(
    squads: Query<&SquadStatus>,
    (lens, layers): (Lens, Res<Layers>),
    mut pen: Pen,
) {
    const CELLS_PER_NPC: u32 = 40;
    let cells = squads.iter().flat_map(|status| {
        let most = status.belief.iter().map(|it| it.1).fold(0.0, f32::max);
        status
            .belief
            .iter()
            .map(move |&(cell, chance)| (cell, chance / most))
    });
    for (cell, share) in lens.nearest(layers.most_npcs.saturating_mul(CELLS_PER_NPC), cells) {
        pen.cross(cell, 0.7 * share.sqrt(), BELIEF.with_alpha(0.6));
    }
}

pub(crate) fn paths(
    npcs: Query<(&Pose, &Route)>,
    (lens, layers): (Lens, Res<Layers>),
    mut pen: Pen,
) {
    let axes = *pen.axes;
    let placed = npcs
        .iter()
        .filter_map(|(pose, route)| Some((pose.position(&axes)?, route)));
    for (at, route) in lens.nearest(layers.most_npcs, placed) {
        pen.line([at].into_iter().chain(route.corners(&axes)), SLATE_400);
    }
}
