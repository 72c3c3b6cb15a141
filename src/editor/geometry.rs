//! Turns the markers that have a shape into obstacles, areas and doors.

use bevy::ecs::query::QueryData;
use bevy::prelude::*;

use super::{
    faults::LevelFault,
    ids::{IdSeed, Identity},
    markers::{AiArea, AiDoor, AiWall, name_or_original, tags},
    names::{Scopes, normalised},
    shape::{AiShape, Footprint},
};
use crate::sim::{Axes, Hierarchy, Plane};
use crate::space::{Area, Door, Layout, Obstacle};

/// On the `Door` that was made for an [`AiDoor`]. The door stays still, so the game is free to animate the marker's entity.
#[derive(Component, Clone, Copy, Debug, PartialEq, Eq)]
#[relationship(relationship_target = Doorway)]
pub struct DoorOf(pub Entity);

/// On an [`AiDoor`]: the entity that has its `Door`.
#[derive(Component, Debug, Deref)]
#[relationship_target(relationship = DoorOf, linked_spawn)]
pub struct Doorway(Entity);

#[derive(Component)]
#[relationship(relationship_target = MadeArea)]
pub(super) struct AreaOf(Entity);

#[derive(Component)]
#[relationship_target(relationship = AreaOf, linked_spawn)]
pub(super) struct MadeArea(Entity);

/// On a new door: the depth of the shape that it fills, which is its width if it turns out to lie the other way.
#[derive(Component)]
pub(super) struct Unturned(f32);

#[derive(QueryData)]
pub(super) struct Shaped {
    entity: Entity,
    shape: &'static AiShape,
    identity: Identity<'static>,
    wall: Option<&'static AiWall>,
    area: Option<&'static AiArea>,
    door: Option<&'static AiDoor>,
    made_door: Option<&'static Doorway>,
    made_area: Option<&'static MadeArea>,
}

type IsEdited = Or<(
    Changed<AiShape>,
    Changed<AiWall>,
    Changed<AiArea>,
    Changed<AiDoor>,
)>;

pub(super) fn place_geometry(
    markers: Query<Shaped, IsEdited>,
    (hierarchy, scopes, axes): (Hierarchy, Scopes, Res<Axes>),
    mut commands: Commands,
) {
    let is_wanted = |marker: &ShapedItem| {
        marker.wall.is_some() || marker.area.is_some() || marker.door.is_some()
    };
    let seed = |marker: &ShapedItem| IdSeed::new(marker.entity, marker.identity, &hierarchy);
    let mut markers = Vec::from_iter(markers.iter().filter(is_wanted));
    markers.sort_by_cached_key(seed);
    for marker in markers {
        // Areas and doors are made in the space of their level, whatever the marker's own scale and tilt.
        let level = scopes.of(marker.entity);
        let outer = level.map_or(default(), |level| hierarchy.space(level).affine());
        let placed = outer.inverse() * hierarchy.space(marker.entity).affine();
        let footprint = marker.shape.footprint(placed, &axes);
        if footprint.outlines.is_empty() {
            commands
                .entity(marker.entity)
                .queue_silenced(LevelFault::report("its shape has no area"));
            continue;
        }
        let made = [
            marker.made_door.map(|door| door.0),
            marker.made_area.map(|area| area.0),
        ];
        made.into_iter()
            .flatten()
            .for_each(|old| commands.entity(old).try_despawn());
        let mut parts = Vec::new();
        if let Some(area) = marker.area {
            let name = normalised(name_or_original(&area.name, marker.identity.1).0);
            parts.push(
                commands
                    .spawn((area_in(name, &footprint, &axes), AreaOf(marker.entity)))
                    .id(),
            );
        }
        if let Some(door) = marker
            .door
            .and_then(|door| door_in(door, &footprint, &axes))
        {
            let mut made = commands.spawn(DoorOf(marker.entity));
            parts.push(made.queue_silenced(seed(&marker)).insert(door).id());
        }
        if let Some(level) = level {
            commands.entity(level).add_children(&parts);
        }
        // In 3D an editor's package makes a wall's `LevelMesh`.
        if let Some(wall) = marker
            .wall
            .filter(|_| !matches!(marker.shape, AiShape::Solids(_)))
        {
            let obstacle = Obstacle::polygons(marker.shape.outlines(&axes)).blocking(wall.blocks);
            commands.entity(marker.entity).try_insert(obstacle);
        }
    }
}

