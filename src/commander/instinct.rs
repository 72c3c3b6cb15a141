//! The policy of one NPC on its own: patrol, investigate, hunt and attack.

use std::f32::consts::TAU;

use bevy::prelude::*;

use crate::actor::{AlertLevel, Condition, Reason};
use crate::knowledge::{Contact, Contacts};
use crate::orders::{Gait, Order, OrderKind, Outcome, Task};
use crate::perception::{Awareness, Meter, Source, Subject};
use crate::sim::{Clock, RunSeed, StableId, Tick, settings};
use crate::space::Layout;

settings! {
    /// How an NPC behaves when nobody commands it.
    pub struct InstinctTuning {
        /// Seconds between its decisions. News brings the next one forward.
        interval: f32 = 0.25, [0.01, 60, "s"];
        /// The radius of the ring that it patrols around its home, in metres.
        patrol_radius: f32 = 3.0, [0, 100, "m"];
        /// How many stops the ring has.
        patrol_stops: u32 = 4, [1, 32];
        /// Seconds for which a trail is fresh enough to hunt. An older one is investigated.
        fresh_for: f32 = 1.5, [0.1, 600, "s"];
        /// It turns to another enemy in sight if that one is within this share of the distance.
        switch_within: f32 = 0.6, [0, 1];
        /// Seconds for which it waits after an order has failed.
        pause: f32 = 3.0, [0, 600, "s"];
    }
}

/// How far a contact must move before it is investigated anew, in metres.
const MOVED: f32 = 2.5;

/// Everything that instinct goes by.
pub(super) struct Instinct<'a> {
    pub id: StableId,
    pub position: Vec3,
    pub home: Vec3,
    pub radius: f32,
    pub alert: AlertLevel,
    pub can_move: bool,
    pub can_attack: bool,
    pub contacts: &'a Contacts,
    pub awareness: &'a Awareness,
    pub order: Option<&'a Order>,
    pub ended: Option<(&'a Order, Outcome)>,
    pub layout: &'a Layout,
    pub clock: &'a Clock,
    pub seed: RunSeed,
    pub tuning: &'a InstinctTuning,
}

impl Instinct<'_> {
    /// A new order, or `None` to go on as it is.
    pub fn decide(&self) -> Option<Order> {
        let task = self.order.map(|order| &order.task);
        let current = match task {
            Some(Task::Attack { target, .. }) => Some(*target),
            _ => None,
        };
        if let Some((target, contact)) = self.quarry(current) {
            let attack = || Order::attack(target).because(contact.reason());
            return (current != Some(target)).then(attack);
        }
        // Left to end by itself, an attack reports whether its target is down or lost.
        if current.is_some() || self.order.is_some_and(|order| order.lasts.is_some()) {
            return None;
        }
        let odd = self
            .contacts
            .all()
            .iter()
            .filter(|c| c.alarm > AlertLevel::Calm);
        let Some(contact) = odd.max_by_key(|contact| (contact.alarm, contact.tick)) else {
            return self
                .patrol()
                .filter(|_| !matches!(task, Some(Task::Investigate { .. })));
        };
        if let Subject::Body(body) = contact.subject
            && contact.condition.is_some_and(Condition::can_be_woken)
            && self.can_move
        {
            let wake = Order::wake(body, contact.position);
            // Once it has tried, it looks around as it would by any body.
            let is_new = self
                .order
                .or(self.ended.map(|it| it.0))
                .is_none_or(|last| *last != wake && last.reason != Reason::FoundBody);
            if is_new {
                return Some(wake);
            }
        }
        let is_for_this = |task: &Task| matches!(*task, Task::Investigate { at } if self.distance(at, contact.position) < MOVED);
        if task.is_some_and(is_for_this) {
            return None;
        }
        if self
            .ended
            .is_some_and(|(order, _)| is_for_this(&order.task))
        {
            let watch = Order::hold_at(self.position, Some(contact.position));
            return Some(watch.lasting(self.tuning.pause).because(contact.reason()));
        }
        let gait = if contact.alarm >= AlertLevel::Alert {
            Gait::Run
        } else {
            Gait::Walk
        };
        let lost = contact.alarm == AlertLevel::Combat;
        let reason = if lost {
            Reason::LostTarget
        } else {
            contact.reason()
        };
        Some(
            Order::investigate(contact.position)
                .at(gait)
                .because(reason),
        )
    }

    /// The order to patrol its ring, unless it is doing so.
    pub fn patrol(&self) -> Option<Order> {
        let patrols = |order: &Order| order.kind() == OrderKind::Patrol;
        if self
            .order
            .is_some_and(|order| patrols(order) || order.lasts.is_some())
        {
            return None;
        }
        let hold = Order::hold().because(Reason::Routine);
        if !self.can_move {
            return Some(hold);
        }
        if self.ended.is_some_and(|(order, _)| patrols(order)) {
            return Some(hold.lasting(self.tuning.pause));
        }
        let (axes, stops) = (self.layout.axes, self.tuning.patrol_stops);
        let first = self.seed.stream(self.id, "ring", Tick(0)).direction();
        let ring = (0..stops).map(|stop| {
            let way = Vec2::from_angle(stop as f32 / stops as f32 * TAU).rotate(first);
            self.layout.slide(
                self.home,
                axes.vector(way * self.tuning.patrol_radius),
                self.radius,
            )
        });
        Some(Order::patrol(ring).because(Reason::Routine))
    }

    /// The enemy to go for. One in sight comes before one that is not, and then the nearest.
    fn quarry(&self, current: Option<StableId>) -> Option<(StableId, &Contact)> {
        let enemies = self.contacts.all().iter().filter(|_| self.can_attack);
        let enemies = enemies.filter_map(|contact| Some((contact.enemy()?, contact)));
        let hunted = enemies.filter(|&(id, contact)| {
            let fresh = self.clock.since(contact.tick) < self.tuning.fresh_for;
            let wary = contact.alarm.max(self.alert) >= AlertLevel::Alert;
            current == Some(id) || (fresh && (wary || contact.source == Source::Sound))
        });
        let rank = |&(id, contact): &(StableId, &Contact)| {
            let hidden = !self.awareness.of(id).is_some_and(Meter::is_watched);
            let loyalty = if current == Some(id) {
                self.tuning.switch_within
            } else {
                1.0
            };
            (
                hidden,
                (self.distance(self.position, contact.position) * loyalty).to_bits(),
            )
        };
        hunted.min_by_key(rank)
    }

    fn distance(&self, a: Vec3, b: Vec3) -> f32 {
        self.layout.axes.distance(a, b)
    }
}
