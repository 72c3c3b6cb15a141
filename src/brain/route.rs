//! Asking for a path, following it, and noticing when that is getting nowhere.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{BrainTuning, Locomotion, Travel, intend::Conduct};
use crate::actor::{Figure, Pose};
use crate::orders::Failure;
use crate::sim::{Axes, Clock, Live, Point, StableId, StableIds, Tick, settings};
use crate::space::{Layout, PathRequest, PathRequests, PathTicket, Walls};

/// How near a corner counts as on it, in metres.
const ON_CORNER: f32 = 0.08;

settings! {
    /// How NPCs follow paths and get unstuck.
    pub struct RouteTuning {
        /// How far a goal may move before a new path is asked for, as a share of its distance.
        goal_drift: f32 = 0.2, [0, 1];
        /// The least such movement, in metres.
        least_drift: f32 = 0.4, [0.01, 100];
        /// How far an NPC that has arrived may be pushed before it walks back, in metres.
        slack: f32 = 1.0, [0, 100];
        /// Seconds over which progress is judged.
        stuck_window: f32 = 1.0, [0.1, 60];
        /// It is stuck if it covered less than this share of the distance that it tried to.
        stuck_share: f32 = 0.25, [0, 1];
        /// Seconds for which it then steps aside.
        sidestep: f32 = 0.35, [0, 10];
        /// How many times it may be stuck without getting nearer before its order fails.
        tries: u32 = 8, [1, 1000];
    }
}

#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default)]
struct Effort {
    from: Vec2,
    seconds: f32,
    /// Metres that it tried to cover since then.
    tried: f32,
    setbacks: u32,
    /// Metres that were left when it was last stuck.
    left: f32,
}

/// Where an NPC is going, and why it is not moving if it is not. The crate writes it.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, Default)]
#[reflect(Component)]
pub struct Route {
    travel: Travel,
    /// The goal as it is now, and as it was when the path was asked for.
    goal: Point,
    asked: Option<Point>,
    within: f32,
    /// The next corner is last.
    corners: Vec<Point>,
    /// Whether the path ends on the goal, and not merely as near as walls allow.
    exact: bool,
    ticket: Option<PathTicket>,
    requests: u32,
    revision: u32,
    arrived_at: Vec2,
    /// The last goal that it travelled to, while it is still there.
    pub(super) rest: Option<Vec2>,
    effort: Effort,
    /// Until when it is stepping aside.
    pub(super) sidestep: Tick,
}

impl Route {
    /// How it is getting on.
    pub fn travel(&self) -> Travel {
        self.travel
    }

    /// The corners that are still ahead, in order.
    pub fn corners(&self, axes: &Axes) -> impl Iterator<Item = Vec3> {
        self.corners
            .iter()
            .rev()
            .map(|&corner| axes.position(corner))
    }

    /// What happened on the way to the last order's goal says nothing about the next.
    pub(super) fn begin_order(&mut self) {
        if self.travel != Travel::Going {
            self.stop(Travel::Idle);
            self.asked = None;
        }
    }

    pub(super) fn goal(&self) -> Vec2 {
        self.goal.ground
    }

    pub(super) fn arrive(&mut self, at: Vec2) {
        if self.travel == Travel::Going {
            self.rest = Some(self.goal.ground);
        }
        self.arrived_at = at;
        self.stop(Travel::Arrived);
    }

    /// The point to head for now, and the most metres that there is any use in going.
    pub(super) fn next(&mut self, at: Vec2, radius: f32, walls: &Walls) -> Option<(Vec2, f32)> {
        while let [.., after, corner] = self.corners[..] {
            let gap = at.distance(corner.ground);
            let can_cut = || walls.is_lane_clear(at, after.ground, radius * 0.9);
            if gap > ON_CORNER && (gap > radius + 0.6 || !can_cut()) {
                return Some((corner.ground, f32::INFINITY));
            }
            self.corners.pop();
        }
        let end = self.corners.first()?.ground;
        let end = if self.exact { self.goal.ground } else { end };
        if at.distance(end) <= ON_CORNER.max(if self.exact { 0.0 } else { self.within }) {
            // With a request under way this is the end of an old path, and not yet the goal.
            if self.ticket.is_none() {
                self.arrive(at);
            }
            return None;
        }
        Some((end, at.distance(end)))
    }

    /// Takes note of one tick of trying to go at `speed`.
    pub(super) fn strive(&mut self, at: Vec2, speed: f32, clock: &Clock, tuning: &RouteTuning) {
        let effort = &mut self.effort;
        if effort.seconds == 0.0 {
            effort.from = at;
        }
        effort.seconds += clock.dt();
        effort.tried += speed * clock.dt();
        if effort.seconds < tuning.stuck_window {
            return;
        }
        if at.distance(effort.from) < effort.tried * tuning.stuck_share {
            let corners = self.corners.iter().rev().map(|corner| corner.ground);
            let legs = [at].into_iter().chain(corners.clone()).zip(corners);
            let left = legs.map(|(a, b)| a.distance(b)).sum();
            if effort.setbacks == 0 || left < effort.left - tuning.slack {
                (effort.setbacks, effort.left) = (0, left);
            }
            effort.setbacks += 1;
            self.sidestep = clock.after(tuning.sidestep);
            self.asked = None;
        }
        (effort.seconds, effort.tried) = (0.0, 0.0);
        if effort.setbacks > tuning.tries {
            self.stop(Travel::Blocked(Failure::Stuck));
            self.asked = Some(self.goal);
        }
    }

