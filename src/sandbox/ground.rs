//! A flood-filled connected area of the grid, for random positions and bots' path planning.

use bevy::{platform::collections::HashMap, prelude::*};
use pathfinding::directed::bfs::bfs_reach;

use crate::settings::file::FileError;
use crate::sim::RandomStream;
use crate::space::TileGrid;

const STEPS: [IVec2; 4] = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];

/// One connected area of a grid.
#[derive(Resource, Clone, Debug)]
pub(crate) struct WalkableArea {
    grid: TileGrid,
    /// In breadth-first order.
    cells: Vec<IVec2>,
}

impl WalkableArea {
    /// The area that holds a position.
    pub fn around(grid: &TileGrid, at: Vec2) -> Self {
        let mut ground = Self {
            grid: grid.clone(),
            cells: Vec::new(),
        };
        ground.cells = ground.flood_fill(at).collect();
        ground
    }

    /// The largest connected area. Fails if every cell is blocked.
    pub fn largest(grid: &TileGrid) -> Result<Self, FileError> {
        let mut rest = Self {
            grid: grid.clone(),
            cells: Vec::new(),
        };
        let size = grid.size().as_ivec2();
        let mut best = Vec::new();
        for cell in (0..size.y).flat_map(|y| (0..size.x).map(move |x| IVec2::new(x, y))) {
            if rest.is_free(cell) {
                let area: Vec<_> = rest.flood_fill(cell_centre(cell)).collect();
                area.iter().for_each(|&cell| rest.grid.block(cell));
                if area.len() > best.len() {
                    best = area;
                }
            }
        }
        let no_room = || FileError::Inconsistent("the level has no free cell".to_owned());
        let first = *best.first().ok_or_else(no_room)?;
        Ok(Self::around(grid, cell_centre(first)))
    }

    pub fn is_free(&self, cell: IVec2) -> bool {
        !self.grid.is_blocked(cell)
    }

    /// The middle of a random cell.
    pub fn random_spot(&self, random: &mut RandomStream) -> Vec2 {
        cell_centre(random.pick(&self.cells).copied().unwrap_or_default())
    }

    /// The middle of each cell on the way to the furthest that is within `most` steps. The first is that of `from`.
    pub fn longest_way(&self, from: Vec2, most: usize) -> Vec<Vec2> {
        let first = from.floor().as_ivec2();
        let (mut ways, mut last) = (HashMap::<_, _>::from_iter([(first, (0, None))]), first);
        for cell in self.flood_fill(from).skip(1) {
            let before = STEPS
                .into_iter()
                .filter_map(|step| Some((ways.get(&(cell + step))?.0, cell + step)));
            let Some((steps, before)) = before
                .min_by_key(|&(steps, _)| steps)
                .filter(|&(steps, _)| steps < most)
            else {
                break;
            };
            ways.insert(cell, (steps + 1, Some(before)));
            last = cell;
        }
        let mut way =
            Vec::from_iter(std::iter::successors(Some(last), |cell| ways[cell].1).map(cell_centre));
        way.reverse();
        way
    }

    /// Every cell that can be reached from a position, the fewest steps first.
    pub fn flood_fill(&self, at: Vec2) -> impl Iterator<Item = IVec2> {
        bfs_reach(at.floor().as_ivec2(), |&cell| {
            let beside = STEPS.map(|step| cell + step);
            beside.into_iter().filter(|&cell| self.is_free(cell))
        })
    }
}

pub(crate) fn cell_centre(cell: IVec2) -> Vec2 {
    cell.as_vec2() + 0.5
}
