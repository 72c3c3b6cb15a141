//! Where each piece of floor leads on to another, and where it ends at a wall or a ledge.

use std::ops::Range;

use bevy::math::{DVec2, DVec3, bounding::Aabb3d};
use bevy::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::{
    CRACK, Limits,
    exposed::{Piece, Pieces},
    faces::{Faces, bounds_of},
};
use crate::space::nav::bake::clipping::{clip, sides};

/// How far beyond a side more floor is looked for, in metres.
const PROBES: [f64; 5] = [5e-4, CRACK / 8.0, CRACK / 2.0, CRACK * 0.75, CRACK];
/// Two rises that are nearer than this many metres are one step.
const LEAST_TREAD: f64 = 0.08;
/// Floors that differ by less than this many metres meet with no step.
const FLUSH: f64 = 0.02;
/// A stretch of a side that is shorter than this many metres is rounding.
const SHORTEST: f64 = 2e-3;

/// A stretch where a floor ends. The floor is on its left.
#[derive(Clone, Copy)]
pub(crate) struct End {
    pub from: DVec3,
    pub to: DVec3,
}

/// A place where one can step on to a piece.
pub(super) struct Contact {
    pub piece: u32,
    pub bounds: Rect,
}

#[derive(Default)]
pub(crate) struct Edges {
    ends: Vec<End>,
    contacts: Vec<Contact>,
    /// Each piece's part of those.
    ranges: Vec<[Range<usize>; 2]>,
}

impl Edges {
    pub fn ends_of(&self, piece: u32) -> &[End] {
        &self.ends[self.ranges[piece as usize][0].clone()]
    }

    pub fn contacts_of(&self, piece: u32) -> &[Contact] {
        &self.contacts[self.ranges[piece as usize][1].clone()]
    }
}

/// Stretches of a side, in metres from its start.
#[derive(Clone)]
struct Stretches(SmallVec<[(f64, f64); 4]>);

impl Stretches {
    /// Takes a stretch out, and gives the parts that it had of it.
    fn take(&mut self, (low, high): (f64, f64)) -> Self {
        let mut taken = Self(SmallVec::new());
        for (from, to) in std::mem::take(&mut self.0) {
            if high <= from || to <= low {
                self.0.push((from, to));
                continue;
            }
            taken.0.push((from.max(low), to.min(high)));
            let rest = [(from, low), (high, to)].into_iter();
            self.0.extend(rest.filter(|(from, to)| to - from > 1e-6));
        }
        taken
    }
}

/// One side of a piece.
struct Side {
    start: DVec3,
    /// It is a metre along the ground.
    way: DVec3,
    outward: DVec2,
    length: f64,
}

impl Side {
    fn at(&self, metres: f64) -> DVec3 {
        self.start + self.way * metres
    }

    /// The box around it and `depth` metres beyond it, between two heights above it.
    fn bounds(&self, depth: f64, [low, high]: [f64; 2]) -> Aabb3d {
        let beyond = DVec3::new(self.outward.x, 0.0, self.outward.y) * depth;
        let ends = [self.start, self.at(self.length)];
        let mut bounds = bounds_of(ends.into_iter().chain(ends.map(|end| end + beyond)));
        (bounds.min.y, bounds.max.y) = (bounds.min.y + low as f32, bounds.max.y + high as f32);
        bounds
    }

    /// The least and the most metres by which a piece is beyond it.
    fn depths(&self, piece: &Piece) -> [f64; 2] {
        let depths = piece
            .outline
            .iter()
            .map(|&at| (at - self.start.xz()).dot(self.outward));
        depths.fold([f64::MAX, f64::MIN], |[least, most], depth| {
            [
                if depth < least { depth } else { least },
                if depth > most { depth } else { most },
            ]
        })
    }

    /// The stretch from which a piece is a step away, `offset` metres out, and whether it is flush.
    fn leads_to(&self, piece: &Piece, offset: f64, climb: f64) -> Option<((f64, f64), bool)> {
        let (from, way) = (self.start.xz() + self.outward * offset, self.way.xz());
        let rise = (
            piece.plane.height(from) - self.start.y,
            piece.plane.slope.dot(way) - self.way.y,
        );
        let inside =
            sides(&piece.outline).map(|(a, b)| ((b - a).perp_dot(from - a), (b - a).perp_dot(way)));
        let (mut low, mut high) = (0.0, self.length);
        // Each is a linear function of the distance along the side, which may not be below zero.
        for (first, rate) in inside.chain([(climb - rise.0, -rise.1), (climb + rise.0, rise.1)]) {
            if rate.abs() > 1e-14 {
                let zero = -first / rate;
                (low, high) = if rate > 0.0 {
                    (zero.max(low), high)
                } else {
                    (low, zero.min(high))
                };
            } else if first < -1e-12 {
                return None;
            }
            if low >= high {
                return None;
            }
        }
        let is_flush = [low, high]
            .iter()
            .all(|along| (rise.0 + rise.1 * along).abs() < FLUSH);
        Some(((low, high), is_flush))
    }

