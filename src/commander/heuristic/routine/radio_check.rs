//! Radio check: calls the roll now and then, and sends a member to where anyone who does not answer last was.

use std::collections::BTreeMap;

use bevy::prelude::*;

use crate::actor::{AlertLevel, Reason};
use crate::commander::{CommanderView, MemberView, heuristic::plan_builder::PlanBuilder};
use crate::orders::{Gait, Order};
use crate::sim::{StableId, Tick};

#[derive(Reflect, Clone, Debug, Default)]
pub(crate) struct RadioCheck {
    /// Everyone who has been on the roster and is not accounted for, with their last known position.
    pub roll: BTreeMap<StableId, Vec3>,
    pub called: Tick,
}

impl RadioCheck {
    pub fn update(&mut self, view: &CommanderView) {
        if view.turf_settings.radio_check == 0.0 {
            return self.roll.clear();
        }
        let present = view.members.iter();
        (self.roll).extend(present.map(|member| (member.id, member.position)));
        for loss in &view.losses {
            self.roll.remove(&loss.who);
        }
    }

    /// Calls the roll if that is due, takes those who are sent out of `idle`, and says whether anyone was.
    pub fn call(&mut self, builder: &mut PlanBuilder, idle: &mut Vec<&MemberView>) -> bool {
        let (view, before) = (builder.view, idle.len());
        if view.clock.since(self.called) < view.turf_settings.radio_check || idle.is_empty() {
            return false;
        }
        self.called = view.clock.tick();
        self.roll.retain(|&id, &mut last_known| {
            let missing = view.member(id).is_none().then_some(last_known);
            let Some(member) = missing.and_then(|at| builder.nearest(idle, at)) else {
                return true;
            };
            let order = Order::investigate(last_known).or_closest().at(Gait::Run);
            builder.give(member, order, Reason::MissingGuard);
            builder.plan.alert = Some((AlertLevel::Suspicious, Reason::MissingGuard));
            idle.retain(|other| other.id != member.id);
            false
        });
        idle.len() < before
    }
}
