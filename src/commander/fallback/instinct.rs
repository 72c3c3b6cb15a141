//! Instinct: the priority rules of an NPC on its own. It attacks, else investigates, else patrols.

use std::f32::consts::TAU;

use bevy::prelude::*;
use smallvec::SmallVec;

use crate::actor::{
    AlertLevel, Condition, Reason, Scan,
    status::awareness::{Awareness, Meter},
};
use crate::brain::attack::reach::AttackReach;
use crate::commander::{CommanderTuning, guarding, leash::Leash};
use crate::knowledge::{Contact, Contacts};
use crate::orders::{Gait, Order, Outcome, Task};
use crate::perception::{Source, Subject};
use crate::settings::settings;
use crate::sim::{Clock, RunSeed, StableId, Tick};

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

/// How far a contact must move before the NPC gets a new order to investigate it, in metres.
const REPLAN_DISTANCE: f32 = 2.5;

/// A contact beyond the leash is investigated, from the leash's end, only while under this many seconds old.
const FRESH: f32 = 1.0;

/// Seconds for which the NPC keeps a new target, as hysteresis.
const COMMITMENT: f32 = 1.5;

/// The inputs of one instinct decision.
pub(crate) struct Instinct<'a> {
    pub id: StableId,
    pub reach: AttackReach<'a>,
    pub leash: Leash<'a>,
    pub home_facing: Vec3,
    pub scan: Option<Scan>,
    pub alert: AlertLevel,
    pub can_attack: bool,
    pub falls_short: bool,
    /// The position and tick of the last body, knock-out or recurring disturbance. `sweep` searches around it.
    pub scene: Option<(Vec3, Tick)>,
    pub contacts: &'a Contacts,
    pub awareness: &'a Awareness,
    pub order: Option<&'a Order>,
    /// Seconds since it was given its order.
    pub order_age: f32,
    pub ended: Option<(&'a Order, Outcome)>,
    pub clock: &'a Clock,
    pub seed: RunSeed,
    pub tuning: &'a CommanderTuning,
}

