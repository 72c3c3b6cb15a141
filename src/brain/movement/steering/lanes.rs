//! SIMD arithmetic on four 2D vectors at once. Sums are written out, so that every platform adds in the same order.

use std::ops::{Add, Mul, Sub};

use bevy::{math::BVec4A, prelude::*};

#[derive(Clone, Copy, Default)]
pub(super) struct Lanes2 {
    pub x: Vec4,
    pub y: Vec4,
}

impl Lanes2 {
    #[inline(always)]
    pub fn new(x: Vec4, y: Vec4) -> Self {
        Self { x, y }
    }

    #[inline(always)]
    pub fn splat(vector: Vec2) -> Self {
        Self::new(Vec4::splat(vector.x), Vec4::splat(vector.y))
    }

    #[inline(always)]
    pub fn dot(self, other: Self) -> Vec4 {
        self.x * other.x + self.y * other.y
    }

    /// Each vector turned a quarter, as [`Vec2::perp`] does.
    #[inline(always)]
    pub fn perp(self) -> Self {
        Self::new(-self.y, self.x)
    }
}

impl Add for Lanes2 {
    type Output = Self;

    #[inline(always)]
    fn add(self, other: Self) -> Self {
        Self::new(self.x + other.x, self.y + other.y)
    }
}

impl Sub for Lanes2 {
    type Output = Self;

    #[inline(always)]
    fn sub(self, other: Self) -> Self {
        Self::new(self.x - other.x, self.y - other.y)
    }
}

impl Mul<Vec4> for Lanes2 {
    type Output = Self;

    #[inline(always)]
    fn mul(self, scale: Vec4) -> Self {
        Self::new(self.x * scale, self.y * scale)
    }
}

#[inline(always)]
pub(super) fn transpose([a, b, c, d]: [Vec4; 4]) -> [Vec4; 4] {
    let all = Mat4::from_cols(a, b, c, d).transpose();
    [all.x_axis, all.y_axis, all.z_axis, all.w_axis]
}

/// The sum of the lanes of each of four vectors.
#[inline(always)]
pub(super) fn sums(four: [Vec4; 4]) -> Vec4 {
    let [a, b, c, d] = transpose(four);
    (a + b) + (c + d)
}

/// The lanes that pass, and zero in the others.
#[inline(always)]
pub(super) fn only(mask: BVec4A, lanes: Vec4) -> Vec4 {
    Vec4::select(mask, lanes, Vec4::ZERO)
}

/// Each lane clamped from 0 to 1.
#[inline(always)]
pub(super) fn saturate(lanes: Vec4) -> Vec4 {
    lanes.max(Vec4::ZERO).min(Vec4::ONE)
}

/// Branchless `clamp_length_max`, because in a crowd its branch is unpredictable.
#[inline(always)]
pub(super) fn clamp_length(length: f32, vector: Vec2) -> Vec2 {
    let share = length / vector.length();
    vector * if share < 1.0 { share } else { 1.0 }
}

/// Extrapolated parallel projection: one step that about satisfies several half-planes at once. `sums` holds the
/// sum of their corrections, and then the sum of the corrections' squared lengths. `most` limits the extrapolation.
#[inline(always)]
pub(super) fn combined_correction(sums: Vec4, most: f32) -> Vec2 {
    let share = sums.z / sums.xy().length_squared();
    sums.xy() * if share < most { share } else { most }
}
