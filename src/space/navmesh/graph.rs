//! The graph of polygons and portals, and finding the polygon under a point.

use std::{cell::RefCell, ops::Range, sync::Arc};

use bevy::prelude::*;

use super::{
    bake::Tiles,
    search::{Scratch, Search},
};
use crate::sim::Point;
use crate::space::{
    NoPath,
    cells::{Buckets, Cells},
    solid::{clip, nearest_on, sides},
};

/// What a mesh covers, and what lies beyond.
#[derive(Clone, Copy, Debug)]
pub(super) enum Extent {
    /// Nothing: there is no obstacle and no edge.
    Featureless,
    /// The obstacles, with open ground all around.
    Open(Rect),
    /// The whole level.
    Bounded(Rect),
}

impl Extent {
    pub fn area(self) -> Option<Rect> {
        match self {
            Self::Featureless => None,
            Self::Open(area) | Self::Bounded(area) => Some(area),
        }
    }
}

/// A way from one polygon into the next, with its ends as seen when going through.
#[derive(Clone, Copy, Debug)]
pub(super) struct Portal {
    pub from: u32,
    pub to: u32,
    pub left: Vec2,
    pub right: Vec2,
}

impl Portal {
    pub fn reversed(self) -> Self {
        Self {
            from: self.to,
            to: self.from,
            left: self.right,
            right: self.left,
        }
    }
}

#[derive(Debug)]
struct Polygon {
    corners: Range<usize>,
    portals: Range<usize>,
    /// The same for all polygons that can be walked between.
    island: u32,
}

/// A point on the mesh.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spot {
    pub polygon: u32,
    pub at: Vec2,
}

#[derive(Debug)]
pub(in crate::space) struct NavMesh {
    pub(super) portals: Vec<Portal>,
    /// Kept for the next rebuild.
    pub(super) tiles: Tiles,
    extent: Extent,
    polygons: Vec<Polygon>,
    corners: Vec<Vec2>,
    cells: Cells,
    near: Buckets<u32>,
}

impl NavMesh {
    pub(super) fn new(
        extent: Extent,
        outlines: &[&[Vec2]],
        mut portals: Vec<Portal>,
        tiles: Tiles,
    ) -> Self {
        portals.sort_by_key(|portal| portal.from);
        let cells = Cells::new(extent.area().unwrap_or_default(), 4.0);
        let (mut polygons, mut corners, mut near) = (Vec::new(), Vec::new(), Vec::new());
        let mut first_portal = 0;
        for (index, outline) in (0..).zip(outlines) {
            let own = portals[first_portal..]
                .iter()
                .take_while(|p| p.from == index);
            let end = first_portal + own.count();
            polygons.push(Polygon {
                corners: corners.len()..corners.len() + outline.len(),
                portals: first_portal..end,
                island: u32::MAX,
            });
            first_portal = end;
            corners.extend_from_slice(outline);
            let bounds = outline.iter().fold(Rect::EMPTY, |r, &at| r.union_point(at));
            near.extend(cells.touching(bounds).map(|cell| (cell, index)));
        }
        let mut stack = Vec::new();
        for seed in 0..polygons.len() as u32 {
            stack.push(seed);
            while let Some(index) = stack.pop() {
                let polygon = &mut polygons[index as usize];
                if polygon.island == u32::MAX {
                    polygon.island = seed;
                    stack.extend(portals[polygon.portals.clone()].iter().map(|p| p.to));
                }
            }
        }
        Self {
            near: Buckets::new(&cells, &near),
            portals,
            tiles,
            extent,
            polygons,
            corners,
            cells,
        }
    }

    /// Runs a whole search, which gives up on ways that are over `longest` metres.
    pub fn path(
        self: Arc<Self>,
        from: Point,
        to: Point,
        snap: f32,
        longest: f32,
    ) -> Result<Vec<Point>, NoPath> {
        thread_local!(static SCRATCH: RefCell<Scratch> = default());
        SCRATCH.with_borrow_mut(|scratch| {
            let mut search = Search::new(self, from, to, snap, scratch).up_to(longest);
            let found = search.run(u32::MAX, scratch);
            found.unwrap_or(Err(NoPath::Unreachable))
        })
    }

    pub fn connects(&self, from: Point, to: Point, snap: f32) -> bool {
        self.ends(from, to, snap).is_ok()
    }

    pub fn outlines(&self) -> impl Iterator<Item = impl Iterator<Item = Point>> {
        let outlines = (0..self.polygons.len() as u32).map(|polygon| self.outline(polygon));
        outlines.map(|outline| outline.iter().map(|&at| Point::new(at, 0.0)))
    }

    pub(super) fn portals_of(&self, polygon: u32) -> Range<usize> {
        self.polygons[polygon as usize].portals.clone()
    }

    /// Whether a point is on the open ground around the mesh.
    pub(super) fn is_beyond(&self, at: Vec2) -> bool {
        matches!(self.extent, Extent::Open(area) if !area.contains(at))
    }

    /// Where a trip starts and ends on the mesh, or `None` if it never touches it.
    pub(super) fn ends(
        &self,
        from: Point,
        to: Point,
        snap: f32,
    ) -> Result<Option<(Spot, Spot)>, NoPath> {
        let (mut from, mut to) = (from.ground, to.ground);
        match self.extent {
            Extent::Featureless => return Ok(None),
            Extent::Bounded(_) => {}
            Extent::Open(area) => {
                let Some((enter, leave)) = clip(area, from, to) else {
                    return Ok(None);
                };
                (from, to) = (from.lerp(to, enter), from.lerp(to, leave));
            }
        }
        let start = self.locate(from, snap).ok_or(NoPath::StartOffMesh)?;
        let goal = self.locate(to, snap).ok_or(NoPath::GoalOffMesh)?;
        let island = |spot: Spot| self.polygons[spot.polygon as usize].island;
        if island(start) != island(goal) {
            return Err(NoPath::Unreachable);
        }
        Ok(Some((start, goal)))
    }

    fn locate(&self, at: Vec2, snap: f32) -> Option<Spot> {
        let holds = |polygon: &&u32| {
            sides(self.outline(**polygon)).all(|(a, b)| (b - a).perp_dot(at - a) >= 0.0)
        };
        if let Some(&polygon) = self.near.get(self.cells.at(at)).iter().find(holds) {
            return Some(Spot { polygon, at });
        }
        let snap = snap + 0.01;
        let around = Rect::from_center_half_size(at, Vec2::splat(snap));
        let polygons = self.cells.touching(around).flat_map(|c| self.near.get(c));
        let spots = polygons.flat_map(|&polygon| {
            sides(self.outline(polygon)).map(move |(a, b)| Spot {
                polygon,
                at: nearest_on(a, b, at),
            })
        });
        spots
            .map(|spot| (spot.at.distance_squared(at), spot))
            .filter(|(gap, _)| *gap <= snap * snap)
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, spot)| spot)
    }

    fn outline(&self, polygon: u32) -> &[Vec2] {
        &self.corners[self.polygons[polygon as usize].corners.clone()]
    }
}
