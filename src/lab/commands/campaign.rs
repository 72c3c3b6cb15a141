//! `lab campaign`: bot teams play the campaign on levels, and each part of the director is checked.

mod cost;
mod referee;

use std::path::PathBuf;

use bevy::prelude::*;
use clap::{Args, ValueEnum, value_parser};
use serde_json::{Value, json};

use super::validator::SpawnValidator;
use crate::lab::{
    LabError,
    experiments::{paired::Paired, runner::scenario},
    files::read,
    limits::{Seconds, seconds},
};
use crate::sandbox::{BotKind, Headless, Sandbox, Scenario, Score, Start};
use crate::space::TileGrid;
use crate::watchdog::{Watchdog, WatchdogPlugin};
use referee::{Counts, Referee};

/// Seconds for which a team that stands still is watched.
const STANDING_TIME: f32 = 150.0;

#[derive(ValueEnum, Clone, Copy, PartialEq)]
enum Check {
    /// Where things appear, the shares of directions, and the threat that careful, rushing and standing teams meet.
    Fairness,
    /// What supplies that follow need do to the gap between bots, and whether being hurt on purpose pays.
    Supplies,
    /// The tick with 500 wanderers and with 50,000.
    Cost,
}

#[derive(Args)]
pub(crate) struct Options {
    /// The `.map` levels. With none it is the scenario's own.
    maps: Vec<PathBuf>,
    /// What to check.
    #[arg(long, default_value = "fairness")]
    check: Check,
    /// A scenario with an exit.
    #[arg(long, default_value = "campaign")]
    scenario: PathBuf,
    /// How many seeds, each with a route of its own on a `.map` level.
    #[arg(long, default_value_t = 100, value_parser = value_parser!(u32).range(2..=100_000))]
    seeds: u32,
    /// The first seed.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// The sizes of team.
    #[arg(long, value_delimiter = ',', default_value = "1,4", value_parser = value_parser!(u32).range(1..=8))]
    players: Vec<u32>,
    /// When a team that has not reached the exit is stopped, in simulated seconds.
    #[arg(long, default_value = "400", value_parser = seconds)]
    seconds: Seconds,
    /// Ticks per second, in place of the scenario's.
    #[arg(long, value_parser = value_parser!(u8).range(10..=240))]
    tick_rate: Option<u8>,
}

/// One level with one size of team.
struct Case<'a> {
    name: &'a str,
    map: Option<&'a TileGrid>,
    validator: &'a SpawnValidator,
    scenario: Scenario,
}

struct Outcome {
    score: Score,
    counts: Counts,
    threat: f64,
    covered: f64,
    longest_peace: f32,
    alarms: usize,
    /// The referee's faults and the watchdog's alarms, in words.
    findings: Vec<String>,
}

