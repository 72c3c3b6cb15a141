//! Need: how badly the team is doing, which supplies follow.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::pacing::PlayerSnapshot;
use crate::settings::settings;
use crate::sim::{Clock, StableId, Tick};

settings! {
    /// How the team's [`Need`] is measured.
    pub struct NeedTuning {
        /// The share of its health that a player must lack to be in full need.
        full_at: f32 = 0.6, [0.01, 1];
        /// Seconds over which the loss of all its health stops counting, once a player has been healed.
        wound_lasts: f32 = 90.0, [0.1, 3600, "s"];
        /// Seconds at the start of a run for which need is at least middling, since nothing is known of the team yet.
        middling_for: f32 = 40.0, [0, 3600, "s"];
        /// A wound counts only within this many seconds of one of the player's own attacks.
        fights_for: f32 = 1.0, [0.05, 1e9, "s"];
    }
}

#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct PlayerNeed {
    /// Seconds since its last attack, or `None` if it has made none.
    pub idle: Option<f32>,
    /// The fraction of health that it lost without fighting back, and has not regained.
    pub given_away: f32,
    /// The most health that it has lately lacked, as a fraction, less what has worn off.
    pub wounds: f32,
}

/// How badly the team needs help, from 0 to 1: the health that its players lack, or lately lacked.
/// The crate writes it.
///
/// Health that a player loses with no enemy about, or without fighting back, is left out, so that nobody gains by
/// being hurt on purpose. A player who has never sent a `Fired` or dealt a `Hurt` is taken to be fighting back, until
/// its first attack shows that it was not.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[reflect(Resource, Serialize, Deserialize)]
pub struct Need {
    pub(crate) team: f32,
    pub(crate) players: BTreeMap<StableId, PlayerNeed>,
}

impl Need {
    /// The mean of the players' needs.
    pub fn get(&self) -> f32 {
        self.team
    }

    /// The share of its health that a player is now seen to have given away: this tick's wounds if it is not fighting
    /// back, or all its earlier ones if this is its first attack.
    pub(crate) fn newly_given_away(&self, player: &PlayerSnapshot, tuning: &NeedTuning) -> f32 {
        let wounds = player.damage / player.vitals.max;
        let idle = self.players.get(&player.id).and_then(|state| state.idle);
        match (idle, player.shots + player.hits) {
            (None, 1..) => (1.0 - player.vitals.share() - wounds).max(0.0),
            (Some(seconds), 0) if seconds > tuning.fights_for => wounds.max(0.0),
            _ => 0.0,
        }
    }

    pub(crate) fn step(&mut self, players: &[PlayerSnapshot], clock: &Clock, tuning: &NeedTuning) {
        let dt = clock.dt();
        self.players
            .retain(|id, _| players.iter().any(|player| player.id == *id));
        self.team = 0.0;
        for player in players {
            let given_away = self.newly_given_away(player, tuning);
            let state = self.players.entry(player.id).or_default();
            if state.idle.is_none() && player.shots + player.hits > 0 {
                (state.given_away, state.wounds) = (given_away, 0.0);
            }
            state.idle = match player.shots + player.hits {
                0 => state.idle.map(|seconds| seconds + dt),
                _ => Some(0.0),
            };
            let is_alone = player.nearest_enemy.is_none() && player.is_unwatched;
            if is_alone || state.idle > Some(tuning.fights_for) {
                state.given_away += player.damage / player.vitals.max;
            }
            let lacking = 1.0 - player.vitals.share();
            state.given_away = state.given_away.min(lacking);
            let earned = lacking - state.given_away;
            state.wounds = (state.wounds - dt / tuning.wound_lasts).max(earned);
            self.team += (state.wounds / tuning.full_at).min(1.0) / players.len() as f32;
        }
        if clock.since(Tick(0)) < tuning.middling_for {
            self.team = self.team.max(0.5);
        }
    }
}
