//! Cutting doorways into a tile's polygons.

use bevy::prelude::*;

use crate::sim::StableId;
use crate::space::{
    LinkKind,
    geometry::solid::{Span, sides},
    nav::{
        access::Gate,
        bake::draft::{Draft, Face, LocalPortal},
    },
};

/// What opening a door counts for, in metres of walking.
const DOOR_COST: f32 = 2.0;
/// Points nearer than this many metres to a cut are on it.
const ON_THE_LINE: f32 = 1e-3;
/// Doors whose posts are within this many metres of one line are in line.
const IN_LINE: f32 = 0.06;
/// A cut is this far off its door, so that it does not lie along an edge of a level made on a grid.
const NUDGE: f32 = 0.0037;

/// A line, with distances along it and across it from one point.
#[derive(Clone, Copy, Debug)]
struct Cut {
    middle: Vec2,
    way: Vec2,
}

impl Cut {
    fn left_of(self, at: Vec2) -> f32 {
        let across = self.way.perp_dot(at - self.middle);
        if across.abs() < ON_THE_LINE {
            0.0
        } else {
            across
        }
    }

    /// Where it passes between two points.
    fn between(self, a: Vec2, b: Vec2) -> Option<Vec2> {
        let (from, to) = (self.left_of(a), self.left_of(b));
        (from * to < 0.0).then(|| a.lerp(b, from / (from - to)))
    }

    fn along(self, at: Vec2) -> f32 {
        self.way.dot(at - self.middle)
    }

    /// A polygon's parts to the left and to the right, and the ends of the line inside it.
    fn split(self, outline: &[Vec2]) -> Option<([Vec<Vec2>; 2], [Vec2; 2])> {
        let reaches = |side: f32| outline.iter().any(|&at| self.left_of(at) * side > 0.0);
        if !reaches(1.0) || !reaches(-1.0) {
            return None;
        }
        let (mut parts, mut ends) = ([Vec::new(), Vec::new()], Vec::new());
        for (a, b) in sides(outline) {
            for (at, side) in [(a, self.left_of(a))]
                .into_iter()
                .chain(self.between(a, b).map(|at| (at, 0.0)))
            {
                parts[0].extend((side >= 0.0).then_some(at));
                parts[1].extend((side <= 0.0).then_some(at));
                ends.extend((side == 0.0).then_some(at));
            }
        }
        ends.sort_by(|&a, &b| self.along(a).total_cmp(&self.along(b)));
        Some((parts, [*ends.first()?, *ends.last()?]))
    }
}

/// Where one door bars the way.
struct Doorway {
    cut: Cut,
    /// How far it reaches to each side of the cut's middle.
    half: f32,
    /// The heights of the floors that it stands on.
    floors: Span,
}

impl Doorway {
    /// Whether it bars part of a stretch of its line, in a face.
    fn bars(&self, draft: &Draft, face: usize, ends: [Vec2; 2]) -> bool {
        let [a, b] = ends.map(|end| self.cut.along(end).clamp(-self.half, self.half));
        let middle = self.cut.middle + self.cut.way * a.midpoint(b);
        (a - b).abs() > ON_THE_LINE
            && draft
                .height(face as u32, middle)
                .is_none_or(|height| self.floors.contains(height))
    }
}

