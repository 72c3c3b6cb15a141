//! `lab walk` on a 3D level.

use bevy::prelude::*;
use serde_json::{Value, json};

use super::Options;
use crate::lab::{LabError, files::read, play::use_one_thread};
use crate::orders::{Duty, Failure};
use crate::prelude::*;
use crate::settings::{decode, file::FileError};
use crate::sim::Clock;
use crate::space::LevelMesh;

/// How near its goal an NPC must end, height included, in metres.
const ARRIVED: f32 = 1.0;
/// Seconds after which a walk counts as lost.
const LONGEST: f32 = 600.0;

/// Reads the lines `pf x y z x y z`, which may go on with flags. Other lines name other things.
fn routes(file: &[u8]) -> Result<Vec<[Vec3; 2]>, FileError> {
    let mut routes = Vec::new();
    for (number, line) in (1..).zip(decode(file)?.lines()) {
        let mut words = line.split_whitespace();
        if words.next() == Some("pf") {
            let numbers: Vec<f32> = words
                .map_while(|word| word.parse().ok().filter(|it: &f32| it.abs() < 1e5))
                .collect();
            let [x0, y0, z0, x1, y1, z1, ..] = numbers[..] else {
                return Err(FileError::at(
                    number,
                    1,
                    "a route needs six numbers, each under 100000",
                ));
            };
            routes.push([Vec3::new(x0, y0, z0), Vec3::new(x1, y1, z1)]);
        }
    }
    if routes.is_empty() {
        return Err(FileError::Inconsistent(
            "the file has no `pf` lines".to_owned(),
        ));
    }
    Ok(routes)
}

pub(crate) fn walk(options: &Options) -> Result<Value, LabError> {
    let level = read(&options.map, LevelMesh::from_obj)?;
    let file = options.routes.as_ref().ok_or(LabError::Refused(
        "an `.obj` level needs `--routes FILE`".to_owned(),
    ))?;
    let routes: Vec<_> = read(file, routes)?
        .into_iter()
        .step_by(options.every.get())
        .collect();
    let mut app = App::new();
    app.add_plugins(DirectorPlugin::default());
    use_one_thread(&mut app);
    let world = app.world_mut();
    world.spawn(level);
    let floors = &mut world.resource_mut::<Tuning>().into_inner().space.floors;
    (floors.headroom, floors.climb) = (2.0, 0.9);
    let (mut arrived, mut unreachable) = (0, 0);
    for &[start, goal] in &routes {
        let npc = world
            .spawn((
                Brain::default(),
                Figure::with_radius(0.6),
                Transform::from_translation(start),
            ))
            .id();
        let id = world
            .resource_mut::<Orders>()
            .issue(npc, Order::move_to(goal).at(Gait::Run).lasting(LONGEST));
        world.run_schedule(FixedUpdate);
        while world.get::<Duty>(npc).and_then(Duty::id) == Some(id) {
            world.run_schedule(FixedUpdate);
        }
        let has_no_path = |it: OrderEnded| {
            it.id == id && matches!(it.outcome, Outcome::Failed(Failure::NoPath(_)))
        };
        unreachable += u32::from(
            world
                .resource_mut::<Messages<OrderEnded>>()
                .drain()
                .any(has_no_path),
        );
        arrived += u32::from(
            world
                .get::<Transform>(npc)
                .is_some_and(|it| it.translation.distance(goal) <= ARRIVED),
        );
        world.despawn(npc);
    }
    Ok(
        json!({ "routes": routes.len(), "arrived": arrived, "unreachable": unreachable, "ticks": world.resource::<Clock>().tick().0 }),
    )
}
