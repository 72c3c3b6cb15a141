//! What one NPC does of its own accord: a routine and reactions from a file, challenging a trespasser, looking in
//! hiding places, using smart objects, and being a companion.
//!
//! Each of these gives the NPC ordinary [orders](crate::orders), from what that NPC knows.

mod companion;
mod conditions;
mod file;
mod hiding;
mod lamps;
mod objects;
mod panic;
pub(crate) mod program;
mod runner;
pub(crate) mod state;
mod steps;
pub(crate) mod trespass;

use bevy::prelude::*;

pub use companion::{CaughtUp, CompanionTuning};
pub use hiding::HidingTuning;
pub use lamps::LampLit;
pub use objects::{HiderFound, ObjectUsed};
pub use panic::PanicTuning;
pub use program::{Behaviours, StepView};
pub use state::{Acting, ActionPhase, Behaviour, BehaviourState, Composure, Reported};
pub use trespass::{ChallengeStage, Challenged, TrespassTuning};

use crate::actor::CompanionOf;
use crate::settings::{Live, settings};
use crate::sim::state::copies::Marker;
use crate::sim::{RequiredAppExt, StateAppExt, Step, StepAppExt, TickSchedule};
use crate::space::Lamp;

settings! {
    /// The numbers of what NPCs do of their own accord.
    pub struct BehaviourTuning {
        /// Seconds between two checks of an NPC's reactions.
        interval: f32 = 0.125, [0.01, 5, "s"];
        /// Seconds that a witness takes to tell a guard.
        report_time: f32 = 1.0, [0, 60, "s"];
        /// How far off an NPC looks for a smart object, a place, an exit or a guard, in metres.
        reach: f32 = 80.0, [1, 10_000, "m"];
        /// How panic spreads.
        panic: PanicTuning = default();
        /// How a trespasser is dealt with.
        trespass: TrespassTuning = default();
        /// How hiding places are searched.
        hiding: HidingTuning = default();
        /// How companions behave.
        companion: CompanionTuning = default();
    }
}

/// The systems that have work only where there are smart objects.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct ObjectSystems;

/// Systems with no work are skipped, since fetching their parameters would show in a small game's tick.
pub(crate) fn plugin(app: &mut App) {
    let schedule = app.world().resource::<TickSchedule>().0;
    app.init_resource::<Live<BehaviourTuning>>()
        .keep_resource::<Behaviours>()
        .keep_requirements(BehaviourState::default)
        .add_output_message::<Acting>()
        .add_output_message::<Reported>()
        .add_output_message::<ObjectUsed>()
        .add_output_message::<LampLit>()
        .add_output_message::<HiderFound>()
        .add_output_message::<Challenged>()
        .add_output_message::<CaughtUp>()
        .copy_with::<objects::Manning>(Marker::new(|| objects::Manning))
        .register_type::<Behaviour>()
        .register_saved_component::<BehaviourState>()
        .register_saved_component::<Composure>()
        .register_saved_resource::<trespass::Challenges>()
        .add_observer(companion::join_faction)
        .add_observer(companion::dismiss)
        .configure_sets(schedule, ObjectSystems.run_if(objects::are_in_use))
        .add_step(
            Step::SensePanic,
            panic::spread_panic.run_if(any_with_component::<BehaviourState>),
        )
        .add_step(
            Step::UseObjects,
            (
                (objects::time_uses.pipe(objects::apply_uses)).in_set(ObjectSystems),
                objects::hand_out_guns.in_set(ObjectSystems),
                lamps::relight.run_if(any_with_component::<Lamp>),
            ),
        )
        .add_step(
            Step::Behave,
            (
                runner::attach_states,
                trespass::challenge.run_if(trespass::has_suspects),
                hiding::search_hiding_places.in_set(ObjectSystems),
                (companion::accompany, companion::catch_up::catch_up)
                    .chain()
                    .run_if(any_with_component::<CompanionOf>),
                (runner::run_behaviours.pipe(runner::reports::deliver_reports))
                    .run_if(any_with_component::<BehaviourState>),
            ),
        )
        .add_step(Step::ClaimSlots, objects::claim_slots.in_set(ObjectSystems))
        .add_step(
            Step::ReleaseSlots,
            objects::release_slots.in_set(ObjectSystems),
        );
}
