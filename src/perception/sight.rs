//! The sight test: range, vision cone, line of sight and light.

use bevy::prelude::*;

use super::{Lighting, Senses};
use crate::sim::{Axes, Point};
use crate::space::{Layout, SightLine};

/// Within this many metres a tracked target is seen in any direction.
const TRACK_ALL_ROUND: f32 = 2.0;

/// Where a visible target is in a vision cone.
#[derive(Clone, Copy, Default)]
pub(super) struct InView {
    /// From 0 at the eye to 1 at the end of the range.
    pub depth: f32,
    /// From 0 straight ahead to 1 at the edge.
    pub offset: f32,
    /// From 0 within the cone to 1 straight behind.
    pub behind: f32,
    /// The range of this target's sight lines within its `LookBatch`.
    pub lines: (usize, usize),
    /// How many points were tested.
    pub points: usize,
}

impl InView {
    /// How much of the target shows, from 0 to 1.
    pub fn clarity(&self, lines: &[SightLine]) -> f32 {
        self.own(lines).map(SightLine::clarity).sum::<f32>() / self.points as f32
    }

    /// The most visible point. Ties go to the point nearest `middle`.
    pub fn clearest(&self, lines: &[SightLine], middle: Point, axes: &Axes) -> Option<Point> {
        self.own(lines)
            .map(|line| (line.clarity(), axes.point(line.to)))
            .min_by_key(|&(clarity, at)| (!clarity.to_bits(), at.distance(middle).to_bits()))
            .map(|(_, at)| at)
    }

    fn own<'a>(&self, lines: &'a [SightLine]) -> impl Iterator<Item = &'a SightLine> {
        let (start, end) = self.lines;
        lines[start..end].iter()
    }
}

#[derive(Clone, Copy)]
pub(super) struct VisionCone<'a> {
    pub observer: Entity,
    pub eye: Point,
    pub facing: Vec2,
    pub range: f32,
    /// Within this many metres along the ground, the observer senses in every direction.
    pub near: f32,
    pub senses: &'a Senses,
    pub layout: &'a Layout,
    /// If light is uneven, `range` is that in full light, and this shortens it for each point.
    pub lighting: Option<&'a Lighting<'a>>,
}

impl VisionCone<'_> {
    /// Tests a target's points against range, cone and walls, and adds a sight line for each that passes.
    /// The result describes the last such point. A target is tracked if it was noticed and has stayed in sight.
    pub fn test_sight(
        &self,
        target: Entity,
        points: impl ExactSizeIterator<Item = Point>,
        is_tracked: bool,
        lines: &mut Vec<SightLine>,
    ) -> Option<InView> {
        let (senses, layout) = (self.senses, self.layout);
        let range = self.range * if is_tracked { senses.keep_range } else { 1.0 };
        let (first, count, mut view) = (lines.len(), points.len(), None);
        for point in points {
            let (distance, toward) = (self.eye.distance(point), point.ground - self.eye.ground);
            // With all-round vision, test walls first, which may save the `atan2`.
            let is_all_round = senses.field_of_view >= 360.0;
            if !(0.0..range).contains(&distance) || (is_all_round && !layout.sees(self.eye, point))
            {
                continue;
            }
            let width = cone_width_to_see(self.facing, toward);
            let offset = width / senses.field_of_view.max(0.01);
            let is_near = toward.length() < self.near || (is_tracked && distance < TRACK_ALL_ROUND);
            let in_cone = offset <= 1.001 || is_near;
            if in_cone && (is_all_round || layout.sees(self.eye, point)) {
                let share = self.lighting.map_or(1.0, |lighting| lighting.sight(point));
                if distance >= range * share {
                    continue;
                }
                lines.push(SightLine {
                    observer: self.observer,
                    target,
                    from: layout.axes.position(self.eye),
                    to: layout.axes.position(point),
                    clarity: 1.0,
                });
                view = Some(InView {
                    depth: (distance / (self.range * share)).min(1.0),
                    offset: offset.min(1.0),
                    behind: (width - senses.field_of_view).max(0.0)
                        / (360.0 - senses.field_of_view).max(0.01),
                    lines: (first, lines.len()),
                    points: count,
                });
            }
        }
        view
    }
}

/// The narrowest field of view around `facing` that includes the direction `toward`, in degrees.
pub(crate) fn cone_width_to_see(facing: Vec2, toward: Vec2) -> f32 {
    let angle = ops::atan2(facing.perp_dot(toward), facing.dot(toward));
    angle.abs().to_degrees() * 2.0
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The view of a point from a guard at the origin, who sees 16 m and 110° around +X.
    fn view(x: f32, y: f32, is_tracked: bool) -> Option<InView> {
        let cone = VisionCone {
            observer: Entity::PLACEHOLDER,
            eye: default(),
            facing: Vec2::X,
            range: 16.0,
            near: 1.0,
            senses: &Senses::guard(),
            layout: &default(),
            lighting: None,
        };
        let points = std::iter::once(Point::new(Vec2::new(x, y), 0.0));
        cone.test_sight(Entity::PLACEHOLDER, points, is_tracked, &mut Vec::new())
    }

    #[test]
    fn a_new_target_is_seen_only_in_range_and_in_the_cone_or_very_near() {
        assert_eq!(view(8.0, 0.0, false).unwrap().depth, 0.5);
        assert!((view(5.0, -5.0, false).unwrap().offset - 90.0 / 110.0).abs() < 1e-4);
        assert!(view(-0.9, 0.0, false).unwrap().behind > 0.99);
        assert!(view(17.0, 0.0, false).is_none() && view(3.0, 6.0, false).is_none());
    }

    #[test]
    fn a_tracked_target_is_kept_further_off_and_close_behind() {
        assert!(view(22.0, 0.0, true).is_some() && view(23.0, 0.0, true).is_none());
        assert!(view(-1.5, 0.0, true).is_some() && view(-1.5, 0.0, false).is_none());
    }
}
