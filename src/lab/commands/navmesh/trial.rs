//! Baking one level and walking pairs of points on it, through the whole plugin.

use std::time::Instant;

use bevy::prelude::*;

use super::recast::Pair;
use crate::brain::Fallback;
use crate::lab::commands::{one_thread_app, spawn_runner};
use crate::orders::Duty;
use crate::prelude::*;
use crate::space::{Layout, LevelMesh};

/// Arrival tolerances in metres: horizontal (added to the NPC's radius) and vertical. Detour's points can be a little
/// inside a wall's clearance, and a step off the floor.
const ARRIVED: [f32; 2] = [0.2, 0.75];
/// Ticks between samples of an NPC's position.
const SAMPLE_TICKS: u32 = 4;
/// The heights above its feet at which an NPC must not pass through a triangle.
const BODY_HEIGHTS: [f32; 2] = [0.6, 1.5];

#[derive(Clone, Copy, Default)]
pub(crate) struct Walk {
    pub has_arrived: bool,
    /// The horizontal distance walked.
    pub metres: f32,
    pub crossings: u32,
    /// The number of half-second spans in which the NPC averaged under a fifth of its running speed.
    pub stalls: u32,
    /// The number of path corners with no obstacle beside them.
    pub kinks: u32,
}

pub(crate) struct Trial {
    app: App,
    radius: f32,
    /// Milliseconds from triangles to a whole navmesh.
    pub bake: f64,
}

fn crosses(triangle: &[Vec3; 3], from: Vec3, to: Vec3) -> bool {
    let [a, b, c] = *triangle;
    if a.min(b).min(c).cmpgt(from.max(to)).any() || a.max(b).max(c).cmplt(from.min(to)).any() {
        return false;
    }
    let normal = (b - a).cross(c - a);
    let [before, after] = [from, to].map(|end| normal.dot(end - a));
    let at = from.lerp(to, before / (before - after));
    let is_inside = |(from, to): (Vec3, Vec3)| (to - from).cross(at - from).dot(normal) >= 0.0;
    before * after < 0.0 && [(a, b), (b, c), (c, a)].into_iter().all(is_inside)
}

fn kinks(layout: &Layout, [from, to]: [Vec3; 2], radius: f32) -> u32 {
    let path = layout.path(from, to, radius).unwrap_or_default();
    let mut corners = vec![from];
    corners.extend(path.steps().iter().map(|step| step.end()));
    let is_kink = |three: &&[Vec3]| {
        let is_free = |turn: u8| {
            let way = Vec2::from_angle(f32::from(turn) * std::f32::consts::TAU / 16.0) * 0.1;
            layout.is_walkable(three[1] + Vec3::new(way.x, 0.0, way.y), radius)
        };
        let [before, after] = [three[1] - three[0], three[2] - three[1]];
        let turn = before.xz().angle_to(after.xz());
        turn.abs() > 2.0_f32.to_radians() && (0..16).all(is_free)
    };
    corners.windows(3).filter(is_kink).count() as u32
}

impl Trial {
    pub fn new(meshes: Vec<(LevelMesh, Transform)>, radius: f32) -> Self {
        let mut app = one_thread_app(DirectorPlugin::default());
        let world = app.insert_resource(NpcTypes::empty()).world_mut();
        // NPCs that walk at once do not steer round each other, which would lengthen their ways.
        let steering = &mut world.resource_mut::<Tuning>().into_inner().brain.steering;
        (steering.friend_push, steering.veer) = default();
        (steering.yielding, steering.parting, steering.avoid_within) = default();
        world.run_schedule(FixedUpdate);
        let began = Instant::now();
        // Rebuild the meshes, so that the bake time includes indexing their triangles.
        let copy =
            |(mesh, at): &(LevelMesh, Transform)| (LevelMesh::new(mesh.triangles().to_vec()), *at);
        world.spawn_batch(Vec::from_iter(meshes.iter().map(copy)));
        world.run_schedule(FixedUpdate);
        world.resource::<Layout>().bake_now(radius);
        Self {
            app,
            radius,
            bake: began.elapsed().as_secs_f64() * 1e3,
        }
    }

    /// Walks all pairs at once. Bodies block each other, so a pair that stalls or does not arrive is walked again alone.
    pub fn walk(&mut self, pairs: &[Pair], triangles: &[[Vec3; 3]]) -> Vec<Walk> {
        let mut walks = self.walk_at_once(pairs, triangles);
        for (&pair, walk) in pairs.iter().zip(&mut walks) {
            if walk.stalls > 0 || !walk.has_arrived {
                *walk = self.walk_at_once(&[pair], triangles)[0];
            }
        }
        walks
    }

    fn walk_at_once(&mut self, pairs: &[Pair], triangles: &[[Vec3; 3]]) -> Vec<Walk> {
        let (world, radius) = (self.app.world_mut(), self.radius);
        let start = |pair: &Pair| {
            // A generous timeout, so that only a stuck NPC reaches it and counts as not arrived.
            let (brain, seconds) = (Brain::new(Fallback::KeepOrder), pair.length + 60.0);
            let (npc, _) = spawn_runner(world, (brain, radius), pair.ends, seconds);
            (npc, vec![pair.ends[0]])
        };
        let mut trails = Vec::from_iter(pairs.iter().map(start));
        let mut going = Vec::from_iter(trails.iter_mut());
        while !going.is_empty() {
            (0..SAMPLE_TICKS).for_each(|_| world.run_schedule(FixedUpdate));
            going.retain_mut(|(npc, trail)| {
                trail.extend(world.get::<Transform>(*npc).map(|at| at.translation));
                world.get::<Duty>(*npc).and_then(Duty::id).is_some() || !world.despawn(*npc)
            });
        }
        let judge = |(pair, (_, trail)): (&Pair, (_, Vec<Vec3>))| {
            let left = trail[trail.len() - 1] - pair.ends[1];
            let metres = |part: &[Vec3]| {
                let length = |leg: &[Vec3]| leg[0].xz().distance(leg[1].xz());
                part.windows(2).map(length).sum::<f32>()
            };
            // Skip the first leg, which only drops from Detour's height to the floor.
            let legs = trail[1..].windows(2).flat_map(|leg| {
                BODY_HEIGHTS.map(|height| [leg[0], leg[1]].map(|end| end + Vec3::Y * height))
            });
            let is_stall = |part: &&[Vec3]| metres(part) < Locomotion::default().run / 10.0;
            let crossings =
                legs.filter(|&[from, to]| triangles.iter().any(|one| crosses(one, from, to)));
            let half_seconds = trail.chunks_exact(32 / SAMPLE_TICKS as usize + 1);
            Walk {
                has_arrived: left.xz().length() <= radius + ARRIVED[0]
                    && left.y.abs() <= ARRIVED[1],
                metres: metres(&trail),
                crossings: crossings.count() as u32,
                stalls: half_seconds.filter(is_stall).count() as u32,
                kinks: kinks(world.resource(), pair.ends, radius),
            }
        };
        pairs.iter().zip(trails).map(judge).collect()
    }
}
