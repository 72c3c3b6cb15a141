//! The floors of a 3D level as cells of 1 m, worked out a chunk at a time when first asked for.

use std::{
    ops::Range,
    sync::{Arc, Mutex, PoisonError},
};

use bevy::platform::collections::HashMap;
use bevy::prelude::*;

use super::{
    floors::Floors,
    lattice::{CHUNK, MOST_CHUNKS, SPOTS, ways},
};
use crate::sim::Point;

/// Spots in one column that are nearer than this in height are on one floor, in metres.
const SAME_FLOOR: f32 = 1.0;

/// A spot to stand on, in one cell of one floor.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stand {
    pub cell: IVec2,
    pub at: Point,
    /// The height of the stand that one can walk to in the next cell along each axis.
    onward: [Option<f32>; 2],
}

/// A cache. What it holds depends only on the floors, so who asked first makes no difference.
#[derive(Debug, Default)]
pub(super) struct Stands(Mutex<HashMap<IVec2, Arc<[Stand]>>>);

/// The stands of an area, row by row and then from the lowest up.
pub(super) struct Stack {
    pub stands: Vec<Stand>,
    /// For each stand, axis and way, back and then forward, the stand that one can walk to.
    pub steps: Vec<[[Option<u32>; 2]; 2]>,
}

impl Stack {
    /// `area.max` is not in it.
    pub fn new(area: IRect, floors: &dyn Floors) -> Self {
        let mut chunks = floors
            .stands()
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        if chunks.len() > MOST_CHUNKS {
            chunks.clear();
        }
        let [min, max] = [area.min, area.max - 1].map(|at| at.div_euclid(IVec2::splat(CHUNK)));
        let mut stands: Vec<Stand> = Vec::new();
        for key in (min.y..=max.y).flat_map(|y| (min.x..=max.x).map(move |x| IVec2::new(x, y))) {
            let chunk = chunks
                .entry(key)
                .or_insert_with(|| work_out(key * CHUNK, floors));
            stands.extend(
                chunk
                    .iter()
                    .filter(|it| it.cell.cmpge(area.min).all() && it.cell.cmplt(area.max).all()),
            );
        }
        stands.sort_by_key(|it| (it.cell.y, it.cell.x));
        let mut stack = Self {
            steps: vec![default(); stands.len()],
            stands,
        };
        for (index, axis) in (0..stack.stands.len()).flat_map(|index| [(index, 0), (index, 1)]) {
            let Stand { cell, onward, .. } = stack.stands[index];
            let mut column = stack.column(cell + IVec2::AXES[axis]);
            if let Some(next) = column.find(|&it| Some(stack.stands[it].at.height) == onward[axis])
            {
                stack.steps[index][axis][1] = Some(next as u32);
                stack.steps[next][axis][0] = Some(index as u32);
            }
        }
        stack
    }

    pub fn column(&self, cell: IVec2) -> Range<usize> {
        let first = self
            .stands
            .partition_point(|it| (it.cell.y, it.cell.x) < (cell.y, cell.x));
        first
            ..first
                + self.stands[first..]
                    .iter()
                    .take_while(|it| it.cell == cell)
                    .count()
    }
}

fn work_out(corner: IVec2, floors: &dyn Floors) -> Arc<[Stand]> {
    let square =
        |side: i32| (0..side * side).map(move |index| IVec2::new(index % side, index / side));
    let column = |offset: IVec2| {
        let mut found: Vec<Point> = Vec::new();
        for ground in SPOTS.map(|spot| (corner + offset).as_vec2() + Vec2::from(spot)) {
            for height in floors.heights(ground) {
                if found
                    .iter()
                    .all(|it| (it.height - height).abs() >= SAME_FLOOR)
                {
                    found.push(Point::new(ground, height));
                }
            }
        }
        found.sort_by(|a, b| a.height.total_cmp(&b.height));
        found
    };
    let columns: Vec<_> = square(CHUNK + 1).map(column).collect();
    let column = |offset: IVec2| columns[(offset.y * (CHUNK + 1) + offset.x) as usize].iter();
    let stands = square(CHUNK).flat_map(|offset| {
        column(offset).map(move |&at| {
            let leads_to = |next: &Point, step| {
                let walk = |way: &[Vec2; 4]| {
                    way[1..]
                        .iter()
                        .try_fold(at, |at, &corner| floors.walk(at, corner))
                };
                let is_there = |end: Point| (end.height - next.height).abs() < SAME_FLOOR / 2.0;
                (at.height - next.height).abs() < SAME_FLOOR * 2.0
                    && ways(at.ground, next.ground, step)
                        .iter()
                        .filter_map(walk)
                        .any(is_there)
            };
            let onward = IVec2::AXES.map(|step| {
                column(offset + step)
                    .find(|next| leads_to(next, step))
                    .map(|it| it.height)
            });
            Stand {
                cell: corner + offset,
                at,
                onward,
            }
        })
    });
    stands.collect()
}
