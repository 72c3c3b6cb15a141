//! Smart objects in an emergency: sends a runner to the alarm, and mans guns.

use std::collections::BTreeMap;

use bevy::prelude::*;

use super::plan_builder::PlanBuilder;
use crate::actor::{AlertLevel, Reason};
use crate::brain::SmartObject;
use crate::commander::{MemberView, ObjectView};
use crate::knowledge::Contact;
use crate::orders::{Failure, Gait, Order, Outcome, Task};
use crate::perception::{Source, Subject};
use crate::sim::{StableId, Tick};

/// Seconds for which an object that could not be used is not tried again.
const AVOIDED_FOR: f32 = 120.0;

/// The longest run to a gun, in metres.
const FURTHEST_GUN: f32 = 20.0;

/// A gunner leaves the gun when the enemy is within this many metres of it.
const OVERRUN: f32 = 2.5;

/// Seconds for which a gunner stays with no line to the enemy.
const GUNNER_PATIENCE: f32 = 8.0;

/// The objects that a member could not use or has just left, and the tick until which each is avoided.
#[derive(Reflect, Clone, Debug, Default)]
pub(crate) struct Unusable(pub BTreeMap<StableId, Tick>);

fn object_of(order: &Order) -> Option<StableId> {
    match order.task {
        Task::Interact { target } => Some(target),
        _ => None,
    }
}

/// The object that a member has been sent to.
pub(super) fn sent_to(member: &MemberView) -> Option<StableId> {
    member.order.as_ref().and_then(object_of)
}

impl Unusable {
    /// Gives orders to the runner and the gunners, and takes them out of `free`.
    pub(super) fn step(
        &mut self,
        builder: &mut PlanBuilder,
        free: &mut Vec<&MemberView>,
        enemy: Option<&Contact>,
    ) {
        let view = builder.view;
        (self.0).retain(|_, tick| !view.clock.reached(*tick));
        if view.objects.is_empty() {
            return;
        }
        for (order, outcome) in view.members.iter().filter_map(MemberView::failure) {
            let is_the_objects_fault = !matches!(
                outcome,
                Outcome::Failed(Failure::Taken | Failure::OutOfAction)
            );
            let is_listed = |id: &StableId| view.objects.iter().any(|object| object.id == *id);
            if let Some(object) = object_of(order).filter(is_listed)
                && is_the_objects_fault
            {
                self.0
                    .entry(object)
                    .or_insert(view.clock.after(AVOIDED_FOR));
            }
        }
        self.raise_alarm(builder, free);
        if let Some(enemy) = enemy {
            self.man_guns(builder, free, enemy);
        }
    }

    /// The objects for an activity that are not known to be of no use.
    pub(super) fn others<'a>(
        &self,
        builder: &PlanBuilder<'a>,
        activity: &str,
    ) -> Vec<&'a ObjectView> {
        let all = builder.view.objects.iter();
        all.filter(|object| object.activity == activity && !self.0.contains_key(&object.id))
            .collect()
    }

    fn raise_alarm(&self, builder: &mut PlanBuilder, free: &mut Vec<&MemberView>) {
        let (view, alarms) = (builder.view, self.others(builder, SmartObject::ALARM));
        let rung = alarms.iter().filter_map(|alarm| alarm.last_used).max();
        if rung.is_some_and(|tick| view.clock.since(tick) < view.tuning.tactics.alarm_lasts) {
            return;
        }
        let is_running = |member: &mut &MemberView| member.has_reason(Reason::RaisingAlarm);
        if free.extract_if(.., is_running).count() > 0 {
            return;
        }
        let is_cause = |contact: &Contact| {
            let least = match contact.subject {
                Subject::Body(_) => AlertLevel::Alert,
                _ => AlertLevel::Combat,
            };
            contact.alarm >= least && contact.source != Source::Hint && Some(contact.tick) > rung
        };
        if !view.contacts.iter().any(is_cause) {
            return;
        }
        let open = alarms.into_iter().filter(|alarm| alarm.free_slots > 0);
        let runs = open.flat_map(|alarm| free.iter().map(move |&member| (alarm, member)));
        let shortest = runs.min_by_key(|(alarm, member)| {
            (builder.distance(member, alarm.position) / member.locomotion.run).to_bits()
        });
        if let Some((alarm, runner)) = shortest {
            let order = Order::interact(alarm.id).at(Gait::Run);
            builder.give(runner, order, Reason::RaisingAlarm);
            free.retain(|member| member.id != runner.id);
        }
    }

    fn man_guns(
        &mut self,
        builder: &mut PlanBuilder,
        free: &mut Vec<&MemberView>,
        enemy: &Contact,
    ) {
        let view = builder.view;
        for gun in self.others(builder, SmartObject::GUN) {
            let gap = view.distance(gun.position, enemy.position);
            let has_a_line = |member: &MemberView| {
                gap < gun
                    .range
                    .min(member.senses.sight_range * member.senses.keep_range)
                    && (view.layout).can_see(gun.position, enemy.position, member.figure.eye_height)
            };
            let gunner = free.iter().find(|npc| sent_to(npc) == Some(gun.id));
            let was_manned = gunner.is_some();
            let gunner = match gunner.copied() {
                _ if gap < OVERRUN => None,
                Some(gunner) => Some(gunner)
                    .filter(|gunner| gunner.order_age < GUNNER_PATIENCE || has_a_line(gunner)),
                None => builder.nearest(free, gun.position).filter(|member| {
                    gun.free_slots > 0
                        && builder.distance(member, gun.position) < gap.min(FURTHEST_GUN)
                        && has_a_line(member)
                }),
            };
            if let Some(gunner) = gunner {
                let order = Order::interact(gun.id).at(Gait::Run);
                builder.give(gunner, order, Reason::ManningGun);
                free.retain(|member| member.id != gunner.id);
            } else if was_manned {
                let until = view.clock.after(view.tuning.tactics.retry_after);
                self.0.insert(gun.id, until);
            }
        }
    }
}
