//! Polygon offsetting: grows the ground's boundary by an agent's radius.

use bevy::math::DVec2;
use bevy::math::bounding::{BoundingVolume, IntersectsVolume};
use bevy::prelude::*;
use smallvec::{SmallVec, smallvec};

use super::clipping::{nearest_on, sides};
use crate::space::geometry::bvh::{Bvh, box_around};

/// A closed outline. Overlapping rings combine by the non-zero winding rule.
pub(crate) type Ring = Vec<DVec2>;

/// The cosine of the widest turn that one mitre goes round: a little over a right angle.
const MITRE_LIMIT: f64 = -0.02;

/// A polygon or polyline that an agent's centre keeps a radius away from.
pub(crate) struct Chain {
    /// Always a loop, so an open line is listed there and back.
    corners: Vec<DVec2>,
    /// Whether the ground inside it is walked on too.
    is_hollow: bool,
}

impl Chain {
    /// An anticlockwise outline, and all that is inside it.
    pub fn filled(mut corners: Vec<DVec2>) -> Option<Self> {
        let is_same = |a: &DVec2, b: &DVec2| a.distance_squared(*b) < 1e-12;
        corners.dedup_by(|a, b| is_same(a, b));
        let first = *corners.first()?;
        corners.pop_if(|last| is_same(last, &first));
        if corners.len() < 2 {
            corners = vec![first, first + DVec2::X * 1e-3];
        }
        Some(Self {
            corners,
            is_hollow: false,
        })
    }

    /// A closed line, with ground on both sides.
    pub fn closed(corners: Vec<DVec2>) -> Option<Self> {
        Some(Self {
            is_hollow: true,
            ..Self::filled(corners)?
        })
    }

    pub fn corners(&self) -> &[DVec2] {
        &self.corners
    }

    /// A line with two ends.
    #[cfg(feature = "recast")]
    pub fn open(mut corners: Vec<DVec2>) -> Option<Self> {
        let back = Vec::from_iter(corners.iter().rev().skip(1).copied());
        corners.extend(back);
        Self::filled(corners)
    }
}

/// Corners are mitred, which keeps the polygon count low. Where one mitre might close a gap that a round
/// agent fits through, the corner is rounded with several mitres.
#[derive(Clone, Copy)]
pub(crate) struct Offset {
    radius: f64,
    /// The cosine of the widest turn that one mitre of a rounded corner goes round.
    rounded_limit: f64,
}

/// The sides of all chains, for telling where a gap is tight.
struct SideIndex {
    sides: Vec<(DVec2, DVec2)>,
    bvh: Bvh,
}

fn lifted(at: DVec2) -> Vec3 {
    at.as_vec2().extend(0.0)
}

impl Offset {
    /// A right angle is rounded in at least `parts` mitres.
    pub fn new(radius: f32, parts: u32) -> Self {
        let halve = |cosine: f64, _| ((1.0 + cosine) / 2.0).sqrt();
        Self {
            radius: radius.into(),
            rounded_limit: (0..parts.next_power_of_two().ilog2()).fold(MITRE_LIMIT, halve),
        }
    }

    /// Rings that cover everything within the radius of some chains.
    pub fn grow(&self, chains: &[Chain]) -> Vec<Ring> {
        let all = Vec::from_iter(chains.iter().flat_map(|chain| sides(&chain.corners)));
        let boxes = Vec::from_iter(all.iter().map(|&(a, b)| box_around([a, b].map(lifted))));
        let bvh = Bvh::new(&boxes);
        let around = SideIndex { sides: all, bvh };
        let mut rings = Vec::new();
        for chain in chains {
            rings.push(self.ring(&chain.corners, &around));
            if chain.is_hollow {
                let reversed = Vec::from_iter(chain.corners.iter().rev().copied());
                rings.push(self.ring(&reversed, &around));
            }
        }
        rings
    }

    /// An outline offset to its right by the radius.
    fn ring(&self, corners: &[DVec2], around: &SideIndex) -> Ring {
        let mut ring = Vec::with_capacity(corners.len() + 4);
        let mut before = corners[0] - corners[corners.len() - 1];
        for (corner, next) in sides(corners) {
            let after = next - corner;
            let [inward, onward] = [before, after].map(DVec2::normalize);
            let (from, to) = (-inward.perp(), -onward.perp());
            let (sine, cosine) = (inward.perp_dot(onward), inward.dot(onward));
            if sine >= 0.0 || cosine < -0.999_999 {
                let middle = (from + to + inward - onward).normalize();
                let mut tips = self.mitres(corner, [from, middle, to], MITRE_LIMIT);
                if cosine < self.rounded_limit
                    && tips.iter().any(|&tip| self.is_tight(corner, tip, around))
                {
                    tips = self.mitres(corner, [from, middle, to], self.rounded_limit);
                }
                ring.extend(tips);
            } else if -sine * self.radius
                < (1.0 + cosine) * before.length().min(after.length()) / 2.0
            {
                ring.push(corner + (from + to) * self.radius / (1.0 + cosine));
            } else {
                // The two offset sides do not meet. Passing through the corner keeps the winding correct.
                let [start, end] = [from, to].map(|normal| corner + normal * self.radius);
                ring.extend([start, corner, end]);
            }
            before = after;
        }
        ring
    }

    /// The mitre tips round a corner, sweeping from the normal `from` through `middle` to `to`.
    fn mitres(
        &self,
        corner: DVec2,
        [from, middle, to]: [DVec2; 3],
        widest: f64,
    ) -> SmallVec<[DVec2; 4]> {
        if from.dot(to) >= widest {
            return smallvec![corner + (from + to) * self.radius / (1.0 + from.dot(to))];
        }
        let half = |a: DVec2, b: DVec2| self.mitres(corner, [a, (a + b).normalize(), b], widest);
        let mut tips = half(from, middle);
        tips.extend(half(middle, to));
        tips
    }

    /// Whether a mitre's tip might block a gap between `corner` and another side that an agent fits through.
    fn is_tight(&self, corner: DVec2, tip: DVec2, around: &SideIndex) -> bool {
        let reach = self.radius * 1.45 + 0.02;
        let near = box_around([lifted(tip)]).grow(Vec3A::splat(reach as f32 + 0.01));
        let mut is_tight = false;
        let test = |index: usize| {
            let (a, b) = around.sides[index];
            let gap = |at| nearest_on(a, b, at).distance(at);
            is_tight = is_tight || (gap(tip) < reach && gap(corner) > self.radius * 1.9);
        };
        around.bvh.visit(|bounds| bounds.intersects(&near), test);
        is_tight
    }
}
