//! Avian in 3D.

use avian3d::prelude::*;
use bevy_ai_director::{
    avian::{Avian3dPlugin, Translucent},
    brain::Impulse,
};

use crate::harness::*;

const WALLS: u32 = 0b01;
const FENCES: u32 = 0b10;

fn game() -> Game {
    let mut game = Game::extended(DirectorPlugin::default(), |app| {
        app.add_plugins((
            TaskPoolPlugin::default(),
            TransformPlugin,
            PhysicsPlugins::default(),
            Avian3dPlugin::default().sight(WALLS),
        ));
        app.finish();
    });
    game.spawn((
        RigidBody::Static,
        Collider::cuboid(30.0, 1.0, 30.0),
        Transform::from_xyz(0.0, -0.5, 0.0),
    ));
    game
}

fn body(game: &mut Game, feet: Vec3) -> Entity {
    let npc = game.puppet_at(feet + Vec3::Y * 0.9);
    let friction = Friction::ZERO.with_combine_rule(CoefficientCombine::Min);
    game.insert(
        npc,
        (
            Mover::Physics,
            RigidBody::Dynamic,
            Collider::capsule(0.28, 1.24),
            LockedAxes::ROTATION_LOCKED,
            friction,
        ),
    );
    game.get_mut::<Figure>(npc).foot_offset = 0.9;
    npc
}

fn awareness_through(screen: impl Bundle) -> f32 {
    let mut game = game();
    game.spawn((
        screen,
        Collider::cuboid(4.0, 4.0, 0.2),
        Transform::from_xyz(0.0, 2.0, -4.0),
    ));
    let guard = body(&mut game, Vec3::ZERO);
    game.run(0.25);
    let player = game.player(Vec3::NEG_Z * 8.0);
    game.spawn((
        Collider::capsule(0.3, 1.2),
        Transform::from_xyz(0.0, 0.9, 0.0),
        ChildOf(player),
    ));
    game.run(0.5);
    game.get::<Awareness>(guard).highest()
}

#[test]
fn colliders_stop_sight_by_their_layers_and_never_hide_their_owner() {
    let clear = awareness_through(Sensor);
    assert!(clear > 0.2, "{clear}");
    let fence = || CollisionLayers::new(FENCES, LayerMask::ALL);
    for body in [RigidBody::Static, RigidBody::Kinematic] {
        assert_eq!(awareness_through(body), 0.0);
        assert_near(awareness_through((body, fence())), clear, 0.01);
        assert_near(
            awareness_through((body, Translucent(0.5))),
            clear / 2.0,
            0.01,
        );
    }
    assert_near(
        awareness_through((Sensor, Translucent(0.25))),
        clear / 4.0,
        0.01,
    );
}

#[test]
fn a_body_is_driven_around_a_scaled_wall_and_up_a_ramp() {
    let mut game = game();
    let fixed = |size: Vec3, at: Transform| {
        (
            RigidBody::Static,
            Collider::cuboid(1.0, 1.0, 1.0),
            at.with_scale(size),
        )
    };
    game.spawn(fixed(
        Vec3::new(0.4, 3.0, 8.0),
        Transform::from_xyz(-4.0, 1.5, 0.0),
    ));
    game.spawn(fixed(
        Vec3::new(8.25, 0.1, 3.0),
        Transform::from_xyz(4.0, 0.96, 0.0).with_rotation(Quat::from_rotation_z(0.245)),
    ));
    game.spawn(fixed(
        Vec3::new(4.0, 0.2, 6.0),
        Transform::from_xyz(10.0, 1.9, 0.0),
    ));
    let (npc, goal) = (
        body(&mut game, Vec3::NEG_X * 8.0),
        Vec3::new(10.0, 2.0, 2.0),
    );
    assert_eq!(
        game.carry_out(npc, Order::move_to(goal).at(Gait::Run), 10.0),
        Some(Outcome::Done)
    );
    assert!(
        game.position(npc).distance(goal + Vec3::Y * 0.9) < 0.3,
        "{}",
        game.position(npc)
    );
    assert!(game.get::<Transform>(npc).forward().x > 0.3);
}

#[test]
fn knock_back_throws_a_body_as_far_as_a_wall() {
    let mut game = game();
    let wall = game.spawn((
        RigidBody::Static,
        Collider::cuboid(0.2, 3.0, 28.0),
        Transform::from_xyz(3.0, 1.5, 0.0),
    ));
    let npc = body(&mut game, Vec3::ZERO);
    game.run(0.2);
    game.send(Impulse::new(npc, Vec3::X * 20.0));
    game.run(2.0);
    assert_near(game.position(npc).x, 2.62, 0.05);
    assert!(!game.layout().can_see(Vec3::ZERO, Vec3::X * 6.0, 1.0));
    game.insert(wall, ColliderDisabled);
    game.run(0.1);
    assert!(game.layout().can_see(Vec3::ZERO, Vec3::X * 6.0, 1.0));
}
