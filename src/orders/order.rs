//! Orders: what an NPC can be told to do.

use std::fmt;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::actor::{Pause, Reason, Scan, Stop};
use crate::settings::InRange;
use crate::sim::{Axes, StableId};

/// How fast an NPC goes. Its `Locomotion` gives the speeds.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Gait {
    /// Slowly and quietly.
    Sneak,
    /// At ease. It stops to look when something catches its eye.
    #[default]
    Walk,
    /// As fast as it can.
    Run,
}

/// What an [`Order`] is for. Make one with that type's constructors.
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Task {
    /// See [`Order::move_to`].
    #[non_exhaustive]
    Move {
        /// The goal.
        to: Vec3,
    },
    /// See [`Order::attack`] and [`Order::attack_from`].
    #[non_exhaustive]
    Attack {
        /// The enemy.
        target: StableId,
        /// The spot to keep to. With `None` it gives chase.
        from: Option<Vec3>,
    },
    /// See [`Order::flee`].
    #[non_exhaustive]
    Flee {
        /// The danger.
        from: Vec3,
        /// How far is far enough, in metres.
        distance: f32,
    },
    /// See [`Order::interact`].
    #[non_exhaustive]
    Interact {
        /// The `Place`, door, noticeable object or body.
        target: StableId,
    },
    /// See [`Order::hold`] and [`Order::hold_at`].
    #[non_exhaustive]
    Hold {
        /// The spot. With `None` it is wherever the NPC is.
        at: Option<Vec3>,
        /// A position to watch.
        toward: Option<Vec3>,
        /// How to scan to each side of `toward`.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        scan: Option<Scan>,
    },
    /// See [`Order::patrol`].
    #[non_exhaustive]
    Patrol {
        /// The stops.
        route: Vec<Vec3>,
        /// What to do at each. A stop with none has the usual pause.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pauses: Vec<Pause>,
    },
    /// See [`Order::investigate`].
    #[non_exhaustive]
    Investigate {
        /// The place to look at.
        at: Vec3,
    },
    /// See [`Order::follow`].
    #[non_exhaustive]
    Follow {
        /// A friend.
        leader: StableId,
        /// Where to keep, in metres: `x` to the right of the leader and `y` ahead of it.
        offset: Vec2,
    },
}

/// The eight kinds of [`Task`], without their details.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum OrderKind {
    /// [`Task::Move`].
    Move,
    /// [`Task::Attack`].
    Attack,
    /// [`Task::Flee`].
    Flee,
    /// [`Task::Interact`].
    Interact,
    /// [`Task::Hold`].
    Hold,
    /// [`Task::Patrol`].
    Patrol,
    /// [`Task::Investigate`].
    Investigate,
    /// [`Task::Follow`].
    Follow,
}

impl fmt::Display for OrderKind {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}

/// What one NPC is to do. How it does it is up to its brain.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::prelude::*;
/// let creep = Order::move_to(Vec3::new(4.0, 0.0, 9.0)).at(Gait::Sneak).lasting(20.0);
/// ```
#[derive(Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Order {
    /// What to do.
    pub task: Task,
    /// How fast to go.
    pub gait: Gait,
    /// Positions to pass through first.
    pub via: Vec<Vec3>,
    /// Seconds after which it expires.
    pub lasts: Option<f32>,
    /// Why it was given.
    pub reason: Reason,
    /// See [`Order::or_closest`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub or_closest: bool,
}

impl Order {
    /// Go to a position. It is done on arrival, or on joining a crowd that has arrived.
    pub fn move_to(to: Vec3) -> Self {
        Self::new(Task::Move { to }, Gait::Walk)
    }

    /// Chase and attack an enemy that the NPC has a contact for. It is done on seeing the enemy
    /// down, and fails on reaching its last known position and finding nobody. If no way leads to the enemy,
    /// the NPC gets as near as it can.
    pub fn attack(target: StableId) -> Self {
        Self::new(Task::Attack { target, from: None }, Gait::Run)
    }

