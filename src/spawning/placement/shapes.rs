//! Candidate positions for each shape of wave, and at the designer's points.

use std::f32::consts::TAU;

use bevy::prelude::*;

use super::Placer;
use crate::spawning::{Shape, Wait};

/// Metres between candidate positions along a bearing.
const STRIDE: f32 = 1.5;

/// How many bearings are tried on each side of the ideal one.
const BEARINGS: u8 = 24;

/// How many places are tried around one of the designer's points.
const CANDIDATES_PER_POINT: u8 = 16;

impl<'a> Placer<'a> {
    /// The bearing and the distance that a shape gives a slot.
    pub(super) fn ideal(
        &self,
        shape: &Shape,
        heading: f32,
        (slot, count): (usize, usize),
        gap: f32,
    ) -> (f32, f32) {
        let tuning = &self.ctx.tuning.placement;
        let (size, turn, depth, (slot, count)) = match shape {
            Shape::Pincer => {
                let (turn, on_this_side) = ((slot % 2) as f32 / 2.0, (count + 1 - slot % 2) / 2);
                (tuning.pincer, turn, 0.0, (slot / 2, on_this_side))
            }
            Shape::Column => (tuning.column, 0.0, slot as f32 * gap * 1.01, (slot, count)),
            Shape::OneSide => (tuning.one_side, 0.0, 0.0, (slot, count)),
            _ => (tuning.ring, 0.0, 0.0, (slot, count)),
        };
        let share = (slot as f32 + 0.5) / count as f32 - 0.5;
        let bearing = heading + turn * TAU + share * size.arc.to_radians();
        (bearing, size.radius + depth)
    }

    /// Candidates along the ideal bearing, then along bearings further and further off it. None is nearer than
    /// `least` or the `edge` of the view, or more than `depth` beyond the first candidate on its bearing.
    pub(super) fn around(
        &self,
        middle: Vec3,
        (bearing, radius): (f32, f32),
        (least, depth): (f32, f32),
        edge: impl Fn(Vec2) -> f32 + 'a,
    ) -> Candidates<'a> {
        let axes = self.ctx.layout.axes;
        let turns = (0..BEARINGS * 2)
            .map(|turn| f32::from(turn.div_ceil(2)) * if turn % 2 == 0 { 1.0 } else { -1.0 });
        Box::new(turns.flat_map(move |turn| {
            let way = Vec2::from_angle(bearing + turn * TAU / f32::from(BEARINGS * 2));
            let least = least.max(edge(way));
            let (radius, most) = (radius.max(least + 0.01), radius.max(least) + depth);
            let outward = (0_u16..).map(move |step| radius + f32::from(step) * STRIDE);
            let inward = (1_u16..).map(move |step| radius - f32::from(step) * STRIDE);
            let distances = outward
                .take_while(move |&distance| distance <= most)
                .chain(inward.take_while(move |&distance| distance >= least));
            distances.map(move |distance| middle + axes.vector(way * distance))
        }))
    }

    /// Candidates at and close around the designer's spawn points, nearest first. Successive slots start at
    /// different points.
    pub(super) fn at_points(
        &self,
        tag: Option<&str>,
        middle: Vec3,
        slot: usize,
        (radius, gap): (f32, f32),
    ) -> Result<Candidates<'a>, Wait> {
        /// How many of the nearest points a batch is spread over.
        const SPREAD: usize = 3;
        const GOLDEN_ANGLE: f32 = 2.399_963;
        let layout = self.ctx.layout;
        let points = self.ctx.points.iter();
        let points = points.filter(|point| tag.is_none_or(|tag| point.tags.contains(tag)));
        let mut points: Vec<_> = points.map(|point| point.position).collect();
        if points.is_empty() {
            return Err(Wait::NoPoints);
        }
        points.sort_by_key(|&at| layout.axes.distance(at, middle).to_bits());
        let nearest = points.len().min(SPREAD);
        points[..nearest].rotate_left(slot % nearest);
        Ok(Box::new(points.into_iter().flat_map(move |point| {
            (0..CANDIDATES_PER_POINT).map(f32::from).map(move |index| {
                let step = Vec2::from_angle(index * GOLDEN_ANGLE) * index.sqrt() * gap * 0.7;
                layout.slide_with_margin(point, layout.axes.vector(step), radius, 0.02)
            })
        })))
    }
}

pub(super) type Candidates<'a> = Box<dyn Iterator<Item = Vec3> + 'a>;
