//! Attack reach: whether an NPC can attack an enemy from where it is, or from anywhere it can get to.

use std::f32::consts::TAU;

use bevy::prelude::*;

use super::{Attack, AttackKind, Attacks};
use crate::actor::Figure;
use crate::brain::Locomotion;
use crate::sim::Point;
use crate::space::Layout;

/// The gap between two bodies that counts as contact, in metres. NPCs keep out of their enemies, so it is above zero.
pub(crate) const CONTACT_MARGIN: f32 = 0.2;

/// How far short of the end of its path an NPC may stop, in metres.
const STOPPING_MARGIN: f32 = 0.15;

/// What reach queries need to know about an NPC.
#[derive(Clone, Copy)]
pub(crate) struct AttackReach<'a> {
    pub position: Vec3,
    pub figure: &'a Figure,
    pub locomotion: &'a Locomotion,
    pub attacks: &'a Attacks,
    pub layout: &'a Layout,
}

impl AttackReach<'_> {
    /// Whether any attack has the range and a clear line to hit `enemy` from the NPC's position.
    pub fn can_hit(&self, enemy: Vec3) -> bool {
        self.can_hit_from(self.position, enemy, 0.0)
    }

    /// Like `can_hit`, but the enemy must also be outside the attack's minimum range.
    pub fn can_attack(&self, enemy: Vec3) -> bool {
        self.can_attack_from(self.position, enemy, |_| true)
    }

    /// Whether it can get to an enemy, or near enough for one of its attacks.
    pub fn can_engage(&self, enemy: Vec3) -> bool {
        let axes = self.layout.axes;
        let is_good = |spot: Vec3| {
            let [from, to] = [spot, enemy].map(|at| axes.point(at));
            let is_adjacent = from.distance(to) <= self.figure.radius * 2.0
                && !self.layout.blocks_melee(from, to);
            is_adjacent || self.can_hit_from(spot, enemy, STOPPING_MARGIN)
        };
        self.locomotion.flies || self.can_hit(enemy) || self.closest_to(enemy).is_some_and(is_good)
    }

    /// Whether the NPC can get near enough to `enemy` for a melee attack.
    pub fn can_reach_melee(&self, enemy: Vec3) -> bool {
        let is_good =
            |spot| self.can_attack_from(spot, enemy, |attack| attack.kind != AttackKind::Ranged);
        self.locomotion.flies || self.closest_to(enemy).is_some_and(is_good)
    }

    /// The reachable position that is closest to `goal`.
    pub fn closest_to(&self, goal: Vec3) -> Option<Vec3> {
        let agent = self.locomotion.agent(self.figure);
        match self.locomotion.can_move() {
            true => self.layout.closest_approach(self.position, goal, agent),
            false => Some(self.position),
        }
    }

    /// The nearest reachable spot well over `metres` from `enemy`, preferring spots with line of sight to the enemy.
    pub fn spot_beyond(&self, metres: f32, enemy: Vec3) -> Option<Vec3> {
        const BEARINGS: u8 = 24;
        let (layout, axes) = (self.layout, self.layout.axes);
        let level = axes.point(self.position).height;
        let mut spots = Vec::from_iter((0..BEARINGS).map(|index| {
            let way = Vec2::from_angle(f32::from(index) / f32::from(BEARINGS) * TAU);
            axes.position(Point::new(axes.ground(enemy) + way * (metres + 2.5), level))
        }));
        spots.sort_by_cached_key(|&spot| {
            let is_hidden = !layout.can_see(spot, enemy, self.figure.eye_height);
            (is_hidden, axes.distance(self.position, spot).to_bits())
        });
        spots
            .into_iter()
            .find(|&spot| layout.is_reachable(self.position, spot, self.figure.radius))
    }

    /// `margin` is the metres of ground by which the NPC may stand further off than `spot`.
    fn can_hit_from(&self, spot: Vec3, enemy: Vec3, margin: f32) -> bool {
        let [from, to] = [spot, enemy].map(|at| self.layout.axes.point(at));
        let distance = Vec2::new(
            from.ground.distance(to.ground) + margin,
            to.height - from.height,
        )
        .length();
        self.attacks
            .enabled()
            .any(|attack| distance <= attack.range && self.has_line(attack, from, to))
    }

    fn can_attack_from(&self, spot: Vec3, enemy: Vec3, is_wanted: fn(&Attack) -> bool) -> bool {
        let [from, to] = [spot, enemy].map(|at| self.layout.axes.point(at));
        self.attacks.enabled().any(|attack| {
            is_wanted(attack)
                && attack.can_start_at(from.distance(to))
                && self.has_line(attack, from, to)
        })
    }

    fn has_line(&self, attack: &Attack, from: Point, to: Point) -> bool {
        match attack.kind {
            AttackKind::Contact => {
                from.distance(to) <= self.figure.radius + Figure::default().radius + CONTACT_MARGIN
                    && !self.layout.blocks_melee(from, to)
            }
            AttackKind::Melee => {
                (to.height - from.height).abs() < attack.hit_range
                    && !self.layout.blocks_melee(from, to)
            }
            AttackKind::Ranged => {
                let eye = from.raised(self.figure.eye_height);
                self.layout
                    .sees(eye, to.raised(Figure::default().seen_height))
            }
        }
    }
}
