//! The cells that can be walked between, for choosing spots and for bots' own planning.

use bevy::prelude::*;
use pathfinding::directed::bfs::bfs_reach;

use crate::sim::RandomStream;
use crate::space::TileGrid;

/// One connected area of a grid.
#[derive(Resource, Clone, Debug)]
pub(crate) struct Ground {
    grid: TileGrid,
    /// In order of the steps that they are from the first.
    cells: Vec<IVec2>,
}

impl Ground {
    /// The area that holds a position.
    pub fn around(grid: &TileGrid, at: Vec2) -> Self {
        let mut ground = Self {
            grid: grid.clone(),
            cells: Vec::new(),
        };
        ground.cells = ground.outward_from(at).collect();
        ground
    }

    /// The largest area, unless every cell is blocked.
    pub fn largest(grid: &TileGrid) -> Option<Self> {
        let mut rest = Self {
            grid: grid.clone(),
            cells: Vec::new(),
        };
        let size = grid.size().as_ivec2();
        let mut best = Vec::new();
        for cell in (0..size.y).flat_map(|y| (0..size.x).map(move |x| IVec2::new(x, y))) {
            if rest.is_free(cell) {
                let area: Vec<_> = rest.outward_from(middle_of(cell)).collect();
                area.iter().for_each(|&cell| rest.grid.block(cell));
                if area.len() > best.len() {
                    best = area;
                }
            }
        }
        Some(Self::around(grid, middle_of(*best.first()?)))
    }

    pub fn is_free(&self, cell: IVec2) -> bool {
        !self.grid.is_blocked(cell)
    }

    /// The middle of a random cell.
    pub fn spot(&self, random: &mut RandomStream) -> Vec2 {
        middle_of(random.pick(&self.cells).copied().unwrap_or_default())
    }

    /// Every cell that can be reached from a position, the fewest steps first.
    pub fn outward_from(&self, at: Vec2) -> impl Iterator<Item = IVec2> {
        bfs_reach(at.floor().as_ivec2(), |&cell| {
            let beside = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y].map(|step| cell + step);
            beside.into_iter().filter(|&cell| self.is_free(cell))
        })
    }
}

pub(crate) fn middle_of(cell: IVec2) -> Vec2 {
    cell.as_vec2() + 0.5
}
