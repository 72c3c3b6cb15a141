//! Save conversions for pacing: rhythm, intensity, difficulty and mood.

use std::collections::BTreeMap;

use crate::actor::Vitals;
use crate::pacing::{
    Challenge, CounterTactics, Directive, EffectiveKnobs, Grade, Heat, Intensity, KillStreak,
    Knobs, Mood, PacingInputs, Personality, Phase, Pressure, Rhythm, RunProgress, Strategy,
    Takeover,
    difficulty::adaptive::{Adaptive, AdaptivePlayer, FightTally},
    rhythm::{RhythmScript, intensity::PlayerIntensity},
};
use crate::save::schema::pacing;
use crate::sim::StableId;

unchanged!(Directive, Grade, Knobs, Takeover, Vitals);
unchanged!(Personality, Phase, Strategy);

fields!(Rhythm => pacing::Rhythm { phase, elapsed, length, floor, beat, aim, script, began_at, is_sheltered });
variants!(RhythmScript => pacing::RhythmScript { None, Waiting(takeover), Holding(seconds) });
newtype!(Intensity => BTreeMap<StableId, pacing::PlayerIntensity>);
fields!(PlayerIntensity => pacing::PlayerIntensity { level, engaged });
fields!(RunProgress => pacing::RunProgress { timed, given });
fields!(CounterTactics => pacing::CounterTactics {
    habits, camp, reading, strategy, directive, announced, announce_in
});

fields!(Adaptive => pacing::Adaptive { lean, smoothed, tally, players });
fields!(FightTally => pacing::FightTally { seconds, shots, hits, kills, health });
fields!(AdaptivePlayer => pacing::AdaptivePlayer { fighting, given_away, down });
fields!(Challenge => pacing::Challenge {
    grade, lean, enemy_health, enemy_damage, spawn_rate, speed, reward, stake
});

newtype!(KillStreak => u32);
newtype!(Heat => f32);
fields!(PacingInputs => pacing::PacingInputs { vitals, enemies, projectiles, streak, nearest_enemy });
fields!(Pressure => pacing::Pressure { health, enemies, projectiles, streak });
fields!(Mood => pacing::Mood {
    tension, chaos, dread, triumph, calm, death_proximity, combat_density, urgency, heat_feel,
    reward_moment
});
fields!(EffectiveKnobs => pacing::EffectiveKnobs { combined, last_good });