impl Instinct<'_> {
    /// A new order, or `None` to keep the current one.
    pub fn decide(&self) -> Option<Order> {
        let task = self.order.map(|order| &order.task);
        let current = match task {
            Some(Task::Attack { target, .. }) => Some(*target),
            _ => None,
        };
        if let Some((target, contact)) = self.choose_target(current) {
            let attack = || Order::attack(target).because(contact.reason());
            let is_committed = current.is_some() && self.order_age < COMMITMENT;
            return (current != Some(target) && !is_committed).then(attack);
        }
        // Let the attack end by itself, so that its outcome says whether the target is down or lost.
        if current.is_some() {
            return None;
        }
        let is_worth_going_to = |contact: &&Contact| {
            contact.alarm > AlertLevel::Calm
                && (self.clock.since(contact.tick) < FRESH
                    || self.spot_for(contact) == contact.position)
        };
        let clues = self.contacts.all().iter().filter(is_worth_going_to);
        match clues.max_by_key(|contact| (contact.alarm, contact.tick)) {
            Some(contact) => self.investigate(contact),
            None if matches!(task, Some(Task::Investigate { .. })) => None,
            None => self.sweep().or_else(|| self.patrol()),
        }
    }

    fn spot_for(&self, contact: &Contact) -> Vec3 {
        let reason = contact.reason();
        self.leash.clamp(contact.position, &reason, self.tuning)
    }

    fn investigate(&self, contact: &Contact) -> Option<Order> {
        if self.is_pausing() {
            return None;
        }
        if let Subject::Body(body) = contact.subject
            && contact.condition.is_some_and(Condition::can_be_woken)
            && self.can_move()
        {
            let wake = Order::wake(body, contact.position);
            // Try to wake the body only once. After that, investigate it like any other body.
            let is_new = self
                .order
                .or(self.ended.map(|(order, _)| order))
                .is_none_or(|last| *last != wake && last.reason != Reason::FoundBody);
            if is_new {
                return Some(wake);
            }
        }
        let spot = self.spot_for(contact);
        let is_for_this = |order: &Order| match order.task {
            Task::Investigate { at } => self.distance(at, spot) < REPLAN_DISTANCE,
            _ => false,
        };
        if self.order.is_some_and(is_for_this) {
            return None;
        }
        if self.ended.is_some_and(|(order, _)| is_for_this(order)) {
            return Some(self.wait_and_watch(Some(contact.position), contact.reason()));
        }
        let (gait, reason) = match contact.alarm {
            AlertLevel::Combat => (Gait::Run, Reason::LostTarget),
            AlertLevel::Alert => (Gait::Run, contact.reason()),
            _ => (Gait::Walk, contact.reason()),
        };
        let order = Order::investigate(spot).or_closest();
        Some(order.at(gait).because(reason))
    }

    /// The order to stand for a moment, facing a position.
    pub fn wait_and_watch(&self, toward: Option<Vec3>, reason: Reason) -> Order {
        let watch = |at| Order::hold_at(self.reach.position, Some(at));
        let order = toward.map_or_else(Order::hold, watch);
        order.lasting(self.tuning.instinct.pause).because(reason)
    }

    /// The order to check a random spot around `scene`, preferably a hidden one, while `scene` is recent.
    fn sweep(&self) -> Option<Order> {
        const TRIES: usize = 12;
        let (search, layout, from) = (&self.tuning.search, self.reach.layout, self.reach.position);
        let (scene, tick) = self.scene?;
        let is_recent = self.clock.since(tick) < search.sweep_lasts;
        if !is_recent || !self.can_move() || self.is_pausing() {
            return None;
        }
        let mut random = self.seed.stream(self.id, "sweep", self.clock.tick());
        let spots = std::iter::repeat_with(|| {
            let step = random.direction() * search.sweep_radius * random.between(0.4, 1.0);
            let wanted = scene + layout.axes.vector(step);
            self.leash.clamp(wanted, &Reason::Recurring, self.tuning)
        });
        let spots = spots.take(TRIES).filter(|&at| {
            self.distance(at, from) > REPLAN_DISTANCE * 2.0
                && layout.is_reachable(from, at, self.reach.figure.radius)
        });
        let spot =
            spots.min_by_key(|&at| layout.can_see(from, at, self.reach.figure.eye_height))?;
        let order = Order::investigate(spot).or_closest();
        Some(order.at(Gait::Run).because(Reason::Searching))
    }

    /// The order to guard the NPC's station or patrol a ring around its home. `None` keeps the current order.
    pub fn patrol(&self) -> Option<Order> {
        if self.is_pausing() {
            return None;
        }
        let (layout, from) = (self.reach.layout, self.reach.position);
        let is_a_ring =
            |order: &Order| matches!(&order.task, Task::Patrol { pauses, .. } if pauses.is_empty());
        let order = match self.leash.station {
            _ if !self.can_move() => {
                let sweep = |scan| guarding::post(from, self.home_facing, Some(scan), layout);
                self.scan.map_or_else(Order::hold, sweep)
            }
            Some(station) => {
                guarding::station(station, self.scan, (from, self.home_facing), layout)
            }
            None if self.order.is_some_and(is_a_ring) => return None,
            None => self.ring(),
        };
        let is_same = |other: &Order| {
            other.reason == Reason::Routine && guarding::is_the_same(other, &order, layout)
        };
        if self.order.is_some_and(is_same) {
            return None;
        }
        if matches!(self.ended, Some((last, Outcome::Failed(_))) if is_same(last)) {
            return Some(self.wait_and_watch(None, Reason::Routine));
        }
        Some(order.because(Reason::Routine))
    }

    fn ring(&self) -> Order {
        let (layout, tuning) = (self.reach.layout, &self.tuning.instinct);
        let first = self.seed.stream(self.id, "ring", Tick(0)).direction();
        let ring = (0..tuning.patrol_stops).map(|stop| {
            let way =
                Vec2::from_angle(stop as f32 / tuning.patrol_stops as f32 * TAU).rotate(first);
            let step = layout.axes.vector(way * tuning.patrol_radius);
            layout.slide(self.leash.home, step, self.reach.figure.radius)
        });
        Order::patrol(ring).or_closest()
    }

    /// Target selection: prefers reachable enemies, then visible ones, then the nearest.
    fn choose_target(&self, current: Option<StableId>) -> Option<(StableId, &Contact)> {
        let tuning = &self.tuning.instinct;
        let enemies = self.contacts.all().iter().filter(|_| self.can_attack);
        let enemies = enemies.filter_map(|contact| Some((contact.enemy()?, contact)));
        let hunted = enemies.filter(|&(id, contact)| {
            let fresh = self.clock.since(contact.tick) < tuning.fresh_for;
            let wary = contact.alarm.max(self.alert) >= AlertLevel::Alert;
            let is_in_bounds = || {
                contact.alarm == AlertLevel::Combat || self.spot_for(contact) == contact.position
            };
            current == Some(id)
                || (fresh && (wary || contact.source == Source::Sound) && is_in_bounds())
        });
        let mut hunted = SmallVec::<[_; 4]>::from_iter(hunted);
        hunted.sort_by_key(|&(id, contact)| {
            let hidden = !self.awareness.of(id).is_some_and(Meter::is_watched);
            let mut distance = self.distance(self.reach.position, contact.position);
            if current == Some(id) {
                distance *= tuning.switch_within;
            }
            (hidden, distance.to_bits())
        });
        // The NPC's path already shows whether the current target is reachable, which saves a query.
        let is_in_reach = |&&(id, contact): &&(StableId, &Contact)| {
            hunted.len() == 1
                || (current == Some(id) && !self.falls_short && self.can_move())
                || self.reach.can_engage(contact.position)
        };
        hunted.iter().find(is_in_reach).or(hunted.first()).copied()
    }

    /// Whether the NPC has a timed order, which is left to expire.
    fn is_pausing(&self) -> bool {
        self.order.is_some_and(|order| order.lasts.is_some())
    }

    fn can_move(&self) -> bool {
        self.reach.locomotion.can_move()
    }

    fn distance(&self, a: Vec3, b: Vec3) -> f32 {
        self.reach.layout.axes.distance(a, b)
    }
}
