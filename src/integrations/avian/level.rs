//! Keeps a `LevelMesh` or an `Obstacle` in step with each collider that is part of the level.

use bevy::prelude::*;

/// Marks a collider whose `LevelMesh` or `Obstacle` the plugin made, and may remove.
#[derive(Component, Clone, Copy)]
pub(crate) struct DerivedPart {
    /// From the collider's scaled shape to its entity's own space. Avian never mirrors a shape.
    pub to_local: Mat3,
    /// The extent of the finite shape that stands in for a half-space, in the game's units.
    pub reach: f32,
    pub units_per_metre: f32,
}

/// The extent around `from` that a half-space's stand-in needs to lie under `everything`, with a margin.
pub(crate) fn reach(
    from: Vec3,
    everything: impl Iterator<Item = Vec3>,
    units_per_metre: f32,
) -> f32 {
    /// In metres.
    const MARGIN: f32 = 256.0;
    const FURTHEST: f32 = 16_384.0;
    let furthest = everything
        .map(|at| (at - from).abs().max_element())
        .fold(1.0, f32::max);
    ((furthest / units_per_metre + MARGIN + 1.0).min(FURTHEST) as u32).next_power_of_two() as f32
        * units_per_metre
}

/// Declares `sync_level` for the Avian whose prelude is in scope.
macro_rules! level {
    ($plugin:ident) => {
        use bevy::ecs::query::QueryData;

        use super::level::{DerivedPart, reach};
        use crate::brain::Brain;
        use crate::space::Blocks;

        #[derive(QueryData)]
        struct ColliderData {
            entity: Entity,
            collider: Ref<'static, Collider>,
            transform: Ref<'static, Transform>,
            rotation: Option<Ref<'static, Rotation>>,
            body: Option<&'static ColliderOf>,
            layers: Option<&'static CollisionLayers>,
            is_sensor: Has<Sensor>,
            is_disabled: Has<ColliderDisabled>,
            is_translucent: Has<Translucent>,
            derived: Option<&'static DerivedPart>,
            part: Option<&'static LevelPart>,
        }

        #[derive(SystemParam)]
        struct LevelColliders<'w, 's> {
            plugin: Res<'w, $plugin>,
            axes: Res<'w, Axes>,
            config: Option<Res<'w, avian::physics_transform::PhysicsTransformConfig>>,
            owners: Owners<'w, 's>,
            bodies: Query<'w, 's, (&'static RigidBody, Has<RigidBodyDisabled>)>,
            npcs: Query<
                'w,
                's,
                (
                    Option<&'static RigidBodyColliders>,
                    Option<&'static CollisionLayers>,
                ),
                With<Brain>,
            >,
            layers: Query<'w, 's, &'static CollisionLayers, Without<Sensor>>,
            things: Query<'w, 's, &'static GlobalTransform, Or<(With<Collider>, With<Actor>)>>,
            transforms: Query<'w, 's, &'static Transform>,
            helper: crate::sim::Hierarchy<'w, 's>,
            /// The distinct collision layers seen on NPC bodies so far.
            npc_layers: Local<'s, Vec<CollisionLayers>>,
        }

        impl LevelColliders<'_, '_> {
            fn collect_npc_layers(&mut self) {
                for (colliders, own) in &self.npcs {
                    let parts = colliders
                        .into_iter()
                        .flat_map(|all| self.layers.iter_many(all.iter()));
                    for &layers in parts.chain(own.filter(|_| colliders.is_none())) {
                        if !self.npc_layers.contains(&layers)
                            && layers.interacts_with(CollisionLayers::ALL)
                        {
                            self.npc_layers.push(layers);
                        }
                    }
                }
            }

            /// What a collider blocks, or `None` if it is not part of the level.
            fn blocks(&self, shape: &ColliderDataItem) -> Option<Blocks> {
                /// A kinematic body narrower than this many metres is assumed to be a door leaf or a projectile.
                const NARROWEST: f32 = 0.999;
                if shape.is_sensor || shape.is_disabled {
                    return None;
                }
                let body = shape.body.and_then(|of| self.bodies.get(of.body).ok());
                let is_wide = || {
                    let size =
                        to_world(shape.collider.shape_scaled().compute_local_aabb().extents());
                    self.axes.ground(size).min_element() >= NARROWEST
                };
                let is_fixture = body
                    .is_none_or(|(kind, _)| kind.is_static() || (kind.is_kinematic() && is_wide()));
                if !is_fixture || !self.owners.is_scenery(shape.entity) {
                    return None;
                }
                let layers = shape.layers.copied().unwrap_or_default();
                let is_on = |mask: LayerMask| layers.memberships & mask != LayerMask::NONE;
                let stops_walkers = match self.npc_layers.is_empty() {
                    true => layers.interacts_with(CollisionLayers::ALL),
                    false => self
                        .npc_layers
                        .iter()
                        .any(|&walker| layers.interacts_with(walker)),
                };
                // Avian pushes nothing out of a collider that has no body, or whose body is disabled.
                let is_solid = stops_walkers && body.is_some_and(|(_, is_disabled)| !is_disabled);
                match (
                    is_solid && is_on(self.plugin.ground),
                    !shape.is_translucent && is_on(self.plugin.sight),
                ) {
                    (true, true) => Some(Blocks::MovementAndSight),
                    (true, false) => Some(Blocks::Movement),
                    (false, true) => Some(Blocks::Sight),
                    (false, false) => None,
                }
            }

            /// The up-to-date `DerivedPart` for a collider, and the scale that Avian gives its shape.
            fn placement(&self, shape: &ColliderDataItem) -> (DerivedPart, Vec3) {
                let global = self.helper.placement(shape.entity).unwrap_or_default();
                let matrix = linear(global.affine().matrix3.into());
                let (scale, rotation, _) = Mat4::from_mat3(matrix).to_scale_rotation_translation();
                let mut scales = self.transforms.iter_many(self.owners.of(shape.entity));
                let is_mirrored = scales.any(|own| to_avian(own.scale).min_element() < 0.0);
                let avian_rotation = shape
                    .rotation
                    .as_deref()
                    .filter(|&&own| is_mirrored && own != Rotation::PLACEHOLDER);
                let is_half_space = shape.collider.shape().as_halfspace().is_some();
                let everything = self
                    .things
                    .iter()
                    .take_while(|_| is_half_space)
                    .map(GlobalTransform::translation);
                let derived = DerivedPart {
                    to_local: matrix.inverse()
                        * Mat3::from_quat(avian_rotation.map_or(rotation, to_quat)),
                    reach: reach(
                        global.translation(),
                        everything,
                        self.axes.units_per_metre(),
                    ),
                    units_per_metre: self.axes.units_per_metre(),
                };
                (derived, scale.abs())
            }
        }

        fn sync_level(
            colliders: Query<ColliderData>,
            removed: Query<Entity, (With<DerivedPart>, Without<Collider>)>,
            mut level: LevelColliders,
            mut commands: Commands,
        ) {
            /// How many sides Avian gives a round shape that is scaled unevenly.
            const DETAIL: u32 = 10;
            for entity in &removed {
                commands
                    .entity(entity)
                    .try_remove::<(LevelPart, DerivedPart)>();
            }
            level.collect_npc_layers();
            // A part that the game added itself is left alone.
            for shape in colliders
                .iter()
                .filter(|shape| shape.part.is_none() || shape.derived.is_some())
            {
                let Some(blocks) = level.blocks(&shape) else {
                    if shape.derived.is_some() {
                        commands
                            .entity(shape.entity)
                            .try_remove::<(LevelPart, DerivedPart)>();
                    }
                    continue;
                };
                let old = shape.derived.filter(|_| {
                    shape.part.is_some_and(|part| part.blocks == blocks)
                        && !shape.collider.is_changed()
                });
                let has_turned = shape.transform.is_changed()
                    || shape.rotation.as_ref().is_some_and(Ref::is_changed);
                if old.is_some() && !has_turned && shape.collider.shape().as_halfspace().is_none() {
                    continue;
                }
                let (derived, scale) = level.placement(&shape);
                let is_the_same = |old: &DerivedPart| {
                    old.reach >= derived.reach
                        && (old.to_local.inverse() * derived.to_local)
                            .abs_diff_eq(Mat3::IDENTITY, 1e-3)
                };
                if old.is_some_and(is_the_same) || !derived.to_local.is_finite() {
                    continue;
                }
                // Avian itself scales a new collider only after this tick.
                let mut scaled = Collider::clone(&shape.collider);
                let follows = level
                    .config
                    .as_ref()
                    .is_none_or(|config| config.transform_to_collider_scale);
                if follows && !scaled.scale().abs().abs_diff_eq(to_avian(scale), 1e-4) {
                    scaled.set_scale(to_avian(scale), DETAIL);
                }
                commands.entity(shape.entity).try_insert((
                    level_part(scaled.shape_scaled(), &derived).blocking(blocks),
                    derived,
                ));
            }
        }
    };
}
pub(crate) use level;
