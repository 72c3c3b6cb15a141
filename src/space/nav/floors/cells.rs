//! The floors of a 3D level as a multi-layer grid of 1 m cells, computed lazily a chunk at a time.

use std::sync::Arc;

use bevy::prelude::*;

use super::Floors;
use crate::sim::Point;
use crate::space::{
    geometry::{
        chunk_cache::{CHUNK, ChunkCache},
        sparse_grid::keys_in,
    },
    walls::walkable_cells::{SPOTS, ways},
};

/// Spots in one column that are nearer than this in height are on one floor, in metres.
const SAME_FLOOR: f32 = 1.0;

const NO_STEP: u32 = u32::MAX;

/// A spot to stand on, in one cell of one floor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FloorCell {
    pub cell: IVec2,
    pub at: Point,
    /// Which floor cell of the next column along each axis can be walked to, counted from the lowest.
    onward: [Option<u16>; 2],
}

pub(crate) type FloorCells = ChunkCache<FloorCell>;

/// The floor cells of an area: the lowest of each column row by row, then the second lowest, and so on. In this
/// order, a change to the level renumbers only the cells that it touches.
pub(crate) struct FloorGrid {
    pub stands: Vec<Option<Point>>,
    /// For each floor cell, axis and direction (back, then forward), the neighbour that can be walked to, or `NO_STEP`.
    steps: Vec<[[u32; 2]; 2]>,
}

impl FloorGrid {
    /// `area.max` is exclusive.
    pub fn new(area: IRect, floors: &dyn Floors) -> Self {
        let columns = area.size().element_product() as usize;
        let lowest = |cell: IVec2| {
            let is_inside = cell.cmpge(area.min).all() && cell.cmplt(area.max).all();
            let within = cell - area.min;
            is_inside.then(|| (within.y * area.width() + within.x) as usize)
        };
        let [min, max] = [area.min, area.max - 1].map(|at| at.div_euclid(IVec2::splat(CHUNK)));
        let chunk = |key| floors.cell_cache().get(key, |at| compute_chunk(at, floors));
        let chunks = Vec::from_iter(keys_in(IRect { min, max }).map(chunk));
        let all = (chunks.iter())
            .flat_map(|chunk| chunk.chunk_by(|a, b| a.cell == b.cell))
            .filter_map(|column| Some((lowest(column[0].cell)?, column)));
        let layers = all.clone().map(|(_, column)| column.len()).max();
        let mut stands = vec![None; layers.unwrap_or(1) * columns];
        let mut steps = vec![[[NO_STEP; 2]; 2]; stands.len()];
        for (first, column) in all {
            let beside = IVec2::AXES.map(|step| lowest(column[0].cell + step));
            for (layer, stand) in column.iter().enumerate() {
                let index = first + layer * columns;
                stands[index] = Some(stand.at);
                for (axis, beside) in beside.into_iter().enumerate() {
                    if let Some((lowest, layer)) = beside.zip(stand.onward[axis])
                        && let next = lowest + usize::from(layer) * columns
                        && next < steps.len()
                    {
                        steps[index][axis][1] = next as u32;
                        steps[next][axis][0] = index as u32;
                    }
                }
            }
        }
        Self { stands, steps }
    }

    /// The floor cell one step along an axis, forward or back, if one can walk there.
    #[inline]
    pub fn step(&self, cell: usize, axis: usize, forward: bool) -> Option<usize> {
        let next = self.steps[cell][axis][usize::from(forward)];
        (next != NO_STEP).then_some(next as usize)
    }
}

fn compute_chunk(corner: IVec2, floors: &dyn Floors) -> Arc<[FloorCell]> {
    let square =
        |side: i32| (0..side * side).map(move |index| IVec2::new(index % side, index / side));
    let column = |offset: IVec2| {
        let mut found: Vec<Point> = Vec::new();
        for ground in SPOTS.map(|spot| (corner + offset).as_vec2() + Vec2::from(spot)) {
            for height in floors.heights(ground) {
                let is_apart = |other: &Point| (other.height - height).abs() >= SAME_FLOOR;
                if found.iter().all(is_apart) {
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
                let walk = |route: &[Vec2; 4]| {
                    let mut legs = route.windows(2).filter(|leg| leg[0] != leg[1]);
                    legs.try_fold(at, |at, leg| floors.walk(at, leg[1]))
                };
                let is_there = |end: Point| (end.height - next.height).abs() < SAME_FLOOR / 2.0;
                let routes = ways(at.ground, next.ground, step);
                (at.height - next.height).abs() < SAME_FLOOR * 2.0
                    && routes.iter().filter_map(walk).any(is_there)
            };
            let onward = IVec2::AXES.map(|step| {
                let next = column(offset + step).position(|next| leads_to(next, step));
                next.and_then(|layer| u16::try_from(layer).ok())
            });
            let cell = corner + offset;
            FloorCell { cell, at, onward }
        })
    });
    stands.collect()
}