impl Case<'_> {
    fn on_seed(&self, seed: u64) -> Scenario {
        let moved = self
            .map
            .and_then(|map| self.scenario.clone().on_map(map.clone(), seed).ok());
        moved.unwrap_or_else(|| self.scenario.clone())
    }

    fn play(&self, scenario: Scenario, (bot, seed): (BotKind, u64), seconds: f32) -> Outcome {
        let mut referee = Referee::new(self.validator, &scenario);
        let mut run = Headless::with(
            Start::new(scenario, seed).played_by(bot),
            default(),
            |app| _ = app.add_plugins(WatchdogPlugin),
        );
        run.run_until(seconds, |world| {
            referee.watch(world);
            world.resource::<Score>().won_at.is_some()
        });
        let alarms = Vec::from_iter(
            run.world()
                .resource::<Watchdog>()
                .alarms()
                .map(|alarm| alarm.to_string()),
        );
        let team = format!(
            "{}, {} {bot}, seed {seed}",
            self.name, self.scenario.players
        );
        Outcome {
            score: run.score(),
            counts: referee.counts,
            threat: referee.threat,
            covered: referee.covered,
            longest_peace: referee.longest_peace,
            alarms: alarms.len(),
            findings: referee
                .faults
                .iter()
                .chain(&alarms)
                .map(|finding| format!("{team}: {finding}"))
                .collect(),
        }
    }

    /// The row of every check, with the faults and the alarms of its runs.
    fn row<const N: usize>(&self, runs: &[[Outcome; N]]) -> (Value, Counts) {
        let mut counts = Counts::default();
        runs.iter().flatten().for_each(|run| counts += run.counts);
        let lulls = runs
            .iter()
            .flatten()
            .filter_map(|run| run.score.beats.shortest_lull);
        let row = json!({
            "level": self.name,
            "players": self.scenario.players,
            "faults": counts.faults(),
            "alarms": runs.iter().flatten().map(|run| run.alarms).sum::<usize>(),
            "shortest_lull": lulls.reduce(f32::min),
        });
        (row, counts)
    }

    fn fairness(&self, seeds: &[u64], seconds: f32, findings: &mut Vec<String>) -> Value {
        let runs = super::run_with_progress(seeds, |&seed| {
            let scenario = self.on_seed(seed);
            let teams = [
                (BotKind::Average, seconds),
                (BotKind::Rusher, seconds),
                (BotKind::Turret, seconds.min(STANDING_TIME)),
            ];
            teams.map(|(bot, seconds)| self.play(scenario.clone(), (bot, seed), seconds))
        });
        findings.extend(runs.iter().flatten().flat_map(|run| run.findings.clone()));
        let (mut row, counts) = self.row(&runs);
        let total = |team: usize, measure: fn(&Outcome) -> f64| {
            runs.iter().map(|seed| measure(&seed[team])).sum::<f64>()
        };
        let [careful, rushing] =
            [0, 1].map(|team| total(team, |run| run.threat) / total(team, |run| run.covered));
        let planned = self
            .scenario
            .spawns
            .textures
            .first()
            .map(|texture| texture.directions);
        let more = json!({
            "ahead_share": f64::from(counts.ahead) / f64::from(counts.ahead + counts.behind),
            "planned_share": planned.map(|shares| shares.ahead / (shares.ahead + shares.behind)),
            "careful_threat": careful,
            "rushing_threat": rushing,
            "rushing_ratio": rushing / careful,
            "arrived": total(0, |run| run.score.won_at.is_some().into()) / seeds.len() as f64,
            "longest_peace": runs.iter().map(|[.., standing]| standing.longest_peace).fold(0.0, f32::max),
        });
        for (name, value) in [json!(counts), more]
            .iter()
            .filter_map(Value::as_object)
            .flatten()
        {
            row[name] = value.clone();
        }
        row
    }

    fn supplies(&self, seeds: &[u64], seconds: f32, findings: &mut Vec<String>) -> Value {
        use BotKind::{Average, Expert, Novice, Sandbagger};
        let runs = super::run_with_progress(seeds, |&seed| {
            let scenario = self.on_seed(seed);
            [
                (Novice, 0.0),
                (Expert, 0.0),
                (Novice, 1.0),
                (Expert, 1.0),
                (Average, 1.0),
                (Sandbagger, 1.0),
            ]
            .map(|(bot, follows_need)| {
                let mut scenario = scenario.clone();
                scenario.tuning.spawning.follows_need = follows_need;
                self.play(scenario, (bot, seed), seconds)
            })
        });
        findings.extend(runs.iter().flatten().flat_map(|run| run.findings.clone()));
        let deaths = runs
            .iter()
            .map(|seed| seed.each_ref().map(|run| f64::from(run.score.deaths)));
        let gaps = Vec::from_iter(
            deaths
                .clone()
                .map(|seed| (seed[0] - seed[1], seed[2] - seed[3])),
        );
        let on_purpose = Vec::from_iter(deaths.map(|seed| (seed[4], seed[5])));
        let (mut row, _) = self.row(&runs);
        for (names, pairs) in [
            (["gap_fixed", "gap_by_need", "gap_low", "gap_high"], gaps),
            (
                [
                    "average_deaths",
                    "sandbagger_deaths",
                    "sandbagger_low",
                    "sandbagger_high",
                ],
                on_purpose,
            ),
        ] {
            let values = Paired::of(&pairs)
                .map(|paired| [paired.baseline, paired.variant, paired.low, paired.high]);
            for (name, value) in names.into_iter().zip(values.unwrap_or_default()) {
                row[name] = json!(value);
            }
        }
        row
    }
}

/// The results, and whether the referee and the watchdog found nothing.
pub(crate) fn campaign(options: &Options) -> Result<(Value, bool), LabError> {
    let source = (
        &*options.scenario.to_string_lossy(),
        options.scenario.as_path(),
    );
    let (mut scenario, _) = scenario(&Sandbox, source, None, LabError::Refused)?;
    if scenario.exit.is_none() {
        return Err(LabError::refused("--scenario: it has no `exit`"));
    }
    scenario.tick_rate = options.tick_rate.map(f32::from).or(scenario.tick_rate);
    let levels = options.maps.iter().map(|path| {
        let map = read(path, |file| {
            let map = TileGrid::from_map(file)?;
            scenario.clone().on_map(map.clone(), 0).map(|_| map)
        })?;
        Ok((
            path.file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
            Some(map),
        ))
    });
    let mut levels: Vec<_> = levels.collect::<Result<_, LabError>>()?;
    if levels.is_empty() {
        levels.push(("its own".to_owned(), None));
    }
    let seeds =
        Vec::from_iter((0..options.seeds.into()).map(|index| options.seed.wrapping_add(index)));
    let (mut rows, mut findings) = (Vec::new(), Vec::new());
    for (name, map) in &levels {
        let validator = &SpawnValidator::new(map.as_ref().unwrap_or(&scenario.ground));
        for &players in &options.players {
            let mut case = Case {
                name,
                map: map.as_ref(),
                validator,
                scenario: scenario.clone(),
            };
            case.scenario.players = players;
            rows.push(match options.check {
                Check::Fairness => case.fairness(&seeds, options.seconds.0, &mut findings),
                Check::Supplies => case.supplies(&seeds, options.seconds.0, &mut findings),
                Check::Cost => cost::compare(&case, &seeds),
            });
        }
    }
    let has_passed = findings.is_empty();
    Ok((json!({ "findings": findings, "results": rows }), has_passed))
}
