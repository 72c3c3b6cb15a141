//! The ground that each level of a world covers, and the gaps between them.

use std::sync::Arc;

use bevy::math::Affine3A;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::obstacle::corners;
use crate::sim::Axes;
use crate::space::{
    Blocks,
    geometry::solid::{Solid, Span, sides},
};

/// Gaps that are narrower than this many metres come from rounding.
const NARROWEST_GAP: f32 = 0.01;

/// The ground that one level covers, at this entity's transform. Where there are any, NPCs keep to them: they walk
/// from one level to another that it touches, and never across the gap to one that it does not.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::space::level"]
#[require(Transform)]
pub struct LevelExtent(Vec<Vec2>);

impl LevelExtent {
    /// A rectangle on the ground axes, relative to the transform.
    pub fn rectangle(rect: Rect) -> Self {
        Self(corners(rect))
    }

    /// A convex polygon, such as the diamond of an isometric map.
    pub fn polygon(corners: impl IntoIterator<Item = Vec2>) -> Self {
        Self(corners.into_iter().collect())
    }

    /// Its shape in the world, or why it has none.
    pub(crate) fn placed(&self, at: Affine3A, axes: &Axes) -> Result<Solid, &'static str> {
        let outline = self
            .0
            .iter()
            .map(|&corner| axes.ground(at.transform_point3(axes.lift(corner))));
        Solid::new(outline.collect(), Span::ALL, Blocks::Nothing)
    }
}

/// The part of `bounds` that no extent covers, by trapezoidal decomposition.
pub(crate) fn gaps(extents: &[&Solid], bounds: Rect) -> Vec<Arc<Solid>> {
    let mut cuts = Vec::from_iter(
        extents
            .iter()
            .flat_map(|extent| &extent.outline)
            .map(|at| at.x),
    );
    cuts.sort_by(f32::total_cmp);
    cuts.dedup_by(|next, last| *next - *last < NARROWEST_GAP);
    let mut gaps = Vec::new();
    for slab in cuts.windows(2) {
        // An edge across the slab is its heights at the two cuts.
        let (ends, middle) = (Vec2::new(slab[0], slab[1]), slab[0].midpoint(slab[1]));
        let covered = extents.iter().filter_map(|extent| {
            let edge = |is_bottom: bool| {
                let crosses = |&(a, b): &(Vec2, Vec2)| {
                    (a.x < middle) == is_bottom && (b.x < middle) != is_bottom
                };
                let (a, b) = sides(&extent.outline).find(crosses)?;
                Some(a.y + (ends - a.x) * (b.y - a.y) / (b.x - a.x))
            };
            edge(true).zip(edge(false))
        });
        let mut covered = Vec::from_iter(covered);
        covered.sort_by(|a, b| a.0.element_sum().total_cmp(&b.0.element_sum()));
        let (mut low, top) = (Vec2::splat(bounds.min.y), Vec2::splat(bounds.max.y));
        for (high, next) in covered.into_iter().chain([(top, top)]) {
            if (high - low).max_element() > NARROWEST_GAP {
                let high = high.max(low);
                let outline = [
                    (ends.x, low.x),
                    (ends.y, low.y),
                    (ends.y, high.y),
                    (ends.x, high.x),
                ];
                gaps.extend(
                    Solid::new(outline.map(Vec2::from).into(), Span::ALL, Blocks::Movement)
                        .map(Arc::new),
                );
            }
            low = low.max(next);
        }
    }
    gaps
}
