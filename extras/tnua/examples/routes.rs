//! Walks the routes of a 3D level under Tnua on each engine, and under Rapier's own character controller:
//! `cargo run --example routes -- LEVEL.obj ROUTES.txt`. Sizes and the test for arrival are those of `lab walk`.

#[path = "../tests/setup/mod.rs"]
mod setup;

use std::{error::Error, process::ExitCode};

use bevy::prelude::*;
use bevy_ai_director::{brain::Fallback, prelude::*, space::LevelMesh};
use bevy_ai_director_tnua::DirectorTnuaPlugin;
use bevy_rapier3d::prelude::{Collider, KinematicCharacterController};
use setup::{Body, Engine, Game, Moves};

const RADIUS: f32 = 0.6;
const HEADROOM: f32 = 2.0;
const HIGHEST_STEP: f32 = 0.9;

fn tnua(game: &mut Game, feet: Vec3) -> Entity {
    game.body = Body {
        radius: RADIUS,
        length: 0.0,
        middle: HEADROOM - RADIUS,
    };
    game.npc(feet, default())
}

fn character_controller(game: &mut Game, feet: Vec3) -> Entity {
    game.body.middle = HEADROOM / 2.0 - 0.05;
    let (mut figure, radius) = (Figure::with_radius(RADIUS), RADIUS - 0.02);
    figure.foot_offset = game.body.middle;
    let body = (
        Mover::Physics,
        Collider::capsule_y(figure.foot_offset - radius, radius),
        KinematicCharacterController::default(),
    );
    // The file's starts are only roughly on the floor.
    let start = Transform::from_translation(feet + Vec3::Y * (figure.foot_offset + 0.3));
    game.app
        .world_mut()
        .spawn((Brain::new(Fallback::KeepOrder), figure, body, start))
        .id()
}

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let [level, routes] = [1, 2].map(|place| {
        std::env::args()
            .nth(place)
            .ok_or("give a level and its routes")
    });
    let (level, routes) = (
        LevelMesh::from_obj(&std::fs::read(level?)?)?,
        std::fs::read_to_string(routes?)?,
    );
    let routes = routes
        .lines()
        .filter_map(|line| line.strip_prefix("pf"))
        .map(|line| {
            let numbers: Vec<f32> = line
                .split_whitespace()
                .map_while(|word| word.parse().ok())
                .collect();
            numbers
                .first_chunk::<6>()
                .map(|ends| [0, 3].map(|first| Vec3::from_slice(&ends[first..])))
        });
    let routes = routes
        .collect::<Option<Vec<_>>>()
        .ok_or("a route needs six numbers")?;
    let mut has_failed = routes.is_empty();
    for (name, engine, spawn) in [
        (
            "Tnua on Avian",
            Engine::Avian,
            tnua as fn(&mut Game, Vec3) -> Entity,
        ),
        ("Tnua on Rapier", Engine::Rapier, tnua),
        (
            "Rapier's character controller",
            Engine::Rapier,
            character_controller,
        ),
    ] {
        let mut game = Game::new(
            engine,
            DirectorTnuaPlugin::new(FixedUpdate)
                .jumping(Moves::Jump)
                .climbing(Moves::Climb),
        );
        game.solid(&level, Vec3::ZERO);
        let floors = &mut game
            .app
            .world_mut()
            .resource_mut::<Tuning>()
            .into_inner()
            .space
            .floors;
        (floors.headroom, floors.climb) = (HEADROOM, HIGHEST_STEP);
        let arrives = |&&[start, goal]: &&[Vec3; 2]| {
            let npc = spawn(&mut game, start);
            game.run_to(npc, goal, 600);
            let end = game.feet(npc);
            game.app.world_mut().despawn(npc);
            if end.distance(goal) > 1.0 {
                println!("from {start} to {goal}, it ended at {end}");
            }
            end.distance(goal) <= 1.0
        };
        let arrived = routes.iter().filter(arrives).count();
        println!("{name}: {arrived} of {} arrived", routes.len());
        has_failed |= arrived < routes.len();
    }
    Ok(ExitCode::from(u8::from(has_failed)))
}
