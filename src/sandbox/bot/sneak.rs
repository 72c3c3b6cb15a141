//! The stealth bots: A* over a danger map made from the guards' vision cones, and for one of them from the light.

use std::collections::{BTreeMap, HashMap};

use bevy::prelude::*;
use pathfinding::directed::astar::astar;
use serde::{Deserialize, Serialize};

use super::{BotInputs, Enemy};
use crate::actor::Figure;
use crate::sandbox::{Controls, ground::cell_centre};
use crate::sim::{StableId, Tick};

/// Seconds between plans.
const REPLAN_INTERVAL: f32 = 0.25;

/// Seconds for which it remembers a guard that has gone out of sight.
const MEMORY: f32 = 4.0;

/// The danger that it will walk into without waiting. Straight in front of a guard it is about 1.
const MAX_DANGER: f32 = 0.2;

/// Seconds of waiting after which the bot accepts twice `MAX_DANGER`.
const PATIENCE: f32 = 10.0;

/// How many metres of detour a cell with a danger of 1 is worth.
const DANGER_COST: f32 = 25.0;

/// How many metres of detour a metre in full light is worth, since a guard that it has not seen may be looking.
const LIGHT_COST: f32 = 12.0;

#[derive(Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct Sneak {
    guards: BTreeMap<StableId, (Enemy, Tick)>,
    /// The cells ahead, the next one last.
    path: Vec<IVec2>,
    next_plan: Tick,
    waited: f32,
}

impl Sneak {
    pub fn play(&mut self, inputs: &mut BotInputs) -> Controls {
        let clock = *inputs.clock;
        for &enemy in &inputs.enemies {
            self.guards.insert(enemy.id, (enemy, clock.tick()));
        }
        self.guards
            .retain(|_, (_, seen)| clock.since(*seen) < MEMORY);
        if clock.reached(self.next_plan) {
            self.next_plan = clock.after(REPLAN_INTERVAL);
            self.plan(inputs);
        }
        let is_reached = |cell: &mut IVec2| cell_centre(*cell).distance(inputs.at) < 0.3;
        while self.path.pop_if(is_reached).is_some() {}
        let next = self.path.last();
        let movement = next.map_or(Vec2::ZERO, |&cell| cell_centre(cell) - inputs.at);
        let is_detected = inputs.enemies.iter().any(|enemy| enemy.awareness >= 1.0);
        Controls {
            movement: movement.normalize_or_zero(),
            aim: movement,
            sneak: !is_detected,
            take_down: true,
            ..default()
        }
    }

    /// Plans the safest path to the goal. If its next cells are too dangerous, waits in or moves to a safe cell.
    fn plan(&mut self, inputs: &BotInputs) {
        let mut dangers = HashMap::new();
        let mut danger = |cell| {
            let cached = dangers.entry(cell);
            *cached.or_insert_with(|| self.danger(cell, inputs))
        };
        let here = inputs.at.floor().as_ivec2();
        let goal = inputs.goal.map_or(here, |goal| goal.floor().as_ivec2());
        let mut path = safest_path(inputs, &mut danger, here, Some(goal));
        let next_cells = path.iter().rev().take(5);
        let ahead = next_cells.map(|&cell| danger(cell)).fold(0.0, f32::max);
        let waited = if ahead > MAX_DANGER * (1.0 + self.waited / PATIENCE) {
            path = safest_path(inputs, &mut danger, here, None);
            self.waited + REPLAN_INTERVAL
        } else {
            (self.waited - REPLAN_INTERVAL).max(0.0)
        };
        (self.path, self.waited) = (path, waited);
    }

    /// How exposed a cell is to the remembered guards, at their positions now and as predicted 1.5 s ahead.
    fn danger(&self, cell: IVec2, inputs: &BotInputs) -> f32 {
        let at = cell_centre(cell);
        let scenario = inputs.scenario;
        let light = match inputs.lighting {
            Some(lighting) => lighting.sight_at(at.extend(Figure::default().seen_height)),
            None => scenario.daylight.sight(&scenario.tuning.perception),
        };
        let from = |guard: &Enemy, seconds: f32| {
            let eye = guard.at + guard.velocity * seconds;
            let (toward, range) = (at - eye, guard.senses.sight_range * light * 1.1);
            let nearness = 1.0 - toward.length() / range;
            let half_cone = guard.senses.field_of_view / 2.0 + 15.0;
            let half_cone = half_cone.min(180.0).to_radians();
            let in_cone = guard.facing.dot(toward) >= toward.length() * ops::cos(half_cone);
            if nearness <= 0.0 || !(in_cone || toward.length() < 1.2) || !inputs.can_see(eye, at) {
                return 0.0;
            }
            0.1 + nearness
        };
        let guards = self.guards.values().map(|(guard, seen)| {
            let age = inputs.clock.since(*seen).min(1.0);
            from(guard, age).max(from(guard, age + 1.5))
        });
        guards.sum::<f32>() * scenario.visibility_at(at)
    }
}

/// A*: the least dangerous way to a cell, or with `None` to any safe one. The next cell is last.
fn safest_path(
    inputs: &BotInputs,
    danger: &mut impl FnMut(IVec2) -> f32,
    from: IVec2,
    to: Option<IVec2>,
) -> Vec<IVec2> {
    let danger = std::cell::RefCell::new(danger);
    let centimetres = |metres: f32| (metres * 100.0) as u32;
    let lights = std::cell::RefCell::new(HashMap::new());
    let light = |cell| {
        let at = cell_centre(cell).extend(Figure::default().seen_height);
        inputs.lighting.map_or(0.0, |lighting| {
            *lights
                .borrow_mut()
                .entry(cell)
                .or_insert_with(|| lighting.light_at(at))
        })
    };
    let is_open = |cell| {
        inputs.ground.is_free(cell)
            && inputs
                .layout
                .is_walkable(cell_centre(cell).extend(0.0), 0.3)
    };
    let steps = |&cell: &IVec2| {
        let around = (-1..=1).flat_map(|y| (-1..=1).map(move |x| IVec2::new(x, y)));
        let open = around.filter(|&step| {
            let beside = [step.with_x(0), step.with_y(0)];
            step != IVec2::ZERO
                && beside
                    .iter()
                    .all(|&side| inputs.ground.is_free(cell + side))
                && is_open(cell + step)
        });
        let cost = |step: IVec2| {
            step.as_vec2().length()
                * (1.0
                    + DANGER_COST * danger.borrow_mut()(cell + step)
                    + LIGHT_COST * light(cell + step))
        };
        open.map(|step| (cell + step, centimetres(cost(step))))
            .collect::<Vec<_>>()
    };
    let estimate = |cell: &IVec2| to.map_or(0, |to| centimetres((to - *cell).as_vec2().length()));
    let is_end =
        |cell: &IVec2| to.map_or_else(|| danger.borrow_mut()(*cell) == 0.0, |to| to == *cell);
    let cells = astar(&from, steps, estimate, is_end).unwrap_or_default().0;
    cells.into_iter().skip(1).rev().collect()
}
