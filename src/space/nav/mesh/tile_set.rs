//! The navmesh tiles for one radius, baked on first use, and the nearest-polygon query.
//!
//! A tile depends only on the shapes around it, so which thread bakes it and when makes no difference to a run.

use std::sync::{Arc, OnceLock};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::source::{Extent, NavSource};
use super::tile::Tile;
use crate::sim::Point;
use crate::space::geometry::sparse_grid::{SparseGrid, keys_in};
use crate::space::nav::bake::{baked_tile::AreaTag, influence};

/// How far above a floor a point may be and still belong to it, in metres.
const ABOVE: f32 = 4.0;
/// How far below a floor a point may be and still belong to it, in metres.
const BELOW: f32 = 1.0;

/// A tile's grid coordinates. No level is large enough to overflow them.
pub(crate) type TileKey = [i16; 2];

#[inline]
pub(crate) fn packed(key: IVec2) -> TileKey {
    [key.x as i16, key.y as i16]
}

#[inline]
pub(crate) fn unpacked(key: TileKey) -> IVec2 {
    IVec2::new(key[0].into(), key[1].into())
}

#[derive(Serialize, Deserialize, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct PolygonId {
    pub tile: TileKey,
    pub index: u32,
}

impl PolygonId {
    pub fn new(key: IVec2, index: u32) -> Self {
        let tile = packed(key);
        Self { tile, index }
    }
}

/// A point on the mesh.
#[derive(Serialize, Deserialize, Clone, Copy, Debug)]
pub(crate) struct MeshPoint {
    pub polygon: PolygonId,
    pub at: Vec2,
}

#[derive(Debug)]
pub(crate) struct TileSet {
    pub source: Arc<NavSource>,
    pub radius: f32,
    pub extent: Extent,
    pub cells: SparseGrid<OnceLock<Arc<Tile>>>,
}

impl TileSet {
    pub fn new(source: Arc<NavSource>, radius: f32) -> Self {
        let mut tiles = Self {
            extent: source.extent(radius),
            cells: default(),
            source,
            radius,
        };
        for key in tiles.wanted() {
            tiles.cells.set(key, Some(default()));
        }
        tiles
    }

    /// The tiles for a changed level. Unaffected tiles are shared with this set.
    pub fn updated(&self, source: Arc<NavSource>, changes: &[Rect]) -> Self {
        /// A change that touches more tiles than this is taken to touch them all.
        const MAX_TOUCHED: f32 = 32_768.0;
        let reach = |area: &Rect| source.keys(area.inflate(influence(self.radius)));
        let touched = Vec::from_iter(changes.iter().map(reach));
        let count = |keys: &IRect| (keys.size() + 1).as_vec2().element_product();
        let count: f32 = touched.iter().map(count).sum();
        if !source.is_tiled_like(&self.source) || count > MAX_TOUCHED {
            return Self::new(source, self.radius);
        }
        let mut new = Self {
            extent: source.extent(self.radius),
            cells: self.cells.clone(),
            source,
            ..*self
        };
        let mut dirty = Vec::from_iter(touched.into_iter().flat_map(keys_in));
        if new.extent != self.extent {
            let all = self.cells.iter().map(|(key, _)| key).chain(new.wanted());
            dirty.extend(all.filter(|&key| self.area(key) != new.area(key)));
        }
        dirty.sort_unstable_by_key(IVec2::to_array);
        dirty.dedup();
        for key in dirty {
            let has_ground = |area| {
                !new.source.has_floors() || !new.source.walls.meshes.touching(area).is_empty()
            };
            let cell = new.area(key).is_some_and(has_ground).then(default);
            new.cells.set(key, cell);
        }
        new
    }

    /// The tiles that may have any ground, possibly with duplicates.
    fn wanted(&self) -> Vec<IVec2> {
        let areas = match self.extent {
            Extent::Featureless => Vec::new(),
            Extent::Open(area) | Extent::Bounded(area) => vec![area],
            Extent::Floors(bounds) => {
                let clamp = |area: Rect| bounds.map_or(area, |bounds| area.intersect(bounds));
                let covered = self.source.walls.meshes.covered();
                covered.map(|area| clamp(area.inflate(-1e-2))).collect()
            }
        };
        let areas = areas.into_iter();
        let keys = areas.flat_map(|area| keys_in(self.source.keys(area)));
        keys.filter(|&key| self.area(key).is_some()).collect()
    }

