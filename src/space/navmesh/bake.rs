//! Baking a level's tiles, a few at a time, and joining them into a graph.

use std::{collections::BTreeMap, sync::Arc};

use bevy::prelude::*;

use super::{
    graph::{Extent, NavMesh, Portal},
    tile::{Edge, INFLUENCE, Tile},
};
use crate::space::Walls;

/// The side of a tile in metres, on a level of up to [`MOST_TILES`] a side. Larger ones double it.
const TILE: f32 = 16.0;
const MOST_TILES: f32 = 64.0;

pub(super) type Tiles = BTreeMap<[i32; 2], Arc<Tile>>;

/// About how many tiles a change dirties. It must not depend on which meshes happen to be baked.
pub(super) fn tiles_touched(changed: &[Rect]) -> usize {
    let tiles = |area: &Rect| (area.max / TILE).floor() - (area.min / TILE).floor() + 1.0;
    let counts = changed.iter().map(|area| tiles(area).element_product());
    counts.sum::<f32>() as usize
}

/// A mesh in the making.
pub(super) struct Bake {
    walls: Arc<Walls>,
    radius: f32,
    extent: Extent,
    to_do: Vec<([i32; 2], Rect)>,
    done: Tiles,
}

impl Bake {
    pub fn new(walls: Arc<Walls>, radius: f32) -> Self {
        let solids = walls.solids().iter().filter(|s| s.blocks.movement());
        let around_solids = solids.map(|s| s.bounds).reduce(|a, b| a.union(b));
        let mut extent = match (walls.bounds(), around_solids) {
            (Some(bounds), _) => Extent::Bounded(bounds.inflate(-radius)),
            (None, Some(area)) => Extent::Open(area.inflate(radius * INFLUENCE + 1.0)),
            (None, None) => Extent::Featureless,
        };
        let mut to_do = Vec::new();
        if let Some(area) = extent.area() {
            let doublings = (area.size().max_element() / (TILE * MOST_TILES)).ceil() as u32;
            let side = TILE * doublings.next_power_of_two() as f32;
            let (min, max) = ((area.min / side).floor(), (area.max / side).ceil());
            // Whole tiles, so that an obstacle moving at the rim does not dirty the entire rim.
            if let Extent::Open(area) = &mut extent {
                *area = Rect::from_corners(min * side, max * side);
            }
            for y in min.y as i32..max.y as i32 {
                for x in min.x as i32..max.x as i32 {
                    let corner = IVec2::new(x, y).as_vec2() * side;
                    let square = Rect::from_corners(corner, corner + side);
                    to_do.push(([x, y], square.intersect(extent.area().unwrap_or(area))));
                }
            }
        }
        to_do.retain(|(_, area)| !area.is_empty());
        Self {
            walls,
            radius,
            extent,
            to_do,
            done: Tiles::new(),
        }
    }

    /// Takes over the tiles of `old` that no change comes near.
    pub fn keeping(mut self, old: &NavMesh, changed: &[Rect]) -> Self {
        self.to_do.retain(|&(key, area)| {
            let reach = area.inflate(self.radius * INFLUENCE);
            let untouched = changed.iter().all(|c| c.intersect(reach).is_empty());
            let same = old.tiles.get(&key).filter(|t| t.area == area && untouched);
            self.done.extend(same.map(|tile| (key, tile.clone())));
            same.is_none()
        });
        self
    }

    /// Does one tick's share of the work that is left.
    pub fn advance(&mut self, ticks_left: usize) {
        let share = self.to_do.len().div_ceil(ticks_left);
        for (key, area) in self.to_do.drain(..share) {
            let tile = Tile::bake(&self.walls, area, self.radius);
            self.done.insert(key, Arc::new(tile));
        }
    }

    pub fn finish(mut self) -> NavMesh {
        self.advance(1);
        let mut first = BTreeMap::new();
        let mut polygons = Vec::new();
        for (key, tile) in &self.done {
            first.insert(*key, polygons.len() as u32);
            polygons.extend(tile.polygons.iter().map(Vec::as_slice));
        }
        let mut portals = Vec::new();
        for (&[x, y], tile) in &self.done {
            let here = first[&[x, y]];
            portals.extend(tile.inner.iter().map(|(edge, beyond)| Portal {
                from: here + edge.polygon,
                to: here + beyond,
                left: edge.b,
                right: edge.a,
            }));
            for (axis, key) in [[x + 1, y], [x, y + 1]].into_iter().enumerate() {
                if let Some(next) = self.done.get(&key) {
                    stitch((tile, here), (next, first[&key]), axis, &mut portals);
                }
            }
        }
        NavMesh::new(self.extent, &polygons, portals, self.done.clone())
    }
}

/// Adds portals both ways wherever two tiles that follow each other along `axis` are both free.
fn stitch(near: (&Tile, u32), far: (&Tile, u32), axis: usize, portals: &mut Vec<Portal>) {
    let (border, along) = (near.0.area.max[axis], 1 - axis);
    let on_border = |edge: &&Edge| edge.a[axis] == border && edge.b[axis] == border;
    for mine in near.0.outer.iter().filter(on_border) {
        let span = Rect::from_corners(mine.a, mine.b);
        for theirs in far.0.outer.iter().filter(on_border) {
            let [left, right] = [theirs.a, theirs.b].map(|end| end.clamp(span.min, span.max));
            if (left[along] - right[along]).abs() > 1e-3 {
                let (from, to) = (near.1 + mine.polygon, far.1 + theirs.polygon);
                let portal = Portal {
                    from,
                    to,
                    left,
                    right,
                };
                portals.extend([portal, portal.reversed()]);
            }
        }
    }
}
