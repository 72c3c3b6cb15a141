//! Finds the closed connected components of a mesh, so that the inside of a block is not taken for a room.

use bevy::math::bounding::{Aabb3d, BoundingVolume};
use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::{bvh::box_around, disjoint_sets::DisjointSets};

/// A connected set of triangles that is closed, or closed but for one flat side.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Shell {
    pub bounds: Aabb3d,
    /// Its triangles face inward, as a room's do.
    pub is_hollow: bool,
    /// The outward direction of the missing side, if the shell is open.
    pub opening: Option<Vec3>,
}

#[derive(Debug)]
pub(crate) struct Shells {
    /// The index of each triangle's connected component.
    parts: Vec<u32>,
    shells: Vec<Option<Shell>>,
}

impl Shells {
    pub fn of(triangles: &[Triangle3d]) -> Self {
        let mut numbers = HashMap::with_capacity(triangles.len());
        let mut points = Vec::new();
        let mut number = |at: Vec3| {
            // Adding zero turns -0 into 0.
            let bits = (at + 0.0).to_array().map(f32::to_bits);
            *numbers.entry(bits).or_insert_with(|| {
                points.push(at);
                points.len() as u32 - 1
            })
        };
        let corners = Vec::from_iter(triangles.iter().map(|face| face.vertices.map(&mut number)));
        let mut sets = DisjointSets::new(points.len());
        let mut edges = Vec::with_capacity(corners.len() * 3);
        for &[a, b, c] in &corners {
            for (from, to) in [(a, b), (b, c), (c, a)] {
                sets.join(from, to);
                edges.push(((from.min(to), from.max(to)), from.cmp(&to) as i8));
            }
        }

        let (mut part_of, mut all) = (Vec::new(), Vec::<MeshPart>::new());
        for (index, &at) in (0..).zip(&points) {
            let root = sets.root(index);
            if root == index {
                all.push(MeshPart {
                    bounds: box_around([at]),
                    rim: None,
                    volume: 0.0,
                });
            }
            let known = part_of.get(root as usize).copied();
            part_of.push(known.unwrap_or(all.len() as u32 - 1));
            let part = &mut all[part_of[index as usize] as usize];
            part.bounds = part.bounds.merge(&box_around([at]));
        }
        // In a closed surface each edge occurs equally often in both directions. Any other edge is on the rim.
        edges.sort_unstable();
        for same in edges.chunk_by(|(a, _), (b, _)| a == b) {
            if same.iter().map(|&(_, sign)| i32::from(sign)).sum::<i32>() != 0 {
                let ((a, b), _) = same[0];
                let ends = box_around([a, b].map(|end| points[end as usize]));
                let rim = &mut all[part_of[a as usize] as usize].rim;
                *rim = Some(rim.map_or(ends, |rim| rim.merge(&ends)));
            }
        }
        let parts = Vec::from_iter(corners.iter().map(|&[a, ..]| part_of[a as usize]));
        for (triangle, &part) in triangles.iter().zip(&parts) {
            let part = &mut all[part as usize];
            // Measure the signed volume from a point in the opening's plane, so the missing side contributes zero.
            let origin = Vec3::from(part.rim.unwrap_or(part.bounds).min).as_dvec3();
            let [a, b, c] = triangle.vertices.map(|at| at.as_dvec3() - origin);
            part.volume += a.dot(b.cross(c));
        }
        Self {
            parts,
            shells: all.iter().map(MeshPart::shell).collect(),
        }
    }

    /// The shell that a triangle is part of, with the index of its connected component.
    pub fn around(&self, triangle: usize) -> Option<(u32, Shell)> {
        let part = self.parts[triangle];
        Some((part, self.shells[part as usize]?))
    }
}

/// One connected component.
struct MeshPart {
    bounds: Aabb3d,
    /// The box around the edges that have a triangle on one side only.
    rim: Option<Aabb3d>,
    volume: f64,
}

impl MeshPart {
    fn shell(&self) -> Option<Shell> {
        let (bounds, size) = (self.bounds, self.bounds.max - self.bounds.min);
        let side_of = |rim: Aabb3d| {
            (0..3).find_map(|axis| {
                let slack = size[axis] * 1e-3;
                if rim.max[axis] < bounds.min[axis] + slack {
                    Some(-Vec3::AXES[axis])
                } else {
                    (rim.min[axis] > bounds.max[axis] - slack).then_some(Vec3::AXES[axis])
                }
            })
        };
        let opening = match self.rim {
            Some(rim) => Some(side_of(rim)?),
            None => None,
        };
        (self.volume.abs() > 1e-9).then_some(Shell {
            bounds,
            is_hollow: self.volume < 0.0,
            opening,
        })
    }
}
