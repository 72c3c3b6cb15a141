//! What the report draws of one run: its intensity, and where NPCs appeared and fell.

use std::collections::BTreeMap;

use bevy::prelude::*;

use crate::actor::{ActorIndex, ActorKind};
use crate::pacing::Intensity;
use crate::sim::{Axes, StableId};
use crate::space::{Obstacle, TileGrid};

/// Seconds between two points of the intensity curve.
const SAMPLE: f32 = 0.25;

/// Positions are in metres on the ground.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct History {
    pub name: String,
    /// Seconds, and the highest intensity then.
    pub intensity: Vec<Vec2>,
    pub spawns: Vec<Vec2>,
    pub deaths: Vec<Vec2>,
    pub player_deaths: Vec<Vec2>,
    pub walls: Vec<Vec<Vec2>>,
    standing: BTreeMap<StableId, (Vec2, ActorKind)>,
}

impl History {
    pub fn new(name: String) -> Self {
        Self { name, ..default() }
    }

    /// Samples the world. An NPC that starts standing counts as a spawn, and an actor that stops or vanishes as a death.
    pub fn record(&mut self, world: &World, seconds: f32) {
        let actors = world.get_resource::<ActorIndex>();
        let Some((actors, intensity)) = actors.zip(world.get_resource::<Intensity>()) else {
            return;
        };
        let last = self.intensity.last();
        if last.is_none_or(|last| seconds - last.x >= SAMPLE) {
            self.intensity.push(Vec2::new(seconds, intensity.highest()));
        }
        let mut before = std::mem::take(&mut self.standing);
        let actors = actors.all().iter();
        for actor in actors.filter(|actor| actor.condition.is_standing()) {
            self.standing
                .insert(actor.id, (actor.at.ground, actor.kind));
            if before.remove(&actor.id).is_none() && actor.kind == ActorKind::Npc {
                self.spawns.push(actor.at.ground);
            }
        }
        for (at, role) in before.into_values() {
            match role {
                ActorKind::Protagonist => self.player_deaths.push(at),
                _ => self.deaths.push(at),
            }
        }
    }

    /// Adds the level's current walls. Returns `None` for a game without `DirectorPlugin`.
    pub fn finish(mut self, world: &mut World) -> Option<Self> {
        let axes = *world.get_resource::<Axes>()?;
        let mut add = |corners: Vec<Vec2>, at: &Transform| {
            let placed = |corner| axes.ground(at.transform_point(axes.lift(corner)));
            self.walls.push(corners.into_iter().map(placed).collect());
        };
        for (grid, at) in world.query::<(&TileGrid, &Transform)>().iter(world) {
            for Rect { min, max } in grid.blocked_rectangles().iter().map(URect::as_rect) {
                add(vec![min, min.with_x(max.x), max, min.with_y(max.y)], at);
            }
        }
        for (obstacle, at) in world.query::<(&Obstacle, &Transform)>().iter(world) {
            for outline in obstacle.outlines() {
                add(outline, at);
            }
        }
        Some(self)
    }
}
