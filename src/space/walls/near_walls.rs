//! A cache of the walls around one walker, so that finding the nearest needs no search on most ticks.

use bevy::prelude::*;
use smallvec::SmallVec;

use super::barriers::Barriers;
use crate::space::geometry::solid::nearest_on;

/// The furthest that a walker goes before its walls are listed again, in metres.
const MAX_SLACK: f32 = 1.5;
/// More than four sides are kept if the walker could otherwise go less than this many metres.
const MIN_SLACK: f32 = 0.2;
/// Metres that are allowed for rounding.
const TOLERANCE: f32 = 0.02;

/// Four sides, one in each lane. The solid is on the left of each.
#[derive(Clone, Copy)]
struct Sides {
    x: Vec4,
    y: Vec4,
    along_x: Vec4,
    along_y: Vec4,
}

/// Its answers do not depend on when it was last filled, so it is no part of a run's state.
#[derive(Component, Default)]
pub(crate) struct NearWalls {
    /// Where the walls were listed.
    middle: Vec2,
    /// The squared distance from `middle` within which the list is complete.
    valid: f32,
    /// The squared distance from `middle` within which no wall is in reach.
    clear: f32,
    reach: f32,
    sides: SmallVec<[Sides; 1]>,
}

impl NearWalls {
    /// Forgets the walls if any of these areas, in which they have changed, is near. `None` is everywhere.
    #[inline]
    pub fn forget_near(&mut self, changed: Option<&[Rect]>) {
        let is_near = |area: &Rect| area.inflate(self.reach + MAX_SLACK).contains(self.middle);
        if changed.is_none_or(|areas| areas.iter().any(is_near)) {
            self.valid = 0.0;
        }
    }

    /// The nearest point within `reach` on a wall that faces `at`.
    #[inline]
    pub fn nearest<'a>(
        &mut self,
        (at, reach): (Vec2, f32),
        barriers: impl FnOnce() -> Barriers<'a>,
    ) -> Option<Vec2> {
        let moved = at.distance_squared(self.middle);
        if moved >= self.valid || reach != self.reach {
            (self.middle, self.reach) = (at, reach);
            self.fill(&barriers());
        } else if moved < self.clear {
            return None;
        }
        let nearest = self.sides.iter().map(|sides| sides.nearest(at));
        let [squared, x, y] = nearest.reduce(|a, b| if b < a { b } else { a })?;
        (squared < reach * reach).then_some(Vec2::new(x, y))
    }

    #[inline(never)]
    fn fill(&mut self, barriers: &Barriers) {
        // A side's slack is how far the walker can go before that side is in reach and faces it.
        let mut near = SmallVec::<[(f32, Vec2, Vec2); 16]>::new();
        let (at, reach) = (self.middle, self.reach);
        barriers.for_each_side_near(at, reach + MAX_SLACK, |a, b| {
            let behind = (b - a).perp_dot(at - a) / a.distance(b);
            let slack = (nearest_on(a, b, at).distance(at) - reach).max(behind);
            if slack < MAX_SLACK && !near.contains(&(slack, a, b)) {
                near.insert(near.partition_point(|side| side.0 < slack), (slack, a, b));
            }
        });
        let urgent = near.partition_point(|side| side.0 < MIN_SLACK);
        let kept = urgent.max(1).next_multiple_of(4).min(near.len());
        let squared_slack = |index: usize| {
            let metres = near.get(index).map_or(MAX_SLACK, |side| side.0) - TOLERANCE;
            metres.max(0.0) * metres
        };
        (self.clear, self.valid) = (squared_slack(0), squared_slack(kept));
        self.sides = SmallVec::from_iter(near[..kept].chunks(4).map(|four| {
            let sides = [0, 1, 2, 3].map(|lane| four[lane.min(four.len() - 1)]);
            Sides {
                x: sides.map(|(_, a, _)| a.x).into(),
                y: sides.map(|(_, a, _)| a.y).into(),
                along_x: sides.map(|(_, a, b)| b.x - a.x).into(),
                along_y: sides.map(|(_, a, b)| b.y - a.y).into(),
            }
        }));
    }
}

impl Sides {
    /// The squared distance to the nearest point, and that point. Ties go to the least `x` and then `y`, so that
    /// the order of the sides makes no difference.
    #[inline]
    fn nearest(&self, at: Vec2) -> [f32; 3] {
        let (along_x, along_y, x, y) = (self.along_x, self.along_y, at.x - self.x, at.y - self.y);
        let length = (along_x * along_x + along_y * along_y).max(Vec4::splat(1e-12));
        let share = ((x * along_x + y * along_y) / length).clamp(Vec4::ZERO, Vec4::ONE);
        let faces = (along_x * y - along_y * x).cmple(Vec4::ZERO);
        let (x, y) = (self.x + along_x * share, self.y + along_y * share);
        let mut counts = faces;
        [(x - at.x) * (x - at.x) + (y - at.y) * (y - at.y), x, y].map(|lanes| {
            let least = Vec4::select(counts, lanes, Vec4::INFINITY).min_element();
            counts &= lanes.cmpeq(Vec4::splat(least));
            least
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::space::walls::tests::{edited, pillars};

    #[test]
    fn a_cache_that_was_filled_elsewhere_answers_as_a_search_does() {
        let walls = edited(&default(), Vec::new(), pillars(0..400));
        let (mut carried, mut found) = (NearWalls::default(), 0);
        for step in 0..6000_u16 {
            let along = f32::from(step) * 0.016;
            let at = Vec2::new(along, 40.0 + ops::sin(along * 0.5) * 6.0);
            let ask = |cache: &mut NearWalls| cache.nearest((at, 0.5), || Barriers::of(&walls));
            let wall = ask(&mut carried);
            assert_eq!(wall, ask(&mut default()));
            let searched = Barriers::of(&walls).nearest_wall(at, 0.5);
            let [cached, searched] =
                [wall, searched].map(|wall| wall.map(|wall| wall.distance(at)));
            assert_eq!(cached, searched);
            found += usize::from(wall.is_some());
        }
        assert!(found > 300, "{found}");
    }
}