    /// The part of a tile's square that is in the level.
    pub fn area(&self, key: IVec2) -> Option<Rect> {
        let square = self.source.square(key);
        let area = match self.extent {
            Extent::Featureless => return None,
            Extent::Floors(None) => square,
            Extent::Open(all) | Extent::Bounded(all) | Extent::Floors(Some(all)) => {
                square.intersect(all)
            }
        };
        (area.size().min_element() > 0.01).then_some(area)
    }

    /// Bakes the tile on first use, or waits for the thread that is baking it.
    #[inline]
    pub fn get(&self, key: IVec2) -> Option<&Arc<Tile>> {
        let area = || self.area(key).unwrap_or_default();
        let bake = || Arc::new(Tile::new(&self.source, area(), self.radius));
        Some(self.cells.get(key)?.get_or_init(bake))
    }

    /// The tiles that exist at some keys.
    pub fn get_all(
        &self,
        keys: impl IntoIterator<Item = IVec2>,
    ) -> impl Iterator<Item = (IVec2, &Arc<Tile>)> {
        let keys = keys.into_iter();
        keys.filter_map(|key| Some((key, self.get(key)?)))
    }

    /// The tile that a polygon is in.
    #[inline]
    pub fn of(&self, polygon: PolygonId) -> Option<&Tile> {
        self.get(unpacked(polygon.tile)).map(Arc::as_ref)
    }

    /// A mesh point with its floor height. On flat ground the height is `level`.
    #[inline]
    pub fn raise(&self, MeshPoint { polygon, at }: MeshPoint, level: f32) -> Point {
        let height = || self.of(polygon)?.baked.height(polygon.index, at);
        let height = self.source.has_floors().then(height).flatten();
        Point::new(at, height.unwrap_or(level))
    }

    /// The areas that a polygon is in.
    pub fn areas(&self, polygon: PolygonId) -> &[AreaTag] {
        self.of(polygon)
            .map_or(&[], |tile| tile.baked.areas(polygon.index))
    }

    /// The mesh point of each floor over a point on the ground.
    pub fn spots_over(&self, at: Vec2) -> impl Iterator<Item = MeshPoint> {
        let key = self.source.key(at);
        let tile = self.get(key).into_iter();
        let indices = tile.flat_map(move |tile| tile.over(at));
        let polygons = indices.map(move |index| PolygonId::new(key, index));
        polygons.map(move |polygon| MeshPoint { polygon, at })
    }

    /// The mesh point that a point belongs to, no further than `snap` from it along the ground.
    pub fn locate(&self, at: Point, snap: f32) -> Option<MeshPoint> {
        self.locate_among(at, snap, |_| true)
    }

    /// Like `locate`, but only among the polygons that `allows` accepts.
    pub fn locate_among(
        &self,
        at: Point,
        snap: f32,
        allows: impl Fn(PolygonId) -> bool,
    ) -> Option<MeshPoint> {
        let rise = |spot: MeshPoint| at.height - self.raise(spot, at.height).height;
        let key = self.source.key(at.ground);
        if let Some(tile) = self.get(key) {
            for index in tile.over(at.ground) {
                let (polygon, at) = (PolygonId::new(key, index), at.ground);
                let spot = MeshPoint { polygon, at };
                if rise(spot).abs() < 0.3 && allows(polygon) {
                    return Some(spot);
                }
            }
        }
        let snap = snap + 0.01;
        let around = Rect::from_center_half_size(at.ground, Vec2::splat(snap));
        let tiles = self.get_all(keys_in(self.source.keys(around)));
        let spots = tiles.flat_map(|(key, tile)| {
            tile.touching(around).map(move |index| MeshPoint {
                polygon: PolygonId::new(key, index),
                at: tile.nearest_in(index, at.ground),
            })
        });
        let ranked = spots.filter_map(|spot| {
            let gap =
                Some(spot.at.distance_squared(at.ground)).filter(|&gap| gap <= snap * snap)?;
            let rise = Some(rise(spot)).filter(|rise| (-BELOW..=ABOVE).contains(rise))?;
            // Prefer a floor below the point: things are more often above their floor than under it.
            let rise = if rise > 0.0 { rise / 2.0 } else { rise * 2.0 };
            allows(spot.polygon).then_some((gap + rise * rise, spot))
        });
        let best = ranked.min_by(|(a, _), (b, _)| a.total_cmp(b));
        best.map(|(_, spot)| spot)
    }
}
