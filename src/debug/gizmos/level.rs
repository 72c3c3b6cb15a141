//! The gizmo layers for the level: navmesh, cover, light, zones and spawn candidates.

use std::collections::BTreeSet;

use bevy::color::palettes::tailwind::{
    AMBER_400, BLUE_400, GREEN_400, RED_500, SLATE_400, YELLOW_300,
};
use bevy::prelude::*;

use super::{GroundGizmos, circle, rule_color};
use crate::actor::ActorIndex;
use crate::commander::TurfMapCache;
use crate::debug::camera::DebugView;
use crate::director::{Director, Garrisons};
use crate::perception::Lighting;
use crate::space::PlaceKind;
use crate::spawning::TriedPlaces;

/// The maximum number of places drawn, and of sample points used to cull zones.
const MOST_PLACES: u32 = 400;
/// The most dots and crosses in one zone.
const MOST_MARKS: u32 = 24;

#[cfg(feature = "navmesh")]
pub(crate) fn navmesh(
    layout: Res<crate::space::Layout>,
    camera: DebugView,
    mut draw: GroundGizmos,
) {
    const MOST_POLYGONS: u32 = 3000;
    let outlines = layout.navmesh_outlines(crate::actor::Figure::default().radius);
    let placed = outlines
        .iter()
        .map(|outline| (outline.iter().sum::<Vec3>() / outline.len() as f32, outline));
    for (_, outline) in camera.nearest(MOST_POLYGONS, placed) {
        let closed = outline.iter().chain(outline.first()).copied();
        draw.line(closed, SLATE_400.with_alpha(0.3));
    }
}

pub(crate) fn cover(squads: Query<&TurfMapCache>, camera: DebugView, mut draw: GroundGizmos) {
    let maps = squads.iter().flat_map(|cache| &cache.0);
    let places = maps.flat_map(|map| map.places());
    for (_, place) in camera.nearest(MOST_PLACES, places.map(|place| (place.position, place))) {
        let color = match place.kind {
            PlaceKind::Cover => GREEN_400,
            PlaceKind::Post => BLUE_400,
            PlaceKind::ChokePoint => AMBER_400,
            PlaceKind::Exit => SLATE_400,
            _ => continue,
        };
        let ahead = place.facing * 0.8 * draw.axes.units_per_metre();
        draw.ring(place.position, 0.3, color);
        draw.line([place.position, place.position + ahead], color);
    }
}

pub(crate) fn light(actors: Res<ActorIndex>, lighting: Lighting, mut draw: GroundGizmos) {
    /// How far from a player it is shown, in metres.
    const REACH: i32 = 12;
    let axes = *draw.axes;
    for player in actors.protagonists() {
        for cell in (-REACH..=REACH).flat_map(|x| (-REACH..=REACH).map(move |y| IVec2::new(x, y))) {
            let feet = player
                .at
                .moved(cell.as_vec2() - player.at.ground.fract_gl());
            let level = lighting.light_at(axes.position(feet.raised(player.seen_height)));
            if level > 0.02 {
                draw.cross(axes.position(feet), 0.3 * level, YELLOW_300);
            }
        }
    }
}

pub(crate) fn zones(
    bases: Query<Entity, With<Director>>,
    garrisons: Garrisons,
    camera: DebugView,
    mut draw: GroundGizmos,
) {
    let zones = Vec::from_iter(bases.iter().flat_map(|base| garrisons.of(base)));
    // Draw a zone if its centre or a point on its rim is in view.
    let axes = *draw.axes;
    let points = zones.iter().enumerate().flat_map(|(index, (view, _))| {
        circle(axes, view.position, view.zone.radius, 8)
            .chain([view.position])
            .map(move |at| (at, index))
    });
    let shown = camera.nearest(MOST_PLACES, points).into_iter();
    for index in BTreeSet::from_iter(shown.map(|(_, index)| index)) {
        let (view, units) = &zones[index];
        let (at, zone, units) = (view.position, view.zone, *units);
        let color = match units {
            _ if units < zone.garrison => RED_500,
            _ if units > zone.capacity => AMBER_400,
            _ => GREEN_400,
        };
        draw.ring(at, zone.radius, color.with_alpha(0.6));
        let marks = units.max(zone.garrison).min(MOST_MARKS);
        for mark in 0..marks {
            let spot = at + axes.vector(Vec2::X * 0.6 * (mark as f32 - (marks - 1) as f32 / 2.0));
            match mark < units {
                true => draw.ring(spot, 0.15, color),
                false => draw.cross(spot, 0.35, color),
            }
        }
    }
}

pub(crate) fn spawns(tried: Res<TriedPlaces>, mut draw: GroundGizmos) {
    for &(at, rule) in tried.iter() {
        match rule {
            Some(_) => draw.cross(at, 0.35, rule_color(rule)),
            None => draw.ring(at, 0.5, rule_color(rule)),
        }
    }
}
