//! Levels made of square cells, and the `.map` format.

use bevy::math::Affine3A;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    Blocks,
    obstacle::corners,
    solid::{Solid, Span},
};
use crate::sim::{Axes, FileError, decode};

/// A grid of cells, each free or blocking both movement and sight.
///
/// A cell is one unit wide, so scale the transform for larger ones. Cell (0, 0) starts at the
/// transform; columns run along X and rows along the other ground axis. Unless the game inserts
/// [`LevelBounds`](super::LevelBounds), the grids are the bounds of the level.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[reflect(Component)]
#[require(Transform)]
pub struct TileGrid {
    size: UVec2,
    blocked: Vec<bool>,
}

impl TileGrid {
    /// The most columns or rows that a grid may have.
    pub const MAX_SIDE: u32 = 4096;

    /// A grid of free cells. A side longer than [`Self::MAX_SIDE`] is logged and cut to that.
    pub fn new(columns: u32, rows: u32) -> Self {
        let size = UVec2::new(columns, rows).min(UVec2::splat(Self::MAX_SIDE));
        if size != UVec2::new(columns, rows) {
            error!("a tile grid of {columns} by {rows} is too large, and is cut to {size}");
        }
        Self {
            size,
            blocked: vec![false; size.element_product() as usize],
        }
    }

    /// Reads rows of `.map` characters: `.`, `G` and `S` are free; `@`, `O`, `T` and `W` are not.
    pub fn from_rows(rows: &[impl AsRef<str>]) -> Result<Self, FileError> {
        let columns = rows.first().map_or(0, |row| row.as_ref().chars().count());
        let rows: Vec<_> = (1..).zip(rows.iter().map(AsRef::as_ref)).collect();
        Self::from_lines(&rows, columns)
    }

    /// Reads a `.map` file: the header lines `type`, `height`, `width` and `map`, then the rows.
    /// `//` starts a comment, and so does `#` on a line of the header.
    pub fn from_map(bytes: &[u8]) -> Result<Self, FileError> {
        let text = decode(bytes)?;
        let lines = (1..).zip(
            text.lines()
                .map(|line| line.split("//").next().unwrap_or(line).trim()),
        );
        let mut lines = lines.filter(|(_, line)| !line.is_empty());
        let (mut width, mut height) = (None, None);
        let header_end = loop {
            let Some((number, line)) = lines.next() else {
                let cause = "the file ends before the line `map`";
                return Err(FileError::at(text.lines().count().max(1), 1, cause));
            };
            let (key, value) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
            let side = || {
                let side = value.trim().parse::<u32>().ok();
                let side = side.filter(|side| (1..=Self::MAX_SIDE).contains(side));
                side.map(|side| side as usize).ok_or_else(|| {
                    let most = Self::MAX_SIDE;
                    let cause = format!("`{key}` must be a whole number from 1 to {most}");
                    FileError::at(number, key.len() + 2, cause)
                })
            };
            match key.to_ascii_lowercase().as_str() {
                "type" => {}
                comment if comment.starts_with('#') => {}
                "width" => width = Some(side()?),
                "height" => height = Some(side()?),
                "map" => break number,
                _ => {
                    let cause = "expected `type`, `height`, `width` or `map`";
                    return Err(FileError::at(number, 1, cause));
                }
            }
        };
        let Some((width, height)) = width.zip(height) else {
            let cause = "the header needs both `height` and `width`";
            return Err(FileError::at(header_end, 1, cause));
        };
        let rows: Vec<_> = lines.by_ref().take(height + 1).collect();
        if rows.len() != height {
            let line = rows
                .get(height)
                .or(rows.last())
                .map_or(header_end, |row| row.0);
            let cause = format!(
                "the header says {height} rows, and there are {}",
                rows.len() + lines.count()
            );
            return Err(FileError::at(line, 1, cause));
        }
        Self::from_lines(&rows, width)
    }

