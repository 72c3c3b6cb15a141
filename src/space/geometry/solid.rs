//! One obstacle, area or run of tiles, as a polygon in metres.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64;

use super::triangles::digest_of;
use crate::sim::{Point, StableId};

/// A vertical range, in metres.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
pub(crate) struct Span {
    pub bottom: f32,
    pub top: f32,
}

impl Span {
    /// In a level with floors, a solid that rises less than this many metres above a walker's feet does not block.
    pub const UNDERFOOT: f32 = 0.05;
    pub const ALL: Self = Self {
        bottom: f32::MIN,
        top: f32::MAX,
    };

    pub const NONE: Self = Self {
        bottom: f32::MAX,
        top: f32::MIN,
    };

    /// The range of floor heights at which a walker collides with this span.
    pub fn floors(self, headroom: f32) -> Self {
        Self {
            bottom: self.bottom - headroom,
            top: self.top - Self::UNDERFOOT,
        }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.bottom <= other.top && other.bottom <= self.top
    }

    pub fn contains(self, height: f32) -> bool {
        (self.bottom..=self.top).contains(&height)
    }
}

#[derive(Serialize, Deserialize, Clone, Debug)]
pub(crate) struct Solid {
    /// Anticlockwise.
    pub outline: Vec<Vec2>,
    #[serde(skip)]
    pub bounds: Rect,
    pub span: Span,
    pub blocks: Blocks,
    /// The door's id, if this solid is a door leaf.
    pub door: Option<StableId>,
    /// The kind of area, if this solid is an area.
    pub area: Option<AreaKind>,
    #[serde(skip)]
    pub digest: u64,
}

impl Solid {
    pub fn new(mut outline: Vec<Vec2>, span: Span, blocks: Blocks) -> Result<Self, &'static str> {
        if !outline.iter().all(|&at| Point::new(at, 0.0).is_usable()) {
            return Err("a corner is not a number, or is over 100 km from the origin");
        }
        if outline.len() > 10_000 {
            return Err("it has more than 10000 corners");
        }
        outline.dedup();
        if outline.first() == outline.last() {
            outline.pop();
        }
        let area: f32 = sides(&outline)
            .map(|(a, b)| (a - outline[0]).perp_dot(b - outline[0]))
            .sum();
        if area.abs() < 1e-6 {
            return Err("it has no area");
        }
        if area < 0.0 {
            outline.reverse();
        }
        let corners = outline.iter();
        let bounds = corners.fold(Rect::EMPTY, |all, &at| all.union_point(at));
        let mut solid = Self {
            outline,
            bounds,
            span,
            blocks,
            door: None,
            area: None,
            digest: 0,
        };
        solid.update_digest();
        Ok(solid)
    }

    /// Validates a solid that was read from a file, and recomputes its bounds and digest.
    pub fn checked(self) -> Option<Self> {
        let mut solid = Self::new(self.outline, self.span, self.blocks).ok()?;
        (solid.door, solid.area) = (self.door, self.area);
        solid.update_digest();
        Some(solid)
    }

    /// A copy with `change` applied, which must not alter the outline.
    pub fn with(&self, change: impl FnOnce(&mut Self)) -> Self {
        let mut solid = self.clone();
        change(&mut solid);
        solid.update_digest();
        solid
    }

    pub fn as_area(&self, kind: AreaKind) -> Self {
        self.with(|solid| solid.area = Some(kind))
    }

    fn update_digest(&mut self) {
        let name = self.door.map_or(0, StableId::get) ^ self.area.map_or(0, |kind| kind.0);
        let Span { bottom, top } = self.span;
        let corners = self.outline.iter().flat_map(Vec2::to_array);
        let numbers = corners.chain([bottom, top, f32::from(self.blocks as u8)]);
        self.digest = digest_of(name, numbers);
    }

    /// Whether a navmesh has to go around it.
    #[cfg(feature = "navmesh")]
    pub fn is_in_the_way(&self) -> bool {
        self.blocks.movement() && self.door.is_none()
    }

    /// Whether this is a door leaf that contains or touches `at`.
    pub fn is_shut_on(&self, at: Vec2) -> bool {
        let is_touched = |(a, b)| nearest_on(a, b, at).distance_squared(at) < 1e-3;
        self.door.is_some() && (self.contains(at) || sides(&self.outline).any(is_touched))
    }

    /// Point in polygon, by the even-odd rule.
    pub fn contains(&self, at: Vec2) -> bool {
        let crossings = sides(&self.outline).filter(|&(a, b)| {
            (a.y > at.y) != (b.y > at.y) && at.x < a.x + (at.y - a.y) / (b.y - a.y) * (b.x - a.x)
        });
        crossings.count() % 2 == 1
    }
}

/// Each side of a polygon, as its two ends.
pub(crate) fn sides(outline: &[Vec2]) -> impl Iterator<Item = (Vec2, Vec2)> + '_ {
    let next = outline.iter().cycle().skip(1);
    outline.iter().copied().zip(next.copied())
}

/// The point of the segment from `a` to `b` that is nearest to `at`.
#[inline]
pub(crate) fn nearest_on(a: Vec2, b: Vec2, at: Vec2) -> Vec2 {
    let along = b - a;
    let fraction = (at - a).dot(along) / along.length_squared().max(1e-12);
    a + along * fraction.clamp(0.0, 1.0)
}

/// The fractions of the way from `from` to `to` between which that segment is inside `area`.
pub(crate) fn clip(area: Rect, from: Vec2, to: Vec2) -> Option<(f32, f32)> {
    let (mut enter, mut leave) = (0.0_f32, 1.0_f32);
    for axis in 0..2 {
        let along = to[axis] - from[axis];
        let (low, high) = (area.min[axis] - from[axis], area.max[axis] - from[axis]);
        if along != 0.0 {
            enter = enter.max((low / along).min(high / along));
            leave = leave.min((low / along).max(high / along));
        } else if low > 0.0 || high < 0.0 {
            return None;
        }
    }
    (enter <= leave).then_some((enter, leave))
}

/// What an [`Obstacle`](crate::space::Obstacle) stops.
#[derive(
    Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord,
)]
#[non_exhaustive]
pub enum Blocks {
    /// A wall.
    #[default]
    MovementAndSight,
    /// A fence, a window or a pit.
    Movement,
    /// Smoke or a bush.
    Sight,
    /// Scenery.
    Nothing,
}

impl Blocks {
    /// Whether it cannot be walked through.
    pub fn movement(self) -> bool {
        matches!(self, Self::MovementAndSight | Self::Movement)
    }

    /// Whether it cannot be seen through.
    pub fn sight(self) -> bool {
        matches!(self, Self::MovementAndSight | Self::Sight)
    }
}

/// The name of an area, as a number that is the same in every run.
#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct AreaKind(pub u64);

impl AreaKind {
    pub fn named(name: &str) -> Self {
        Self(xxh3_64(name.as_bytes()))
    }
}
