//! The four bands of heat, and what each does to NPCs.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Heat, PacingTuning};
use crate::settings::{Live, settings};

settings! {
    /// What one [`Personality`] does to the knobs.
    pub struct Temper {
        /// Multiplies how often NPCs attack.
        fire_rate: f32 = 1.0, [0.05, 10, "×"];
        /// Multiplies how far NPCs see once they are alert or in combat.
        aggro_range: f32 = 1.0, [0.05, 10, "×"];
        /// Whether wounded NPCs break off and come back later.
        force_retreat: bool = false;
    }
}

settings! {
    /// Where each [`Personality`] starts, and what it does.
    pub struct PersonalityTuning {
        /// The heat at which Guardian gives way to Conductor.
        conductor_from: f32 = 3.0, [1, 10];
        /// The heat at which Conductor gives way to Predator.
        predator_from: f32 = 6.0, [1, 10];
        /// The heat at which Predator gives way to Demon.
        demon_from: f32 = 9.0, [1, 10];
        /// The coolest band.
        guardian: Temper = Temper { fire_rate: 0.7, aggro_range: 0.8, force_retreat: false };
        /// The neutral band.
        conductor: Temper = default();
        /// The hot band.
        predator: Temper = Temper { fire_rate: 1.3, aggro_range: 1.2, force_retreat: true };
        /// The hottest band.
        demon: Temper = Temper { fire_rate: 1.6, aggro_range: 1.3, force_retreat: true };
    }
}

/// The band that [`Heat`] is in. The crate writes it, only on change.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Resource)]
pub enum Personality {
    /// Low heat: NPCs hold back.
    Guardian,
    /// Neutral.
    #[default]
    Conductor,
    /// High heat: NPCs are more aggressive.
    Predator,
    /// The highest heat: NPCs are at their most aggressive.
    Demon,
}

impl Personality {
    /// The band of a heat.
    pub(crate) fn at(heat: Heat, tuning: &PersonalityTuning) -> Self {
        match heat.get() {
            heat if heat >= tuning.demon_from => Self::Demon,
            heat if heat >= tuning.predator_from => Self::Predator,
            heat if heat >= tuning.conductor_from => Self::Conductor,
            _ => Self::Guardian,
        }
    }

    /// This band's effect on the knobs.
    pub(crate) fn temper(self, tuning: &PersonalityTuning) -> Temper {
        match self {
            Self::Guardian => tuning.guardian,
            Self::Conductor => tuning.conductor,
            Self::Predator => tuning.predator,
            Self::Demon => tuning.demon,
        }
    }
}

pub(crate) fn follow_heat(
    heat: Res<Heat>,
    tuning: Res<Live<PacingTuning>>,
    mut personality: ResMut<Personality>,
) {
    personality.set_if_neq(Personality::at(*heat, &tuning.personality));
}
