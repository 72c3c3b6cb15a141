//! Rescue: sends the nearest member to wake each friend who was found knocked out.

use std::collections::BTreeSet;

use bevy::prelude::*;

use super::plan_builder::PlanBuilder;
use crate::actor::Condition;
use crate::commander::MemberView;
use crate::orders::{Order, Task};
use crate::sim::StableId;

/// The casualties that someone has already tried and failed to wake.
#[derive(Reflect, Clone, Debug, Default)]
pub(crate) struct Rescues(pub BTreeSet<StableId>);

fn patient(order: &Order) -> Option<StableId> {
    match order.task {
        Task::Interact { target } => Some(target),
        _ => None,
    }
}

impl Rescues {
    /// Gives orders to the rescuers, and takes them out of `free`.
    pub(super) fn step(&mut self, builder: &mut PlanBuilder, free: &mut Vec<&MemberView>) {
        let (view, Self(tried)) = (builder.view, self);
        let ended = view.members.iter().filter_map(|npc| npc.ended.as_ref());
        tried.extend(ended.filter_map(|(order, _)| patient(order)));
        tried.retain(|&who| view.losses.iter().any(|loss| loss.who == who));
        for loss in view.losses.iter().filter(|loss| !tried.contains(&loss.who)) {
            let is_on_its_way =
                |member: &&MemberView| member.order.as_ref().and_then(patient) == Some(loss.who);
            let sent = free.iter().copied().find(is_on_its_way);
            if loss.condition.is_some_and(Condition::can_be_woken)
                && let Some(rescuer) = sent.or_else(|| builder.nearest(free, loss.position))
            {
                free.retain(|other| other.id != rescuer.id);
                let order = Order::wake(loss.who, loss.position);
                builder.plan.order(rescuer.id, order);
            }
        }
    }
}
