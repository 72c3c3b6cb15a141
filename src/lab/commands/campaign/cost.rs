//! Times the tick of a level that holds few wanderers, and of the same level with a hundred times as many.

use std::time::Instant;

use bevy::prelude::*;
use serde_json::{Value, json};

use super::Case;
use crate::sandbox::{BotKind, Headless, Start};
use crate::spawning::{SpawnPlan, SpawnSource, Spawner, Wanderers};

const TOTALS: [u32; 2] = [500, 50_000];

/// The most that may be real.
const MOST_REAL: u32 = 300;

/// Seconds of each run: first to fill the band, and then timed.
const WARM_UP: f32 = 4.0;
const TIMED: f32 = 16.0;

/// A rushing team that cannot be hurt, on a level with nothing but wanderers.
fn start(case: &Case, seed: u64, (count, most): (u32, u32)) -> Headless {
    let mut scenario = case.on_seed(seed);
    let wanderers = scenario.spawns.wanderers.take().unwrap_or_default();
    let wanderers = Some(Wanderers {
        count: Some(count),
        most,
        catch_up: 0.0,
        ..wanderers
    });
    scenario.spawns = SpawnPlan {
        wanderers,
        ..default()
    };
    (scenario.god_mode, scenario.tuning.spawning.cap) = (true, MOST_REAL * 2);
    let mut run = Headless::new(
        Start::new(scenario, seed).played_by(BotKind::Rusher),
        default(),
    );
    run.run_for(WARM_UP);
    run
}

/// The larger population is timed twice: with up to 300 real, and with only as many as the smaller one has real on
/// each tick. The runs take turns, so that the machine's speed affects them alike.
pub(super) fn compare(case: &Case, seeds: &[u64]) -> Value {
    let (mut seconds, mut real, mut ticks) = ([0.0; 3], [0; 3], 0);
    for &seed in seeds {
        let plans = [
            (TOTALS[0], MOST_REAL),
            (TOTALS[1], 0),
            (TOTALS[1], MOST_REAL),
        ];
        let mut runs = plans.map(|plan| start(case, seed, plan));
        let standing = |run: &Headless| {
            run.world()
                .resource::<Spawner>()
                .standing(SpawnSource::Wanderer)
        };
        let tick = runs[0].clock().dt();
        for _ in 0..(TIMED / tick) as u32 {
            let few = standing(&runs[0]) as u32;
            let mut plan = runs[1].world().resource::<SpawnPlan>().clone();
            plan.wanderers
                .iter_mut()
                .for_each(|wanderers| wanderers.most = few);
            runs[1]
                .world_mut()
                .resource_mut::<SpawnPlan>()
                .set_if_neq(plan);
            for (index, run) in runs.iter_mut().enumerate() {
                let began = Instant::now();
                run.run_for(tick);
                seconds[index] += began.elapsed().as_secs_f64();
                real[index] += standing(run);
            }
            ticks += 1;
        }
    }
    let [few, many, full] = seconds.map(|seconds| seconds * 1000.0 / f64::from(ticks));
    let real = real.map(|real| real as f64 / f64::from(ticks));
    json!({
        "level": case.name, "players": case.scenario.players,
        "real_of_500": real[0], "tick_ms_500": few,
        "real_of_50000": real[1], "tick_ms_50000": many, "ratio": many / few,
        "real_unlimited": real[2], "tick_ms_unlimited": full, "ratio_unlimited": full / few,
    })
}
