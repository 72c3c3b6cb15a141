//! Combat bots: aim with a reaction time and an error, strafe, and roam between fights.

use std::f32::consts::TAU;

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{BotInputs, PathFollower};
use crate::sandbox::{BotKind, Controls};
use crate::sim::Tick;

/// Seconds between choices of strafe direction and aim error.
const DECISION_INTERVAL: f32 = 0.3;

/// Seconds with nobody in sight after which the reaction time applies again.
const FIGHT_TIMEOUT: f32 = 1.5;

/// The bot's collision radius when testing strafe directions, in metres.
const RADIUS: f32 = 0.3;

/// The sandbagger takes damage on purpose at the start of each fight, until its health falls to this fraction.
const SANDBAG_HEALTH: f32 = 0.6;

/// The most seconds per fight that the sandbagger spends taking damage on purpose.
const SANDBAG_TIME: f32 = 8.0;

struct Skill {
    /// Seconds from seeing an enemy to shooting.
    reaction: f32,
    /// The maximum aim error, in degrees.
    error: f32,
    /// How much the bot leads a moving target, from 0 to 1.
    lead: f32,
    /// The distance that it tries to keep, in metres. With `None` it stands still to shoot.
    spacing: Option<f32>,
    /// The fraction of health below which the bot seeks cover.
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
            BotKind::Rusher => skill(0.4, 7.0, 0.5, None, 0.0),
            BotKind::Kiter => skill(0.4, 7.0, 0.5, Some(13.0), 0.0),
            _ => skill(0.4, 7.0, 0.5, Some(4.0), 0.0),
        }
    }
}

#[derive(Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct Fighter {
    trip: PathFollower,
    planned: Tick,
    roaming_to: Option<Vec2>,
    /// The item that it has seen and is going for.
    #[serde(default)]
    fetching: Option<Vec2>,
    /// When the fight began, and when an enemy was last in sight.
    fight: Option<(Tick, Tick)>,
    camped: bool,
    #[serde(rename = "next_whim")]
    next_decision: Tick,
    step: Vec2,
    error: f32,
}

impl Fighter {
    pub fn play(&mut self, kind: BotKind, inputs: &mut BotInputs) -> Controls {
        let (route, clock) = (&inputs.scenario.bot_route, inputs.clock);
        let Some(stop) = route.stop(clock.tick(), clock) else {
            let controls = self.play_freely(kind, inputs);
            let fire = controls.fire && !route.holds_fire;
            return Controls { fire, ..controls };
        };
        // Only its aim is taken from its kind, so its own plans are kept apart from the route's.
        let (mut trip, mut planned) = (std::mem::take(&mut self.trip), self.planned);
        if planned == Tick(0)
            || clock.since(planned) > 2.0
            || route.stop(planned, clock) != Some(stop)
        {
            trip.plan(stop, inputs);
            planned = clock.tick();
        }
        self.camped = true;
        let controls = self.play_freely(kind, inputs);
        let movement = trip.heading(inputs.at);
        (self.trip, self.planned) = (trip, planned);
        Controls {
            movement,
            fire: controls.fire && !route.holds_fire,
            ..controls
        }
    }

