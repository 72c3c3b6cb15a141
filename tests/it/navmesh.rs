//! The navmesh on block-outs, as the level changes, and on ground that differs or moves.

mod areas;
mod baking;
mod changes;
mod decks;
mod generated;
mod jumps;
mod questions;

use bevy_ai_director::space::{LevelMesh, NoPath};

use crate::harness::*;

const DONE: Option<Outcome> = Some(Outcome::Done);
const UNREACHABLE: Option<Outcome> = Some(Outcome::Failed(Failure::NoPath(NoPath::Unreachable)));

/// What makes a position on the ground of a 2D or a 3D game.
type Place = fn(f32, f32) -> Vec3;

fn cuboid(min: [f32; 3], max: [f32; 3]) -> (LevelMesh, Transform) {
    let (min, max) = (Vec3::from(min), Vec3::from(max));
    (
        LevelMesh::cuboid(max - min),
        Transform::from_translation(min.midpoint(max)),
    )
}

/// A 3D game with a square floor around the origin, whose top is at 0.
fn on_ground(side: f32) -> Game {
    let mut game = Game::solid();
    game.spawn(cuboid(
        [-side / 2.0, -0.5, -side / 2.0],
        [side / 2.0, 0.0, side / 2.0],
    ));
    game
}

fn on(x: f32, z: f32) -> Vec3 {
    Vec3::new(x, 0.0, z)
}

/// A hut of 6 m a side around a transform, with a doorway in the middle of its wall at Z = 3.
fn hut(game: &mut Game, place: Transform, doorway: f32) {
    for (min, max) in [
        ([-3.0, -3.0], [3.0, -2.8]),
        ([-3.0, -3.0], [-2.8, 3.0]),
        ([2.8, -3.0], [3.0, 3.0]),
        ([-3.0, 2.8], [-doorway / 2.0, 3.0]),
        ([doorway / 2.0, 2.8], [3.0, 3.0]),
    ] {
        let (mesh, own) = cuboid([min[0], 0.0, min[1]], [max[0], 3.0, max[1]]);
        game.spawn((mesh, place * own));
    }
}

/// The length of the path for an NPC of the default size, if it ends where it should.
fn way(game: &Game, from: Vec3, to: Vec3) -> Option<f32> {
    let path = game.layout().path(from, to, 0.3).ok()?;
    (path.steps().last()?.end().distance(to) < 0.05)
        .then(|| path.length(from, &game.layout().axes()))
}

/// Runs an NPC to a goal, and gives how that ended and every place that it was in.
fn run_to(game: &mut Game, npc: Entity, goal: Vec3) -> (Option<Outcome>, Vec<Vec3>) {
    let (id, mut trail) = (
        game.order(npc, Order::move_to(goal).at(Gait::Run)),
        vec![game.position(npc)],
    );
    game.until(60.0, |game| {
        trail.push(game.position(npc));
        game.outcome(id).is_some()
    });
    (game.outcome(id), trail)
}

fn length(trail: &[Vec3]) -> f32 {
    trail.windows(2).map(|leg| leg[0].distance(leg[1])).sum()
}

/// Runs to a tick, saves, and checks that a load into a new game goes on as the first does.
fn assert_resumes(make: impl Fn() -> Game, step: impl Fn(&mut Game, u32), saved_at: u32) {
    let [mut first, mut second] = [make(), make()];
    (0..saved_at).for_each(|tick| step(&mut first, tick));
    // The level is the game's to bring back.
    (0..saved_at).for_each(|tick| step(&mut second, tick));
    let save = Snapshot::from_bytes(&Snapshot::take(first.world()).unwrap().to_bytes()).unwrap();
    bevy_ai_director::save::ResetRun::with_seed(99).apply(second.world_mut());
    save.rebuild_actors(second.world_mut()).unwrap();
    save.restore(second.world_mut()).unwrap();
    for tick in saved_at..saved_at + 80 {
        assert_eq!(
            first.hash(),
            second.hash(),
            "saved at {saved_at}, and now at {tick}"
        );
        step(&mut first, tick);
        step(&mut second, tick);
    }
}
