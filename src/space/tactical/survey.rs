//! One part of the level as cells.

mod flood;

use bevy::prelude::*;

pub(crate) use flood::Flood;

use crate::sim::Point;
use crate::space::{
    DoorState, Layout, STOREY,
    geometry::{
        sides::Side,
        solid::{nearest_on, sides},
    },
    level::{area_costs::FORBIDDEN, passages::Passage},
    nav::floors::cells::Stack,
    walls::lattice::{CLEARANCE, Cell},
};

/// The longest side of a survey, in metres. A larger area is cut down around its middle.
const LONGEST_SIDE: f32 = 200.0;

/// The height at which sight is judged when choosing ground, in metres.
const EYE_LEVEL: f32 = 1.4;

/// A rectangle of cells, which are known by their index in it.
pub(crate) struct TerrainGrid<'a> {
    layout: &'a Layout,
    area: IRect,
    cells: Cells,
    /// The two ends and the length of each link.
    jumps: Vec<(usize, usize, f32)>,
    /// The steps through locked doors.
    barred: Vec<(usize, usize)>,
    /// What the areas in each cell cost, if the level has any.
    rates: Vec<Option<f32>>,
}

enum Cells {
    Flat { cells: Vec<Cell>, height: f32 },
    Stacked(Stack),
}

impl<'a> TerrainGrid<'a> {
    /// Everything within `margin` metres of the box that holds the positions: every floor, or
    /// on flat ground the first's height.
    pub fn new(layout: &'a Layout, positions: &[Vec3], margin: f32) -> Self {
        let points = positions
            .iter()
            .map(|&at| layout.axes.point(at))
            .filter(|at| at.is_usable());
        let first = points.clone().next().unwrap_or_default();
        let held = points.fold(Rect::from_corners(first.ground, first.ground), |r, at| {
            r.union_point(at.ground)
        });
        let size = (held.size() + margin.max(0.0) * 2.0).min(Vec2::splat(LONGEST_SIDE));
        let held = Rect::from_center_size(held.center(), size);
        let area =
            IRect::from_corners(held.min.floor().as_ivec2(), held.max.floor().as_ivec2() + 1);
        let cells = match layout.floors(CLEARANCE) {
            Some(floors) => Cells::Stacked(Stack::new(area, &*floors)),
            None => Cells::Flat {
                cells: layout.walls.lattice.cells(area, &layout.walls),
                height: first.height,
            },
        };
        let mut survey = Self {
            layout,
            area,
            cells,
            jumps: Vec::new(),
            barred: Vec::new(),
            rates: Vec::new(),
        };
        survey.mind_areas();
        survey.mind_passages();
        survey
    }

    fn mind_areas(&mut self) {
        let layout = self.layout;
        if !layout.has_areas() {
            return;
        }
        let mut rates: Vec<Option<f32>> = vec![None; self.len()];
        for solid in layout
            .walls
            .solids
            .touching(self.area.as_rect().inflate(1.0))
        {
            let Some(rate) = solid.area.map(|kind| layout.costs.rate(kind)) else {
                continue;
            };
            let floors = solid.span.floors(layout.tuning.floors.headroom);
            for cell in self.cells_in(solid.bounds.inflate(2.0).as_irect().intersect(self.area)) {
                let Point { ground, height } = self.point(cell);
                let is_near = |(a, b)| nearest_on(a, b, ground).distance(ground) < CLEARANCE;
                if (self.stack().is_none() || floors.contains(height))
                    && (solid.contains(ground) || sides(&solid.outline).any(is_near))
                {
                    rates[cell] = Some(rates[cell].map_or(rate, |other| other.max(rate)));
                }
            }
        }
        self.rates = rates;
    }

    /// What a metre of a cell counts for, by the areas that it is in.
    fn rate(&self, cell: usize) -> f32 {
        self.rates.get(cell).copied().flatten().unwrap_or(1.0)
    }

