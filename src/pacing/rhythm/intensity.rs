//! Player intensity: an estimate of each player's stress, which rises in a fight and decays after it.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::pacing::PlayerSnapshot;
use crate::settings::settings;
use crate::sim::StableId;

settings! {
    /// How [`Intensity`] rises and falls.
    pub struct IntensityTuning {
        /// What losing all of one's health adds.
        from_damage: f32 = 1.0, [0, 100];
        /// What an enemy that falls at the player's feet adds.
        from_kill: f32 = 0.08, [0, 1];
        /// The distance at which a kill adds nothing, in metres.
        kill_range: f32 = 20.0, [0.1, 1000, "m"];
        /// An enemy in a clear line within this many metres engages the player.
        engaged_range: f32 = 15.0, [0, 1000, "m"];
        /// Seconds for which the player stays engaged after that, a wound or a close kill.
        engaged_for: f32 = 2.0, [0, 600, "s"];
        /// Seconds that it takes to fall from full to nothing, while the player is not engaged.
        decay_time: f32 = 30.0, [0.1, 3600, "s"];
    }
}

#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct PlayerIntensity {
    pub level: f32,
    /// Seconds until `level` may start to decay.
    pub engaged: f32,
}

/// Each player's intensity, from 0 to 1. The crate writes it.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[reflect(Resource, Serialize, Deserialize)]
#[type_path = "bevy_ai_director::pacing::intensity"]
pub struct Intensity(pub(crate) BTreeMap<StableId, PlayerIntensity>);

impl Intensity {
    /// The intensity of one protagonist.
    pub fn of(&self, player: StableId) -> f32 {
        self.0.get(&player).map_or(0.0, |intensity| intensity.level)
    }

    /// The highest intensity of any player, which drives the rhythm.
    pub fn highest(&self) -> f32 {
        let levels = self.0.values().map(|intensity| intensity.level);
        levels.fold(0.0, f32::max)
    }

    /// Takes back what the loss of a share of its health has added to a player's intensity.
    pub(crate) fn strike_off(&mut self, player: StableId, wounds: f32, tuning: &IntensityTuning) {
        if let Some(intensity) = self.0.get_mut(&player) {
            intensity.level = (intensity.level - wounds * tuning.from_damage).max(0.0);
        }
    }

    /// Advances by `dt` seconds.
    pub(crate) fn step(&mut self, players: &[PlayerSnapshot], dt: f32, tuning: &IntensityTuning) {
        self.0
            .retain(|id, _| players.iter().any(|player| player.id == *id));
        for player in players {
            let intensity = self.0.entry(player.id).or_default();
            let wounds = if player.vitals.max > 0.0 {
                player.damage / player.vitals.max
            } else {
                0.0
            };
            let rise = wounds * tuning.from_damage + player.close_kills * tuning.from_kill;
            let is_close = |gap| gap < tuning.engaged_range;
            let is_engaged =
                player.condition.is_standing() && player.nearest_enemy.is_some_and(is_close);
            if rise > 0.0 || is_engaged {
                intensity.level = (intensity.level + rise.max(0.0)).min(1.0);
                intensity.engaged = tuning.engaged_for;
            } else if intensity.engaged > 0.0 {
                intensity.engaged -= dt;
            } else {
                intensity.level = (intensity.level - dt / tuning.decay_time).max(0.0);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intensity_rises_with_wounds_and_close_kills_and_decays_only_out_of_a_fight() {
        const DT: f32 = 1.0 / 64.0;
        let mut intensity = Intensity::default();
        let mut run = |seconds: f32, edit: fn(&mut PlayerSnapshot)| {
            let mut players = [PlayerSnapshot::default(); 2];
            edit(&mut players[0]);
            players[1].id = StableId::chosen(1);
            (0..(seconds / DT) as u32).for_each(|_| intensity.step(&players, DT, &default()));
            assert_eq!(intensity.of(StableId::chosen(1)), 0.0);
            intensity.highest()
        };
        assert_eq!(run(DT, |player| player.damage = 25.0), 0.25);
        assert!((run(DT, |player| player.close_kills = 0.5) - 0.29).abs() < 1e-6);
        assert_eq!(run(DT, |player| player.damage = 500.0), 1.0);
        assert_eq!(run(60.0, |player| player.nearest_enemy = Some(5.0)), 1.0);
        assert!((run(2.0 + 15.0, |_| {}) - 0.5).abs() < 1e-2);
        assert_eq!(run(15.1, |_| {}), 0.0);
    }
}