    fn from_lines(rows: &[(usize, &str)], columns: usize) -> Result<Self, FileError> {
        if rows.len().max(columns) > Self::MAX_SIDE as usize {
            let cause = format!("a grid has at most {} rows and columns", Self::MAX_SIDE);
            return Err(FileError::at(1, 1, cause));
        }
        let mut blocked = Vec::new();
        for &(line, row) in rows {
            for (column, cell) in (1..).zip(row.chars()) {
                blocked.push(match cell {
                    '.' | 'G' | 'S' => false,
                    '@' | 'O' | 'T' | 'W' => true,
                    _ => {
                        let cause = format!("{cell:?} is not one of the cells . G S @ O T W");
                        return Err(FileError::at(line, column, cause));
                    }
                });
            }
            if row.len() != columns {
                let cause = format!("the row has {} cells, and needs {columns}", row.len());
                return Err(FileError::at(line, row.len().min(columns) + 1, cause));
            }
        }
        let size = UVec2::new(columns as u32, rows.len() as u32);
        let grid = Self { size, blocked };
        grid.runs()
            .map_err(|cause| FileError::Inconsistent(format!("the level is refused: {cause}")))?;
        Ok(grid)
    }

    /// The number of columns and rows.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// Whether a cell is blocked. Every cell outside the grid is.
    pub fn is_blocked(&self, cell: IVec2) -> bool {
        let cell = self.index(cell).and_then(|index| self.blocked.get(index));
        cell.copied().unwrap_or(true)
    }

    /// Blocks a cell. One outside the grid is blocked already.
    pub fn block(&mut self, cell: IVec2) {
        self.set(cell, true);
    }

    /// Frees a cell. One outside the grid stays blocked.
    pub fn free(&mut self, cell: IVec2) {
        self.set(cell, false);
    }

    /// The blocked cells, merged into rectangles that do not overlap.
    pub fn blocked_rectangles(&self) -> Vec<URect> {
        self.rectangles_up_to(usize::MAX)
    }

    /// The blocked rectangles, unless there are too many to build a level from.
    fn runs(&self) -> Result<Vec<URect>, &'static str> {
        const MOST: usize = 250_000;
        if self.size.max_element() > Self::MAX_SIDE {
            return Err("it has more than 4096 rows or columns");
        }
        Some(self.rectangles_up_to(MOST))
            .filter(|it| it.len() <= MOST)
            .ok_or("its blocked cells make more than 250000 rectangles")
    }

    /// It stops soon after it has more than `most`.
    fn rectangles_up_to(&self, most: usize) -> Vec<URect> {
        let mut finished = Vec::new();
        let mut growing: Vec<URect> = Vec::new();
        for y in 0..self.size.y {
            let mut above = std::mem::take(&mut growing).into_iter().peekable();
            let blocked = |x: u32| self.is_blocked(UVec2::new(x, y).as_ivec2());
            let mut x = 0;
            while let Some(start) = (x..self.size.x).find(|&x| blocked(x)) {
                x = (start..self.size.x)
                    .find(|&x| !blocked(x))
                    .unwrap_or(self.size.x);
                finished.extend(std::iter::from_fn(|| above.next_if(|r| r.min.x < start)));
                let same = above.next_if(|r| (r.min.x, r.max.x) == (start, x));
                growing.push(URect::new(start, same.map_or(y, |r| r.min.y), x, y + 1));
            }
            finished.extend(above);
            if finished.len() > most {
                break;
            }
        }
        finished.extend(growing);
        finished
    }

    fn set(&mut self, cell: IVec2, blocked: bool) {
        if let Some(cell) = self.index(cell).and_then(|at| self.blocked.get_mut(at)) {
            *cell = blocked;
        }
    }

    fn index(&self, cell: IVec2) -> Option<usize> {
        let inside = cell.cmpge(IVec2::ZERO).all() && cell.as_uvec2().cmplt(self.size).all();
        inside.then(|| cell.y as usize * self.size.x as usize + cell.x as usize)
    }

    /// The ground that the grid covers and its blocked parts, or why it has no shape.
    pub(super) fn solids(
        &self,
        at: Affine3A,
        axes: &Axes,
    ) -> Result<(Rect, Vec<Solid>), &'static str> {
        let solid = |cells: URect| {
            let outline = corners(cells.as_rect()).into_iter();
            let outline = outline.map(|c| axes.ground(at.transform_point3(axes.lift(c))));
            Solid::new(outline.collect(), Span::ALL, Blocks::MovementAndSight)
        };
        let whole = solid(URect::from_corners(UVec2::ZERO, self.size))?;
        let parts: Result<_, _> = self.runs()?.into_iter().map(solid).collect();
        Ok((whole.bounds, parts?))
    }
}
