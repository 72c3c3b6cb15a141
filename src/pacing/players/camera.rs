//! Derives a player's view from Bevy's cameras, when the game gives no `PlayerView`.

use std::cmp::Reverse;

use bevy::camera::RenderTarget;
use bevy::ecs::system::SystemParam;
use bevy::prelude::*;

use crate::actor::PlayerView;
use crate::sim::{Axes, Hierarchy};

/// A forward-looking camera belongs to a player if it is within this many metres.
const MOST_CAMERA_DISTANCE: f32 = 30.0;

/// Degrees added to the view cone's width, because the cone starts at the player and not at the camera.
const CONE_MARGIN: f32 = 40.0;

/// Metres added on each side of a top-down view, since the head of an NPC just outside it may show.
const SCREEN_MARGIN: f32 = 2.0;

type CameraData<'a> = (Entity, &'a Camera, &'a Projection, Option<&'a RenderTarget>);

#[derive(SystemParam)]
pub(crate) struct Cameras<'w, 's> {
    all: Query<'w, 's, CameraData<'static>>,
    hierarchy: Hierarchy<'w, 's>,
}

impl Cameras<'_, '_> {
    /// The view of the player's camera: the one with the largest viewport, and in split screen the nearest.
    pub fn view_of(&self, player: Vec3, axes: &Axes) -> Option<PlayerView> {
        let cameras = self.all.iter();
        let views = cameras.filter_map(|(entity, camera, projection, target)| {
            let is_on_screen = camera.is_active
                && target.is_none_or(|target| matches!(target, RenderTarget::Window(_)));
            let placed = self.hierarchy.placement(entity).filter(|_| is_on_screen)?;
            let (area, gap) = match &camera.viewport {
                Some(viewport) => (
                    viewport.physical_size.as_u64vec2().element_product(),
                    placed.translation().distance(player),
                ),
                None => (u64::MAX, 0.0),
            };
            let rank = (Reverse(area), gap.to_bits(), camera.order);
            Some((rank, view(projection, &placed, player, axes)?))
        });
        views.min_by_key(|(rank, _)| *rank).map(|(_, view)| view)
    }
}

/// A camera's view, or `None` if the camera does not follow this player, such as a 3D game's menu camera.
fn view(
    projection: &Projection,
    placed: &GlobalTransform,
    player: Vec3,
    axes: &Axes,
) -> Option<PlayerView> {
    let view_from_clip = projection.get_clip_from_view().inverse();
    let corners = [
        Vec2::ONE,
        Vec2::NEG_ONE,
        Vec2::new(1.0, -1.0),
        Vec2::new(-1.0, 1.0),
    ];
    let rays = corners.map(|corner| {
        let [near, further] =
            [1.0, 0.5].map(|depth| view_from_clip.project_point3(corner.extend(depth)));
        let way = placed.affine().transform_vector3(further - near);
        (placed.transform_point(near), way.normalize_or_zero())
    });
    let (up, scale) = (*axes.up(), axes.units_per_metre());
    if rays.iter().all(|(_, way)| way.dot(up) < -0.1) {
        let on_the_ground = rays.map(|(from, way)| {
            axes.ground(from + way * (player - from).dot(up) / way.dot(up)) * scale
        });
        let shown = on_the_ground
            .into_iter()
            .fold(Rect::EMPTY, |shown, at| shown.union_point(at));
        let shown = shown.inflate(SCREEN_MARGIN * scale);
        return shown
            .contains(axes.ground(player) * scale)
            .then_some(PlayerView::Rectangle(shown));
    }
    let direction = *placed.forward();
    let angles = rays.map(|(_, way)| axes.flatten(direction).angle_to(axes.flatten(way)).abs());
    let width = angles.into_iter().fold(0.0, f32::max).to_degrees() * 2.0 + CONE_MARGIN;
    let is_theirs = !matches!(projection, Projection::Orthographic(_))
        && axes.distance(placed.translation(), player) < MOST_CAMERA_DISTANCE;
    is_theirs.then_some(PlayerView::Cone {
        direction,
        width,
        range: f32::INFINITY,
    })
}
