//! Squad AI: decides who in a squad does what, and where. An NPC with no Commander uses a fallback.
//!
//! A [`CommanderPolicy`] gets a [`CommanderView`] of what the squad has reported, and returns a
//! [`CommanderPlan`]. It has no other way to learn anything, so it cannot cheat.

pub(crate) mod barks;
mod decide;
mod fallback;
mod guarding;
pub(crate) mod heuristic;
mod leash;
mod plan;
mod status;
mod terrain_budget;
mod turf;
mod view;
mod wiped_out;

use std::fmt;

use bevy::ecs::{lifecycle::HookContext, world::DeferredWorld};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

pub use crate::policy::{PlanFault, PlanRefused, PolicyReport};
pub use barks::{Bark, BarkTuning};
pub use fallback::instinct::InstinctTuning;
pub use heuristic::{
    Assignment, BeatTuning, Guidance, HeuristicCommander, PatrolTuning, RoleTuning, SearchTuning,
    TacticTuning,
};
pub use plan::CommanderPlan;
pub use status::{Role, SquadStatus, Tactic};
pub use turf::{ObjectView, PlaceView, Turf, TurfMap};
pub use view::{CommanderView, MemberView, ObjectiveView};

#[cfg(feature = "gizmos")]
pub(crate) use turf::TurfMapCache;

use crate::knowledge::{Contacts, Losses};
use crate::orders::Mission;
use crate::policy::{HasPolicy, HolderCopier, PolicyRunner, policy_trait, reset_all};
use crate::settings::{Live, settings};
use crate::sim::state::copies::Column;
use crate::sim::{Clock, RequiredAppExt, StateAppExt, Step, StepAppExt, Tick};

settings! {
    /// How Commanders and instinct decide.
    pub struct CommanderTuning {
        /// Seconds between routine decisions. News brings the next one forward.
        interval: f32 = 1.0, [0.01, 600, "s"];
        /// The fewest seconds between two decisions that members' outcomes bring forward.
        least_interval: f32 = 0.25, [0, 600, "s"];
        /// Seconds without word from its Commander after which an NPC uses its fallback.
        stale_after: f32 = 3.0, [0.1, 3600, "s"];
        /// Seconds for which an order that could not be carried out is not taken again. The NPC uses its fallback meanwhile.
        retry_after: f32 = 4.0, [0, 3600, "s"];
        /// How far from its post, its route or its home a guard goes for a noise or a glimpse, in metres. It goes
        /// at least as far as it can see, unless its `Station` says otherwise.
        leash: f32 = 20.0, [0, 10_000, "m"];
        /// The round of a guard that was placed with no post or route.
        beat: BeatTuning = default();
        /// Where free patrols go.
        patrols: PatrolTuning = default();
        /// Who is fit for which role.
        roles: RoleTuning = default();
        /// How a squad fights.
        tactics: TacticTuning = default();
        /// How it searches.
        search: SearchTuning = default();
        /// How often NPCs speak up.
        barks: BarkTuning = default();
        /// The fallback of an NPC that nobody commands.
        instinct: InstinctTuning = default();
    }
}

policy_trait! {
    /// Makes a squad's decisions. Any closure from a view to a plan implements it.
    CommanderPolicy: CommanderView => CommanderPlan
}

/// Runs the squad of NPCs that are `MemberOf` this entity. It has no body, and cannot be killed.
///
/// Removing it fails its objective, and leaves the members to their fallback.
#[derive(Component, Reflect, Serialize, Deserialize, Default)]
#[reflect(Component, Default)]
#[component(on_remove = remove_required)]
#[require(Contacts, Losses, Mission, Turf, SquadStatus, turf::TurfMapCache)]
pub struct Commander {
    #[reflect(ignore)]
    #[serde(skip)]
    pub(crate) policy: PolicyRunner<dyn CommanderPolicy>,
    pub(crate) heuristic: HeuristicCommander,
    /// When it last decided.
    pub(crate) decided: Option<Tick>,
    /// When its next decision is due, if its last plan asked for one or time slicing deferred it.
    pub(crate) again: Option<Tick>,
    /// The middle of the turf, if the game gave none.
    pub(crate) middle: Option<Vec3>,
}

fn remove_required(mut world: DeferredWorld, context: HookContext) {
    type Required = (Contacts, Losses, Mission, SquadStatus, turf::TurfMapCache);
    let mut commands = world.commands();
    commands.entity(context.entity).try_remove::<Required>();
}

impl Commander {
    /// A Commander that decides by the game's own policy. The default one uses the heuristic.
    pub fn new(policy: impl CommanderPolicy) -> Self {
        Self {
            policy: PolicyRunner::new(Box::new(policy)),
            ..default()
        }
    }

    /// Statistics on the game's policy, or `None` if this Commander uses only the heuristic.
    pub fn report(&self) -> Option<PolicyReport> {
        self.policy.report()
    }

    /// The middle of its turf, once that is known.
    pub(crate) fn middle(&self, turf: &Turf) -> Option<Vec3> {
        turf.middle.filter(|at| at.is_finite()).or(self.middle)
    }

    pub(crate) fn has_decided(&self) -> bool {
        self.decided.is_some()
    }

    /// Whether its decision was due on this tick, and time slicing deferred it.
    fn is_queued(&self, clock: &Clock) -> bool {
        self.decided != Some(clock.tick()) && self.again.is_some_and(|tick| clock.reached(tick))
    }
}

impl HasPolicy for Commander {
    type Policy = dyn CommanderPolicy;

    fn runner(&self) -> &PolicyRunner<Self::Policy> {
        &self.policy
    }

    fn runner_mut(&mut self) -> &mut PolicyRunner<Self::Policy> {
        &mut self.policy
    }

    fn without_policy(&self) -> Self {
        Self {
            policy: default(),
            heuristic: self.heuristic.clone(),
            ..*self
        }
    }
}

impl fmt::Debug for Commander {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Commander")
            .field("decided", &self.decided)
            .finish_non_exhaustive()
    }
}

pub(crate) fn plugin(app: &mut App) {
    crate::sim::register_set::<crate::sim::StableId>(app);
    app.init_resource::<Live<CommanderTuning>>()
        .add_output_message::<PlanRefused>()
        .add_output_message::<Bark>()
        .register_type::<(Commander, Turf)>()
        .register_saved_component::<SquadStatus>()
        .register_saved_resource::<barks::BarkCooldowns>()
        .register_exact_resource::<terrain_budget::UnfinishedDecisions>("unfinished_decisions")
        .add_step(Step::Bark, barks::emit_barks)
        .register_state::<Commander>(
            reset_all::<Commander>,
            Column::<HolderCopier<Commander>>::tracked(),
        )
        .keep_requirements(Commander::default)
        .add_step(
            Step::Command,
            (
                crate::settings::clamp_changed::<Turf>,
                turf::follow_platforms,
                wiped_out::fail_objectives,
                decide::run_commanders.pipe(crate::knowledge::briefing::brief),
                fallback::run_fallbacks,
            ),
        );
}
