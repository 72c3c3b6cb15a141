//! A mesh's triangles in local space, with a BVH for ray casts.

use std::{cell::Cell, sync::Arc};

use bevy::math::bounding::{Aabb3d, BoundingVolume};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::bvh::{Bvh, Segment, box_around};

/// Which sides of a triangle a line can meet.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Sides {
    Both,
    Front,
    Back,
}

/// Shared by every instance of a mesh.
#[derive(Debug)]
pub(crate) struct Triangles {
    pub all: Vec<Triangle3d>,
    /// Whether the back of a triangle can be stood on, as it can in a physics engine.
    pub is_two_sided: bool,
    /// A hash of the triangles.
    pub digest: u64,
    /// `None` if there are no triangles, or a corner is not finite.
    pub bounds: Option<Aabb3d>,
    pub bvh: Bvh,
    #[cfg(feature = "recast")]
    pub shells: std::sync::OnceLock<super::shells::Shells>,
}

/// [`Triangles`] as a save holds them.
#[derive(Serialize, Deserialize)]
pub(crate) struct TrianglesRecord(Vec<[Vec3; 3]>, bool);

impl TrianglesRecord {
    pub fn triangles(self) -> Arc<Triangles> {
        let all = self.0.into_iter().map(|vertices| Triangle3d { vertices });
        Triangles::new(all.collect(), self.1)
    }
}

/// A hash of a list of numbers that is the same in every run.
pub(crate) fn digest_of(seed: u64, numbers: impl IntoIterator<Item = f32>) -> u64 {
    let numbers = numbers.into_iter().flat_map(f32::to_le_bytes);
    let bytes = seed.to_le_bytes().into_iter().chain(numbers);
    xxh3_64(&Vec::from_iter(bytes))
}

impl Triangles {
    pub fn new(all: Vec<Triangle3d>, is_two_sided: bool) -> Arc<Self> {
        let boxes = Vec::from_iter(all.iter().map(|triangle| box_around(triangle.vertices)));
        let corners = || all.iter().flat_map(|triangle| triangle.vertices);
        let bounds = boxes.iter().copied().reduce(|a, b| a.merge(&b));
        Arc::new(Self {
            digest: digest_of(is_two_sided.into(), corners().flat_map(|at| at.to_array())),
            bounds: bounds.filter(|_| corners().all(Vec3::is_finite)),
            bvh: Bvh::new(&boxes),
            #[cfg(feature = "recast")]
            shells: default(),
            is_two_sided,
            all,
        })
    }

    pub fn record(&self) -> TrianglesRecord {
        let all = self.all.iter().map(|triangle| triangle.vertices);
        TrianglesRecord(all.collect(), self.is_two_sided)
    }

    /// Calls `each` with hits before `limit`, as fractions of the ray, in no particular order. `each` returns
    /// the new limit, which may skip further hits but never the nearest.
    #[inline]
    pub fn crossings(
        &self,
        (from, ray): (Vec3A, Vec3A),
        (sides, limit): (Sides, f32),
        mut each: impl FnMut(f32) -> f32,
    ) {
        let (segment, limit) = (Segment::new(from, ray), Cell::new(limit));
        let sides = match sides {
            Sides::Front if self.is_two_sided => Sides::Both,
            _ => sides,
        };
        self.bvh.visit(
            |bounds| segment.enters(bounds, limit.get()),
            |index| {
                let fraction = crossing(&self.all[index], from, ray, sides);
                if let Some(fraction) = fraction.filter(|&fraction| fraction < limit.get()) {
                    limit.set(each(fraction));
                }
            },
        );
    }
}

/// Möller-Trumbore intersection: the fraction of a ray at which it meets a triangle.
#[inline]
fn crossing(triangle: &Triangle3d, from: Vec3A, ray: Vec3A, sides: Sides) -> Option<f32> {
    /// Tolerance past each edge, so that no ray slips between two triangles.
    const SEAM: f32 = 1e-5;
    let [a, b, c] = triangle.vertices.map(Vec3A::from);
    let (ab, ac, start) = (b - a, c - a, from - a);
    let (across, swept) = (ray.cross(ac), start.cross(ab));
    let scale = ab.dot(across).recip();
    let (u, v) = (start.dot(across) * scale, ray.dot(swept) * scale);
    let fraction = ac.dot(swept) * scale;
    let is_inside = u >= -SEAM && v >= -SEAM && u + v <= 1.0 + SEAM;
    let is_wanted_side = sides == Sides::Both || (scale > 0.0) == (sides == Sides::Front);
    (is_inside && (0.0..=1.0).contains(&fraction) && is_wanted_side).then_some(fraction)
}
