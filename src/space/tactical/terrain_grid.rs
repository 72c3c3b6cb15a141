//! A grid of 1 m cells over one part of the level, for tactical queries.
//!
//! It counts its work in steps, where flooding one cell is 1. The count is the same whether or not a cache was warm.

mod flood;

use bevy::prelude::*;

pub(crate) use flood::Flood;

use crate::sim::{Point, time_slicing::StepCounter};
use crate::space::{
    DoorState, Layout, STOREY,
    geometry::{
        sides::Side,
        solid::{Span, nearest_on, sides},
        sparse_grid::keys_in,
    },
    level::{area_costs::FORBIDDEN, passages::Passage},
    nav::floors::cells::FloorGrid,
    walls::walkable_cells::{CLEARANCE, Cell},
};

/// The longest side of a grid, in metres. A larger area is cut down around its middle.
const LONGEST_SIDE: f32 = 200.0;

/// The height at which sight is judged when choosing ground, in metres.
const EYE_LEVEL: f32 = 1.4;

/// How many cells are copied into a new grid in one step, on flat ground and with floors.
const FLAT_CELLS_PER_STEP: usize = 32;
const FLOOR_CELLS_PER_STEP: usize = 6;

impl Layout {
    /// Works out now where NPCs can stand, for Commanders and position queries. A loading screen can call it after
    /// [`Self::bake_now`]. Otherwise each 16 m square is worked out on the tick that first needs it.
    #[cfg(feature = "navmesh")]
    pub fn analyse_terrain_now(&self) {
        /// More squares than this would not all stay in the cache.
        const MOST_SQUARES: usize = 2048;
        let squares = self
            .walls
            .solids
            .covered()
            .chain(self.walls.meshes.covered());
        for square in squares.take(MOST_SQUARES) {
            let middle = self.axes.position(Point::new(square.center(), 0.0));
            TerrainGrid::new(
                self,
                &[middle],
                square.half_size().max_element() - 0.5,
                &default(),
            );
        }
    }

    /// What one sight line costs, in steps. Triangles take far longer than obstacles do.
    pub(crate) fn steps_per_ray(&self) -> usize {
        if self.has_mesh() { 20 } else { 2 }
    }
}

/// A rectangle of cells, which are known by their index in it.
pub(crate) struct TerrainGrid<'a> {
    layout: &'a Layout,
    steps: &'a StepCounter,
    area: IRect,
    cells: Cells,
    /// The cell that each link starts in, the cell that it ends in, and its length.
    links: Vec<(usize, usize, f32)>,
    /// The steps through locked doors.
    barred: Vec<(usize, usize)>,
    /// What the areas in each cell cost, if the level has any.
    rates: Vec<Option<f32>>,
}

enum Cells {
    Flat { cells: Vec<Cell>, height: f32 },
    Stacked(FloorGrid),
}

impl<'a> TerrainGrid<'a> {
    /// Covers the bounding box of `positions`, plus `margin` metres. It includes every floor, and
    /// on flat ground uses the height of the first position. Its work is added to `steps`.
    pub fn new(
        layout: &'a Layout,
        positions: &[Vec3],
        margin: f32,
        steps: &'a StepCounter,
    ) -> Self {
        let points = positions.iter().map(|&at| layout.axes.point(at));
        let points = points.filter(|at| at.is_usable());
        let first = points.clone().next().unwrap_or_default();
        let start = Rect::from_corners(first.ground, first.ground);
        let held = points.fold(start, |held, at| held.union_point(at.ground));
        let size = (held.size() + margin.max(0.0) * 2.0).min(Vec2::splat(LONGEST_SIDE));
        let held = Rect::from_center_size(held.center(), size);
        Self::covering(layout, held, first.height, steps)
    }

    /// Covers an area of any size. `height` is that of flat ground.
    pub fn covering(layout: &'a Layout, held: Rect, height: f32, steps: &'a StepCounter) -> Self {
        let area =
            IRect::from_corners(held.min.floor().as_ivec2(), held.max.floor().as_ivec2() + 1);
        let cells = match layout.floors(CLEARANCE) {
            Some(floors) => Cells::Stacked(FloorGrid::new(area, &*floors)),
            None => {
                let mut cells = layout.walls.walkable.cells(area, &layout.walls);
                // Close the far sides, so that a step needs no test for leaving the grid.
                let (width, count) = (area.width() as usize, cells.len());
                let last_column = cells.iter_mut().skip(width - 1).step_by(width);
                last_column.for_each(|cell| cell.open[0] = false);
                let last_row = cells[count - width..].iter_mut();
                last_row.for_each(|cell| cell.open[1] = false);
                Cells::Flat { cells, height }
            }
        };
        let mut grid = Self {
            layout,
            steps,
            area,
            cells,
            links: Vec::new(),
            barred: Vec::new(),
            rates: Vec::new(),
        };
        grid.add_area_costs();
        grid.add_passages();
        steps.add(match grid.has_floors() {
            true => grid.len() / FLOOR_CELLS_PER_STEP,
            false => grid.len() / FLAT_CELLS_PER_STEP,
        });
        grid
    }

