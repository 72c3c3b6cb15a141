//! What the report draws of one run: its intensity, and where NPCs appeared and fell, on the map and along the route.

use std::collections::BTreeMap;

use bevy::{ecs::message::MessageCursor, prelude::*};
use serde::{Deserialize, Serialize};

use crate::actor::{ActorIndex, ActorKind, Class};
use crate::config::npc_type::NpcTypes;
use crate::pacing::{Flow, Intensity};
use crate::sim::{Axes, StableId};
use crate::space::{Obstacle, TileGrid};
use crate::spawning::{SpawnRequest, SpawnSource};

/// Seconds between two points of the intensity curve.
const SAMPLE: f32 = 0.25;

/// What a spawn is to a campaign.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Role {
    Wanderer,
    Mob,
    Special,
    Boss,
}

impl Role {
    pub const ALL: [(Self, &str); 4] = [
        (Self::Wanderer, "wanderers"),
        (Self::Mob, "mobs"),
        (Self::Special, "specials"),
        (Self::Boss, "bosses"),
    ];

    pub fn of(request: &SpawnRequest, types: &NpcTypes) -> Self {
        let class = types.get(&request.kind).map(|kind| kind.threat.class);
        match (request.source, class) {
            (SpawnSource::Wanderer, _) => Self::Wanderer,
            (SpawnSource::SetPiece, _) | (_, Some(Class::Boss)) => Self::Boss,
            (SpawnSource::Ambush, _) | (_, Some(Class::Special | Class::Elite)) => Self::Special,
            _ => Self::Mob,
        }
    }
}

/// Positions are in metres on the ground.
#[derive(Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
pub(crate) struct History {
    pub name: String,
    /// Seconds, and the highest intensity then.
    pub intensity: Vec<Vec2>,
    /// The team's furthest flow, and the highest intensity while it had that flow.
    pub intensity_by_flow: Vec<Vec2>,
    /// Each spawn's flow and role.
    pub spawns_by_flow: Vec<(f32, Role)>,
    pub spawns: Vec<Vec2>,
    pub deaths: Vec<Vec2>,
    pub player_deaths: Vec<Vec2>,
    pub walls: Vec<Vec<Vec2>>,
    #[serde(skip)]
    standing: BTreeMap<StableId, (Vec2, ActorKind)>,
}

impl History {
    pub fn new(name: String) -> Self {
        Self { name, ..default() }
    }

    /// Samples the world. An NPC that starts standing counts as a spawn, and an actor that stops or vanishes as a death.
    pub fn record(
        &mut self,
        world: &World,
        seconds: f32,
        requests: &mut MessageCursor<SpawnRequest>,
    ) {
        let actors = world.get_resource::<ActorIndex>();
        let Some((actors, intensity)) = actors.zip(world.get_resource::<Intensity>()) else {
            return;
        };
        let last = self.intensity.last();
        if last.is_none_or(|last| seconds - last.x >= SAMPLE) {
            self.intensity.push(Vec2::new(seconds, intensity.highest()));
        }
        if let Some(flow) = world
            .get_resource::<Flow>()
            .filter(|flow| flow.length().is_some())
        {
            match self.intensity_by_flow.last_mut() {
                Some(last) if flow.furthest() < last.x + 1.0 => {
                    last.y = last.y.max(intensity.highest())
                }
                _ => self
                    .intensity_by_flow
                    .push(Vec2::new(flow.furthest(), intensity.highest())),
            }
            let along = |request: &SpawnRequest| {
                Some((
                    flow.at(request.transform.translation)?,
                    Role::of(request, world.get_resource()?),
                ))
            };
            self.spawns_by_flow
                .extend(requests.read(world.resource()).filter_map(along));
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
