//! Converting pacing.

use std::collections::BTreeMap;

use crate::actor::Vitals;
use crate::pacing::{
    Challenge, CounterTactics, Directive, EffectiveKnobs, Grade, Heat, Intensity, KillStreak,
    Knobs, Mood, PacingInputs, Personality, Phase, Pressure, Rhythm, RunProgress, Strategy,
    Takeover,
    adaptive::{Adaptive, Conduct, Tally},
    intensity::Strain,
    rhythm::Script,
};
use crate::save::schema;
use crate::sim::StableId;

unchanged!(Directive, Grade, Knobs, Takeover, Vitals);
unchanged!(Personality, Phase, Strategy);

fields!(Rhythm => schema::Rhythm { phase, elapsed, length, floor, beat, aim, script });
variants!(Script => schema::RhythmScript { None, Waiting(takeover), Holding(seconds) });
newtype!(Intensity => BTreeMap<StableId, schema::PlayerIntensity>);
fields!(Strain => schema::PlayerIntensity { level, engaged });
fields!(RunProgress => schema::RunProgress { timed, given });
fields!(CounterTactics => schema::CounterTactics {
    habits, camp, reading, strategy, directive, announced, hush as announce_in
});

fields!(Adaptive => schema::Adaptive { lean, smoothed, tally, players });
fields!(Tally => schema::FightTally { seconds, shots, hits, kills, health });
fields!(Conduct => schema::AdaptivePlayer { fighting, given_away, down });
fields!(Challenge => schema::Challenge {
    grade, lean, enemy_health, enemy_damage, spawn_rate, speed, reward, stake
});

newtype!(KillStreak => u32);
newtype!(Heat => f32);
fields!(PacingInputs => schema::PacingInputs { vitals, enemies, projectiles, streak, nearest_enemy });
fields!(Pressure => schema::Pressure { health, enemies, projectiles, streak });
fields!(Mood => schema::Mood {
    tension, chaos, dread, triumph, calm, death_proximity, combat_density, urgency, heat_feel,
    reward_moment
});
fields!(EffectiveKnobs => schema::EffectiveKnobs { combined, last_good });
