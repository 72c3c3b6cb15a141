//! A flood-filled connected area of the grid, for random positions and bots' path planning.

use bevy::prelude::*;
use pathfinding::directed::bfs::bfs_reach;

use crate::settings::file::FileError;
use crate::sim::RandomStream;
use crate::space::TileGrid;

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

    /// Every cell that can be reached from a position, the fewest steps first.
    pub fn flood_fill(&self, at: Vec2) -> impl Iterator<Item = IVec2> {
        bfs_reach(at.floor().as_ivec2(), |&cell| {
            let beside = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y].map(|step| cell + step);
            beside.into_iter().filter(|&cell| self.is_free(cell))
        })
    }
}

pub(crate) fn cell_centre(cell: IVec2) -> Vec2 {
    cell.as_vec2() + 0.5
}
