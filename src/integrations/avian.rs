//! Avian physics: its colliders are the level, and NPCs move as its rigid bodies.
//!
//! Add `Avian3dPlugin` or `Avian2dPlugin` after [`DirectorPlugin`](crate::DirectorPlugin), and:
//!
//! - Colliders on the `sight` layers stop sight lines, unless they are sensors or belong to an actor.
//! - Colliders on the `ground` layers that would block an NPC's body become level geometry, if they belong to a
//!   static body, or to a kinematic body that is at least a metre across. Each is given a `LevelMesh`
//!   in 3D, and an `Obstacle` in 2D. Colliders that are part of a [`Door`](crate::space::Door) are skipped.
//! - An NPC with [`Mover::Physics`](crate::brain::Mover) has the velocity of its body set on each tick. Give it
//!   a dynamic body with its rotation locked, and little friction.

mod bodies;
#[cfg(feature = "avian2d")]
mod dim2;
#[cfg(feature = "avian3d")]
mod dim3;
mod level;
mod owners;

use bevy::prelude::*;
#[cfg(feature = "avian2d")]
pub use dim2::Avian2dPlugin;
#[cfg(feature = "avian3d")]
pub use dim3::Avian3dPlugin;
use serde::{Deserialize, Serialize};

/// The fraction of visibility, from 0 to 1, that passes through this entity's collider. Use it for glass, or on a
/// sensor that represents smoke or foliage.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::avian"]
pub struct Translucent(pub f32);

/// Declares the plugin for the Avian crate whose prelude is in scope. The calling module defines `LevelPart`,
/// `Direction`, `level_part`, `to_avian`, `to_world`, `to_quat`, `linear` and `steer`.
macro_rules! avian_plugin {
    ($(#[$meta:meta])* $name:ident) => {
        use super::Translucent;
        use crate::sim::{BackendSystems, DirectorSystems, Step, StepAppExt, TickSchedule};
        use crate::space::SightLines;

        $(#[$meta])*
        #[derive(Resource, Clone, Copy, Debug)]
        pub struct $name {
            sight: LayerMask,
            ground: LayerMask,
        }

        impl Default for $name {
            fn default() -> Self {
                Self { sight: LayerMask::ALL, ground: LayerMask::ALL }
            }
        }

        impl $name {
            /// Sets the layers whose colliders block sight. The default is all layers.
            pub fn sight(self, layers: impl Into<LayerMask>) -> Self {
                Self { sight: layers.into(), ..self }
            }

            /// Sets the layers whose colliders NPCs walk on and path around. The default is all layers.
            pub fn ground(self, layers: impl Into<LayerMask>) -> Self {
                Self { ground: layers.into(), ..self }
            }
        }

        impl Plugin for $name {
            fn build(&self, app: &mut App) {
                let Some(&TickSchedule(schedule)) = app.world().get_resource() else {
                    error!("`{}` does nothing unless it is added after `DirectorPlugin`", stringify!($name));
                    return;
                };
                app.insert_resource(*self)
                    .init_resource::<Driven>()
                    .init_resource::<ActorHulls>()
                    .register_type::<Translucent>()
                    .add_step(Step::ReadColliders, (find_actor_hulls, sync_level))
                    .add_step(Step::MoveBodies, drive)
                    .add_systems(schedule, (cast_sight_lines.in_set(BackendSystems::Sight), halt.after(DirectorSystems::All)));
            }
        }

        super::owners::owners!();
        super::level::level!($name);
        super::bodies::bodies!();

        fn cast_sight_lines(
            (spatial, plugin): (SpatialQuery, Res<$name>),
            (colliders, owners): (Query<(Option<&Translucent>, Has<Sensor>)>, Owners),
            mut lines: ResMut<SightLines>,
        ) {
            let filter = SpatialQueryFilter::from_mask(plugin.sight);
            for line in lines.iter_mut() {
                let Ok((way, length)) = Direction::new_and_length(to_avian(line.to - line.from)) else {
                    continue;
                };
                spatial.ray_hits_callback(to_avian(line.from), way, length, true, &filter, |hit| {
                    match colliders.get(hit.entity) {
                        Ok((Some(share), _)) if owners.can_hide(hit.entity, line.target) => line.dim(share.0),
                        Ok((None, false)) if owners.can_hide(hit.entity, line.target) => line.dim(0.0),
                        _ => {}
                    }
                    line.clarity() > 0.0
                });
            }
        }
    };
}
use avian_plugin;