    fn play_freely(&mut self, kind: BotKind, inputs: &mut BotInputs) -> Controls {
        let (skill, clock) = (Skill::of(kind), *inputs.clock);
        self.fight = self
            .fight
            .filter(|&(_, last)| clock.since(last) < FIGHT_TIMEOUT);
        let Some(&target) = inputs.enemies.first() else {
            let is_healing =
                inputs.health < skill.hides_below * 2.0 && inputs.scenario.player.healing > 0.0;
            let is_waiting = inputs.is_ahead_of_its_team
                && self.fetching.or(inputs.item).is_none()
                && kind != BotKind::Rusher;
            if self.camped || is_healing || is_waiting {
                return default();
            }
            return Controls::moving(self.travel(kind, inputs));
        };
        let began = self.fight.map_or(clock.tick(), |(began, _)| began);
        self.fight = Some((began, clock.tick()));
        self.camped = kind == BotKind::Camper;
        if kind != BotKind::Rusher {
            self.trip = default();
        }
        if clock.reached(self.next_decision) {
            self.next_decision = clock.after(DECISION_INTERVAL);
            self.error = inputs.random.between(-1.0, 1.0) * skill.error.to_radians();
            let strafe = |gap| self.choose_strafe(&skill, gap, inputs);
            self.step = skill.spacing.map_or(Vec2::ZERO, strafe);
        }
        if kind == BotKind::Sandbagger
            && inputs.health > SANDBAG_HEALTH
            && clock.since(began) < SANDBAG_TIME
        {
            return Controls::moving(target.at - inputs.at);
        }
        let flight = target.at.distance(inputs.at) / inputs.shot_speed;
        let aim = target.at + target.velocity * flight * skill.lead - inputs.at;
        Controls {
            movement: if kind == BotKind::Rusher {
                self.travel(kind, inputs)
            } else {
                self.step
            },
            aim: Vec2::from_angle(self.error).rotate(aim),
            fire: clock.since(began) >= skill.reaction,
            ..default()
        }
    }

    /// Scores twelve directions: away from close enemies, across the line of fire, into open space.
    fn choose_strafe(&self, skill: &Skill, spacing: f32, inputs: &mut BotInputs) -> Vec2 {
        const STRIDE: f32 = 3.0;
        let nearest = inputs.enemies[0].at;
        let across = (nearest - inputs.at).normalize_or_zero().perp();
        let mut best = (f32::MIN, Vec2::ZERO);
        for way in (0..12_u8).map(|turn| Vec2::from_angle(f32::from(turn) / 12.0 * TAU)) {
            let stride = way.extend(0.0) * STRIDE;
            let end = inputs.layout.slide(inputs.at.extend(0.0), stride, RADIUS);
            let end = end.xy();
            let threats = inputs.enemies.iter().take(6);
            let too_near_by = |enemy: &super::Enemy| (spacing - enemy.at.distance(end)).max(0.0);
            let crowding: f32 = threats.clone().map(too_near_by).sum();
            let watchers = threats
                .filter(|enemy| inputs.can_see(enemy.at, end))
                .count() as f32;
            let exposure = if inputs.health < skill.hides_below {
                -2.0 * watchers
            } else {
                watchers.min(1.0)
            };
            let score = (end - inputs.at).dot(way) - crowding + exposure
                - 0.3 * (nearest.distance(end) - spacing.max(10.0)).max(0.0)
                + way.dot(across).abs()
                + way.dot(self.step) * 0.7
                + inputs.random.unit();
            if score > best.0 {
                best = (score, way);
            }
        }
        best.1
    }

    /// Heads for an item or the nearest goal, or roams to random nearby spots if there is neither.
    fn travel(&mut self, kind: BotKind, inputs: &mut BotInputs) -> Vec2 {
        const ROAM: f32 = 40.0;
        // It keeps going for an item that has gone out of sight on the way there.
        let kept = self.fetching.filter(|item| item.distance(inputs.at) > 0.9);
        let fetching = kept.or(inputs.item).filter(|_| kind != BotKind::Rusher);
        if std::mem::replace(&mut self.fetching, fetching) != fetching {
            self.trip = default();
        }
        if self.trip.is_finished() || inputs.clock.since(self.planned) > 2.0 {
            let unfinished = self
                .roaming_to
                .filter(|spot| spot.distance(inputs.at) > 1.5);
            let mut spots = (0..50).map(|_| inputs.ground.random_spot(&mut inputs.random));
            let roam = unfinished.or_else(|| spots.find(|spot| spot.distance(inputs.at) < ROAM));
            let destination = fetching.or(inputs.goal).or(roam).unwrap_or(inputs.at);
            self.trip.plan(destination, inputs);
            self.planned = inputs.clock.tick();
            let end = self.trip.corners.first().copied();
            self.roaming_to = end.filter(|_| inputs.goal.is_none());
        }
        self.trip.heading(inputs.at)
    }
}
