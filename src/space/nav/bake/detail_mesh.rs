//! The detail mesh: the exact heights of one layer, whose navmesh polygons are flat.

use std::sync::Arc;

use bevy::math::bounding::{BoundingVolume, IntersectsVolume};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::space::geometry::bvh::{Bvh, box_around};
use crate::space::geometry::solid::{nearest_on, sides};

/// How far from a facet a point may be and still be on the floor, in metres: over half of `MAX_CRACK`, and
/// under the smallest agent radius.
const TOLERANCE: f32 = 0.13;

/// The point on a polygon's outline that is nearest to `at`.
pub(crate) fn nearest_on_outline(outline: &[Vec2], at: Vec2) -> Vec2 {
    let points = sides(outline).map(|(a, b)| nearest_on(a, b, at));
    let nearest = points.min_by_key(|point| point.distance_squared(at).to_bits());
    nearest.unwrap_or(at)
}

/// A flat, convex and anticlockwise part of a floor.
#[derive(Serialize, Deserialize, Clone, Debug)]
pub(crate) struct Facet {
    pub outline: Vec<Vec2>,
    /// The height at the first corner.
    pub height: f32,
    pub slope: Vec2,
}

impl Facet {
    fn contains(&self, at: Vec2) -> bool {
        // Rounding may collapse a sliver to a line. `most > 0.0` rejects collinear points beyond its ends.
        let across = sides(&self.outline).map(|(a, b)| (b - a).perp_dot(at - a));
        let (least, most) = across.fold((f32::MAX, f32::MIN), |(least, most), side| {
            (least.min(side), most.max(side))
        });
        least >= 0.0 && most > 0.0
    }

    fn height_at(&self, at: Vec2) -> f32 {
        self.height + self.slope.dot(at - self.outline[0])
    }
}

#[derive(Serialize, Deserialize, Clone, Debug)]
#[serde(try_from = "Vec<Facet>", into = "Vec<Facet>")]
pub(crate) struct DetailMesh(Arc<Indexed>);

#[derive(Debug)]
struct Indexed {
    facets: Vec<Facet>,
    bvh: Bvh,
    /// The common height of all facets, if the layer is level.
    level: Option<f32>,
}

impl DetailMesh {
    pub fn new(facets: Vec<Facet>) -> Self {
        let bounds = |facet: &Facet| box_around(facet.outline.iter().map(|at| at.extend(0.0)));
        let is_at = |facet: &Facet, height: f32| {
            let mut corners = facet.outline.iter();
            corners.all(|&at| (facet.height_at(at) - height).abs() < 1e-4)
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
        self.nearest(at, TOLERANCE).is_some()
    }

    /// The height of the floor where it is nearest to a point.
    #[inline]
    pub fn height(&self, at: Vec2) -> f32 {
        self.0.level.unwrap_or_else(|| {
            let mut reaches = [0.0, TOLERANCE, 1e6].into_iter();
            let found = reaches.find_map(|reach| self.nearest(at, reach));
            found.unwrap_or_default()
        })
    }

    /// The height of the nearest point within `reach`. Where two facets meet, the higher counts.
    fn nearest(&self, at: Vec2, reach: f32) -> Option<f32> {
        let around = box_around([at.extend(0.0)]).grow(Vec3A::splat(reach));
        let mut best: Option<(f32, f32)> = None;
        let visit = |index: usize| {
            let facet = &self.0.facets[index];
            let point = match facet.contains(at) {
                true => at,
                false if reach == 0.0 => return,
                false => nearest_on_outline(&facet.outline, at),
            };
            let (gap, depth) = (point.distance(at), -facet.height_at(point));
            if gap <= reach && best.is_none_or(|best| (gap, depth) < best) {
                best = Some((gap, depth));
            }
        };
        self.0.bvh.visit(|bounds| bounds.intersects(&around), visit);
        best.map(|(_, depth)| -depth)
    }
}

impl TryFrom<Vec<Facet>> for DetailMesh {
    type Error = &'static str;

    fn try_from(facets: Vec<Facet>) -> Result<Self, Self::Error> {
        let is_valid = |facet: &Facet| {
            let is_finite = |&at: &Vec2| facet.height_at(at).is_finite();
            facet.outline.len() >= 3 && facet.outline.iter().all(is_finite)
        };
        let valid = facets.iter().all(is_valid).then(|| Self::new(facets));
        valid.ok_or("a floor has no shape")
    }
}

impl From<DetailMesh> for Vec<Facet> {
    fn from(detail: DetailMesh) -> Self {
        detail.0.facets.clone()
    }
}
