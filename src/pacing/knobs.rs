//! The designer's global multipliers for NPCs, and their product with the personality and difficulty.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Challenge, PacingTuning, Personality};
use crate::settings::{Live, check, settings};

settings! {
    /// The designer's controls over all NPCs. All start neutral, and only the game, a tuning file or the workbench writes them.
    #[derive(Resource)]
    #[reflect(Resource)]
    pub struct Knobs {
        /// Wounded NPCs break off and come back later, instead of pressing on.
        force_retreat: bool = false;
        /// No NPC starts an attack.
        suppress_firing: bool = false;
        /// Multiplies how often NPCs attack.
        fire_rate: f32 = 1.0, [0, 10, "×"];
        /// Multiplies how far NPCs see.
        aggro_range: f32 = 1.0, [0, 10, "×"];
        /// Multiplies the health that enemies are spawned with.
        enemy_health: f32 = 1.0, [0.05, 100, "×"];
        /// Multiplies how many enemies a wave has.
        enemy_count: f32 = 1.0, [0, 100, "×"];
    }
}

/// The knobs in force: the [`Knobs`] combined with the [`Personality`] and the difficulty. Read-only.
#[derive(
    Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Deref,
)]
#[reflect(Resource)]
pub struct EffectiveKnobs {
    #[deref]
    pub(crate) combined: Knobs,
    pub(crate) last_good: Knobs,
}

pub(crate) fn update_effective(
    (knobs, personality, challenge): (Res<Knobs>, Res<Personality>, Res<Challenge>),
    tuning: Res<Live<PacingTuning>>,
    mut effective: ResMut<EffectiveKnobs>,
) {
    let mut good = effective.last_good;
    if *knobs != good {
        match check(&*knobs) {
            Ok(()) => good = *knobs,
            Err(fault) if knobs.is_changed() => {
                error!("Knobs: {fault}; the last good values stay in force");
            }
            Err(_) => {}
        }
    }
    let temper = personality.temper(&tuning.personality);
    effective.set_if_neq(EffectiveKnobs {
        combined: Knobs {
            force_retreat: good.force_retreat || temper.force_retreat,
            fire_rate: good.fire_rate * temper.fire_rate,
            aggro_range: good.aggro_range * temper.aggro_range * challenge.grade.aggro_range,
            ..good
        },
        last_good: good,
    });
}
