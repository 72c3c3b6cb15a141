//! The `corridor` and `circle` cases: NPCs whose ways cross, and how long they take against walking alone.

use std::f32::consts::TAU;

use bevy::prelude::*;
use serde_json::{Map, Value, json};

use super::{HZ, quality, scene::Scene};
use crate::brain::{Fallback, Locomotion};
use crate::lab::commands::drain;
use crate::prelude::*;

/// The corridor's width, in metres. Each group stands this many abreast, 1 m apart.
const WIDTH: u32 = 4;
/// The distance between the two groups in the corridor, in metres.
const GAP: u32 = 20;
/// The circle's radius for each NPC on it, in metres. 64 stand on a circle of 12 m.
const RADIUS_PER_NPC: f32 = 12.0 / 64.0;
/// An NPC has arrived if its order is done within this many metres of its goal.
const ARRIVAL_RADIUS: f32 = 1.0;

pub(super) struct Crossing {
    map: Option<TileGrid>,
    /// Each NPC's start and goal.
    trips: Vec<[Vec2; 2]>,
    npcs: Vec<Entity>,
    arrived: usize,
    last_arrival: usize,
    most_overlapping: f64,
    least_gap: f32,
}

impl Crossing {
    fn new(map: Option<TileGrid>, trips: Vec<[Vec2; 2]>) -> Self {
        Self {
            map,
            trips,
            npcs: Vec::new(),
            arrived: 0,
            last_arrival: 0,
            most_overlapping: 0.0,
            least_gap: f32::INFINITY,
        }
    }

    /// Each group fills one end, and keeps its formation, so that all have equally far to go.
    pub fn corridor(npcs: u32) -> Self {
        let depth = npcs.div_ceil(2 * WIDTH);
        let trips = (0..npcs).map(|index| {
            let west = UVec2::new(index / 2 / WIDTH, index / 2 % WIDTH).as_vec2() + 0.5;
            let east = west + Vec2::X * (depth + GAP) as f32;
            if index % 2 == 0 {
                [west, east]
            } else {
                [east, west]
            }
        });
        Self::new(Some(TileGrid::new(2 * depth + GAP, WIDTH)), trips.collect())
    }

    pub fn circle(npcs: u32) -> Self {
        let radius = RADIUS_PER_NPC * npcs.max(16) as f32;
        let starts = (0..npcs).map(|index| Vec2::from_angle(index as f32 / npcs as f32 * TAU));
        let trips = starts.map(|way| [way * radius, -way * radius]);
        Self::new(None, trips.collect())
    }
}

impl Scene for Crossing {
    fn map(&self) -> Option<&TileGrid> {
        self.map.as_ref()
    }

    fn spawn(&mut self, world: &mut World) {
        for &[from, to] in &self.trips {
            let placed = Transform::from_translation(from.extend(0.0));
            let npc = world.spawn((Brain::new(Fallback::KeepOrder), placed)).id();
            let order = Order::move_to(to.extend(0.0)).at(Gait::Run);
            world.resource_mut::<Orders>().issue(npc, order);
            self.npcs.push(npc);
        }
    }

    fn step(&mut self, world: &mut World, tick: usize) {
        let positions = quality::positions(world, &self.npcs);
        self.most_overlapping = self.most_overlapping.max(quality::overlapping(&positions));
        self.least_gap = quality::gaps(&positions).fold(self.least_gap, f32::min);
        for ended in drain::<OrderEnded>(world) {
            let index = self.npcs.iter().position(|&npc| npc == ended.npc);
            let left = index.and_then(|npc| Some(positions[npc]?.distance(self.trips[npc][1])));
            if ended.outcome == Outcome::Done && left.is_some_and(|left| left <= ARRIVAL_RADIUS) {
                (self.arrived, self.last_arrival) = (self.arrived + 1, tick);
            }
        }
    }

    fn npcs(&self) -> &[Entity] {
        &self.npcs
    }

    fn results(&self) -> Map<String, Value> {
        let [from, to] = self.trips[0];
        let alone = from.distance(to) / Locomotion::default().run;
        let took = (self.arrived == self.npcs.len()).then(|| self.last_arrival as f32 / HZ as f32);
        let results = [
            (
                "arrived",
                json!(self.arrived as f64 / self.npcs.len() as f64),
            ),
            ("time_over_alone", json!(took.map(|took| took / alone))),
            ("most_overlapping", json!(self.most_overlapping)),
            ("least_gap", json!(self.least_gap)),
        ];
        results
            .map(|(name, value)| (name.to_owned(), value))
            .into_iter()
            .collect()
    }
}
