//! Immediate-mode painting: quads that are gathered in layers during a frame, and drawn as one mesh.

use bevy::{
    asset::RenderAssetUsages,
    camera::visibility::NoFrustumCulling,
    mesh::{Indices, PrimitiveTopology},
    prelude::*,
};

use super::atlas::{self, Shape};

/// From the bottom to the top.
#[derive(Clone, Copy)]
pub enum Layer {
    /// The floor's colour, and the light that falls on it.
    Light,
    /// Paving and shadows, which darken that.
    Floor,
    /// Stains, telegraphs and whatever lies on the floor.
    Marks,
    Walls,
    Figures,
    /// Foliage, shots and sparks.
    Air,
}

struct Quad {
    corners: [Vec2; 4],
    colors: [LinearRgba; 4],
    texture: Rect,
}

#[derive(Resource)]
pub struct Canvas {
    layers: [Vec<Quad>; Layer::Air as usize + 1],
    mesh: Handle<Mesh>,
}

impl FromWorld for Canvas {
    fn from_world(world: &mut World) -> Self {
        let texture = world.add_asset(atlas::image());
        let material = MeshMaterial2d::<ColorMaterial>(world.add_asset(texture));
        let mesh = world.add_asset(mesh_of(std::iter::empty()));
        let behind_gizmos = Transform::from_xyz(0.0, 0.0, -10.0);
        world.spawn((
            Mesh2d(mesh.clone()),
            material,
            NoFrustumCulling,
            behind_gizmos,
        ));
        Self {
            layers: default(),
            mesh,
        }
    }
}

impl Canvas {
    pub fn on(&mut self, layer: Layer) -> Brush<'_> {
        Brush(&mut self.layers[layer as usize])
    }
}

/// Paints on one layer. Positions and sizes are in metres.
pub struct Brush<'a>(&'a mut Vec<Quad>);

impl Brush<'_> {
    /// A shape whose top points along the unit vector `up`.
    pub fn shape(
        &mut self,
        shape: Shape,
        (at, up): (Vec2, Vec2),
        size: Vec2,
        color: impl Into<LinearRgba>,
    ) {
        let (x, y) = (-up.perp() * size.x / 2.0, up * size.y / 2.0);
        self.0.push(Quad {
            corners: [at - x - y, at + x - y, at + x + y, at - x + y],
            colors: [color.into(); 4],
            texture: shape.area(),
        });
    }

    /// An upright shape that is as wide as it is high.
    pub fn spot(&mut self, shape: Shape, at: Vec2, radius: f32, color: impl Into<LinearRgba>) {
        self.shape(shape, (at, Vec2::Y), Vec2::splat(radius * 2.0), color);
    }

    /// A plain quad with a colour at each corner. Repeat a corner for a triangle.
    pub fn quad(&mut self, corners: [Vec2; 4], colors: [LinearRgba; 4]) {
        let texture = Rect::from_center_size(Shape::Disc.area().center(), Vec2::ZERO);
        self.0.push(Quad {
            corners,
            colors,
            texture,
        });
    }

    pub fn rect(&mut self, Rect { min, max }: Rect, color: impl Into<LinearRgba>) {
        let corners = [min, min.with_x(max.x), max, max.with_x(min.x)];
        self.quad(corners, [color.into(); 4]);
    }

    /// A line whose colour runs from the first to the second.
    pub fn line(&mut self, from: Vec2, to: Vec2, width: f32, colors: [impl Into<LinearRgba>; 2]) {
        let side = (to - from).normalize_or_zero().perp() * width / 2.0;
        let [first, last] = colors.map(Into::into);
        let corners = [from + side, from - side, to - side, to + side];
        self.quad(corners, [first, first, last, last]);
    }

    /// A part of a ring, `angle` radians wide round the unit vector `toward`, with its inner and outer radii and colours.
    pub fn arc(
        &mut self,
        (at, toward): (Vec2, Vec2),
        angle: f32,
        [inner, outer]: [f32; 2],
        colors: [impl Into<LinearRgba>; 2],
    ) {
        let steps = (angle * (4.0 + outer.min(6.0))).ceil().max(1.0);
        let ([near, far], turn) = (colors.map(Into::into), Vec2::from_angle(angle / steps));
        let mut way = Vec2::from_angle(-angle / 2.0).rotate(toward);
        for _ in 0..steps as u32 {
            let next = turn.rotate(way);
            let corners = [way * inner, way * outer, next * outer, next * inner];
            self.quad(corners.map(|corner| at + corner), [near, far, far, near]);
            way = next;
        }
    }

    /// A whole ring with soft edges.
    pub fn ring(&mut self, at: Vec2, radius: f32, width: f32, color: impl Into<LinearRgba>) {
        let color = color.into();
        for edge in [(radius - width).max(0.0), radius + width] {
            let colors = [color, color.with_alpha(0.0)];
            self.arc((at, Vec2::Y), std::f32::consts::TAU, [radius, edge], colors);
        }
    }
}

fn mesh_of(quads: impl Iterator<Item = Quad>) -> Mesh {
    // A mesh may not be empty.
    let nothing = Quad {
        corners: [Vec2::ZERO; 4],
        colors: [LinearRgba::NONE; 4],
        texture: Rect::default(),
    };
    let (mut positions, mut uvs, mut colors, mut indices) = (vec![], vec![], vec![], vec![]);
    for quad in quads.chain([nothing]) {
        let (Rect { min, max }, first) = (quad.texture, positions.len() as u32);
        indices.extend([0, 1, 2, 0, 2, 3].map(|corner| first + corner));
        positions.extend(quad.corners.map(|corner| corner.extend(0.0)));
        uvs.extend([min, min.with_x(max.x), max, max.with_x(min.x)]);
        colors.extend(quad.colors.map(LinearRgba::to_f32_array));
    }
    Mesh::new(
        PrimitiveTopology::TriangleList,
        RenderAssetUsages::default(),
    )
    .with_inserted_attribute(Mesh::ATTRIBUTE_POSITION, positions)
    .with_inserted_attribute(Mesh::ATTRIBUTE_UV_0, uvs)
    .with_inserted_attribute(Mesh::ATTRIBUTE_COLOR, colors)
    .with_inserted_indices(Indices::U32(indices))
}

pub fn upload(mut canvas: ResMut<Canvas>, mut meshes: ResMut<Assets<Mesh>>) {
    let painted = mesh_of(canvas.layers.iter_mut().flat_map(|quads| quads.drain(..)));
    if let Some(mut mesh) = meshes.get_mut(&canvas.mesh) {
        *mesh = painted;
    }
}
