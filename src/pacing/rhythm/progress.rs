//! Run progress, and the curve that gives the peaks' target intensity along it.

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

/// How far through the run the player is, from 0 to 1. Budgets and limits grow with it.
///
/// It follows the level's [`Flow`](crate::pacing::Flow), or with none the clock over
/// [`PacingTuning::run_length`](crate::pacing::PacingTuning::run_length), until the game sets it.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Copy, Debug, Default, PartialEq)]
#[reflect(Resource)]
#[type_path = "bevy_ai_director::pacing::progress"]
pub struct RunProgress {
    pub(crate) timed: f64,
    pub(crate) given: Option<f32>,
}

impl RunProgress {
    /// The share of the run that is behind the player.
    pub fn get(&self) -> f32 {
        self.given.unwrap_or(self.timed as f32)
    }

    /// Sets the progress, such as from objectives met. Flow and the clock then no longer advance it.
    pub fn set(&mut self, share: f32) {
        self.given = Some(if share > 0.0 { share.min(1.0) } else { 0.0 });
    }

    pub(crate) fn step(&mut self, dt: f32, run_length: f32) {
        self.timed = (self.timed + f64::from(dt / run_length)).min(1.0);
    }
}

/// The intensity that peaks aim for, over the run. The game writes it.
///
/// With no points they aim for [`RhythmTuning::peak_from`](crate::pacing::RhythmTuning::peak_from). A file
/// gives it as a list of `(progress, intensity)`.
#[derive(Resource, Reflect, Serialize, Deserialize, Clone, Debug, Default, PartialEq)]
#[reflect(Resource)]
#[type_path = "bevy_ai_director::pacing::progress"]
#[serde(try_from = "Vec<(f32, f32)>", into = "Vec<(f32, f32)>")]
pub struct IntensityCurve(Vec<(f32, f32)>);

/// A point that an [`IntensityCurve`] cannot have.
#[derive(thiserror::Error, Clone, Copy, Debug, PartialEq)]
#[error("the curve's point {0:?} needs a progress and an intensity from 0 to 1")]
pub struct BadCurvePoint((f32, f32));

impl IntensityCurve {
    /// A piecewise linear curve through `(progress, intensity)` points, flat beyond the first and last.
    pub fn new(points: impl IntoIterator<Item = (f32, f32)>) -> Result<Self, BadCurvePoint> {
        let mut points: Vec<_> = points.into_iter().collect();
        let unit = 0.0..=1.0;
        let is_bad = |(progress, intensity): &&(f32, f32)| {
            !unit.contains(progress) || !unit.contains(intensity)
        };
        if let Some(&point) = points.iter().find(is_bad) {
            return Err(BadCurvePoint(point));
        }
        points.sort_by(|(a, _), (b, _)| a.total_cmp(b));
        Ok(Self(points))
    }

    /// The target intensity at `progress`, or `None` if the curve has no points.
    pub fn at(&self, progress: f32) -> Option<f32> {
        let next = self.0.partition_point(|&(at, _)| at <= progress);
        let (before, after) = self.0.split_at(next);
        match (before.last(), after.first()) {
            (Some(&(x0, y0)), Some(&(x1, y1))) => Some(y0.lerp(y1, (progress - x0) / (x1 - x0))),
            (last, first) => last.or(first).map(|&(_, intensity)| intensity),
        }
    }
}

impl TryFrom<Vec<(f32, f32)>> for IntensityCurve {
    type Error = BadCurvePoint;

    fn try_from(points: Vec<(f32, f32)>) -> Result<Self, BadCurvePoint> {
        Self::new(points)
    }
}

impl From<IntensityCurve> for Vec<(f32, f32)> {
    fn from(curve: IntensityCurve) -> Self {
        curve.0
    }
}
