//! Things that are out of place, and catch an NPC's eye.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::AlertLevel;
use crate::sim::{Axes, Point, StableId};
use crate::space::Tags;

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
pub(super) struct Object {
    pub id: StableId,
    pub entity: Entity,
    pub at: Point,
    pub noticeable: Noticeable,
}

/// This tick's, in the order of their ids.
#[derive(Resource, Default, Deref)]
pub(super) struct Objects(Vec<Object>);

impl Objects {
    pub fn has(&self, id: StableId) -> bool {
        self.0.binary_search_by_key(&id, |it| it.id).is_ok()
    }
}

pub(super) fn gather(
    noticeable: Query<(Entity, &StableId, &Noticeable)>,
    (transforms, axes): (TransformHelper, Res<Axes>),
    mut objects: ResMut<Objects>,
) {
    objects.0.clear();
    objects
        .0
        .extend(noticeable.iter().filter_map(|(entity, &id, &noticeable)| {
            let at = axes.point(
                transforms
                    .compute_global_transform(entity)
                    .ok()?
                    .translation(),
            );
            at.raised(noticeable.seen_height)
                .is_usable()
                .then_some(Object {
                    id,
                    entity,
                    at,
                    noticeable,
                })
        }));
    objects.0.sort_unstable_by_key(|object| object.id);
}
