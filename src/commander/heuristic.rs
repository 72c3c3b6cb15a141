//! The built-in Commander: patrol the turf, investigate, converge and attack.

use std::f32::consts::TAU;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{CommanderPlan, CommanderPolicy, CommanderView, MemberView};
use crate::actor::{AlertLevel, Reason};
use crate::knowledge::Contact;
use crate::orders::{Gait, ObjectiveKind, Order, OrderKind, Outcome, Task};
use crate::sim::RunState;

/// The policy that a [`Commander`](super::Commander) uses unless it is given another.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, Default)]
#[non_exhaustive]
pub struct HeuristicCommander {}

impl CommanderPolicy for HeuristicCommander {
    fn decide(&mut self, view: &CommanderView) -> CommanderPlan {
        let mut plan = CommanderPlan::default();
        let odd = view
            .contacts
            .iter()
            .filter(|contact| contact.alarm > AlertLevel::Calm);
        let pressing = odd.max_by_key(|contact| (contact.alarm, contact.tick));
        let objective = view.objective.as_ref().map(|held| &held.objective);
        let withdrawing = objective.is_some_and(|it| it.kind == ObjectiveKind::Withdraw);
        for (index, member) in view.members.iter().enumerate() {
            let reaction = pressing
                .filter(|_| !withdrawing)
                .and_then(|c| react(view, member, c));
            let errand = objective.map(|it| {
                let spot = around(view, member, index, it.position, it.radius / 2.0);
                let order = match it.kind {
                    ObjectiveKind::Investigate | ObjectiveKind::Sweep => Order::investigate(spot),
                    _ => Order::hold_at(spot, None).at(Gait::Run),
                };
                order.because(Reason::FollowingObjective)
            });
            let busy = member.order.as_ref().map(Order::kind) == Some(OrderKind::Investigate);
            if let Some(order) = reaction.or(errand) {
                plan.order(member.id, order);
            } else if !busy {
                let stops = (0..4).map(|stop| {
                    let index = index + stop * view.members.len().div_ceil(3);
                    around(
                        view,
                        member,
                        index,
                        view.turf_middle,
                        view.turf_radius * 0.7,
                    )
                });
                plan.order(member.id, Order::patrol(stops).because(Reason::Routine));
            }
        }
        if let Some(it) = objective.filter(|it| it.kind != ObjectiveKind::Hold) {
            let there =
                |member: &MemberView| view.distance(member.position, it.position) < it.radius;
            plan.outcome = view.members.iter().all(there).then_some(Outcome::Done);
        }
        plan
    }

    fn save(&self) -> Vec<u8> {
        let mut bytes = Vec::new();
        RunState::write(self, &mut bytes);
        bytes
    }

    fn reset(&mut self) {
        *self = default();
    }
}

fn react(view: &CommanderView, member: &MemberView, contact: &Contact) -> Option<Order> {
    let alarming = contact.alarm >= AlertLevel::Alert;
    let fresh = view.age(contact) < view.tuning.lost_after;
    if let Some(enemy) = contact.enemy().filter(|_| alarming && fresh) {
        return Some(Order::attack(enemy).because(Reason::Engaging));
    }
    let gap = |member: &&MemberView| view.distance(member.position, contact.position).to_bits();
    let nearest = view.members.iter().min_by_key(gap)?;
    if !alarming && nearest.id != member.id {
        return None;
    }
    let current = member.order.as_ref().filter(|order| {
        matches!(order.task, Task::Investigate { at } if view.distance(at, contact.position) < 2.5)
    });
    let gait = if alarming { Gait::Run } else { Gait::Walk };
    let new = || {
        Order::investigate(contact.position)
            .at(gait)
            .because(contact.reason())
    };
    Some(current.cloned().unwrap_or_else(new))
}

/// One of several spots that are spread evenly on a ring.
fn around(
    view: &CommanderView,
    member: &MemberView,
    index: usize,
    middle: Vec3,
    radius: f32,
) -> Vec3 {
    let way = Vec2::from_angle(index as f32 / view.members.len().max(4) as f32 * TAU);
    let wanted = middle + view.layout.axes.vector(way * radius);
    let near = view
        .layout
        .reachable_near(member.position, wanted, radius, member.figure.radius);
    near.unwrap_or(middle)
}
