//! `lab walk` on a 3D level.

use bevy::prelude::*;
use serde_json::{Value, json};

use super::Options;
use crate::lab::commands::{drain, one_thread_app, spawn_runner};
use crate::lab::{LabError, files::read};
use crate::orders::{Duty, Failure};
use crate::prelude::*;
use crate::settings::{decode, file::FileError};
use crate::sim::Clock;
use crate::space::LevelMesh;

/// How near its goal an NPC must end, height included, in metres.
const ARRIVAL_RADIUS: f32 = 1.0;
/// Seconds after which a walk times out.
const TIMEOUT: f32 = 600.0;

/// Reads the `pf x y z x y z` lines, ignoring trailing flags and all other lines.
fn routes(file: &[u8]) -> Result<Vec<[Vec3; 2]>, FileError> {
    let mut routes = Vec::new();
    for (number, line) in (1..).zip(decode(file)?.lines()) {
        let mut words = line.split_whitespace();
        if words.next() == Some("pf") {
            let parse = |word: &str| word.parse().ok().filter(|value: &f32| value.abs() < 1e5);
            let numbers = Vec::from_iter(words.map_while(parse));
            let [x0, y0, z0, x1, y1, z1, ..] = numbers[..] else {
                let cause = "a route needs six numbers, each under 100000";
                return Err(FileError::at(number, 1, cause));
            };
            routes.push([Vec3::new(x0, y0, z0), Vec3::new(x1, y1, z1)]);
        }
    }
    if routes.is_empty() {
        let cause = "the file has no `pf` lines";
        return Err(FileError::Inconsistent(cause.to_owned()));
    }
    Ok(routes)
}

pub(crate) fn walk(options: &Options) -> Result<Value, LabError> {
    let level = read(&options.map, LevelMesh::from_obj)?;
    let no_routes = LabError::refused("an `.obj` level needs `--routes FILE`");
    let routes = read(options.routes.as_ref().ok_or(no_routes)?, routes)?;
    let routes = Vec::from_iter(routes.into_iter().step_by(options.every.get()));
    let mut app = one_thread_app(DirectorPlugin::default());
    let world = app.world_mut();
    world.spawn(level);
    let floors = &mut world.resource_mut::<Tuning>().into_inner().space.floors;
    (floors.headroom, floors.climb) = (2.0, 0.9);
    let (mut arrived, mut unreachable) = (0, 0);
    for &[start, goal] in &routes {
        let (npc, id) = spawn_runner(world, (Brain::default(), 0.6), [start, goal], TIMEOUT);
        world.run_schedule(FixedUpdate);
        while world.get::<Duty>(npc).and_then(Duty::id) == Some(id) {
            world.run_schedule(FixedUpdate);
        }
        let has_no_path = |ended: &OrderEnded| {
            ended.id == id && matches!(ended.outcome, Outcome::Failed(Failure::NoPath(_)))
        };
        unreachable += u32::from(drain(world).iter().any(has_no_path));
        let end = world.get::<Transform>(npc);
        arrived +=
            u32::from(end.is_some_and(|end| end.translation.distance(goal) <= ARRIVAL_RADIUS));
        world.despawn(npc);
    }
    Ok(
        json!({ "routes": routes.len(), "arrived": arrived, "unreachable": unreachable, "ticks": world.resource::<Clock>().tick().0 }),
    )
}
