//! Things that are out of place, and catch an NPC's eye.

use bevy::math::{
    Affine3A,
    bounding::{Aabb3d, BoundingVolume, RayCast3d},
};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::AlertLevel;
use crate::sim::{Axes, Hierarchy, Point, StableId};
use crate::space::{Door, LevelMesh, Obstacle, Tags};

/// Something at this entity's transform that is not as it should be, such as an open door.
///
/// Each NPC that sees it gets a contact for it, with its [`Tags`], once. Remove this when the thing
/// is put right, and it can be noticed afresh.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Component)]
#[require(StableId, Transform, Tags)]
#[non_exhaustive]
pub struct Noticeable {
    /// How alarming it is. A squad looks into what is suspicious, and searches around what is worse.
    pub alarm: AlertLevel,
    /// How far above its transform is the point that NPCs look for, in metres.
    pub seen_height: f32,
}

impl Default for Noticeable {
    fn default() -> Self {
        Self::new(AlertLevel::Suspicious)
    }
}

impl Noticeable {
    /// Something this alarming, which is seen 1 m above its transform.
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
    /// The box around its own shape in the level, and the way from the world into that box's space.
    shell: Option<(Aabb3d, Affine3A)>,
}

impl Object {
    /// The point to look for from an eye. One with a shape of its own is seen by its near side.
    pub fn mark(&self, eye: Point, axes: &Axes) -> Point {
        let middle = self.at.raised(self.noticeable.seen_height);
        let share = self.shell.and_then(|(shell, inward)| {
            let [from, to] = [eye, middle].map(|it| inward.transform_point3(axes.position(it)));
            let (way, length) = Dir3::new_and_length(to - from).ok()?;
            Some(RayCast3d::new(from, way, length).aabb_intersection_at(&shell)? / length)
        });
        let share = share.map_or(1.0, |it| (it - 0.05 / eye.distance(middle)).max(0.0));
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

fn shell((obstacle, mesh, door): Shapes, axes: &Axes) -> Option<Aabb3d> {
    let leaf = door.map(|it| it.leaf(axes));
    let outline = obstacle
        .into_iter()
        .chain(&leaf)
        .flat_map(Obstacle::outline);
    let upright =
        outline.flat_map(|at| [-1e6, 1e6].map(|height| axes.lift(at) + axes.up() * height));
    let corners = upright.chain(
        mesh.into_iter()
            .flat_map(|it| it.triangles())
            .flat_map(|it| it.vertices),
    );
    corners
        .map(|at| Aabb3d::new(at, Vec3::ZERO))
        .reduce(|a, b| a.merge(&b))
}

/// This tick's, in the order of their ids.
#[derive(Resource, Default, Deref)]
pub(crate) struct Objects(Vec<Object>);

impl Objects {
    pub fn has(&self, id: StableId) -> bool {
        self.0.binary_search_by_key(&id, |it| it.id).is_ok()
    }
}

pub(crate) fn gather(
    noticeable: Query<(Entity, &StableId, &Noticeable, Shapes)>,
    (transforms, axes): (Hierarchy, Res<Axes>),
    mut objects: ResMut<Objects>,
) {
    objects.0.clear();
    objects.0.extend(
        noticeable
            .iter()
            .filter_map(|(entity, &id, &noticeable, shapes)| {
                let placed = transforms.placement(entity)?;
                let (at, shell) = (
                    axes.point(placed.translation()),
                    shell(shapes, &axes).map(|it| (it, placed.affine().inverse())),
                );
                at.raised(noticeable.seen_height)
                    .is_usable()
                    .then_some(Object {
                        id,
                        entity,
                        at,
                        noticeable,
                        shell,
                    })
            }),
    );
    objects.0.sort_unstable_by_key(|object| object.id);
}
