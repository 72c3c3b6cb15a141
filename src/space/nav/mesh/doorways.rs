//! Door cutting: splits a tile's polygons along each door, so that the door is a gated portal.

use bevy::prelude::*;

use crate::sim::StableId;
use crate::space::nav::access::Gate;
use crate::space::nav::bake::baked_tile::{BakedTile, Face, LocalPortal};
use crate::space::{LinkKind, geometry::solid::Span, geometry::solid::sides};

/// The cost of opening a door, in metres of walking.
const DOOR_COST: f32 = 2.0;
/// Points nearer than this many metres to a cut are on it.
const ON_THE_LINE: f32 = 1e-3;
/// Two doors are collinear if their posts are within this many metres of one line.
const IN_LINE: f32 = 0.06;
/// A cut is this far off its door, so that it does not lie along an edge of a level made on a grid.
const NUDGE: f32 = 0.0037;

/// A line, with distances along it and across it from one point.
#[derive(Clone, Copy, Debug)]
struct Cut {
    middle: Vec2,
    direction: Vec2,
}

impl Cut {
    fn left_of(self, at: Vec2) -> f32 {
        let across = self.direction.perp_dot(at - self.middle);
        let is_on = across.abs() < ON_THE_LINE;
        if is_on { 0.0 } else { across }
    }

    /// Where the cut crosses the segment from `a` to `b`.
    fn between(self, a: Vec2, b: Vec2) -> Option<Vec2> {
        let (from, to) = (self.left_of(a), self.left_of(b));
        (from * to < 0.0).then(|| a.lerp(b, from / (from - to)))
    }

    fn along(self, at: Vec2) -> f32 {
        self.direction.dot(at - self.middle)
    }

    /// A polygon's parts to the left and to the right, and the ends of the line inside it.
    fn split(self, outline: &[Vec2]) -> Option<([Vec<Vec2>; 2], [Vec2; 2])> {
        let reaches = |side: f32| outline.iter().any(|&at| self.left_of(at) * side > 0.0);
        if !reaches(1.0) || !reaches(-1.0) {
            return None;
        }
        let (mut parts, mut ends) = ([Vec::new(), Vec::new()], Vec::new());
        for (a, b) in sides(outline) {
            let crossing = self.between(a, b).map(|at| (at, 0.0));
            for (at, side) in [(a, self.left_of(a))].into_iter().chain(crossing) {
                parts[0].extend((side >= 0.0).then_some(at));
                parts[1].extend((side <= 0.0).then_some(at));
                ends.extend((side == 0.0).then_some(at));
            }
        }
        ends.sort_by(|&a, &b| self.along(a).total_cmp(&self.along(b)));
        Some((parts, [*ends.first()?, *ends.last()?]))
    }
}

/// The segment that one door blocks.
struct Doorway {
    cut: Cut,
    /// How far it reaches to each side of the cut's middle.
    half: f32,
    /// The heights of the floors that it stands on.
    floors: Span,
}

impl Doorway {
    /// Whether the doorway blocks part of `ends`, a segment of its cut line within a face.
    fn blocks(&self, baked: &BakedTile, face: usize, ends: [Vec2; 2]) -> bool {
        let [a, b] = ends.map(|end| self.cut.along(end).clamp(-self.half, self.half));
        let middle = self.cut.middle + self.cut.direction * a.midpoint(b);
        let height = || baked.height(face as u32, middle);
        (a - b).abs() > ON_THE_LINE && height().is_none_or(|height| self.floors.contains(height))
    }
}

