//! The output of a Director's policy, and its validation.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::DirectorView;
use crate::actor::{AlertLevel, Reason};
use crate::orders::Objective;
use crate::policy::PlanFault;
use crate::sim::StableId;

/// A Director's decision. A squad keeps its current objective if the plan omits the squad or
/// repeats that objective.
#[derive(Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct DirectorPlan {
    /// A new objective for each squad listed, or `None` to cancel its objective.
    pub objectives: BTreeMap<StableId, Option<Objective>>,
    /// Sets the base's alert level, which otherwise decays with time. Calmer Commanders and NPCs are raised
    /// to it, capped at Alert: they enter Combat only by finding an enemy.
    pub alert: Option<(AlertLevel, Reason)>,
    /// Asks for this many more units for each squad that it names.
    pub reinforcements: BTreeMap<StableId, u32>,
    /// Asks to decide again within this many seconds, if that is sooner than the next routine decision.
    pub again_in: Option<f32>,
}

/// A Director asks for more units for a squad. It is only a request: the Director spawns nothing.
#[derive(Message, Clone, Copy, Debug)]
#[non_exhaustive]
pub struct ReinforcementsRequested {
    /// The Director.
    pub base: Entity,
    /// The Commander of the squad that needs the units.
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

    /// Cancels a squad's objective.
    pub fn release(&mut self, squad: StableId) {
        self.objectives.insert(squad, None);
    }

    /// Validates the plan against a view. The error says why it would be refused.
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
