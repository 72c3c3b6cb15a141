//! How the friends around an NPC push and turn it.

use bevy::prelude::*;

use super::SteeringTuning;
use crate::actor::{Alliances, Faction};
use crate::sim::{Point, StableId, spread};
use crate::space::{NeighbourGrid, STOREY};

/// The most neighbours that are taken from one cell of the grid.
const NEIGHBOURS_PER_CELL: usize = 8;

/// Fewer NPCs than this are not worth a thread.
const FEWEST: usize = 512;

/// What an NPC's friends can tell about it at a glance.
#[derive(Clone, Copy)]
pub(super) struct Body {
    pub id: StableId,
    pub at: Point,
    pub velocity: Vec2,
    pub radius: f32,
    pub space: f32,
    pub faction: Faction,
    pub gist: Gist,
    /// Zero if it is not going anywhere on this tick.
    pub heading: Vec2,
    /// Where it is going, or else where it came to rest.
    pub goal: Vec2,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Gist {
    Going,
    Standing,
    /// It stands at the end of a trip.
    Resting,
}

/// What the neighbours of one NPC add up to.
#[derive(Clone, Copy, Default)]
pub(super) struct Jostle {
    /// A share of its speed.
    pub steer: Vec2,
    /// Metres of overlap.
    pub overlap: Vec2,
    /// Friends that have arrived stand between it and its goal.
    pub crowded_out: bool,
}

/// The NPCs on their feet, laid out so that neighbours are close in memory too.
#[derive(Default)]
pub(super) struct Crowd {
    grid: NeighbourGrid,
    /// By their slots in the grid.
    bodies: Vec<Body>,
    jostles: Vec<Jostle>,
    /// The slot of each in the list.
    slots: Vec<u32>,
}

impl Crowd {
    /// Works out the jostle of each in a list, and gives those in the list's order.
    pub fn jostle<T>(
        &mut self,
        all: &[T],
        body: impl Fn(&T) -> &Body,
        alliances: &Alliances,
        tuning: &SteeringTuning,
    ) -> impl Iterator<Item = Jostle> {
        let Self {
            grid,
            bodies,
            jostles,
            slots,
        } = self;
        let reach = all
            .iter()
            .map(|it| body(it).radius * 2.0 + body(it).space)
            .fold(0.0, f32::max);
        grid.rebuild(reach, all, |it| body(it).at.ground, |it| body(it).id);
        bodies.clear();
        bodies.extend(grid.order().map(|index| *body(&all[index])));
        slots.resize(all.len(), 0);
        grid.order()
            .zip(0..)
            .for_each(|(index, slot)| slots[index] = slot);
        jostles.resize(all.len(), default());
        spread::parts_at(jostles, FEWEST, |first, part| {
            for ((own, me), jostle) in (first..).zip(&bodies[first..]).zip(part) {
                let mut sum = Jostle::default();
                grid.offer(me.at.ground, NEIGHBOURS_PER_CELL, |slot| {
                    let other = &bodies[slot];
                    let is_level = (other.at.height - me.at.height).abs() < STOREY;
                    if slot != own && is_level && !alliances.are_hostile(me.faction, other.faction)
                    {
                        sum.add(me, other, tuning);
                    }
                    is_level
                });
                *jostle = sum;
            }
        });
        slots.iter().map(|&slot| jostles[slot as usize])
    }
}

impl Jostle {
    #[inline]
    fn add(&mut self, me: &Body, other: &Body, tuning: &SteeringTuning) {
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
        if other.gist != Gist::Going && closeness > 0.3 {
            let gap = other.at.ground.distance(me.goal);
            let came_here = other.gist == Gist::Resting && other.goal.distance(me.goal) < touching;
            self.crowded_out |=
                gap < me.at.ground.distance(me.goal) && (came_here || gap < touching);
        }
    }
}
