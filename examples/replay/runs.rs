//! Headless runs that the showcase's wasm and native code both make, so that the two can be compared.

use bevy::{platform::time::Instant, prelude::*};
use bevy_ai_director::{
    prelude::*,
    sandbox::{Headless, SandboxSystems, Scenario, Start},
    save::state_hash,
    spawning::Horde,
};

/// Seconds in which a horde comes up to its size, and seconds that are timed after that.
const WARM_UP: f32 = 8.0;
const TIMED: f32 = 10.0;

fn start(file: &[u8], seed: u64) -> Result<Start, String> {
    let scenario = Scenario::from_ron(file).map_err(|fault| fault.to_string())?;
    let bot = scenario.bot;
    Ok(Start::new(scenario, seed).played_by(bot))
}

fn hash(world: &World) -> String {
    format!("{:016x}", state_hash(world).unwrap_or_default())
}

/// The state hash after each tick, a line each, as the scenario's bot plays it.
pub fn hashes(file: &[u8], seed: u64, seconds: f32) -> Result<String, String> {
    let mut lines = Vec::new();
    Headless::new(start(file, seed)?, default()).run_until(seconds, |world| {
        lines.push(hash(world));
        false
    });
    Ok(lines.join("\n"))
}

#[derive(Resource)]
struct Stopwatch {
    began: Instant,
    milliseconds: Vec<f64>,
}

/// The AI's median tick on one thread, with the scenario's horde at this size, as JSON.
pub fn time(file: &[u8], seed: u64, size: u32) -> Result<String, String> {
    let mut start = start(file, seed)?;
    let horde = start.scenario.spawns.horde.as_mut();
    horde.ok_or("the scenario has no horde")?.curve = Horde::new(default(), [(0.0, size)]).curve;
    start.scenario.god_mode = true;
    let begin = |mut watch: ResMut<Stopwatch>| watch.began = Instant::now();
    let end = |mut watch: ResMut<Stopwatch>| {
        let taken = watch.began.elapsed();
        watch.milliseconds.push(taken.as_secs_f64() * 1000.0);
    };
    let mut game = Headless::with(start, default(), |app| {
        let around_the_ai = (
            begin
                .after(SandboxSystems::Players)
                .before(DirectorSystems::All),
            end.after(DirectorSystems::All)
                .before(SandboxSystems::Consequences),
        );
        app.add_systems(FixedUpdate, around_the_ai.in_set(SandboxSystems::All));
        app.insert_resource(Stopwatch {
            began: Instant::now(),
            milliseconds: Vec::new(),
        });
    });
    game.run_for(WARM_UP);
    game.world_mut()
        .resource_mut::<Stopwatch>()
        .milliseconds
        .clear();
    game.run_for(TIMED);
    let world = game.world_mut();
    let mut ticks = world.resource::<Stopwatch>().milliseconds.clone();
    ticks.sort_by(f64::total_cmp);
    let mut npcs = world.query_filtered::<&Condition, With<Brain>>();
    let npcs = npcs.iter(world).filter(|npc| npc.is_standing()).count();
    let (median, hash) = (ticks[ticks.len() / 2], hash(world));
    Ok(format!(
        r#"{{"npcs": {npcs}, "median_ms": {median:.3}, "hash": "{hash}"}}"#
    ))
}
