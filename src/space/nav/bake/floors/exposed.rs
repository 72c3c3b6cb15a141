//! The parts of the floors that can be stood on by someone with no width.

use bevy::math::{
    DVec2, DVec3,
    bounding::{Aabb3d, IntersectsVolume},
};
use bevy::prelude::*;
use smallvec::SmallVec;

use super::{
    Limits,
    faces::{Enclosure, Face, Faces, Plane, bounds_of},
};
use crate::space::{
    geometry::{bvh::Bvh, chunks::touches, solid::Solid},
    nav::bake::clipping::{Polygon, area, clip, overlap, sides},
};

/// Half the thickness that an upright face is given, in metres.
const THIN: f64 = 1e-3;
/// Less than this many square metres is nothing.
const NOTHING: f64 = 1e-8;

/// Convex and anticlockwise.
type Outline = Polygon<DVec2>;

/// A convex part of one floor.
pub(crate) struct Piece {
    pub outline: Outline,
    pub plane: Plane,
    pub bounds: Rect,
    pub volume: Aabb3d,
}

pub(crate) struct Pieces {
    pub all: Vec<Piece>,
    bvh: Bvh,
}

impl Pieces {
    /// Gives `each` the pieces whose bounds touch a box, and their indices.
    #[inline]
    pub fn each_in(&self, bounds: &Aabb3d, mut each: impl FnMut(u32, &Piece)) {
        self.bvh.visit(
            |node| node.intersects(bounds),
            |index| {
                if self.all[index].volume.intersects(bounds) {
                    each(index as u32, &self.all[index]);
                }
            },
        );
    }
}

/// What something covers of a floor, seen from above.
struct Cover {
    outline: Outline,
    bounds: Rect,
    area: f64,
}

fn rect_of(outline: &[DVec2]) -> Rect {
    outline
        .iter()
        .fold(Rect::EMPTY, |all, at| all.union_point(at.as_vec2()))
}