    /// Go to a spot, and attack `target` from there whenever it is in sight and in range. Otherwise attack any
    /// other enemy that is in sight and in range.
    pub fn attack_from(target: StableId, spot: Vec3) -> Self {
        let from = Some(spot);
        Self::new(Task::Attack { target, from }, Gait::Run)
    }

    /// Get `distance` metres away from a position.
    pub fn flee(from: Vec3, distance: f32) -> Self {
        Self::new(Task::Flee { from, distance }, Gait::Run)
    }

    /// Go to a `Place`, a `Door` or a `Noticeable` object and announce `Interacting`, which the
    /// game then completes or fails. On a [`SmartObject`](crate::brain::SmartObject) it claims a slot and uses that.
    pub fn interact(target: StableId) -> Self {
        Self::new(Task::Interact { target }, Gait::Walk)
    }

    /// Run to where a body was seen, and interact with it. The order fails if the body is gone or dead, and
    /// expires after a minute.
    pub fn wake(body: StableId, seen_at: Vec3) -> Self {
        Self::interact(body)
            .via([seen_at])
            .at(Gait::Run)
            .lasting(60.0)
            .because(Reason::WakingFriend)
    }

    /// Stay put.
    pub fn hold() -> Self {
        let (at, toward, scan) = (None, None, None);
        Self::new(Task::Hold { at, toward, scan }, Gait::Walk)
    }

    /// Go to a spot and stay there, watching a position if one is given.
    pub fn hold_at(spot: Vec3, toward: Option<Vec3>) -> Self {
        let (at, scan) = (Some(spot), None);
        Self::new(Task::Hold { at, toward, scan }, Gait::Walk)
    }

    /// Go to a spot and stay there, sweeping its gaze to each side of a position.
    pub fn scan_from(spot: Vec3, toward: Vec3, scan: Scan) -> Self {
        let (at, toward, scan) = (Some(spot), Some(toward), Some(scan));
        Self::new(Task::Hold { at, toward, scan }, Gait::Walk)
    }

    /// Walk from stop to stop, round and round, with a pause at each. It skips a stop that it cannot
    /// reach, and fails if it can reach none.
    pub fn patrol(route: impl IntoIterator<Item = Vec3>) -> Self {
        let (route, pauses) = (route.into_iter().collect(), Vec::new());
        Self::new(Task::Patrol { route, pauses }, Gait::Walk)
    }

    /// Like `patrol`, with a separate wait and facing for each stop.
    pub fn patrol_stops(stops: impl IntoIterator<Item = Stop>) -> Self {
        let stops = stops.into_iter().map(|stop| (stop.position, stop.pause));
        let (route, pauses) = stops.unzip();
        Self::new(Task::Patrol { route, pauses }, Gait::Walk)
    }

    /// Go to a position and look around. When it is done, the contacts there are cleared.
    pub fn investigate(at: Vec3) -> Self {
        Self::new(Task::Investigate { at }, Gait::Walk)
    }

    /// Keep near a friend: `offset.x` metres to its right, and `offset.y` ahead of it.
    pub fn follow(leader: StableId, offset: Vec2) -> Self {
        Self::new(Task::Follow { leader, offset }, Gait::Walk)
    }

    /// Sets the gait.
    pub fn at(self, gait: Gait) -> Self {
        Self { gait, ..self }
    }

    /// Sets positions to pass through first.
    pub fn via(self, positions: impl IntoIterator<Item = Vec3>) -> Self {
        let via = positions.into_iter().collect();
        Self { via, ..self }
    }

    /// Makes it expire after this many seconds.
    pub fn lasting(self, seconds: f32) -> Self {
        let lasts = Some(seconds);
        Self { lasts, ..self }
    }

    /// If there is no path, go to the closest reachable point instead of failing. A chase always does this.
    pub fn or_closest(self) -> Self {
        let or_closest = true;
        Self { or_closest, ..self }
    }

