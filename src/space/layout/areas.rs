//! Queries on areas by name.

use bevy::prelude::*;

use super::Layout;
use crate::sim::{Plane, Point};
use crate::space::geometry::solid::{AreaKind, Solid, Span, clip, nearest_on, sides};
use crate::space::level::area_rules::{AreaRule, AreaRules};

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

    /// The rules that are `wanted`, of the areas that someone stands in.
    pub(crate) fn rules_at<'a>(
        &self,
        rules: &'a AreaRules,
        feet: Point,
        wanted: impl Fn(&AreaRule) -> bool,
    ) -> impl Iterator<Item = &'a AreaRule> {
        let all = rules.iter();
        all.filter(move |(name, rule)| wanted(rule) && self.touches_area(feet, 0.0, &[name]))
            .map(|(_, rule)| rule)
    }

    /// Whether a point in the air is within an area with this name.
    pub(crate) fn encloses(&self, name: &str, point: Point) -> bool {
        let (kind, mut is_enclosed) = (Some(AreaKind::named(name)), false);
        let holds = |solid: &Solid| solid.area == kind && self.fills(solid, point);
        let around = Rect::from_center_size(point.ground, Vec2::ZERO);
        self.walls.solids.each_near(around, |_, chunk| {
            is_enclosed = is_enclosed || chunk.shapes.iter().any(|solid| holds(solid));
        });
        is_enclosed
    }

    fn fills(&self, area: &Solid, point: Point) -> bool {
        (self.axes.plane() == Plane::Xy || area.span.contains(point.height))
            && area.contains(point.ground)
    }

    /// How many metres of a line are within areas with this name. It samples the line, so overlaps count once.
    pub(crate) fn metres_within(&self, name: &str, from: Point, to: Point) -> f32 {
        const SAMPLES: f32 = 128.0;
        let (kind, mut inside) = (Some(AreaKind::named(name)), 0_u128);
        let around = Rect::from_corners(from.ground, to.ground);
        self.walls.solids.each_near(around, |_, chunk| {
            for solid in chunk.shapes.iter().filter(|solid| solid.area == kind) {
                let (enter, leave) = clip(solid.bounds, from.ground, to.ground).unwrap_or_default();
                for sample in (enter * SAMPLES) as u8..(leave * SAMPLES).ceil() as u8 {
                    let share = (f32::from(sample) + 0.5) / SAMPLES;
                    let ground = from.ground.lerp(to.ground, share);
                    let point = Point::new(ground, from.height.lerp(to.height, share));
                    inside |= u128::from(self.fills(solid, point)) << sample;
                }
            }
        });
        from.distance(to) * inside.count_ones() as f32 / SAMPLES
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
