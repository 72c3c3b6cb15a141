//! The kinds of bot that can play a scenario.

use std::{fmt, str::FromStr};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// A way of playing.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BotKind {
    /// Is slow to react, aims badly, and stands still to shoot.
    Novice,
    /// Aims fairly well, sidesteps, and backs away from what is close.
    Average,
    /// Reacts fast, leads its shots, keeps its distance, and takes cover to heal.
    Expert,
    /// Stops where it first meets an enemy, and shoots from there until it dies.
    Camper,
    /// Never stops moving, and shoots from far off.
    Kiter,
    /// Plays as the average bot does, but lets itself be hurt in the hope of an easier run.
    Sandbagger,
    /// Plays as the average bot does, but runs on toward its goal as it shoots, and waits for nobody.
    Rusher,
    /// Creeps to the goals around the cones that it has seen, and never shoots.
    Sneak,
    /// Plays as the sneak does, but keeps to the dark, and knows that it is seen from further off in the light.
    Shadow,
    /// Waits to be noticed, runs to a random place out of sight, and keeps still there.
    Hider,
    /// Stands still, and shoots the nearest enemy at once and without error.
    Turret,
    /// Does nothing.
    Still,
}

impl BotKind {
    /// Every kind.
    pub const ALL: &[Self] = &[
        Self::Novice,
        Self::Average,
        Self::Expert,
        Self::Camper,
        Self::Kiter,
        Self::Sandbagger,
        Self::Rusher,
        Self::Sneak,
        Self::Shadow,
        Self::Hider,
        Self::Turret,
        Self::Still,
    ];
}

impl fmt::Display for BotKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for BotKind {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let names: Vec<_> = Self::ALL.iter().map(Self::to_string).collect();
        let index = names.iter().position(|known| known == name);
        let index = index.ok_or_else(|| format!("the bots are {}", names.join(", ")))?;
        Ok(Self::ALL[index])
    }
}
