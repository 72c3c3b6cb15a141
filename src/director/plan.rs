//! The output of a Director's policy, and its validation.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::DirectorView;
use crate::actor::{AlertLevel, Reason};
use crate::orders::Objective;
use crate::policy::PlanFault;
use crate::sim::StableId;

/// A Director's decision. A squad that it does not name goes on with the objective that it has, and
/// so does one that is given the same objective again.
#[derive(Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct DirectorPlan {
    /// For each squad that it names, an objective, or `None` to leave the squad to itself.
    pub objectives: BTreeMap<StableId, Option<Objective>>,
    /// Sets the base's alert level, which otherwise cools with time. Every Commander and NPC that is
    /// calmer is raised to it, as far as Alert: only finding an enemy puts those in Combat.
    pub alert: Option<(AlertLevel, Reason)>,
    /// Asks for this many more units for each squad that it names.
    pub reinforcements: BTreeMap<StableId, u32>,
    /// Asks to decide again within this many seconds, if that is sooner than the routine.
    pub again_in: Option<f32>,
}

/// A Director asks for more units for a squad. Whether any come is not up to it.
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ReinforcementsRequested {
    /// The Director.
    pub base: Entity,
    /// The Commander that they are for.
    pub commander: Entity,
    /// The middle of its turf.
    pub position: Vec3,
    /// How many.
    pub units: u32,
}

impl DirectorPlan {
    /// Gives a squad an objective.
    pub fn assign(&mut self, squad: StableId, objective: Objective) {
        self.objectives.insert(squad, Some(objective));
    }

    /// Gives every squad the same objective.
    pub fn assign_all(&mut self, view: &DirectorView, objective: &Objective) {
        for squad in &view.squads {
            self.assign(squad.id, objective.clone());
        }
    }

    /// Takes back a squad's objective.
    pub fn release(&mut self, squad: StableId) {
        self.objectives.insert(squad, None);
    }

    /// Says why the plan would be refused, if it would.
    pub fn check(&self, view: &DirectorView) -> Result<(), PlanFault> {
        for &to in self.reinforcements.keys() {
            view.squad(to).ok_or(PlanFault::NotUnderCommand(to))?;
        }
        for (&to, objective) in &self.objectives {
            view.squad(to).ok_or(PlanFault::NotUnderCommand(to))?;
            if let Some(objective) = objective
                && let Some(cause) = objective.fault(&view.layout.axes)
            {
                return Err(PlanFault::Senseless { to, cause });
            }
        }
        Ok(())
    }
}
