//! Path following and stuck detection.

pub(crate) mod links;
pub(crate) mod staleness;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::Travel;
use crate::orders::Failure;
use crate::settings::settings;
use crate::sim::{Axes, Clock, Point, Tick};
use crate::space::{Hull, Layout};
use links::LinkState;
use staleness::PathBasis;

/// How near a corner counts as on it, in metres.
pub(crate) const CORNER_RADIUS: f32 = 0.08;

settings! {
    /// How NPCs follow paths and get unstuck.
    pub struct RouteTuning {
        /// How far a goal may move before a new path is asked for, as a share of its distance.
        goal_drift: f32 = 0.2, [0, 1];
        /// The least such movement, in metres.
        least_drift: f32 = 0.4, [0.01, 100, "m"];
        /// How far an NPC that has arrived may be pushed before it walks back, in metres.
        slack: f32 = 1.0, [0, 100, "m"];
        /// Seconds over which progress is judged.
        stuck_window: f32 = 1.0, [0.1, 60, "s"];
        /// It is stuck if it covered less than this share of the distance that it tried to.
        stuck_share: f32 = 0.25, [0, 1];
        /// Seconds for which it then steps aside.
        sidestep: f32 = 0.35, [0, 10, "s"];
        /// How many times it may be stuck without getting nearer before its order fails.
        tries: u32 = 8, [1, 1000];
        /// Seconds after which one that gave up for that, and still wants to get there, tries again.
        retry_after: f32 = 3.0, [0.1, 3600, "s"];
        /// Seconds for which an NPC waits at a door or a link for the game to take the crossing over.
        answer_time: f32 = 0.25, [0.05, 3600, "s"];
        /// Seconds after which a crossing that the game has not ended counts as failed, and so does a wait for a lift to stop.
        crossing_time: f32 = 15.0, [0.1, 3600, "s"];
        /// Seconds for which an NPC then plans no path over that link.
        shun_time: f32 = 30.0, [0, 3600, "s"];
    }
}

/// The period over which stuck detection compares the distance covered with the distance tried.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default)]
struct StuckWindow {
    from: Point,
    seconds: f32,
    /// Metres that it tried to cover since then.
    tried: f32,
}

/// Stuck recovery and path retry state, which only a delayed NPC needs.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Delays {
    /// How often it has been stuck without getting nearer.
    pub(crate) setbacks: u32,
    /// The metres left to the goal when the current run of setbacks began.
    pub(crate) left: f32,
    /// The tick on which the current sidestep ends.
    pub(crate) sidestep: Tick,
    /// The tick until which to retry a path request that failed while the level was changing.
    pub(crate) patience: Option<Tick>,
}

/// Where an NPC's corners end.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum PathEnd {
    /// On the goal, wherever that has moved to.
    OnGoal,
    /// As near to it as walls allow.
    #[default]
    Nearby,
    /// Short of the goal: at a link, or where a partial path from a shared field ends.
    OnTheWay,
}

/// How an NPC's height is determined along its path.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum HeightMode {
    /// Nothing: the path is level.
    #[default]
    Level,
    /// The height follows the floor, or else the path's corners.
    Graded,
    /// It is flying straight at its goal.
    Airborne,
}

/// Where an NPC is going, and why it is not moving if it is not. The crate writes it.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, Default)]
#[reflect(Component)]
pub struct Route {
    pub(crate) travel: Travel,
    /// The goal as it is now, and as it was when the path was asked for.
    pub(crate) goal: Point,
    pub(crate) asked: Option<Point>,
    /// The remaining corners in reverse order, so the next is last. They stop at the path's first link.
    pub(crate) corners: Vec<Point>,
    pub(crate) ending: PathEnd,
    /// Where the NPC was when it requested the path, or else where it arrived.
    pub(crate) origin: Point,
    pub(super) course: HeightMode,
    pub(crate) links: LinkState,
    /// How many paths it has asked for, and whether it still wants the answer to the last.
    pub(crate) requests: u16,
    pub(crate) is_asking: bool,
    /// No way was found to its goal, so it goes as near as it can.
    pub(crate) falls_short: bool,
    /// The NPC counts as arrived only because friends block its way.
    pub(super) is_queueing: bool,
    pub(crate) basis: PathBasis,
    /// The NPC's position at the last progress check, for detecting teleports.
    pub(crate) seen: Vec2,
    /// The last goal that it travelled to, while it is still there.
    pub(crate) rest: Option<Vec2>,
    effort: StuckWindow,
    /// When its steering target was last updated.
    pub(super) plotted: Tick,
}

