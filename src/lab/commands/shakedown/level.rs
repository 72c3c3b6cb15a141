//! Generates a shakedown's level, and lists the places in it that an exploit bot uses.

use std::f32::consts::TAU;

use bevy::prelude::*;

use crate::lab::Blockout;
use crate::prelude::*;
use crate::sim::{Axes, Plane, Point, RandomStream};
use crate::space::{Door, Layout, LevelMesh};

/// Each feature stands in a square of its own, of this many metres.
const PLOT: f32 = 12.0;
const WALL: f32 = 0.3;
/// How many random ground points are sampled to find `spots` and `perches`.
const SAMPLES: usize = 160;

#[derive(Default)]
pub(crate) struct Level {
    /// Positions in the main connected area, where everyone starts.
    pub spots: Vec<Vec3>,
    /// Unreachable positions: crates, roofs, and the insides of pens.
    pub perches: Vec<Vec3>,
    pub huts: Vec<Hut>,
    /// For each fence, a place to lean on it from each side.
    pub fences: Vec<[Vec3; 2]>,
}

#[derive(Clone, Copy)]
pub(crate) struct Hut {
    pub inside: Vec3,
    pub doorway: Vec3,
    pub door: Entity,
}

struct Builder<'a> {
    world: &'a mut World,
    axes: Axes,
    level: Level,
    /// The position of the feature being built.
    origin: Vec2,
    /// The direction that the feature faces.
    facing: Vec2,
}

impl Level {
    pub fn generate(world: &mut World, random: &mut RandomStream) -> Self {
        let axes = *world.resource::<Axes>();
        let mut builder = Builder {
            world,
            axes,
            level: default(),
            origin: Vec2::ZERO,
            facing: Vec2::X,
        };
        let area = if axes.plane() == Plane::Xz && random.chance(0.35) {
            let blockout = Blockout::generate((random.unit() * 1e6) as u64);
            builder.world.spawn_batch(blockout.meshes());
            blockout.built_up()
        } else {
            builder.yard(random)
        };
        let (world, mut level) = (builder.world, builder.level);
        world.run_schedule(FixedUpdate);
        level.sample_positions(world.resource(), area, random);
        level
    }

    /// Samples the main connected area, and in a block-out, the positions that are cut off from it.
    fn sample_positions(&mut self, layout: &Layout, area: Rect, random: &mut RandomStream) {
        let columns =
            (0..SAMPLES).map(|_| area.min + area.size() * Vec2::new(random.unit(), random.unit()));
        let all = columns.flat_map(|at| layout.floors_at(layout.axes.vector(at), 0.3));
        let all = Vec::from_iter(all.filter(|&at| layout.is_walkable(at, 0.3)));
        let joined_to = |from: Vec3| {
            all.iter()
                .filter(move |&&at| layout.is_reachable(from, at, 0.3))
        };
        let candidates = all.iter().take(8);
        if let Some(&middle) = candidates.max_by_key(|&&from| joined_to(from).count()) {
            self.spots = joined_to(middle).copied().collect();
        }
        if self.perches.is_empty() {
            let cut_off = all.iter().filter(|at| !self.spots.contains(at));
            self.perches.extend(cut_off);
        }
    }

    pub fn random_spot(&self, random: &mut RandomStream) -> Vec3 {
        random.pick(&self.spots).copied().unwrap_or_default()
    }
}

