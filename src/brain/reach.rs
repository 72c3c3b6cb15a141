//! Whether an NPC can attack an enemy from where it is, or from anywhere that it can get to.

use bevy::prelude::*;

use super::{Attack, AttackKind, Attacks, Locomotion};
use crate::actor::Figure;
use crate::sim::Point;
use crate::space::Layout;

/// An NPC's means of getting at an enemy.
#[derive(Clone, Copy)]
pub(crate) struct Reach<'a> {
    pub position: Vec3,
    pub figure: &'a Figure,
    pub locomotion: &'a Locomotion,
    pub attacks: &'a Attacks,
    pub layout: &'a Layout,
}

impl Reach<'_> {
    /// Whether one of its attacks would carry to an enemy from where it stands.
    pub fn can_hit(&self, enemy: Vec3) -> bool {
        self.can_hit_from(self.position, enemy)
    }

    /// Whether it can get to an enemy, or near enough for one of its attacks.
    pub fn can_get_at(&self, enemy: Vec3) -> bool {
        let axes = self.layout.axes;
        let is_good = |spot: Vec3| {
            axes.distance(spot, enemy) <= self.figure.radius * 2.0 || self.can_hit_from(spot, enemy)
        };
        self.locomotion.flies || self.can_hit(enemy) || self.closest_to(enemy).is_some_and(is_good)
    }

    /// Where it would get nearest to a position.
    pub fn closest_to(&self, goal: Vec3) -> Option<Vec3> {
        let agent = self.locomotion.agent(self.figure);
        match self.locomotion.can_move() {
            true => self.layout.closest_approach(self.position, goal, agent),
            false => Some(self.position),
        }
    }

    fn can_hit_from(&self, spot: Vec3, enemy: Vec3) -> bool {
        let [from, to] = [spot, enemy].map(|at| self.layout.axes.point(at));
        let carries = |attack: &Attack| {
            attack.enabled && from.distance(to) <= attack.range && self.has_line(attack, from, to)
        };
        self.attacks.iter().any(carries)
    }

    fn has_line(&self, attack: &Attack, from: Point, to: Point) -> bool {
        match attack.kind {
            AttackKind::Melee => !self.layout.stops_a_blow(from, to),
            AttackKind::Ranged => {
                let eye = from.raised(self.figure.eye_height);
                self.layout
                    .sees(eye, to.raised(Figure::default().seen_height))
            }
        }
    }
}
