//! The bots that shoot.

use std::f32::consts::TAU;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Scene, Trip};
use crate::sandbox::{BotKind, Controls};
use crate::sim::Tick;

/// Seconds between choices of where to step and how badly to aim.
const WHIM: f32 = 0.3;

/// Seconds with nobody in sight after which the next enemy is a surprise again.
const RELAXES: f32 = 1.5;

/// The clearance that it plans with, in metres.
const RADIUS: f32 = 0.3;

/// The share of its health that the sandbagger gives away down to, as each fight begins.
const SANDBAGS_TO: f32 = 0.6;

/// The most seconds that it spends on that.
const SANDBAGS_FOR: f32 = 8.0;

struct Skill {
    /// Seconds from seeing an enemy to shooting.
    reaction: f32,
    /// The most that its aim is off by, in degrees.
    error: f32,
    /// The share of a target's movement that it allows for.
    lead: f32,
    /// The distance that it tries to keep, in metres. With `None` it stands still to shoot.
    spacing: Option<f32>,
    /// The share of its health under which it gets out of sight.
    hides_below: f32,
}

impl Skill {
    fn of(kind: BotKind) -> Self {
        let skill = |reaction, error, lead, spacing, hides_below| Self {
            reaction,
            error,
            lead,
            spacing,
            hides_below,
        };
        match kind {
            BotKind::Novice => skill(0.8, 14.0, 0.0, None, 0.0),
            BotKind::Expert => skill(0.2, 2.5, 1.0, Some(8.0), 0.4),
            BotKind::Camper => skill(0.4, 7.0, 0.5, None, 0.0),
            BotKind::Kiter => skill(0.4, 7.0, 0.5, Some(13.0), 0.0),
            _ => skill(0.4, 7.0, 0.5, Some(4.0), 0.0),
        }
    }
}

#[derive(Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct Fighter {
    trip: Trip,
    planned: Tick,
    roaming_to: Option<Vec2>,
    /// When the fight began, and when an enemy was last in sight.
    fight: Option<(Tick, Tick)>,
    camped: bool,
    next_whim: Tick,
    step: Vec2,
    error: f32,
}

impl Fighter {
    pub fn play(&mut self, kind: BotKind, scene: &mut Scene) -> Controls {
        let (skill, clock) = (Skill::of(kind), *scene.clock);
        self.fight = self.fight.filter(|&(_, last)| clock.since(last) < RELAXES);
        let Some(&target) = scene.enemies.first() else {
            let resting = self.camped || scene.health < skill.hides_below * 2.0;
            let movement = if resting {
                Vec2::ZERO
            } else {
                self.travel(scene)
            };
            return Controls {
                movement,
                aim: movement,
                ..default()
            };
        };
        let began = self.fight.map_or(clock.tick(), |(began, _)| began);
        self.fight = Some((began, clock.tick()));
        self.camped = kind == BotKind::Camper;
        self.trip = default();
        if clock.reached(self.next_whim) {
            self.next_whim = clock.after(WHIM);
            self.error = scene.random.between(-1.0, 1.0) * skill.error.to_radians();
            self.step = skill
                .spacing
                .map_or(Vec2::ZERO, |gap| self.footwork(&skill, gap, scene));
        }
        if kind == BotKind::Sandbagger
            && scene.health > SANDBAGS_TO
            && clock.since(began) < SANDBAGS_FOR
        {
            let toward = target.at - scene.at;
            return Controls {
                movement: toward,
                aim: toward,
                ..default()
            };
        }
        let flight = target.at.distance(scene.at) / scene.shot_speed;
        let aim = target.at + target.velocity * flight * skill.lead - scene.at;
        Controls {
            movement: self.step,
            aim: Vec2::from_angle(self.error).rotate(aim),
            fire: clock.since(began) >= skill.reaction,
            ..default()
        }
    }

    /// The best of twelve ways to step: away from what is close, across the line of fire, into room.
    fn footwork(&self, skill: &Skill, spacing: f32, scene: &mut Scene) -> Vec2 {
        const STRIDE: f32 = 3.0;
        let nearest = scene.enemies[0].at;
        let across = (nearest - scene.at).normalize_or_zero().perp();
        let mut best = (f32::MIN, Vec2::ZERO);
        for way in (0..12_u8).map(|turn| Vec2::from_angle(f32::from(turn) / 12.0 * TAU)) {
            let end = scene
                .layout
                .slide(scene.at.extend(0.0), way.extend(0.0) * STRIDE, RADIUS)
                .xy();
            let threats = scene.enemies.iter().take(6);
            let crowding: f32 = threats
                .clone()
                .map(|e| (spacing - e.at.distance(end)).max(0.0))
                .sum();
            let watchers = threats.filter(|enemy| scene.can_see(enemy.at, end)).count() as f32;
            let exposure = if scene.health < skill.hides_below {
                -2.0 * watchers
            } else {
                watchers.min(1.0)
            };
            let worth = (end - scene.at).dot(way) - crowding + exposure
                - 0.3 * (nearest.distance(end) - spacing.max(10.0)).max(0.0)
                + way.dot(across).abs()
                + way.dot(self.step) * 0.7
                + scene.random.unit();
            if worth > best.0 {
                best = (worth, way);
            }
        }
        best.1
    }

    /// Heads for the nearest goal, or with none left for random spots nearby.
    fn travel(&mut self, scene: &mut Scene) -> Vec2 {
        const ROAM: f32 = 40.0;
        if self.trip.is_over() || scene.clock.since(self.planned) > 2.0 {
            let unfinished = self.roaming_to.filter(|spot| spot.distance(scene.at) > 1.5);
            let mut spots = (0..50).map(|_| scene.ground.spot(&mut scene.random));
            let roam = unfinished.or_else(|| spots.find(|spot| spot.distance(scene.at) < ROAM));
            self.trip
                .plan(scene.goal.or(roam).unwrap_or(scene.at), scene);
            self.planned = scene.clock.tick();
            self.roaming_to = self
                .trip
                .corners
                .first()
                .copied()
                .filter(|_| scene.goal.is_none());
        }
        self.trip.heading(scene.at)
    }
}