impl Builder<'_> {
    /// Level ground with a feature on most plots, and sometimes a fence from edge to edge.
    fn yard(&mut self, random: &mut RandomStream) -> Rect {
        let plots = random.between(4.0, 7.0) as i32;
        let area = Rect::new(0.0, 0.0, plots as f32 * PLOT, plots as f32 * PLOT);
        self.world.insert_resource(LevelBounds(area));
        if self.axes.plane() == Plane::Xz {
            let floor =
                Transform::from_translation(self.axes.vector(area.center()) - Vec3::Y * 0.5);
            let size = Vec3::new(area.width(), 1.0, area.height());
            self.world.spawn((LevelMesh::cuboid(size), floor));
        }
        if random.chance(0.3) {
            let middle = Vec2::new(PLOT * 2.0, area.center().y);
            self.block(middle, Vec2::new(0.1, area.height()), 1.2, Blocks::Movement);
            let beyond = [0.4, 8.0, 20.0]
                .map(|gap| self.place(Vec2::new(PLOT * 2.0 - gap, PLOT * 2.0), 0.0));
            self.level.perches.extend(beyond);
        }
        let density = random.between(0.3, 0.95);
        for plot in (0..plots * plots).map(|index| IVec2::new(index % plots, index / plots)) {
            let turn = match random.chance(0.5) {
                true => random.unit() * TAU,
                false => 0.0,
            };
            (self.origin, self.facing) = ((plot.as_vec2() + 0.5) * PLOT, Vec2::from_angle(turn));
            if random.chance(density) {
                self.feature(random);
            }
        }
        area
    }

    fn feature(&mut self, random: &mut RandomStream) {
        match (random.unit() * 6.0) as u8 {
            0 => {
                let (side, height) = (random.between(1.0, 4.0), random.between(0.8, 2.6));
                let blocks = match self.axes.plane() {
                    Plane::Xz => Blocks::default(),
                    _ => Blocks::Movement,
                };
                self.block(Vec2::ZERO, Vec2::splat(side), height, blocks);
                let tops = [0.0, side / 2.0 - 0.3].map(|x| self.place(Vec2::X * x, height));
                self.level.perches.extend(tops);
            }
            1 => {
                let size = Vec2::new(random.between(3.0, 10.0), 0.1);
                self.block(Vec2::ZERO, size, 1.2, Blocks::Movement);
                let sides = [0.37, -0.37].map(|y| self.place(Vec2::Y * y, 0.0));
                self.level.fences.push(sides);
            }
            2 => {
                let half = random.between(2.0, 4.0);
                self.enclosure(half, 0.0, 1.2, Blocks::Movement);
                let inside = [0.0, half - 0.5].map(|x| self.place(Vec2::X * x, 0.0));
                self.level.perches.extend(inside);
            }
            3 => self.hut(random.between(2.0, 4.0), random.between(0.9, 2.2)),
            4 => {
                let size = Vec2::new(random.between(3.0, 10.0), WALL);
                self.block(Vec2::ZERO, size, 3.0, default());
            }
            _ => {
                for _ in 0..4 {
                    let at = random.direction() * random.between(1.0, 4.5);
                    self.block(at, Vec2::splat(random.between(0.3, 1.5)), 2.5, default());
                }
            }
        }
    }

    fn hut(&mut self, half: f32, gap: f32) {
        self.enclosure(half, gap, 3.0, default());
        let sill = Vec2::NEG_Y * half;
        let door = (Door::new(gap), self.transform(sill, 0.0));
        self.level.huts.push(Hut {
            inside: self.place(Vec2::ZERO, 0.0),
            doorway: self.place(sill, 0.0),
            door: self.world.spawn(door).id(),
        });
    }

    /// Four walls, with a gap in the middle of one.
    fn enclosure(&mut self, half: f32, gap: f32, height: f32, blocks: Blocks) {
        let (length, jamb) = (half * 2.0 + WALL, half + (WALL - gap) / 2.0);
        self.block(Vec2::Y * half, Vec2::new(length, WALL), height, blocks);
        for side in [-1.0, 1.0] {
            let wall = Vec2::X * half * side;
            self.block(wall, Vec2::new(WALL, length), height, blocks);
            let beside_gap = Vec2::new((gap + jamb) / 2.0 * side, -half);
            self.block(beside_gap, Vec2::new(jamb, WALL), height, blocks);
        }
    }

    fn block(&mut self, at: Vec2, size: Vec2, height: f32, blocks: Blocks) {
        if self.axes.plane() == Plane::Xz {
            let mesh = LevelMesh::cuboid(Vec3::new(size.x, height, size.y)).blocking(blocks);
            self.world.spawn((mesh, self.transform(at, height / 2.0)));
        } else {
            let shape = Obstacle::rectangle(size.x, size.y).blocking(blocks);
            self.world.spawn((shape, self.transform(at, 0.0)));
        }
    }

    fn place(&self, at: Vec2, height: f32) -> Vec3 {
        let ground = self.origin + self.facing.rotate(at);
        self.axes.position(Point::new(ground, height))
    }

    fn transform(&self, at: Vec2, height: f32) -> Transform {
        Transform::from_translation(self.place(at, height))
            .with_rotation(self.axes.turn(Vec2::X, self.facing))
    }
}
