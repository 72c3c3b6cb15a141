//! What the 3D suite needs of Rapier.

mod character;
#[path = "solid.rs"]
mod suite;

use bevy::ecs::system::RunSystemOnce;
use bevy_ai_director::rapier::Rapier3dPlugin;
use bevy_rapier3d::prelude::*;

use crate::harness::*;

const FIXED: RigidBody = RigidBody::Fixed;
const KINEMATIC: RigidBody = RigidBody::KinematicVelocityBased;
const NO_BODY_IS_FIXED: bool = true;

fn add_physics(app: &mut App, sight: u32) {
    app.insert_resource(TimestepMode::Fixed {
        dt: 1.0 / HZ,
        substeps: 1,
    })
    .add_plugins(RapierPhysicsPlugin::<NoUserData>::default().in_fixed_schedule())
    .add_plugins(Rapier3dPlugin::default().sight(Group::from_bits_retain(sight)));
}

fn layers(memberships: u32, filters: u32) -> CollisionGroups {
    CollisionGroups::new(
        Group::from_bits_retain(memberships),
        Group::from_bits_retain(filters),
    )
}

fn no_friction() -> Friction {
    Friction {
        coefficient: 0.0,
        combine_rule: CoefficientCombineRule::Min,
    }
}

fn moving(velocity: Vec3) -> Velocity {
    Velocity::linear(velocity)
}

fn cuboid(x: f32, y: f32, z: f32) -> Collider {
    Collider::cuboid(x / 2.0, y / 2.0, z / 2.0)
}

fn capsule(radius: f32, length: f32) -> Collider {
    Collider::capsule_y(length / 2.0, radius)
}

fn shapes() -> Vec<Collider> {
    let corners = [Vec3::ZERO, Vec3::X * 3.0, Vec3::Z * 2.0].map(|at| [at, at + Vec3::Y * 2.5]);
    let wedge = Collider::convex_hull(corners.as_flattened()).unwrap();
    let apart = vec![
        (Vec3::X * 2.0, Quat::from_rotation_y(0.5), wedge.clone()),
        (
            Vec3::new(-1.0, 1.0, 2.0),
            Quat::IDENTITY,
            Collider::ball(1.0),
        ),
    ];
    let column = (0..3).flat_map(|y| [IVec3::new(1, y, 0), IVec3::new(2, y, 1)]);
    vec![
        wedge,
        Collider::compound(apart),
        Collider::voxels(Vec3::ONE, &Vec::from_iter(column)),
        Collider::round_cuboid(0.5, 2.0, 0.5, 0.8),
        Collider::cylinder(3.0, 1.5),
        capsule(1.0, 4.0),
    ]
}

fn floors() -> [Collider; 3] {
    let sheet = [[-60.0, -60.0], [200.0, -60.0], [-60.0, 200.0]].map(|[x, z]| Vec3::new(x, 0.0, z));
    [
        Collider::halfspace(Vec3::Y).unwrap(),
        Collider::heightfield(vec![0.0; 64], 8, 8, Vec3::new(100.0, 1.0, 100.0)),
        Collider::trimesh(sheet.into(), vec![[0, 1, 2]]).unwrap(),
    ]
}

/// Whether Rapier has something solid within a radius of an NPC's middle.
fn is_solid(game: &mut Game, at: Vec3, radius: f32) -> bool {
    let ask = move |context: ReadRapierContext| {
        let mut is_hit = false;
        context.single().unwrap().intersect_shape(
            at + Vec3::Y * 0.9,
            default(),
            &*Collider::cylinder(0.3, radius).raw,
            default(),
            |_| {
                is_hit = true;
                false
            },
        );
        is_hit
    };
    game.world_mut().run_system_once(ask).unwrap()
}

/// Rapier's own queries miss these shapes once they are mirrored.
fn can_be_mirrored(shape: &Collider) -> bool {
    !matches!(
        shape.as_typed_shape(),
        ColliderView::Voxels(_) | ColliderView::RoundCuboid(_)
    )
}
