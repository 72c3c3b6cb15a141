//! Navigation areas: named ground with its own path cost, such as roads, water and fire.

use bevy::math::Affine3A;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::obstacle::Obstacle;
use crate::sim::Axes;
use crate::space::{
    Blocks,
    geometry::solid::{AreaKind, Solid},
};

/// A named piece of ground at this entity's transform, which may turn and scale it.
///
/// It means nothing until [`AreaCosts`](crate::space::AreaCosts) gives the name a cost or forbids it. It can
/// be spawned, moved and despawned at any time. Where areas overlap, the highest cost counts.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::space::Area;
/// let road = (Area::rectangle("road", 4.0, 60.0), Transform::from_xyz(10.0, 0.0, 0.0));
/// let fire = (Area::circle("fire", 1.5), Transform::from_xyz(3.0, 0.0, 8.0));
/// ```
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[reflect(Component)]
#[require(Transform)]
pub struct Area {
    /// What kind of ground it is.
    pub name: String,
    volume: Obstacle,
}

impl Area {
    /// A rectangle centred on the transform, in the game's units.
    pub fn rectangle(name: impl Into<String>, width: f32, depth: f32) -> Self {
        Self::new(name, Obstacle::rectangle(width, depth))
    }

    /// A circle centred on the transform.
    pub fn circle(name: impl Into<String>, radius: f32) -> Self {
        Self::new(name, Obstacle::circle(radius))
    }

    /// A polygon, as [`Obstacle::polygon`] takes one.
    pub fn polygon(name: impl Into<String>, corners: impl IntoIterator<Item = Vec2>) -> Self {
        Self::new(name, Obstacle::polygon(corners))
    }

    /// Several polygons, which may overlap.
    pub fn polygons(
        name: impl Into<String>,
        outlines: impl IntoIterator<Item = Vec<Vec2>>,
    ) -> Self {
        Self::new(name, Obstacle::polygons(outlines))
    }

    /// In 3D, makes the area a volume that rises this far above its transform. It then affects any NPC with
    /// part of its body inside, but not one on a bridge above. With no height, the area lies on its
    /// own floor.
    pub fn with_height(mut self, height: f32) -> Self {
        self.volume.height = Some(height);
        self
    }

    /// The corners of its outline, relative to the transform.
    pub fn outline(&self) -> Vec<Vec2> {
        self.volume.outline()
    }

    /// The outline of each of its polygons.
    pub fn outlines(&self) -> Vec<Vec<Vec2>> {
        self.volume.outlines()
    }

    fn new(name: impl Into<String>, shape: Obstacle) -> Self {
        Self {
            name: name.into(),
            volume: shape.blocking(Blocks::Nothing),
        }
    }

    /// Its shape in the world, or why it has none.
    pub(crate) fn solids(&self, at: Affine3A, axes: &Axes) -> Result<Vec<Solid>, &'static str> {
        let (solids, kind) = (self.volume.solids(at, axes)?, AreaKind::named(&self.name));
        Ok(solids.iter().map(|solid| solid.as_area(kind)).collect())
    }
}
