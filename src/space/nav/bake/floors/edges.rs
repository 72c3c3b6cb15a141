//! Floor adjacency: where each piece connects to another, and where it ends at a wall or a ledge.

use std::ops::Range;

use bevy::math::{DVec2, DVec3, bounding::Aabb3d};
use bevy::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::{
    Limits, MAX_CRACK,
    exposed::{Piece, Pieces},
    faces::{Faces, bounds_of},
};
use crate::space::nav::bake::clipping::{clip, sides};

/// The distances beyond a side at which to probe for more floor, in metres.
const PROBES: [f64; 5] = [
    5e-4,
    MAX_CRACK / 8.0,
    MAX_CRACK / 2.0,
    MAX_CRACK * 0.75,
    MAX_CRACK,
];
/// Two rises that are nearer than this many metres are one step.
const MIN_TREAD: f64 = 0.08;
/// Floors that differ by less than this many metres meet with no step.
const FLUSH: f64 = 0.02;
/// An interval of a side that is shorter than this many metres is a rounding error.
const MIN_LENGTH: f64 = 2e-3;

/// A segment where a floor ends. The floor is on its left.
#[derive(Clone, Copy)]
pub(crate) struct BoundaryEdge {
    pub from: DVec3,
    pub to: DVec3,
}

/// A stretch of a side from which a walker can step onto another piece.
pub(super) struct Contact {
    pub piece: u32,
    pub bounds: Rect,
}

#[derive(Default)]
pub(crate) struct Edges {
    ends: Vec<BoundaryEdge>,
    contacts: Vec<Contact>,
    /// Each piece's range of `ends` and of `contacts`.
    ranges: Vec<[Range<usize>; 2]>,
}

impl Edges {
    pub fn ends_of(&self, piece: u32) -> &[BoundaryEdge] {
        &self.ends[self.ranges[piece as usize][0].clone()]
    }

    pub fn contacts_of(&self, piece: u32) -> &[Contact] {
        &self.contacts[self.ranges[piece as usize][1].clone()]
    }
}

/// Intervals of a side, in metres from its start.
#[derive(Clone)]
struct Intervals(SmallVec<[(f64, f64); 4]>);

impl Intervals {
    /// Removes an interval, and returns the parts that were removed.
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
    /// Scaled to one metre along the ground.
    direction: DVec3,
    outward: DVec2,
    length: f64,
}

impl Side {
    fn at(&self, metres: f64) -> DVec3 {
        self.start + self.direction * metres
    }

    /// The box around it and `depth` metres beyond it, between two heights above it.
    fn bounds(&self, depth: f64, [low, high]: [f64; 2]) -> Aabb3d {
        let beyond = DVec3::new(self.outward.x, 0.0, self.outward.y) * depth;
        let ends = [self.start, self.at(self.length)];
        let mut bounds = bounds_of(ends.into_iter().chain(ends.map(|end| end + beyond)));
        (bounds.min.y, bounds.max.y) = (bounds.min.y + low as f32, bounds.max.y + high as f32);
        bounds
    }

    /// The minimum and maximum distance of a piece's corners beyond this side, in metres.
    fn depths(&self, piece: &Piece) -> [f64; 2] {
        let depth = |&at: &DVec2| (at - self.start.xz()).dot(self.outward);
        let depths = piece.outline.iter().map(depth);
        depths.fold([f64::MAX, f64::MIN], |[least, most], depth| {
            [least.min(depth), most.max(depth)]
        })
    }

    /// The interval of this side where `piece` is within a step, `offset` metres out, and whether it is flush.
    fn leads_to(&self, piece: &Piece, offset: f64, climb: f64) -> Option<((f64, f64), bool)> {
        let (from, direction) = (self.start.xz() + self.outward * offset, self.direction.xz());
        let rise = piece.plane.height(from) - self.start.y;
        let rise_rate = piece.plane.slope.dot(direction) - self.direction.y;
        let inside = sides(&piece.outline)
            .map(|(a, b)| ((b - a).perp_dot(from - a), (b - a).perp_dot(direction)));
        let (mut low, mut high) = (0.0, self.length);
        // Each constraint is linear in the distance along the side, and must not be negative.
        for (first, rate) in inside.chain([(climb - rise, -rise_rate), (climb + rise, rise_rate)]) {
            if rate.abs() > 1e-14 {
                let zero = -first / rate;
                match rate > 0.0 {
                    true => low = zero.max(low),
                    false => high = zero.min(high),
                }
            } else if first < -1e-12 {
                return None;
            }
            if low >= high {
                return None;
            }
        }
        let is_flush = |along: f64| (rise + rise_rate * along).abs() < FLUSH;
        Some(((low, high), is_flush(low) && is_flush(high)))
    }

