//! The plugin for Avian, in either dimension.

/// Declares the plugin for the Avian crate whose prelude is in scope, beside its shapes from `physics`.
macro_rules! avian_plugin {
    ($(#[$meta:meta])* $name:ident) => {
        use crate::brain::Brain;
        use crate::integrations::physics::{
            self, Occluders,
            bodies::{Driven, Driver, Steered},
            level::{BodyKind, ColliderState, DerivedPart, EngineCollider, LevelParts},
            owners::HullFinder,
        };
        use crate::sim::{Axes, BackendSystems, DirectorSystems, Step, StepAppExt};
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
                let Some(schedule) = physics::prepare(app, stringify!($name)) else {
                    return;
                };
                app.insert_resource(*self)
                    .add_step(Step::ReadColliders, (find_actor_hulls, sync_level))
                    .add_step(Step::MoveBodies, drive)
                    .add_systems(schedule, (cast_sight_lines.in_set(BackendSystems::Sight), halt.after(DirectorSystems::All)));
            }
        }

        impl EngineCollider for Collider {
            type Part = LevelPart;

            fn linear(matrix: Mat3) -> Mat3 {
                linear(matrix)
            }

            fn is_half_space(&self) -> bool {
                self.shape().as_halfspace().is_some()
            }

            fn size(&self) -> Vec3 {
                to_world(self.shape_scaled().compute_local_aabb().extents())
            }

            fn part(&self, scale: Vec3, derived: &DerivedPart, blocks: Blocks) -> LevelPart {
                /// How many sides Avian gives a round shape that is scaled unevenly.
                const DETAIL: u32 = 10;
                let mut scaled = self.clone();
                if !scaled.scale().abs().abs_diff_eq(to_engine(scale), 1e-4) {
                    scaled.set_scale(to_engine(scale), DETAIL);
                }
                level_part(scaled.shape_scaled(), derived).blocking(blocks)
            }
        }

        fn find_actor_hulls(
            mut finder: HullFinder,
            bodies: Query<(Option<&RigidBody>, Option<&RigidBodyColliders>), Or<(With<RigidBody>, With<Collider>)>>,
            boxes: Query<&ColliderAabb>,
        ) {
            let colliders = |body| match bodies.get(body).ok()? {
                (Some(RigidBody::Static), _) => Some(Vec::new()),
                (_, own) => Some(own.into_iter().flat_map(|all| all.iter()).chain([body]).collect()),
            };
            finder.find(colliders, |collider| boxes.get(collider).ok().map(|own| [own.min, own.max].map(to_world)));
        }

        #[derive(bevy::ecs::query::QueryData)]
        struct ColliderData {
            entity: Entity,
            collider: &'static Collider,
            rotation: Option<&'static Rotation>,
            body: Option<&'static ColliderOf>,
            layers: Option<&'static CollisionLayers>,
            is_sensor: Has<Sensor>,
            is_disabled: Has<ColliderDisabled>,
        }

        /// `npc_layers` are the distinct collision layers seen on NPC bodies so far.
        fn sync_level(
            (colliders, bodies): (Query<ColliderData>, Query<(&RigidBody, Has<RigidBodyDisabled>)>),
            npcs: Query<(Option<&RigidBodyColliders>, Option<&CollisionLayers>), With<Brain>>,
            (layers, mut npc_layers): (Query<&CollisionLayers, Without<Sensor>>, Local<Vec<CollisionLayers>>),
            (plugin, config): (Res<$name>, Option<Res<PhysicsTransformConfig>>),
            mut level: LevelParts<Collider>,
        ) {
            for (colliders, own) in &npcs {
                let parts = colliders.into_iter().flat_map(|all| layers.iter_many(all.iter()));
                for &layers in parts.chain(own.filter(|_| colliders.is_none())) {
                    if !npc_layers.contains(&layers) && layers.interacts_with(CollisionLayers::ALL) {
                        npc_layers.push(layers);
                    }
                }
            }
            let walkers = if npc_layers.is_empty() { &[CollisionLayers::ALL] } else { &npc_layers[..] };
            let follows_scale = config.is_none_or(|config| config.transform_to_collider_scale);
            level.remove_orphans();
            for shape in &colliders {
                let (body, layers) = (shape.body.and_then(|of| bodies.get(of.body).ok()), shape.layers.copied().unwrap_or_default());
                let is_on = |mask: LayerMask| layers.memberships & mask != LayerMask::NONE;
                let state = ColliderState {
                    body: match body {
                        Some((RigidBody::Dynamic, _)) => BodyKind::Dynamic,
                        Some((RigidBody::Kinematic, _)) => BodyKind::Kinematic,
                        _ => BodyKind::Fixed,
                    },
                    // Avian pushes nothing out of a collider that has no body, or whose body is disabled.
                    is_ground: body.is_some_and(|(_, is_disabled)| !is_disabled)
                        && is_on(plugin.ground)
                        && walkers.iter().any(|&walker| layers.interacts_with(walker)),
                    is_on_sight_layers: is_on(plugin.sight),
                    rotation: shape.rotation.filter(|&&own| own != Rotation::PLACEHOLDER).map(|&own| own.into()),
                    // Avian never mirrors a shape.
                    scale: |own: Vec3| if follows_scale { own } else { scale_to_world(shape.collider.scale()) }.abs(),
                };
                level.update(shape.entity, (!shape.is_sensor && !shape.is_disabled).then_some(state));
            }
        }

        fn cast_sight_lines(
            (spatial, plugin): (SpatialQuery, Res<$name>),
            occluders: Occluders<Sensor>,
            mut lines: ResMut<SightLines>,
        ) {
            let filter = SpatialQueryFilter::from_mask(plugin.sight);
            for line in lines.iter_mut() {
                if let Ok((way, length)) = Direction::new_and_length(to_engine(line.to - line.from)) {
                    spatial.ray_hits_callback(to_engine(line.from), way, length, true, &filter, |hit| occluders.dim(line, hit.entity));
                }
            }
        }

        fn drive(mut npcs: Query<(Steered, &mut LinearVelocity, &mut Position)>, mut driver: Driver<RigidBodyDisabled>) {
            driver.begin();
            for (npc, mut velocity, mut position) in &mut npcs {
                if let Some(drive) = driver.drive(&npc) {
                    if drive.shift != Vec3::ZERO {
                        position.0 += to_engine(drive.shift);
                    }
                    let wanted = drive.body_velocity(to_world(velocity.0));
                    velocity.set_if_neq(LinearVelocity(to_engine(wanted)));
                }
            }
        }

        fn halt(mut bodies: Query<&mut LinearVelocity>, mut driven: ResMut<Driven>, axes: Res<Axes>) {
            driven.halt(&axes, |npc, kept| {
                if let Ok(mut velocity) = bodies.get_mut(npc) {
                    velocity.0 *= to_engine(kept);
                }
            });
        }
    };
}
pub(super) use avian_plugin;
