//! `lab fairness`: spawns around wandering players, through the whole plugin, and checks each spawn.

use std::{collections::BTreeMap, path::PathBuf};

use bevy::prelude::*;
use clap::{Args, value_parser};
use serde::Serialize;
use serde_json::{Value, json};

use super::{drain, one_thread_app, validator::SpawnValidator, wanderer::Wanderer};
use crate::actor::Split;
use crate::lab::{LabError, files::read};
use crate::prelude::*;
use crate::sandbox::WalkableArea;
use crate::sim::{RunSeed, Tick};
use crate::spawning::{SpawnRequest, Telegraph, TelegraphCancelled};

const HZ: u64 = 64;

/// The fairness limits. They are not read from the tuning, so that the check is independent.
const LEAST_DISTANCE: f32 = 15.0;
const TELEGRAPH_TICKS: u64 = HZ * 3 / 2;

/// The population cap, set low so that it is often reached.
const CAP: u32 = 14;

/// A spawn plan with rhythm spawns and, at the same time, waves in each shape that needs no spawn points.
const PLAN: &[u8] = br#"(
    textures: [(mix: {"grunt": 6, "runner": 3, "sniper": 1, "tank": 1})],
    cues: [
        (when: Every(seconds: 3), action: Wave(budget: 10, mix: {"grunt": 1}, shape: Ring, overrides_lull: true)),
        (when: Every(seconds: 4), action: Wave(budget: 8, mix: {"runner": 1}, shape: Pincer, overrides_lull: true)),
        (when: Every(seconds: 5), action: Wave(budget: 14, mix: {"grunt": 4, "tank": 1}, shape: Column, overrides_lull: true)),
        (when: Every(seconds: 7), action: Wave(budget: 10, mix: {"grunt": 3, "sniper": 1}, shape: OneSide)),
    ],
)"#;

#[derive(Args)]
pub(crate) struct Options {
    /// The `.map` levels.
    #[arg(required = true)]
    maps: Vec<PathBuf>,
    /// How many spawns to check, shared equally among the levels and one to four players.
    #[arg(long, default_value_t = 100_000, value_parser = value_parser!(u32).range(1..))]
    spawns: u32,
    /// The seed.
    #[arg(long, default_value_t = RunSeed::default().get())]
    seed: u64,
}

#[derive(Serialize, Default)]
struct Tally {
    level: String,
    players: usize,
    spawns: u32,
    too_near: u32,
    in_sight: u32,
    unreachable: u32,
    unannounced: u32,
    /// Telegraphs that were cancelled when the spawner checked their positions again.
    cancelled: usize,
    most_alive: usize,
}

fn play(
    map: &TileGrid,
    ground: &WalkableArea,
    plan: &SpawnPlan,
    (quota, seed): (u32, u64),
    mut tally: Tally,
) -> Tally {
    let validator = SpawnValidator::new(map);
    let mut random = RunSeed::new(seed).stream(default(), &tally.level, Tick(tally.players as u64));
    let mut app = one_thread_app(DirectorPlugin::xy().seed(seed));
    let world = app.insert_resource(plan.clone()).world_mut();
    world.spawn(map.clone());
    world.resource_mut::<Tuning>().spawning.cap = CAP;
    // The validator counts any unblocked line as sight, so the players must see all round.
    let player = (Protagonist, PlayerView::AllRound);
    let wanderer = |_| Wanderer::new(world.spawn(player).id());
    let mut players: Vec<_> = (0..tally.players).map(wanderer).collect();
    let (mut announced, mut alive) = (BTreeMap::new(), Vec::<(Entity, Vec3, u64)>::new());
    // Limit the ticks, so that the run ends even on a level with no fair spawn position.
    for tick in 0..(u64::from(quota) + 60) * HZ * 2 {
        if tick % (20 * HZ) == 0 {
            let near = Vec::from_iter(
                ground
                    .flood_fill(ground.random_spot(&mut random))
                    .take(1500),
            );
            for player in &mut players {
                player.teleport(random.pick(&near).copied().unwrap_or_default());
            }
        }
        for player in &mut players {
            player.step(world, ground, &mut random);
        }
        for (npc, at, _) in alive.extract_if(.., |(.., dies)| *dies <= tick) {
            world.despawn(npc);
            if random.chance(0.1) {
                world.write_message(Split::new("runner", 3, at, default()));
            }
        }
        world.run_schedule(FixedUpdate);
        for telegraph in drain::<Telegraph>(world) {
            announced.insert(telegraph.ticket, (tick, telegraph.position));
        }
        for cancelled in drain::<TelegraphCancelled>(world) {
            tally.cancelled += usize::from(announced.remove(&cancelled.ticket).is_some());
        }
        for request in drain::<SpawnRequest>(world) {
            let at = request.transform.translation;
            if let Some(npc) = world.resource::<NpcTypes>().bundle_for(&request) {
                let dies = tick + random.between(16.0, 128.0) as u64;
                alive.push((world.spawn(npc).id(), at, dies));
            }
            if request.source.is_telegraphed() {
                let spot = |at: Vec2| at.as_dvec2().to_array();
                let positions = || players.iter().map(|player| player.at);
                let any = |test: &dyn Fn(Vec2) -> bool| u32::from(positions().any(test));
                tally.spawns += 1;
                tally.too_near += any(&|player| player.distance(at.xy()) < LEAST_DISTANCE);
                tally.in_sight += any(&|player| validator.sees(spot(player), spot(at.xy())));
                tally.unreachable +=
                    any(&|player| !validator.connects(spot(player), spot(at.xy())));
                let warning = announced.remove(&request.ticket);
                let is_in_time = |(then, there)| there == at && tick - then >= TELEGRAPH_TICKS;
                tally.unannounced += u32::from(!warning.is_some_and(is_in_time));
            }
        }
        tally.most_alive = tally.most_alive.max(alive.len());
        _ = world.run_system_cached(bevy::ecs::message::message_update_system);
        if tally.spawns >= quota {
            break;
        }
    }
    tally
}

pub(crate) fn fairness(options: &Options) -> Result<Value, LabError> {
    let plan = SpawnPlan::from_ron(PLAN)
        .map_err(|fault| LabError::File("the built-in plan".into(), fault))?;
    let levels = options.maps.iter().map(|path| {
        read(path, |file| {
            let map = TileGrid::from_map(file)?;
            let ground = WalkableArea::largest(&map)?;
            let name = path.file_stem().unwrap_or_default().to_string_lossy();
            Ok((name, map, ground))
        })
    });
    let levels: Vec<_> = levels.collect::<Result<_, _>>()?;
    let jobs: Vec<_> = levels
        .iter()
        .flat_map(|level| (1..=4).map(move |players| (level, players)))
        .collect();
    let quota = options.spawns.div_ceil(jobs.len() as u32);
    let rows = super::run_with_progress(&jobs, |&((name, map, ground), players)| {
        let tally = Tally {
            level: name.to_string(),
            players,
            ..default()
        };
        play(map, ground, &plan, (quota, options.seed), tally)
    });
    Ok(json!({
        "spawns": rows.iter().map(|row| row.spawns).sum::<u32>(),
        "unfair": rows.iter().map(|row| row.too_near + row.in_sight + row.unreachable + row.unannounced).sum::<u32>(),
        "cap": CAP,
        "most_alive": rows.iter().map(|row| row.most_alive).max(),
        "results": rows,
    }))
}
