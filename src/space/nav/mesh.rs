//! The tiled navmesh for one kind of agent. Tiles and their portal graphs are built on first use.

mod doorways;
mod graph;
#[cfg(feature = "recast")]
mod jumps;
pub(crate) mod nearest;
pub(crate) mod portal;
mod reachability;
pub(crate) mod source;
mod surface;
mod tile;
pub(crate) mod tile_set;
pub(crate) mod variants;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

use bevy::prelude::*;

use super::{
    access::Access,
    agent::JumpLimits,
    floors::{Floors, cells::FloorCells},
    paths::NoPath,
};
use crate::sim::Point;
use crate::space::{
    AreaCosts, clip,
    geometry::sparse_grid::{SparseGrid, keys_in},
    level::{area_costs::FORBIDDEN, passages::Passage},
};
use graph::{LINK_REACH, TileGraph};
use portal::{Portal, PortalId};
use reachability::IslandCache;
use source::Extent;
use tile_set::{MeshPoint, PolygonId, TileKey, TileSet, unpacked};

/// How far an agent that starts in a forbidden area looks for a way out, in metres.
const ESCAPE_REACH: f32 = 16.0;

#[derive(Debug)]
pub(crate) struct NavMesh {
    pub tiles: Arc<TileSet>,
    pub jumps: JumpLimits,
    pub graphs: SparseGrid<OnceLock<TileGraph>>,
    pub floor_cells: FloorCells,
    pub islands: IslandCache,
    /// Whether any query has used this mesh. Changes to used meshes are baked first.
    is_used: AtomicBool,
}

impl NavMesh {
    pub fn new(tiles: Arc<TileSet>, jumps: JumpLimits) -> Self {
        let mut graphs = SparseGrid::default();
        for (key, _) in tiles.cells.iter() {
            graphs.set(key, Some(default()));
        }
        Self {
            tiles,
            jumps,
            graphs,
            floor_cells: default(),
            islands: default(),
            is_used: default(),
        }
    }

