//! Cues: the lines of a plan's script, each a condition and an action.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Placed, Wave, check_amount, check_kind};
use crate::pacing::Takeover;
use crate::settings::check;

/// When a [`Cue`] fires.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub enum When {
    /// Once, this many seconds into the run.
    At(f32),
    /// Repeatedly. A repeat is skipped while spawns from the last one are still waiting.
    Every {
        /// Seconds between repeats.
        seconds: f32,
        /// Seconds into the run at which the cue first fires.
        #[serde(default)]
        from: f32,
    },
    /// On each tick that this trigger is fired with [`Spawner::trigger`](crate::spawning::Spawner::trigger).
    On(String),
    /// Once, when a protagonist first comes near a position.
    Near {
        /// The position.
        at: Vec3,
        /// How near, in metres.
        radius: f32,
    },
    /// Once, when the team has covered this share of the route, from 0 to 1. It needs [`Flow`](crate::pacing::Flow).
    Flow(f32),
    /// Once, when a protagonist first enters an [`Area`](crate::space::Area) with this name.
    Enter(String),
}

impl When {
    /// The name of the area that it is about.
    pub(crate) fn area(&self) -> Option<&String> {
        match self {
            Self::Enter(area) => Some(area),
            _ => None,
        }
    }
}

/// What a [`Cue`] does.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Action {
    /// Spawns NPCs at an exact position.
    Place(Placed),
    /// Sends a wave.
    Wave(Wave),
    /// Takes the rhythm over.
    TakeOver(Takeover),
    /// Ends a takeover of the rhythm.
    HandBack,
}

impl Action {
    pub(in crate::spawning) fn check(
        &self,
        is_known: &impl Fn(&str) -> bool,
    ) -> Result<(), String> {
        check(self).map_err(|fault| fault.to_string())?;
        match self {
            Self::Place(placed) if !placed.at.is_finite() => Err(format!("it is at {}", placed.at)),
            Self::Place(placed) => check_kind(&placed.kind, is_known),
            Self::Wave(wave) => wave.mix.check(is_known),
            Self::TakeOver(takeover) => check_amount("seconds", takeover.seconds.unwrap_or(0.0)),
            Self::HandBack => Ok(()),
        }
    }
}

/// One line of a plan's script.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Cue {
    /// When it fires.
    pub when: When,
    /// What it does.
    pub action: Action,
    /// What [`Spawner::cue`](crate::spawning::Spawner::cue) knows it by. With `None` that is its wave's name.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<String>,
}

impl Cue {
    pub(crate) fn known_as(&self) -> Option<&String> {
        match &self.action {
            Action::Wave(wave) => self.name.as_ref().or(wave.name.as_ref()),
            _ => self.name.as_ref(),
        }
    }

    pub(super) fn check(&self, is_known: &impl Fn(&str) -> bool) -> Result<(), String> {
        match self.when {
            When::At(seconds) => check_amount("At", seconds)?,
            When::Every { seconds: 0.0, .. } => return Err("`seconds` must be above 0".to_owned()),
            When::Every { seconds, from } => {
                check_amount("seconds", seconds).and(check_amount("from", from))?
            }
            When::Near { at, .. } if !at.is_finite() => return Err(format!("it is near {at}")),
            When::Near { radius, .. } => check_amount("radius", radius)?,
            When::Flow(share) if !(0.0..=1.0).contains(&share) => {
                return Err(format!(
                    "`Flow` is {share}, but must be a share of the route, from 0 to 1"
                ));
            }
            _ => {}
        }
        self.action.check(is_known)
    }
}
