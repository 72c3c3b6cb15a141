//! The alert level of an NPC, a squad or a base.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// The alert state of an NPC, a Commander or a Director. The crate writes it, only on change.
///
/// It rises at once and cools with time, a step at a time.
#[derive(
    Component,
    Reflect,
    Serialize,
    Deserialize,
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::actor::alert"]
#[serde(rename_all = "snake_case")]
pub enum AlertLevel {
    /// Nothing is known to be wrong.
    #[default]
    Calm,
    /// Something was glimpsed or heard.
    Suspicious,
    /// An enemy is known to be about.
    Alert,
    /// An enemy has been found.
    Combat,
}

impl AlertLevel {
    pub(crate) fn cooler(self) -> Self {
        match self {
            Self::Combat => Self::Alert,
            Self::Alert => Self::Suspicious,
            Self::Suspicious | Self::Calm => Self::Calm,
        }
    }
}
