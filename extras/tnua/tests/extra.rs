//! NPCs that Tnua moves, on Avian and on Rapier.

mod setup;

use bevy::prelude::*;
use bevy_ai_director::{
    brain::RootMotion,
    prelude::*,
    space::{LevelMesh, LinkKind, NavLink},
};
use bevy_ai_director_tnua::DirectorTnuaPlugin;
use setup::{Engine, Game, Moves};

/// A game for each engine, with boxes between these corners.
fn games(boxes: &[[[f32; 3]; 2]], is_agile: bool) -> [Game; 2] {
    [Engine::Avian, Engine::Rapier].map(|engine| {
        let plugin = DirectorTnuaPlugin::new(FixedUpdate);
        let mut game = Game::new(
            engine,
            if is_agile {
                plugin.jumping(Moves::Jump).climbing(Moves::Climb)
            } else {
                plugin
            },
        );
        for [min, max] in boxes.iter().map(|corners| corners.map(Vec3::from)) {
            game.solid(&LevelMesh::cuboid(max - min), min.midpoint(max));
        }
        game
    })
}

const FLOOR: [[f32; 3]; 2] = [[-8.0, -1.0, -3.0], [0.0, 0.0, 3.0]];
const START: Vec3 = Vec3::new(-4.0, 0.0, 0.0);

fn jumper() -> Locomotion {
    let mut locomotion = Locomotion::default();
    (
        locomotion.jump_distance,
        locomotion.jump_height,
        locomotion.drop_height,
    ) = (2.5, 1.3, 3.0);
    locomotion
}

#[track_caller]
fn assert_goes_and_comes_back(mut game: Game, locomotion: Locomotion, goal: Vec3) {
    let npc = game.npc(START, locomotion);
    for goal in [goal, START] {
        game.run_to(npc, goal, 12);
        assert!(
            game.feet(npc).distance(goal) < 0.3,
            "it is at {}, and not at {goal}",
            game.feet(npc)
        );
    }
    assert!(game.app.world().get::<Transform>(npc).unwrap().forward().x < -0.7);
}

#[test]
fn it_walks_up_and_down_stairs() {
    let steps = (0..8_u8)
        .map(f32::from)
        .map(|step| [[step * 0.3, -1.0, -3.0], [8.0, 0.25 * (step + 1.0), 3.0]]);
    for game in games(&Vec::from_iter(steps.chain([FLOOR])), false) {
        assert_goes_and_comes_back(game, default(), Vec3::new(5.0, 2.0, 0.0));
    }
}

#[test]
fn it_jumps_a_gap_and_on_to_a_ledge_and_drops_from_that() {
    for (near, top) in [(2.0, 0.0), (0.0, 1.2)] {
        for game in games(&[FLOOR, [[near, -1.0, -3.0], [9.0, top, 3.0]]], true) {
            assert_goes_and_comes_back(game, jumper(), Vec3::new(6.0, top, 0.0));
        }
    }
}

#[test]
fn it_climbs_a_ladder() {
    for mut game in games(&[FLOOR, [[0.0, -1.0, -3.0], [9.0, 4.0, 3.0]]], true) {
        game.app.world_mut().spawn((
            NavLink::new(LinkKind::Ladder, Vec3::new(1.2, 4.0, 0.0)),
            Transform::from_xyz(-0.6, 0.0, 0.0),
        ));
        assert_goes_and_comes_back(game, default(), Vec3::new(5.0, 4.0, 0.0));
    }
}

#[test]
fn it_plans_no_jump_that_its_scheme_lacks() {
    for mut game in games(&[FLOOR, [[2.0, -1.0, -3.0], [9.0, 0.0, 3.0]]], false) {
        let npc = game.npc(START, jumper());
        game.run_to(npc, Vec3::X * 6.0, 6);
        assert!(game.feet(npc).distance(START) < 0.3, "{}", game.feet(npc));
    }
}

#[test]
fn it_goes_at_its_own_speed_or_its_animations_and_stops_when_the_ai_does() {
    #[derive(Resource)]
    struct Paused;
    for mut game in games(&[[[-8.0, -1.0, -3.0], [40.0, 0.0, 3.0]]], false) {
        game.app.configure_sets(
            FixedUpdate,
            DirectorSystems::All.run_if(not(resource_exists::<Paused>)),
        );
        let npc = game.npc(START, default());
        let speed = |game: &mut Game| {
            (0..32).for_each(|_| game.app.update());
            let from = game.feet(npc);
            (0..64).for_each(|_| game.app.update());
            game.feet(npc).distance(from)
        };
        game.run_to(npc, Vec3::X * 35.0, 1);
        let running = speed(&mut game);
        game.app.world_mut().entity_mut(npc).insert(RootMotion(1.0));
        let animated = speed(&mut game);
        game.app.insert_resource(Paused);
        let speeds = Vec3::new(running, animated, speed(&mut game));
        assert!(
            speeds.abs_diff_eq(Vec3::new(3.5, 1.0, 0.0), 0.4) && speeds.z < 0.01,
            "{speeds}"
        );
    }
}
