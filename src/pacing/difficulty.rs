//! Difficulty levels and wagers, and the multipliers that result.

pub(crate) mod adaptive;
pub(crate) mod need;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::PacingTuning;
use crate::settings::{Live, settings};
use adaptive::{Adaptive, AdaptiveTuning};

settings! {
    /// What one [`Difficulty`] multiplies.
    pub struct Grade {
        /// How far NPCs see.
        aggro_range: f32 = 1.0, [0.05, 10, "×"];
        /// How long they take to notice and to react.
        reaction_time: f32 = 1.0, [0.05, 10, "×"];
        /// The distance up to which they think in full detail.
        detail_range: f32 = 1.0, [0.05, 10, "×"];
        /// How many may attack one target at once.
        attack_tokens: f32 = 1.0, [0.05, 10, "×"];
    }
}

settings! {
    /// What each [`Difficulty`] and a [`Wager`] do.
    pub struct DifficultyTuning {
        /// Easy.
        easy: Grade = Grade { aggro_range: 0.75, reaction_time: 1.5, detail_range: 0.8, attack_tokens: 0.67 };
        /// Normal, which Adaptive starts from.
        normal: Grade = default();
        /// Hard.
        hard: Grade = Grade { aggro_range: 1.3, reaction_time: 0.6, detail_range: 1.25, attack_tokens: 1.5 };
        /// What a kill's reward is multiplied by on Easy.
        easy_reward: f32 = 0.75, [0, 100, "×"];
        /// The same on Hard.
        hard_reward: f32 = 1.5, [0, 100, "×"];
        /// How Adaptive scores and leans.
        adaptive: AdaptiveTuning = default();
        /// The highest wager.
        most_wagered: f32 = 4.0, [1, 100];
        /// What the reward gains for each whole budget that is wagered on top of the usual one.
        reward_gain: f32 = 1.0, [0, 100];
    }
}

/// The difficulty. The game writes it, at any time.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Resource)]
#[non_exhaustive]
pub enum Difficulty {
    /// NPCs see less far, react late, and fewer attack at once.
    Easy,
    /// NPCs are as their types say.
    #[default]
    Normal,
    /// NPCs see further, react sooner, and more attack at once.
    Hard,
    /// Normal, with new enemies made weaker or stronger by how well the players do.
    Adaptive,
}

impl Difficulty {
    /// What it multiplies a kill's reward by. Adaptive's follows the health that it gives enemies.
    pub(crate) fn reward(self, challenge: &Challenge, tuning: &DifficultyTuning) -> f32 {
        match self {
            Self::Easy => tuning.easy_reward,
            Self::Normal => 1.0,
            Self::Hard => tuning.hard_reward,
            Self::Adaptive => challenge.enemy_health,
        }
    }
}

/// What the player multiplies spawn budgets by, for a greater reward.
///
/// It is read once, on a run's first tick, so it cannot be raised once the danger is past.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Resource)]
#[serde(transparent)]
pub struct Wager(pub f32);

impl Default for Wager {
    fn default() -> Self {
        Self(1.0)
    }
}

/// The current combined effect of the [`Difficulty`] and the [`Wager`]. The crate writes it.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Resource)]
#[non_exhaustive]
pub struct Challenge {
    /// The difficulty's multipliers.
    pub grade: Grade,
    /// Adaptive difficulty's bias, from -1 (fully in the players' favour) to 1 (fully against them).
    pub lean: f32,
    /// Multiplies the health of enemies that are yet to come.
    pub enemy_health: f32,
    /// Multiplies their damage.
    pub enemy_damage: f32,
    /// Multiplies spawn budgets, the wager included.
    pub spawn_rate: f32,
    /// Multiplies the speed of every NPC. It changes smoothly.
    pub speed: f32,
    /// What the game should multiply the run's rewards by.
    pub reward: f32,
    pub(crate) stake: Option<f32>,
}

impl Default for Challenge {
    fn default() -> Self {
        Self {
            grade: default(),
            lean: 0.0,
            enemy_health: 1.0,
            enemy_damage: 1.0,
            spawn_rate: 1.0,
            speed: 1.0,
            reward: 1.0,
            stake: None,
        }
    }
}

pub(crate) fn update_challenge(
    (difficulty, wager, adaptive): (Res<Difficulty>, Res<Wager>, Res<Adaptive>),
    tuning: Res<Live<PacingTuning>>,
    mut challenge: ResMut<Challenge>,
) {
    let tuning = &tuning.difficulty;
    let stake = challenge.stake.unwrap_or_else(|| {
        let (Wager(wager), most) = (*wager, tuning.most_wagered);
        let stake = if wager > 1.0 { wager.min(most) } else { 1.0 };
        if stake != wager {
            error!("the `Wager` is {wager}, but must be from 1 to {most}; {stake} is used");
        }
        stake
    });
    let (grade, lean, smoothed) = match *difficulty {
        Difficulty::Easy => (tuning.easy, 0.0, 0.0),
        Difficulty::Normal => (tuning.normal, 0.0, 0.0),
        Difficulty::Hard => (tuning.hard, 0.0, 0.0),
        Difficulty::Adaptive => (tuning.normal, adaptive.lean, adaptive.smoothed),
    };
    let spans = &tuning.adaptive;
    challenge.set_if_neq(Challenge {
        grade,
        lean,
        enemy_health: ops::powf(spans.health_span, lean),
        enemy_damage: ops::powf(spans.damage_span, lean),
        spawn_rate: ops::powf(spans.spawn_rate_span, lean) * stake,
        speed: ops::powf(spans.speed_span, smoothed),
        reward: 1.0 + (stake - 1.0) * tuning.reward_gain,
        stake: Some(stake),
    });
}
