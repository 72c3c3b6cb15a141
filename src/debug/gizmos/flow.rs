//! The gizmo layers for a level that has flow: distance along it, and its standing population.

use bevy::color::palettes::tailwind::{CYAN_400, GREEN_400, LIME_400, ROSE_400, SLATE_400};
use bevy::prelude::*;

use super::GroundGizmos;
use crate::debug::{
    camera::DebugView,
    route::{RouteView, slot_color},
};
use crate::sim::{Axes, StableId};
use crate::space::{FlowMap, Patch, Place, PlaceKind};

const MOST_PATCHES: u32 = 1200;

/// The metres of flow over which the colours go once round the wheel.
const HUE_PERIOD: f32 = 100.0;

/// The most dots for the wanderers of one patch.
const MOST_DOTS: usize = 8;

fn in_view<'a>(
    map: &'a FlowMap,
    camera: &DebugView,
    axes: Axes,
) -> Vec<(Vec3, (usize, &'a Patch))> {
    let patches = map.patches.iter().enumerate();
    camera.nearest(
        MOST_PATCHES,
        patches.map(|(index, patch)| (axes.position(patch.centre), (index, patch))),
    )
}

pub(crate) fn flow(view: RouteView, camera: DebugView, mut draw: GroundGizmos) {
    let (Some(map), axes) = (view.flow.map(), *draw.axes) else {
        return;
    };
    draw.line(view.flow.route().step_by(2), Color::WHITE);
    for (at, (_, patch)) in in_view(map, &camera, axes) {
        let color = Color::hsl(
            map.flow(patch.distances) / HUE_PERIOD * 360.0 % 360.0,
            0.8,
            0.6,
        );
        let to_exit = |step| patch.distances_at(patch.centre.moved(step)).to_exit;
        let way = (patch.distances.to_exit - Vec2::new(to_exit(Vec2::X), to_exit(Vec2::Y)))
            .normalize_or_zero();
        let barb = |side: f32| at + axes.vector((way.perp() * side - way) * 0.4);
        draw.line([barb(1.0), at, barb(-1.0)], color);
    }
}

pub(crate) fn population(
    view: RouteView,
    places: Query<(&StableId, &Place, &GlobalTransform)>,
    camera: DebugView,
    mut draw: GroundGizmos,
) {
    let (Some(map), axes) = (view.flow.map(), *draw.axes) else {
        return;
    };
    let (band, dormant) = (view.band(map), view.dormant(map));
    for (_, (index, patch)) in in_view(map, &camera, axes) {
        let color = match (view.flow.has_seen(patch), band.contains(&index)) {
            (true, _) => GREEN_400.with_alpha(0.15),
            (false, true) => CYAN_400.with_alpha(0.6),
            (false, false) => SLATE_400.with_alpha(0.15),
        };
        let Rect { min, max } = patch
            .spots()
            .fold(Rect::EMPTY, |all, at| all.union_point(at.ground))
            .inflate(0.35);
        let corners = [min, min.with_x(max.x), max, min.with_y(max.y), min];
        draw.line(
            corners.map(|corner| axes.position(patch.centre.moved(corner - patch.centre.ground))),
            color,
        );
        for spot in patch
            .spots()
            .cycle()
            .step_by(5)
            .take((dormant(patch) as usize).min(MOST_DOTS))
        {
            draw.ring(axes.position(spot), 0.2, ROSE_400);
        }
    }
    for slot in view.spawner.set_pieces() {
        if let Some(&(at, _)) = map.route_in(slot.share * map.length..f32::MAX).first() {
            draw.ring(axes.position(at), 1.5, slot_color(slot));
        }
    }
    for (&id, _, at) in places
        .iter()
        .filter(|(_, place, _)| place.kind == PlaceKind::Supply)
    {
        match view.spawner.supply(id) {
            Some(_) => draw.ring(at.translation(), 0.8, LIME_400),
            None => draw.cross(at.translation(), 0.6, SLATE_400),
        }
    }
}