    /// The stretches that have something in a walker's way within `depth` metres.
    fn obstructions(&self, faces: &Faces, depth: f64, limits: Limits) -> Vec<(f64, f64)> {
        let along = |at: DVec3| (at - self.start).xz().dot(self.way.xz());
        let out = |at: DVec3| (at - self.start).xz().dot(self.outward);
        let rise = |at: DVec3| at.y - self.at(along(at)).y;
        let mut found = Vec::new();
        faces.each_in(
            &self.bounds(depth, [limits.climb, limits.headroom]),
            |_, face| {
                // Beyond the side, a floor may go on rising.
                let part = clip(face.corners.clone(), |at| {
                    rise(at) - limits.climb - 1e-3 - out(at) * limits.gradient
                });
                let part = clip(clip(part, |at| limits.headroom - 1e-3 - rise(at)), out);
                let part = clip(part, |at| depth - out(at));
                let range = part.iter().map(|&at| along(at));
                let (low, high) = range.fold((f64::MAX, f64::MIN), |all, one| {
                    (all.0.min(one), all.1.max(one))
                });
                if high.min(self.length) - low.max(0.0) > SHORTEST {
                    found.push((low, high));
                }
            },
        );
        found
    }
}

pub(crate) fn find(pieces: &Pieces, faces: &Faces, window: Rect, limits: Limits) -> Edges {
    let mut edges = Edges::default();
    let (min, max) = (window.min.as_dvec2() + 1e-6, window.max.as_dvec2() - 1e-6);
    for (index, piece) in (0..).zip(&pieces.all) {
        let before = [edges.ends.len(), edges.contacts.len()];
        for (a, b) in sides(&piece.outline) {
            // Where the window cuts a floor off, that floor does not end.
            let length = a.distance(b);
            if length < 1e-4 || a.max(b).cmplt(min).any() || a.min(b).cmpgt(max).any() {
                continue;
            }
            let [start, end] = [a, b].map(|at| DVec3::new(at.x, piece.plane.height(at), at.y));
            let side = Side {
                start,
                way: (end - start) / length,
                outward: -(b - a).perp() / length,
                length,
            };
            follow(&side, index, (pieces, faces), limits, &mut edges);
        }
        edges
            .ranges
            .push([before[0]..edges.ends.len(), before[1]..edges.contacts.len()]);
    }
    edges
}

/// Sorts one side into contacts and ends.
fn follow(
    side: &Side,
    own: u32,
    (pieces, faces): (&Pieces, &Faces),
    limits: Limits,
    edges: &mut Edges,
) {
    let (mut open, mut barred) = (Stretches(smallvec![(0.0, side.length)]), Vec::new());
    // Each piece that is near, with how far beyond the side it begins and ends.
    let mut near: SmallVec<[(u32, [f64; 2]); 16]> = SmallVec::new();
    for (round, offset) in PROBES.into_iter().enumerate() {
        if open.0.iter().all(|(from, to)| to - from < SHORTEST) {
            break;
        }
        if round < 2 {
            near.clear();
            let bounds = side.bounds(
                if round == 0 { offset } else { CRACK },
                [-limits.climb, limits.climb],
            );
            pieces.each_in(&bounds, |index, piece| {
                let beyond = side.depths(piece);
                near.extend((index != own && beyond[1] >= offset).then_some((index, beyond)));
            });
            near.sort_unstable_by_key(|piece| piece.0);
        }
        let mut obstructions = None;
        for &(index, _) in near
            .iter()
            .filter(|(_, [from, to])| (from..=to).contains(&&offset))
        {
            let Some((stretch, is_flush)) =
                side.leads_to(&pieces.all[index as usize], offset, limits.climb)
            else {
                continue;
            };
            let mut reached = open.take(stretch);
            if !reached.0.is_empty() && (round > 0 || !is_flush) {
                let find = || {
                    side.obstructions(
                        faces,
                        offset.max(LEAST_TREAD.min(limits.climb / 2.0)),
                        limits,
                    )
                };
                for &stretch in obstructions.get_or_insert_with(find).iter() {
                    barred.extend(reached.take(stretch).0);
                }
            }
            // One that is no more than rounding would join the two sides of a thin wall.
            let reached = reached
                .0
                .iter()
                .filter(|(from, to)| round == 0 || to - from > SHORTEST * 2.0);
            edges.contacts.extend(reached.map(|&(from, to)| Contact {
                piece: index,
                bounds: Rect::from_corners(
                    side.at(from).xz().as_vec2(),
                    side.at(to).xz().as_vec2(),
                ),
            }));
        }
    }
    barred.extend(open.0);
    barred.sort_by(|a, b| a.0.total_cmp(&b.0));
    barred.dedup_by(|next, last| {
        let goes_on = next.0 - last.1 < SHORTEST;
        last.1 = if goes_on { next.1.max(last.1) } else { last.1 };
        goes_on
    });
    let long = barred
        .into_iter()
        .filter(|(from, to)| to - from >= SHORTEST);
    edges.ends.extend(long.map(|(from, to)| End {
        from: side.at(from),
        to: side.at(to),
    }));
}
