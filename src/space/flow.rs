//! The flow map: the level's walkable ground in patches, each with its distance from the start and to the exit.

mod bake;
pub(crate) mod upkeep;

use std::{
    cmp::Reverse,
    collections::BinaryHeap,
    ops::{Range, RangeInclusive},
    sync::OnceLock,
};

use bevy::platform::collections::{HashMap, HashSet};
use bevy::prelude::*;
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Layout, STOREY, walls::walkable_cells::SPOTS};
use crate::sim::Point;

/// The side of the square that a patch lies in, in cells of 1 m.
const SQUARE: i32 = 4;

/// Names a piece of ground whichever map it is part of: a square's column and row, a storey, and a mask of its cells.
pub(crate) type GroundKey = [i32; 4];

/// A position's distances along the level, in metres.
#[derive(Serialize, Deserialize, Reflect, Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Distances {
    pub from_start: f32,
    pub to_exit: f32,
}

/// The connected cells of one square that are at about one height.
#[derive(Serialize, Deserialize, Clone, Debug, Default)]
pub(crate) struct Patch {
    pub centre: Point,
    /// Those of its centre.
    pub distances: Distances,
    /// How much each of the two distances grows per metre along the ground.
    gradients: [Vec2; 2],
    /// Four bits for each cell of the square: 0 if it is not in the patch, or else 1 more than an index into `SPOTS`.
    cells: u64,
    /// How many cells the patches before it have.
    pub cells_before: u32,
    /// Each with whether there is an open way from it back to this patch.
    neighbours: SmallVec<[(u32, bool); 8]>,
}

fn square_of(ground: Vec2) -> IVec2 {
    ground.floor().as_ivec2().div_euclid(IVec2::splat(SQUARE))
}

fn bit_of(cell: IVec2) -> i32 {
    cell.y.rem_euclid(SQUARE) * SQUARE + cell.x.rem_euclid(SQUARE)
}

impl Patch {
    fn spot_in(&self, bit: i32) -> Option<Point> {
        let spot = SPOTS.get((self.cells >> (bit * 4) & 15).checked_sub(1)? as usize)?;
        let cell = square_of(self.centre.ground) * SQUARE + IVec2::new(bit % SQUARE, bit / SQUARE);
        Some(Point::new(
            cell.as_vec2() + Vec2::from(*spot),
            self.centre.height,
        ))
    }

    /// The standing point of each cell, at the height of the patch's centre.
    pub fn spots(&self) -> impl Iterator<Item = Point> + Clone {
        /// A line between two cells' middles often meets a corner exactly, where ray casts disagree on whether it is clear.
        const OFF_THE_GRID: Vec2 = Vec2::new(0.011, 0.004);
        (0..SQUARE * SQUARE).filter_map(|bit| Some(self.spot_in(bit)?.moved(OFF_THE_GRID)))
    }

    /// Up to `count` of its standing points, well apart, each on its floor. Each `turn` gives others.
    pub fn some_spots(
        &self,
        turn: usize,
        count: usize,
        radius: f32,
        layout: &Layout,
    ) -> impl Iterator<Item = Vec3> {
        /// It has no factor in common with the number of cells of any patch.
        const STRIDE: usize = 23;
        let all = SmallVec::<[_; 16]>::from_iter(self.spots());
        let picked = (0..count.min(all.len()))
            .map(move |index| all[(turn % all.len() + index * STRIDE) % all.len()]);
        picked.filter_map(move |spot| {
            layout
                .floors_at(layout.axes.position(spot), radius)
                .first()
                .copied()
        })
    }

    fn mask(&self) -> i32 {
        let has = |bit: &i32| self.cells >> (bit * 4) & 15 != 0;
        (0..SQUARE * SQUARE).filter(has).map(|bit| 1 << bit).sum()
    }

    /// Its area, in square metres.
    pub fn area(&self) -> u32 {
        self.mask().count_ones()
    }

    pub fn key(&self) -> GroundKey {
        let IVec2 { x, y } = square_of(self.centre.ground);
        [
            x,
            y,
            (self.centre.height / STOREY).round() as i32,
            self.mask(),
        ]
    }

    /// The keys of its square and storey, and a test of whether one of them has a cell in common with it.
    pub fn overlapping(&self) -> (RangeInclusive<GroundKey>, impl Fn(&GroundKey) -> bool) {
        let [x, y, storey, mask] = self.key();
        let overlaps = move |other: &GroundKey| other[3] & mask != 0;
        ([x, y, storey, 0]..=[x, y, storey, i32::MAX], overlaps)
    }

    pub fn distances_at(&self, at: Point) -> Distances {
        let [from_start, to_exit] = self
            .gradients
            .map(|slope| slope.dot(at.ground - self.centre.ground));
        Distances {
            from_start: (self.distances.from_start + from_start).max(0.0),
            to_exit: (self.distances.to_exit + to_exit).max(0.0),
        }
    }
}

#[derive(Serialize, Deserialize, Debug, Default)]
pub(crate) struct FlowMap {
    /// In the order of their flow.
    pub patches: Vec<Patch>,
    /// The length of the route, in metres.
    pub length: f32,
    /// The shortest way from the start to the exit: a point for each cell, with its flow.
    pub route: Vec<(Point, f32)>,
    #[serde(skip)]
    by_square: OnceLock<HashMap<IVec2, SmallVec<[u32; 2]>>>,
}

impl FlowMap {
    /// The distance along the route. A dead end has that of the place where it leaves the route.
    pub fn flow(&self, distances: Distances) -> f32 {
        ((distances.from_start - distances.to_exit + self.length) / 2.0)
            .max(0.0)
            .min(self.length)
    }

