//! The bot that creeps past guards.

use std::collections::{BTreeMap, HashMap};

use bevy::prelude::*;
use pathfinding::directed::astar::astar;
use serde::{Deserialize, Serialize};

use super::{Enemy, Scene};
use crate::sandbox::{Controls, ground::middle_of};
use crate::sim::{StableId, Tick};

/// Seconds between plans.
const RETHINK: f32 = 0.25;

/// Seconds for which it reckons with a guard that has gone out of sight.
const MEMORY: f32 = 4.0;

/// The danger that it will walk into without waiting. Straight in front of a guard it is about 1.
const TOLERABLE: f32 = 0.2;

/// Seconds of waiting that double what it will put up with.
const PATIENCE: f32 = 10.0;

/// How many metres of detour a cell with a danger of 1 is worth.
const DETOUR: f32 = 25.0;

#[derive(Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct Sneak {
    guards: BTreeMap<StableId, (Enemy, Tick)>,
    /// The cells ahead, the next one last.
    path: Vec<IVec2>,
    next_plan: Tick,
    waited: f32,
}

impl Sneak {
    pub fn play(&mut self, scene: &mut Scene) -> Controls {
        let clock = *scene.clock;
        self.guards.extend(
            scene
                .enemies
                .iter()
                .map(|&enemy| (enemy.id, (enemy, clock.tick()))),
        );
        self.guards
            .retain(|_, (_, seen)| clock.since(*seen) < MEMORY);
        if clock.reached(self.next_plan) {
            self.next_plan = clock.after(RETHINK);
            self.plan(scene);
        }
        while self
            .path
            .last()
            .is_some_and(|&cell| middle_of(cell).distance(scene.at) < 0.3)
        {
            self.path.pop();
        }
        let movement = self
            .path
            .last()
            .map_or(Vec2::ZERO, |&cell| middle_of(cell) - scene.at);
        let is_blown = scene.enemies.iter().any(|enemy| enemy.awareness >= 1.0);
        Controls {
            movement: movement.normalize_or_zero(),
            aim: movement,
            sneak: !is_blown,
            take_down: true,
            ..default()
        }
    }

    /// Goes on by the safest way, waits if that is about to get worse, or ducks out of a cone.
    fn plan(&mut self, scene: &Scene) {
        let mut dangers = HashMap::new();
        let mut danger = |cell| {
            *dangers
                .entry(cell)
                .or_insert_with(|| self.danger(cell, scene))
        };
        let here = scene.at.floor().as_ivec2();
        let goal = scene.goal.map_or(here, |goal| goal.floor().as_ivec2());
        let mut path = cheapest(scene, &mut danger, here, Some(goal));
        let ahead = path
            .iter()
            .rev()
            .take(5)
            .map(|&cell| danger(cell))
            .fold(0.0, f32::max);
        let waited = if ahead > TOLERABLE * (1.0 + self.waited / PATIENCE) {
            path = cheapest(scene, &mut danger, here, None);
            self.waited + RETHINK
        } else {
            (self.waited - RETHINK).max(0.0)
        };
        (self.path, self.waited) = (path, waited);
    }

    /// How exposed a cell is to the guards that it knows of, now and a moment on.
    fn danger(&self, cell: IVec2, scene: &Scene) -> f32 {
        let at = middle_of(cell);
        let light = scene
            .scenario
            .daylight
            .sight(&scene.scenario.tuning.perception);
        let shaded = scene
            .scenario
            .shades
            .iter()
            .any(|shade| shade.at.distance(at) < shade.radius);
        let from = |guard: &Enemy, seconds: f32| {
            let eye = guard.at + guard.velocity * seconds;
            let (toward, range) = (at - eye, guard.senses.sight_range * light * 1.1);
            let nearness = 1.0 - toward.length() / range;
            let half_cone = (guard.senses.field_of_view / 2.0 + 15.0)
                .min(180.0)
                .to_radians();
            let in_cone = guard.facing.dot(toward) >= toward.length() * ops::cos(half_cone);
            if nearness <= 0.0 || !(in_cone || toward.length() < 1.2) || !scene.can_see(eye, at) {
                return 0.0;
            }
            0.1 + nearness
        };
        let guards = self.guards.values().map(|(guard, seen)| {
            let age = scene.clock.since(*seen).min(1.0);
            from(guard, age).max(from(guard, age + 1.5))
        });
        guards.sum::<f32>()
            * if shaded {
                scene.scenario.player.shade_visibility
            } else {
                1.0
            }
    }
}

/// The least dangerous way to a cell, or with `None` to any safe one. The next cell is last.
fn cheapest(
    scene: &Scene,
    danger: &mut impl FnMut(IVec2) -> f32,
    from: IVec2,
    to: Option<IVec2>,
) -> Vec<IVec2> {
    let danger = std::cell::RefCell::new(danger);
    let centimetres = |metres: f32| (metres * 100.0) as u32;
    let is_open = |cell| {
        scene.ground.is_free(cell) && scene.layout.is_walkable(middle_of(cell).extend(0.0), 0.3)
    };
    let steps = |&cell: &IVec2| {
        let around = (-1..=1).flat_map(|y| (-1..=1).map(move |x| IVec2::new(x, y)));
        let open = around.filter(|&step| {
            let beside = [step.with_x(0), step.with_y(0)];
            step != IVec2::ZERO
                && beside.iter().all(|&s| scene.ground.is_free(cell + s))
                && is_open(cell + step)
        });
        let cost = |step: IVec2| {
            step.as_vec2().length() * (1.0 + DETOUR * danger.borrow_mut()(cell + step))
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
