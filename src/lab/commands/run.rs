//! `lab run`: one scenario, one seed.

mod saved_run;
mod trace;

use std::{num::NonZeroU32, path::PathBuf, time::Instant};

use clap::{Args, builder::TypedValueParser, value_parser};
use serde_json::{Value, json};

use crate::config::tuning::lay_over;
use crate::lab::{
    LabError, Testbed,
    experiments::runner::scenario,
    files::{cause, keep_apart, read},
    limits::{Seconds, seconds},
    output::progress,
    play::{
        SteppedApp,
        policy::{self, Choosers},
        size_task_pool,
        variant::bot_change,
    },
};
use crate::save::{Resume, state_hash};
use crate::sim::{Clock, RunSeed};
use crate::space::TileGrid;
use crate::watchdog::{Alarm, Watchdog, WatchdogPlugin};
use saved_run::SavedRun;
use trace::Trace;

#[derive(Args)]
pub(crate) struct Options {
    /// The scenario's RON file, or the name of a shipped one.
    scenario: PathBuf,
    /// The run's seed. Without it, it is the loaded save's or the crate's default.
    #[arg(long)]
    seed: Option<u64>,
    /// How long to play, in simulated seconds.
    #[arg(long, default_value = "60", value_parser = seconds)]
    seconds: Seconds,
    /// Who plays. It sets the scenario's `bot` field.
    #[arg(long, value_name = "NAME")]
    bot: Option<String>,
    /// How many play. It sets the scenario's `players` field. Give it again with `--load`.
    #[arg(long, value_name = "N")]
    players: Option<u32>,
    /// Fields to lay over the scenario's, such as `(difficulty: Hard)`. Give it again with `--load`.
    #[arg(long, value_name = "RON")]
    set: Vec<String>,
    /// A trained policy to put in command. Give it again with `--load`.
    #[arg(long, value_name = "FILE.policy.ron")]
    policy: Option<PathBuf>,
    /// A `.map` level to play on instead of the scenario's own.
    #[arg(long)]
    map: Option<PathBuf>,
    /// A tuning file to lay over the scenario's.
    #[arg(long)]
    tuning: Option<PathBuf>,
    /// Threads to run on. It does not change the result.
    #[arg(long, default_value_t = 1, value_parser = value_parser!(u32).range(1..=256))]
    threads: u32,
    /// Frames per simulated second. It does not change the result.
    #[arg(long, value_parser = value_parser!(u32).range(1..=10_000).try_map(NonZeroU32::try_from))]
    fps: Option<NonZeroU32>,
    /// Write what happens to this file, as JSON Lines.
    #[arg(long)]
    trace: Option<PathBuf>,
    /// Save the run to this file at its end.
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Start from a save of this scenario, with its seed, bot and tuning, and play `--seconds` more.
    #[arg(long, value_name = "FILE")]
    load: Option<PathBuf>,
}

