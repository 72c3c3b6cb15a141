//! Avian in 2D, at 32 units per metre.

use avian2d::prelude::*;
use bevy_ai_director::avian::Avian2dPlugin;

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