impl Route {
    /// The state of its path following.
    pub fn travel(&self) -> Travel {
        self.travel
    }

    /// Whether the goal is unreachable, so that the NPC is heading for, or is at, the closest point to it.
    pub fn falls_short(&self) -> bool {
        self.falls_short
    }

    /// Whether it is getting through a door or along a link by itself.
    pub(crate) fn is_traversing(&self, clock: &Clock) -> bool {
        let automatic = self.links.automatic().filter(|_| self.links.is_ahead());
        self.travel == Travel::Crossing && automatic.is_some_and(|(_, from)| clock.reached(from))
    }

    /// The corners that are still ahead, in order.
    pub fn corners(&self, axes: &Axes) -> impl Iterator<Item = Vec3> {
        let ahead = self.corners.iter().rev();
        ahead.map(|&corner| axes.position(corner))
    }

    /// A route restored from a save. It has no corners, and requests a path if it needs one.
    pub(crate) fn without_a_path(travel: Travel, rest: Option<Vec2>, links: LinkState) -> Self {
        Self {
            travel,
            rest,
            links,
            ..default()
        }
    }

    /// Clears the failures and the arrival of the last order, which do not apply to the next.
    pub(super) fn begin_order(&mut self) {
        self.links.reset_failures();
        let fell_short = std::mem::take(&mut self.falls_short);
        if self.travel != Travel::Crossing && (fell_short || self.travel != Travel::Going) {
            self.stop(Travel::Idle);
            self.asked = None;
        }
    }

    /// Drops its path, so that it asks for another.
    pub(super) fn replan(&mut self) {
        self.stop(Travel::Planning);
        self.asked = None;
    }

    /// The end of its path, if no corner is left before that.
    pub(super) fn last_corner(&self) -> Option<Point> {
        (self.corners.len() == 1).then(|| self.corners[0])
    }

    /// Whether it has used up most of a path that goes only part of the way.
    pub(crate) fn is_running_out(&self, at: Point) -> bool {
        let is_near = |end: Point| at.distance(end) < (self.origin.distance(end) / 2.0).max(1.0);
        self.ending == PathEnd::OnTheWay
            && !self.links.is_ahead()
            && self.last_corner().is_some_and(is_near)
    }

    /// Whether nothing is left of its path but a straight walk to the end.
    pub(super) fn is_nearly_there(&self) -> bool {
        self.corners.len() <= 1
            && self.ending != PathEnd::OnTheWay
            && self.travel != Travel::Crossing
    }

    /// The tick on which the current sidestep ends.
    pub(super) fn sidestep(&self) -> Tick {
        self.links.delays().sidestep
    }

    /// Whether this stuck recovery shoves straight ahead instead of sidestepping. The two alternate.
    pub(super) fn shoves(&self) -> bool {
        self.links.delays().setbacks.is_multiple_of(2)
    }

    pub(super) fn arrive(&mut self, at: Vec2) {
        if self.travel == Travel::Going {
            self.rest = Some(self.goal.ground);
        }
        self.origin.ground = at;
        self.links.reset_failures();
        self.stop(Travel::Arrived);
    }

    /// The point to head for now, and the metres left to it (infinite unless it is the end of the path). A
    /// corner within `cut_from` metres is cut if the line past it is clear. If the goal cannot be stood on, the
    /// NPC arrives once it is `within` metres of the path's end.
    #[inline]
    pub(super) fn next_waypoint(
        &mut self,
        at: Point,
        hull: Hull,
        (cut_from, within): (f32, f32),
        layout: &Layout,
    ) -> Option<(Point, f32)> {
        let hull = self.hull(hull);
        while let [.., after, corner] = self.corners[..] {
            let gap = at.ground.distance(corner.ground);
            let can_cut = || {
                (gap < hull.radius / 2.0
                    || !layout.crosses_costed_area(at.ground, after.ground, hull.radius))
                    && layout.is_lane_clear(at, after, hull, hull.radius * 0.9)
            };
            if gap > CORNER_RADIUS && (gap > cut_from || !can_cut()) {
                return Some((corner, f32::INFINITY));
            }
            self.corners.pop();
        }
        let mut end = *self.corners.first()?;
        match self.course {
            HeightMode::Airborne => end = self.goal,
            _ if self.ending == PathEnd::OnGoal => end.ground = self.goal.ground,
            _ => {}
        }
        let left = match self.course {
            HeightMode::Airborne => at.distance(end),
            _ => at.ground.distance(end.ground),
        };
        let is_rough = self.ending == PathEnd::Nearby;
        if left <= CORNER_RADIUS.max(if is_rough { within } else { 0.0 }) {
            // With a request under way this is the end of an old path, and not yet the goal.
            if !self.is_asking && self.ending != PathEnd::OnTheWay {
                self.falls_short |= is_rough && layout.is_barred(at, self.goal);
                self.arrive(at.ground);
            }
            return None;
        }
        Some((end, left))
    }