    fn add_area_costs(&mut self) {
        let layout = self.layout;
        if !layout.has_areas() {
            return;
        }
        let mut rates: Vec<Option<f32>> = vec![None; self.len()];
        let around = self.area.as_rect().inflate(1.0);
        for solid in layout.walls.solids.touching(around) {
            let Some(rate) = solid.area.map(|kind| layout.costs.rate(kind)) else {
                continue;
            };
            for cell in self.cells_around(solid.bounds, solid.span) {
                let ground = self.ground(cell);
                let is_near = |(a, b)| nearest_on(a, b, ground).distance(ground) < CLEARANCE;
                if solid.contains(ground) || sides(&solid.outline).any(is_near) {
                    rates[cell] = Some(rates[cell].map_or(rate, |other| other.max(rate)));
                }
            }
        }
        self.rates = rates;
    }

    /// Whether any cell may cost more or less than 1 per metre.
    pub fn has_area_costs(&self) -> bool {
        !self.rates.is_empty()
    }

    /// Counts work that a caller has done on the cells.
    pub fn count_steps(&self, steps: usize) {
        self.steps.add(steps);
    }

    /// A cell's cost per metre, from the areas that it is in.
    #[inline]
    fn rate(&self, cell: usize) -> f32 {
        self.rates.get(cell).copied().flatten().unwrap_or(1.0)
    }

    /// Notes the links that are enabled, and the steps that locked doors bar.
    fn add_passages(&mut self) {
        for passage in self.layout.walls.passages.iter() {
            let is_locked = self.layout.gates.get(passage.id()) == Some(DoorState::Locked);
            match *passage {
                Passage::Link {
                    ends,
                    two_way,
                    cost,
                    ..
                } if !is_locked => {
                    if let [Some(from), Some(to)] = ends.map(|end| self.cell_near(end)) {
                        let length = ends[0].distance(ends[1]) + cost;
                        self.links.push((from, to, length));
                        self.links.extend(two_way.then_some((to, from, length)));
                    }
                }
                Passage::Doorway {
                    posts: [a, b],
                    span,
                    ..
                } if is_locked => {
                    // A step through a doorway may start and end to the side of it.
                    let beyond = (b - a).normalize_or_zero() * 0.5;
                    let leaf = Side {
                        a: a - beyond,
                        b: b + beyond,
                        solid: 0,
                    };
                    let crosses = |&(from, to): &(usize, usize)| {
                        leaf.crossing(self.ground(from), self.ground(to)).is_some()
                    };
                    let steps = self
                        .cells_around(Rect::from_corners(a, b), span)
                        .flat_map(|cell| self.beside(cell).map(move |next| (cell, next)));
                    let barred = Vec::from_iter(steps.filter(crosses));
                    self.barred.extend(barred);
                }
                _ => {}
            }
        }
    }

    /// Opens the steps that locked doors bar, and returns them.
    pub fn unlock_doors(&mut self) -> Vec<(usize, usize)> {
        std::mem::take(&mut self.barred)
    }

    fn has_floors(&self) -> bool {
        matches!(self.cells, Cells::Stacked(_))
    }

    pub fn len(&self) -> usize {
        match &self.cells {
            Cells::Flat { cells, .. } => cells.len(),
            Cells::Stacked(stack) => stack.stands.len(),
        }
    }

    /// A cell's column and row on the whole level.
    #[inline]
    pub fn coordinates(&self, cell: usize) -> IVec2 {
        let (width, mut cell) = (self.area.width() as u32, cell as u32);
        if self.has_floors() {
            cell %= self.columns() as u32;
        }
        self.area.min + UVec2::new(cell % width, cell / width).as_ivec2()
    }

    /// The first cell of the square of three by three that a cell is in.
    #[inline]
    pub fn corner_of_square(&self, cell: usize) -> usize {
        let within = (self.coordinates(cell) - self.area.min).as_uvec2() % 3;
        cell - (within.y * self.area.width() as u32 + within.x) as usize
    }

    /// How many cells one floor has.
    pub fn columns(&self) -> usize {
        self.area.size().element_product() as usize
    }

    /// A cell's approximate storey number: mostly equal across one floor, and different for stacked cells.
    pub fn storey(&self, cell: usize) -> i32 {
        let storey = self.has_floors().then(|| self.point(cell).height / STOREY);
        storey.map_or(0, |storey| storey.round() as i32)
    }

    /// The cells within 2 m of a shape's bounds, on the floors where a walker would run into it.
    fn cells_around(&self, bounds: Rect, span: Span) -> impl Iterator<Item = usize> {
        let floors = span.floors(self.layout.tuning.floors.headroom);
        self.cells_in(bounds.inflate(2.0).as_irect().intersect(self.area))
            .filter(move |&cell| !self.has_floors() || floors.contains(self.point(cell).height))
    }

