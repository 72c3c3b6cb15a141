//! A walkability grid of 1 m cells on flat ground, computed lazily a chunk at a time.

use std::sync::Arc;

use bevy::prelude::*;

use super::{Walls, barriers::Barriers};
use crate::space::geometry::chunk_cache::{CHUNK, ChunkCache};

/// The clearance that a cell's spot has, in metres: that of an actor of the default size.
pub(crate) const CLEARANCE: f32 = 0.3;

/// The standing points tried in each cell, in order, so that a door that is off the grid is not missed.
pub(crate) const SPOTS: [[f32; 2]; 9] = [
    [0.5, 0.5],
    [0.17, 0.5],
    [0.83, 0.5],
    [0.5, 0.17],
    [0.5, 0.83],
    [0.17, 0.17],
    [0.83, 0.17],
    [0.17, 0.83],
    [0.83, 0.83],
];

/// The routes to try between neighbouring spots along an axis: straight, and then offset to each
/// side, so that a doorway in a thin wall is found even if it lies between two rows.
pub(crate) fn ways(from: Vec2, to: Vec2, axis: IVec2) -> [[Vec2; 4]; 5] {
    [0.0, 0.25, -0.25, 0.5, -0.5]
        .map(|metres| axis.perp().as_vec2() * metres)
        .map(|aside| [from, from + aside, to + aside, to])
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Cell {
    /// An index into [`SPOTS`], if there is room to stand.
    spot: Option<u8>,
    /// Whether one can walk to the next cell along each axis.
    pub open: [bool; 2],
}

impl Cell {
    pub fn spot(self, cell: IVec2) -> Option<Vec2> {
        Some(cell.as_vec2() + Vec2::from(SPOTS[usize::from(self.spot?)]))
    }
}

pub(crate) type WalkableCells = ChunkCache<Cell>;

impl WalkableCells {
    /// The cells of an area, row by row. `area.max` is exclusive.
    pub fn cells(&self, area: IRect, walls: &Walls) -> Vec<Cell> {
        let mut cells = Vec::with_capacity(area.size().element_product() as usize);
        for y in area.min.y..area.max.y {
            let mut x = area.min.x;
            while x < area.max.x {
                let key = IVec2::new(x, y).div_euclid(IVec2::splat(CHUNK));
                let within = IVec2::new(x, y) - key * CHUNK;
                let chunk = self.get(key, |corner| compute_chunk(corner, walls));
                let first = within.y * CHUNK + within.x;
                let count = (CHUNK - within.x).min(area.max.x - x);
                cells.extend_from_slice(&chunk[first as usize..(first + count) as usize]);
                x += count;
            }
        }
        cells
    }
}

fn compute_chunk(corner: IVec2, walls: &Walls) -> Arc<[Cell]> {
    let walls = Barriers::of(walls);
    let square =
        |side: i32| (0..side * side).map(move |index| IVec2::new(index % side, index / side));
    let fits = |at: Vec2| !walls.is_inside(at) && walls.nearest_wall(at, CLEARANCE).is_none();
    let standing = Vec::from_iter(square(CHUNK + 1).map(|offset| {
        let spots = SPOTS.map(|spot| (corner + offset).as_vec2() + Vec2::from(spot));
        (0..).zip(spots).find(|&(_, at)| fits(at))
    }));
    let standing = |offset: IVec2| standing[(offset.y * (CHUNK + 1) + offset.x) as usize];
    let cells = square(CHUNK).map(|offset| Cell {
        spot: standing(offset).map(|(spot, _)| spot),
        open: IVec2::AXES.map(|step| {
            let ends = standing(offset).zip(standing(offset + step));
            let is_clear = |leg: &[Vec2]| {
                leg[0] == leg[1] || walls.is_lane_clear(leg[0], leg[1], CLEARANCE / 2.0)
            };
            ends.is_some_and(|((_, from), (_, to))| {
                let routes = ways(from, to, step);
                routes.iter().any(|way| way.windows(2).all(is_clear))
            })
        }),
    });
    cells.collect()
}