/// Cuts doorways into a tile whose borders are at multiples of `side`. Each has the heights of the
/// floors that it stands on. The result is the gates that the portals name.
pub(crate) fn cut_doorways(
    draft: &mut Draft,
    doors: impl Iterator<Item = (StableId, [Vec2; 2], Span)>,
    (radius, side): (f32, f32),
) -> Vec<Gate> {
    let (mut earlier, mut gates) = (Vec::<Doorway>::new(), Vec::new());
    for (id, [a, b], floors) in doors {
        let (way, middle) = ((b - a).normalize_or(Vec2::X), a.midpoint(b));
        let half = a.distance(b) / 2.0 + radius;
        // The leaves of a double door share one line, or there would be a way between theirs.
        let shared = earlier.iter().find(|other| {
            other.cut.along(middle).abs() < other.half + half + IN_LINE
                && [a, b]
                    .iter()
                    .all(|&post| other.cut.left_of(post).abs() < IN_LINE)
        });
        let own = || {
            let nudged = middle + way.perp() * NUDGE;
            let off_border = (nudged - (nudged / side).round() * side)
                .abs()
                .min_element();
            let nudges = if off_border < NUDGE / 2.0 { 2.0 } else { 1.0 };
            Cut {
                middle: middle + way.perp() * NUDGE * nudges,
                way,
            }
        };
        let cut = shared.map_or_else(own, |Doorway { cut, .. }| Cut {
            middle: cut.middle + cut.way * cut.along(middle),
            ..*cut
        });
        let door = Doorway { cut, half, floors };
        draft.cut_doorway(id, &door, &mut gates);
        earlier.push(door);
    }
    gates
}

impl Draft {
    /// Cuts each face that a doorway runs through in two, and puts the door's gate in the portals
    /// along it.
    fn cut_doorway(&mut self, id: StableId, door: &Doorway, gates: &mut Vec<Gate>) {
        let cut = door.cut;
        for index in 0..self.faces.len() {
            let Some(([left, right], [first, last])) = cut
                .split(&self.faces[index].outline)
                .filter(|parts| door.bars(self, index, parts.1))
            else {
                continue;
            };
            let Face { relief, areas, .. } = self.faces[index];
            self.faces[index].outline = left;
            self.faces.push(Face {
                outline: right,
                relief,
                areas,
            });
            let (from, to) = (index as u32, self.faces.len() as u32 - 1);
            self.share_portals(cut, from, to);
            let portal = LocalPortal {
                from,
                to,
                left: last,
                right: first,
                gate: None,
            };
            self.portals.extend([portal, portal.reversed()]);
        }
        for index in 0..self.portals.len() {
            let portal = self.portals[index];
            let ends = [portal.left, portal.right];
            if ends.iter().any(|&end| cut.left_of(end) != 0.0)
                || !door.bars(self, portal.from as usize, ends)
            {
                continue;
            }
            let [left, right] = ends.map(|end| {
                end + cut.way * (cut.along(end).clamp(-door.half, door.half) - cut.along(end))
            });
            let rest = [
                LocalPortal {
                    right: left,
                    ..portal
                },
                LocalPortal {
                    left: right,
                    ..portal
                },
            ];
            self.portals.extend(
                rest.into_iter()
                    .filter(|part| part.left.distance(part.right) > ON_THE_LINE),
            );
            let beside = portal.gate.map(|gate| gates[gate as usize].id);
            self.portals[index] = LocalPortal {
                left,
                right,
                gate: Some(gates.len() as u32),
                ..portal
            };
            gates.push(Gate {
                id,
                beside,
                kind: LinkKind::Door,
                link: None,
                cost: DOOR_COST,
            });
        }
    }

    /// Hands the portals on the right of a cut to the new face there, and divides those across it.
    fn share_portals(&mut self, cut: Cut, old: u32, new: u32) {
        let hand_over = |portal: &mut LocalPortal| {
            if cut.left_of(portal.left.midpoint(portal.right)) < 0.0 {
                *(if portal.from == old {
                    &mut portal.from
                } else {
                    &mut portal.to
                }) = new;
            }
        };
        let mut halves = Vec::new();
        for portal in self
            .portals
            .iter_mut()
            .filter(|portal| portal.from == old || portal.to == old)
        {
            if let Some(at) = cut.between(portal.left, portal.right) {
                halves.push(LocalPortal {
                    left: at,
                    ..*portal
                });
                portal.right = at;
            }
            hand_over(portal);
        }
        halves.iter_mut().for_each(hand_over);
        self.portals.extend(halves);
    }
}
