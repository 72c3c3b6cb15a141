//! Queries on areas by name.

use bevy::prelude::*;

use super::Layout;
use crate::sim::Point;
use crate::space::geometry::solid::{AreaKind, Solid, Span, nearest_on, sides};

impl Layout {
    /// Whether someone who stands at a position is in an [`Area`](crate::space::Area) with this name.
    pub fn is_in_area(&self, at: Vec3, name: &str) -> bool {
        self.touches_area(self.axes.point(at), 0.0, &[name])
    }

    /// Whether a body of this radius is at least partly in an area with one of these names.
    pub(crate) fn touches_area(&self, at: Point, radius: f32, names: &[impl AsRef<str>]) -> bool {
        if names.is_empty() || !self.has_areas() || !at.is_usable() {
            return false;
        }
        let is_named = |kind| {
            names
                .iter()
                .any(|name| AreaKind::named(name.as_ref()) == kind)
        };
        let is_level = |span: Span| {
            !self.has_floors() || span.floors(self.tuning.floors.headroom).contains(at.height)
        };
        let touches = |solid: &Solid| {
            let is_near = |(a, b)| nearest_on(a, b, at.ground).distance(at.ground) < radius;
            solid.area.is_some_and(is_named)
                && is_level(solid.span)
                && (solid.contains(at.ground) || sides(&solid.outline).any(is_near))
        };
        let mut is_touched = false;
        let around = Rect::from_center_half_size(at.ground, Vec2::splat(radius));
        self.walls.solids.each_near(around, |_, chunk| {
            is_touched = is_touched || chunk.shapes.iter().any(|solid| touches(solid));
        });
        is_touched
    }

    /// Whether any area has this name. It looks through the whole level.
    pub(crate) fn has_area(&self, name: &str) -> bool {
        let kind = Some(AreaKind::named(name));
        self.has_areas()
            && self
                .walls
                .solids
                .all()
                .iter()
                .any(|solid| solid.area == kind)
    }
}
