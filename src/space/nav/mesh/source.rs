//! The navmesh's source: the state of the level that it is baked from, and the tile grid over it.

use std::sync::Arc;

use bevy::prelude::*;

use crate::space::{
    FloorTuning,
    geometry::chunks::{CHUNK_SIDE, LARGE, Shape},
    geometry::solid::Solid,
    level::passages::Passage,
    nav::bake::{BakeInput, influence, library::TileLibrary},
    walls::Walls,
};

/// The side of a tile, in metres.
const TILE: f32 = 16.0;
/// A level that would have more tiles than about this gets larger tiles, with no loss of precision.
const MAX_TILES: f32 = 8192.0;

/// How far beyond a tile a door can affect it, in metres: it may share its cut line with a nearer door.
pub(crate) const DOOR_REACH: f32 = 4.0;

/// What a mesh covers, and what lies beyond.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Extent {
    /// Nothing: there is no obstacle and no edge.
    Featureless,
    /// The obstacles, with open ground all around.
    Open(Rect),
    /// The whole level.
    Bounded(Rect),
    /// Wherever there are floors, within the level's bounds if it has any.
    Floors(Option<Rect>),
}

#[derive(Debug)]
pub(crate) struct NavSource {
    pub walls: Arc<Walls>,
    pub tuning: FloorTuning,
    pub library: Arc<TileLibrary>,
    /// The side of its tiles, in metres.
    pub side: f32,
    /// The extent for an agent of zero radius.
    extent: Extent,
}

impl Default for NavSource {
    fn default() -> Self {
        Self::new(default(), default(), default())
    }
}

impl NavSource {
    pub fn new(walls: Arc<Walls>, tuning: FloorTuning, library: Arc<TileLibrary>) -> Self {
        let places = walls.passages.iter().flat_map(Passage::places);
        let features = places.chain(walls.solids.extent());
        let extent = match walls.bounds {
            bounds if cfg!(feature = "recast") && walls.has_floors() => Extent::Floors(bounds),
            Some(bounds) => Extent::Bounded(bounds),
            None => features
                .reduce(|a, b| a.union(b))
                .map_or(Extent::Featureless, Extent::Open),
        };
        let tiles_in = |area: Rect, side: f32| (area.size() / side + 1.0).element_product();
        let tiles = |side: f32| match extent {
            Extent::Featureless => 0.0,
            Extent::Open(area) | Extent::Bounded(area) => tiles_in(area, side),
            Extent::Floors(bounds) => {
                let clamp = |area: Rect| bounds.map_or(area, |bounds| area.intersect(bounds));
                let large = walls.meshes.shapes_at(LARGE).iter();
                let large = large.map(|mesh| clamp(mesh.bounds()));
                let each: f32 = large.clone().map(|area| tiles_in(area, side) - 1.0).sum();
                let union = large.reduce(|a, b| a.union(b));
                let together = union.map_or(0.0, |all| tiles_in(all, side));
                let small = walls.meshes.count() as f32 * (CHUNK_SIDE / side) * (CHUNK_SIDE / side);
                each.min(together).max(small)
            }
        };
        let mut side = TILE;
        while tiles(side) > MAX_TILES {
            side *= 2.0;
        }
        Self {
            walls,
            tuning,
            library,
            side,
            extent,
        }
    }

    #[inline]
    pub fn has_floors(&self) -> bool {
        matches!(self.extent, Extent::Floors(_))
    }

    /// Where the centre of an agent of a radius may be.
    pub fn extent(&self, radius: f32) -> Extent {
        match self.extent {
            Extent::Featureless => Extent::Featureless,
            // Round to whole tiles, so that an obstacle moving at the rim does not dirty every rim tile.
            Extent::Open(area) => {
                let keys = self.keys(area.inflate(radius * 2.5 + 2.0));
                Extent::Open(self.square(keys.min).union(self.square(keys.max)))
            }
            Extent::Bounded(area) => Extent::Bounded(area.inflate(-radius)),
            Extent::Floors(bounds) => Extent::Floors(bounds.map(|area| area.inflate(-radius))),
        }
    }

    #[inline]
    pub fn key(&self, at: Vec2) -> IVec2 {
        (at / self.side).floor().as_ivec2()
    }

    /// The tiles that an area touches.
    pub fn keys(&self, area: Rect) -> IRect {
        let [min, max] = [area.min, area.max].map(|at| self.key(at));
        IRect { min, max }
    }

    pub fn square(&self, key: IVec2) -> Rect {
        let [min, max] = [key, key + 1].map(|corner| corner.as_vec2() * self.side);
        Rect { min, max }
    }

    /// Whether tiles baked for `other` can be reused, where the shapes around them are unchanged.
    pub fn is_tiled_like(&self, other: &Self) -> bool {
        let tiling = |source: &Self| {
            let floors = source.has_floors().then_some(source.tuning);
            (source.side, floors, source.tuning.headroom)
        };
        tiling(self) == tiling(other)
    }

    /// The bounds of each navmesh-relevant shape and passage that was added or removed since `old`.
    pub fn changes(&self, old: &Self) -> Vec<Rect> {
        let edit = old.walls.difference(&self.walls);
        let solids = edit.solids.shapes().filter(|solid| is_baked(solid));
        let has_floors = self.has_floors() || old.has_floors();
        let meshes = edit.meshes.shapes();
        let meshes = meshes.filter(|mesh| has_floors && mesh.blocks.movement());
        let mut changes = Vec::from_iter(solids.map(Shape::bounds));
        changes.extend(meshes.map(Shape::bounds));
        let pairs = [(self, old), (old, self)].into_iter();
        for (own, other) in pairs.filter(|_| edit.passages.is_some()) {
            let others = &other.walls.passages;
            let is_in_both = |passage: &Passage| {
                let first = others.partition_point(|other| other.id() < passage.id());
                others.get(first) == Some(passage)
            };
            let passages = own.walls.passages.iter();
            let only_own = passages.filter(|passage| !is_in_both(passage));
            let places = only_own.flat_map(Passage::places);
            changes.extend(places.map(|place| place.inflate(DOOR_REACH)));
        }
        changes
    }
}

/// Whether a solid shapes the navmesh.
fn is_baked(solid: &Solid) -> bool {
    solid.is_in_the_way() || solid.area.is_some()
}

impl<'a> BakeInput<'a> {
    pub fn new(source: &'a NavSource, area: Rect, radius: f32) -> Self {
        let window = area.inflate(influence(radius));
        let mut solids = source.walls.solids.touching(window);
        solids.retain(|solid| is_baked(solid));
        let (areas, obstacles) = solids.into_iter().partition(|solid| solid.area.is_some());
        let floors = source.has_floors().then_some(source.tuning);
        let mut meshes = floors.map_or(Vec::new(), |_| source.walls.meshes.touching(window));
        meshes.retain(|mesh| mesh.blocks.movement());
        Self {
            area,
            radius,
            floors,
            meshes,
            obstacles,
            areas,
        }
    }
}