    /// How far off the route a place is: half of what a visit adds to the way.
    pub fn detour(&self, distances: Distances) -> f32 {
        ((distances.from_start + distances.to_exit - self.length) / 2.0).max(0.0)
    }

    /// The walkable area, in square metres.
    pub fn area(&self) -> u32 {
        self.patches
            .last()
            .map_or(0, |last| last.cells_before + last.area())
    }

    /// The part of the route that has this flow.
    pub fn route_in(&self, flow: Range<f32>) -> &[(Point, f32)] {
        let [first, end] =
            [flow.start, flow.end].map(|flow| self.route.partition_point(|&(_, at)| at < flow));
        self.route.get(first..end).unwrap_or_default()
    }

    fn in_square(&self, square: IVec2) -> impl Iterator<Item = (usize, &Patch)> {
        let by_square = self.by_square.get_or_init(|| {
            let mut all = HashMap::<_, SmallVec<_>>::new();
            for (index, patch) in (0..).zip(&self.patches) {
                all.entry(square_of(patch.centre.ground))
                    .or_default()
                    .push(index);
            }
            all
        });
        let indices = by_square.get(&square).into_iter().flatten();
        indices.map(|&index| (index as usize, &self.patches[index as usize]))
    }

    /// The patches of every floor within about `range` metres of a point, in one of every `parts` rows of squares.
    pub fn near(
        &self,
        at: Vec2,
        range: f32,
        (part, parts): (u32, u32),
    ) -> impl Iterator<Item = (usize, &Patch)> {
        let [min, max] = [at - range, at + range].map(square_of);
        let rows = (min.y..=max.y).filter(move |row| row.rem_euclid(parts as i32) as u32 == part);
        let squares = rows.flat_map(move |y| (min.x..=max.x).map(move |x| IVec2::new(x, y)));
        let patches = squares.flat_map(|square| self.in_square(square));
        patches.filter(move |(_, patch)| patch.centre.ground.distance(at) < range + SQUARE as f32)
    }

    /// The patch that a point is on or above: that of the nearest cell with no wall in between.
    pub fn patch_at(&self, at: Point, layout: &Layout) -> Option<usize> {
        let column = at.is_usable().then(|| at.ground.floor().as_ivec2())?;
        let has_floors = layout.has_floors();
        let mut near = SmallVec::<[_; 16]>::new();
        for cell in (0..9).map(|index| column + IVec2::new(index % 3, index / 3) - 1) {
            for (index, patch) in self.in_square(cell.div_euclid(IVec2::splat(SQUARE))) {
                let drop = if has_floors {
                    at.height - patch.centre.height
                } else {
                    0.0
                };
                if let Some(spot) = patch.spot_in(bit_of(cell)).filter(|_| drop > -STOREY) {
                    let storeys = (drop.abs() / STOREY) as u32;
                    let gap = spot.ground.distance_squared(at.ground).to_bits();
                    near.push(((storeys, gap, index), spot.ground));
                }
            }
        }
        near.sort_unstable_by_key(|&(rank, _)| rank);
        let is_open =
            |&(_, ground): &(_, Vec2)| !layout.is_barred(at, Point::new(ground, at.height));
        near.into_iter().find(is_open).map(|((.., index), _)| index)
    }

    pub fn distances_at(&self, at: Point, layout: &Layout) -> Option<Distances> {
        Some(self.patches[self.patch_at(at, layout)?].distances_at(at))
    }

    /// Each patch within `limit` metres' walk of any of `sources`, nearest first, with that walk. Locks are ignored.
    pub fn walk_from(
        &self,
        sources: impl IntoIterator<Item = usize>,
        limit: f32,
    ) -> impl Iterator<Item = (usize, f32)> {
        self.spread(sources, limit, false)
    }

    /// The same for the patches that have an open way to `target`.
    pub fn walk_to(&self, target: usize, limit: f32) -> impl Iterator<Item = (usize, f32)> {
        self.spread([target], limit, true)
    }

    /// Dijkstra's algorithm.
    fn spread(
        &self,
        sources: impl IntoIterator<Item = usize>,
        limit: f32,
        needs_a_way_back: bool,
    ) -> impl Iterator<Item = (usize, f32)> {
        let mut open =
            BinaryHeap::from_iter(sources.into_iter().map(|index| Reverse((0_u32, index))));
        let mut settled = HashSet::new();
        std::iter::from_fn(move || {
            let Reverse((bits, index)) =
                std::iter::from_fn(|| open.pop()).find(|entry| settled.insert(entry.0.1))?;
            let (walked, patch) = (f32::from_bits(bits), &self.patches[index]);
            let neighbours = patch
                .neighbours
                .iter()
                .filter(|(_, is_open)| *is_open || !needs_a_way_back);
            for next in neighbours.map(|&(next, _)| next as usize) {
                let further = walked + patch.centre.distance(self.patches[next].centre);
                if further <= limit && !settled.contains(&next) {
                    open.push(Reverse((further.to_bits(), next)));
                }
            }
            Some((index, walked))
        })
    }

    /// Whether a map that was read from a save can be used.
    fn is_valid(&self) -> bool {
        let is_valid = |patch: &Patch| {
            patch.centre.is_usable()
                && patch.cells_before < 1 << 30
                && patch
                    .neighbours
                    .iter()
                    .all(|&(next, _)| (next as usize) < self.patches.len())
        };
        (0.0..1e9).contains(&self.length)
            && !self.route.is_empty()
            && self.patches.iter().all(is_valid)
    }
}
