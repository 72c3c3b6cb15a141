//! What the 2D suite needs of Rapier.

#[path = "flat.rs"]
mod suite;

use bevy::ecs::system::RunSystemOnce;
use bevy_ai_director::rapier::Rapier2dPlugin;
use bevy_rapier2d::prelude::*;

use crate::harness::*;

const METRE: f32 = 32.0;
const FIXED: RigidBody = RigidBody::Fixed;
const KINEMATIC: RigidBody = RigidBody::KinematicVelocityBased;

/// It runs in `PostUpdate`, as Rapier does by default.
fn add_physics(app: &mut App, sight: u32) {
    let weightless = |mut config: Single<&mut RapierConfiguration>| config.gravity = Vec2::ZERO;
    app.add_plugins(RapierPhysicsPlugin::<NoUserData>::pixels_per_meter(METRE))
        .add_plugins(Rapier2dPlugin::default().sight(Group::from_bits_retain(sight)))
        .add_systems(Startup, weightless);
}

fn layers(memberships: u32, filters: u32) -> CollisionGroups {
    CollisionGroups::new(
        Group::from_bits_retain(memberships),
        Group::from_bits_retain(filters),
    )
}

fn circle(radius: f32) -> Collider {
    Collider::ball(radius)
}

fn rectangle(width: f32, height: f32) -> Collider {
    Collider::cuboid(width / 2.0, height / 2.0)
}

fn capsule(radius: f32, length: f32) -> Collider {
    Collider::capsule_y(length / 2.0, radius)
}

fn polygon(corners: Vec<Vec2>) -> Collider {
    Collider::convex_hull(&corners).unwrap()
}

fn shapes() -> Vec<Collider> {
    let bent = [[0.0, 0.0], [3.0, 0.0], [3.0, 2.0], [1.0, 3.0]].map(|at| Vec2::from(at) * METRE);
    let parts = vec![
        (
            Vec2::X * 2.0 * METRE,
            0.5,
            polygon(bent.map(|at| at / 2.0).into()),
        ),
        (Vec2::Y * 2.0 * METRE, 0.0, circle(METRE)),
    ];
    vec![
        Collider::compound(parts),
        Collider::polyline(bent.into(), None),
        Collider::trimesh(bent.into(), vec![[0, 1, 2], [0, 2, 3]]).unwrap(),
        Collider::segment(bent[0], bent[2]),
        Collider::triangle(bent[0], bent[1], bent[2]),
        Collider::voxels(
            Vec2::splat(METRE),
            &[IVec2::new(1, 0), IVec2::new(2, 0), IVec2::new(2, 1)],
        ),
        Collider::heightfield(vec![0.0, 1.0, 0.5, 2.0], Vec2::new(6.0, 1.0) * METRE),
        Collider::halfspace(Vec2::new(0.6, 0.8)).unwrap(),
        Collider::round_cuboid(METRE / 2.0, METRE, METRE),
    ]
}

fn is_solid(game: &mut Game, at: Vec2, radius: f32) -> bool {
    let ask = move |context: ReadRapierContext| {
        let mut is_hit = false;
        context
            .single()
            .unwrap()
            .intersect_shape(at, 0.0, &*circle(radius).raw, default(), |_| {
                is_hit = true;
                false
            });
        is_hit
    };
    game.world_mut().run_system_once(ask).unwrap()
}

#[test]
fn a_character_controller_is_driven_around_a_wall() {
    let (mut game, other) = suite::game();
    game.despawn(other);
    game.spawn((
        rectangle(METRE, 6.0 * METRE),
        Transform::from_xyz(5.0 * METRE, 0.0, 0.0),
    ));
    let (npc, goal) = (game.puppet(Vec3::ZERO, EAST), at(10.0, 0.0) * METRE);
    game.insert(
        npc,
        (
            Mover::Physics,
            circle(0.28 * METRE),
            KinematicCharacterController::default(),
        ),
    );
    assert_eq!(
        game.carry_out(npc, Order::move_to(goal).at(Gait::Run), 4.5),
        Some(Outcome::Done)
    );
    assert!(game.position(npc).distance(goal) < 0.25 * METRE);
}

/// Rapier's own queries miss these shapes once they are mirrored.
fn can_be_mirrored(shape: &Collider) -> bool {
    !matches!(
        shape.as_typed_shape(),
        ColliderView::Voxels(_) | ColliderView::RoundCuboid(_) | ColliderView::HeightField(_)
    )
}
