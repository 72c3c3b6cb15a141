//! The `floors` case: squads are sent from room to room across a base with three storeys.

use bevy::platform::collections::HashSet;
use bevy::prelude::*;
use serde_json::{Map, Value, json};

use super::{HZ, Options, scene::Scene};
use crate::orders::Duty;
use crate::prelude::*;
use crate::settings::file::FileError;
use crate::sim::{RandomStream, RunSeed, Tick};
use crate::space::LevelMesh;

const SQUAD_SIZE: usize = 5;
/// The number of rooms along X, up and along Z.
const ROOMS: IVec3 = IVec3::new(10, 3, 6);
/// A room's size, in metres.
const ROOM: Vec3 = Vec3::new(8.0, 3.0, 8.0);
/// The thickness of walls and floors, and the width of doorways and ramps, in metres.
const THICKNESS: f32 = 0.2;
const DOORWAY: f32 = 2.0;
/// Every squad gets a new objective this often, in ticks.
const SENT_EVERY: usize = 5 * HZ;
const KINDS: [ObjectiveKind; 4] = [
    ObjectiveKind::Reinforce,
    ObjectiveKind::Sweep,
    ObjectiveKind::Hold,
    ObjectiveKind::Investigate,
];

pub(super) struct Floors {
    count: usize,
    random: RandomStream,
    npcs: Vec<Entity>,
    /// Each squad, and the storey that it starts on.
    squads: Vec<(Entity, i32)>,
    /// The NPCs that have followed an objective, and those that have been on another storey.
    set_out: HashSet<Entity>,
    climbed: HashSet<Entity>,
}

/// Whether a ramp leads up from a room. It runs along the wall on the room's low Z side.
fn has_ramp(room: IVec3) -> bool {
    (0..ROOMS.y - 1).contains(&room.y) && room.x % 4 == room.y && room.z % 5 == 0
}

/// The boxes of one room, as transforms of a 1 m cube: its floor, the walls on its low sides, and a crate or a ramp.
fn boxes(room: IVec3) -> Vec<Transform> {
    let corner = room.as_vec3() * ROOM;
    let between = |min: Vec3, max: Vec3| {
        Transform::from_translation(corner + min.midpoint(max)).with_scale(max - min)
    };
    let mut all = Vec::new();
    for (across, along) in [(0, 2), (2, 0)] {
        let side = ROOM[along];
        let spans = match room[across] % ROOMS[across] {
            _ if room[along] == ROOMS[along] => vec![],
            0 => vec![[0.0, side]],
            _ => vec![
                [0.0, (side - DOORWAY) / 2.0],
                [(side + DOORWAY) / 2.0, side],
            ],
        };
        let top = Vec3::AXES[across] * THICKNESS + Vec3::Y * (ROOM.y - THICKNESS);
        let along = Vec3::AXES[along];
        all.extend((spans.into_iter()).map(|[from, to]| between(along * from, along * to + top)));
    }
    if room.cmpeq(ROOMS).any() {
        return all;
    }
    let (foot, head) = (vec3(1.2, 0.0, 1.2), vec3(6.6, ROOM.y, 1.2));
    let slab = |x: f32, z: f32, far: Vec3| between(vec3(x, -THICKNESS, z), far.with_y(0.0));
    if has_ramp(room - IVec3::Y) {
        let edge = THICKNESS + DOORWAY;
        all.extend([slab(0.0, edge, ROOM), slab(head.x, 0.0, ROOM.with_z(edge))]);
    } else {
        all.push(slab(0.0, 0.0, ROOM));
    }
    all.push(if has_ramp(room) {
        let tilt = Quat::from_rotation_arc(Vec3::X, (head - foot).normalize());
        let middle = corner + foot.midpoint(head) - tilt * Vec3::Y * THICKNESS / 2.0;
        let size = vec3(foot.distance(head), THICKNESS, DOORWAY);
        (Transform::from_translation(middle).with_rotation(tilt)).with_scale(size)
    } else {
        between(vec3(5.8, 0.0, 5.8), vec3(7.0, 1.6, 7.0))
    });
    all
}

impl Floors {
    pub fn plan(_map: TileGrid, options: &Options) -> Result<Self, FileError> {
        Ok(Self {
            count: options.npcs as usize,
            random: RunSeed::new(options.seed).stream(default(), "crowd", Tick(0)),
            npcs: default(),
            squads: default(),
            set_out: default(),
            climbed: default(),
        })
    }

    /// The middle of the floor of a random room on a storey.
    fn random_room(&mut self, storey: i32) -> Vec3 {
        let [x, z] = [ROOMS.x, ROOMS.z].map(|rooms| self.random.between(0.0, rooms as f32 - 0.01));
        vec3(x.floor() + 0.5, storey as f32, z.floor() + 0.5) * ROOM
    }
}

impl Scene for Floors {
    fn plugin(&self) -> DirectorPlugin {
        DirectorPlugin::default()
    }

    fn map(&self) -> Option<&TileGrid> {
        None
    }

    fn spawn_level(&self, world: &mut World) {
        let cube = LevelMesh::cuboid(Vec3::ONE);
        // One more row and column of rooms gives the far walls.
        for (x, z) in (0..=ROOMS.x).flat_map(|x| (0..=ROOMS.z).map(move |z| (x, z))) {
            for placed in (0..ROOMS.y).flat_map(|y| boxes(IVec3::new(x, y, z))) {
                world.spawn((cube.clone(), placed));
            }
        }
    }

    fn spawn(&mut self, world: &mut World) {
        let base = world.spawn(Director::default()).id();
        for (first, storey) in (0..self.count)
            .step_by(SQUAD_SIZE)
            .zip((0..ROOMS.y).cycle())
        {
            let squad = world.spawn((Commander::default(), SquadOf(base))).id();
            self.squads.push((squad, storey));
            let middle = self.random_room(storey);
            for _ in first..self.count.min(first + SQUAD_SIZE) {
                let [x, z] = [(); 2].map(|()| self.random.between(-1.3, 1.3));
                let at = Transform::from_translation(middle + vec3(x, 0.0, z));
                let npc = world.spawn((Brain::default(), MemberOf(squad), at));
                self.npcs.push(npc.id());
            }
        }
    }

    fn step(&mut self, world: &mut World, tick: usize) {
        if tick % SENT_EVERY == HZ {
            for index in 0..self.squads.len() {
                let (squad, storey) = self.squads[index];
                let there = self.random_room((storey + 1) % ROOMS.y);
                let objective = Objective::new(KINDS[index % KINDS.len()], there);
                world.resource_mut::<Orders>().assign(squad, objective);
            }
        }
        for (index, &npc) in self.npcs.iter().enumerate() {
            let order = world.get::<Duty>(npc).and_then(Duty::order);
            if order.is_some_and(|order| order.reason == Reason::FollowingObjective) {
                self.set_out.insert(npc);
            }
            let start = self.squads[index / SQUAD_SIZE].1 as f32 * ROOM.y;
            let has_climbed = |at: &Transform| (at.translation.y - start).abs() > ROOM.y * 0.9;
            if world.get(npc).is_some_and(has_climbed) {
                self.climbed.insert(npc);
            }
        }
    }

    fn npcs(&self) -> &[Entity] {
        &self.npcs
    }

    fn results(&self) -> Map<String, Value> {
        Map::from_iter([
            ("set_out".into(), json!(self.set_out.len())),
            ("changed_storey".into(), json!(self.climbed.len())),
        ])
    }
}