pub(crate) fn run(game: &impl Testbed, options: &Options) -> Result<Value, LabError> {
    let file = options.scenario.as_path();
    let source = (&*file.to_string_lossy(), file);
    let inputs = [&options.map, &options.tuning, &options.policy]
        .into_iter()
        .flatten();
    let inputs = inputs.chain([&options.scenario]);
    let saves = options.load.iter().chain(&options.save);
    keep_apart(
        "--trace",
        options.trace.as_ref(),
        inputs.clone().chain(saves),
    )?;
    keep_apart("--save", options.save.as_ref(), inputs)?;
    let saved = options.load.as_deref();
    let saved = saved.map(|path| SavedRun::read(path, file)).transpose()?;
    let seed = match &saved {
        Some(saved) => saved.seed(options.seed)?,
        None => options.seed.unwrap_or(RunSeed::default().get()),
    };
    let bot_name = (options.bot.as_ref()).or(saved.as_ref().and_then(SavedRun::bot));
    let refuse = |cause| LabError::Refused(format!("--bot: {cause}"));
    let bot = bot_name.map(|name| bot_change(name).map_err(refuse));
    let bot = bot.transpose()?;
    // Read the scenario unchanged first, so that its own errors are not blamed on `--bot`.
    scenario(game, source, None, LabError::Refused)?;
    scenario(game, source, &bot, refuse)?;
    let fields = [
        bot_name.map(|name| format!("bot: r#{name},")),
        options.players.map(|count| format!("players: {count},")),
    ];
    let changes = String::from_iter(fields.into_iter().flatten());
    let changes = (!changes.is_empty()).then(|| format!("({changes})"));
    scenario(game, source, &changes, |cause| {
        LabError::Refused(format!("--players: {cause}"))
    })?;
    let changes = options.set.iter().chain(&changes);
    let (mut scenario, _) = scenario(game, source, changes, |cause| {
        LabError::Refused(format!("--set: {cause}"))
    })?;
    if let Some(path) = &options.map {
        let moved = game.on_map(&scenario, &read(path, TileGrid::from_map)?, seed);
        let refuse = |fault| LabError::Refused(format!("{}: {}", path.display(), cause(&fault)));
        scenario = moved.map_err(refuse)?;
    }

    let began = Instant::now();
    size_task_pool(options.threads);
    let built = game.build(&scenario, seed);
    let mut app = built.map_err(|fault| LabError::Refused(cause(&fault)))?;
    if app.world().contains_resource::<Clock>() {
        app.add_plugins(WatchdogPlugin);
    }
    if let Some(path) = &options.trace {
        Trace::begin(&mut app, path)?;
    }
    let mut app = SteppedApp::start(app, options.threads);
    if let Some(path) = &options.policy {
        Choosers::from(&policy::read(path)?).install(app.world_mut());
    }
    let load = |saved: &SavedRun| saved.load(game, app.world_mut());
    let resume = saved.as_ref().map(load).transpose()?;
    if options.save.is_some() {
        // Try a save now, so that a game without save support fails before the run.
        saved_run::take(game, app.world_mut(), (file, bot_name))?;
    }
    if let Some(path) = &options.tuning {
        read(path, |file| lay_over(file, app.world_mut()))?;
    }
    let (bar, timestep) = (progress(options.seconds.0 as usize), app.timestep());
    let clock = app.world().get_resource::<Clock>();
    let loaded = clock.map_or(0, Clock::steps);
    let mut ticks = loaded;
    app.run(options.seconds, options.fps, |_, played| {
        bar.set_position(played.as_secs());
        ticks = loaded + (played.as_nanos() / timestep.as_nanos()) as u64;
        false
    });
    bar.finish_and_clear();
    Trace::end(&mut app)?;
    if let Some(path) = &options.save {
        let bytes = saved_run::take(game, app.world_mut(), (file, bot_name))?;
        std::fs::write(path, bytes).map_err(LabError::io(path))?;
    }

    let mut result = json!({});
    for metric in game.report(app.world_mut()).metrics() {
        result[&metric.name] = match metric.value {
            Some(whole) if whole as i64 as f64 == whole => json!(whole as i64),
            other => json!(other),
        };
    }
    result["ticks"] = json!(ticks);
    result["tick_hz"] = json!(timestep.as_secs_f64().recip().round() as u32);
    result["hash"] = json!(state_hash(app.world()).map(|hash| format!("{hash:016x}")));
    if let Some(resume) = resume {
        result["exact_resume"] = json!(resume == Resume::Exact);
    }
    if let Some(watchdog) = app.world().get_resource::<Watchdog>() {
        let row = |alarm: &Alarm| json!({ "tick": alarm.tick, "symptom": alarm.symptom, "cause": alarm.to_string() });
        result["alarms"] = watchdog.alarms().map(row).collect();
    }
    result["wall_seconds"] = json!(began.elapsed().as_secs_f64());
    Ok(result)
}

pub(crate) fn needs_plugin(flag: &str) -> LabError {
    LabError::Refused(format!("{flag} needs a game that has `DirectorPlugin`"))
}
