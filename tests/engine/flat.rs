//! Avian in 2D, at 32 units per metre.

use avian2d::prelude::*;
use bevy::ecs::system::RunSystemOnce;
use bevy_ai_director::{avian::Avian2dPlugin, brain::Impulse, space::Area};

use crate::harness::*;

const METRE: f32 = 32.0;
const WALLS: u32 = 0b01;
const PITS: u32 = 0b10;

fn game() -> (Game, Entity) {
    let mut game = Game::extended(DirectorPlugin::xy().units_per_metre(METRE), |app| {
        let physics = PhysicsPlugins::default().with_length_unit(METRE);
        app.add_plugins((
            TaskPoolPlugin::default(),
            TransformPlugin,
            physics,
            Avian2dPlugin::default().sight(WALLS),
        ))
        .insert_resource(Gravity::ZERO);
        app.finish();
    });
    let npc = game.puppet(Vec3::ZERO, EAST);
    game.insert(
        npc,
        (
            Mover::Physics,
            RigidBody::Dynamic,
            Collider::circle(0.28 * METRE),
            LockedAxes::ROTATION_LOCKED,
        ),
    );
    (game, npc)
}

#[test]
fn colliders_stop_sight_by_their_layers() {
    for (body, layer, is_seen) in [
        (RigidBody::Static, WALLS, false),
        (RigidBody::Kinematic, WALLS, false),
        (RigidBody::Static, PITS, true),
    ] {
        let (mut game, guard) = game();
        game.spawn((
            body,
            Collider::circle(METRE),
            CollisionLayers::new(layer, LayerMask::ALL),
            Transform::from_xyz(3.0 * METRE, 0.0, 0.0),
        ));
        let player = game.player(at(6.0, 0.0) * METRE);
        game.insert(player, Collider::circle(0.3 * METRE));
        game.run(3.0);
        assert_eq!(game.watches(guard, player), is_seen);
    }
}

#[test]
fn a_body_is_driven_around_each_kind_of_shape() {
    for shape in [
        Collider::rectangle(METRE, 6.0 * METRE),
        Collider::capsule(METRE, 4.0 * METRE),
        Collider::regular_polygon(3.0 * METRE, 5),
    ] {
        let (mut game, npc) = game();
        game.spawn((
            RigidBody::Static,
            shape,
            Transform::from_xyz(5.0 * METRE, 0.0, 0.0),
        ));
        let goal = at(10.0, 0.0) * METRE;
        assert_eq!(
            game.carry_out(npc, Order::move_to(goal).at(Gait::Run), 4.5),
            Some(Outcome::Done),
            "at {}",
            game.position(npc) / METRE
        );
        assert!(game.position(npc).distance(goal) < 0.25 * METRE);
    }
}

#[test]
fn every_shape_is_where_avian_has_it_mirrored_or_not() {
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
    let shapes = [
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
    ];
    for (index, shape) in shapes.into_iter().enumerate() {
        for scale in [
            Vec3::ONE,
            Vec3::new(-1.0, 1.2, 1.0),
            Vec3::new(1.0, -1.0, 1.0),
        ] {
            let (mut game, npc) = game();
            game.despawn(npc);
            // Avian turns a body that is mirrored in Y right round on every step, so that one is a child.
            if scale.y < 0.0 {
                let body = game.spawn((RigidBody::Static, Transform::default()));
                game.spawn((shape.clone(), Transform::from_scale(scale), ChildOf(body)));
            } else {
                game.spawn((
                    RigidBody::Static,
                    shape.clone(),
                    Transform::from_scale(scale),
                ));
            }
            game.run(0.7);
            let mut solid = 0;
            for spot in (0..21 * 21).map(|cell| {
                at(
                    (cell % 21) as f32 / 2.0 - 4.9,
                    (cell / 21) as f32 / 2.0 - 4.9,
                ) * METRE
            }) {
                let [is_in, is_near] = [0.25, 0.36].map(|radius| {
                    let ask = move |query: SpatialQuery| {
                        !query
                            .shape_intersections(
                                &Collider::circle(radius * METRE),
                                spot.xy(),
                                0.0,
                                &default(),
                            )
                            .is_empty()
                    };
                    game.world_mut().run_system_once(ask).unwrap()
                });
                solid += usize::from(is_in);
                if is_in == is_near {
                    assert_eq!(
                        game.layout().is_walkable(spot, 0.3),
                        !is_in,
                        "shape {index} by {scale}, at {spot}"
                    );
                }
            }
            assert!(solid > 3, "shape {index} by {scale}");
        }
    }
}

#[test]
fn bodies_that_shove_each_other_keep_out_of_a_forbidden_area() {
    let (mut game, first) = game();
    game.spawn((
        Area::rectangle("water", 4.0 * METRE, 40.0 * METRE),
        Transform::from_xyz(3.0 * METRE, 0.0, 0.0),
    ));
    let mut all = vec![first];
    all.extend((1..20_u8).map(|index| {
        let npc = game.puppet(
            at(f32::from(index / 4) * -0.6, f32::from(index % 4) * 0.6) * METRE,
            EAST,
        );
        game.insert(
            npc,
            (
                Mover::Physics,
                RigidBody::Dynamic,
                Collider::circle(0.28 * METRE),
                LockedAxes::ROTATION_LOCKED,
            ),
        );
        npc
    }));
    game.tick();
    all.iter()
        .for_each(|&npc| game.send(Impulse::new(npc, Vec3::X * 10.0 * METRE)));
    let mut furthest = 0.0_f32;
    game.until(2.0, |game| {
        furthest = all
            .iter()
            .map(|&npc| game.position(npc).x / METRE)
            .fold(furthest, f32::max);
        false
    });
    assert!((0.6..1.0).contains(&furthest), "{furthest}");
}
