//! What the plugins for Avian and for Rapier share.

pub(super) mod bodies;
pub(super) mod level;
#[cfg(any(feature = "avian2d", feature = "rapier2d"))]
pub(super) mod outlines;
pub(super) mod owners;
#[cfg(any(feature = "avian3d", feature = "rapier3d"))]
pub(super) mod triangles;

use bevy::ecs::{schedule::InternedScheduleLabel, system::SystemParam};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::sim::TickSchedule;
use crate::space::SightLine;

/// The fraction of visibility, from 0 to 1, that passes through this entity's collider. Use it for glass, or on a
/// sensor that represents smoke or foliage.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::avian"]
pub struct Translucent(pub f32);

/// Adds what every physics plugin needs, and gives the tick's schedule. It is `None` if `DirectorPlugin` is missing.
pub(super) fn prepare(app: &mut App, plugin: &str) -> Option<InternedScheduleLabel> {
    let Some(&TickSchedule(schedule)) = app.world().get_resource() else {
        error!("`{plugin}` does nothing unless it is added after `DirectorPlugin`");
        return None;
    };
    app.init_resource::<bodies::Driven>()
        .init_resource::<owners::ActorHulls>()
        .register_type::<Translucent>();
    Some(schedule)
}

/// What colliders do to sight lines. `S` is the engine's `Sensor`.
#[derive(SystemParam)]
pub(super) struct Occluders<'w, 's, S: Component> {
    colliders: Query<'w, 's, (Option<&'static Translucent>, Has<S>)>,
    owners: owners::Owners<'w, 's>,
}

impl<S: Component> Occluders<'_, '_, S> {
    /// Dims a line by a collider that it passes through, and says whether anything is still seen.
    pub fn dim(&self, line: &mut SightLine, collider: Entity) -> bool {
        match self.colliders.get(collider) {
            _ if !self.owners.can_hide(collider, line.target) => {}
            Ok((Some(share), _)) => line.dim(share.0),
            Ok((None, false)) => line.dim(0.0),
            _ => {}
        }
        line.clarity() > 0.0
    }
}
