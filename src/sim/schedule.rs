//! The order of everything in a tick.

use bevy::ecs::{
    schedule::{InternedScheduleLabel, ScheduleConfigs},
    system::ScheduleSystem,
};
use bevy::prelude::*;

/// The four stages of a tick, which run in this order.
///
/// Write the game's inputs before [`All`](Self::All) and read the results after it. A run
/// condition on `All` pauses the AI, and its [`Clock`](crate::pacing::Clock) with it. Messages to it wait meanwhile.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DirectorSystems {
    /// Holds the four stages.
    All,
    /// Reads the world, and lets each NPC see, hear and feel it.
    Perception,
    /// Turns percepts into contacts, passes reports up and alerts down.
    Knowledge,
    /// Runs pacing, then Directors, Commanders and instinct, and then spawning.
    Decision,
    /// Carries out orders: paths, steering, attacks and the mover.
    Execution,
}

/// Slots inside the tick where a game answers the crate's questions with its own back end.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum BackendSystems {
    /// Dim or block this tick's [`SightLines`](crate::space::SightLines).
    Sight,
    /// Take and answer [`PathRequests`](crate::space::PathRequests).
    Paths,
}

/// The crate's own steps. All are chained, so no two of its systems are ever unordered.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Begin,
    Configure,
    Stock,
    Admit,
    Survey,
    Level,
    Ride,
    Actors,
    Fall,
    Look,
    AskForPacing,
    AskForSpawning,
    Answer,
    Notice,
    Learn,
    Pace,
    Script,
    Direct,
    Command,
    Spawn,
    Intend,
    FindPaths,
    Act,
    Drive,
    Announce,
    Bark,
}

/// The schedule that the game chose for the tick.
#[derive(Resource, Clone, Copy)]
pub(crate) struct TickSchedule(pub InternedScheduleLabel);

pub(crate) trait StepAppExt {
    /// Adds systems that run one after another, in a step that no other module uses.
    fn add_step<M>(
        &mut self,
        step: Step,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self;
}

impl StepAppExt for App {
    fn add_step<M>(
        &mut self,
        step: Step,
        systems: impl IntoScheduleConfigs<ScheduleSystem, M>,
    ) -> &mut Self {
        let schedule = self.world().resource::<TickSchedule>().0;
        let systems: ScheduleConfigs<ScheduleSystem> = systems.chain();
        self.add_systems(schedule, systems.in_set(step))
    }
}

pub(crate) fn plugin(app: &mut App) {
    use {DirectorSystems as Stage, Step::*};
    let schedule = app.world().resource::<TickSchedule>().0;
    let sight = BackendSystems::Sight;
    app.configure_sets(
        schedule,
        (
            (
                Stage::Perception,
                Stage::Knowledge,
                Stage::Decision,
                Stage::Execution,
            )
                .chain()
                .in_set(Stage::All),
            (
                Begin,
                Configure,
                Stock,
                Admit,
                Survey,
                Level,
                Ride,
                Actors,
                Fall,
                Look,
                AskForPacing,
                AskForSpawning,
                sight,
                Answer,
                Notice,
            )
                .chain()
                .in_set(Stage::Perception),
            Learn.in_set(Stage::Knowledge),
            (Pace, Script, Direct, Command, Spawn)
                .chain()
                .in_set(Stage::Decision),
            (
                Intend,
                BackendSystems::Paths,
                FindPaths,
                Act,
                Drive,
                Announce,
                Bark,
            )
                .chain()
                .in_set(Stage::Execution),
        ),
    );
}