    fn stop(&mut self, travel: Travel) {
        (self.travel, self.ticket, self.effort) = (travel, None, default());
        self.corners.clear();
    }
}

type Traveller<'a> = (
    &'a StableId,
    &'a Pose,
    &'a Figure,
    &'a Locomotion,
    &'a Conduct,
);

pub(super) fn plan(
    mut npcs: Query<(Traveller, &mut Route)>,
    (layout, clock, tuning): (Res<Layout>, Res<Clock>, Res<Live<BrainTuning>>),
    mut requests: ResMut<PathRequests>,
    mut asking: Local<Vec<PathRequest>>,
) {
    let (axes, walls, tuning) = (layout.axes, &layout.walls, &tuning.route);
    let check = clock.every(tuning.stuck_window / 2.0);
    for ((&id, pose, figure, locomotion, conduct), mut route) in &mut npcs {
        let Some((at, destination)) = pose.at.zip(conduct.intent.go) else {
            if route.travel != Travel::Idle {
                route.stop(Travel::Idle);
                route.asked = None;
            }
            continue;
        };
        let route = &mut *route;
        let goal = axes.point(destination.to);
        let distance = at.ground.distance(goal.ground);
        let jumped = route.goal.distance(goal) > tuning.slack + distance * tuning.goal_drift;
        (route.goal, route.within) = (goal, destination.within.max(ON_CORNER));
        if distance <= route.within && !walls.blocks_walk(at.ground, goal.ground) {
            route.arrive(at.ground);
            route.asked = Some(goal);
            continue;
        }
        if !locomotion.can_move() {
            route.stop(Travel::Blocked(Failure::Unable));
            continue;
        }
        if jumped {
            route.stop(Travel::Planning);
            route.asked = None;
        }
        let allowed = (distance * tuning.goal_drift).max(tuning.least_drift);
        let drifted = route
            .asked
            .is_none_or(|asked| asked.distance(goal) > allowed);
        let outdated = match route.travel {
            Travel::Idle => true,
            Travel::Arrived => at.ground.distance(route.arrived_at) > tuning.slack,
            Travel::Planning => false,
            Travel::Blocked(_) => route.revision != layout.revision,
            Travel::Going => {
                let cut_off = |next: &Point| walls.blocks_walk(at.ground, next.ground);
                let last_leg = route.corners.len() == 1 && route.exact;
                let next = if last_leg {
                    Some(&goal)
                } else {
                    route.corners.last()
                };
                check.is_due(id) && (route.revision != layout.revision || next.is_some_and(cut_off))
            }
        };
        if (drifted || outdated) && route.ticket.is_none() {
            if route.travel != Travel::Going {
                route.travel = Travel::Planning;
            }
            route.requests = route.requests.wrapping_add(1);
            let from = axes.position(at);
            let request = PathRequest::new(id, route.requests, from, destination.to, figure.radius);
            (route.ticket, route.asked) = (Some(request.ticket), Some(goal));
            route.revision = layout.revision;
            asking.push(request);
        }
    }
    asking.sort_by_key(|request| request.ticket.npc());
    for request in asking.drain(..) {
        requests.ask(request);
    }
}

pub(super) fn accept(
    mut requests: ResMut<PathRequests>,
    mut routes: Query<&mut Route>,
    (ids, axes): (Res<StableIds>, Res<Axes>),
) {
    for (ticket, answer) in requests.answers() {
        let route = ids
            .entity(ticket.npc())
            .and_then(|npc| routes.get_mut(npc).ok());
        let Some(route) = route.filter(|route| route.ticket == Some(ticket)) else {
            continue;
        };
        let route = route.into_inner();
        let path = match answer {
            Ok(path) => path,
            Err(why) => {
                route.stop(Travel::Blocked(Failure::NoPath(why)));
                continue;
            }
        };
        route.corners.clear();
        route
            .corners
            .extend(path.steps().iter().rev().map(|step| axes.point(step.end())));
        let usable = route.corners.iter().all(|corner| corner.is_usable());
        let Some(end) = route.corners.first().filter(|_| usable) else {
            error_once!(
                "a path with no steps, or with a position that is not a number, is refused"
            );
            route.stop(Travel::Blocked(Failure::Invalid));
            continue;
        };
        route.exact = route
            .asked
            .is_some_and(|asked| asked.ground.distance(end.ground) < 0.01);
        (route.travel, route.ticket, route.rest) = (Travel::Going, None, None);
    }
}
