//! Where a companion stands: scores spots around its leader and itself, and takes the cheapest.

use std::f32::consts::TAU;

use bevy::prelude::*;

use super::CompanionTuning;
use crate::actor::IndexedActor;
use crate::sim::Point;
use crate::space::{Hull, Layout};

/// A leader that is slower than this many metres per second is standing still.
const STILL: f32 = 0.4;

/// How far ahead of a moving leader its lane is kept clear, in metres.
const LANE_LENGTH: f32 = 8.0;

/// The gap that the lane leaves between the two bodies, in metres.
const LANE_MARGIN: f32 = 0.45;

/// The room that a spot needs all round so as not to be in a doorway or a narrow passage, in metres.
const ROOM: f32 = 0.9;

/// What a spot must save over the present one, in metres of walking.
const HYSTERESIS: f32 = 2.0;

/// The cost of a way that passes through the leader, in metres of walking. It is more than any cover saves.
const THROUGH_THE_LEADER: f32 = 30.0;

#[derive(Clone, Copy)]
pub(super) struct Leader<'a> {
    pub actor: &'a IndexedActor,
    /// A unit vector: the way that it goes, or else faces.
    heading: Vec2,
    is_moving: bool,
}

impl<'a> Leader<'a> {
    pub fn new(actor: &'a IndexedActor, facing: Vec2) -> Self {
        let is_moving = actor.velocity.length() > STILL;
        let heading = if is_moving {
            actor.velocity.normalize()
        } else {
            facing
        };
        Self {
            actor,
            heading,
            is_moving,
        }
    }

    /// How far ahead of the leader a body is, if it is in the leader's lane.
    fn ahead_in_lane(&self, at: Point, radius: f32) -> Option<f32> {
        let offset = at.ground - self.actor.at.ground;
        let is_in_line =
            offset.perp_dot(self.heading).abs() < self.actor.radius + radius + LANE_MARGIN;
        let is_level = (at.height - self.actor.at.height).abs() < 1.5;
        Some(offset.dot(self.heading)).filter(|&ahead| is_in_line && is_level && ahead > 0.0)
    }

    /// Whether the leader is about to run into a companion, or has been stopped by it.
    pub fn is_blocked_by(&self, companion: &IndexedActor) -> bool {
        let reach = self.actor.radius + companion.radius + 0.4 + self.actor.velocity.length() * 0.6;
        (self.ahead_in_lane(companion.at, companion.radius)).is_some_and(|ahead| ahead < reach)
    }
}

pub(super) struct Escort<'a> {
    pub me: &'a IndexedActor,
    pub leader: Leader<'a>,
    pub eye_height: f32,
    /// Where the enemies to hide from are believed to be.
    pub threats: &'a [Point],
    pub layout: &'a Layout,
    pub tuning: &'a CompanionTuning,
}

impl Escort<'_> {
    pub fn best_spot(&self, held: Option<Point>) -> Option<Point> {
        const BEARINGS: u8 = 12;
        let (me, leader, tuning) = (self.me.at, self.leader.actor.at, self.tuning);
        let around_leader =
            [tuning.nearest + 0.4, tuning.furthest - 0.5].map(|metres| (leader, metres));
        let around_me = [1.5, 4.0].map(|metres| (me, metres));
        let is_near = me.distance(leader) < tuning.furthest;
        let rings = around_leader
            .into_iter()
            .chain(around_me.into_iter().filter(|_| is_near));
        let spots = rings.flat_map(|(middle, metres)| {
            (0..BEARINGS).map(move |turn| {
                let way = Vec2::from_angle(f32::from(turn) / f32::from(BEARINGS) * TAU);
                self.layout
                    .shift(middle, way * metres, Hull::walker(self.me.radius))
            })
        });
        let costs = spots
            .chain([me])
            .map(|spot| (spot, self.cost(spot) + self.cost_to_set_out(spot)));
        let all = held
            .map(|spot| (spot, self.cost(spot)))
            .into_iter()
            .chain(costs);
        all.min_by(|(_, a), (_, b)| a.total_cmp(b))
            .map(|(spot, _)| spot)
    }

    /// What a new spot costs on top, for being ahead of the leader or round a wall. The spot that it already has is
    /// spared this, so that it is kept when the leader turns round or the companion comes near.
    fn cost_to_set_out(&self, spot: Point) -> f32 {
        let (me, leader, mut cost) = (self.me.at, &self.leader, HYSTERESIS);
        if leader.is_moving || leader.is_blocked_by(self.me) {
            let ahead = (spot.ground - leader.actor.at.ground).dot(leader.heading);
            cost += ahead.clamp(0.0, 2.0) * 2.0;
        }
        if me.distance(leader.actor.at) < self.tuning.furthest && self.layout.is_barred(me, spot) {
            cost += 12.0;
        }
        cost
    }

    /// What is wrong with a spot, in metres of walking.
    fn cost(&self, spot: Point) -> f32 {
        let (me, leader, tuning, layout) = (self.me, &self.leader, self.tuning, self.layout);
        let (there, is_blocked) = (leader.actor.at, leader.is_blocked_by(me));
        let gap = spot.distance(there);
        let mut cost = me.at.distance(spot) * 0.4
            + (tuning.nearest - gap).max(0.0) * 6.0
            + (gap - tuning.furthest).max(0.0) * 2.0;
        if leader.is_moving || is_blocked {
            let ahead = leader.ahead_in_lane(spot, me.radius);
            cost += ahead.map_or(0.0, |ahead| (LANE_LENGTH - ahead).max(0.0) * 3.0);
        }
        let way = Segment2d::new(me.at.ground, spot.ground + 1e-3);
        let closest = way.closest_point(there.ground).distance(there.ground);
        let touching = me.radius + leader.actor.radius + 0.2;
        if closest < touching.min(me.at.distance(there) - 0.05) {
            cost += THROUGH_THE_LEADER;
        }
        if !layout.has_room_around(spot, ROOM, me.radius) {
            cost += if self.is_in_a_gap(spot) { 6.0 } else { 0.5 };
        }
        if layout.is_barred(there, spot) {
            cost += 3.0;
        }
        // The way round a wall may be past the leader, or through the doorway that it stands in.
        let is_past_the_leader = match is_blocked {
            true => !layout.has_room(me.at, spot.ground - me.at.ground, Hull::walker(me.radius)),
            false => {
                me.at.distance(there) < tuning.furthest
                    && layout.is_barred(me.at, spot)
                    && self.is_in_a_gap(there)
            }
        };
        if is_past_the_leader {
            cost += THROUGH_THE_LEADER;
        }
        let sees = |threat: &&Point| {
            layout.sees(threat.raised(self.eye_height), spot.raised(me.seen_height))
        };
        cost + self.threats.iter().filter(sees).count() as f32 * 5.0
    }

    /// Whether there are walls on two opposite sides, as in a doorway.
    fn is_in_a_gap(&self, spot: Point) -> bool {
        let hull = Hull::walker(self.me.radius);
        [Dir2::X, Dir2::Y, Dir2::NORTH_EAST, Dir2::NORTH_WEST]
            .into_iter()
            .any(|way| {
                [way, -way]
                    .into_iter()
                    .all(|way| !self.layout.has_room(spot, way * ROOM, hull))
            })
    }
}
