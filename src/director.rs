//! What each squad of a base is to achieve, and how alert the base is.
//!
//! A [`DirectorPolicy`] gets a [`DirectorView`] of what its Commanders know, and returns a
//! [`DirectorPlan`]. It never orders an NPC.

mod decide;
mod heuristic;
mod plan;
mod view;

use std::fmt;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

pub use heuristic::HeuristicDirector;
pub use plan::DirectorPlan;
pub use view::{DirectorView, SquadView, UnitView};

use crate::knowledge::{Contacts, Losses};
use crate::sim::{Live, RunState, StableIds, StateAppExt, Step, StepAppExt, Tick, settings};

settings! {
    /// How Directors decide.
    pub struct DirectorTuning {
        /// Seconds between routine decisions. News brings the next one forward.
        interval: f32 = 5.0, [0.01, 600];
        /// Seconds since an enemy was last sensed for which the fight counts as going on.
        fight_lasts: f32 = 6.0, [0.1, 600];
        /// How many squads are sent to help one that is in a fight.
        helpers: u32 = 1, [0, 100];
        /// Seconds after which an objective that has not ended is given up.
        objective_lasts: f32 = 45.0, [1, 3600];
    }
}

/// Decides for a base. A closure from a view to a plan is one too.
///
/// It must depend on nothing but its views and its own state, or runs will not replay.
pub trait DirectorPolicy: Send + Sync + 'static {
    /// Makes a plan. If the plan is invalid it is refused, and the heuristic decides instead.
    fn decide(&mut self, view: &DirectorView) -> DirectorPlan;

    /// Its state, which goes into the state hash. A policy that keeps none needs no such method.
    fn save(&self) -> Vec<u8> {
        Vec::new()
    }

    /// Forgets its state, because a new run begins.
    fn reset(&mut self) {}
}

impl<F: FnMut(&DirectorView) -> DirectorPlan + Send + Sync + 'static> DirectorPolicy for F {
    fn decide(&mut self, view: &DirectorView) -> DirectorPlan {
        self(view)
    }
}

/// Runs the base whose Commanders are `SquadOf` this entity. It has no body, and cannot be killed.
#[derive(Component, Reflect, Serialize, Deserialize, Default)]
#[reflect(Component, Default)]
#[require(Contacts, Losses)]
pub struct Director {
    #[reflect(ignore)]
    #[serde(skip)]
    policy: Option<Box<dyn DirectorPolicy>>,
    heuristic: HeuristicDirector,
    decided: Option<Tick>,
}

impl Director {
    /// A Director that decides by the game's own policy. The default one uses the heuristic.
    pub fn new(policy: impl DirectorPolicy) -> Self {
        Self {
            policy: Some(Box::new(policy)),
            ..default()
        }
    }

    fn reset(&mut self) {
        let mut policy = self.policy.take();
        policy.iter_mut().for_each(|policy| policy.reset());
        *self = Self {
            policy,
            ..default()
        };
    }
}

impl fmt::Debug for Director {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Director")
            .field("decided", &self.decided)
            .finish_non_exhaustive()
    }
}

pub(crate) fn plugin(app: &mut App) {
    app.init_resource::<Live<DirectorTuning>>()
        .register_type::<Director>()
        .run_state(
            |world, bytes| {
                for (id, entity) in world.resource::<StableIds>().iter() {
                    if let Some(director) = world.get::<Director>(entity) {
                        let own = director.policy.as_ref().map(|policy| policy.save());
                        RunState::write(&(id, director, own), bytes);
                    }
                }
            },
            |world| {
                let mut directors = world.query::<&mut Director>();
                directors
                    .iter_mut(world)
                    .for_each(|mut director| director.reset());
            },
        )
        .add_step(Step::Direct, decide::direct);
}