fn area_in(name: String, footprint: &Footprint, axes: &Axes) -> impl Bundle {
    /// A shape that is lower than this many metres lies on the floor under it. A taller one is a volume.
    const LOWEST_VOLUME: f32 = 0.5;
    let (area, height) = (
        Area::polygons(name, footprint.outlines.clone()),
        footprint.top - footprint.bottom,
    );
    match height >= LOWEST_VOLUME * axes.units_per_metre() {
        true => (
            area.with_height(height),
            Transform::from_translation(axes.up() * footprint.bottom),
        ),
        false => (area, Transform::from_translation(axes.up() * footprint.top)),
    }
}

fn door_in(marker: &AiDoor, footprint: &Footprint, axes: &Axes) -> Option<impl Bundle> {
    let bounds = footprint.oriented_box()?;
    let mut door = Door::new(bounds.size.x).with_state(marker.state);
    door.blocks = marker.blocks;
    door.height = match footprint.top - footprint.bottom {
        height if height > 0.0 && axes.plane() == Plane::Xz => height,
        _ => door.height * axes.units_per_metre(),
    };
    let sill = Transform::from_translation(axes.lift(bounds.middle) + axes.up() * footprint.bottom);
    let sill = sill.with_rotation(axes.turn(Vec2::X, bounds.along));
    Some((
        door,
        sill,
        tags(&marker.tags, None),
        Unturned(bounds.size.y),
    ))
}

/// Turns a new door a quarter round if the walls that it spans lie that way, as they may for a square tile. Doors that
/// touch are the leaves of one, and span the walls together.
pub(super) fn turn_doors(
    doors: Query<(Entity, &Door, &Unturned)>,
    (hierarchy, layout): (Hierarchy, Res<Layout>),
    mut commands: Commands,
) {
    /// How far past its ends a door's walls may be, in metres.
    const REACH: f32 = 0.3;
    /// Walls are looked for at this share of its height, as a shape may be partly under the floor.
    const HEIGHT: f32 = 0.75;
    if doors.is_empty() {
        return;
    }
    let axes = layout.axes();
    let boxes = doors
        .iter()
        .map(|(entity, door, depth)| (hierarchy.space(entity).affine().inverse(), door, depth.0));
    let boxes = Vec::from_iter(boxes);
    let is_in_a_door = |at: Vec3| {
        boxes.iter().any(|&(to_local, door, depth)| {
            let at = to_local.transform_point3(at);
            axes.flatten(at)
                .abs()
                .cmple(Vec2::new(door.width, depth) / 2.0)
                .all()
                && (axes.plane() == Plane::Xy || (0.0..door.height).contains(&at.y))
        })
    };
    for (entity, door, &Unturned(depth)) in &doors {
        let placed = hierarchy.space(entity).affine();
        let middle = placed.transform_point3(axes.up() * door.height * HEIGHT);
        let is_walled = |way: Vec2| {
            let step = placed
                .transform_vector3(axes.lift(way))
                .normalize_or(Vec3::X)
                * REACH
                * axes.units_per_metre();
            let mut ends = (1..=u8::MAX).map(|steps| middle + step * f32::from(steps));
            let end = ends.find(|&end| !is_in_a_door(end)).unwrap_or(middle) + step / 2.0;
            layout.is_walled_off(axes.point(middle), axes.point(end))
        };
        let spans = |way: Vec2| is_walled(way) && is_walled(-way);
        let mut commands = commands.entity(entity);
        if spans(Vec2::Y) && !spans(Vec2::X) {
            let (mut door, own) = (*door, hierarchy.own(entity));
            door.width = depth;
            commands.try_insert((
                door,
                own.with_rotation(own.rotation * axes.turn(Vec2::X, Vec2::Y)),
            ));
        }
        commands.try_remove::<Unturned>();
    }
}