    /// The intervals that have something in a walker's way within `depth` metres.
    fn obstructions(&self, faces: &Faces, depth: f64, limits: Limits) -> Vec<(f64, f64)> {
        let along = |at: DVec3| (at - self.start).xz().dot(self.direction.xz());
        let out = |at: DVec3| (at - self.start).xz().dot(self.outward);
        let rise = |at: DVec3| at.y - self.at(along(at)).y;
        let mut found = Vec::new();
        let bounds = self.bounds(depth, [limits.climb, limits.headroom]);
        faces.each_in(&bounds, |_, face| {
            // Allow for a walkable slope that keeps rising beyond the side.
            let part = clip(face.corners.clone(), |at| {
                rise(at) - limits.climb - 1e-3 - out(at) * limits.gradient
            });
            let part = clip(clip(part, |at| limits.headroom - 1e-3 - rise(at)), out);
            let part = clip(part, |at| depth - out(at));
            let range = part.iter().map(|&at| along(at));
            let (low, high) = range.fold((f64::MAX, f64::MIN), |(low, high), at| {
                (low.min(at), high.max(at))
            });
            if high.min(self.length) - low.max(0.0) > MIN_LENGTH {
                found.push((low, high));
            }
        });
        found
    }
}

pub(crate) fn find(pieces: &Pieces, faces: &Faces, window: Rect, limits: Limits) -> Edges {
    let mut edges = Edges::default();
    let (min, max) = (window.min.as_dvec2() + 1e-6, window.max.as_dvec2() - 1e-6);
    for (index, piece) in (0..).zip(&pieces.all) {
        let (first_end, first_contact) = (edges.ends.len(), edges.contacts.len());
        for (a, b) in sides(&piece.outline) {
            // A side on the window's border comes from clipping, and is not a real boundary.
            let length = a.distance(b);
            if length < 1e-4 || a.max(b).cmplt(min).any() || a.min(b).cmpgt(max).any() {
                continue;
            }
            let [start, end] = [a, b].map(|at| DVec3::new(at.x, piece.plane.height(at), at.y));
            let side = Side {
                start,
                direction: (end - start) / length,
                outward: -(b - a).perp() / length,
                length,
            };
            classify(&side, index, pieces, faces, limits, &mut edges);
        }
        let contacts = first_contact..edges.contacts.len();
        edges.ranges.push([first_end..edges.ends.len(), contacts]);
    }
    edges
}

/// Splits one side into contacts with other pieces, and boundary edges.
fn classify(
    side: &Side,
    own: u32,
    pieces: &Pieces,
    faces: &Faces,
    limits: Limits,
    edges: &mut Edges,
) {
    let (mut open, mut blocked) = (Intervals(smallvec![(0.0, side.length)]), Vec::new());
    // Each piece that is near, with how far beyond the side it begins and ends.
    let mut near: SmallVec<[(u32, [f64; 2]); 16]> = SmallVec::new();
    for (round, offset) in PROBES.into_iter().enumerate() {
        if open.0.iter().all(|(from, to)| to - from < MIN_LENGTH) {
            break;
        }
        if round < 2 {
            near.clear();
            let depth = if round == 0 { offset } else { MAX_CRACK };
            let bounds = side.bounds(depth, [-limits.climb, limits.climb]);
            pieces.each_in(&bounds, |index, piece| {
                let beyond = side.depths(piece);
                near.extend((index != own && beyond[1] >= offset).then_some((index, beyond)));
            });
            near.sort_unstable_by_key(|&(index, _)| index);
        }
        let mut obstructions = None;
        let is_probed = |(_, [from, to]): &&(u32, [f64; 2])| (*from..=*to).contains(&offset);
        for &(index, _) in near.iter().filter(is_probed) {
            let Some((interval, is_flush)) = side.leads_to(pieces.get(index), offset, limits.climb)
            else {
                continue;
            };
            let mut reached = open.take(interval);
            if !reached.0.is_empty() && (round > 0 || !is_flush) {
                let depth = offset.max(MIN_TREAD.min(limits.climb / 2.0));
                let find = || side.obstructions(faces, depth, limits);
                for &interval in obstructions.get_or_insert_with(find).iter() {
                    blocked.extend(reached.take(interval).0);
                }
            }
            // A contact that is only a rounding error would join the two sides of a thin wall.
            let is_real = |(from, to): &(f64, f64)| round == 0 || to - from > MIN_LENGTH * 2.0;
            let ground = |metres| side.at(metres).xz().as_vec2();
            for (from, to) in reached.0.into_iter().filter(is_real) {
                let (piece, bounds) = (index, Rect::from_corners(ground(from), ground(to)));
                edges.contacts.push(Contact { piece, bounds });
            }
        }
    }
    blocked.extend(open.0);
    blocked.sort_by(|(a, _), (b, _)| a.total_cmp(b));
    blocked.dedup_by(|&mut (from, to), (_, end)| {
        let continues = from - *end < MIN_LENGTH;
        *end = if continues { to.max(*end) } else { *end };
        continues
    });
    blocked.retain(|(from, to)| to - from >= MIN_LENGTH);
    edges
        .ends
        .extend(blocked.into_iter().map(|(from, to)| BoundaryEdge {
            from: side.at(from),
            to: side.at(to),
        }));
}
