//! The bot that lets itself be noticed, runs out of sight, and keeps still.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{Scene, Trip};
use crate::sandbox::{Controls, ground::middle_of};
use crate::sim::Tick;

/// Seconds for which it stays once it has been noticed, so that the squad gets the news.
const LINGER: f32 = 1.0;

/// The shortest and the longest run to a hiding place, in metres.
const RUN: (f32, f32) = (15.0, 35.0);

#[derive(Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct Hider {
    noticed: Option<Tick>,
    trip: Trip,
    /// It has got to a place where it could see nobody, and will not stir again.
    settled: bool,
}

impl Hider {
    pub fn play(&mut self, scene: &mut Scene) -> Controls {
        if scene.enemies.iter().any(|enemy| enemy.awareness >= 1.0) {
            self.noticed.get_or_insert(scene.clock.tick());
        }
        let Some(noticed) = self
            .noticed
            .filter(|&tick| scene.clock.since(tick) >= LINGER && !self.settled)
        else {
            return default();
        };
        if self.trip.is_over() {
            self.settled = scene.enemies.is_empty() && scene.clock.since(noticed) > LINGER * 2.0;
            if let Some(hideout) = (!self.settled).then(|| hideout(scene)).flatten() {
                self.trip.plan(hideout, scene);
            }
        }
        let movement = self.trip.heading(scene.at);
        Controls {
            movement,
            aim: movement,
            ..default()
        }
    }
}

/// Any place that cannot be seen from here or by any guard in sight, by a way that does not pass one.
fn hideout(scene: &mut Scene) -> Option<Vec2> {
    let near = scene.ground.outward_from(scene.at).map(middle_of);
    let near: Vec<_> = near
        .take_while(|at| at.distance(scene.at) < RUN.1)
        .collect();
    let tries: Vec<_> = (0..200)
        .filter_map(|_| scene.random.pick(&near).copied())
        .collect();
    tries.into_iter().find(|&spot| {
        let watchers = scene.enemies.iter().map(|enemy| enemy.at);
        if watchers
            .clone()
            .chain([scene.at])
            .any(|eye| scene.can_see(eye, spot))
        {
            return false;
        }
        let length = |from: Vec2| {
            let path = scene.layout.path(from.extend(0.0), spot.extend(0.0), 0.3);
            path.map_or(f32::INFINITY, |path| {
                path.length(from.extend(0.0), &scene.layout.axes())
            })
        };
        let own = length(scene.at);
        (RUN.0..RUN.1).contains(&own) && watchers.map(length).all(|theirs| theirs > own)
    })
}
