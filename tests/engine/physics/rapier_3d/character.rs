//! NPCs that Rapier's character controller moves.

use bevy_ai_director::space::{LinkKind, NavLink};

use super::{suite::game, *};

fn character(game: &mut Game, feet: Vec3) -> Entity {
    let npc = game.puppet_at(feet + Vec3::Y * 0.92);
    let body = (RigidBody::KinematicPositionBased, capsule(0.28, 1.24));
    game.insert(
        npc,
        (
            Mover::Physics,
            body,
            KinematicCharacterController::default(),
        ),
    );
    game.get_mut::<Figure>(npc).foot_offset = 0.9;
    npc
}

#[track_caller]
fn assert_gets_to(game: &mut Game, npc: Entity, goal: Vec3) {
    let outcome = game.carry_out(npc, Order::move_to(goal).at(Gait::Run), 10.0);
    game.run(0.5);
    let feet = game.position(npc) - Vec3::Y * 0.9;
    assert_eq!(outcome, Some(Outcome::Done), "at {feet}");
    assert!(feet.distance(goal) < 0.3, "at {feet}");
}

#[test]
fn it_walks_up_and_down_stairs_with_no_autostep() {
    let mut game = game();
    for step in (0..6_u8).map(f32::from) {
        let size = Vec3::new(10.0 - step * 0.3, 0.25 * (step + 1.0), 30.0);
        game.spawn((
            cuboid(size.x, size.y, size.z),
            Transform::from_xyz(10.0 - size.x / 2.0, size.y / 2.0, 0.0),
        ));
    }
    let npc = character(&mut game, Vec3::NEG_X * 2.0);
    assert_gets_to(&mut game, npc, Vec3::new(6.0, 1.5, 1.0));
    assert_gets_to(&mut game, npc, Vec3::NEG_X * 2.0);
}

#[test]
fn it_falls_to_the_floor_and_climbs_a_ladder() {
    let mut game = game();
    game.spawn((cuboid(30.0, 3.0, 10.0), Transform::from_xyz(0.0, 1.5, 5.0)));
    game.spawn((
        NavLink::new(LinkKind::Ladder, Vec3::new(0.0, 3.0, 1.4)),
        Transform::from_xyz(0.0, 0.0, -0.7),
    ));
    let npc = character(&mut game, Vec3::new(0.0, 2.0, -4.0));
    game.run(1.0);
    assert_near(game.position(npc).y, 0.9, 0.05);
    assert_gets_to(&mut game, npc, Vec3::new(0.0, 3.0, 4.0));
    assert_gets_to(&mut game, npc, Vec3::NEG_Z * 4.0);
}

#[test]
fn it_rides_a_deck() {
    let mut game = game();
    let deck = game.spawn((
        KINEMATIC,
        cuboid(10.0, 0.4, 6.0),
        moving(Vec3::X),
        Transform::from_xyz(30.0, -0.2, 0.0),
    ));
    let npc = character(&mut game, Vec3::X * 27.0);
    game.run(4.0);
    assert_near((game.position(npc) - game.position(deck)).x, -3.0, 0.2);
}

#[test]
fn it_gets_out_of_a_floor_that_it_starts_in() {
    let mut game = game();
    let npc = character(&mut game, Vec3::NEG_Y * 0.92);
    assert_gets_to(&mut game, npc, Vec3::X * 4.0);
}
