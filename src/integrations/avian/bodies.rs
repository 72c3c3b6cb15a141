//! Drives NPCs' rigid bodies by setting their velocities.

/// Declares `drive` and `halt` for the Avian whose prelude is in scope.
macro_rules! bodies {
    () => {
        use crate::actor::{Figure, Pose};
        use crate::brain::{Crossing, DesiredMotion, Locomotion, Mover, Route, Travel};
        use crate::sim::Clock;
        use crate::space::{AreaCosts, Layout, Layouts};

        /// The NPCs whose bodies were driven on this run of the schedule and on the last, each with
        /// whether it flies.
        #[derive(Resource, Default)]
        struct Driven {
            now: bevy::ecs::entity::EntityHashMap<bool>,
            before: bevy::ecs::entity::EntityHashMap<bool>,
        }

        /// Marks a body whose physics is disabled while this crate moves it along an off-mesh link.
        #[derive(Component)]
        struct Traversing;

        #[derive(QueryData)]
        #[query_data(mutable)]
        struct Body {
            entity: Entity,
            mover: &'static Mover,
            pose: &'static Pose,
            figure: &'static Figure,
            motion: &'static DesiredMotion,
            locomotion: &'static Locomotion,
            route: &'static Route,
            costs: Option<&'static AreaCosts>,
            velocity: &'static mut LinearVelocity,
            position: &'static mut Position,
            is_disabled: Has<RigidBodyDisabled>,
        }

        fn drive(
            mut npcs: Query<Body>,
            mut crossings: MessageReader<Crossing>,
            (layouts, clock): (Layouts, Res<Clock>),
            mut driven: ResMut<Driven>,
            traversers: Query<(Entity, Option<&Route>), With<Traversing>>,
            mut commands: Commands,
        ) {
            for (npc, route) in &traversers {
                if !route.is_some_and(|route| route.is_traversing(&clock)) {
                    commands
                        .entity(npc)
                        .try_remove::<(Traversing, RigidBodyDisabled)>();
                }
            }
            let stopping = Vec::from_iter(crossings.read().map(|crossing| crossing.npc));
            let Driven { now, before } = &mut *driven;
            for mut npc in &mut npcs {
                // Once the NPC has stopped at a link, the game moves its body across.
                let is_ours =
                    npc.route.travel() != Travel::Crossing || stopping.contains(&npc.entity);
                before.remove(&npc.entity);
                if *npc.mover == Mover::Physics && npc.route.is_traversing(&clock) {
                    // A link may lead through a collider, which would push a simulated body back.
                    if !npc.is_disabled {
                        commands
                            .entity(npc.entity)
                            .try_insert((Traversing, RigidBodyDisabled));
                    }
                    npc.position.0 += to_avian(npc.motion.velocity * clock.dt());
                    npc.velocity.set_if_neq(LinearVelocity::ZERO);
                } else if *npc.mover == Mover::Physics && is_ours {
                    let (layout, mut wanted) =
                        (layouts.of(npc.costs), npc.motion.velocity + npc.motion.push);
                    if let Some(at) = npc.pose.at.filter(|_| layout.has_areas()) {
                        // Velocity alone cannot resist a crowd, so move a body back out of any forbidden area.
                        let hull = npc.locomotion.hull(npc.figure);
                        let back = layout.step_outside_areas(at, Vec2::ZERO, hull);
                        if back != Vec2::ZERO {
                            npc.position.0 += to_avian(layout.axes.vector(back));
                        }
                        let step = layout.axes.ground(wanted) * clock.dt();
                        let kept = layout.step_outside_areas(at.moved(back), step, hull);
                        wanted += layout.axes.vector(kept - step) / clock.dt();
                    }
                    let wanted = steer(&npc, wanted, layout);
                    npc.velocity.set_if_neq(LinearVelocity(wanted));
                    now.insert(npc.entity, npc.locomotion.flies);
                }
            }
        }

        /// Stops, once, each body that is no longer driven: the AI is paused, or its `Brain` was removed.
        fn halt(
            mut bodies: Query<&mut LinearVelocity>,
            mut driven: ResMut<Driven>,
            axes: Res<Axes>,
        ) {
            let Driven { now, before } = &mut *driven;
            for (npc, flies) in before.drain() {
                if let Ok(mut velocity) = bodies.get_mut(npc) {
                    let falling = to_world(velocity.0).project_onto_normalized(*axes.up());
                    velocity.0 = to_avian(if flies { Vec3::ZERO } else { falling });
                }
            }
            std::mem::swap(now, before);
        }
    };
}
pub(crate) use bodies;
