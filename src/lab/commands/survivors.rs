//! `lab survivors`: a horde under the preset, round players who stand or run, and how closely it keeps to its curve.

use std::{path::PathBuf, time::Instant};

use bevy::prelude::*;
use clap::{Args, value_parser};
use serde_json::{Value, json};

use super::{drain, one_thread_app, wanderer::Wanderer};
use crate::lab::{
    LabError,
    files::read,
    limits::{Seconds, seconds},
};
use crate::prelude::*;
use crate::sandbox::WalkableArea;
use crate::sim::{RunSeed, Tick};
use crate::spawning::{Composition, Horde};
use crate::tuning::Preset;

const HZ: f32 = 64.0;

/// Each player's screen, in metres.
const SCREEN: Vec2 = Vec2::new(32.0, 18.0);

/// How fast a player runs on open ground, in metres per second. It is twice the horde's speed.
const RUN_SPEED: f32 = 4.8;

/// The players kill enemies within this many metres, up to this share of the horde each second.
const KILL_RANGE: f32 = 6.0;
const KILL_RATE: f32 = 0.05;

/// Seconds that the horde has to reach the start of its curve.
const WARM_UP: f32 = 1.0;

#[derive(Args)]
pub(crate) struct Options {
    /// The `.map` levels. With none it is open ground.
    maps: Vec<PathBuf>,
    /// Where the curve ends. It starts at a tenth of that.
    #[arg(long, default_value_t = 5000, value_parser = value_parser!(u32).range(10..=10_000))]
    npcs: u32,
    /// How long each run is, in simulated seconds.
    #[arg(long, default_value = "60", value_parser = seconds)]
    seconds: Seconds,
    /// How many seeds.
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u32).range(1..=100_000))]
    seeds: u32,
    /// The sizes of team.
    #[arg(long, value_delimiter = ',', default_value = "1,4", value_parser = value_parser!(u32).range(1..=8))]
    players: Vec<u32>,
}

#[derive(Default)]
struct Tally {
    /// The living as a share of the curve, on each tick.
    shares: Vec<f32>,
    /// The spawns in each quarter round the nearest player: east, north, west and south.
    sides: [u32; 4],
    on_screen: u32,
    touches: usize,
    seconds: f64,
}