/// Cuts doorways into a tile whose borders are at multiples of `side`. Each door comes with the heights of
/// the floors that it stands on. Returns the gates that the portals index into.
pub(crate) fn cut_doorways(
    baked: &mut BakedTile,
    doors: impl Iterator<Item = (StableId, [Vec2; 2], Span)>,
    radius: f32,
    side: f32,
) -> Vec<Gate> {
    let (mut earlier, mut gates) = (Vec::<Doorway>::new(), Vec::new());
    for (id, [a, b], floors) in doors {
        let (direction, middle) = ((b - a).normalize_or(Vec2::X), a.midpoint(b));
        let half = a.distance(b) / 2.0 + radius;
        // The leaves of a double door share one line, or a path could slip between their two lines.
        let shared = earlier.iter().find(|other| {
            let is_in_line = |post| other.cut.left_of(post).abs() < IN_LINE;
            let is_near = other.cut.along(middle).abs() < other.half + half + IN_LINE;
            is_near && is_in_line(a) && is_in_line(b)
        });
        let own = || {
            let nudged = middle + direction.perp() * NUDGE;
            let border = (nudged / side).round() * side;
            let off_border = (nudged - border).abs().min_element();
            let nudges = if off_border < NUDGE / 2.0 { 2.0 } else { 1.0 };
            let middle = middle + direction.perp() * NUDGE * nudges;
            Cut { middle, direction }
        };
        let cut = shared.map_or_else(own, |Doorway { cut, .. }| Cut {
            middle: cut.middle + cut.direction * cut.along(middle),
            ..*cut
        });
        let door = Doorway { cut, half, floors };
        baked.cut_doorway(id, &door, &mut gates);
        earlier.push(door);
    }
    gates
}

impl BakedTile {
    /// Cuts each face that a doorway runs through in two, and puts the door's gate in the portals
    /// along it.
    fn cut_doorway(&mut self, id: StableId, door: &Doorway, gates: &mut Vec<Gate>) {
        let cut = door.cut;
        for index in 0..self.faces.len() {
            let parts = cut.split(&self.faces[index].outline);
            let parts = parts.filter(|&(_, ends)| door.blocks(self, index, ends));
            let Some(([left, right], [first, last])) = parts else {
                continue;
            };
            let Face { detail, areas, .. } = self.faces[index];
            self.faces[index].outline = left;
            self.faces.push(Face {
                outline: right,
                detail,
                areas,
            });
            let (from, to) = (index as u32, self.faces.len() as u32 - 1);
            self.split_portals(cut, from, to);
            let portal = LocalPortal::new(from, to, [last, first]);
            self.portals.extend([portal, portal.reversed()]);
        }
        for index in 0..self.portals.len() {
            let portal = self.portals[index];
            let ends = [portal.left, portal.right];
            if ends.iter().any(|&end| cut.left_of(end) != 0.0)
                || !door.blocks(self, portal.from as usize, ends)
            {
                continue;
            }
            let [left, right] = ends.map(|end| {
                end + cut.direction * (cut.along(end).clamp(-door.half, door.half) - cut.along(end))
            });
            // The parts of the portal on either side of the door stay as they were.
            let (mut before, mut after) = (portal, portal);
            (before.right, after.left) = (left, right);
            let is_wide = |part: &LocalPortal| part.left.distance(part.right) > ON_THE_LINE;
            self.portals
                .extend([before, after].into_iter().filter(is_wide));
            let other_leaf = portal.gate.map(|gate| gates[gate as usize].id);
            let gated = &mut self.portals[index];
            (gated.left, gated.right, gated.gate) = (left, right, Some(gates.len() as u32));
            gates.push(Gate {
                id,
                other_leaf,
                kind: LinkKind::Door,
                link: None,
                cost: DOOR_COST,
            });
        }
    }

    /// Moves the portals on the right of a cut to the new face there, and divides those across it.
    fn split_portals(&mut self, cut: Cut, old: u32, new: u32) {
        let reassign = |portal: &mut LocalPortal| {
            if cut.left_of(portal.left.midpoint(portal.right)) < 0.0 {
                match portal.from == old {
                    true => portal.from = new,
                    false => portal.to = new,
                }
            }
        };
        let mut halves = Vec::new();
        let portals = self.portals.iter_mut();
        for portal in portals.filter(|portal| portal.from == old || portal.to == old) {
            if let Some(left) = cut.between(portal.left, portal.right) {
                halves.push(LocalPortal { left, ..*portal });
                portal.right = left;
            }
            reassign(portal);
        }
        halves.iter_mut().for_each(reassign);
        self.portals.extend(halves);
    }
}