    /// The hull for clearance tests. A flyer on a walker's path uses a walker's.
    pub(crate) fn hull(&self, own: Hull) -> Hull {
        match self.course {
            HeightMode::Airborne => own,
            _ => Hull::walker(own.radius),
        }
    }

    /// Stuck detection: records `seconds` of trying to go at `speed`, and sidesteps or gives up if it covered too little.
    #[inline]
    pub(super) fn track_progress(
        &mut self,
        at: Point,
        (speed, seconds): (f32, f32),
        clock: &Clock,
        tuning: &RouteTuning,
    ) {
        // An NPC that was teleported or thrown replans, as there may be a much better path from its new position.
        if std::mem::replace(&mut self.seen, at.ground).distance(at.ground)
            > tuning.slack + speed * seconds * 3.0
        {
            self.asked = None;
            self.reset_progress();
        }
        let effort = &mut self.effort;
        // A window begins here, so the time that a coasting NPC took to get here is no part of it.
        let seconds = if effort.seconds == 0.0 {
            effort.from = at;
            seconds.min(clock.dt())
        } else {
            seconds
        };
        effort.seconds += seconds;
        effort.tried += speed * seconds;
        if effort.seconds < tuning.stuck_window {
            return;
        }
        if at.distance(effort.from) < effort.tried * tuning.stuck_share {
            let (left, mut delays) = (self.distance_left(at), self.links.delays());
            if self.falls_short && left < tuning.slack {
                return self.arrive(at.ground);
            }
            if delays.setbacks == 0 || left < delays.left - tuning.slack {
                (delays.setbacks, delays.left) = (0, left);
            }
            delays.setbacks = delays.setbacks.saturating_add(1);
            (delays.sidestep, self.asked) = (clock.after(tuning.sidestep), None);
            self.links.set_delays(delays);
            if delays.setbacks > tuning.tries {
                self.give_up();
            }
        }
        self.reset_progress();
    }

    /// Restarts stuck detection, as after something else has moved the NPC.
    pub(super) fn reset_progress(&mut self) {
        (self.effort.seconds, self.effort.tried) = (0.0, 0.0);
    }

    pub(super) fn give_up(&mut self) {
        self.stop(Travel::Blocked(Failure::Stuck));
        self.asked = Some(self.goal);
    }

    pub(super) fn stop(&mut self, travel: Travel) {
        (self.travel, self.is_asking, self.effort) = (travel, false, default());
        (self.corners, self.is_queueing) = (Vec::new(), false);
        self.ending = PathEnd::Nearby;
        self.links.set_delays(default());
        self.links.set_next(None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Tries to go at 2 m/s for so many one-second windows, and really goes at `speed`.
    fn walk(speed: f32, windows: u16) -> Route {
        let mut route = Route::without_a_path(Travel::Going, None, default());
        // One update opens each window, and four more fill it.
        for step in 0..windows * 5 {
            let at = Point::new(Vec2::X * speed * f32::from(step) / 4.0, 0.0);
            route.track_progress(at, (2.0, 0.25), &default(), &default());
        }
        route
    }

    #[test]
    fn covering_too_little_of_the_distance_tried_starts_a_sidestep() {
        assert_eq!(walk(1.0, 1).sidestep(), Tick(0));
        assert!(walk(0.2, 1).sidestep() > Tick(0));
    }

    #[test]
    fn being_stuck_more_often_than_the_tries_allow_blocks_the_route() {
        assert_eq!(walk(0.0, 8).travel(), Travel::Going);
        assert_eq!(walk(0.0, 9).travel(), Travel::Blocked(Failure::Stuck));
    }
}
