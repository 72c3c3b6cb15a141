//! What a Commander decides, and the checks that a plan must pass.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{CommanderView, SquadStatus};
use crate::actor::{AlertLevel, Reason};
use crate::orders::{Order, Outcome, Task};
use crate::policy::PlanFault;
use crate::sim::StableId;

/// A Commander's decision. A member that it does not name goes on with the order that it has, and
/// so does one that is given the same order again.
#[derive(Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CommanderPlan {
    /// An order for each member that is to get one.
    pub orders: BTreeMap<StableId, Order>,
    /// Ends the squad's objective.
    pub outcome: Option<Outcome>,
    /// Raises the squad and its members to this level, as far as Alert, or keeps them from cooling.
    pub alert: Option<(AlertLevel, Reason)>,
    /// Asks to decide again within this many seconds, if that is sooner than the routine.
    pub again_in: Option<f32>,
    /// What the squad is up to, for the game and its tools to show.
    pub status: SquadStatus,
}

impl CommanderPlan {
    /// Gives a member an order, in place of any that this plan had for it.
    pub fn order(&mut self, member: StableId, order: Order) {
        self.orders.insert(member, order);
    }

    /// Says why the plan would be refused, if it would.
    pub fn check(&self, view: &CommanderView) -> Result<(), PlanFault> {
        if self.outcome.is_some() && view.objective.is_none() {
            return Err(PlanFault::NoObjective);
        }
        for (&to, order) in &self.orders {
            view.member(to).ok_or(PlanFault::NotUnderCommand(to))?;
            if let Some(cause) = order.fault(&view.layout.axes) {
                return Err(PlanFault::Senseless { to, cause });
            }
            match order.task {
                Task::Attack { target, .. }
                    if view.contacts.iter().all(|c| c.enemy() != Some(target)) =>
                {
                    return Err(PlanFault::UnknownTarget(target));
                }
                Task::Follow { leader, .. } if leader == to || view.member(leader).is_none() => {
                    let cause = "its leader is not another member";
                    return Err(PlanFault::Senseless { to, cause });
                }
                _ => {}
            }
        }
        Ok(())
    }
}
