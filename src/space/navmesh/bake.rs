//! Baking a level's tiles, a few at a time, and joining them into a graph.

use std::{collections::BTreeMap, sync::Arc};

use bevy::prelude::*;
use serde::{Deserialize, Serialize};

use super::{
    draft::{Draft, Face},
    graph::{Extent, LINK_REACH, NavMesh, Portal},
    tile::{Edge, INFLUENCE, Tile},
};
use crate::sim::check;
use crate::space::{FloorTuning, Layout, Walls, passages::Passage, record::WallsRecord};

/// The side of a tile in metres, on a level of up to [`MOST_TILES`] a side. Larger ones double it.
const TILE: f32 = 16.0;
const MOST_TILES: f32 = 64.0;

/// What a mesh was made from, with no doors or links.
#[derive(Clone, Debug, Default)]
pub(super) struct Source {
    tiles: BTreeMap<[i32; 2], Arc<Tile>>,
    floors: Option<Arc<Draft>>,
}

/// The level as it is baked.
#[derive(Clone, Debug, Default)]
pub(super) struct Site {
    pub walls: Arc<Walls>,
    pub tuning: FloorTuning,
}

/// A [`Site`] as a save holds it.
#[derive(Serialize, Deserialize)]
pub(super) struct SiteRecord {
    /// With `None` they are the layout's.
    walls: Option<WallsRecord>,
    tuning: FloorTuning,
}

impl SiteRecord {
    pub fn site(self, layout: &Layout) -> Site {
        Site {
            walls: self
                .walls
                .map_or(layout.walls.clone(), |it| Arc::new(it.walls(&layout.walls))),
            tuning: check(&self.tuning).map_or(layout.tuning.floors, |()| self.tuning),
        }
    }
}

impl Site {
    /// The level as it is now.
    pub fn of(layout: &Layout) -> Self {
        Self {
            walls: layout.walls.clone(),
            tuning: layout.tuning.floors,
        }
    }

    pub fn record(&self, layout: &Layout) -> SiteRecord {
        let is_current = Arc::ptr_eq(&self.walls, &layout.walls);
        SiteRecord {
            walls: (!is_current).then(|| WallsRecord::new(&self.walls, &layout.walls)),
            tuning: self.tuning,
        }
    }

    pub fn has_floors(&self) -> bool {
        cfg!(feature = "recast") && self.walls.triangles.has_floors
    }

    /// Whether its floors are those of another, if their solids are the same.
    pub fn has_the_floors_of(&self, other: &Self) -> bool {
        let of = |it: &Self| {
            it.has_floors()
                .then_some((it.walls.triangles.digest, it.walls.bounds, it.tuning))
        };
        of(self) == of(other)
    }
}

/// About how many tiles a change dirties. It must not depend on which meshes happen to be baked.
pub(super) fn tiles_touched(changed: &[Rect]) -> usize {
    let tiles = |area: &Rect| (area.max / TILE).floor() - (area.min / TILE).floor() + 1.0;
    let counts = changed.iter().map(|area| tiles(area).element_product());
    counts.sum::<f32>() as usize
}

/// A mesh in the making.
pub(super) struct Bake {
    site: Site,
    radius: f32,
    extent: Extent,
    to_do: Vec<([i32; 2], Rect)>,
    done: Source,
}

impl Bake {
    pub fn new(site: Site, radius: f32) -> Self {
        let walls = &site.walls;
        if site.has_floors() {
            let area = walls
                .triangles
                .all
                .iter()
                .fold(Rect::EMPTY, |all, it| all.union(it.bounds()));
            return Self {
                site,
                radius,
                extent: Extent::Bounded(area),
                to_do: Vec::new(),
                done: default(),
            };
        }
        let solids = walls
            .solids
            .iter()
            .filter(|s| s.blocks.movement())
            .map(|s| s.bounds);
        let links = walls.passages.iter().filter_map(|it| match it {
            Passage::Link { ends: [a, b], .. } => {
                Some(Rect::from_corners(a.ground, b.ground).inflate(LINK_REACH))
            }
            Passage::Doorway { .. } => None,
        });
        let around_solids = solids.chain(links).reduce(|a, b| a.union(b));
        let mut extent = match (walls.bounds, around_solids) {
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
            site,
            radius,
            extent,
            to_do,
            done: default(),
        }
    }

    /// Takes over what no change comes near from `old`, which was baked at `before`.
    pub fn keeping(mut self, (old, before): (&NavMesh, &Site), changed: &[Rect]) -> Self {
        if changed.is_empty() && self.site.has_the_floors_of(before) {
            self.done.floors = old.source.floors.clone();
        }
        self.to_do.retain(|&(key, area)| {
            let reach = area.inflate(self.radius * INFLUENCE);
            let untouched = changed.iter().all(|c| c.intersect(reach).is_empty());
            let same = old
                .source
                .tiles
                .get(&key)
                .filter(|t| t.area == area && untouched);
            self.done.tiles.extend(same.map(|tile| (key, tile.clone())));
            same.is_none()
        });
        self
    }

    /// Does one tick's share of the work that is left.
    pub fn advance(&mut self, ticks_left: usize) {
        let share = self.to_do.len().div_ceil(ticks_left);
        for (key, area) in self.to_do.drain(..share) {
            let tile = Tile::bake(&self.site.walls, area, self.radius);
            self.done.tiles.insert(key, Arc::new(tile));
        }
    }

    pub fn finish(mut self) -> NavMesh {
        let _span = info_span!("bake navmesh", radius = self.radius).entered();
        self.advance(1);
        #[cfg(feature = "recast")]
        if self.site.has_floors() {
            let Site { walls, tuning } = &self.site;
            self.done
                .floors
                .get_or_insert_with(|| Arc::new(super::recast::bake(walls, self.radius, tuning)));
        }
        let draft = self
            .done
            .floors
            .as_deref()
            .cloned()
            .unwrap_or_else(|| self.join_tiles());
        NavMesh::new(self.extent, draft, &self.site, self.radius, self.done)
    }

    fn join_tiles(&self) -> Draft {
        let mut first = BTreeMap::new();
        let mut faces = Vec::new();
        for (key, tile) in &self.done.tiles {
            first.insert(*key, faces.len() as u32);
            faces.extend(tile.polygons.iter().map(|it| Face {
                outline: it.clone(),
                relief: None,
            }));
        }
        let mut portals = Vec::new();
        for (&[x, y], tile) in &self.done.tiles {
            let here = first[&[x, y]];
            portals.extend(tile.inner.iter().map(|(edge, beyond)| Portal {
                from: here + edge.polygon,
                to: here + beyond,
                left: edge.b,
                right: edge.a,
                gate: None,
            }));
            for (axis, key) in [[x + 1, y], [x, y + 1]].into_iter().enumerate() {
                if let Some(next) = self.done.tiles.get(&key) {
                    stitch((tile, here), (next, first[&key]), axis, &mut portals);
                }
            }
        }
        let mut draft = Draft::default();
        (draft.faces, draft.portals) = (faces, portals);
        draft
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
                    gate: None,
                };
                portals.extend([portal, portal.reversed()]);
            }
        }
    }
}
