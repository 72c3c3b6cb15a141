//! The layers that show what the AI makes of the level.

use std::collections::BTreeSet;

use bevy::color::palettes::tailwind::{AMBER_400, BLUE_400, GREEN_400, RED_500, SLATE_400};
use bevy::prelude::*;

use super::{Pen, circle, rule_color};
use crate::commander::TurfMapCache;
use crate::debug::lens::Lens;
use crate::director::{Director, Garrisons};
use crate::space::PlaceKind;
use crate::spawning::TriedPlaces;

/// The most places, or points of zones, that are drawn.
const MOST_PLACES: u32 = 400;
/// The most dots and crosses in one zone.
const MOST_MARKS: u32 = 24;

#[cfg(feature = "navmesh")]
pub(crate) fn navmesh(layout: Res<crate::space::Layout>, lens: Lens, mut pen: Pen) {
    const MOST_POLYGONS: u32 = 3000;
    let outlines = layout.navmesh_outlines(crate::actor::Figure::default().radius);
    let placed = outlines
        .iter()
        .map(|it| (it.iter().sum::<Vec3>() / it.len() as f32, it));
    for (_, outline) in lens.nearest(MOST_POLYGONS, placed) {
        pen.line(
            outline.iter().chain(outline.first()).copied(),
            SLATE_400.with_alpha(0.3),
        );
    }
}

pub(crate) fn cover(squads: Query<&TurfMapCache>, lens: Lens, mut pen: Pen) {
    let places = squads
        .iter()
        .flat_map(|it| &it.0)
        .flat_map(|it| it.places());
    for (_, place) in lens.nearest(MOST_PLACES, places.map(|it| (it.position, it))) {
        let color = match place.kind {
            PlaceKind::Cover => GREEN_400,
            PlaceKind::Post => BLUE_400,
            PlaceKind::ChokePoint => AMBER_400,
            PlaceKind::Exit => SLATE_400,
            _ => continue,
        };
        let ahead = place.facing * 0.8 * pen.axes.units_per_metre();
        pen.ring(place.position, 0.3, color);
        pen.line([place.position, place.position + ahead], color);
    }
}

pub(crate) fn zones(
    bases: Query<Entity, With<Director>>,
    garrisons: Garrisons,
    lens: Lens,
    mut pen: Pen,
) {
    let zones = Vec::from_iter(bases.iter().flat_map(|base| garrisons.of(base)));
    // A zone shows if its middle or a part of its rim does.
    let axes = *pen.axes;
    let points = zones.iter().enumerate().flat_map(|(index, (it, _))| {
        circle(axes, it.position, it.zone.radius, 8)
            .chain([it.position])
            .map(move |at| (at, index))
    });
    for index in BTreeSet::from_iter(lens.nearest(MOST_PLACES, points).into_iter().map(|it| it.1)) {
        let (at, zone, units) = (zones[index].0.position, zones[index].0.zone, zones[index].1);
        let color = match units {
            _ if units < zone.garrison => RED_500,
            _ if units > zone.capacity => AMBER_400,
            _ => GREEN_400,
        };
        pen.ring(at, zone.radius, color.with_alpha(0.6));
        let marks = units.max(zone.garrison).min(MOST_MARKS);
        for mark in 0..marks {
            let spot = at
                + pen
                    .axes
                    .vector(Vec2::X * 0.6 * (mark as f32 - (marks - 1) as f32 / 2.0));
            match mark < units {
                true => pen.ring(spot, 0.15, color),
                false => pen.cross(spot, 0.35, color),
            }
        }
    }
}

pub(crate) fn spawns(tried: Res<TriedPlaces>, mut pen: Pen) {
    for &(at, rule) in tried.iter() {
        match rule {
            Some(_) => pen.cross(at, 0.35, rule_color(rule)),
            None => pen.ring(at, 0.5, rule_color(rule)),
        }
    }
}
