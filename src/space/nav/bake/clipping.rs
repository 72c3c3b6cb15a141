//! Sutherland-Hodgman polygon clipping, and other polygon tests in double precision.

use std::ops::{Add, Mul, Sub};

use bevy::math::DVec2;
use bevy::prelude::*;
use smallvec::SmallVec;

pub(crate) type Polygon<P> = SmallVec<[P; 8]>;

/// A corner in two or three dimensions.
pub(super) trait Corner:
    Copy + Add<Output = Self> + Sub<Output = Self> + Mul<f64, Output = Self>
{
}

impl<P: Copy + Add<Output = P> + Sub<Output = P> + Mul<f64, Output = P>> Corner for P {}

/// Each side of a polygon, as its two ends.
#[inline]
pub(crate) fn sides<P: Copy>(polygon: &[P]) -> impl Iterator<Item = (P, P)> + Clone + '_ {
    let next = |index: usize| *polygon.get(index + 1).unwrap_or(&polygon[0]);
    (0..polygon.len()).map(move |index| (polygon[index], next(index)))
}

/// The part of a polygon where a linear function is not below zero.
#[inline]
pub(crate) fn clip<P: Corner>(polygon: Polygon<P>, side: impl Fn(P) -> f64) -> Polygon<P> {
    if polygon.iter().all(|&corner| side(corner) >= 0.0) {
        return polygon;
    }
    let mut kept = Polygon::new();
    for (a, b) in sides(&polygon) {
        let (from, to) = (side(a), side(b));
        if from >= 0.0 {
            kept.push(a);
        }
        if from * to < 0.0 {
            kept.push(a + (b - a) * (from / (from - to)));
        }
    }
    kept
}

/// The part of a polygon that lies over an area. `ground` gives a corner's place on the ground.
pub(crate) fn within<P: Corner>(
    polygon: Polygon<P>,
    area: Rect,
    ground: impl Fn(P) -> DVec2,
) -> Polygon<P> {
    let (min, max) = (area.min.as_dvec2(), area.max.as_dvec2());
    (0..2).fold(polygon, |polygon, axis| {
        let polygon = clip(polygon, |at| ground(at)[axis] - min[axis]);
        clip(polygon, |at| max[axis] - ground(at)[axis])
    })
}

/// The point of the segment from `a` to `b` that is nearest to `at`.
#[inline]
pub(crate) fn nearest_on(a: DVec2, b: DVec2, at: DVec2) -> DVec2 {
    let along = b - a;
    a + along * ((at - a).dot(along) / along.length_squared().max(1e-24)).clamp(0.0, 1.0)
}

/// The signed area, which is positive for an anticlockwise polygon.
#[cfg(feature = "recast")]
pub(crate) fn area(polygon: &[DVec2]) -> f64 {
    let twice = sides(polygon).map(|(a, b)| (a - polygon[0]).perp_dot(b - polygon[0]));
    twice.sum::<f64>() / 2.0
}

/// Whether two convex, anticlockwise polygons share more than an edge (separating axis test).
#[cfg(feature = "recast")]
#[inline]
pub(crate) fn overlap(first: &[DVec2], second: &[DVec2]) -> bool {
    /// Metres by which they may overlap and still only touch.
    const TOUCH: f64 = 1e-6;
    let separates = |own: &[DVec2], other: &[DVec2]| {
        sides(own).any(|(a, b)| {
            let length = (b - a).abs().element_sum();
            length > TOUCH
                && other
                    .iter()
                    .all(|&at| (b - a).perp_dot(at - a) <= TOUCH * length)
        })
    };
    !separates(first, second) && !separates(second, first)
}
