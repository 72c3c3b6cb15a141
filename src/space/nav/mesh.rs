//! The navmesh for one kind of agent: its tiles, and each tile's part of the graph, made when first needed.

mod doorways;
mod graph;
#[cfg(feature = "recast")]
mod jumps;
pub(crate) mod nearest;
pub(crate) mod portal;
mod rooms;
pub(crate) mod site;
mod surface;
mod tile;
pub(crate) mod tile_set;
pub(crate) mod variants;

use std::sync::{
    Arc, OnceLock,
    atomic::{AtomicBool, Ordering::Relaxed},
};

use bevy::prelude::*;

use super::{
    access::Access,
    agent::JumpLimits,
    floors::{Floors, cells::FloorCells},
    paths::NoPath,
};
use crate::sim::Point;
use crate::space::{
    clip,
    geometry::sparse_grid::{SparseGrid, keys_in},
    level::{area_costs::FORBIDDEN, passages::Passage},
};
use graph::{LINK_REACH, TileGraph};
use portal::{Portal, PortalId};
use rooms::Enclosures;
use site::Extent;
use tile_set::{PolygonId, Spot, TileKey, TileSet, packed, unpacked};

/// How far one who finds itself in a forbidden area looks for a way out, in metres.
const ESCAPE: f32 = 16.0;

#[derive(Debug)]
pub(crate) struct NavMesh {
    pub(crate) tiles: Arc<TileSet>,
    pub(crate) jumps: JumpLimits,
    pub(crate) graphs: SparseGrid<OnceLock<TileGraph>>,
    pub(crate) stands: FloorCells,
    pub(crate) enclosures: Enclosures,
    /// Something has asked for it, so a change to it is baked before those that may never be needed.
    is_used: AtomicBool,
}

impl NavMesh {
    pub(crate) fn new(tiles: Arc<TileSet>, jumps: JumpLimits) -> Self {
        let mut graphs = SparseGrid::default();
        for (key, _) in tiles.cells.iter() {
            graphs.set(key, Some(default()));
        }
        Self {
            tiles,
            jumps,
            graphs,
            stands: default(),
            enclosures: default(),
            is_used: default(),
        }
    }

