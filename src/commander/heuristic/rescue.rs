//! Sending someone to wake each friend who was found knocked out.

use std::collections::BTreeSet;

use bevy::prelude::*;

use super::plan_builder::PlanBuilder;
use crate::actor::Condition;
use crate::commander::MemberView;
use crate::orders::{Order, Task};
use crate::sim::StableId;

/// The losses that somebody has been to, to no avail.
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
    pub(super) fn step(&mut self, desk: &mut PlanBuilder, free: &mut Vec<&MemberView>) {
        let view = desk.view;
        self.0.extend(
            view.members
                .iter()
                .filter_map(|member| patient(&member.ended.as_ref()?.0)),
        );
        self.0
            .retain(|&who| view.losses.iter().any(|loss| loss.who == who));
        let waiting = view.losses.iter().filter(|it| {
            it.condition.is_some_and(Condition::can_be_woken) && !self.0.contains(&it.who)
        });
        for loss in waiting {
            let on_its_way = free
                .iter()
                .copied()
                .find(|it| it.order.as_ref().and_then(patient) == Some(loss.who));
            if let Some(rescuer) =
                on_its_way.or_else(|| desk.nearest(free.iter().copied(), loss.position))
            {
                free.retain(|other| other.id != rescuer.id);
                desk.plan
                    .order(rescuer.id, Order::wake(loss.who, loss.position));
            }
        }
    }
}
