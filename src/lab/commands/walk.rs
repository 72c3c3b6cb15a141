//! `lab walk`: one NPC walks each published route of a level, through the whole plugin.

mod floors;

use std::{num::NonZeroUsize, path::PathBuf};

use bevy::prelude::*;
use clap::Args;
use serde_json::{Value, json};

use super::{one_thread_app, spawn_runner};
use crate::lab::{LabError, files::read};
use crate::orders::Duty;
use crate::prelude::*;
use crate::settings::{decode, file::FileError};
use crate::sim::Clock;

/// How near its goal an NPC must end, in metres.
const ARRIVAL_RADIUS: f32 = 0.25;

/// The shortest route that counts toward the ratios, in metres.
const MIN_ROUTE_LENGTH: f32 = 5.0;

/// How many routes share one app, and so one bake of the navmesh.
const BATCH: usize = 25;

#[derive(Args)]
pub(crate) struct Options {
    /// The level: a `.map`, or with the `recast` feature an `.obj`.
    map: PathBuf,
    /// The routes. An `.obj` needs them, and a `.map` has them in its name with `.scen` added.
    #[arg(long, value_name = "FILE")]
    routes: Option<PathBuf>,
    /// Take each K-th route.
    #[arg(long, value_name = "K", default_value = "1")]
    every: NonZeroUsize,
}

struct ReferenceRoute {
    start: Vec2,
    goal: Vec2,
    length: f32,
}

struct WalkResult {
    arrived: bool,
    ratio: Option<f32>,
    wall_ticks: u32,
}

/// Reads a `.scen` file: after `version`, each line ends with the level's width and height, the
/// start's column and row, the goal's, and the length.
fn routes(file: &[u8], map: &TileGrid) -> Result<Vec<ReferenceRoute>, FileError> {
    let text = decode(file)?;
    let lines = (1..).zip(text.lines().map(str::trim));
    let is_header = |line: &str| line.to_ascii_lowercase().starts_with("version");
    let lines = lines.filter(|(_, line)| !line.is_empty() && !is_header(line));
    let routes = lines.map(|(number, line)| {
        let refuse = |cause: &str| FileError::at(number, 1, cause);
        let fields: Vec<_> = line.split_whitespace().collect();
        let [_, _, .., _, _, x0, y0, x1, y1, length] = fields[..] else {
            return Err(refuse("a route has nine fields"));
        };
        let cell = |x: &str, y: &str| {
            let cell = x.parse().ok().zip(y.parse().ok()).map(IVec2::from);
            let cell = cell.filter(|cell| {
                cell.cmpge(IVec2::ZERO).all() && cell.cmplt(map.size().as_ivec2()).all()
            });
            let fault = || refuse(&format!("column {x}, row {y} is not a cell of the level"));
            cell.map(|cell| cell.as_vec2() + 0.5).ok_or_else(fault)
        };
        let length = length.parse().ok();
        let length = length.filter(|length| (0.0..1e6).contains(length));
        Ok(ReferenceRoute {
            start: cell(x0, y0)?,
            goal: cell(x1, y1)?,
            length: length.ok_or_else(|| refuse("the length is not a number from 0 to 1000000"))?,
        })
    });
    let routes: Vec<_> = routes.collect::<Result<_, _>>()?;
    if routes.is_empty() {
        return Err(FileError::Inconsistent("the file has no routes".to_owned()));
    }
    Ok(routes)
}

