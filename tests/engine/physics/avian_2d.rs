//! What the 2D suite needs of Avian.

#[path = "flat.rs"]
mod suite;

use avian2d::prelude::*;
use bevy::ecs::system::RunSystemOnce;
use bevy_ai_director::avian::Avian2dPlugin;

use crate::harness::*;

const METRE: f32 = 32.0;
const FIXED: RigidBody = RigidBody::Static;
const KINEMATIC: RigidBody = RigidBody::Kinematic;

fn add_physics(app: &mut App, sight: u32) {
    app.add_plugins((
        PhysicsPlugins::default().with_length_unit(METRE),
        Avian2dPlugin::default().sight(sight),
    ))
    .insert_resource(Gravity::ZERO);
}

fn layers(memberships: u32, filters: u32) -> CollisionLayers {
    CollisionLayers::new(memberships, filters)
}

fn circle(radius: f32) -> Collider {
    Collider::circle(radius)
}

fn rectangle(width: f32, height: f32) -> Collider {
    Collider::rectangle(width, height)
}

fn capsule(radius: f32, length: f32) -> Collider {
    Collider::capsule(radius, length)
}

fn polygon(corners: Vec<Vec2>) -> Collider {
    Collider::convex_hull(corners).unwrap()
}

fn shapes() -> Vec<Collider> {
    let scaled =
        |points: &[[f32; 2]]| Vec::from_iter(points.iter().map(|&at| Vec2::from(at) * METRE));
    let bent = scaled(&[[0.0, 0.0], [3.0, 0.0], [3.0, 2.0], [1.0, 3.0]]);
    let parts = vec![
        (
            Vec2::X * 2.0 * METRE,
            0.5,
            Collider::rectangle(2.0 * METRE, METRE),
        ),
        (Vec2::Y * 2.0 * METRE, 0.0, Collider::circle(METRE)),
    ];
    vec![
        Collider::compound(parts),
        Collider::polyline(bent.clone(), None),
        Collider::trimesh(bent.clone(), vec![[0, 1, 2], [0, 2, 3]]),
        Collider::segment(bent[0], bent[2]),
        Collider::triangle(bent[0], bent[1], bent[2]),
        Collider::voxels(
            Vec2::splat(METRE),
            &[IVec2::new(1, 0), IVec2::new(2, 0), IVec2::new(2, 1)],
        ),
        Collider::heightfield(vec![0.0, 1.0, 0.5, 2.0], Vec2::new(6.0, 1.0) * METRE),
        Collider::half_space(Vec2::new(0.6, 0.8)),
        Collider::round_rectangle(METRE, 2.0 * METRE, METRE),
    ]
}

fn is_solid(game: &mut Game, at: Vec2, radius: f32) -> bool {
    let ask = move |query: SpatialQuery| {
        !query
            .shape_intersections(&circle(radius), at, 0.0, &default())
            .is_empty()
    };
    game.world_mut().run_system_once(ask).unwrap()
}

fn can_be_mirrored(_: &Collider) -> bool {
    true
}