/// A face that faces up runs clockwise in X and Z.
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
        let mut covers = Vec::new();
        faces.each_in(&above, |other, face| {
            if other != index {
                // Of two floors in one plane, the later counts as a little higher.
                let lead = (other as f64 - index as f64) * 1e-9;
                covers.extend(
                    cover(face, (&outline, plane), lead, limits).map(|cover| (other, cover)),
                );
            }
        });
        covers.sort_by(|a, b| b.1.area.total_cmp(&a.1.area).then(a.0.cmp(&b.0)));
        for outline in subtract(
            outline,
            &Vec::from_iter(covers.into_iter().map(|cover| cover.1)),
        ) {
            let corners = outline
                .iter()
                .map(|at| DVec3::new(at.x, plane.height(*at), at.y));
            let piece = Piece {
                volume: bounds_of(corners),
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

/// The part of a floor that a face takes away: all under a higher floor, and all under anything else
/// that is too high to step on, up to the headroom.
fn cover(
    face: &Face,
    (floor, plane): (&Outline, Plane),
    lead: f64,
    limits: Limits,
) -> Option<Cover> {
    let mut outline = match face.floor {
        Some(own) => {
            let outline = Some(from_above(face)).filter(|outline| overlap(outline, floor))?;
            let rise = |at| own.height(at) - plane.height(at);
            clip(clip(outline, |at| rise(at) + lead), |at| {
                limits.headroom - rise(at)
            })
        }
        None => {
            let rise = |at: DVec3| at.y - plane.height(at.xz());
            face.corners.iter().find(|&&at| rise(at) > limits.climb)?;
            let part = clip(face.corners.clone(), |at| rise(at) - limits.climb);
            clip(part, |at| limits.headroom - rise(at))
                .iter()
                .map(|at| at.xz())
                .collect()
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
                if from.distance_squared(b) > from.distance_squared(a) {
                    b
                } else {
                    a
                }
            };
            outline.iter().fold(from, further)
        };
        let start = furthest(first);
        let end = furthest(start);
        if size.abs() <= start.distance(end) * THIN {
            let way = (end - start).normalize_or(DVec2::X) * THIN;
            let (start, end, side) = (start - way, end + way, way.perp());
            outline = Outline::from_slice(&[start - side, end - side, end + side, start + side]);
        }
    }
    let area = Some(area(&outline)).filter(|&area| area > NOTHING)?;
    Some(Cover {
        bounds: rect_of(&outline),
        outline,
        area,
    })
}

/// Convex parts that make up what no cover takes of an outline.
fn subtract(outline: Outline, covers: &[Cover]) -> Vec<Outline> {
    let (mut parts, mut open) = (Vec::new(), vec![(outline, Vec::from_iter(covers))]);
    while let Some((mut rest, covers)) = open.pop() {
        if rest.len() < 3 || area(&rest) < NOTHING {
            continue;
        }
        let Some(first) = covers
            .iter()
            .position(|cover| overlap(&cover.outline, &rest))
        else {
            parts.push(rest);
            continue;
        };
        // Each side of the cover cuts off a part that is outside it. What is left is inside.
        for (a, b) in sides(&covers[first].outline).filter(|(a, b)| a.distance_squared(*b) > 1e-12)
        {
            let outside = clip(rest.clone(), |at| (at - a).perp_dot(b - a));
            if outside.len() >= 3 {
                let bounds = rect_of(&outside);
                let near = covers[first + 1..]
                    .iter()
                    .filter(|cover| touches(cover.bounds, bounds));
                open.push((outside, near.copied().collect()));
                rest = clip(rest, |at| (b - a).perp_dot(at - a));
            }
        }
    }
    parts
}

/// Whether a piece is inside something. Every side has been cut out of it, so one point speaks for all.
fn is_buried(piece: &Piece, faces: &Faces, obstacles: &[&Solid], limits: Limits) -> bool {
    // Uneven weights keep the point off the diagonals of boxes.
    let weighted = (7..)
        .map(|index| f64::from(index).sqrt())
        .zip(&piece.outline);
    let (sum, weight) = weighted.fold((DVec2::ZERO, 0.0), |all, (weight, &at)| {
        (all.0 + at * weight, all.1 + weight)
    });
    let (at, height) = (sum / weight, piece.plane.height(sum / weight));
    let is_in = |solid: &&Solid| {
        solid.bounds.contains(at.as_vec2())
            && solid
                .span
                .floors(limits.headroom as f32)
                .contains(height as f32)
            && solid.contains(at.as_vec2())
    };
    if obstacles.iter().any(is_in) {
        return true;
    }
    // A line straight up leaves a shell once more than it enters, if it began inside.
    let start = DVec3::new(at.x, height + limits.climb + 1e-3, at.y);
    let mut windings: SmallVec<[(Enclosure, i32); 8]> = SmallVec::new();
    faces.each_in(&bounds_of([start, start.with_y(2e5)]), |_, face| {
        let Some(shell) = face
            .enclosure
            .filter(|shell| f64::from(shell.bottom) <= start.y)
        else {
            return;
        };
        let up = face.normal.y.signum();
        let is_over =
            sides(&face.corners).all(|(a, b)| (at - a.xz()).perp_dot((b - a).xz()) * up >= 0.0);
        if face.normal.y.abs() > 1e-9
            && is_over
            && Plane::through(face.corners[0], face.normal).height(at) > start.y
        {
            match windings.iter_mut().find(|known| known.0.name == shell.name) {
                Some(known) => known.1 += up as i32,
                None => windings.push((shell, up as i32)),
            }
        }
    });
    // The innermost counts: a room may be hollowed out of a block, and a block may stand in a room.
    windings.retain(|(_, winding)| *winding != 0);
    let is_hollowed = |solid: &Enclosure| {
        let is_within =
            |room: &Enclosure| room.name.0 == solid.name.0 && room.bottom > solid.bottom;
        windings
            .iter()
            .any(|(room, _)| room.is_hollow && is_within(room))
    };
    windings
        .iter()
        .any(|(shell, _)| !shell.is_hollow && !is_hollowed(shell))
}
