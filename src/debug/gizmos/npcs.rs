//! The gizmo layers for NPCs: sight cones, sounds, last known positions, search and paths.

use bevy::color::palettes::tailwind::{SLATE_100, SLATE_400, YELLOW_300};
use bevy::{ecs::query::QueryData, prelude::*};

use super::{BELIEF_COLOR, GroundGizmos, Layers, alert_color};
use crate::actor::{
    ActorIndex, AlertLevel, Condition, Figure, MemberOf, Modifiers, Noise, Pose, SquadOf,
};
use crate::brain::Route;
use crate::commander::SquadStatus;
use crate::debug::camera::DebugView;
use crate::knowledge::Contacts;
use crate::perception::{Eyesight, PerceptionTuning, Senses};
use crate::settings::Live;
use crate::sim::{Clock, Tick};
use crate::space::{AreaRules, Layout};

/// Cones that are longer than this many metres would hide everything else, and are not drawn.
const LONGEST_CONE: f32 = 100.0;
/// Seconds for which a noise is shown.
const NOISE_DURATION: f32 = 1.5;

#[derive(QueryData)]
pub(crate) struct Viewer {
    pose: &'static Pose,
    figure: &'static Figure,
    senses: &'static Senses,
    modifiers: &'static Modifiers,
    alert: &'static AlertLevel,
    condition: &'static Condition,
}

pub(crate) fn cones(
    npcs: Query<Viewer>,
    (eyesight, layout): (Eyesight, Res<Layout>),
    (camera, layers): (DebugView, Res<Layers>),
    mut draw: GroundGizmos,
) {
    let axes = layout.axes();
    let watching = npcs.iter().filter_map(|npc| {
        let range = eyesight.range_when(*npc.alert, npc.senses, npc.modifiers);
        let is_shown = npc.condition.can_act() && range < LONGEST_CONE;
        Some((npc.pose.position(&axes).filter(|_| is_shown)?, (npc, range)))
    });
    for (at, (npc, range)) in camera.nearest(layers.most_npcs, watching) {
        let size = (range, npc.senses.field_of_view);
        let rim = layout.cone(at, npc.pose.facing(&axes), size, npc.figure.eye_height);
        let outline = [at].into_iter().chain(rim).chain([at]);
        draw.line(outline, alert_color(*npc.alert).with_alpha(0.5));
    }
}

/// Where a noise was, with its tick and its range.
type RecentNoise = (Vec3, (Tick, f32));

pub(crate) fn sounds(
    (mut noises, mut recent): (MessageReader<Noise>, Local<Vec<RecentNoise>>),
    (actors, tuning, clock): (Res<ActorIndex>, Res<Live<PerceptionTuning>>, Res<Clock>),
    (layout, rules): (Res<Layout>, Res<AreaRules>),
    (camera, layers): (DebugView, Res<Layers>),
    mut draw: GroundGizmos,
) {
    for noise in noises.read() {
        recent.push((noise.position, (clock.tick(), noise.range)));
    }
    recent.retain(|&(_, (tick, _))| clock.reached(tick) && clock.since(tick) < NOISE_DURATION);
    for (at, (tick, range)) in camera.nearest(layers.most_npcs, recent.iter().copied()) {
        let color = YELLOW_300.with_alpha(1.0 - clock.since(tick) / NOISE_DURATION);
        draw.cross(at, 0.5, color);
        draw.ring(at, range, color);
    }
    for player in actors.protagonists() {
        let range = tuning.hearing.footsteps(player, &layout, &rules);
        if range > 0.0 {
            let at = draw.axes.position(player.at);
            draw.ring(at, range, YELLOW_300.with_alpha(0.5));
        }
    }
}

type HasNoSuperior = (Without<MemberOf>, Without<SquadOf>);

/// Draws the enemy contacts of each Director, Commander or standing NPC that has no superior.
pub(crate) fn beliefs(
    minds: Query<(&Contacts, Option<&Condition>), HasNoSuperior>,
    actors: Res<ActorIndex>,
    (camera, layers): (DebugView, Res<Layers>),
    mut draw: GroundGizmos,
) {
    let enemies = minds
        .iter()
        .filter(|(_, condition)| condition.is_none_or(|condition| condition.is_standing()))
        .flat_map(|(contacts, _)| contacts.all())
        .filter_map(|contact| Some((contact.position, (contact, contact.enemy()?))));
    for (at, (contact, enemy)) in camera.nearest(layers.most_npcs, enemies) {
        let color = BELIEF_COLOR.with_alpha(0.2 + 0.8 * contact.confidence);
        draw.ring(at, 0.55, color);
        draw.ring(at, contact.radius, color.with_alpha(color.alpha / 3.0));
        if let Some(truth) = actors.get(enemy) {
            let actual = draw.axes.position(truth.at);
            draw.line([at, actual], SLATE_100.with_alpha(color.alpha / 3.0));
        }
    }
}

pub(crate) fn search(
    squads: Query<&SquadStatus>,
    (camera, layers): (DebugView, Res<Layers>),
    mut draw: GroundGizmos,
) {
    const CELLS_PER_NPC: u32 = 40;
    let cells = squads.iter().flat_map(|status| {
        let cells = status.belief.iter();
        let most = cells.clone().map(|&(_, chance)| chance).fold(0.0, f32::max);
        cells.map(move |&(cell, chance)| (cell, chance / most))
    });
    for (cell, share) in camera.nearest(layers.most_npcs.saturating_mul(CELLS_PER_NPC), cells) {
        draw.cross(cell, 0.7 * share.sqrt(), BELIEF_COLOR.with_alpha(0.6));
    }
}

pub(crate) fn paths(
    npcs: Query<(&Pose, &Route)>,
    (camera, layers): (DebugView, Res<Layers>),
    mut draw: GroundGizmos,
) {
    let axes = *draw.axes;
    let placed = npcs
        .iter()
        .filter_map(|(pose, route)| Some((pose.position(&axes)?, route)));
    for (at, route) in camera.nearest(layers.most_npcs, placed) {
        draw.line([at].into_iter().chain(route.corners(&axes)), SLATE_400);
    }
}
