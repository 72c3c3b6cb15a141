//! A mesh as a bake leaves it, and cutting doorways into it.

use std::sync::Arc;

use bevy::prelude::*;

use super::{access::Gate, graph::Portal, surface::Relief};
use crate::sim::StableId;
use crate::space::{
    LinkKind,
    solid::{Span, sides},
};

/// What opening a door counts for, in metres of walking.
const DOOR_COST: f32 = 2.0;
/// Points nearer than this many metres to a cut are on it.
const ON_THE_LINE: f32 = 1e-4;
/// A cut is this far off its door, so that it does not lie along an edge of a level made on a grid.
const NUDGE: f32 = 0.0037;

#[derive(Clone, Debug)]
pub(super) struct Face {
    /// Convex and anticlockwise.
    pub outline: Vec<Vec2>,
    /// Flat ground has none.
    pub relief: Option<Arc<Relief>>,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Draft {
    pub faces: Vec<Face>,
    pub portals: Vec<Portal>,
    pub gates: Vec<Gate>,
}

/// A line, with distances along it and across it from one point.
#[derive(Clone, Copy)]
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

    /// A polygon's parts to the left and to the right, and the stretch of the line inside it.
    fn split(self, outline: &[Vec2]) -> Option<([Vec<Vec2>; 2], f32, f32)> {
        let reaches = |side: f32| outline.iter().any(|&at| self.left_of(at) * side > 0.0);
        if !reaches(1.0) || !reaches(-1.0) {
            return None;
        }
        let (mut parts, mut first, mut last) = ([Vec::new(), Vec::new()], f32::MAX, f32::MIN);
        for (a, b) in sides(outline) {
            for (at, side) in [(a, self.left_of(a))]
                .into_iter()
                .chain(self.between(a, b).map(|at| (at, 0.0)))
            {
                parts[0].extend((side >= 0.0).then_some(at));
                parts[1].extend((side <= 0.0).then_some(at));
                if side == 0.0 {
                    let along = self.way.dot(at - self.middle);
                    (first, last) = (first.min(along), last.max(along));
                }
            }
        }
        Some((parts, first, last))
    }
}

impl Draft {
    /// Cuts each face that a doorway runs through in two, with the door's gate between the halves.
    pub fn cut_doorway(&mut self, id: StableId, [a, b]: [Vec2; 2], span: Span, radius: f32) {
        let way = (b - a).normalize_or(Vec2::X);
        let cut = Cut {
            middle: a.midpoint(b) + way.perp() * NUDGE,
            way,
        };
        let (half, gate) = (a.distance(b) / 2.0 + radius, Some(self.gates.len() as u32));
        self.gates.push(Gate {
            id,
            kind: LinkKind::Door,
            exit: None,
            cost: DOOR_COST,
        });
        let on_line = |along: f32| cut.middle + way * along;
        for index in 0..self.faces.len() {
            let face = &mut self.faces[index];
            let Some(([left, right], first, last)) = cut.split(&face.outline) else {
                continue;
            };
            let (from, to) = (first.max(-half), last.min(half));
            let height = face
                .relief
                .as_ref()
                .map(|it| it.height(on_line(from.midpoint(to))));
            if from >= to || height.is_some_and(|height| !span.contains(height + 1.0)) {
                continue;
            }
            let relief = face.relief.clone();
            face.outline = left;
            self.faces.push(Face {
                outline: right,
                relief,
            });
            let (left, right) = (index as u32, self.faces.len() as u32 - 1);
            self.share_portals(cut, left, right);
            for (low, high, gate) in [(first, from, None), (from, to, gate), (to, last, None)] {
                if high - low > ON_THE_LINE {
                    let portal = Portal {
                        from: left,
                        to: right,
                        left: on_line(high),
                        right: on_line(low),
                        gate,
                    };
                    self.portals.extend([portal, portal.reversed()]);
                }
            }
        }
    }

    /// Hands the portals on the right of a cut to the new face there, and divides those across it.
    fn share_portals(&mut self, cut: Cut, old: u32, new: u32) {
        let hand_over = |portal: &mut Portal| {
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
            .filter(|it| it.from == old || it.to == old)
        {
            if let Some(at) = cut.between(portal.left, portal.right) {
                halves.push(Portal {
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
