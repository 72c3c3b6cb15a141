//! What the 3D suite needs of Avian.

#[path = "solid.rs"]
mod suite;

use avian3d::prelude::*;
use bevy::ecs::system::RunSystemOnce;
use bevy_ai_director::avian::Avian3dPlugin;

use crate::{add_meshes, harness::*};

const FIXED: RigidBody = RigidBody::Static;
const KINEMATIC: RigidBody = RigidBody::Kinematic;
const NO_BODY_IS_FIXED: bool = false;

fn add_physics(app: &mut App, sight: u32) {
    add_meshes(app);
    app.add_plugins((
        PhysicsPlugins::default(),
        Avian3dPlugin::default().sight(sight),
    ));
}

fn layers(memberships: u32, filters: u32) -> CollisionLayers {
    CollisionLayers::new(memberships, filters)
}

fn no_friction() -> Friction {
    Friction::ZERO.with_combine_rule(CoefficientCombine::Min)
}

fn moving(velocity: Vec3) -> LinearVelocity {
    LinearVelocity(velocity)
}

fn cuboid(x: f32, y: f32, z: f32) -> Collider {
    Collider::cuboid(x, y, z)
}

fn capsule(radius: f32, length: f32) -> Collider {
    Collider::capsule(radius, length)
}

fn shapes() -> Vec<Collider> {
    let corners = [Vec3::ZERO, Vec3::X * 3.0, Vec3::Z * 2.0]
        .into_iter()
        .flat_map(|at| [at, at + Vec3::Y * 2.5]);
    let wedge = Collider::convex_hull(corners.collect()).unwrap();
    let apart = vec![
        (
            Vec3::new(2.0, 1.0, 0.0),
            Quat::from_rotation_y(0.5),
            Collider::cuboid(2.0, 2.0, 1.0),
        ),
        (
            Vec3::new(-1.0, 1.0, 2.0),
            Quat::IDENTITY,
            Collider::round_cuboid(1.0, 1.0, 1.0, 0.5),
        ),
    ];
    let column = (0..3).flat_map(|y| [IVec3::new(1, y, 0), IVec3::new(2, y, 1)]);
    vec![
        wedge,
        Collider::compound(apart),
        Collider::voxels(Vec3::ONE, &Vec::from_iter(column)),
        Collider::round_cuboid(1.0, 4.0, 1.0, 0.8),
        Collider::cylinder(1.5, 6.0),
        Collider::capsule(1.0, 4.0),
    ]
}

fn floors() -> [Collider; 3] {
    let sheet = vec![
        Vec3::new(-60.0, 0.0, -60.0),
        Vec3::new(200.0, 0.0, -60.0),
        Vec3::new(-60.0, 0.0, 200.0),
    ];
    [
        Collider::half_space(Vec3::Y),
        Collider::heightfield(vec![vec![0.0; 8]; 8], Vec3::new(100.0, 1.0, 100.0)),
        Collider::trimesh(sheet, vec![[0, 1, 2]]),
    ]
}

/// Whether Avian has something solid within a radius of an NPC's middle.
fn is_solid(game: &mut Game, at: Vec3, radius: f32) -> bool {
    let ask = move |query: SpatialQuery| {
        !query
            .shape_intersections(
                &Collider::cylinder(radius, 0.6),
                at + Vec3::Y * 0.9,
                default(),
                &default(),
            )
            .is_empty()
    };
    game.world_mut().run_system_once(ask).unwrap()
}

fn can_be_mirrored(_: &Collider) -> bool {
    true
}
