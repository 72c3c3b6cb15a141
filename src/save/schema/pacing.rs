//! Records of pacing: the rhythm, the mood, difficulty and the player model.

use std::collections::BTreeMap;

use bevy::prelude::{Vec2, Vec3};

use crate::actor::Vitals;
use crate::pacing::{Directive, Grade, Knobs, Phase, Strategy, Takeover};
use crate::sim::StableId;

records! {
    /// Where the run is in its cycle. Times are in seconds.
    pub struct Rhythm {
        /// The phase.
        pub phase: Phase,
        /// How long that has lasted.
        pub elapsed: f32,
        /// How long a peak or a lull will last.
        pub length: f32,
        /// The lull's minimum length.
        pub floor: f32,
        /// How many rests there have been.
        pub beat: u32,
        /// The intensity that the next peak aims for.
        pub aim: f32,
        /// A script's override of it.
        pub script: RhythmScript,
        /// The team's furthest flow when the phase began, in metres.
        #[serde(default)]
        pub began_at: f32,
        /// Whether the whole team is in a safe room.
        #[serde(default)]
        pub is_sheltered: bool,
    }

    /// A script's override of the rhythm.
    pub enum RhythmScript {
        /// There is no takeover.
        None,
        /// It is waiting to take over.
        Waiting(Takeover),
        /// A takeover is active. Holds the seconds left, if it is timed.
        Holding(Option<f32>),
    }

    /// One player's intensity.
    pub struct PlayerIntensity {
        /// From 0 to 1.
        pub level: f32,
        /// Seconds until it may fall.
        pub engaged: f32,
    }

    /// How far through the run the players are, from 0 to 1.
    pub struct RunProgress {
        /// By the clock.
        pub timed: f64,
        /// As set by the game, which takes precedence.
        pub given: Option<f32>,
    }

    /// The model of the player's fighting style.
    pub struct CounterTactics {
        /// The player's recent speed and fighting distance, in metres.
        pub habits: Option<Vec2>,
        /// The possible camping spot, and the seconds spent fighting from it.
        pub camp: (Vec3, f32),
        /// The latest classification, and the seconds that it has lasted.
        pub reading: (Strategy, f32),
        /// The accepted classification.
        pub strategy: Strategy,
        /// The counter to that.
        pub directive: Directive,
        /// The last strategy that was announced.
        pub announced: Strategy,
        /// Seconds until the next announcement is allowed.
        pub announce_in: f32,
    }

    /// Adaptive difficulty.
    pub struct Adaptive {
        /// From -1 in the players' favour to 1 against them.
        pub lean: f32,
        /// The smoothed lean, which drives NPC speed.
        pub smoothed: f32,
        /// The fighting since the last review.
        pub tally: FightTally,
        /// What it remembers of each player.
        pub players: BTreeMap<StableId, AdaptivePlayer>,
    }

    /// Combat totals, averaged over the players.
    pub struct FightTally {
        /// Seconds of fighting.
        pub seconds: f32,
        /// Attacks made.
        pub shots: f32,
        /// Wounds dealt.
        pub hits: f32,
        /// Enemies killed.
        pub kills: f32,
        /// The health fraction, integrated over those seconds.
        pub health: f32,
    }

    /// Adaptive difficulty's state for one player.
    pub struct AdaptivePlayer {
        /// Seconds for which it still counts as fighting back.
        pub fighting: f32,
        /// The fraction of health that the player lost without fighting back.
        pub given_away: f32,
        /// Whether its fall has been counted.
        pub down: bool,
    }

    /// The combined effect of the difficulty and the wager.
    pub struct Challenge {
        /// The difficulty's multipliers.
        pub grade: Grade,
        /// Adaptive's lean.
        pub lean: f32,
        /// Multiplies new enemies' health.
        pub enemy_health: f32,
        /// Multiplies their damage.
        pub enemy_damage: f32,
        /// Multiplies budgets.
        pub spawn_rate: f32,
        /// Multiplies every NPC's speed.
        pub speed: f32,
        /// Multiplies rewards.
        pub reward: f32,
        /// The wager, as the first tick read it.
        pub stake: Option<f32>,
    }

    /// What pacing read on its last step.
    pub struct PacingInputs {
        /// The health of the player who is worst off.
        pub vitals: Vitals,
        /// Standing enemies.
        pub enemies: u32,
        /// Their shots in flight.
        pub projectiles: u32,
        /// The kill streak.
        pub streak: u32,
        /// Metres to the nearest enemy.
        pub nearest_enemy: Option<f32>,
    }

    /// The weighted parts of the pressure.
    pub struct Pressure {
        /// From lost health.
        pub health: f32,
        /// From enemies.
        pub enemies: f32,
        /// From their shots.
        pub projectiles: f32,
        /// From not being on a streak.
        pub streak: f32,
    }

    /// The ten values of the public `Mood`, under its names.
    pub struct Mood {
        pub tension: f32,
        pub chaos: f32,
        pub dread: f32,
        pub triumph: f32,
        pub calm: f32,
        pub death_proximity: f32,
        pub combat_density: f32,
        pub urgency: f32,
        pub heat_feel: f32,
        pub reward_moment: f32,
    }

    /// The knobs in force.
    pub struct EffectiveKnobs {
        /// The game's knobs combined with the personality and the difficulty.
        pub combined: Knobs,
        /// The game's last valid knobs.
        pub last_good: Knobs,
    }
}
