//! Giving each collider that is part of the level its shape, as Avian has it.

use bevy::prelude::*;

/// Marks a collider whose part of the level the plugin made, and may take back.
#[derive(Component, Clone, Copy)]
pub(crate) struct Derived {
    /// From the collider's scaled shape to its entity's own space. Avian never mirrors a shape.
    pub to_local: Mat3,
    /// How far a half-space was made to reach, in the game's units.
    pub reach: f32,
    pub units_per_metre: f32,
}

/// How far a half-space must reach from a position to lie under everything, with room to spare.
pub(crate) fn reach(
    from: Vec3,
    everything: impl Iterator<Item = Vec3>,
    units_per_metre: f32,
) -> f32 {
    /// In metres.
    const SPARE: f32 = 256.0;
    const FURTHEST: f32 = 16_384.0;
    let furthest = everything
        .map(|at| (at - from).abs().max_element())
        .fold(1.0, f32::max);
    ((furthest / units_per_metre + SPARE + 1.0).min(FURTHEST) as u32).next_power_of_two() as f32
        * units_per_metre
}

/// Declares `survey` for the Avian whose prelude is in scope.
macro_rules! level {
    ($plugin:ident) => {
        use bevy::ecs::query::QueryData;

        use super::level::{Derived, reach};
        use crate::brain::Brain;
        use crate::space::Blocks;

        #[derive(QueryData)]
        struct Surveyed {
            entity: Entity,
            collider: Ref<'static, Collider>,
            transform: Ref<'static, Transform>,
            rotation: Option<Ref<'static, Rotation>>,
            body: Option<&'static ColliderOf>,
            layers: Option<&'static CollisionLayers>,
            is_sensor: Has<Sensor>,
            is_disabled: Has<ColliderDisabled>,
            is_translucent: Has<Translucent>,
            derived: Option<&'static Derived>,
            part: Option<&'static Part>,
        }

        #[derive(SystemParam)]
        struct Surveyor<'w, 's> {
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
            /// The layers of every NPC's body so far.
            walkers: Local<'s, Vec<CollisionLayers>>,
        }

        impl Surveyor<'_, '_> {
            fn note_walkers(&mut self) {
                for (colliders, own) in &self.npcs {
                    let parts = colliders
                        .into_iter()
                        .flat_map(|all| self.layers.iter_many(all.iter()));
                    for &layers in parts.chain(own.filter(|_| colliders.is_none())) {
                        if !self.walkers.contains(&layers)
                            && layers.interacts_with(CollisionLayers::ALL)
                        {
                            self.walkers.push(layers);
                        }
                    }
                }
            }

            /// What a collider stops, if it is part of the level.
            fn blocks(&self, item: &SurveyedItem) -> Option<Blocks> {
                /// A kinematic body that is narrower than this many metres is a door's leaf or a missile.
                const NARROWEST: f32 = 0.999;
                if item.is_sensor || item.is_disabled {
                    return None;
                }
                let body = item.body.and_then(|of| self.bodies.get(of.body).ok());
                let is_wide = || {
                    let size =
                        position(item.collider.shape_scaled().compute_local_aabb().extents());
                    self.axes.ground(size).min_element() >= NARROWEST
                };
                let is_fixture = body
                    .is_none_or(|(kind, _)| kind.is_static() || (kind.is_kinematic() && is_wide()));
                if !is_fixture || !self.owners.is_scenery(item.entity) {
                    return None;
                }
                let layers = item.layers.copied().unwrap_or_default();
                let is_on = |mask: LayerMask| layers.memberships & mask != LayerMask::NONE;
                let stops_walkers = match self.walkers.is_empty() {
                    true => layers.interacts_with(CollisionLayers::ALL),
                    false => self
                        .walkers
                        .iter()
                        .any(|&walker| layers.interacts_with(walker)),
                };
                // Avian pushes nothing out of a collider that has no body, or whose body is disabled.
                let is_solid = stops_walkers && body.is_some_and(|(_, is_disabled)| !is_disabled);
                match (
                    is_solid && is_on(self.plugin.ground),
                    !item.is_translucent && is_on(self.plugin.sight),
                ) {
                    (true, true) => Some(Blocks::MovementAndSight),
                    (true, false) => Some(Blocks::Movement),
                    (false, true) => Some(Blocks::Sight),
                    (false, false) => None,
                }
            }

            /// How a collider's part is to be made now, and the scale that Avian gives its shape.
            fn placing(&self, item: &SurveyedItem) -> (Derived, Vec3) {
                let global = self.helper.placement(item.entity).unwrap_or_default();
                let matrix = linear(global.affine().matrix3.into());
                let (scale, rotation, _) = Mat4::from_mat3(matrix).to_scale_rotation_translation();
                let mut scales = self.transforms.iter_many(self.owners.of(item.entity));
                let is_mirrored = scales.any(|own| vector(own.scale).min_element() < 0.0);
                let avians = item
                    .rotation
                    .as_deref()
                    .filter(|&&own| is_mirrored && own != Rotation::PLACEHOLDER);
                let is_endless = item.collider.shape().as_halfspace().is_some();
                let everything = self
                    .things
                    .iter()
                    .take_while(|_| is_endless)
                    .map(GlobalTransform::translation);
                let derived = Derived {
                    to_local: matrix.inverse() * Mat3::from_quat(avians.map_or(rotation, turn)),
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

        fn survey(
            colliders: Query<Surveyed>,
            bare: Query<Entity, (With<Derived>, Without<Collider>)>,
            mut surveyor: Surveyor,
            mut commands: Commands,
        ) {
            /// How many sides Avian gives a round shape that is scaled unevenly.
            const DETAIL: u32 = 10;
            for entity in &bare {
                commands.entity(entity).try_remove::<(Part, Derived)>();
            }
            surveyor.note_walkers();
            // A part that the game gave stands.
            for item in colliders
                .iter()
                .filter(|item| item.part.is_none() || item.derived.is_some())
            {
                let Some(blocks) = surveyor.blocks(&item) else {
                    if item.derived.is_some() {
                        commands.entity(item.entity).try_remove::<(Part, Derived)>();
                    }
                    continue;
                };
                let old = item.derived.filter(|_| {
                    item.part.is_some_and(|part| part.blocks == blocks)
                        && !item.collider.is_changed()
                });
                let has_turned = item.transform.is_changed()
                    || item.rotation.as_ref().is_some_and(Ref::is_changed);
                if old.is_some() && !has_turned && item.collider.shape().as_halfspace().is_none() {
                    continue;
                }
                let (derived, scale) = surveyor.placing(&item);
                let is_the_same = |old: &Derived| {
                    old.reach >= derived.reach
                        && (old.to_local.inverse() * derived.to_local)
                            .abs_diff_eq(Mat3::IDENTITY, 1e-3)
                };
                if old.is_some_and(is_the_same) || !derived.to_local.is_finite() {
                    continue;
                }
                // Avian itself scales a new collider only after this tick.
                let mut scaled = Collider::clone(&item.collider);
                let follows = surveyor
                    .config
                    .as_ref()
                    .is_none_or(|config| config.transform_to_collider_scale);
                if follows && !scaled.scale().abs().abs_diff_eq(vector(scale), 1e-4) {
                    scaled.set_scale(vector(scale), DETAIL);
                }
                commands.entity(item.entity).try_insert((
                    part(scaled.shape_scaled(), &derived).blocking(blocks),
                    derived,
                ));
            }
        }
    };
}
pub(crate) use level;
