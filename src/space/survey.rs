//! One part of the level as cells, and how far each is to walk.

use std::{cmp::Reverse, collections::BinaryHeap, f32::consts::SQRT_2};

use bevy::prelude::*;

use super::{
    DoorState, Layout, STOREY,
    lattice::{CLEARANCE, Cell},
    passages::Passage,
    stands::Stack,
    walls::Side,
};
use crate::sim::Point;

/// The longest side of a survey, in metres. A larger area is cut down around its middle.
const LONGEST_SIDE: f32 = 200.0;

/// The height at which sight is judged when choosing ground, in metres.
const EYE_LEVEL: f32 = 1.4;

/// A rectangle of cells, which are known by their index in it.
pub(crate) struct Survey<'a> {
    layout: &'a Layout,
    area: IRect,
    cells: Cells,
    /// The two ends and the length of each link.
    jumps: Vec<(usize, usize, f32)>,
    /// The steps through locked doors.
    barred: Vec<(usize, usize)>,
}

enum Cells {
    Flat { cells: Vec<Cell>, height: f32 },
    Stacked(Stack),
}

/// How a flood got to one cell.
#[derive(Clone, Copy)]
pub(crate) struct Reached {
    /// Metres walked.
    pub walked: f32,
    /// The same, with each metre weighted by how unwelcome its cell is.
    pub cost: f32,
    from: u32,
}

/// The cheapest way from one cell to every other that is near enough.
pub(crate) struct Flood(Vec<Option<Reached>>);

impl Flood {
    pub fn get(&self, cell: usize) -> Option<Reached> {
        self.0[cell]
    }

    pub fn iter(&self) -> impl Iterator<Item = (usize, Reached)> {
        self.0
            .iter()
            .enumerate()
            .filter_map(|(cell, way)| Some((cell, (*way)?)))
    }

    /// The cells on the way to `cell`, from it back to the start.
    pub fn back_from(&self, cell: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(cell), |&cell| {
            Some(self.0[cell]?.from as usize).filter(|&from| from != cell)
        })
    }
}

impl<'a> Survey<'a> {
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
        };
        survey.mind_passages();
        survey
    }

    /// Notes the links that are enabled, and the steps that locked doors bar.
    fn mind_passages(&mut self) {
        for passage in &self.layout.walls.passages {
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
        let width = self.area.width();
        match self.stack() {
            Some(stack) => stack.stands[cell].cell,
            None => self.area.min + IVec2::new(cell as i32 % width, cell as i32 / width),
        }
    }

    /// A number that cells of one floor mostly share, and those above each other do not.
    pub fn storey(&self, cell: usize) -> i32 {
        self.stack()
            .map_or(0, |it| (it.stands[cell].at.height / STOREY).round() as i32)
    }

    /// The cells of every floor in an area, its far sides included.
    fn cells_in(&self, area: IRect) -> impl Iterator<Item = usize> {
        let columns = (area.min.y..=area.max.y)
            .flat_map(move |y| (area.min.x..=area.max.x).map(move |x| IVec2::new(x, y)));
        columns.flat_map(|column| {
            let within = column - self.area.min;
            let is_inside = within.cmpge(IVec2::ZERO).all() && within.cmplt(self.area.size()).all();
            match self.stack() {
                _ if !is_inside => 0..0,
                Some(stack) => stack.column(column),
                None => {
                    let index = (within.y * self.area.width() + within.x) as usize;
                    index..index + 1
                }
            }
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
            Cells::Stacked(stack) => stack.stands[cell].at,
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

    fn cell_near(&self, at: Point) -> Option<usize> {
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
        match &self.cells {
            Cells::Flat { cells, .. } => cells[cell].spot(IVec2::ZERO).is_some(),
            Cells::Stacked(_) => true,
        }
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
        next.filter(|&next| !self.barred.contains(&(cell, next)))
    }

    /// The cells that one can walk to along either axis.
    pub fn beside(&self, cell: usize) -> impl Iterator<Item = usize> {
        (0..4).filter_map(move |way| self.step(cell, way / 2, way % 2 == 0))
    }

    /// Spreads from a cell for up to `limit` metres. `weight` says how many metres of open ground
    /// one metre of a cell counts for, and is asked once for each cell that is reached.
    pub fn flood(
        &self,
        start: Option<usize>,
        limit: f32,
        mut weight: impl FnMut(usize) -> f32,
    ) -> Flood {
        let mut ways: Vec<Option<Reached>> = vec![None; self.len()];
        let mut weights = vec![None; self.len()];
        // Costs are not negative, so their bits sort as they do.
        let mut open = BinaryHeap::new();
        if let Some(start) = start {
            ways[start] = Some(Reached {
                walked: 0.0,
                cost: 0.0,
                from: start as u32,
            });
            open.push(Reverse((0, start as u32)));
        }
        while let Some(Reverse((cost, from))) = open.pop() {
            let cell = from as usize;
            let Some(here) = ways[cell].filter(|here| here.cost.to_bits() == cost) else {
                continue;
            };
            let [along, across] =
                [0, 1].map(|axis| [true, false].map(|way| self.step(cell, axis, way)));
            let diagonals = (0..4).filter_map(|corner| {
                let (x, y) = (corner / 2, corner % 2);
                let end = self.step(along[x]?, 1, y == 0)?;
                (self.step(across[y]?, 0, x == 0) == Some(end)).then_some((end, SQRT_2))
            });
            let straight = along
                .into_iter()
                .chain(across)
                .flatten()
                .map(|next| (next, 1.0));
            let jumps = self
                .jumps
                .iter()
                .filter(|it| it.0 == cell)
                .map(|it| (it.1, it.2));
            for (next, length) in straight.chain(diagonals).chain(jumps) {
                let walked = here.walked + length;
                let cost = here.cost + length * *weights[next].get_or_insert_with(|| weight(next));
                if walked <= limit && ways[next].is_none_or(|old| cost < old.cost) {
                    ways[next] = Some(Reached { walked, cost, from });
                    open.push(Reverse((cost.to_bits(), next as u32)));
                }
            }
        }
        Flood(ways)
    }

    /// A few positions on a flood's way to a cell, in walking order, without its two ends.
    pub fn waypoints(&self, flood: &Flood, to: usize) -> Vec<Vec3> {
        const CELLS_APART: usize = 4;
        let mut cells: Vec<_> = flood.back_from(to).collect();
        cells.truncate(cells.len().saturating_sub(CELLS_APART - 1));
        let spaced = cells.into_iter().step_by(CELLS_APART).skip(1);
        spaced.rev().map(|cell| self.position(cell)).collect()
    }
}
