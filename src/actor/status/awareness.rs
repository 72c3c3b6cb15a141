//! Detection meters: how aware an NPC is of each target.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use crate::sim::{Point, StableId};

/// How aware an NPC is of one target.
#[derive(Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
pub struct Meter {
    pub(crate) target: StableId,
    pub(crate) level: f32,
    pub(crate) in_sight: bool,
    pub(crate) noticed: bool,
    /// The last seen point on the target, in centimetres from its feet: two ground axes, then height.
    #[serde(default)]
    pub(crate) seen: [i16; 3],
}

impl Meter {
    /// A meter for a network client to show. `level` is clamped to the range from 0 to 1, and NaN is 0.
    pub fn new(target: StableId, level: f32, in_sight: bool) -> Self {
        Self {
            level: if level > 0.0 { level.min(1.0) } else { 0.0 },
            in_sight,
            noticed: level >= 1.0,
            ..Self::empty(target)
        }
    }

    pub(crate) fn empty(target: StableId) -> Self {
        Self {
            target,
            level: 0.0,
            in_sight: false,
            noticed: false,
            seen: default(),
        }
    }

    /// Records the visible point of a target.
    pub(crate) fn see(&mut self, point: Point, feet: Point) {
        let offset = (point.ground - feet.ground).extend(point.height - feet.height);
        self.seen = (offset * 100.0).round().as_i16vec3().to_array();
    }

    /// The last seen point in world space, for a target that stands at `feet`.
    pub(crate) fn seen_point(&self, feet: Point) -> Point {
        let [x, y, up] = self.seen.map(|centimetres| f32::from(centimetres) / 100.0);
        feet.moved(Vec2::new(x, y)).raised(up)
    }

    /// The actor that this meter tracks.
    pub fn target(&self) -> StableId {
        self.target
    }

    /// From 0 to 1. At 1 the target is noticed.
    pub fn level(&self) -> f32 {
        self.level
    }

    /// Whether the target was in sight on the last look, noticed or not.
    pub fn is_in_sight(&self) -> bool {
        self.in_sight
    }

    /// Whether the target has been noticed and is in sight.
    pub fn is_watched(&self) -> bool {
        self.noticed && self.in_sight
    }
}

/// An NPC's meters, for a HUD. The crate writes it, only on change.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::perception::awareness"]
pub struct Awareness(pub(crate) SmallVec<[Meter; 1]>);

impl FromIterator<Meter> for Awareness {
    fn from_iter<I: IntoIterator<Item = Meter>>(meters: I) -> Self {
        Self(meters.into_iter().filter(|it| it.level > 0.0).collect())
    }
}

impl Awareness {
    /// The meter for a target, unless it is empty.
    pub fn of(&self, target: StableId) -> Option<&Meter> {
        self.0.iter().find(|meter| meter.target == target)
    }

    /// The level of the fullest meter.
    pub fn highest(&self) -> f32 {
        self.0.iter().map(Meter::level).fold(0.0, f32::max)
    }

    /// Every meter that is not empty.
    pub fn iter(&self) -> impl Iterator<Item = &Meter> {
        self.0.iter()
    }
}
