//! Avian's colliders as the level, and NPCs as its bodies.
//!
//! Add `Avian3dPlugin` or `Avian2dPlugin` after [`DirectorPlugin`](crate::DirectorPlugin), and:
//!
//! - Colliders on the `sight` layers stop sight lines, unless they are sensors or belong to an actor.
//! - Static colliders on the `ground` layers are walked on and around. Each is given a `LevelMesh` in 3D,
//!   and an `Obstacle` in 2D. One that is part of a [`Door`] is left to that.
//! - An NPC with [`Mover::Physics`] has the velocity of its body set on each tick. Give it a dynamic
//!   body with its rotation locked, and little friction.

#[cfg(feature = "avian2d")]
mod flat;
#[cfg(feature = "avian3d")]
mod solid;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

#[cfg(feature = "avian2d")]
pub use flat::Avian2dPlugin;
#[cfg(feature = "avian3d")]
pub use solid::Avian3dPlugin;

use crate::actor::Actor;
#[cfg(doc)]
use crate::brain::Mover;
use crate::space::Door;

/// The share of sight, from 0 to 1, that gets through this entity's collider. It suits glass, and a
/// sensor that is smoke or leaves.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Component)]
pub struct Translucent(pub f32);

/// Marks a collider whose part of the level the plugin made, and may take back.
#[derive(Component)]
struct Derived;

/// What a collider is part of.
#[derive(SystemParam)]
struct Owners<'w, 's> {
    parents: Query<'w, 's, &'static ChildOf>,
    actors: Query<'w, 's, (), With<Actor>>,
    doors: Query<'w, 's, (), With<Door>>,
}

impl Owners<'_, '_> {
    fn of(&self, collider: Entity) -> impl Iterator<Item = Entity> {
        [collider]
            .into_iter()
            .chain(self.parents.iter_ancestors(collider))
    }

    fn can_hide(&self, collider: Entity, target: Entity) -> bool {
        self.of(collider)
            .all(|it| it != target && !self.actors.contains(it))
    }

    fn is_scenery(&self, collider: Entity) -> bool {
        self.of(collider)
            .all(|it| !self.actors.contains(it) && !self.doors.contains(it))
    }
}

/// Declares the plugin for the Avian whose prelude is in scope. Its module gives the rest: `Part`,
/// `part`, `vector` and `steer`.
macro_rules! avian_plugin {
    ($(#[$meta:meta])* $name:ident) => {
        use super::{Derived, Owners, Translucent};
        use crate::brain::{Crossing, DesiredMotion, Locomotion, Mover, Route, Travel};
        use crate::sim::{BackendSystems, Step, StepAppExt, TickSchedule};
        use crate::space::{Blocks, SightLines};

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
            /// Names the layers whose colliders stop sight. By default all do.
            pub fn sight(self, layers: impl Into<LayerMask>) -> Self {
                Self { sight: layers.into(), ..self }
            }

            /// Names the layers whose static colliders are walked on and around. By default all are.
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
                    .register_type::<Translucent>()
                    .add_step(Step::Survey, survey)
                    .add_step(Step::Drive, drive)
                    .add_systems(schedule, look.in_set(BackendSystems::Sight));
            }
        }

        fn look(
            (spatial, plugin): (SpatialQuery, Res<$name>),
            (colliders, owners): (Query<(Option<&Translucent>, Has<Sensor>)>, Owners),
            mut lines: ResMut<SightLines>,
        ) {
            let filter = SpatialQueryFilter::from_mask(plugin.sight);
            for line in lines.iter_mut() {
                let Ok((way, length)) = Way::new_and_length(vector(line.to - line.from)) else {
                    continue;
                };
                spatial.ray_hits_callback(vector(line.from), way, length, true, &filter, |hit| {
                    match colliders.get(hit.entity) {
                        Ok((Some(share), _)) if owners.can_hide(hit.entity, line.target) => line.dim(share.0),
                        Ok((None, false)) if owners.can_hide(hit.entity, line.target) => line.dim(0.0),
                        _ => {}
                    }
                    line.clarity() > 0.0
                });
            }
        }

        type Surveyed<'a> = (
            (Entity, Ref<'a, Collider>, Option<&'a ColliderOf>, Option<&'a CollisionLayers>),
            (Has<Sensor>, Has<ColliderDisabled>, Has<Translucent>, Has<Derived>),
            Option<&'a Part>,
        );

        fn survey(
            colliders: Query<Surveyed>,
            bare: Query<Entity, (With<Derived>, Without<Collider>)>,
            (bodies, owners): (Query<&RigidBody>, Owners),
            plugin: Res<$name>,
            mut commands: Commands,
        ) {
            for entity in &bare {
                commands.entity(entity).try_remove::<(Part, Derived)>();
            }
            for ((entity, collider, body, layers), (is_sensor, is_off, is_clear, is_ours), old) in &colliders {
                let is_static = body.and_then(|it| bodies.get(it.body).ok()).is_none_or(RigidBody::is_static);
                let is_on = |mask: LayerMask| layers.copied().unwrap_or_default().memberships & mask != LayerMask::NONE;
                let is_solid = is_static && !is_sensor && !is_off && owners.is_scenery(entity);
                let blocks = match (is_solid && is_on(plugin.ground), is_solid && !is_clear && is_on(plugin.sight)) {
                    (true, true) => Some(Blocks::MovementAndSight),
                    (true, false) => Some(Blocks::Movement),
                    (false, true) => Some(Blocks::Sight),
                    (false, false) => None,
                };
                // A part that the game gave stands.
                let is_settled = old.map(|it| it.blocks) == blocks && !collider.is_changed();
                if is_settled || (old.is_some() && !is_ours) {
                    continue;
                }
                match blocks.map(|blocks| part(&collider, blocks)) {
                    Some(Some(part)) => _ = commands.entity(entity).try_insert((part, Derived)),
                    Some(None) => warn_once!("NPCs do not plan around the collider of {entity}: its kind of shape is not read"),
                    None if is_ours => _ = commands.entity(entity).try_remove::<(Part, Derived)>(),
                    None => {}
                }
            }
        }

        fn drive(
            mut npcs: Query<(Entity, &Mover, &DesiredMotion, &Locomotion, &Route, &mut LinearVelocity)>,
            mut crossings: MessageReader<Crossing>,
        ) {
            let stopping: Vec<_> = crossings.read().map(|it| it.npc).collect();
            for (npc, &mover, motion, locomotion, route, mut velocity) in &mut npcs {
                // Once it has stopped at a link, its body is the game's.
                let is_ours = route.travel() != Travel::Crossing || stopping.contains(&npc);
                if mover == Mover::Physics && is_ours {
                    let wanted = steer(velocity.0, vector(motion.velocity + motion.push), locomotion.flies);
                    velocity.set_if_neq(LinearVelocity(wanted));
                }
            }
        }
    };
}
use avian_plugin;
