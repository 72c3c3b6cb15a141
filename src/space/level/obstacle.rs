//! Shapes that block movement, sight or both.

use bevy::math::Affine3A;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use crate::sim::Axes;
use crate::space::{
    Blocks,
    geometry::solid::{Solid, Span},
};

/// A shape on the ground at this entity's transform, which may turn and scale it.
///
/// Sizes are in the game's units. It can be spawned, moved, edited and despawned at any time: sight
/// and collision follow on the same tick, and paths once the navmesh around it is rebuilt.
///
/// ```
/// # use bevy_ai_director::prelude::*;
/// let wall = Obstacle::rectangle(8.0, 1.0);
/// let crate_to_shoot_over = Obstacle::rectangle(1.0, 1.0).with_height(1.0);
/// let bush = Obstacle::circle(1.5).blocking(Blocks::Sight);
/// ```
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::space::obstacle"]
#[require(Transform)]
pub struct Obstacle {
    shape: Shape,
    /// How far it rises above its transform. With `None` it blocks at every height or, in a level with floors,
    /// from its own floor to the ceiling.
    pub height: Option<f32>,
    /// What it stops.
    pub blocks: Blocks,
}

#[derive(Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
enum Shape {
    Rectangle(Vec2),
    Circle(f32),
    Polygon(Vec<Vec2>),
    Polygons(Vec<Vec<Vec2>>),
}

impl Obstacle {
    /// A rectangle centred on the transform: `width` along X, `depth` along the other ground axis.
    pub fn rectangle(width: f32, depth: f32) -> Self {
        Self::new(Shape::Rectangle(Vec2::new(width, depth)))
    }

    /// A circle centred on the transform. It acts as the 16-sided polygon around it.
    pub fn circle(radius: f32) -> Self {
        Self::new(Shape::Circle(radius))
    }

    /// A polygon, convex or not and in either winding, whose sides do not cross. Corners are XZ in
    /// 3D and XY in 2D, relative to the transform.
    pub fn polygon(corners: impl IntoIterator<Item = Vec2>) -> Self {
        Self::new(Shape::Polygon(corners.into_iter().collect()))
    }

    /// Several polygons, which may overlap.
    pub fn polygons(outlines: impl IntoIterator<Item = Vec<Vec2>>) -> Self {
        Self::new(Shape::Polygons(outlines.into_iter().collect()))
    }

    /// Lets sight lines pass above `height`.
    pub fn with_height(mut self, height: f32) -> Self {
        self.height = Some(height);
        self
    }

    /// Sets what it stops.
    pub fn blocking(mut self, blocks: Blocks) -> Self {
        self.blocks = blocks;
        self
    }

    /// The corners of its outline, relative to the transform. Of several polygons it gives the first.
    pub fn outline(&self) -> Vec<Vec2> {
        match &self.shape {
            Shape::Rectangle(size) => corners(Rect::from_center_size(Vec2::ZERO, size.abs())),
            Shape::Circle(radius) => {
                const SIDES: u8 = 16;
                let step = std::f32::consts::TAU / f32::from(SIDES);
                let reach = radius / ops::cos(step / 2.0);
                (0..SIDES)
                    .map(|side| Vec2::from_angle((f32::from(side) + 0.5) * step) * reach)
                    .collect()
            }
            Shape::Polygon(corners) => corners.clone(),
            Shape::Polygons(outlines) => outlines.first().cloned().unwrap_or_default(),
        }
    }

    /// The outline of each of its polygons.
    pub fn outlines(&self) -> Vec<Vec<Vec2>> {
        match &self.shape {
            Shape::Polygons(outlines) => outlines.clone(),
            _ => vec![self.outline()],
        }
    }

    fn new(shape: Shape) -> Self {
        Self {
            shape,
            height: None,
            blocks: Blocks::default(),
        }
    }

    /// Its shape in the world, or why it has none.
    pub(crate) fn solids(&self, at: Affine3A, axes: &Axes) -> Result<Vec<Solid>, &'static str> {
        let span = match self.height {
            None => Span::ALL,
            Some(height) if height > 0.0 => {
                let bottom = axes.point(at.translation.into()).height;
                let scale = at.transform_vector3(*axes.up()).length();
                Span {
                    bottom,
                    top: bottom + height * scale / axes.units_per_metre(),
                }
            }
            Some(_) => return Err("its height is not above zero"),
        };
        let place = |corner| axes.ground(at.transform_point3(axes.lift(corner)));
        let solid = |outline: Vec<Vec2>| {
            Solid::new(outline.into_iter().map(place).collect(), span, self.blocks)
        };
        self.outlines().into_iter().map(solid).collect()
    }
}

/// A rectangle's corners, anticlockwise from `min`.
pub(crate) fn corners(rect: Rect) -> Vec<Vec2> {
    let Rect { min, max } = rect;
    vec![min, min.with_x(max.x), max, min.with_y(max.y)]
}
