//! What a save of 10,000 NPCs costs: `cargo bench --bench save`.
//!
//! They are guards in squads of 10 under bases of 10 squads, and have chased a player among pillars
//! for 5 s. Each time is the least of eight.

use std::time::Instant;

use bevy::{prelude::*, time::TimeUpdateStrategy};
use bevy_ai_director::{knowledge::Tip, perception::Subject, prelude::*};

const SIDE: i32 = 100;

fn chase() -> App {
    let mut app = App::new();
    app.add_plugins((MinimalPlugins, DirectorPlugin::xy().seed(1)))
        .insert_resource(TimeUpdateStrategy::FixedTimesteps(1));
    let world = app.world_mut();
    let mut grid = TileGrid::new(256, 256);
    for pillar in 0..32 * 32 {
        grid.block(IVec2::new(pillar % 32, pillar / 32) * 8 + 1);
    }
    world.spawn(grid);
    let there = Vec3::new(240.5, 240.5, 0.0);
    let player = world.spawn((Protagonist, Transform::from_translation(there)));
    let player = player.id();
    let player = Subject::Actor(*world.get(player).expect("a protagonist has an id"));
    let guard = world.resource::<NpcTypes>().get("guard").cloned();
    let guard = guard.expect("the shipped types have a guard");
    for row in 0..SIDE {
        let base = world.spawn(Director::default()).id();
        for first in (0..SIDE).step_by(10) {
            let squad = world.spawn((Commander::default(), SquadOf(base))).id();
            for column in first..first + 10 {
                let at = IVec2::new(column, row).as_vec2() * 2.0 + 0.5;
                let at = Transform::from_translation(at.extend(0.0));
                world.spawn((guard.components(), MemberOf(squad), at));
            }
        }
    }
    let mut squads = world.query_filtered::<Entity, With<Commander>>();
    let squads = Vec::from_iter(squads.iter(world));
    for tick in 0..=5 * 64 {
        for &squad in squads.iter().filter(|_| tick % 64 == 0) {
            app.world_mut()
                .write_message(Tip::new(squad, player, there));
        }
        app.update();
    }
    app
}

/// The least milliseconds that it takes, and what it gives.
fn timed<T>(mut work: impl FnMut() -> Result<T>) -> Result<(f64, T)> {
    let mut least = f64::INFINITY;
    for _ in 0..8 {
        let began = Instant::now();
        work()?;
        least = least.min(began.elapsed().as_secs_f64() * 1000.0);
    }
    Ok((least, work()?))
}

fn main() -> Result {
    let mut app = chase();
    let (write, file) = timed(|| Ok(Snapshot::take(app.world())?.to_bytes()))?;
    let (read, _) = timed(|| Ok(Snapshot::from_bytes(&file)?.restore(app.world_mut())?))?;
    println!("| Bytes | Take and write | Read and restore |\n|---|---|---|");
    println!("| {} | {write:.0} ms | {read:.0} ms |", file.len());
    Ok(())
}
