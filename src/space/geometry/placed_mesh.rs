//! Mesh instances in a 3D level, and ray casts against them. Moving an instance changes only its transform.

use std::sync::Arc;

use bevy::math::{Affine3A, bounding::Aabb3d};
use bevy::prelude::*;

use super::{
    bvh::{Segment, box_around},
    chunks::{Chunks, Shape},
    solid::Blocks,
    triangles::{Sides, Triangles, digest_of},
};
use crate::sim::Point;

#[derive(Debug)]
pub(crate) struct PlacedMesh {
    pub triangles: Arc<Triangles>,
    /// From local space to world space in metres, with Y up.
    pub transform: Affine3A,
    pub inverse: Affine3A,
    pub bounds: Aabb3d,
    pub blocks: Blocks,
    digest: u64,
}

/// The box around a box that has been transformed.
pub(crate) fn transformed(bounds: &Aabb3d, transform: &Affine3A) -> Aabb3d {
    box_around((0..8).map(|corner| {
        let high = BVec3A::new(corner & 1 != 0, corner & 2 != 0, corner & 4 != 0);
        let corner = Vec3A::select(high, bounds.max, bounds.min);
        transform.transform_point3a(corner).into()
    }))
}

impl PlacedMesh {
    /// Places a mesh, or says why it cannot be part of a level.
    pub fn new(
        mut triangles: Arc<Triangles>,
        mut transform: Affine3A,
        blocks: Blocks,
    ) -> Result<Self, &'static str> {
        const UNUSABLE: &str = "a corner is not a number, or is over 100 km from the origin";
        // A mesh that is scaled flat has no inverse.
        if !transform.inverse().is_finite() {
            let placed = triangles.all.iter().map(|triangle| Triangle3d {
                vertices: triangle.vertices.map(|at| transform.transform_point3(at)),
            });
            triangles = Triangles::new(placed.collect(), triangles.is_two_sided);
            transform = Affine3A::IDENTITY;
        }
        let bounds = transformed(&triangles.bounds.ok_or(UNUSABLE)?, &transform);
        let is_usable = |at: Vec3A| Point::new(at.xz(), at.y).is_usable();
        if !is_usable(bounds.min) || !is_usable(bounds.max) {
            return Err(UNUSABLE);
        }
        let numbers = transform.to_cols_array().into_iter();
        Ok(Self {
            digest: digest_of(triangles.digest, numbers.chain([f32::from(blocks as u8)])),
            inverse: transform.inverse(),
            triangles,
            transform,
            bounds,
            blocks,
        })
    }

    /// Transforms a ray's start and direction into the mesh's local space.
    #[inline]
    fn local(&self, from: Vec3A, ray: Vec3A) -> (Vec3A, Vec3A) {
        let inverse = self.inverse.matrix3;
        (inverse * (from - self.transform.translation), inverse * ray)
    }
}

impl Shape for PlacedMesh {
    type Index = Vec<Aabb3d>;

    fn bounds(&self) -> Rect {
        Rect::from_corners(self.bounds.min.xz(), self.bounds.max.xz())
    }

    fn digest(&self) -> u64 {
        self.digest
    }

    fn index(shapes: &[Arc<Self>], _: Rect) -> Vec<Aabb3d> {
        shapes.iter().map(|mesh| mesh.bounds).collect()
    }
}

impl Chunks<PlacedMesh> {
    /// The fraction of the way along a line at which it first meets a triangle that `stops` it.
    #[inline]
    pub fn hit(&self, from: Point, to: Point, stops: fn(Blocks) -> bool) -> Option<f32> {
        (self.len > 0).then(|| self.cast([from, to], Sides::Both, stops))?
    }

    /// The height of the highest surface that faces up, from `above` a point to `below` it.
    pub fn surface(&self, at: Point, above: f32, below: f32) -> Option<f32> {
        let line = [at.raised(above), at.raised(-below)];
        let fraction = self.cast(line, Sides::Front, Blocks::movement)?;
        Some(line[0].height.lerp(line[1].height, fraction))
    }

    /// Whether a point is inside a mesh that stops movement: rays upward and to all four sides
    /// each hit a back face of that mesh first.
    pub fn encloses(&self, at: Point) -> bool {
        let from = Vec3A::from(Vec3::from(at));
        let contains = |mesh: &PlacedMesh| {
            let first_hit = |direction: Vec3A, sides| {
                let line = mesh.local(from, direction * (mesh.bounds.max - mesh.bounds.min));
                let mut first = None;
                let record = |fraction| *first.insert(fraction);
                mesh.triangles.crossings(line, (sides, 1.0), record);
                first
            };
            let directions = [Vec3A::Y, Vec3A::X, Vec3A::NEG_X, Vec3A::Z, Vec3A::NEG_Z];
            directions.into_iter().all(|direction| {
                let hit = first_hit(direction, Sides::Both);
                hit.is_some() && first_hit(direction, Sides::Back) == hit
            })
        };
        self.blocking_at(at.ground).any(contains)
    }

    /// Every height at which a triangle that stops movement lies over a point on the ground.
    pub fn heights(&self, at: Vec2) -> Vec<f32> {
        let mut heights = Vec::new();
        for mesh in self.blocking_at(at) {
            let (bottom, top) = (mesh.bounds.min.y - 1.0, mesh.bounds.max.y + 1.0);
            let line = mesh.local(Vec3A::new(at.x, bottom, at.y), Vec3A::Y * (top - bottom));
            mesh.triangles.crossings(line, (Sides::Both, 1.0), |t| {
                heights.push(bottom.lerp(top, t));
                1.0
            });
        }
        heights
    }

    /// The meshes that stop movement and whose bounds cover a point on the ground.
    fn blocking_at(&self, at: Vec2) -> impl Iterator<Item = &PlacedMesh> {
        let meshes = self.touching(Rect::from_corners(at, at)).into_iter();
        meshes.filter(|mesh| mesh.blocks.movement())
    }

    fn cast(&self, [from, to]: [Point; 2], sides: Sides, stops: fn(Blocks) -> bool) -> Option<f32> {
        let start = Vec3A::from(Vec3::from(from));
        let ray = Vec3A::from(Vec3::from(to)) - start;
        let segment = Segment::new(start, ray);
        self.first_hit(from.ground, to.ground, |_, chunk, mut hit| {
            for (bounds, mesh) in chunk.index.iter().zip(&chunk.shapes) {
                if segment.enters(bounds, hit) && stops(mesh.blocks) {
                    let line = mesh.local(start, ray);
                    mesh.triangles.crossings(line, (sides, hit), |t| {
                        hit = t;
                        t
                    });
                }
            }
            hit
        })
    }
}
