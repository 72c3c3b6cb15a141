//! Procedural 3D block-out levels, for testing the navmesh.

mod features;

use bevy::prelude::*;

use crate::sim::{RandomStream, RunSeed, Tick};
use crate::space::LevelMesh;

/// A 3D level of the kind that a game starts from: ground, posts, walls, rooms, stairs, ramps, bridges and
/// clutter. Even seeds give axis-aligned levels with round sizes, and odd seeds any sizes and angles.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::lab::Blockout;
/// let mut world = World::new();
/// world.spawn_batch(Blockout::generate(7).meshes());
/// ```
#[derive(Clone, Debug)]
pub struct Blockout {
    /// The boxes, each as the transform of a 1 m cube.
    blocks: Vec<Transform>,
    /// The meshes that are not boxes.
    others: Vec<(LevelMesh, Transform)>,
    /// A box inscribed in each solid mesh of `others`, for `is_inside`.
    cores: Vec<Transform>,
    built_up: Rect,
}

/// The state of level generation.
struct Builder {
    level: Blockout,
    random: RandomStream,
    is_round: bool,
    /// The transform of the feature being built.
    frame: Transform,
}

impl Blockout {
    /// Generates the level for a seed.
    pub fn generate(seed: u64) -> Self {
        let mut builder = Builder {
            level: Self {
                blocks: Vec::new(),
                others: Vec::new(),
                cores: Vec::new(),
                built_up: Rect::EMPTY,
            },
            random: RunSeed::new(seed).stream(default(), "block-out", Tick(0)),
            is_round: seed.is_multiple_of(2),
            frame: default(),
        };
        let side = builder.length(10.0, 48.0, 2.0);
        let is_far = builder.random.chance(0.3);
        let origin = Vec3::from([300.0, 20.0, 300.0].map(|most| builder.length(-most, most, 1.0)))
            * f32::from(is_far);
        builder.level.built_up = Rect::from_center_size(origin.xz(), Vec2::splat(side + 8.0));
        builder.frame.translation = origin;
        builder.ground(side);
        for _ in 0..(side * side / 90.0) as u32 + 1 {
            let [x, z] = [(); 2].map(|()| builder.length(-side / 2.0 + 2.0, side / 2.0 - 2.0, 1.0));
            let turn = builder.length(0.0, 360.0, 90.0).to_radians();
            builder.frame = Transform::from_translation(origin + Vec3::new(x, 0.0, z))
                .with_rotation(Quat::from_rotation_y(turn));
            builder.feature();
        }
        builder.level
    }

    /// The level's meshes, ready to spawn.
    pub fn meshes(&self) -> Vec<(LevelMesh, Transform)> {
        let cube = LevelMesh::cuboid(Vec3::ONE);
        let blocks = self.blocks.iter().map(|&block| (cube.clone(), block));
        blocks.chain(self.others.iter().cloned()).collect()
    }

    /// The XZ bounds of the area with features. The ground of a huge level extends far beyond them.
    pub(crate) fn built_up(&self) -> Rect {
        self.built_up
    }

    /// Whether a position is inside one of its solids.
    pub fn is_inside(&self, at: Vec3) -> bool {
        self.blocks.iter().chain(&self.cores).any(|block| {
            let local = block.compute_affine().inverse().transform_point3(at);
            local.abs().max_element() < 0.5
        })
    }
}

impl Builder {
    /// A random number in a range, snapped to a multiple of `unit` if `is_round`.
    fn length(&mut self, least: f32, most: f32, unit: f32) -> f32 {
        let any = self.random.between(least, most);
        if self.is_round {
            ((any / unit).round() * unit).clamp((least / unit).ceil() * unit, most)
        } else {
            any
        }
    }

    /// Adds a box between two corners in the feature's frame.
    fn block(&mut self, min: [f32; 3], max: [f32; 3]) {
        let (min, max) = (Vec3::from(min), Vec3::from(max));
        if (max - min).min_element() > 1e-3 {
            self.placed(Transform::from_translation(min.midpoint(max)).with_scale(max - min));
        }
    }

    fn placed(&mut self, block: Transform) {
        self.level.blocks.push(self.frame * block);
    }

    /// Adds a mesh of polygons that are convex, and anticlockwise from outside.
    fn mesh(&mut self, polygons: impl IntoIterator<Item = Vec<Vec3>>, core: Option<Transform>) {
        let fan = |corners: Vec<Vec3>| {
            (2..corners.len())
                .map(move |last| Triangle3d::new(corners[0], corners[last - 1], corners[last]))
        };
        let mesh = LevelMesh::new(polygons.into_iter().flat_map(fan));
        self.level.others.push((mesh, self.frame));
        self.level.cores.extend(core.map(|core| self.frame * core));
    }
}