    /// The mesh on later tiles, which shares with this whatever no changed tile comes near.
    pub(crate) fn updated(&self, tiles: Arc<TileSet>) -> Self {
        let (site, is_used) = (&tiles.site, self.is_used().into());
        if !site.is_tiled_like(&self.tiles.site) {
            return Self {
                is_used,
                ..Self::new(tiles, self.jumps)
            };
        }
        let mut changed = tiles.cells.differences(&self.tiles.cells);
        changed.sort_unstable_by_key(IVec2::to_array);
        let squares = changed.iter().map(|&key| site.square(key));
        let beside = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];
        let mut dirty = Vec::from_iter(
            changed
                .iter()
                .flat_map(|&key| beside.map(|step| key + step)),
        );
        #[cfg(feature = "recast")]
        if self.jumps != default() {
            let reach = jumps::reach(tiles.radius, self.jumps) * 2.0;
            dirty.extend(
                squares
                    .clone()
                    .flat_map(|square| keys_in(site.keys(square.inflate(reach)))),
            );
        }
        let links = site
            .walls
            .passages
            .iter()
            .filter(|passage| matches!(passage, Passage::Link { .. }));
        for link in links.filter(|_| !changed.is_empty()) {
            let near = || {
                link.places().flat_map(|end| {
                    keys_in(site.keys(end.inflate(tiles.radius + LINK_REACH + 0.1)))
                })
            };
            if near().any(|key| {
                changed
                    .binary_search_by_key(&key.to_array(), IVec2::to_array)
                    .is_ok()
            }) {
                dirty.extend(near());
            }
        }
        dirty.sort_unstable_by_key(IVec2::to_array);
        dirty.dedup();
        let mut graphs = self.graphs.clone();
        for key in dirty {
            graphs.set(key, tiles.cells.get(key).map(|_| default()));
        }
        Self {
            stands: self.stands.without(squares),
            enclosures: default(),
            jumps: self.jumps,
            graphs,
            is_used,
            tiles,
        }
    }

    pub(crate) fn is_used(&self) -> bool {
        self.is_used.load(Relaxed)
    }

    pub(crate) fn mark_as_used(&self) {
        if !self.is_used() {
            self.is_used.store(true, Relaxed);
        }
    }

    /// Makes it if nobody has, or waits for whoever is doing so.
    #[inline]
    pub(crate) fn graph(&self, key: TileKey) -> Option<&TileGraph> {
        let (key, cell) = (unpacked(key), self.graphs.get(unpacked(key))?);
        cell.get().or_else(|| {
            let tile = self.tiles.get(key)?;
            Some(cell.get_or_init(|| TileGraph::new(self, key, tile.clone())))
        })
    }

    #[inline]
    pub(crate) fn portal(&self, id: PortalId) -> Option<&Portal> {
        self.graph(id.tile)?.portals.get(id.index as usize)
    }

    /// What a metre of a polygon counts for.
    #[inline]
    pub(crate) fn rate(&self, polygon: PolygonId, access: &Access) -> f32 {
        access.costs.as_ref().map_or(1.0, |costs| {
            let rates = self.tiles.areas(polygon).iter().map(|cover| {
                costs
                    .rate(cover.kind)
                    .max(if cover.is_core { 0.0 } else { 1.0 })
            });
            rates.reduce(f32::max).unwrap_or(1.0)
        })
    }

    /// The outline of every polygon, tile by tile.
    pub fn outlines(&self) -> Vec<Vec<Point>> {
        let mut keys = Vec::from_iter(self.tiles.cells.iter().map(|(key, _)| key));
        keys.sort_unstable_by_key(IVec2::to_array);
        let tiles = keys
            .into_iter()
            .filter_map(|key| Some((packed(key), self.tiles.get(key)?)));
        let outlines = tiles.flat_map(|(key, tile)| {
            (0..).zip(&tile.draft.faces).map(move |(index, face)| {
                let polygon = PolygonId { tile: key, index };
                face.outline
                    .iter()
                    .map(|&at| self.tiles.raise(Spot { polygon, at }, 0.0))
                    .collect()
            })
        });
        outlines.collect()
    }

    /// Whether a point is on the open ground around the mesh.
    pub(crate) fn is_beyond(&self, at: Vec2) -> bool {
        matches!(self.tiles.extent, Extent::Open(area) if !area.contains(at))
    }

    /// Where a trip starts and ends on the mesh, or `None` if it never touches it.
    pub(crate) fn ends(
        &self,
        [mut from, mut to]: [Point; 2],
        snap: f32,
        access: &Access,
    ) -> Result<Option<Ends>, NoPath> {
        match self.tiles.extent {
            Extent::Featureless => return Ok(None),
            Extent::Bounded(_) | Extent::Floors(_) => {}
            Extent::Open(area) => {
                let Some((enter, leave)) = clip(area, from.ground, to.ground) else {
                    return Ok(None);
                };
                (from.ground, to.ground) = (
                    from.ground.lerp(to.ground, enter),
                    from.ground.lerp(to.ground, leave),
                );
            }
        }
        let locate = |at, snap| {
            self.tiles
                .locate_among(at, snap, |polygon| self.rate(polygon, access) != FORBIDDEN)
        };
        let is_caught = |spot: &Spot| self.rate(spot.polygon, access) == FORBIDDEN;
        let caught = access
            .costs
            .as_ref()
            .and_then(|_| self.tiles.locate(from, 0.0))
            .filter(is_caught);
        let start = locate(from, caught.map_or(snap, |_| ESCAPE)).ok_or(NoPath::StartOffMesh)?;
        let ends = Ends {
            start,
            goal: locate(to, snap).ok_or(NoPath::GoalOffMesh)?,
        };
        // One that only leans on an area stays on its own side of it.
        let depth = start.at.distance(from.ground);
        if caught.is_none() || depth <= self.tiles.radius * 1.5 {
            return Ok(Some(ends));
        }
        let ahead = (1..=(ESCAPE * 4.0) as u16)
            .map(|step| from.ground.move_towards(to.ground, f32::from(step) / 4.0));
        let out = ahead
            .map_while(|at| self.walk(from, at))
            .find_map(|at| locate(at, 0.0));
        let is_better =
            |out: &Spot| out.at.distance(from.ground) < depth * 2.0 || !self.connects(ends, access);
        Ok(Some(Ends {
            start: out.filter(is_better).unwrap_or(start),
            ..ends
        }))
    }
}

/// The two spots that a search is between.
#[derive(Clone, Copy)]
pub(crate) struct Ends {
    pub(crate) start: Spot,
    pub(crate) goal: Spot,
}