    /// The mesh for updated tiles. Graphs that no changed tile affects are shared with this one.
    pub fn updated(&self, tiles: Arc<TileSet>) -> Self {
        let (source, is_used) = (&tiles.source, self.is_used().into());
        if !source.is_tiled_like(&self.tiles.source) {
            return Self {
                is_used,
                ..Self::new(tiles, self.jumps)
            };
        }
        let mut changed = tiles.cells.differences(&self.tiles.cells);
        changed.sort_unstable_by_key(IVec2::to_array);
        let squares = changed.iter().map(|&key| source.square(key));
        let beside = [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y];
        let with_neighbours = |&key: &IVec2| beside.map(|step| key + step);
        let mut dirty = Vec::from_iter(changed.iter().flat_map(with_neighbours));
        let keys_near = |area: Rect, reach: f32| keys_in(source.keys(area.inflate(reach)));
        #[cfg(feature = "recast")]
        if self.jumps != default() {
            let reach = jumps::reach(tiles.radius, self.jumps) * 2.0;
            dirty.extend(squares.clone().flat_map(|square| keys_near(square, reach)));
        }
        let is_changed = |key: IVec2| {
            let found = changed.binary_search_by_key(&key.to_array(), IVec2::to_array);
            found.is_ok()
        };
        let reach = tiles.radius + LINK_REACH + 0.1;
        let passages = source.walls.passages.iter().filter(|_| !changed.is_empty());
        for link in passages.filter(|passage| matches!(passage, Passage::Link { .. })) {
            let near = || link.places().flat_map(|end| keys_near(end, reach));
            if near().any(is_changed) {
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
            floor_cells: self.floor_cells.without(squares),
            islands: default(),
            jumps: self.jumps,
            graphs,
            is_used,
            tiles,
        }
    }

    pub fn is_used(&self) -> bool {
        self.is_used.load(Relaxed)
    }

    pub fn mark_as_used(&self) {
        if !self.is_used() {
            self.is_used.store(true, Relaxed);
        }
    }

    /// Builds the graph on first use, or waits for the thread that is building it.
    #[inline]
    pub fn graph(&self, key: TileKey) -> Option<&TileGraph> {
        let (key, cell) = (unpacked(key), self.graphs.get(unpacked(key))?);
        cell.get().or_else(|| self.build_graph(key, cell))
    }

    #[cold]
    fn build_graph<'a>(&self, key: IVec2, cell: &'a OnceLock<TileGraph>) -> Option<&'a TileGraph> {
        let tile = self.tiles.get(key)?;
        Some(cell.get_or_init(|| TileGraph::new(self, key, tile.clone())))
    }

    #[inline]
    pub fn portal(&self, id: PortalId) -> Option<&Portal> {
        self.graph(id.tile)?.portals.get(id.index as usize)
    }

    /// The cost per metre of a polygon.
    #[inline]
    pub fn rate(&self, polygon: PolygonId, access: &Access) -> f32 {
        let costs = access.costs.as_ref();
        costs.map_or(1.0, |costs| self.rate_among_areas(polygon, costs))
    }

    fn rate_among_areas(&self, polygon: PolygonId, costs: &AreaCosts) -> f32 {
        let least = |is_core| if is_core { 0.0 } else { 1.0 };
        let areas = self.tiles.areas(polygon).iter();
        let rates = areas.map(|area| costs.rate(area.kind).max(least(area.is_core)));
        rates.reduce(f32::max).unwrap_or(1.0)
    }

    /// The outline of every polygon, tile by tile.
    pub fn outlines(&self) -> Vec<Vec<Point>> {
        let mut keys = Vec::from_iter(self.tiles.cells.iter().map(|(key, _)| key));
        keys.sort_unstable_by_key(IVec2::to_array);
        let mut outlines = Vec::new();
        for (key, tile) in self.tiles.get_all(keys) {
            for (index, face) in (0..).zip(&tile.baked.faces) {
                let polygon = PolygonId::new(key, index);
                let raise = |&at: &Vec2| self.tiles.raise(MeshPoint { polygon, at }, 0.0);
                outlines.push(face.outline.iter().map(raise).collect());
            }
        }
        outlines
    }

    /// Whether a point is on the open ground around the mesh.
    pub fn is_beyond(&self, at: Vec2) -> bool {
        matches!(self.tiles.extent, Extent::Open(area) if !area.contains(at))
    }

    /// Where a path starts and ends on the mesh, or `None` if the straight line never touches the mesh.
    pub fn ends(
        &self,
        [mut from, mut to]: [Point; 2],
        snap: f32,
        access: &Access,
    ) -> Result<Option<Endpoints>, NoPath> {
        match self.tiles.extent {
            Extent::Featureless => return Ok(None),
            Extent::Bounded(_) | Extent::Floors(_) => {}
            Extent::Open(area) => {
                let Some((enter, leave)) = clip(area, from.ground, to.ground) else {
                    return Ok(None);
                };
                let clipped = [enter, leave].map(|share| from.ground.lerp(to.ground, share));
                [from.ground, to.ground] = clipped;
            }
        }
        let is_allowed = |polygon| self.rate(polygon, access) != FORBIDDEN;
        let locate = |at, snap| self.tiles.locate_among(at, snap, is_allowed);
        let under = || self.tiles.locate(from, 0.0);
        let is_caught =
            access.costs.is_some() && under().is_some_and(|spot| !is_allowed(spot.polygon));
        let start_snap = if is_caught { ESCAPE_REACH } else { snap };
        let start = locate(from, start_snap).ok_or(NoPath::StartOffMesh)?;
        let goal = locate(to, snap).ok_or(NoPath::GoalOffMesh)?;
        let ends = Endpoints { start, goal };
        // An agent that only touches a forbidden area stays on its own side. If deeper in, it exits toward its goal.
        let depth = start.at.distance(from.ground);
        if !is_caught || depth <= self.tiles.radius * 1.5 {
            return Ok(Some(ends));
        }
        let ahead = (1..=(ESCAPE_REACH * 4.0) as u16)
            .map(|step| from.ground.move_towards(to.ground, f32::from(step) / 4.0));
        let mut walked = ahead.map_while(|at| self.walk(from, at));
        let out = walked.find_map(|at| locate(at, 0.0));
        let is_better = |out: &MeshPoint| {
            out.at.distance(from.ground) < depth * 2.0 || !self.connects(ends, access)
        };
        let start = out.filter(is_better).unwrap_or(start);
        Ok(Some(Endpoints { start, goal }))
    }
}

/// The start and goal of a search, on the mesh.
#[derive(Clone, Copy)]
pub(crate) struct Endpoints {
    pub start: MeshPoint,
    pub goal: MeshPoint,
}
