//! The plugin for Rapier, in either dimension.

/// Declares the plugin for the Rapier crate whose prelude is in scope, beside its shapes from `physics`.
macro_rules! rapier_plugin {
    ($(#[$meta:meta])* $name:ident) => {
        use crate::brain::Brain;
        use crate::integrations::physics::{
            self, Occluders,
            level::{BodyKind, ColliderState, DerivedPart, EngineCollider, LevelParts},
            owners::HullFinder,
        };
        use crate::sim::{BackendSystems, DirectorSystems, Step, StepAppExt};
        use crate::space::{Blocks, SightLines};

        $(#[$meta])*
        #[derive(Resource, Clone, Copy, Debug)]
        pub struct $name {
            sight: Group,
            ground: Group,
        }

        impl Default for $name {
            fn default() -> Self {
                Self { sight: Group::ALL, ground: Group::ALL }
            }
        }

        impl $name {
            /// Sets the groups whose colliders block sight. The default is all groups.
            pub fn sight(self, groups: impl Into<Group>) -> Self {
                Self { sight: groups.into(), ..self }
            }

            /// Sets the groups whose colliders NPCs walk on and path around. The default is all groups.
            pub fn ground(self, groups: impl Into<Group>) -> Self {
                Self { ground: groups.into(), ..self }
            }
        }

        impl Plugin for $name {
            fn build(&self, app: &mut App) {
                let Some(schedule) = physics::prepare(app, stringify!($name)) else {
                    return;
                };
                app.insert_resource(*self)
                    .add_step(Step::ReadColliders, (find_actor_hulls, sync_level))
                    .add_step(Step::MoveBodies, (complete_bodies, drive))
                    .add_systems(schedule, (cast_sight_lines.in_set(BackendSystems::Sight), halt.after(DirectorSystems::All)))
                    .configure_sets(schedule, PhysicsSet::SyncBackend.after(halt));
            }
        }

        super::bodies::bodies!();

        impl EngineCollider for Collider {
            type Part = LevelPart;

            fn linear(matrix: Mat3) -> Mat3 {
                linear(matrix)
            }

            fn is_half_space(&self) -> bool {
                self.as_halfspace().is_some()
            }

            fn size(&self) -> Vec3 {
                to_world(self.raw.compute_local_aabb().extents())
            }

            fn part(&self, scale: Vec3, derived: &DerivedPart, blocks: Blocks) -> LevelPart {
                /// How many sides Rapier gives a round shape that is scaled unevenly.
                const DETAIL: u32 = 10;
                let mut scaled = self.clone();
                scaled.set_scale(to_engine(scale), DETAIL);
                level_part(&scaled.raw, derived).blocking(blocks)
            }
        }

        fn find_actor_hulls(mut finder: HullFinder, context: ReadRapierContext) {
            let Ok(RapierContext { colliders, rigidbody_set, .. }) = context.single() else {
                return;
            };
            let collider = |entity| colliders.colliders.get(*colliders.entity2collider().get(&entity)?);
            let of_body = |entity| match rigidbody_set.entity2body().get(&entity).and_then(|&body| rigidbody_set.bodies.get(body)) {
                Some(body) if body.is_fixed() => Some(Vec::new()),
                Some(body) => Some(body.colliders().iter().filter_map(|&own| colliders.collider_entity(own)).collect()),
                None => collider(entity).map(|_| vec![entity]),
            };
            finder.find(of_body, |entity| {
                let bounds = collider(entity)?.compute_aabb();
                Some([bounds.mins, bounds.maxs].map(to_world))
            });
        }

        #[derive(bevy::ecs::query::QueryData)]
        struct ColliderData {
            entity: Entity,
            scale: Option<&'static ColliderScale>,
            groups: Option<&'static CollisionGroups>,
            solver: Option<&'static SolverGroups>,
            link: Option<&'static RapierContextEntityLink>,
            is_sensor: Has<Sensor>,
            is_disabled: Has<ColliderDisabled>,
        }

        impl ColliderDataItem<'_, '_> {
            /// Its memberships and filters, for collisions and then for the solver.
            fn masks(&self) -> [Group; 4] {
                let (groups, solver) = (self.groups.copied().unwrap_or_default(), self.solver.copied().unwrap_or_default());
                [groups.memberships, groups.filters, solver.memberships, solver.filters]
            }
        }

        fn interact(a: [Group; 4], b: [Group; 4]) -> bool {
            (0..4).all(|index| a[index].intersects(b[index ^ 1]))
        }

        /// `npc_masks` are the distinct groups seen on NPC bodies so far.
        fn sync_level(
            (colliders, bodies): (Query<ColliderData, With<Collider>>, Query<(&RigidBody, Has<RigidBodyDisabled>)>),
            (npcs, parents, mut npc_masks): (Query<(), With<Brain>>, Query<&ChildOf>, Local<Vec<[Group; 4]>>),
            (plugin, context): (Res<$name>, Query<(Entity, &RapierContextColliders), With<DefaultRapierContext>>),
            mut level: LevelParts<Collider>,
        ) {
            let owners = |entity| [entity].into_iter().chain(parents.iter_ancestors(entity));
            for shape in colliders.iter().filter(|shape| !shape.is_sensor) {
                let masks = shape.masks();
                if !npc_masks.contains(&masks) && interact(masks, [Group::ALL; 4]) && owners(shape.entity).any(|owner| npcs.contains(owner)) {
                    npc_masks.push(masks);
                }
            }
            let walkers = if npc_masks.is_empty() { &[[Group::ALL; 4]] } else { &npc_masks[..] };
            let context = context.single().ok();
            level.remove_orphans();
            for shape in &colliders {
                let (body, masks) = (bodies.iter_many(owners(shape.entity)).next(), shape.masks());
                let placed = context.and_then(|(_, all)| all.colliders.get(*all.entity2collider().get(&shape.entity)?));
                let state = ColliderState {
                    body: match body {
                        Some((RigidBody::Dynamic, _)) => BodyKind::Dynamic,
                        Some((RigidBody::Fixed, _)) | None => BodyKind::Fixed,
                        Some(_) => BodyKind::Kinematic,
                    },
                    is_ground: masks[0].intersects(plugin.ground) && walkers.iter().any(|&walker| interact(masks, walker)),
                    is_on_sight_layers: masks[0].intersects(plugin.sight),
                    rotation: placed.map(|collider| to_quat(collider.position())),
                    scale: |own: Vec3| match shape.scale {
                        Some(&ColliderScale::Absolute(scale)) => scale_to_world(scale),
                        Some(&ColliderScale::Relative(scale)) => scale_to_world(scale) * own,
                        None => own,
                    },
                };
                let is_elsewhere = shape.link.zip(context).is_some_and(|(link, (default, _))| link.0 != default);
                let is_off = shape.is_sensor || shape.is_disabled || body.is_some_and(|(_, is_disabled)| is_disabled);
                level.update(shape.entity, (!is_off && !is_elsewhere).then_some(state));
            }
        }

        fn cast_sight_lines(
            (context, plugin): (ReadRapierContext, Res<$name>),
            (occluders, groups): (Occluders<Sensor>, Query<&CollisionGroups>),
            mut lines: ResMut<SightLines>,
        ) {
            let Ok(context) = context.single() else {
                return;
            };
            for line in lines.iter_mut().filter(|line| to_engine(line.to - line.from).try_normalize().is_some()) {
                let (from, ray) = (to_engine(line.from), to_engine(line.to - line.from));
                context.intersect_ray(from, ray, 1.0, true, default(), |collider, _| {
                    let memberships = groups.get(collider).map_or(Group::ALL, |groups| groups.memberships);
                    !memberships.intersects(plugin.sight) || occluders.dim(line, collider)
                });
            }
        }
    };
}
pub(super) use rapier_plugin;
