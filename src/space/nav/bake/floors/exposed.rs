//! Headroom filtering: the pieces of floor on which an agent of zero radius can stand.

use bevy::math::{
    DVec2, DVec3,
    bounding::{Aabb3d, IntersectsVolume},
};
use bevy::prelude::*;
use smallvec::SmallVec;

use super::{
    Limits,
    faces::{ClosedShell, Face, Faces, Plane, bounds_of},
};
use crate::space::{
    geometry::{bvh::Bvh, chunks::touches, solid::Solid},
    nav::bake::clipping::{Polygon, area, clip, overlap, sides, within},
};

/// Half the thickness that an upright face is given, in metres.
const WALL_HALF_WIDTH: f64 = 1e-3;
/// Smaller polygons are dropped, in square metres.
const MIN_AREA: f64 = 1e-8;

/// Convex and anticlockwise.
type Outline = Polygon<DVec2>;

/// A convex part of one floor.
pub(crate) struct Piece {
    pub outline: Outline,
    pub plane: Plane,
    pub bounds: Rect,
    pub volume: Aabb3d,
}

impl Piece {
    pub fn clipped_to(&self, bounds: Rect) -> Outline {
        within(self.outline.clone(), bounds, |at| at)
    }
}

pub(crate) struct Pieces {
    pub all: Vec<Piece>,
    bvh: Bvh,
}

impl Pieces {
    pub fn get(&self, index: u32) -> &Piece {
        &self.all[index as usize]
    }

    /// Gives `each` the pieces whose bounds touch a box, and their indices.
    #[inline]
    pub fn each_in(&self, bounds: &Aabb3d, mut each: impl FnMut(u32, &Piece)) {
        let visit = |index: usize| {
            if self.all[index].volume.intersects(bounds) {
                each(index as u32, &self.all[index]);
            }
        };
        self.bvh.visit(|node| node.intersects(bounds), visit);
    }
}

/// The part of a floor that a face covers, seen from above.
struct Overhang {
    outline: Outline,
    bounds: Rect,
    area: f64,
}

fn rect_of(outline: &[DVec2]) -> Rect {
    let corners = outline.iter().map(|at| at.as_vec2());
    corners.fold(Rect::EMPTY, |rect, at| rect.union_point(at))
}

/// A floor's anticlockwise outline. The corners are reversed, as an upward face runs clockwise in X and Z.
fn from_above(floor: &Face) -> Outline {
    floor.corners.iter().rev().map(|at| at.xz()).collect()
}

pub(crate) fn pieces(faces: &Faces, obstacles: &[&Solid], limits: Limits) -> Pieces {
    let mut all = Vec::new();
    for (index, face) in faces.all.iter().enumerate() {
        let Some(plane) = face.floor else {
            continue;
        };
        let outline = from_above(face);
        let mut above = bounds_of(face.corners.iter().copied());
        above.max.y += limits.headroom as f32;
        let mut overhangs = Vec::new();
        faces.each_in(&above, |other, face| {
            if other != index {
                // Break ties between coplanar floors: the later one counts as slightly higher.
                let bias = (other as f64 - index as f64) * 1e-9;
                let found = overhang(face, &outline, plane, bias, limits);
                overhangs.extend(found.map(|overhang| (other, overhang)));
            }
        });
        overhangs.sort_by(|(i, a), (j, b)| b.area.total_cmp(&a.area).then(i.cmp(j)));
        for outline in subtract(
            outline,
            overhangs.iter().map(|(_, overhang)| overhang).collect(),
        ) {
            let raise = |at: &DVec2| DVec3::new(at.x, plane.height(*at), at.y);
            let piece = Piece {
                volume: bounds_of(outline.iter().map(raise)),
                bounds: rect_of(&outline),
                outline,
                plane,
            };
            if !is_buried(&piece, faces, obstacles, limits) {
                all.push(piece);
            }
        }
    }
    let bvh = Bvh::new(&Vec::from_iter(all.iter().map(|piece| piece.volume)));
    Pieces { all, bvh }
}

