//! Base-level AI: decides each squad's objective, and how alert the base is.
//!
//! A [`DirectorPolicy`] gets a [`DirectorView`] of what its Commanders know, and returns a
//! [`DirectorPlan`]. It never orders an NPC.

mod chain_of_command;
mod coverage;
mod decide;
#[cfg(feature = "gizmos")]
mod garrisons;
mod heuristic;
mod plan;
mod point_tree;
pub(crate) mod roster;
mod view;

use std::{collections::BTreeMap, fmt};

use bevy::ecs::{lifecycle::HookContext, world::DeferredWorld};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

pub use heuristic::HeuristicDirector;
pub use plan::{DirectorPlan, ReinforcementsRequested};
pub use view::{DirectorView, SquadView, UnitView, ZoneView};

#[cfg(feature = "gizmos")]
pub(crate) use garrisons::Garrisons;

use crate::knowledge::{Contacts, Losses};
use crate::policy::{HasPolicy, HolderCopier, PolicyReport, PolicyRunner, policy_trait, reset_all};
use crate::settings::{Live, settings};
use crate::sim::state::copies::Column;
use crate::sim::{RequiredAppExt, StableId, StateAppExt, Step, StepAppExt, Tick};

settings! {
    /// How Directors decide.
    pub struct DirectorTuning {
        /// Seconds between routine decisions. News brings the next one forward.
        interval: f32 = 5.0, [0.01, 600, "s"];
        /// Seconds since an enemy was last sensed for which the fight counts as going on.
        fight_lasts: f32 = 6.0, [0.1, 600, "s"];
        /// Seconds between the heuristic's decisions while any squad is stirred up.
        alarm_interval: f32 = 1.0, [0.01, 600, "s"];
        /// How many units it wants in a fight.
        wanted_in_a_fight: u32 = 6, [0, 100_000];
        /// How far it sends them, in metres.
        help_range: f32 = 150.0, [0, 100_000, "m"];
        /// The radius of the scene of a fight, in metres: who counts as there, and what is swept.
        scene_radius: f32 = 15.0, [1, 90, "m"];
        /// Whether it corrects squads that would leave a zone bare or overcrowded.
        corrects: bool = true;
        /// The garrison of a derived zone, as a share of its squad's full strength.
        garrison_share: f32 = 0.34, [0, 1];
        /// The capacity of a derived zone, as a multiple of that strength.
        capacity_share: f32 = 3.0, [1, 1000, "×"];
        /// The share of its full strength at which a squad is called home and needs reinforcing.
        mauled_at: f32 = 0.34, [0, 1];
        /// The fewest seconds between two requests for reinforcements.
        request_interval: f32 = 45.0, [0, 3600, "s"];
        /// Seconds after which an objective that has not ended is given up.
        objective_lasts: f32 = 45.0, [1, 3600, "s"];
    }
}

policy_trait! {
    /// Makes a base's decisions. Any closure from a view to a plan implements it.
    DirectorPolicy: DirectorView => DirectorPlan
}

/// Runs the base whose Commanders are `SquadOf` this entity. It has no body, and cannot be killed.
#[derive(Component, Reflect, Serialize, Deserialize, Default)]
#[reflect(Component, Default)]
#[component(on_remove = remove_required)]
#[require(Contacts, Losses)]
pub struct Director {
    #[reflect(ignore)]
    #[serde(skip)]
    pub(crate) policy: PolicyRunner<dyn DirectorPolicy>,
    pub(crate) heuristic: HeuristicDirector,
    /// When its next decision is due, unless something triggers one sooner. `None` until its first decision.
    pub(crate) again: Option<Tick>,
    /// Each squad's roster, by its Commander. These field names are stored in saves, and must stay.
    pub(crate) rosters: BTreeMap<StableId, roster::SquadRoster>,
}

fn remove_required(mut world: DeferredWorld, HookContext { entity, .. }: HookContext) {
    let mut commands = world.commands();
    commands.entity(entity).try_remove::<(Contacts, Losses)>();
}

impl Director {
    /// A Director that decides by the game's own policy. The default one uses the heuristic.
    pub fn new(policy: impl DirectorPolicy) -> Self {
        Self {
            policy: PolicyRunner::new(Box::new(policy)),
            ..default()
        }
    }

    /// Statistics on the game's policy, or `None` if this Director uses only the heuristic.
    pub fn report(&self) -> Option<PolicyReport> {
        self.policy.report()
    }
}

impl HasPolicy for Director {
    type Policy = dyn DirectorPolicy;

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
            rosters: self.rosters.clone(),
            ..*self
        }
    }
}

impl fmt::Debug for Director {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Director").finish_non_exhaustive()
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Live<DirectorTuning>>()
        .add_output_message::<ReinforcementsRequested>()
        .register_type::<(Director, roster::SquadRoster)>()
        .register_state::<Director>(
            reset_all::<Director>,
            Column::<HolderCopier<Director>>::tracked(),
        )
        .keep_requirements(Director::default)
        .add_step(
            Step::Direct,
            (
                crate::settings::clamp_changed::<crate::space::Zone>,
                chain_of_command::warn_of_broken_links,
                chain_of_command::end_orphaned_objectives,
                decide::run_directors,
            ),
        );
}
