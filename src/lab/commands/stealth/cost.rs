//! Times the tick of 200 guards round a walking player, with no lamps and with 200.

use std::time::Instant;

use bevy::prelude::*;
use serde_json::json;

use super::Verdict;
use crate::lab::commands::{one_thread_app, wanderer::Wanderer};
use crate::perception::{Daylight, Illumination};
use crate::prelude::*;
use crate::sandbox::{Scenario, WalkableArea, cell_centre};
use crate::sim::{RunSeed, Tick};
use crate::space::Lamp;

const COUNT: usize = 200;

/// Guards and lamps are on so many cells nearest to the player.
const CELLS: usize = 4000;

const WARM_UP: u32 = 128;
const TICKS: u32 = 1280;

/// The lamps are too faint to change what anyone sees, but are traced as any are. So both runs play the same game,
/// and differ only in the work of lighting it. They take turns, so that the machine's speed affects them alike.
pub(super) fn check(runs: &[(Scenario, u64)]) -> Verdict {
    let mut seconds = [0.0; 2];
    for (scenario, seed) in runs {
        let ground = WalkableArea::around(&scenario.ground, scenario.start);
        let cells = Vec::from_iter(
            ground
                .flood_fill(scenario.start)
                .take(CELLS)
                .map(cell_centre),
        );
        let mut games = [0, COUNT].map(|lamps| {
            let mut random = RunSeed::new(*seed).stream(default(), "cost", Tick(0));
            let mut app = one_thread_app(DirectorPlugin::xy().seed(*seed));
            let world = app.insert_resource(Daylight::Dark).world_mut();
            world.spawn(scenario.ground.clone());
            let mut spot = || {
                Transform::from_translation(
                    random.pick(&cells).unwrap_or(&scenario.start).extend(0.0),
                )
            };
            let guard = world
                .resource::<NpcTypes>()
                .get("guard")
                .cloned()
                .unwrap_or_default();
            for _ in 0..COUNT {
                world.spawn((guard.components(), spot()));
            }
            let mut walker =
                Wanderer::new(world.spawn((Protagonist, Illumination::default())).id());
            walker.teleport(scenario.start.as_ivec2());
            for _ in 0..lamps {
                world.spawn((
                    Lamp {
                        brightness: 1e-9,
                        ..default()
                    },
                    spot(),
                ));
            }
            (
                app,
                walker,
                RunSeed::new(*seed).stream(default(), "walk", Tick(0)),
            )
        });
        for tick in 0..WARM_UP + TICKS {
            for ((app, walker, random), seconds) in games.iter_mut().zip(&mut seconds) {
                let world = app.world_mut();
                walker.step(world, &ground, random);
                let began = Instant::now();
                world.run_schedule(FixedUpdate);
                *seconds += if tick < WARM_UP {
                    0.0
                } else {
                    began.elapsed().as_secs_f64()
                };
                _ = world.run_system_cached(bevy::ecs::message::message_update_system);
            }
        }
    }
    let [plain, lit] =
        seconds.map(|seconds| seconds * 1000.0 / f64::from(TICKS) / runs.len() as f64);
    (
        json!({ "tick_ms": plain, "tick_ms_with_lamps": lit, "ratio": lit / plain }),
        lit <= plain * 1.5,
    )
}