/// The part of a floor that `face` makes unwalkable by being within the headroom above it. A face that is
/// not itself a floor counts only where it is too high to step on.
fn overhang(
    face: &Face,
    floor: &Outline,
    plane: Plane,
    bias: f64,
    limits: Limits,
) -> Option<Overhang> {
    let mut outline = match face.floor {
        Some(own) => {
            let outline = Some(from_above(face)).filter(|outline| overlap(outline, floor))?;
            let rise = |at| own.height(at) - plane.height(at);
            let part = clip(outline, |at| rise(at) + bias);
            clip(part, |at| limits.headroom - rise(at))
        }
        None => {
            let rise = |at: DVec3| at.y - plane.height(at.xz());
            face.corners.iter().find(|&&at| rise(at) > limits.climb)?;
            let part = clip(face.corners.clone(), |at| rise(at) - limits.climb);
            let part = clip(part, |at| limits.headroom - rise(at));
            part.iter().map(|at| at.xz()).collect()
        }
    };
    let first = *outline.first().filter(|_| outline.len() >= 3)?;
    let size = area(&outline);
    if size < 0.0 {
        outline.reverse();
    }
    if face.floor.is_none() {
        let furthest = |from: DVec2| {
            let further = |a: DVec2, &b: &DVec2| {
                let is_further = from.distance_squared(b) > from.distance_squared(a);
                if is_further { b } else { a }
            };
            outline.iter().fold(from, further)
        };
        let start = furthest(first);
        let end = furthest(start);
        if size.abs() <= start.distance(end) * WALL_HALF_WIDTH {
            let direction = (end - start).normalize_or(DVec2::X) * WALL_HALF_WIDTH;
            let (start, end, side) = (start - direction, end + direction, direction.perp());
            outline = Outline::from_slice(&[start - side, end - side, end + side, start + side]);
        }
    }
    let area = Some(area(&outline)).filter(|&area| area > MIN_AREA)?;
    Some(Overhang {
        bounds: rect_of(&outline),
        outline,
        area,
    })
}

/// What is left of an outline outside all the overhangs, as convex parts.
fn subtract(outline: Outline, overhangs: Vec<&Overhang>) -> Vec<Outline> {
    let (mut parts, mut open) = (Vec::new(), vec![(outline, overhangs)]);
    while let Some((mut rest, overhangs)) = open.pop() {
        if rest.len() < 3 || area(&rest) < MIN_AREA {
            continue;
        }
        let overlaps = |overhang: &&Overhang| overlap(&overhang.outline, &rest);
        let Some(first) = overhangs.iter().position(overlaps) else {
            parts.push(rest);
            continue;
        };
        // Each side of the overhang cuts off a part that is outside it. What is left is inside.
        let cuts = sides(&overhangs[first].outline);
        for (a, b) in cuts.filter(|(a, b)| a.distance_squared(*b) > 1e-12) {
            let outside = clip(rest.clone(), |at| (at - a).perp_dot(b - a));
            if outside.len() >= 3 {
                let bounds = rect_of(&outside);
                let later = overhangs[first + 1..].iter().copied();
                let near = later.filter(|overhang| touches(overhang.bounds, bounds));
                open.push((outside, near.collect()));
                rest = clip(rest, |at| (b - a).perp_dot(at - a));
            }
        }
    }
    parts
}

/// Whether a piece is inside a solid. No face crosses a piece, so testing one point is enough.
fn is_buried(piece: &Piece, faces: &Faces, obstacles: &[&Solid], limits: Limits) -> bool {
    // Uneven weights keep the point off the diagonals of boxes.
    let (mut sum, mut weight) = (DVec2::ZERO, 0.0);
    for (index, &at) in (7..).zip(&piece.outline) {
        let share = f64::from(index).sqrt();
        (sum, weight) = (sum + at * share, weight + share);
    }
    let (at, height) = (sum / weight, piece.plane.height(sum / weight));
    let is_in = |solid: &&Solid| {
        let floors = solid.span.floors(limits.headroom as f32);
        solid.bounds.contains(at.as_vec2())
            && floors.contains(height as f32)
            && solid.contains(at.as_vec2())
    };
    if obstacles.iter().any(is_in) {
        return true;
    }
    // Winding number: a ray straight up from inside a shell leaves it once more than it enters.
    let start = DVec3::new(at.x, height + limits.climb + 1e-3, at.y);
    let mut windings: SmallVec<[(ClosedShell, i32); 8]> = SmallVec::new();
    faces.each_in(&bounds_of([start, start.with_y(2e5)]), |_, face| {
        let starts_below = |shell: &ClosedShell| f64::from(shell.bottom) <= start.y;
        let Some(shell) = face.enclosure.filter(starts_below) else {
            return;
        };
        let up = face.normal.y.signum();
        let is_over =
            sides(&face.corners).all(|(a, b)| (at - a.xz()).perp_dot((b - a).xz()) * up >= 0.0);
        if face.normal.y.abs() > 1e-9
            && is_over
            && Plane::through(face.corners[0], face.normal).height(at) > start.y
        {
            let key = (shell.mesh, shell.part);
            let is_same = |(seen, _): &&mut (ClosedShell, i32)| (seen.mesh, seen.part) == key;
            match windings.iter_mut().find(is_same) {
                Some((_, winding)) => *winding += up as i32,
                None => windings.push((shell, up as i32)),
            }
        }
    });
    // The innermost shell decides: a room may be hollowed out of a block, and a block may stand in a room.
    windings.retain(|(_, winding)| *winding != 0);
    let shells = || windings.iter().map(|(shell, _)| shell);
    let is_hollowed = |solid: &ClosedShell| {
        shells().any(|room| room.is_hollow && room.mesh == solid.mesh && room.bottom > solid.bottom)
    };
    shells().any(|shell| !shell.is_hollow && !is_hollowed(shell))
}
