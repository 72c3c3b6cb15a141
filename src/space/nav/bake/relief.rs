//! The heights of a floor that does not lie over itself.

use std::sync::Arc;

use bevy::math::bounding::{BoundingVolume, IntersectsVolume};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::space::geometry::{
    bvh::{Bvh, box_around},
    solid::{nearest_on, sides},
};

/// How far from a facet a point may be and still be on the floor, in metres: over half a crack, and
/// under the least radius.
const ON_THE_FLOOR: f32 = 0.13;

/// A flat, convex and anticlockwise part of a floor.
#[derive(Serialize, Deserialize, Clone, Debug)]
pub(crate) struct Facet {
    pub outline: Vec<Vec2>,
    /// At its first corner.
    pub height: f32,
    pub slope: Vec2,
}

impl Facet {
    fn holds(&self, at: Vec2) -> bool {
        // A sliver may be rounded to a line, and a point beyond its end is on no side of that.
        let across = sides(&self.outline).map(|(a, b)| (b - a).perp_dot(at - a));
        let (least, most) = across.fold((f32::MAX, f32::MIN), |all, one| {
            (all.0.min(one), all.1.max(one))
        });
        least >= 0.0 && most > 0.0
    }

    fn nearest(&self, at: Vec2) -> Vec2 {
        let rim = sides(&self.outline).map(|(a, b)| nearest_on(a, b, at));
        let nearest = || rim.min_by_key(|point| point.distance_squared(at).to_bits());
        (!self.holds(at)).then(nearest).flatten().unwrap_or(at)
    }

    fn height_at(&self, at: Vec2) -> f32 {
        self.height + self.slope.dot(at - self.outline[0])
    }
}

#[derive(Serialize, Deserialize, Clone, Debug)]
#[serde(try_from = "Vec<Facet>", into = "Vec<Facet>")]
pub(crate) struct Relief(Arc<Indexed>);

#[derive(Debug)]
struct Indexed {
    facets: Vec<Facet>,
    bvh: Bvh,
    /// The height of all of it, if it is level.
    level: Option<f32>,
}

impl Relief {
    pub fn new(facets: Vec<Facet>) -> Self {
        let bounds = |facet: &Facet| box_around(facet.outline.iter().map(|at| at.extend(0.0)));
        let is_at = |facet: &Facet, height: f32| {
            facet
                .outline
                .iter()
                .all(|&at| (facet.height_at(at) - height).abs() < 1e-4)
        };
        let first = facets.first().map(|facet| facet.height);
        Self(Arc::new(Indexed {
            bvh: Bvh::new(&Vec::from_iter(facets.iter().map(bounds))),
            level: first.filter(|&height| facets.iter().all(|facet| is_at(facet, height))),
            facets,
        }))
    }

    /// Whether a point is on the floor, or over a crack in it.
    pub fn covers(&self, at: Vec2) -> bool {
        self.nearest(at, ON_THE_FLOOR).is_some()
    }

    /// The height of the floor where it is nearest to a point.
    #[inline]
    pub fn height(&self, at: Vec2) -> f32 {
        self.0.level.unwrap_or_else(|| {
            let found = [0.0, ON_THE_FLOOR, 1e6]
                .into_iter()
                .find_map(|reach| self.nearest(at, reach));
            found.unwrap_or_default()
        })
    }

    /// The height of the nearest point within `reach`. Where two facets meet, the higher counts.
    fn nearest(&self, at: Vec2, reach: f32) -> Option<f32> {
        let around = box_around([at.extend(0.0)]).grow(Vec3A::splat(reach));
        let mut best: Option<(f32, f32)> = None;
        self.0.bvh.visit(
            |bounds| bounds.intersects(&around),
            |index| {
                let facet = &self.0.facets[index];
                if reach == 0.0 && !facet.holds(at) {
                    return;
                }
                let point = facet.nearest(at);
                let found = (point.distance(at), -facet.height_at(point));
                if found.0 <= reach && best.is_none_or(|best| found < best) {
                    best = Some(found);
                }
            },
        );
        best.map(|best| -best.1)
    }
}

impl TryFrom<Vec<Facet>> for Relief {
    type Error = &'static str;

    fn try_from(facets: Vec<Facet>) -> Result<Self, Self::Error> {
        let is_sound = |facet: &Facet| {
            let is_finite = facet
                .outline
                .iter()
                .all(|&at| facet.height_at(at).is_finite());
            facet.outline.len() >= 3 && is_finite
        };
        facets
            .iter()
            .all(is_sound)
            .then(|| Self::new(facets))
            .ok_or("a floor has no shape")
    }
}

impl From<Relief> for Vec<Facet> {
    fn from(relief: Relief) -> Self {
        relief.0.facets.clone()
    }
}
