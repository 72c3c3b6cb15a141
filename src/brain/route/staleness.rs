//! Path invalidation: whether a path still suits the level, the NPC's area costs and its position.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{PathEnd, Route};
use crate::sim::{Clock, Point};
use crate::space::{Layout, SLOWEST_REBUILD, clip};

/// A path that may have a short cut is replanned once the NPC has moved this share of the distance left, so
/// that long paths, which cost the most, are replanned least often.
const REPLAN_SHARE: f32 = 0.05;

/// What a path was planned on.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default)]
pub(crate) struct PathBasis {
    revision: u32,
    /// The low 16 bits of the hash of the NPC's area costs.
    costs: u16,
    /// The level has changed where a shorter way could lead.
    may_have_a_short_cut: bool,
}

fn costs(layout: &Layout) -> u16 {
    if layout.has_areas() {
        layout.costs.digest() as u16
    } else {
        0
    }
}

impl PathBasis {
    pub fn of(layout: &Layout) -> Self {
        Self {
            revision: layout.revisions.latest,
            costs: costs(layout),
            may_have_a_short_cut: false,
        }
    }

    /// Whether anything that paths depend on has changed.
    #[inline]
    pub fn is_old(&self, layout: &Layout) -> bool {
        self.revision != layout.revisions.latest || self.costs != costs(layout)
    }
}

impl Route {
    /// Whether a level change calls for a new path. A change that touches the path always does. Other changes
    /// count only when `is_time` says that the periodic check is due.
    #[inline]
    pub(crate) fn is_outdated(
        &mut self,
        (at, radius): (Point, f32),
        layout: &Layout,
        is_time: bool,
    ) -> bool {
        if self.basis.is_old(layout) {
            let places = layout.revisions.places_since(self.basis.revision);
            let Some(mut places) = places.filter(|_| self.basis.costs == costs(layout)) else {
                return is_time;
            };
            let is_in_the_way = |place: Rect| {
                let place = place.inflate(radius * 1.5 + 0.05);
                self.legs(at)
                    .any(|(from, to)| clip(place, from, to).is_some())
            };
            if places.clone().any(is_in_the_way) {
                return true;
            }
            let left = self.distance_left(at);
            self.basis.may_have_a_short_cut |= places.any(|Rect { min, max }| {
                let gap = |from: Vec2| from.distance(from.max(min).min(max));
                gap(at.ground) + gap(self.goal.ground) < left
            });
            // A route that falls short keeps its old revision, so that any change makes it replan at the next check.
            if !self.falls_short {
                self.basis.revision = layout.revisions.latest;
            }
        }
        is_time
            && self.basis.may_have_a_short_cut
            && at.distance(self.origin) > self.distance_left(at) * REPLAN_SHARE
    }

    /// Whether to keep retrying a failed path request, because the navmesh is being rebuilt, or because just
    /// one end of the path is on a moving platform. The wait for a platform lasts `platform_wait` seconds.
    pub(crate) fn is_worth_waiting(
        &mut self,
        layout: &Layout,
        clock: &Clock,
        platform_wait: f32,
    ) -> bool {
        let is_on_a_platform = |at| {
            layout
                .platforms
                .iter()
                .any(|platform| platform.is_under(at))
        };
        let seconds = if is_on_a_platform(self.origin) != is_on_a_platform(self.goal) {
            platform_wait
        } else if layout.is_rebuilding() {
            // A rebuild that was under way may not have had the latest change.
            clock.dt() * (SLOWEST_REBUILD * 2 + 1) as f32
        } else {
            return false;
        };
        let mut delays = self.links.delays();
        let until = *delays.patience.get_or_insert_with(|| clock.after(seconds));
        self.links.set_delays(delays);
        !clock.reached(until)
    }

    fn legs(&self, at: Point) -> impl Iterator<Item = (Vec2, Vec2)> {
        let corners = self.corners.iter().rev().map(|corner| corner.ground);
        [at.ground].into_iter().chain(corners.clone()).zip(corners)
    }

    /// The metres to its goal: along its corners, and from the last of them straight on.
    pub(crate) fn distance_left(&self, at: Point) -> f32 {
        let rest = match (self.corners.first(), self.ending) {
            (Some(end), PathEnd::OnTheWay) => end.distance(self.goal),
            _ => 0.0,
        };
        let lengths = self.legs(at).map(|(from, to)| from.distance(to));
        lengths.sum::<f32>() + rest
    }

    /// Moves the route's points with a moving platform. `own` transforms the points of the NPC's own path.
    /// `any` is for points that may be off the platform, such as the goal, and leaves those where they are.
    pub(crate) fn carry(&mut self, own: impl Fn(Point) -> Point, any: impl Fn(Point) -> Point) {
        let walked = [&mut self.origin, &mut self.effort.from];
        for at in self.corners.iter_mut().chain(walked) {
            *at = own(*at);
        }
        self.seen = own(Point::new(self.seen, self.effort.from.height)).ground;
        let height = self.goal.height;
        for at in self.asked.iter_mut().chain([&mut self.goal]) {
            *at = any(*at);
        }
        self.rest = self.rest.map(|rest| any(Point::new(rest, height)).ground);
        if let Some((.., end)) = self.links.0.as_mut().and_then(|links| links.next.as_mut()) {
            *end = any(*end);
        }
    }
}