    /// Says why it is given.
    pub fn because(self, reason: Reason) -> Self {
        Self { reason, ..self }
    }

    /// The kind of its task.
    pub fn kind(&self) -> OrderKind {
        match self.task {
            Task::Move { .. } => OrderKind::Move,
            Task::Attack { .. } => OrderKind::Attack,
            Task::Flee { .. } => OrderKind::Flee,
            Task::Interact { .. } => OrderKind::Interact,
            Task::Hold { .. } => OrderKind::Hold,
            Task::Patrol { .. } => OrderKind::Patrol,
            Task::Investigate { .. } => OrderKind::Investigate,
            Task::Follow { .. } => OrderKind::Follow,
        }
    }

    /// The position that it sends the NPC to, if it names one. For a patrol it is the first stop.
    pub fn destination(&self) -> Option<Vec3> {
        match &self.task {
            Task::Move { to: at } | Task::Investigate { at } => Some(*at),
            Task::Attack { from: at, .. } | Task::Hold { at, .. } => *at,
            Task::Patrol { route, .. } => route.first().copied(),
            Task::Flee { .. } | Task::Interact { .. } | Task::Follow { .. } => None,
        }
    }

    /// Whether it only passes the time.
    pub(crate) fn is_routine(&self) -> bool {
        use Reason::{GivingUp, NoOrders, Routine, Scouting, StayingClose, TargetDown};
        matches!(
            self.reason,
            Routine | Scouting | StayingClose | GivingUp | TargetDown | NoOrders
        )
    }

    /// Every position that it names.
    pub(crate) fn positions_mut(&mut self) -> impl Iterator<Item = &mut Vec3> {
        let own: [&mut [Vec3]; 2] = match &mut self.task {
            Task::Move { to: at } | Task::Investigate { at } | Task::Flee { from: at, .. } => {
                [std::slice::from_mut(at), &mut []]
            }
            Task::Attack { from, .. } => [from.as_mut_slice(), &mut []],
            Task::Hold { at, toward, .. } => [at.as_mut_slice(), toward.as_mut_slice()],
            Task::Patrol { route, .. } => [route, &mut []],
            Task::Interact { .. } | Task::Follow { .. } => [&mut [], &mut []],
        };
        own.into_iter().flatten().chain(&mut self.via)
    }

    fn new(task: Task, gait: Gait) -> Self {
        Self {
            task,
            gait,
            via: Vec::new(),
            lasts: None,
            reason: Reason::Unstated,
            or_closest: false,
        }
    }

    /// Why the order is invalid for any NPC, if it is.
    pub(crate) fn fault(&self, axes: &Axes) -> Option<&'static str> {
        let (others, length): (&[Vec3], f32) = match &self.task {
            Task::Patrol { route, .. } if route.is_empty() => return Some("its route is empty"),
            Task::Patrol { pauses, .. } if !pauses.iter().all(Pause::is_usable) => {
                return Some("a wait or a scan is negative or not a number");
            }
            Task::Hold {
                scan: Some(scan), ..
            } if !scan.is_in_range() => {
                return Some("the arc or the period of its scan is out of range");
            }
            Task::Patrol { route, .. } => (route, 0.0),
            Task::Flee { from, distance } => (std::slice::from_ref(from), *distance),
            Task::Hold { toward, .. } => (toward.as_slice(), 0.0),
            Task::Follow { offset, .. } => (&[], offset.length()),
            _ => (&[], 0.0),
        };
        let listed = others.iter().chain(&self.via).copied();
        let mut positions = listed.chain(self.destination());
        if !positions.all(|at| axes.point(at).is_usable()) {
            return Some("a position is not a number, or is over 100 km out");
        }
        if !(0.0..f32::INFINITY).contains(&length) {
            return Some("its distance is negative or not a number");
        }
        let invalid = self.lasts.filter(|&lasts| lasts.is_nan() || lasts < 0.0);
        invalid.map(|_| "its duration is negative or not a number")
    }
}
