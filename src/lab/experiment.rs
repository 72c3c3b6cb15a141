//! The file that says what `compare` plays against what.

use std::{
    marker::PhantomData,
    path::{Path, PathBuf},
};

use bevy::prelude::*;
use ron::value::RawValue;
use serde::{Deserialize, Serialize};

use super::files::{LabError, read};
use crate::pacing::Difficulty;
use crate::sandbox::{BotKind, Chain, PlayerRules, Scenario, Score};
use crate::sim::{FileError, check, read_ron};
use crate::spawning::SpawnPlan;
use crate::tuning::Preset;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Experiment {
    #[serde(default, rename = "version")]
    _version: u32,
    pub comparisons: Vec<Comparison>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Comparison {
    pub name: String,
    /// The name of a shipped scenario, or a file beside the experiment.
    scenario: PathBuf,
    bot: BotKind,
    pub seeds: u32,
    pub seconds: f32,
    pub metrics: Vec<Metric>,
    /// What is changed on both sides.
    #[serde(default)]
    both: Changes,
    #[serde(default)]
    baseline: Changes,
    #[serde(default)]
    variant: Changes,
}

#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct Changes {
    bot: Option<BotKind>,
    chain: Option<Chain>,
    difficulty: Option<Difficulty>,
    preset: Option<Preset>,
    spawns: Option<SpawnPlan>,
    start: Option<Vec2>,
    player: Option<PlayerRules>,
    tuning: Option<Box<RawValue>>,
}

/// Something to measure about a run.
#[derive(Serialize, Deserialize, Clone, Copy, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub(super) enum Metric {
    Kills,
    Deaths,
    DamageDealt,
    DamageTaken,
    /// 1 if the player collected every goal before anyone noticed it.
    WonUnseen,
    /// 1 if the player broke sight and came to rest.
    Hid,
    /// Of runs in which it hid: 1 if it was found within a minute of last being seen.
    Found,
    /// The longest that any zone was under its garrison while there were units enough, in seconds.
    LongestUncovered,
    /// The most NPCs that were near the player at once.
    MostNearby,
}

/// The time within which a search must succeed, in seconds.
const SEARCH_LIMIT: f32 = 60.0;

impl Metric {
    pub fn of(self, score: &Score) -> Option<f64> {
        Some(match self {
            Self::Kills => score.kills.into(),
            Self::Deaths => score.deaths.into(),
            Self::DamageDealt => score.damage_dealt.into(),
            Self::DamageTaken => score.damage_taken.into(),
            Self::WonUnseen => score
                .won_at
                .is_some_and(|won| score.spotted_at.is_none_or(|seen| seen > won))
                .into(),
            Self::Hid => score.hid_at.is_some().into(),
            Self::Found => {
                let hid = score.hid_at?;
                score
                    .found_at
                    .is_some_and(|found| found - hid <= SEARCH_LIMIT)
                    .into()
            }
            Self::LongestUncovered => score.longest_uncovered.into(),
            Self::MostNearby => score.most_nearby.into(),
        })
    }

    /// Whether playing on can no longer change it.
    pub fn is_settled(self, score: &Score, now: f32) -> bool {
        match self {
            Self::WonUnseen => score.won_at.or(score.spotted_at).is_some(),
            Self::Hid => score.hid_at.is_some(),
            Self::Found => score
                .hid_at
                .is_some_and(|hid| score.found_at.is_some() || now - hid > SEARCH_LIMIT),
            _ => false,
        }
    }
}

impl Experiment {
    pub fn from_ron(file: &[u8]) -> Result<Self, FileError> {
        let experiment: Self = read_ron(file, 1, PhantomData)?;
        for it in &experiment.comparisons {
            if !(2..=1_000_000).contains(&it.seeds)
                || !(0.0..=1e6).contains(&it.seconds)
                || it.metrics.is_empty()
            {
                let needs = "2 to 1000000 seeds, 0 to 1000000 seconds and at least one metric";
                return Err(FileError::Inconsistent(format!(
                    "{:?} needs {needs}",
                    it.name
                )));
            }
        }
        Ok(experiment)
    }
}

impl Comparison {
    /// The baseline's bot and the variant's.
    pub fn bots(&self) -> [BotKind; 2] {
        [&self.baseline, &self.variant].map(|side| side.bot.or(self.both.bot).unwrap_or(self.bot))
    }

    /// The baseline's scenario and the variant's. `file` is the experiment's own path.
    pub fn sides(&self, file: &Path) -> Result<[Scenario; 2], LabError> {
        let shipped = Scenario::SHIPPED
            .iter()
            .find(|(name, _)| self.scenario == Path::new(name));
        let refuse = |fault| {
            LabError::File(
                file.to_owned(),
                FileError::Inconsistent(format!("in {:?}: {fault}", self.name)),
            )
        };
        let scenario = match shipped {
            Some((_, text)) => Scenario::from_ron(text).map_err(refuse)?,
            None => read(&file.with_file_name(&self.scenario), Scenario::from_ron)?,
        };
        let shared = self.both.apply(scenario).map_err(refuse)?;
        let [baseline, variant] =
            [&self.baseline, &self.variant].map(|side| side.apply(shared.clone()).map_err(refuse));
        Ok([baseline?, variant?])
    }
}

impl Changes {
    fn apply(&self, mut scenario: Scenario) -> Result<Scenario, FileError> {
        check(&self.player).map_err(|fault| fault.within("player"))?;
        scenario.chain = self.chain.unwrap_or(scenario.chain);
        scenario.spawns = self.spawns.clone().unwrap_or(scenario.spawns);
        scenario.difficulty = self.difficulty.unwrap_or(scenario.difficulty);
        if let Some(preset) = self.preset {
            scenario.tuning = scenario.tuning.with_preset(preset);
        }
        scenario.start = self.start.unwrap_or(scenario.start);
        scenario.player = self.player.unwrap_or(scenario.player);
        if let Some(tuning) = &self.tuning {
            scenario.tuning = scenario.tuning.overlaid(tuning.get_ron().as_bytes())?;
        }
        scenario.check()?;
        Ok(scenario)
    }
}
