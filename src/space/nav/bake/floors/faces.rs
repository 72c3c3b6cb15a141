//! Input gathering: the triangles and obstacles around a tile, merged into convex faces.

use bevy::math::{
    DAffine3, DMat3, DVec2, DVec3,
    bounding::{Aabb3d, BoundingVolume, IntersectsVolume},
};
use bevy::prelude::*;

use super::Limits;
use crate::space::{
    geometry::{
        bvh::{Bvh, box_around},
        placed_mesh::{PlacedMesh, transformed},
        shells::{Shell, Shells},
        solid::{Solid, Span},
    },
    nav::bake::{
        BakeInput,
        clipping::{Polygon, sides, within},
    },
};

/// A plane, as a height over each point of the ground.
#[derive(Clone, Copy)]
pub(crate) struct Plane {
    pub slope: DVec2,
    at_origin: f64,
}

impl Plane {
    pub fn through(point: DVec3, normal: DVec3) -> Self {
        let slope = -normal.xz() / normal.y;
        let at_origin = point.y - slope.dot(point.xz());
        Self { slope, at_origin }
    }

    #[inline]
    pub fn height(&self, at: DVec2) -> f64 {
        self.at_origin + self.slope.dot(at)
    }
}

/// The closed surface that a face is part of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct ClosedShell {
    pub mesh: usize,
    /// Its number within the mesh.
    pub part: u32,
    pub bottom: f32,
    pub is_hollow: bool,
}

pub(crate) struct Face {
    pub corners: Polygon<DVec3>,
    pub normal: DVec3,
    /// Its plane, if it is level enough to walk on.
    pub floor: Option<Plane>,
    pub enclosure: Option<ClosedShell>,
}

pub(crate) struct Faces {
    pub all: Vec<Face>,
    boxes: Vec<Aabb3d>,
    bvh: Bvh,
}

/// The box around some corners, with room for rounding.
pub(crate) fn bounds_of(corners: impl IntoIterator<Item = DVec3>) -> Aabb3d {
    let bounds = box_around(corners.into_iter().map(|at| at.as_vec3()));
    bounds.grow(bounds.min.abs().max(bounds.max.abs()) * 2e-7 + 1e-4)
}

impl Faces {
    /// Gives `each` the faces whose bounds touch a box, and their indices.
    #[inline]
    pub fn each_in(&self, bounds: &Aabb3d, mut each: impl FnMut(usize, &Face)) {
        let visit = |index: usize| {
            if self.boxes[index].intersects(bounds) {
                each(index, &self.all[index]);
            }
        };
        self.bvh.visit(|node| node.intersects(bounds), visit);
    }
}

pub(crate) fn gather(bake: &BakeInput, limits: Limits) -> Faces {
    let (window, mut all) = (bake.window(), Vec::new());
    for (number, mesh) in bake.meshes.iter().enumerate() {
        all.extend(of_mesh(number, mesh, window, limits));
    }
    for solid in &bake.obstacles {
        all.extend(of_obstacle(solid, limits));
    }
    all.retain_mut(|face| {
        face.corners = within(std::mem::take(&mut face.corners), window, |at| at.xz());
        face.corners.len() >= 3
    });
    let bounds = |face: &Face| bounds_of(face.corners.iter().copied());
    let boxes = Vec::from_iter(all.iter().map(bounds));
    let bvh = Bvh::new(&boxes);
    Faces { all, boxes, bvh }
}

