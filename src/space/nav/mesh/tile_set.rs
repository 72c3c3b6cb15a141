//! The tiles for one radius, each baked when it is first needed, and the polygon that a point is on.
//!
//! A tile depends only on the shapes around it, so who bakes it and when makes no difference to a run.

use std::sync::{Arc, OnceLock};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    site::{Extent, Site},
    tile::Tile,
};
use crate::sim::Point;
use crate::space::{
    geometry::sparse_grid::{SparseGrid, keys_in},
    nav::bake::{draft::Cover, influence},
};

/// How far above a floor a point may be and still belong to it, in metres.
const ABOVE: f32 = 4.0;
/// How far below.
const BELOW: f32 = 1.0;

/// A tile's place in the grid. No level has one further out than this holds.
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

/// A point on the mesh.
#[derive(Serialize, Deserialize, Clone, Copy, Debug)]
pub(crate) struct Spot {
    pub polygon: PolygonId,
    pub at: Vec2,
}

#[derive(Debug)]
pub(crate) struct TileSet {
    pub site: Arc<Site>,
    pub radius: f32,
    pub extent: Extent,
    pub cells: SparseGrid<OnceLock<Arc<Tile>>>,
}

impl TileSet {
    pub fn new(site: Arc<Site>, radius: f32) -> Self {
        let mut tiles = Self {
            extent: site.extent(radius),
            cells: default(),
            site,
            radius,
        };
        for key in tiles.wanted() {
            tiles.cells.set(key, Some(default()));
        }
        tiles
    }

    /// The tiles of a later site, which share with these whatever no change comes near.
    pub fn updated(&self, site: Arc<Site>, changes: &[Rect]) -> Self {
        /// A change that touches more tiles than this is taken to touch them all.
        const MOST_TOUCHED: f32 = 32_768.0;
        let reach = |area: &Rect| site.keys(area.inflate(influence(self.radius)));
        let touched = Vec::from_iter(changes.iter().map(reach));
        let count = touched
            .iter()
            .map(|keys| (keys.size() + 1).as_vec2().element_product());
        if !site.is_tiled_like(&self.site) || count.sum::<f32>() > MOST_TOUCHED {
            return Self::new(site, self.radius);
        }
        let mut new = Self {
            extent: site.extent(self.radius),
            cells: self.cells.clone(),
            site,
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
            let has_ground =
                |area| !new.site.has_floors() || !new.site.walls.meshes.touching(area).is_empty();
            let cell = new.area(key).is_some_and(has_ground).then(default);
            new.cells.set(key, cell);
        }
        new
    }

    /// The tiles that may have any ground. One may come more than once.
    fn wanted(&self) -> Vec<IVec2> {
        let areas = match self.extent {
            Extent::Featureless => Vec::new(),
            Extent::Open(area) | Extent::Bounded(area) => vec![area],
            Extent::Floors(bounds) => {
                let covered = self
                    .site
                    .walls
                    .meshes
                    .covered()
                    .map(|area| area.inflate(-1e-2));
                covered
                    .map(|area| bounds.map_or(area, |bounds| area.intersect(bounds)))
                    .collect()
            }
        };
        let keys = areas
            .into_iter()
            .flat_map(|area| keys_in(self.site.keys(area)));
        keys.filter(|&key| self.area(key).is_some()).collect()
    }

    /// The part of a tile's square that is in the level.
    pub fn area(&self, key: IVec2) -> Option<Rect> {
        let square = self.site.square(key);
        let area = match self.extent {
            Extent::Featureless => return None,
            Extent::Floors(None) => square,
            Extent::Open(all) | Extent::Bounded(all) | Extent::Floors(Some(all)) => {
                square.intersect(all)
            }
        };
        (area.size().min_element() > 0.01).then_some(area)
    }

    /// Bakes it if nobody has, or waits for whoever is doing so.
    #[inline]
    pub fn get(&self, key: IVec2) -> Option<&Arc<Tile>> {
        let bake = || {
            Arc::new(Tile::new(
                &self.site,
                self.area(key).unwrap_or_default(),
                self.radius,
            ))
        };
        Some(self.cells.get(key)?.get_or_init(bake))
    }

    /// The tile that a polygon is in.
    #[inline]
    pub fn of(&self, polygon: PolygonId) -> Option<&Tile> {
        self.get(unpacked(polygon.tile)).map(Arc::as_ref)
    }

    /// A point of a polygon. On flat ground it gets the height `level`.
    #[inline]
    pub fn raise(&self, spot: Spot, level: f32) -> Point {
        let height = || {
            self.of(spot.polygon)?
                .draft
                .height(spot.polygon.index, spot.at)
        };
        Point::new(
            spot.at,
            self.site
                .has_floors()
                .then(height)
                .flatten()
                .unwrap_or(level),
        )
    }

    /// The areas that a polygon is in.
    pub fn areas(&self, polygon: PolygonId) -> &[Cover] {
        self.of(polygon)
            .map_or(&[], |tile| tile.draft.areas(polygon.index))
    }

    /// The spot of each floor over a point on the ground.
    pub fn spots_over(&self, at: Vec2) -> impl Iterator<Item = Spot> {
        let key = self.site.key(at);
        let polygons = self
            .get(key)
            .into_iter()
            .flat_map(move |tile| tile.over(at));
        polygons.map(move |index| Spot {
            polygon: PolygonId {
                tile: packed(key),
                index,
            },
            at,
        })
    }

    /// The spot that a point belongs to, no further than `snap` from it along the ground.
    pub fn locate(&self, at: Point, snap: f32) -> Option<Spot> {
        self.locate_among(at, snap, |_| true)
    }

    /// The same among the polygons that pass a test.
    pub fn locate_among(
        &self,
        at: Point,
        snap: f32,
        allows: impl Fn(PolygonId) -> bool,
    ) -> Option<Spot> {
        let rise = |spot: Spot| at.height - self.raise(spot, at.height).height;
        let mut under = self.spots_over(at.ground);
        if let Some(spot) = under.find(|&spot| rise(spot).abs() < 0.3 && allows(spot.polygon)) {
            return Some(spot);
        }
        let snap = snap + 0.01;
        let around = Rect::from_center_half_size(at.ground, Vec2::splat(snap));
        let tiles =
            keys_in(self.site.keys(around)).filter_map(|key| Some((packed(key), self.get(key)?)));
        let spots = tiles.flat_map(|(key, tile)| {
            tile.touching(around).map(move |index| Spot {
                polygon: PolygonId { tile: key, index },
                at: tile.nearest_in(index, at.ground),
            })
        });
        let ranked = spots.filter_map(|spot| {
            let gap =
                Some(spot.at.distance_squared(at.ground)).filter(|&gap| gap <= snap * snap)?;
            let rise = Some(rise(spot)).filter(|rise| (-BELOW..=ABOVE).contains(rise))?;
            // Things are more often over their floor than under it.
            let rise = if rise > 0.0 { rise / 2.0 } else { rise * 2.0 };
            allows(spot.polygon).then_some((gap + rise * rise, spot))
        });
        ranked
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, spot)| spot)
    }
}
