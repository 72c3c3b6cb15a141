//! Classifies a collider as part of an actor, a door or the level.

/// Declares `Owners` and `find_actor_hulls` for the Avian whose prelude is in scope.
macro_rules! owners {
    () => {
        use bevy::ecs::{entity::EntityHashSet, system::SystemParam};

        use crate::actor::Actor;
        use crate::sim::Axes;
        use crate::space::Door;

        /// The colliders that form an actor's hull, where the `Actor` is on a child of the rigid body.
        #[derive(Resource, Default)]
        struct ActorHulls(EntityHashSet);

        /// Tells an actor's own hull from a vehicle or platform that carries it: a hull is small and not underfoot.
        fn find_actor_hulls(
            (actors, parents): (Query<Entity, (With<Actor>, With<ChildOf>)>, Query<&ChildOf>),
            bodies: Query<
                (Option<&RigidBody>, Option<&RigidBodyColliders>),
                Or<(With<RigidBody>, With<Collider>)>,
            >,
            (boxes, transforms, axes): (Query<&ColliderAabb>, Query<&GlobalTransform>, Res<Axes>),
            mut hulls: ResMut<ActorHulls>,
        ) {
            /// The maximum width of a hull, in metres.
            const WIDEST: f32 = 2.5;
            /// A platform's top is less than this many metres above the transform of an actor that is on it.
            const FOOT_TOLERANCE: f32 = 0.2;
            hulls.0.clear();
            for actor in &actors {
                let mut above = [actor].into_iter().chain(parents.iter_ancestors(actor));
                let carrier = above.find_map(|entity| Some((entity, bodies.get(entity).ok()?)));
                let Some((body, (_, colliders))) =
                    carrier.filter(|(_, (kind, _))| *kind != Some(&RigidBody::Static))
                else {
                    continue;
                };
                let at = axes.point(
                    transforms
                        .get(actor)
                        .map(GlobalTransform::translation)
                        .unwrap_or_default(),
                );
                let own = || {
                    colliders
                        .into_iter()
                        .flat_map(|all| all.iter())
                        .chain([body])
                };
                let whole = own()
                    .filter_map(|collider| boxes.get(collider).ok())
                    .copied()
                    .reduce(|a, b| a.merged(b));
                let is_hull = whole.is_some_and(|whole| {
                    let [min, max] =
                        [whole.min, whole.max].map(|corner| axes.point(to_world(corner)));
                    // A flat shape that lies entirely below the actor is a platform.
                    let is_underfoot = max.height < at.height + FOOT_TOLERANCE
                        && (FOOT_TOLERANCE / 100.0..1.0).contains(&(max.height - min.height));
                    (max.ground - min.ground).max_element() < WIDEST && !is_underfoot
                });
                hulls.0.extend(own().filter(|_| is_hull));
            }
        }

        #[derive(SystemParam)]
        struct Owners<'w, 's> {
            parents: Query<'w, 's, &'static ChildOf>,
            actors: Query<'w, 's, (), With<Actor>>,
            doors: Query<'w, 's, (), With<Door>>,
            hulls: Res<'w, ActorHulls>,
        }

        impl Owners<'_, '_> {
            fn of(&self, collider: Entity) -> impl Iterator<Item = Entity> {
                [collider]
                    .into_iter()
                    .chain(self.parents.iter_ancestors(collider))
            }

            fn can_hide(&self, collider: Entity, target: Entity) -> bool {
                !self.hulls.0.contains(&collider)
                    && self
                        .of(collider)
                        .all(|owner| owner != target && !self.actors.contains(owner))
            }

            fn is_scenery(&self, collider: Entity) -> bool {
                !self.hulls.0.contains(&collider)
                    && self
                        .of(collider)
                        .all(|owner| !self.actors.contains(owner) && !self.doors.contains(owner))
            }
        }
    };
}
pub(crate) use owners;