    /// Notes the links that are enabled, and the steps that locked doors bar.
    fn mind_passages(&mut self) {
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
                        self.jumps.push((from, to, length));
                        self.jumps.extend(two_way.then_some((to, from, length)));
                    }
                }
                Passage::Doorway {
                    posts: [a, b],
                    span,
                    ..
                } if is_locked => {
                    let around = Rect::from_corners(a, b)
                        .inflate(2.0)
                        .as_irect()
                        .intersect(self.area);
                    let floors = span.floors(self.layout.tuning.floors.headroom);
                    // A step through a doorway may start and end to the side of it.
                    let beyond = (b - a).normalize_or_zero() * 0.5;
                    let leaf = Side {
                        a: a - beyond,
                        b: b + beyond,
                        solid: 0,
                    };
                    let cells = self.cells_in(around).filter(|&cell| {
                        self.stack().is_none() || floors.contains(self.point(cell).height)
                    });
                    let steps =
                        cells.flat_map(|cell| self.beside(cell).map(move |next| (cell, next)));
                    let barred: Vec<_> = steps
                        .filter(|&(from, to)| {
                            leaf.crossing(self.ground(from), self.ground(to)).is_some()
                        })
                        .collect();
                    self.barred.extend(barred);
                }
                _ => {}
            }
        }
    }

    fn stack(&self) -> Option<&Stack> {
        match &self.cells {
            Cells::Flat { .. } => None,
            Cells::Stacked(stack) => Some(stack),
        }
    }

    pub fn len(&self) -> usize {
        match &self.cells {
            Cells::Flat { cells, .. } => cells.len(),
            Cells::Stacked(stack) => stack.stands.len(),
        }
    }

    /// A cell's column and row on the whole level.
    pub fn coordinates(&self, cell: usize) -> IVec2 {
        let (width, cell) = (self.area.width(), (cell % self.columns()) as i32);
        self.area.min + IVec2::new(cell % width, cell / width)
    }

    /// How many cells one floor has.
    pub fn columns(&self) -> usize {
        self.area.size().element_product() as usize
    }

    /// A number that cells of one floor mostly share, and those above each other do not.
    pub fn storey(&self, cell: usize) -> i32 {
        self.stack()
            .map_or(0, |_| (self.point(cell).height / STOREY).round() as i32)
    }

    /// The cells of every floor in an area, its far sides included.
    fn cells_in(&self, area: IRect) -> impl Iterator<Item = usize> {
        let columns = (area.min.y..=area.max.y)
            .flat_map(move |y| (area.min.x..=area.max.x).map(move |x| IVec2::new(x, y)));
        columns.flat_map(|column| {
            let within = column - self.area.min;
            let is_inside = within.cmpge(IVec2::ZERO).all() && within.cmplt(self.area.size()).all();
            let lowest = (within.y * self.area.width() + within.x) as usize;
            (if is_inside { lowest..self.len() } else { 0..0 }).step_by(self.columns())
        })
    }

    /// Where one stands in a cell, in metres. For a blocked one it is the middle.
    pub fn point(&self, cell: usize) -> Point {
        match &self.cells {
            Cells::Flat { cells, height } => {
                let coordinates = self.coordinates(cell);
                Point::new(
                    cells[cell]
                        .spot(coordinates)
                        .unwrap_or(coordinates.as_vec2() + 0.5),
                    *height,
                )
            }
            Cells::Stacked(stack) => stack.stands[cell].map_or_else(
                || Point::new(self.coordinates(cell).as_vec2() + 0.5, 0.0),
                |stand| stand.at,
            ),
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

    pub(crate) fn cell_near(&self, at: Point) -> Option<usize> {
        let near = IRect::from_center_half_size(
            at.is_usable().then(|| at.ground.floor().as_ivec2())?,
            IVec2::splat(2),
        );
        let at = self
            .layout
            .floor_under(at, CLEARANCE)
            .map_or(at, |floor| Point::new(at.ground, floor.height));
        self.cells_in(near)
            .filter(|&cell| self.is_free(cell))
            .min_by_key(|&cell| {
                let spot = self.point(cell);
                let is_elsewhere =
                    self.stack().is_some() && (spot.height - at.height).abs() >= STOREY;
                (
                    is_elsewhere,
                    self.layout.is_barred(at, spot),
                    spot.ground.distance_squared(at.ground).to_bits(),
                )
            })
    }

    pub fn is_free(&self, cell: usize) -> bool {
        let has_room = match &self.cells {
            Cells::Flat { cells, .. } => cells[cell].spot(IVec2::ZERO).is_some(),
            Cells::Stacked(stack) => stack.stands[cell].is_some(),
        };
        has_room && self.rate(cell) != FORBIDDEN
    }

    /// Whether someone standing at one point can see someone at another.
    pub fn can_see(&self, from: Point, to: Point) -> bool {
        self.sight(from, to) == 1.0
    }

    /// The share of the way from one point to another that can be seen, at eye level.
    pub fn sight(&self, from: Point, to: Point) -> f32 {
        self.layout
            .hit(from.raised(EYE_LEVEL), to.raised(EYE_LEVEL))
            .unwrap_or(1.0)
    }

    /// The cell one step along an axis, forward or back, if one can walk there.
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
                let inside = high < cells.len() && (axis == 1 || high % width != 0);
                (inside && cells[low].open[axis]).then_some(if forward { high } else { low })
            }
            Cells::Stacked(stack) => {
                stack.steps[cell][axis][usize::from(forward)].map(|it| it as usize)
            }
        };
        next.filter(|&next| self.rate(next) != FORBIDDEN && !self.barred.contains(&(cell, next)))
    }

    /// The cells that one can walk to along either axis.
    pub fn beside(&self, cell: usize) -> impl Iterator<Item = usize> {
        (0..4).filter_map(move |way| self.step(cell, way / 2, way % 2 == 0))
    }
}
