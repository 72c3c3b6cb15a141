//! Drives NPCs' dynamic bodies and character controllers.

/// Declares `complete_bodies`, `drive` and `halt` for the Rapier whose prelude is in scope.
macro_rules! bodies {
    () => {
        use crate::brain::Mover;
        use crate::integrations::physics::bodies::{Driven, Driver, Steered};
        use crate::sim::{Axes, Clock};

        /// The vertical velocity of a character controller, which Rapier leaves to its user.
        #[derive(Component, Default)]
        struct Falling(f32);

        type Parts = (
            Has<KinematicCharacterController>,
            Has<Falling>,
            Has<RigidBody>,
            Has<Velocity>,
        );

        /// Adds what `drive` writes to, which Rapier does not require.
        fn complete_bodies(npcs: Query<(Entity, &Mover, Parts)>, mut commands: Commands) {
            for (npc, &mover, parts) in &npcs {
                match parts {
                    _ if mover != Mover::Physics => {}
                    (true, false, ..) => _ = commands.entity(npc).try_insert(Falling::default()),
                    (false, _, true, false) => {
                        _ = commands.entity(npc).try_insert(Velocity::zero())
                    }
                    _ => {}
                }
            }
        }

        #[derive(bevy::ecs::query::QueryData)]
        #[query_data(mutable)]
        struct Body {
            transform: &'static mut Transform,
            parent: Option<&'static ChildOf>,
            velocity: Option<&'static mut Velocity>,
            controller: Option<(
                &'static mut KinematicCharacterController,
                &'static mut Falling,
            )>,
            moved: Option<&'static KinematicCharacterControllerOutput>,
        }

        fn drive(
            (mut npcs, spaces): (Query<(Steered, Body)>, Query<&GlobalTransform>),
            (config, clock): (
                Query<&RapierConfiguration, With<DefaultRapierContext>>,
                Res<Clock>,
            ),
            mut driver: Driver<RigidBodyDisabled>,
        ) {
            let (gravity, dt) = (
                config.single().map_or(0.0, |config| config.gravity.y),
                clock.dt(),
            );
            driver.begin();
            for (npc, mut body) in &mut npcs {
                let Some(drive) = driver.drive(&npc) else {
                    continue;
                };
                if drive.shift != Vec3::ZERO {
                    let space = body
                        .parent
                        .and_then(|parent| spaces.get(parent.parent()).ok());
                    body.transform.translation += space.map_or(drive.shift, |space| {
                        space.affine().inverse().transform_vector3(drive.shift)
                    });
                }
                if let Some((controller, falling)) = &mut body.controller {
                    let is_grounded = body.moved.is_some_and(|moved| moved.grounded);
                    falling.0 = match drive.falls {
                        true if is_grounded => gravity * dt,
                        true => falling.0 + gravity * dt,
                        false => 0.0,
                    };
                    // Rapier takes the translation once a step, which may be after several ticks. It adds a moving floor's.
                    let step = to_engine(drive.velocity + Vec3::Y * falling.0) * dt;
                    controller.translation =
                        Some(controller.translation.unwrap_or_default() + step);
                } else if let Some(velocity) = &mut body.velocity {
                    let linear = to_engine(drive.body_velocity(to_world(velocity.linear)));
                    if linear != velocity.linear {
                        velocity.linear = linear;
                    }
                }
            }
        }

        fn halt(mut bodies: Query<&mut Velocity>, mut driven: ResMut<Driven>, axes: Res<Axes>) {
            driven.halt(&axes, |npc, kept| {
                if let Ok(mut velocity) = bodies.get_mut(npc) {
                    velocity.linear *= to_engine(kept);
                }
            });
        }
    };
}
pub(super) use bodies;
