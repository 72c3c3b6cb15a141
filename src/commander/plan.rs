//! The output of a Commander's policy, and its validation.

use std::collections::BTreeMap;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{CommanderView, SquadStatus};
use crate::actor::{AlertLevel, Reason};
use crate::orders::{Order, Outcome, Task};
use crate::policy::PlanFault;
use crate::sim::StableId;

/// A Commander's decision. A member keeps its current order if the plan omits the member or
/// repeats that order.
#[derive(Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct CommanderPlan {
    /// An order for each member that is to get one.
    pub orders: BTreeMap<StableId, Order>,
    /// Ends the squad's objective.
    pub outcome: Option<Outcome>,
    /// Raises the squad and its members to this level, capped at Alert, or stops that level from decaying.
    pub alert: Option<(AlertLevel, Reason)>,
    /// Asks to decide again within this many seconds, if that is sooner than the next routine decision.
    pub again_in: Option<f32>,
    /// What the squad is up to, for the game and its tools to show.
    pub status: SquadStatus,
}

impl CommanderPlan {
    /// Gives a member an order, in place of any that this plan had for it.
    pub fn order(&mut self, member: StableId, order: Order) {
        self.orders.insert(member, order);
    }

    /// Validates the plan against a view. The error says why it would be refused.
    pub fn check(&self, view: &CommanderView) -> Result<(), PlanFault> {
        if self.outcome.is_some() && view.objective.is_none() {
            return Err(PlanFault::NoObjective);
        }
        let is_known = |id| view.contacts.iter().any(|known| known.enemy() == Some(id));
        for (&to, order) in &self.orders {
            view.member(to).ok_or(PlanFault::NotUnderCommand(to))?;
            if let Some(cause) = order.fault(&view.layout.axes) {
                return Err(PlanFault::Senseless { to, cause });
            }
            match order.task {
                Task::Attack { target, .. } if !is_known(target) => {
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

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commander::{CommanderPolicy, view::fixtures::*};
    use crate::policy::PolicyRunner;

    fn plan(member: StableId, order: Order) -> CommanderPlan {
        let mut plan = CommanderPlan::default();
        plan.order(member, order);
        plan
    }

    #[test]
    fn a_plan_may_name_only_its_members_and_known_enemies() {
        let [member, known, stranger] = [1, 7, 8].map(StableId::chosen);
        let mut view = squad(&[3.5]);
        view.contacts.push(enemy(7, 5.0));
        let fault = |to, target| plan(to, Order::attack(target)).check(&view).err();
        assert_eq!(fault(member, known), None);
        let unknown_target = PlanFault::UnknownTarget(stranger);
        assert_eq!(fault(member, stranger), Some(unknown_target));
        let not_a_member = PlanFault::NotUnderCommand(stranger);
        assert_eq!(fault(stranger, known), Some(not_a_member));
    }

    #[test]
    fn a_refused_plan_is_counted_and_left_to_the_heuristic() {
        let second = StableId::chosen(2);
        let policy = move |_: &CommanderView| plan(second, Order::hold());
        let mut runner = PolicyRunner::<dyn CommanderPolicy>::new(Box::new(policy));
        let accepted = runner.decide(&squad(&[3.5, 3.5]), default);
        assert_eq!(accepted, (plan(second, Order::hold()), None));
        let refused = runner.decide(&squad(&[3.5]), default);
        let fault = PlanFault::NotUnderCommand(second);
        assert_eq!(refused, (CommanderPlan::default(), Some(fault)));
        let report = runner.report().unwrap();
        assert_eq!((report.tries, report.fallbacks), (2, 1));
    }
}
