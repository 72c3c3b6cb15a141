//! Physics in 2D, for the engine of the parent module.

use bevy_ai_director::{brain::Impulse, space::Area};

use super::*;

const WALLS: u32 = 0b01;
const PITS: u32 = 0b10;

pub fn game() -> (Game, Entity) {
    let mut game = Game::extended(DirectorPlugin::xy().units_per_metre(METRE), |app| {
        app.add_plugins((TaskPoolPlugin::default(), TransformPlugin));
        add_physics(app, WALLS);
        app.finish();
    });
    let npc = game.puppet(Vec3::ZERO, EAST);
    game.insert(
        npc,
        (
            Mover::Physics,
            RigidBody::Dynamic,
            circle(0.28 * METRE),
            LockedAxes::ROTATION_LOCKED,
        ),
    );
    (game, npc)
}

#[test]
fn colliders_stop_sight_by_their_layers() {
    for (body, layer, is_seen) in [
        (FIXED, WALLS, false),
        (KINEMATIC, WALLS, false),
        (FIXED, PITS, true),
    ] {
        let (mut game, guard) = game();
        game.spawn((
            body,
            circle(METRE),
            layers(layer, u32::MAX),
            Transform::from_xyz(3.0 * METRE, 0.0, 0.0),
        ));
        let player = game.player(at(6.0, 0.0) * METRE);
        game.insert(player, circle(0.3 * METRE));
        game.run(3.0);
        assert_eq!(game.watches(guard, player), is_seen);
    }
}

#[test]
fn a_body_is_driven_around_each_kind_of_shape() {
    for shape in [
        rectangle(METRE, 6.0 * METRE),
        capsule(METRE, 4.0 * METRE),
        polygon(
            RegularPolygon::new(3.0 * METRE, 5)
                .vertices(0.0)
                .into_iter()
                .collect(),
        ),
    ] {
        let (mut game, npc) = game();
        game.spawn((FIXED, shape, Transform::from_xyz(5.0 * METRE, 0.0, 0.0)));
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
fn every_shape_is_where_the_engine_has_it_mirrored_or_not() {
    for (index, shape) in shapes().into_iter().enumerate() {
        for scale in [
            Vec3::ONE,
            Vec3::new(-1.0, 1.2, 1.0),
            Vec3::new(1.0, -1.0, 1.0),
        ] {
            if scale.min_element() < 0.0 && !can_be_mirrored(&shape) {
                continue;
            }
            let (mut game, npc) = game();
            game.despawn(npc);
            // Avian turns a body that is mirrored in Y right round on every step, so that one is a child.
            if scale.y < 0.0 {
                let body = game.spawn((FIXED, Transform::default()));
                game.spawn((shape.clone(), Transform::from_scale(scale), ChildOf(body)));
            } else {
                game.spawn((FIXED, shape.clone(), Transform::from_scale(scale)));
            }
            game.run(0.7);
            let mut solid = 0;
            for spot in (0..21 * 21).map(|cell| {
                at(
                    (cell % 21) as f32 / 2.0 - 4.9,
                    (cell / 21) as f32 / 2.0 - 4.9,
                ) * METRE
            }) {
                let [is_in, is_near] =
                    [0.25, 0.36].map(|radius| is_solid(&mut game, spot.xy(), radius * METRE));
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
                circle(0.28 * METRE),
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
