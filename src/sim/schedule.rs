//! The system sets of a tick, and their order.

use bevy::ecs::{schedule::InternedScheduleLabel, system::ScheduleSystem};
use bevy::prelude::*;

/// The four stages of a tick, which run in this order.
///
/// Write the game's inputs before [`All`](Self::All) and read the results after it. A run
/// condition on `All` pauses the AI, and its [`Clock`](crate::sim::Clock) with it. Messages to it wait meanwhile.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DirectorSystems {
    /// Holds the four stages.
    All,
    /// Reads the world, and lets each NPC see, hear and feel it.
    Perception,
    /// Turns percepts into contacts, passes reports up and alerts down.
    Knowledge,
    /// Runs pacing, then behaviours, Directors, Commanders and instinct, and then spawning.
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

/// The crate's internal system sets, in order. All are chained, so no two of its systems are ever unordered.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Step {
    Begin,          // the seed and the clock
    Configure,      // applies the tuning
    ListTypes,      // rebuilds the spawn table
    ReadMarkers,    // makes what a level editor placed
    LimitNpcs,      // refuses NPCs over the limit
    ReadColliders,  // reads the physics engine's colliders
    Level,          // syncs the level
    CheckMarkers,   // checks new doors and NPCs against the level
    BakeFlow,       // keeps the flow map up to date
    CarryRiders,    // carries NPCs on moving platforms
    Actors,         // reads actors' positions and state
    ListDue,        // lists the NPCs that think on this tick
    Homes,          // gives new NPCs a home
    Specialists,    // specialist set-up and deaths
    ReadLights,     // copies Bevy's lights to lamps
    Look,           // NPCs' sight queries
    AskForPacing,   // pacing's sight queries
    AskForSpawning, // spawning's sight queries
    CollectSight,   // collects the results for those two
    Notice,         // wounds, shots, hearing and awareness
    SensePanic,     // who sees or hears a friend in a panic
    Learn,          // contacts, calls and alerts
    Pace,           // pacing
    GameOrders,     // applies the game's orders
    UseObjects,     // times the use of smart objects, and applies what they do
    Behave,         // challenges, companions and behaviours
    Direct,         // Directors decide
    Command,        // Commanders decide
    ClaimSlots,     // gives out smart objects' slots
    Spawn,          // spawning
    RunTasks,       // turns orders into intents
    FindPaths,      // serves path requests
    Act,            // movement and combat
    MoveBodies,     // moves physics bodies
    ReleaseSlots,   // frees the slots of orders that ended on this tick
    Announce,       // reports orders that ended
    Bark,           // barks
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
        self.add_systems(schedule, systems.chain().in_set(step))
    }
}

pub(crate) fn plugin(app: &mut App) {
    use {BackendSystems::*, DirectorSystems::*, Step::*};
    let schedule = app.world().resource::<TickSchedule>().0;
    let stages = (Perception, Knowledge, Decision, Execution);
    let perception = (
        (Begin, Configure, ListTypes, ReadMarkers, LimitNpcs).chain(),
        (ReadColliders, Level, CheckMarkers, BakeFlow).chain(),
        CarryRiders,
        Actors,
        ListDue,
        Homes,
        Specialists,
        ReadLights,
        Look,
        AskForPacing,
        AskForSpawning,
        Sight,
        CollectSight,
        Notice,
        SensePanic,
    );
    let decision = (
        Pace, GameOrders, UseObjects, Behave, Direct, Command, ClaimSlots, Spawn,
    );
    let execution = (
        RunTasks,
        Paths,
        FindPaths,
        Act,
        MoveBodies,
        ReleaseSlots,
        Announce,
        Bark,
    );
    let sets = (
        stages.chain().in_set(All),
        perception.chain().in_set(Perception),
        Learn.in_set(Knowledge),
        decision.chain().in_set(Decision),
        execution.chain().in_set(Execution),
    );
    app.configure_sets(schedule, sets);
}
