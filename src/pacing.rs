//! The unseen author of the run: pressure, heat, personality, mood and knobs.
//!
//! Pacing reads the truth about the players, and reaches NPCs only as numbers with no position in
//! them. Its steps are plain functions of a [`PacingInputs`], so they can be tried without an app.

mod heat;
mod inputs;
mod knobs;
mod mood;
mod personality;
mod pressure;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

pub use heat::{Heat, HeatTuning};
pub use inputs::{KillStreak, PacingInputs};
pub use knobs::{EffectiveKnobs, Knobs};
pub use mood::{Mood, MoodTuning};
pub use personality::{Personality, PersonalityTuning, Temper};
pub use pressure::{Pressure, PressureTuning};

use crate::sim::{Clock, Live, StateAppExt, Step, StepAppExt, settings};

settings! {
    /// Every number in pacing.
    pub struct PacingTuning {
        /// How hard-pressed the player counts as.
        pressure: PressureTuning = default();
        /// How heat follows pressure.
        heat: HeatTuning = default();
        /// What heat does to NPCs.
        personality: PersonalityTuning = default();
        /// How mood follows the run.
        mood: MoodTuning = default();
    }
}

/// Whether pacing runs. The game writes it.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[reflect(Resource)]
#[non_exhaustive]
pub enum Pacing {
    /// Pressure, heat and mood follow the run.
    #[default]
    On,
    /// They stay as they are, or as the game sets them. Knobs and personality still apply.
    Off,
}

/// A command that puts pressure, heat, mood and the kill streak back as a run starts them.
///
/// [`Knobs`] belongs to the designer, and stays.
#[derive(Clone, Copy, Debug, Default)]
pub struct ResetPacing;

impl Command for ResetPacing {
    type Out = ();

    fn apply(self, world: &mut World) {
        let Some(&Live(tuning)) = world.get_resource::<Live<PacingTuning>>() else {
            error!("`ResetPacing` needs `DirectorPlugin`");
            return;
        };
        let heat = Heat::new(tuning.heat.start);
        world.insert_resource(heat);
        world.insert_resource(Personality::at(heat, &tuning.personality));
        world.insert_resource(Pressure::default());
        world.insert_resource(Mood::default());
        world.insert_resource(PacingInputs::default());
        world.insert_resource(KillStreak::default());
    }
}

fn step(
    (inputs, clock, tuning): (Res<PacingInputs>, Res<Clock>, Res<Live<PacingTuning>>),
    mut pressure: ResMut<Pressure>,
    mut heat: ResMut<Heat>,
    mut mood: ResMut<Mood>,
) {
    *pressure = Pressure::of(&inputs, &tuning.pressure);
    *heat = heat.step(*pressure, clock.dt(), &tuning.heat);
    *mood = mood.step(&inputs, *pressure, clock.dt(), &tuning.mood);
}

pub(crate) fn plugin(app: &mut App) {
    let on = || resource_exists_and_equals(Pacing::On);
    app.init_resource::<Live<PacingTuning>>()
        .init_resource::<Pacing>()
        .init_resource::<Knobs>()
        .init_resource::<KillStreak>()
        .register_type::<(Pacing, Knobs, KillStreak)>()
        .run_resource::<PacingInputs>()
        .run_resource::<Pressure>()
        .run_resource::<Heat>()
        .run_resource::<Mood>()
        .run_resource::<Personality>()
        .run_resource::<EffectiveKnobs>()
        .run_state(|_, _| {}, |world| ResetPacing.apply(world))
        .add_step(
            Step::Pace,
            (
                heat::start,
                inputs::gather.run_if(on()),
                step.run_if(on()),
                personality::follow_heat,
                knobs::combine,
            ),
        );
}
