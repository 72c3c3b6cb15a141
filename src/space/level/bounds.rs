//! The edge of the level.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::sim::{Axes, Point};

/// The edge of the level: a rectangle on the ground axes, in the game's units. NPCs stay inside it.
///
/// Without it the [`LevelExtent`](crate::space::LevelExtent)s are the bounds, or else the
/// [`TileGrid`](crate::space::TileGrid)s. With none of those either, the ground is unbounded.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, PartialEq)]
#[reflect(Resource)]
#[type_path = "bevy_ai_director::space::level"]
pub struct LevelBounds(pub Rect);

impl LevelBounds {
    pub(crate) fn metres(&self, axes: &Axes) -> Option<Rect> {
        let [min, max] = [self.0.min, self.0.max].map(|at| at / axes.units_per_metre());
        let area = Rect::from_corners(min, max);
        let usable = [min, max].iter().all(|&at| Point::new(at, 0.0).is_usable());
        if !usable || area.is_empty() {
            error_once!("`LevelBounds` is ignored: {:?} is not an area", self.0);
            return None;
        }
        Some(area)
    }
}