fn of_mesh(number: usize, mesh: &PlacedMesh, window: Rect, limits: Limits) -> Vec<Face> {
    let triangles = &mesh.triangles;
    let column = Aabb3d {
        min: Vec3A::new(window.min.x, f32::MIN, window.min.y),
        max: Vec3A::new(window.max.x, f32::MAX, window.max.y),
    };
    let (mut near, spread) = (Vec::new(), mesh.transform.matrix3.abs());
    let is_near = |bounds: &Aabb3d| {
        let middle = mesh.transform.transform_point3a(bounds.center());
        Aabb3d::new(middle, spread * bounds.half_size() + 0.05).intersects(&column)
    };
    triangles.bvh.visit(is_near, |index| near.push(index));
    near.sort_unstable();

    let shells = triangles.shells.get_or_init(|| Shells::of(&triangles.all));
    let matrix = DMat3::from_cols_array(&mesh.transform.matrix3.to_cols_array().map(f64::from));
    let transform = DAffine3::from_mat3_translation(matrix, mesh.transform.translation.as_dvec3());
    let (mut faces, mut last_shell) = (Vec::<Face>::new(), None);
    for index in near {
        let vertices = triangles.all[index].vertices;
        let mut corners = vertices.map(|at| transform.transform_point3(at.as_dvec3()));
        let shell = shells.around(index);
        let part = shell.map(|(part, _)| part);
        if last_shell.is_none_or(|(last, _)| last != part) {
            let found = shell.and_then(|(part, shell)| enclosure(number, part, &shell, mesh));
            // A two-sided mesh has no inside face, so ignore its hollow shells and keep only solid ones.
            let found = found.filter(|shell| !(triangles.is_two_sided && shell.is_hollow));
            last_shell = Some((part, found));
        }
        let enclosure = last_shell.and_then(|(_, enclosure)| enclosure);
        let [a, b, c] = corners;
        let Some(mut normal) = (b - a).cross(c - a).try_normalize() else {
            continue;
        };
        let is_backward = match enclosure {
            None if triangles.is_two_sided => normal.y < 0.0,
            _ => matrix.determinant() < 0.0,
        };
        if is_backward {
            (corners, normal) = ([c, b, a], -normal);
        }
        let is_merged =
            |last: &mut Face| last.enclosure == enclosure && last.try_merge(corners, normal);
        if !faces.last_mut().is_some_and(is_merged) {
            faces.push(Face {
                corners: Polygon::from_slice(&corners),
                floor: (normal.y >= limits.slope_cos).then(|| Plane::through(a, normal)),
                normal,
                enclosure,
            });
        }
    }
    faces
}

/// A shell encloses something if it is closed, or is open only underneath.
fn enclosure(number: usize, part: u32, shell: &Shell, mesh: &PlacedMesh) -> Option<ClosedShell> {
    let is_underneath =
        |side: Vec3| mesh.transform.transform_vector3(side).normalize_or_zero().y < -0.99;
    shell
        .opening
        .is_none_or(is_underneath)
        .then(|| ClosedShell {
            mesh: number,
            part,
            bottom: transformed(&shell.bounds, &mesh.transform).min.y,
            is_hollow: shell.is_hollow,
        })
}

impl Face {
    /// Merges a coplanar triangle that shares a side with this face, if the result stays convex.
    fn try_merge(&mut self, triangle: [DVec3; 3], normal: DVec3) -> bool {
        let (corners, count) = (&self.corners, self.corners.len());
        let joint = sides(corners).enumerate().find_map(|(index, (a, b))| {
            let first =
                (0..3).find(|&first| triangle[first] == b && triangle[(first + 1) % 3] == a)?;
            Some((index, a, b, triangle[(first + 2) % 3]))
        });
        let Some((index, a, b, tip)) = joint.filter(|_| self.normal.dot(normal) > 0.999) else {
            return false;
        };
        let before = corners[(index + count - 1) % count];
        let after = corners[(index + 2) % count];
        let is_convex = |[p, q, r]: [DVec3; 3]| (q - p).cross(r - q).dot(normal) >= 0.0;
        let fits = self.normal.dot(tip - a).abs() < 1e-5
            && is_convex([before, a, tip])
            && is_convex([tip, b, after]);
        if fits {
            self.corners.insert(index + 1, tip);
        }
        fits
    }
}

/// An obstacle cannot be stepped on or over, so its sides are made a step higher than it is.
fn of_obstacle(solid: &Solid, limits: Limits) -> impl Iterator<Item = Face> {
    let [bottom, top] = [solid.span.bottom, solid.span.top - Span::UNDERFOOT]
        .map(|height| f64::from(height).clamp(-2e5, 2e5));
    sides(&solid.outline).map(move |(a, b)| {
        let corner = |(at, height): (Vec2, f64)| DVec3::new(at.x.into(), height, at.y.into());
        let top = top + limits.climb;
        let corners = [(a, bottom), (b, bottom), (b, top), (a, top)];
        Face {
            corners: corners.map(corner).into_iter().collect(),
            normal: DVec3::X,
            floor: None,
            enclosure: None,
        }
    })
}
