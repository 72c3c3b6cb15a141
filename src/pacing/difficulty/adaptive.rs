//! Dynamic difficulty adjustment: scores how well the players do, and shifts the difficulty to suit.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::pacing::PlayerSnapshot;
use crate::settings::settings;
use crate::sim::StableId;

settings! {
    /// How [`Difficulty::Adaptive`](crate::pacing::Difficulty::Adaptive) scores and leans. A `par` is what
    /// a player who needs neither help nor more to do achieves. A `span` is the factor at full lean
    /// against the player, and its inverse holds at full lean in favour.
    pub struct AdaptiveTuning {
        /// How hard it leans: the most that one review moves the lean, which runs from -1 to 1.
        reactivity: f32 = 0.2, [0, 2];
        /// Seconds of fighting between reviews.
        review_interval: f32 = 10.0, [0.1, 3600, "s"];
        /// Seconds after its last attack for which a player counts as fighting.
        fights_for: f32 = 1.0, [0.05, 600, "s"];
        /// The share of its health above which wounds that a player takes without fighting back add
        /// no intensity, since they would buy an early rest. On a route it holds at every difficulty.
        bluff_above: f32 = 0.5, [0, 1];
        /// How many of the worst reviews a death counts for, at once.
        death_weight: f32 = 2.0, [0, 100];
        /// The par share of shots that hit.
        par_accuracy: f32 = 0.55, [0.01, 1];
        /// The par hits per second of fighting.
        par_hits: f32 = 2.3, [0.001, 1000, "/s"];
        /// The par kills per second of fighting.
        par_kills: f32 = 0.55, [0.001, 1000, "/s"];
        /// The par share of health while fighting.
        par_health: f32 = 0.9, [0.01, 0.99];
        /// The span of new enemies' health.
        health_span: f32 = 1.5, [1, 10];
        /// The span of new enemies' damage.
        damage_span: f32 = 1.8, [1, 10];
        /// The span of the spawn rate.
        spawn_rate_span: f32 = 1.4, [1, 10];
        /// The span of every NPC's speed.
        speed_span: f32 = 1.12, [1, 10];
        /// Seconds over which speed follows the lean.
        speed_smoothing: f32 = 8.0, [0.01, 600, "s"];
    }
}

/// Combat totals since the last review, averaged over the players.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct FightTally {
    pub seconds: f32,
    pub shots: f32,
    pub hits: f32,
    pub kills: f32,
    pub health: f32,
}

impl FightTally {
    /// From -1 for a player who is struggling to 1 for one who is not challenged.
    fn score(&self, tuning: &AdaptiveTuning) -> f32 {
        let over = |value: f32, par: f32| (value / par * 2.0 - 2.0).clamp(-1.0, 1.0);
        let rates = over(self.hits / self.seconds, tuning.par_hits)
            .midpoint(over(self.kills / self.seconds, tuning.par_kills));
        let accuracy = over(self.hits / self.shots.max(1e-3), tuning.par_accuracy);
        let shooting = if self.shots > 0.0 {
            accuracy.midpoint(rates)
        } else {
            rates
        };
        let health = (self.health / self.seconds - tuning.par_health) / (1.0 - tuning.par_health);
        // Lost health only keeps the run from getting harder: it takes poor aim to make it easier.
        shooting
            .midpoint(health.clamp(0.0, 1.0))
            .max(accuracy.min(0.0))
    }
}

/// Adaptive difficulty's state for one player.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct AdaptivePlayer {
    /// Seconds for which the player still counts as fighting back.
    pub fighting: f32,
    /// The fraction of health that the player lost without fighting back, and has not regained.
    pub given_away: f32,
    pub down: bool,
}

#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[reflect(Resource, Serialize, Deserialize)]
pub(crate) struct Adaptive {
    /// From -1 for all in the players' favour to 1 for all against.
    pub lean: f32,
    pub smoothed: f32,
    pub tally: FightTally,
    pub players: BTreeMap<StableId, AdaptivePlayer>,
}

impl Adaptive {
    /// Drops damage that a healthy player took without fighting back, so that it cannot buy an early rest.
    pub fn without_deliberate_damage(
        &self,
        mut player: PlayerSnapshot,
        tuning: &AdaptiveTuning,
    ) -> PlayerSnapshot {
        let state = self.players.get(&player.id);
        let is_idle = state.is_some_and(|state| state.fighting == 0.0);
        if is_idle && player.vitals.share() > tuning.bluff_above {
            player.damage = 0.0;
        }
        player
    }

    pub fn step(&mut self, players: &[PlayerSnapshot], dt: f32, tuning: &AdaptiveTuning) {
        let (tally, share) = (&mut self.tally, 1.0 / players.len().max(1) as f32);
        let is_present = |id| players.iter().any(|player| player.id == id);
        self.players.retain(|&id, _| is_present(id));
        let mut score = 0.0;
        for player in players {
            let state = self.players.entry(player.id).or_default();
            let health = player.vitals.share();
            if !std::mem::replace(&mut state.down, player.condition.is_body()) && state.down {
                score -= tuning.death_weight * share;
            }
            state.fighting = if player.shots + player.hits > 0 {
                tuning.fights_for
            } else {
                (state.fighting - dt).max(0.0)
            };
            // A player who holds fire and takes blows is not scored for that time or that health,
            // so that there is no gain in being hurt on purpose.
            if state.fighting == 0.0 && player.vitals.max > 0.0 {
                state.given_away += player.damage / player.vitals.max;
            }
            state.given_away = state.given_away.min(1.0 - health);
            tally.shots += player.shots as f32 * share;
            tally.hits += player.hits as f32 * share;
            tally.kills += player.kills as f32 * share;
            if state.fighting > 0.0 && !state.down {
                tally.seconds += dt * share;
                tally.health += (health + state.given_away) * dt * share;
            }
        }
        if tally.seconds >= tuning.review_interval {
            score += std::mem::take(tally).score(tuning);
        }
        self.lean = (self.lean + score * tuning.reactivity).clamp(-1.0, 1.0);
        let smoothing = (dt / tuning.speed_smoothing).min(1.0);
        self.smoothed = self.smoothed.lerp(self.lean, smoothing);
    }
}
