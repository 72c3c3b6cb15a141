//! The plugin, which only composes the modules' own.

use bevy::ecs::schedule::{InternedScheduleLabel, ScheduleLabel};
use bevy::prelude::*;

use crate::config::{
    files::{self, DesignFile},
    npc_type, tuning,
};
use crate::settings::asset::AssetFile;
use crate::sim::{Axes, Plane, RunSeed, SeedSource, TickSchedule};
use crate::trained::TrainedPolicy;
use crate::{
    actor, brain, commander, director, editor, knowledge, orders, pacing, perception, sim, space,
    spawning,
};

/// Adds the AI to a game. The default suits 3D: the ground is XZ, and a unit is a metre.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::prelude::*;
/// App::new().add_plugins(DirectorPlugin::xy().units_per_metre(32.0).seed(7));
/// ```
#[derive(Clone, Debug)]
pub struct DirectorPlugin {
    plane: Plane,
    units_per_metre: f32,
    seed: Option<u64>,
    schedule: InternedScheduleLabel,
}

impl Default for DirectorPlugin {
    fn default() -> Self {
        Self {
            plane: Plane::Xz,
            units_per_metre: 1.0,
            seed: None,
            schedule: FixedUpdate.intern(),
        }
    }
}

impl DirectorPlugin {
    /// For 2D: the ground is XY, and Z is left alone.
    pub fn xy() -> Self {
        Self {
            plane: Plane::Xy,
            ..default()
        }
    }

    /// Says how many of the game's units, such as pixels, make a metre.
    pub fn units_per_metre(self, units_per_metre: f32) -> Self {
        Self {
            units_per_metre,
            ..self
        }
    }

    /// Names the run's seed. See [`RunSeed`] for what it is otherwise.
    pub fn seed(self, seed: u64) -> Self {
        let seed = Some(seed);
        Self { seed, ..self }
    }

    /// Runs the tick in this schedule instead of `FixedUpdate`. Each run of it counts as one
    /// timestep of `Time<Fixed>`.
    pub fn in_schedule(self, schedule: impl ScheduleLabel) -> Self {
        let schedule = schedule.intern();
        Self { schedule, ..self }
    }
}

impl Plugin for DirectorPlugin {
    fn build(&self, app: &mut App) {
        let mut scale = self.units_per_metre;
        if !scale.is_normal() || scale < 0.0 {
            error!("`units_per_metre` is {scale}, but must be above zero; 1 is used");
            scale = 1.0;
        }
        app.insert_resource(TickSchedule(self.schedule))
            .insert_resource(Axes::new(self.plane, scale))
            .insert_resource(self.seed.map(RunSeed).unwrap_or_default())
            .insert_resource(self.seed.map_or(SeedSource::Game, |_| SeedSource::Settled))
            .add_plugins((
                sim::plugin,
                space::plugin,
                actor::plugin,
                pacing::plugin,
                perception::plugin,
                knowledge::plugin,
                orders::plugin,
                brain::plugin,
                commander::plugin,
                director::plugin,
                spawning::plugin,
                npc_type::plugin,
                tuning::plugin,
                files::plugin,
                editor::plugin,
            ))
            .add_plugins((crate::behaviour::plugin, crate::rollback::plugin));
        #[cfg(feature = "lights")]
        app.add_plugins(crate::integrations::lights::plugin);
    }

    fn finish(&self, app: &mut App) {
        DesignFile::register_loader(app);
        TrainedPolicy::register_loader(app);
        #[cfg(feature = "navmesh")]
        space::nav_service::baked::register_loader(app);
    }
}