fn walk_one(app: &mut App, map: &TileGrid, route: &ReferenceRoute) -> WalkResult {
    let world = app.world_mut();
    let ends = [route.start, route.goal].map(|end| end.extend(0.0));
    // A generous timeout, so that only a stuck NPC reaches it and counts as not arrived.
    let (npc, id) = spawn_runner(world, (Brain::default(), 0.3), ends, route.length + 30.0);
    let (mut at, mut distance, mut wall_ticks) = (route.start, 0.0, 0);
    loop {
        world.run_schedule(FixedUpdate);
        let now = world.get::<Transform>(npc);
        let now = now.map_or(at, |now| now.translation.xy());
        distance += f64::from(at.distance(now));
        at = now;
        wall_ticks += u32::from(map.is_blocked(at.floor().as_ivec2()));
        if world.get::<Duty>(npc).and_then(Duty::id) != Some(id) {
            break;
        }
    }
    world.despawn(npc);
    WalkResult {
        arrived: at.distance(route.goal) <= ARRIVAL_RADIUS,
        ratio: (route.length >= MIN_ROUTE_LENGTH).then_some(distance as f32 / route.length),
        wall_ticks,
    }
}

pub(crate) fn walk(options: &Options) -> Result<Value, LabError> {
    let extension = options.map.extension().unwrap_or_default();
    if extension.eq_ignore_ascii_case("obj") {
        return floors::walk(options);
    }
    let map = read(&options.map, TileGrid::from_map)?;
    let scen = options.routes.clone();
    let scen = scen.unwrap_or_else(|| options.map.with_added_extension("scen"));
    let routes = read(&scen, |file| routes(file, &map))?;
    let is_free = |at: Vec2| !map.is_blocked(at.floor().as_ivec2());
    let is_on_land = |route: &&ReferenceRoute| is_free(route.start) && is_free(route.goal);
    if !routes.iter().any(|route| is_on_land(&route)) {
        let cause =
            "every route starts or ends in a wall or in water, so they are for another level";
        let fault = FileError::Inconsistent(cause.to_owned());
        return Err(LabError::File(scen, fault));
    }
    let chosen = routes.iter().step_by(options.every.get());
    let (routes, off_land): (Vec<_>, Vec<_>) = chosen.partition(is_on_land);
    let batches: Vec<_> = routes.chunks(BATCH).collect();
    let walks = super::run_with_progress(&batches, |batch| {
        let mut app = one_thread_app(DirectorPlugin::xy());
        app.world_mut().spawn(map.clone());
        let walks = Vec::from_iter(batch.iter().map(|route| walk_one(&mut app, &map, route)));
        (walks, app.world().resource::<Clock>().tick().0)
    });
    let ticks: u64 = walks.iter().map(|(_, ticks)| ticks).sum();
    let walks: Vec<_> = walks.into_iter().flat_map(|(walks, _)| walks).collect();
    let ratios = Vec::from_iter(walks.iter().filter_map(|walk| walk.ratio).map(f64::from));
    Ok(json!({
        "routes": walks.len(),
        "start_or_end_blocked": off_land.len(),
        "arrived": walks.iter().filter(|walk| walk.arrived).count(),
        "mean_ratio": ratios.iter().sum::<f64>() / ratios.len() as f64,
        "worst_ratio": ratios.iter().copied().reduce(f64::max),
        "wall_ticks": walks.iter().map(|walk| walk.wall_ticks).sum::<u32>(),
        "ticks": ticks,
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn routes_that_start_or_end_in_water_are_counted_apart() {
        let folder = tempfile::tempdir().unwrap();
        let map = folder.path().join("pond.map");
        std::fs::write(&map, "type octile\nheight 2\nwidth 4\nmap\n...W\n....\n").unwrap();
        let walk = |ends: &[&str]| {
            let lines = ends.iter().map(|ends| format!("0 pond.map 4 2 {ends} 3\n"));
            let scen = format!("version 1\n{}", String::from_iter(lines));
            std::fs::write(map.with_added_extension("scen"), scen).unwrap();
            walk(&Options {
                map: map.clone(),
                routes: None,
                every: NonZeroUsize::MIN,
            })
        };
        let result = walk(&["3 0 0 0", "0 1 3 1", "0 0 3 0"]).unwrap();
        let counts = ["routes", "arrived", "start_or_end_blocked"].map(|key| result[key].as_u64());
        assert_eq!(counts, [1, 1, 2].map(Some));
        let fault = walk(&["3 0 0 0"]).unwrap_err().to_string();
        assert!(fault.contains("another level"), "{fault}");
    }
}
