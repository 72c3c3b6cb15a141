//! The bot that lets itself be noticed, runs out of sight, and keeps still.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{BotInputs, PathFollower};
use crate::sandbox::{Controls, ground::cell_centre};
use crate::sim::Tick;

/// Seconds for which it stays once it has been noticed, so that the report reaches the squad.
const REACTION_DELAY: f32 = 1.0;

/// The shortest and the longest run to a hiding place, in metres.
const RUN_LENGTH: std::ops::Range<f32> = 15.0..35.0;

#[derive(Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct Hider {
    noticed: Option<Tick>,
    trip: PathFollower,
    /// Whether the bot has reached a place with no enemy in sight. It then never moves again.
    settled: bool,
}

impl Hider {
    pub fn play(&mut self, inputs: &mut BotInputs) -> Controls {
        if inputs.enemies.iter().any(|enemy| enemy.awareness >= 1.0) {
            self.noticed.get_or_insert(inputs.clock.tick());
        }
        let must_hide = |&tick: &Tick| inputs.clock.since(tick) >= REACTION_DELAY && !self.settled;
        let Some(noticed) = self.noticed.filter(must_hide) else {
            return default();
        };
        if self.trip.is_finished() {
            self.settled =
                inputs.enemies.is_empty() && inputs.clock.since(noticed) > REACTION_DELAY * 2.0;
            if let Some(hideout) = (!self.settled).then(|| hideout(inputs)).flatten() {
                self.trip.plan(hideout, inputs);
            }
        }
        Controls::moving(self.trip.heading(inputs.at))
    }
}

/// A random spot hidden from the bot and from every guard in sight, to which the bot has the shortest path.
fn hideout(inputs: &mut BotInputs) -> Option<Vec2> {
    let near = inputs.ground.flood_fill(inputs.at).map(cell_centre);
    let near = Vec::from_iter(near.take_while(|at| at.distance(inputs.at) < RUN_LENGTH.end));
    let tries = Vec::from_iter((0..200).filter_map(|_| inputs.random.pick(&near).copied()));
    tries.into_iter().find(|&spot| {
        let watchers = inputs.enemies.iter().map(|enemy| enemy.at);
        let mut eyes = watchers.clone().chain([inputs.at]);
        if eyes.any(|eye| inputs.can_see(eye, spot)) {
            return false;
        }
        let length = |from: Vec2| {
            let path = inputs.layout.path(from.extend(0.0), spot.extend(0.0), 0.3);
            path.map_or(f32::INFINITY, |path| {
                path.length(from.extend(0.0), &inputs.layout.axes())
            })
        };
        let own = length(inputs.at);
        RUN_LENGTH.contains(&own) && watchers.map(length).all(|theirs| theirs > own)
    })
}
