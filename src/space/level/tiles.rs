//! Levels made of square cells, and the `.map` format.

use std::{iter::from_fn, sync::Arc};

use bevy::math::Affine3A;
use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{area_costs::WATER, obstacle::corners};
use crate::settings::{decode, file::FileError};
use crate::sim::Axes;
use crate::space::{
    Blocks,
    geometry::solid::{AreaKind, Solid, Span},
};

/// The area name for `S` cells in a `.map` file.
const SWAMP: &str = "swamp";

/// A rectangle of cells that are all wall, or all one kind of area.
type Run = (URect, Option<AreaKind>);
pub(crate) type RunSolid = (Run, Arc<Solid>);

/// A grid of cells, each free, part of an [`Area`](crate::space::Area), or blocking both movement and sight.
///
/// A cell is one unit wide, so scale the transform for larger ones. Cell (0, 0) starts at the
/// transform; columns run along X and rows along the other ground axis. Unless the game inserts
/// [`LevelBounds`](crate::space::LevelBounds), the grids are the bounds of the level.
#[derive(Component, Reflect, Serialize, Deserialize, Clone, Debug, PartialEq)]
#[reflect(Component)]
#[type_path = "bevy_ai_director::space::tiles"]
#[require(Transform)]
pub struct TileGrid {
    size: UVec2,
    blocked: Vec<bool>,
    /// The names of its areas.
    #[serde(default)]
    #[reflect(default)]
    names: Vec<String>,
    /// For each cell, a 1-based index into `names`, or 0 for no area. Empty if there are no areas.
    #[serde(default)]
    #[reflect(default)]
    areas: Vec<u8>,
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
            names: Vec::new(),
            areas: Vec::new(),
        }
    }

    /// Reads rows of `.map` characters: `.` and `G` are free, and `@`, `O` and `T` are walls. `S` is the
    /// area `"swamp"`, and `W` is the area `"water"`.
    pub fn from_rows(rows: &[impl AsRef<str>]) -> Result<Self, FileError> {
        let columns = rows.first().map_or(0, |row| row.as_ref().chars().count());
        let rows: Vec<_> = (1..).zip(rows.iter().map(AsRef::as_ref)).collect();
        Self::from_lines(&rows, columns)
    }

    /// Reads a `.map` file: the header lines `type`, `height`, `width` and `map`, then the rows.
    /// `//` starts a comment, and so does `#` on a line of the header.
    pub fn from_map(bytes: &[u8]) -> Result<Self, FileError> {
        let text = decode(bytes)?;
        let without_comment = |line| str::split(line, "//").next().unwrap_or(line).trim();
        let lines = (1..).zip(text.lines().map(without_comment));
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
            let last = rows.get(height).or(rows.last());
            let line = last.map_or(header_end, |&(number, _)| number);
            let count = rows.len() + lines.count();
            let cause = format!("the header says {height} rows, and there are {count}");
            return Err(FileError::at(line, 1, cause));
        }
        Self::from_lines(&rows, width)
    }

    fn from_lines(rows: &[(usize, &str)], columns: usize) -> Result<Self, FileError> {
        if rows.len().max(columns) > Self::MAX_SIDE as usize {
            let cause = format!("a grid has at most {} rows and columns", Self::MAX_SIDE);
            return Err(FileError::at(1, 1, cause));
        }
        let (mut blocked, mut marked) = (Vec::new(), Vec::new());
        for (y, &(line, row)) in (0..).zip(rows) {
            for (column, cell) in (1..).zip(row.chars()) {
                let at = IVec2::new(column as i32 - 1, y);
                blocked.push(match cell {
                    'S' | 'W' => {
                        marked.push((at, if cell == 'S' { SWAMP } else { WATER }));
                        false
                    }
                    '.' | 'G' => false,
                    '@' | 'O' | 'T' => true,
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
        let mut grid = Self {
            blocked,
            ..Self::new(columns as u32, rows.len() as u32)
        };
        for (cell, name) in marked {
            grid.mark(cell, name);
        }
        grid.runs()
            .map_err(|cause| FileError::Inconsistent(format!("the level is refused: {cause}")))?;
        Ok(grid)
    }

    /// The number of columns and rows.
    pub fn size(&self) -> UVec2 {
        self.size
    }

    /// Whether a cell is a wall, or is water. Every cell outside the grid is blocked.
    pub fn is_blocked(&self, cell: IVec2) -> bool {
        self.is_wall(cell) || self.area(cell) == Some(WATER)
    }

    /// The name of the area that a cell is part of.
    pub fn area(&self, cell: IVec2) -> Option<&str> {
        let number = self.areas.get(self.index(cell)?)?.checked_sub(1)?;
        self.names.get(usize::from(number)).map(String::as_str)
    }

    /// Frees a cell, and makes it part of an area. A grid has at most 255 area names; any more are logged
    /// and ignored.
    pub fn mark(&mut self, cell: IVec2, area: &str) {
        let known = self.names.iter().position(|name| name == area);
        let Ok(number) = u8::try_from(known.unwrap_or(self.names.len()) + 1) else {
            error_once!("a tile grid has 255 kinds of area already, so {area:?} is left out");
            return;
        };
        self.free(cell);
        self.areas.resize(self.blocked.len(), 0);
        if let Some(own) = self.index(cell).and_then(|at| self.areas.get_mut(at)) {
            *own = number;
            self.names.extend(known.is_none().then(|| area.to_owned()));
        }
    }

    /// Blocks a cell. Cells outside the grid are already blocked.
    pub fn block(&mut self, cell: IVec2) {
        self.set(cell, true);
    }

    /// Makes a cell plain ground. Cells outside the grid stay blocked.
    pub fn free(&mut self, cell: IVec2) {
        self.set(cell, false);
    }

    /// The blocked cells, merged into rectangles that do not overlap.
    pub fn blocked_rectangles(&self) -> Vec<URect> {
        let cell =
            |index: usize| UVec2::new(index as u32 % self.size.x, index as u32 / self.size.x);
        self.rectangles(usize::MAX, |index| self.is_blocked(cell(index).as_ivec2()))
    }

    /// The rectangles of its walls and areas, unless there are too many to build a level from.
    fn runs(&self) -> Result<Vec<Run>, &'static str> {
        const MAX_RUNS: usize = 250_000;
        if self.size.max_element() > Self::MAX_SIDE {
            return Err("it has more than 4096 rows or columns");
        }
        let walls = self.rectangles(MAX_RUNS, |index| self.blocked.get(index) != Some(&false));
        let mut runs = Vec::from_iter(walls.into_iter().map(|cells| (cells, None)));
        for (number, name) in (1..=u8::MAX).zip(&self.names) {
            let is_in = |index: usize| self.areas.get(index) == Some(&number);
            let cells = self.rectangles(MAX_RUNS.saturating_sub(runs.len()), is_in);
            let kind = Some(AreaKind::named(name));
            runs.extend(cells.into_iter().map(|cells| (cells, kind)));
        }
        Some(runs)
            .filter(|runs| runs.len() <= MAX_RUNS)
            .ok_or("its blocked cells make more than 250000 rectangles")
    }

    fn is_wall(&self, cell: IVec2) -> bool {
        let cell = self.index(cell).and_then(|index| self.blocked.get(index));
        cell.copied().unwrap_or(true)
    }

    /// Greedy meshing: the cells whose indices pass a test, as rectangles. It stops soon after it has more than `most`.
    fn rectangles(&self, most: usize, test: impl Fn(usize) -> bool) -> Vec<URect> {
        let mut finished = Vec::new();
        let mut growing: Vec<URect> = Vec::new();
        for y in 0..self.size.y {
            let mut above = std::mem::take(&mut growing).into_iter().peekable();
            let row = y as usize * self.size.x as usize;
            let passes = |x: u32| test(row + x as usize);
            let mut x = 0;
            while let Some(start) = (x..self.size.x).find(|&x| passes(x)) {
                x = (start..self.size.x)
                    .find(|&x| !passes(x))
                    .unwrap_or(self.size.x);
                finished.extend(from_fn(|| above.next_if(|rect| rect.min.x < start)));
                let same = above.next_if(|rect| (rect.min.x, rect.max.x) == (start, x));
                let top = same.map_or(y, |rect| rect.min.y);
                growing.push(URect::new(start, top, x, y + 1));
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
        if let Some(area) = self.index(cell).and_then(|at| self.areas.get_mut(at)) {
            *area = 0;
        }
    }

    fn index(&self, cell: IVec2) -> Option<usize> {
        let inside = cell.cmpge(IVec2::ZERO).all() && cell.as_uvec2().cmplt(self.size).all();
        inside.then(|| cell.y as usize * self.size.x as usize + cell.x as usize)
    }

    /// The ground that the grid covers and its walls and areas, or why it has no shape. `last` are those that it had
    /// at the same transform, most of which an edit of a few cells leaves alone.
    pub(crate) fn solids(
        &self,
        at: Affine3A,
        axes: &Axes,
        last: &[RunSolid],
    ) -> Result<(Rect, Vec<RunSolid>), &'static str> {
        let solid = |cells: URect, blocks| {
            let outline = corners(cells.as_rect()).into_iter();
            let outline = outline.map(|corner| axes.ground(at.transform_point3(axes.lift(corner))));
            Solid::new(outline.collect(), Span::ALL, blocks)
        };
        let whole = solid(URect::from_corners(UVec2::ZERO, self.size), default())?;
        let runs = self.runs()?;
        let parts = runs.iter().enumerate().map(|(index, &run)| {
            // A run before the edit keeps its place from the start of the list, and one after it from the end.
            let places = [index, (index + last.len()).wrapping_sub(runs.len())];
            let kept = places
                .into_iter()
                .filter_map(|place| last.get(place))
                .find(|(old, _)| *old == run);
            Ok(match (kept, run) {
                (Some(kept), _) => kept.clone(),
                (None, (cells, Some(kind))) => {
                    (run, Arc::new(solid(cells, Blocks::Nothing)?.as_area(kind)))
                }
                (None, (cells, None)) => (run, Arc::new(solid(cells, Blocks::MovementAndSight)?)),
            })
        });
        Ok((whole.bounds, parts.collect::<Result<_, &str>>()?))
    }
}
