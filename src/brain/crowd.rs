//! How the friends around an NPC push and turn it.

use bevy::prelude::*;

use super::SteeringTuning;
use crate::actor::{Alliances, Faction};
use crate::sim::{Point, StableId};
use crate::space::{NeighbourGrid, STOREY};

/// The most neighbours that are taken from one cell of the grid.
const NEIGHBOURS_PER_CELL: usize = 8;

/// What an NPC's friends can tell about it at a glance.
#[derive(Clone, Copy)]
pub(super) struct Friend {
    pub id: StableId,
    pub at: Point,
    pub velocity: Vec2,
    pub radius: f32,
    pub space: f32,
    pub faction: Faction,
    pub going: bool,
    pub rest: Option<Vec2>,
}

/// The NPC that is being steered.
pub(super) struct Walking {
    pub id: StableId,
    pub at: Point,
    pub radius: f32,
    pub space: f32,
    pub faction: Faction,
    pub heading: Vec2,
    pub goal: Vec2,
}

/// What the neighbours of one NPC add up to.
#[derive(Default)]
pub(super) struct Jostle {
    /// A share of its speed.
    pub steer: Vec2,
    /// Metres of overlap.
    pub overlap: Vec2,
    /// Friends that have arrived stand between it and its goal.
    pub crowded_out: bool,
}

/// Every NPC on its feet, as the tick found it.
#[derive(Default)]
pub(super) struct Crowd {
    friends: Vec<Friend>,
    grid: NeighbourGrid,
}

impl Crowd {
    pub fn gather(&mut self, all: impl Iterator<Item = Friend>) {
        self.friends.clear();
        all.for_each(|friend| self.friends.push(friend));
        self.friends.sort_unstable_by_key(|friend| friend.id);
        let reach = self
            .friends
            .iter()
            .map(|it| it.radius * 2.0 + it.space)
            .fold(0.0, f32::max);
        self.grid.rebuild(
            reach,
            self.friends.iter().map(|friend| friend.at.ground).zip(0..),
        );
    }

    pub fn jostle(&self, me: &Walking, alliances: &Alliances, tuning: &SteeringTuning) -> Jostle {
        let mut sum = Jostle::default();
        self.grid.offer(me.at.ground, NEIGHBOURS_PER_CELL, |index| {
            let other = &self.friends[index as usize];
            let is_level = (other.at.height - me.at.height).abs() < STOREY;
            if is_level && other.id != me.id && !alliances.are_hostile(me.faction, other.faction) {
                sum.add(me, other, tuning);
            }
            is_level
        });
        sum
    }
}

impl Jostle {
    fn add(&mut self, me: &Walking, other: &Friend, tuning: &SteeringTuning) {
        let (apart, heading) = (me.at.ground - other.at.ground, me.heading);
        let (distance, touching) = (apart.length(), me.radius + other.radius);
        let space = me.space.max(other.space).max(0.01);
        if distance >= touching + space {
            return;
        }
        let away = if distance > 1e-4 {
            apart / distance
        } else {
            // Two on one point part along a line that only their ids decide.
            let line = Vec2::from_angle((me.id.get() ^ other.id.get()) as u16 as f32 * 2.399);
            if me.id < other.id { line } else { -line }
        };
        self.overlap += away * (touching - distance).max(0.0);
        if heading == Vec2::ZERO {
            return;
        }
        let closeness = ((touching + space - distance) / space).min(1.0);
        let ahead = (-away.dot(heading)).max(0.0);
        // Pushes from behind count for less, so that a queue does not shove its own head.
        self.steer += away * closeness * tuning.friend_push * 0.3_f32.lerp(1.0, ahead);
        let oncoming = 1.0 - other.velocity.normalize_or_zero().dot(heading).max(0.0);
        // Dead ahead, both keep to the same hand and so pass each other.
        let hand = if heading.perp_dot(away) > 0.15 {
            1.0
        } else {
            -1.0
        };
        self.steer += heading.perp() * hand * closeness.sqrt() * ahead * oncoming * tuning.veer;
        if !other.going && closeness > 0.3 {
            let gap = other.at.ground.distance(me.goal);
            let came_here = other
                .rest
                .is_some_and(|rest| rest.distance(me.goal) < touching);
            self.crowded_out |=
                gap < me.at.ground.distance(me.goal) && (came_here || gap < touching);
        }
    }
}
