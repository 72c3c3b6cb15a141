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

/// A spot to stand on, in one cell of one floor.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FloorCell {
    pub cell: IVec2,
    pub at: Point,
    /// The height of the floor cell that can be walked to next along each axis.
    onward: [Option<f32>; 2],
}

pub(crate) type FloorCells = ChunkCache<FloorCell>;

/// The floor cells of an area: the lowest of each column row by row, then the second lowest, and so on. In this
/// order, a change to the level renumbers only the cells that it touches.
pub(crate) struct FloorGrid {
    pub stands: Vec<Option<FloorCell>>,
    /// For each floor cell, axis and direction (back, then forward), the neighbour that can be walked to.
    pub steps: Vec<[[Option<u32>; 2]; 2]>,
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
        let mut stands = vec![None; columns];
        for key in keys_in(IRect { min, max }) {
            let chunk = floors.cell_cache().get(key, |at| compute_chunk(at, floors));
            for column in chunk.chunk_by(|a, b| a.cell == b.cell) {
                let Some(first) = lowest(column[0].cell) else {
                    continue;
                };
                stands.resize(stands.len().max(column.len() * columns), None);
                for (layer, &stand) in column.iter().enumerate() {
                    stands[first + layer * columns] = Some(stand);
                }
            }
        }
        let mut steps = vec![[[None; 2]; 2]; stands.len()];
        for (index, axis) in (0..stands.len()).flat_map(|index| [(index, 0), (index, 1)]) {
            let next = stands[index].and_then(|FloorCell { cell, onward, .. }| {
                let (height, first) = (onward[axis]?, lowest(cell + IVec2::AXES[axis])?);
                let mut column = (first..stands.len()).step_by(columns);
                column.find(|&next| stands[next].is_some_and(|stand| stand.at.height == height))
            });
            if let Some(next) = next {
                steps[index][axis][1] = Some(next as u32);
                steps[next][axis][0] = Some(index as u32);
            }
        }
        Self { stands, steps }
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
                let step_to = |at, &corner: &Vec2| floors.walk(at, corner);
                let walk = |route: &[Vec2; 4]| route[1..].iter().try_fold(at, step_to);
                let is_there = |end: Point| (end.height - next.height).abs() < SAME_FLOOR / 2.0;
                let routes = ways(at.ground, next.ground, step);
                (at.height - next.height).abs() < SAME_FLOOR * 2.0
                    && routes.iter().filter_map(walk).any(is_there)
            };
            let onward = IVec2::AXES.map(|step| {
                let next = column(offset + step).find(|next| leads_to(next, step));
                next.map(|next| next.height)
            });
            let cell = corner + offset;
            FloorCell { cell, at, onward }
        })
    });
    stands.collect()
}
