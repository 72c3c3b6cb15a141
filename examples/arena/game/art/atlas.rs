//! The texture atlas: a few grey shapes, from signed distance functions, that are tinted and stretched into everything.

use std::f32::consts::TAU;

use bevy::{
    asset::RenderAssetUsages,
    image::ImageSampler,
    math::FloatPow,
    prelude::*,
    render::render_resource::{Extent3d, TextureDimension, TextureFormat},
};

/// The side of a shape's cell, in pixels.
const CELL: u32 = 128;
const MIP_LEVELS: u32 = 5;

/// The share of its cell that a shape fills. The rest keeps filtering from reaching the next one.
const FILL: f32 = 0.875;

/// The width of an outline, where a shape's radius is 1.
const OUTLINE: f32 = 0.17;

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// Flat, with no outline.
    Disc,
    /// Bright in the middle, and fading to nothing.
    Glow,
    /// A shaded disc with an outline.
    Ball,
    /// A rounded square with an outline.
    Block,
    /// A triangle with an outline, which points up.
    Spike,
    /// A bush from above.
    Leaves,
    /// The joints and stains of paving, in see-through black.
    Paving,
    /// A crate's planks.
    Planks,
}

/// Value noise from 0 to 1, which is the same for the same cell.
pub fn noise(cell: IVec2) -> f32 {
    let mixed =
        (cell.x as u32).wrapping_mul(0x9E37_79B1) ^ (cell.y as u32).wrapping_mul(0x85EB_CA77);
    let mixed = (mixed ^ (mixed >> 15)).wrapping_mul(0x2C1B_3C6D);
    ((mixed ^ (mixed >> 13)) & 0xFFFF) as f32 / 65_535.0
}

fn rounded_square(at: Vec2, corner: f32) -> f32 {
    let out = at.abs() - 1.0 + corner;
    out.max(Vec2::ZERO).length() + out.max_element().min(0.0) - corner
}

impl Shape {
    const ALL: [Self; 8] = [
        Self::Disc,
        Self::Glow,
        Self::Ball,
        Self::Block,
        Self::Spike,
        Self::Leaves,
        Self::Paving,
        Self::Planks,
    ];

    /// Its texture coordinates.
    pub fn area(self) -> Rect {
        let cell = Vec2::new(1.0 / Self::ALL.len() as f32, 1.0);
        Rect::from_center_size(cell * Vec2::new(self as u8 as f32 + 0.5, 0.5), cell * FILL)
    }

    /// The brightness and the opacity at a point from -1 to 1, where a pixel is `pixel` wide.
    fn sample(self, at: Vec2, pixel: f32) -> (f32, f32) {
        let inside = |distance: f32| (0.5 - distance / pixel).clamp(0.0, 1.0);
        let outlined = |distance: f32, width: f32, shade: f32| {
            (
                0.2_f32.lerp(shade, inside(distance + width)),
                inside(distance),
            )
        };
        let radius = at.length();
        match self {
            Self::Disc => (1.0, inside(radius - 1.0)),
            Self::Glow => (1.0, (1.0 - radius).max(0.0).squared()),
            Self::Ball => {
                let shade = 1.0 - 0.3 * at.distance_squared(Vec2::Y * 0.25);
                outlined(radius - 1.0, OUTLINE, shade)
            }
            Self::Block => outlined(rounded_square(at, 0.35), OUTLINE, 0.92 + 0.08 * at.y),
            Self::Spike => {
                let side = (Vec2::new(at.x.abs(), at.y) - Vec2::Y).dot(Vec2::new(0.894, 0.447));
                outlined(side.max(-1.0 - at.y), OUTLINE, 0.9 + 0.1 * at.y)
            }
            Self::Leaves => (0..19_u8).fold((0.25, 0.0), |(shade, cover), index| {
                // Clumps on a spiral, the outer ones first.
                let height = f32::from(index) / 18.0;
                let way = Vec2::from_angle(f32::from(index) * TAU * 0.382);
                let from_clump = at - way * 0.68 * (1.0 - height).sqrt();
                let lit = 0.55 + 0.3 * height + 0.5 * from_clump.dot(Vec2::new(-0.6, 0.8));
                let clump = inside(from_clump.length() - 0.31);
                (shade.lerp(lit, clump), clump.max(cover))
            }),
            Self::Paving => {
                let joint = 1.0 - inside(rounded_square(at, 0.08) + 0.025);
                let grain = |scale: f32| noise((at * scale).floor().as_ivec2());
                (
                    0.0,
                    (0.4 * joint + 0.06 * grain(28.0) + 0.04 * grain(5.0)).min(1.0),
                )
            }
            Self::Planks => {
                let edge = rounded_square(at, 0.06);
                let gap = inside(((at.x * 2.5 + 0.5).rem_euclid(1.0) - 0.5).abs() / 2.5 - 0.02);
                let brace = inside((at.x - at.y).abs() - 0.17);
                let frame = (1.0 - inside(edge + 0.26)).max(brace);
                outlined(edge, 0.06, (0.78 - 0.3 * gap).lerp(1.0, frame))
            }
        }
    }
}

/// Each mip level is sampled from the shapes themselves, so that small ones stay smooth.
pub fn image() -> Image {
    let (count, mut pixels) = (Shape::ALL.len() as u32, Vec::new());
    for side in (0..MIP_LEVELS).map(|level| CELL >> level) {
        let pixel = 2.0 / (side as f32 * FILL);
        for (y, x) in (0..side).flat_map(|y| (0..side * count).map(move |x| (y, x))) {
            let at = (UVec2::new(x % side, y).as_vec2() + 0.5) * pixel - 1.0 / FILL;
            let (shade, opacity) = Shape::ALL[(x / side) as usize].sample(at, pixel);
            pixels.extend([shade, shade, shade, opacity].map(|value| (value * 255.0) as u8));
        }
    }
    let size = Extent3d {
        width: CELL * count,
        height: CELL,
        depth_or_array_layers: 1,
    };
    let (format, usage) = (
        TextureFormat::Rgba8UnormSrgb,
        RenderAssetUsages::RENDER_WORLD,
    );
    let mut image = Image::new_uninit(size, TextureDimension::D2, format, usage);
    image.texture_descriptor.mip_level_count = MIP_LEVELS;
    (image.data, image.sampler) = (Some(pixels), ImageSampler::linear());
    image
}
