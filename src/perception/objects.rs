//! Noticeable objects: things out of place, such as an open door, that NPCs can see.

use bevy::math::{
    Affine3A,
    bounding::{Aabb3d, BoundingVolume, RayCast3d},
};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::AlertLevel;
use crate::sim::{Axes, Hierarchy, Point, StableId};
use crate::space::{Door, Lamp, Layout, LevelMesh, Obstacle, Tags};

/// A lamp that is out is looked for this many metres below it, clear of a ceiling that it hangs from.
const BELOW_THE_LAMP: f32 = 0.3;

/// Marks something out of place at this entity's transform, such as an open door.
///
/// Each NPC that sees it gets a contact for it, with its [`Tags`], once. Remove this component when the
/// object is back to normal, so that it can be noticed again later.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Component)]
#[require(StableId, Transform, Tags)]
#[non_exhaustive]
pub struct Noticeable {
    /// How alarming it is. A squad investigates at Suspicious, and searches the area at higher levels.
    pub alarm: AlertLevel,
    /// The height above its transform of the point that NPCs test for sight, in metres.
    pub seen_height: f32,
}

impl Default for Noticeable {
    fn default() -> Self {
        Self::new(AlertLevel::Suspicious)
    }
}

impl Noticeable {
    /// An object with this alarm level, whose sight point is 1 m above its transform.
    pub fn new(alarm: AlertLevel) -> Self {
        Self {
            alarm,
            seen_height: 1.0,
        }
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Object {
    pub id: StableId,
    pub entity: Entity,
    pub at: Point,
    pub noticeable: Noticeable,
    pub is_a_lamp: bool,
    /// The local bounding box of its level geometry, and the world-to-local transform.
    bounds: Option<(Aabb3d, Affine3A)>,
}

impl Object {
    /// The point to test for sight from `eye`. It is on the near side of any bounds, so the object cannot hide itself.
    pub fn sight_point(&self, eye: Point, axes: &Axes) -> Point {
        let middle = self.at.raised(self.noticeable.seen_height);
        let share = self.bounds.and_then(|(bounds, to_local)| {
            let [from, to] = [eye, middle].map(|at| to_local.transform_point3(axes.position(at)));
            let (way, length) = Dir3::new_and_length(to - from).ok()?;
            Some(RayCast3d::new(from, way, length).aabb_intersection_at(&bounds)? / length)
        });
        // A lamp may be set into a wall.
        let share = share.or(self.is_a_lamp.then(|| 1.0 - 0.3 / eye.distance(middle)));
        let share = share.map_or(1.0, |hit| (hit - 0.05 / eye.distance(middle)).max(0.0));
        Point::new(
            eye.ground.lerp(middle.ground, share),
            eye.height.lerp(middle.height, share),
        )
    }
}

type Shapes<'a> = (
    Option<&'a Obstacle>,
    Option<&'a LevelMesh>,
    Option<&'a Door>,
);

fn local_bounds((obstacle, mesh, door): Shapes, axes: &Axes) -> Option<Aabb3d> {
    let leaf = door.map(|door| door.leaf(axes));
    let obstacles = obstacle.into_iter().chain(&leaf);
    let upright = obstacles
        .flat_map(Obstacle::outline)
        .flat_map(|at| [-1e6, 1e6].map(|height| axes.lift(at) + axes.up() * height));
    let triangles = mesh.into_iter().flat_map(LevelMesh::triangles);
    upright
        .chain(triangles.flat_map(|triangle| triangle.vertices))
        .map(|at| Aabb3d::new(at, Vec3::ZERO))
        .reduce(|a, b| a.merge(&b))
}

/// This tick's noticeable objects, in the order of their ids.
#[derive(Resource, Default, Deref)]
pub(crate) struct Objects(Vec<Object>);

impl Objects {
    pub fn has(&self, id: StableId) -> bool {
        self.0.binary_search_by_key(&id, |object| object.id).is_ok()
    }
}

pub(crate) fn gather(
    noticeables: Query<(Entity, &StableId, &Noticeable, Shapes)>,
    lamps: Query<(Entity, &StableId, &Lamp, Shapes), Without<Noticeable>>,
    (transforms, layout): (Hierarchy, Res<Layout>),
    mut objects: ResMut<Objects>,
) {
    let axes = layout.axes;
    objects.0.clear();
    let things = noticeables.iter();
    let things =
        things.map(|(entity, id, &noticeable, shapes)| (entity, id, Some(noticeable), shapes));
    let dark_lamps = lamps.iter().filter(|(_, _, lamp, _)| lamp.is_amiss());
    let dark_lamps = dark_lamps.map(|(entity, id, _, shapes)| (entity, id, None, shapes));
    for (entity, &id, noticeable, shapes) in things.chain(dark_lamps) {
        let Some(placed) = transforms.placement(entity) else {
            continue;
        };
        let (mut at, is_a_lamp) = (axes.point(placed.translation()), noticeable.is_none());
        let noticeable = noticeable.unwrap_or_else(|| {
            let floor = layout.floor_below(at);
            let seen_height =
                (std::mem::replace(&mut at, floor).height - floor.height - BELOW_THE_LAMP).max(1.0);
            Noticeable {
                seen_height,
                ..default()
            }
        });
        let bounds = local_bounds(shapes, &axes).map(|aabb| (aabb, placed.affine().inverse()));
        if at.raised(noticeable.seen_height).is_usable() {
            objects.0.push(Object {
                id,
                entity,
                at,
                noticeable,
                is_a_lamp,
                bounds,
            });
        }
    }
    objects.0.sort_unstable_by_key(|object| object.id);
}
