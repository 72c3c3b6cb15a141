//! Physics in 3D, for the engine of the parent module.

use bevy_ai_director::{
    avian::Translucent,
    brain::{Impulse, RootMotion},
    space::{Door, DoorState, LinkKind, NavLink},
};

use super::*;

const WALLS: u32 = 0b01;
const FENCES: u32 = 0b10;

pub fn game() -> Game {
    let mut game = Game::extended(DirectorPlugin::default(), |app| {
        app.add_plugins((TaskPoolPlugin::default(), TransformPlugin));
        add_physics(app, WALLS);
        app.finish();
    });
    game.spawn((
        FIXED,
        cuboid(30.0, 1.0, 30.0),
        Transform::from_xyz(0.0, -0.5, 0.0),
    ));
    game
}

fn body(game: &mut Game, feet: Vec3) -> Entity {
    let npc = game.puppet_at(feet + Vec3::Y * 0.9);
    game.insert(
        npc,
        (
            Mover::Physics,
            RigidBody::Dynamic,
            capsule(0.28, 1.24),
            LockedAxes::ROTATION_LOCKED,
            no_friction(),
            layers(WALLS, u32::MAX),
        ),
    );
    game.get_mut::<Figure>(npc).foot_offset = 0.9;
    npc
}

fn awareness_through(screen: impl Bundle) -> f32 {
    let mut game = game();
    game.spawn((
        screen,
        cuboid(4.0, 4.0, 0.2),
        Transform::from_xyz(0.0, 2.0, -4.0),
    ));
    let guard = body(&mut game, Vec3::ZERO);
    game.run(0.25);
    let player = game.player(Vec3::NEG_Z * 8.0);
    game.spawn((
        capsule(0.3, 1.2),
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
    let fence = || layers(FENCES, u32::MAX);
    for body in [FIXED, KINEMATIC] {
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
    let fixed = |size: Vec3, at: Transform| (FIXED, cuboid(1.0, 1.0, 1.0), at.with_scale(size));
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
        FIXED,
        cuboid(0.2, 3.0, 28.0),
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

fn fixed(game: &mut Game, collider: Collider, at: Transform) -> Entity {
    game.spawn((FIXED, collider, at))
}

#[test]
fn every_shape_is_where_the_engine_has_it_mirrored_or_not() {
    for (index, shape) in shapes().into_iter().enumerate() {
        for (scale, is_child) in [
            (Vec3::ONE, false),
            (Vec3::new(-1.0, 1.0, 1.5), false),
            (Vec3::new(1.0, 1.0, -1.0), true),
        ] {
            if scale.min_element() < 0.0 && !can_be_mirrored(&shape) {
                continue;
            }
            let (mut game, placed) = (game(), Transform::from_scale(scale));
            if is_child {
                let body = game.spawn((FIXED, Transform::default()));
                game.spawn((shape.clone(), placed, ChildOf(body)));
            } else {
                fixed(&mut game, shape.clone(), placed);
            }
            game.run(0.7);
            let mut solid = 0;
            for at in (0..21 * 21).map(|cell| {
                Vec3::new(
                    (cell % 21) as f32 / 2.0 - 4.9,
                    0.0,
                    (cell / 21) as f32 / 2.0 - 4.9,
                )
            }) {
                let (is_in, is_near) =
                    (is_solid(&mut game, at, 0.02), is_solid(&mut game, at, 0.4));
                solid += usize::from(is_in);
                if is_in == is_near {
                    assert_eq!(
                        game.layout().is_walkable(at, 0.15),
                        !is_in,
                        "shape {index} by {scale}, at {at}"
                    );
                }
            }
            assert!(solid > 3, "shape {index} by {scale}");
        }
    }
}

#[test]
fn a_half_space_a_height_field_and_a_mesh_that_faces_down_are_floors() {
    for floor in floors() {
        let mut game = game();
        fixed(&mut game, floor, Transform::from_xyz(100.0, 0.0, 0.0));
        fixed(
            &mut game,
            cuboid(1.0, 2.0, 4.0),
            Transform::from_xyz(100.0, 1.0, 0.0),
        );
        let npc = body(&mut game, Vec3::X * 96.0);
        assert_eq!(
            game.carry_out(npc, Order::move_to(Vec3::X * 104.0).at(Gait::Run), 6.0),
            Some(Outcome::Done)
        );
    }
}

#[test]
fn only_what_a_body_would_run_into_is_a_wall() {
    fn is_wall(parts: impl Bundle) -> bool {
        let mut game = game();
        game.spawn((
            parts,
            cuboid(2.0, 3.0, 2.0),
            Transform::from_xyz(4.0, 1.5, 0.0),
        ));
        body(&mut game, Vec3::ZERO);
        game.run(0.4);
        !game.layout().is_walkable(Vec3::X * 4.0, 0.3)
    }
    let wall = |filters: u32| (FIXED, layers(WALLS, filters));
    assert!(is_wall(FIXED) && is_wall(KINEMATIC) && is_wall(wall(WALLS)));
    assert_eq!(is_wall(()), NO_BODY_IS_FIXED);
    assert!(!is_wall((FIXED, Sensor)));
    assert!(!is_wall((FIXED, RigidBodyDisabled)));
    assert!(!is_wall(wall(0)) && !is_wall(wall(FENCES)));
}

#[test]
fn a_protagonist_on_a_child_is_not_hidden_by_its_own_body() {
    for (kind, height) in [(RigidBody::Dynamic, -0.9), (KINEMATIC, 0.0)] {
        let mut game = game();
        let guard = body(&mut game, Vec3::ZERO);
        let hull = game.spawn((
            kind,
            capsule(0.55, 0.7),
            LockedAxes::ROTATION_LOCKED,
            Transform::from_xyz(0.0, 0.9, -6.0),
        ));
        let player = game.spawn((
            Protagonist,
            Transform::from_xyz(0.0, height, 0.0),
            ChildOf(hull),
        ));
        game.get_mut::<Figure>(player).foot_offset = 0.9 + height;
        game.run(3.0);
        assert!(game.watches(guard, player), "{kind:?}");
        assert!(game.layout().is_walkable(Vec3::NEG_Z * 6.0, 0.3));
    }
}

#[test]
fn a_body_stands_still_while_the_ai_is_paused_and_once_it_has_no_brain() {
    #[derive(Resource)]
    struct Paused;
    for is_paused in [true, false] {
        let mut game = game();
        game.configure_sets(
            FixedUpdate,
            DirectorSystems::All.run_if(not(resource_exists::<Paused>)),
        );
        let npc = body(&mut game, Vec3::NEG_X * 10.0);
        game.order(npc, Order::move_to(Vec3::X * 10.0).at(Gait::Run));
        game.run(1.0);
        if is_paused {
            game.insert_resource(Paused);
        } else {
            game.world_mut().entity_mut(npc).remove::<Brain>();
        }
        let before = game.position(npc);
        game.run(3.0);
        assert!(
            before.x > -7.5 && game.position(npc).distance(before) < 0.06,
            "{}",
            game.position(npc)
        );
    }
}

#[test]
fn a_body_climbs_every_step_that_the_navmesh_does() {
    for (rise, tread, gait) in [
        (0.3, 2.0, Gait::Walk),
        (0.44, 1.0, Gait::Run),
        (0.2, 0.3, Gait::Run),
        (0.08, 1.0, Gait::Sneak),
    ] {
        let mut game = game();
        for step in (0..3_u8).map(f32::from) {
            let size = Vec3::new(10.0 - step * tread, rise * (step + 1.0), 30.0);
            fixed(
                &mut game,
                cuboid(size.x, size.y, size.z),
                Transform::from_xyz(10.0 - size.x / 2.0, size.y / 2.0, 0.0),
            );
        }
        let (npc, goal) = (
            body(&mut game, Vec3::NEG_X * 2.0),
            Vec3::new(6.0, rise * 3.0, 1.0),
        );
        let id = game.order(npc, Order::move_to(goal).at(gait));
        game.until(9.0, |game| {
            assert!(
                game.position(npc).y < goal.y + 1.2,
                "it is thrown to {}",
                game.position(npc)
            );
            game.outcome(id).is_some()
        });
        assert_eq!(
            game.outcome(id),
            Some(Outcome::Done),
            "{rise}: at {}",
            game.position(npc)
        );
    }
}

#[test]
fn a_body_rides_a_kinematic_deck_and_walks_on_it() {
    let mut game = game();
    let deck = game.spawn((
        KINEMATIC,
        cuboid(10.0, 0.4, 6.0),
        moving(Vec3::X),
        Transform::from_xyz(30.0, -0.2, 0.0),
    ));
    let npc = body(&mut game, Vec3::X * 27.0);
    game.run(4.0);
    let aboard = |game: &Game| game.position(npc) - game.position(deck);
    assert_near(aboard(&game).x, -3.0, 0.15);
    let goal = game.position(deck) + Vec3::new(3.0, 0.2, 1.0);
    assert_eq!(
        game.carry_out(npc, Order::move_to(goal), 6.0),
        Some(Outcome::Done)
    );
    assert!(
        aboard(&game).xz().distance(Vec2::new(3.0, 1.0)) < 0.3,
        "{}",
        aboard(&game)
    );
}

#[test]
fn a_body_climbs_a_ladder_and_vaults_a_wall_with_no_help_from_the_game() {
    let ladder = (
        LinkKind::Ladder,
        Vec3::new(30.0, 3.0, 10.0),
        Vec3::new(0.0, 3.0, 1.4),
    );
    let vault = (LinkKind::Vault, Vec3::new(30.0, 1.0, 0.4), Vec3::Z * 1.8);
    for (kind, size, across) in [ladder, vault] {
        let mut game = game();
        game.spawn((
            FIXED,
            cuboid(size.x, size.y, size.z),
            Transform::from_xyz(0.0, size.y / 2.0, size.z / 2.0),
        ));
        game.spawn((
            NavLink::new(kind, across),
            Transform::from_xyz(0.0, 0.0, -0.7),
        ));
        let start = Vec3::NEG_Z * 4.0;
        let npc = body(&mut game, start);
        for goal in [across + Vec3::Z * 3.0, start] {
            let outcome = game.carry_out(npc, Order::move_to(goal), 12.0);
            let feet = game.position(npc) - Vec3::Y * 0.9;
            assert_eq!(outcome, Some(Outcome::Done), "{kind:?} at {feet}");
            assert!(feet.distance(goal) < 0.3, "{kind:?} at {feet}");
            assert!(game.world().get::<RigidBodyDisabled>(npc).is_none());
        }
    }
}

#[test]
fn a_body_opens_a_door_whose_leaf_is_a_collider_and_stays_behind_a_locked_one() {
    for (state, gets_through) in [(DoorState::Closed, true), (DoorState::Locked, false)] {
        let mut game = game();
        for side in [-1.0, 1.0] {
            fixed(
                &mut game,
                cuboid(14.3, 3.0, 0.2),
                Transform::from_xyz(side * 7.85, 1.5, 0.0),
            );
        }
        let door = game.spawn(Door::new(1.4).with_state(state));
        let leaf = game.spawn((
            FIXED,
            cuboid(1.4, 2.2, 0.1),
            Transform::from_xyz(0.0, 1.1, 0.0),
            ChildOf(door),
        ));
        let npc = body(&mut game, Vec3::new(2.0, 0.0, 3.0));
        let id = game.order(npc, Order::move_to(Vec3::NEG_Z * 4.0).at(Gait::Run));
        game.until(6.0, |game| {
            if game.get::<Door>(door).state == DoorState::Open {
                game.insert(leaf, ColliderDisabled);
            }
            game.outcome(id).is_some()
        });
        assert_eq!(game.outcome(id) == Some(Outcome::Done), gets_through);
        assert_eq!(game.position(npc).z < 0.0, gets_through);
    }
}

#[test]
fn root_motion_sets_the_speed_of_a_body() {
    let mut game = game();
    let npc = body(&mut game, Vec3::ZERO);
    game.insert(npc, RootMotion(0.5));
    game.order(npc, Order::move_to(Vec3::X * 10.0).at(Gait::Run));
    game.run(4.0);
    assert_near(game.position(npc).x, 2.0, 0.15);
}