fn play(
    level: Option<&(TileGrid, WalkableArea)>,
    (players, runs): (u32, bool),
    seed: u64,
    options: &Options,
) -> Tally {
    let horde = Horde::new(
        Composition::of("swarmer"),
        [(0.0, options.npcs / 10), (options.seconds.0, options.npcs)],
    );
    let mut app = one_thread_app(DirectorPlugin::xy().seed(seed));
    app.insert_resource(Tuning::default().with_preset(Preset::Survivors))
        .insert_resource(SpawnPlan::default().with_horde(horde.clone()));
    let (world, mut random) = (
        app.world_mut(),
        RunSeed::new(seed).stream(default(), "survivors", Tick(0)),
    );
    let entities = Vec::from_iter((0..players).map(|index| {
        let at = Transform::from_xyz(index as f32 * 2.0, 0.0, 0.0);
        world
            .spawn((Protagonist, PlayerView::Around(SCREEN), at))
            .id()
    }));
    let mut walkers = Vec::from_iter(entities.iter().map(|&player| Wanderer::new(player)));
    if let Some((map, ground)) = level {
        world.spawn(map.clone());
        let near = ground
            .flood_fill(ground.random_spot(&mut random))
            .step_by(5);
        for (walker, cell) in walkers.iter_mut().zip(near) {
            walker.teleport(cell);
            walker.step(world, ground, &mut random);
        }
    }
    let (mut tally, mut kills, mut heading) = (Tally::default(), 0.0, random.direction());
    let mut npcs = world.query_filtered::<(&StableId, Entity, &Transform), With<Brain>>();
    for tick in 1..=(options.seconds.0 * HZ) as u32 {
        heading = Vec2::from_angle(0.1 / HZ).rotate(heading);
        for (walker, &player) in walkers.iter_mut().zip(&entities).filter(|_| runs) {
            match (level, world.get_mut::<Transform>(player)) {
                (None, Some(mut at)) => at.translation += heading.extend(0.0) * RUN_SPEED / HZ,
                _ => level
                    .into_iter()
                    .for_each(|(_, ground)| walker.step(world, ground, &mut random)),
            }
        }
        let team = Vec::from_iter(
            entities
                .iter()
                .filter_map(|&player| Some(world.get::<Transform>(player)?.translation.xy())),
        );
        let offsets = |at: &Transform| {
            Vec::from_iter(team.iter().map(|&player| at.translation.xy() - player))
        };
        let is_on_screen = |at: &Transform| {
            offsets(at)
                .iter()
                .any(|offset| offset.abs().cmplt(SCREEN / 2.0).all())
        };
        let wanted = horde.count_at(tick as f32 / HZ);
        kills += wanted * KILL_RATE / HZ;
        if tick % 8 == 0 {
            let is_near = |at: &Transform| {
                team.iter()
                    .any(|player| player.distance(at.translation.xy()) < KILL_RANGE)
            };
            let mut near = Vec::from_iter(
                npcs.iter(world)
                    .filter(|(.., at)| is_near(at))
                    .map(|(&id, npc, _)| (id, npc)),
            );
            near.sort_unstable();
            near.into_iter()
                .take(kills as usize)
                .for_each(|(_, npc)| _ = world.despawn(npc));
            kills = kills.fract();
        }
        let began = Instant::now();
        world.run_schedule(FixedUpdate);
        tally.seconds += began.elapsed().as_secs_f64();
        for request in drain::<SpawnRequest>(world) {
            let offset = offsets(&request.transform)
                .into_iter()
                .min_by_key(|offset| offset.length().to_bits());
            let quarter = offset.unwrap_or_default().to_angle() / std::f32::consts::FRAC_PI_2;
            tally.sides[quarter.round().rem_euclid(4.0) as usize] += 1;
            tally.on_screen += u32::from(is_on_screen(&request.transform));
            if let Some(npc) = world.resource::<NpcTypes>().bundle_for(&request) {
                world.spawn(npc);
            }
        }
        for Reclaim { npc } in drain::<Reclaim>(world) {
            tally.on_screen += u32::from(world.get(npc).is_some_and(is_on_screen));
            world.despawn(npc);
        }
        tally.touches += drain::<Strike>(world).len();
        if tick as f32 > WARM_UP * HZ {
            tally.shares.push(npcs.iter(world).len() as f32 / wanted);
        }
        _ = world.run_system_cached(bevy::ecs::message::message_update_system);
    }
    tally
}

pub(crate) fn survivors(options: &Options) -> Result<Value, LabError> {
    let levels = options.maps.iter().map(|path| {
        read(path, |file| {
            let map = TileGrid::from_map(file)?;
            let ground = WalkableArea::largest(&map)?;
            Ok((
                path.file_stem().unwrap_or_default().to_string_lossy(),
                Some((map, ground)),
            ))
        })
    });
    let mut levels: Vec<_> = levels.collect::<Result<_, _>>()?;
    if levels.is_empty() {
        levels.push(("open ground".into(), None));
    }
    let (seeds, mut rows) = (Vec::from_iter(0..u64::from(options.seeds)), Vec::new());
    for (name, level) in &levels {
        for team @ (players, runs) in options
            .players
            .iter()
            .flat_map(|&players| [(players, false), (players, true)])
        {
            let all =
                super::run_with_progress(&seeds, |&seed| play(level.as_ref(), team, seed, options));
            let shares = || all.iter().flat_map(|run| run.shares.iter().copied());
            let sides = [0, 1, 2, 3]
                .map(|side| f64::from(all.iter().map(|run| run.sides[side]).sum::<u32>()));
            let seconds = f64::from(options.seconds.0) * all.len() as f64;
            rows.push(json!({
                "level": name, "players": players, "runs": runs,
                "least_of_curve": shares().reduce(f32::min), "most_of_curve": shares().reduce(f32::max),
                "sides": sides.map(|spawns| spawns / sides.iter().sum::<f64>()),
                "on_screen": all.iter().map(|run| run.on_screen).sum::<u32>(),
                "touches_per_second": all.iter().map(|run| run.touches).sum::<usize>() as f64 / seconds,
                "tick_ms": all.iter().map(|run| run.seconds).sum::<f64>() * 1000.0 / seconds / f64::from(HZ),
            }));
        }
    }
    Ok(json!({ "results": rows }))
}