    /// The free cells of every floor that may be within `radius` metres of a point.
    pub fn free_cells_near(&self, at: Point, radius: f32) -> impl Iterator<Item = usize> {
        let square = Rect::from_center_half_size(at.ground, Vec2::splat(radius.max(0.0) + 1.0));
        let cells = self.cells_in(square.as_irect().intersect(self.area));
        cells.filter(|&cell| self.is_free(cell))
    }

    /// The cells of every floor in an area, its far sides included.
    fn cells_in(&self, area: IRect) -> impl Iterator<Item = usize> {
        keys_in(area).flat_map(|column| {
            let within = column - self.area.min;
            let is_inside = within.cmpge(IVec2::ZERO).all() && within.cmplt(self.area.size()).all();
            let lowest = (within.y * self.area.width() + within.x) as usize;
            (if is_inside { lowest..self.len() } else { 0..0 }).step_by(self.columns())
        })
    }

    /// A cell's standing point, in metres. For a blocked cell it is the middle.
    pub fn point(&self, cell: usize) -> Point {
        let middle = || self.coordinates(cell).as_vec2() + 0.5;
        match &self.cells {
            Cells::Flat { cells, height } => {
                let spot = cells[cell].spot(self.coordinates(cell));
                Point::new(spot.unwrap_or_else(middle), *height)
            }
            Cells::Stacked(stack) => {
                stack.stands[cell].unwrap_or_else(|| Point::new(middle(), 0.0))
            }
        }
    }

    pub fn ground(&self, cell: usize) -> Vec2 {
        self.point(cell).ground
    }

    pub fn position(&self, cell: usize) -> Vec3 {
        self.layout.axes.position(self.point(cell))
    }

    /// The cell to stand in for a position: the nearest that it can walk straight to.
    pub fn cell_at(&self, position: Vec3) -> Option<usize> {
        self.cell_near(self.layout.axes.point(position))
    }

    pub fn cell_near(&self, at: Point) -> Option<usize> {
        let column = at.is_usable().then(|| at.ground.floor().as_ivec2())?;
        let near = self.cells_in(IRect::from_center_half_size(column, IVec2::splat(2)));
        let floor = self.layout.floor_under(at, CLEARANCE);
        let at = Point::new(at.ground, floor.unwrap_or(at).height);
        let mut near = Vec::from_iter(near.filter(|&cell| self.is_free(cell)).map(|cell| {
            let spot = self.point(cell);
            let is_elsewhere = self.has_floors() && (spot.height - at.height).abs() >= STOREY;
            (
                is_elsewhere,
                spot.ground.distance_squared(at.ground).to_bits(),
                cell,
            )
        }));
        near.sort_by_key(|&(is_elsewhere, gap, _)| (is_elsewhere, gap));
        self.steps.add(near.len() / 2);
        // Nearest first, so that usually only one line is traced.
        let level = near.chunk_by(|a, b| a.0 == b.0).next()?;
        let mut cells = level.iter().map(|&(.., cell)| cell);
        let is_open = |&cell: &usize| !self.layout.is_barred(at, self.point(cell));
        cells.clone().find(is_open).or_else(|| cells.next())
    }

    pub fn is_free(&self, cell: usize) -> bool {
        let has_room = match &self.cells {
            Cells::Flat { cells, .. } => cells[cell].spot(IVec2::ZERO).is_some(),
            Cells::Stacked(stack) => stack.stands[cell].is_some(),
        };
        has_room && self.rate(cell) != FORBIDDEN
    }

    /// Whether someone standing at one point can see someone at another. Many lines from one `from` are cheapest.
    pub fn can_see(&self, from: Point, to: Point) -> bool {
        self.steps.add(self.layout.steps_per_ray());
        let [from, to] = [from, to].map(|at| at.raised(EYE_LEVEL));
        self.layout.sees(to, from)
    }

    /// The fraction of the way from one point to another that can be seen, at eye level.
    pub fn sight(&self, from: Point, to: Point) -> f32 {
        self.steps.add(self.layout.steps_per_ray());
        let [from, to] = [from, to].map(|at| at.raised(EYE_LEVEL));
        self.layout.hit(from, to).unwrap_or(1.0)
    }

    /// The cell one step along an axis, forward or back, if one can walk there.
    #[inline(always)]
    pub fn step(&self, cell: usize, axis: usize, forward: bool) -> Option<usize> {
        let next = match &self.cells {
            Cells::Flat { cells, .. } => {
                let width = self.area.width() as usize;
                let stride = if axis == 0 { 1 } else { width };
                let (low, high) = if forward {
                    (cell, cell + stride)
                } else {
                    (cell.checked_sub(stride)?, cell)
                };
                cells[low].open[axis].then_some(if forward { high } else { low })
            }
            Cells::Stacked(stack) => stack.step(cell, axis, forward),
        };
        if self.rates.is_empty() && self.barred.is_empty() {
            return next;
        }
        next.filter(|&next| self.rate(next) != FORBIDDEN && !self.barred.contains(&(cell, next)))
    }

    /// The cells that one can walk to along either axis.
    pub fn beside(&self, cell: usize) -> impl Iterator<Item = usize> {
        (0..4).filter_map(move |way| self.step(cell, way / 2, way % 2 == 0))
    }
}
