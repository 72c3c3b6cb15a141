//! One tile's portal graph: the portals that lead out of each polygon, and the tile's regions.

use std::{ops::Range, sync::Arc};

use bevy::prelude::*;

use super::{
    NavMesh,
    portal::Portal,
    tile::Tile,
    tile_set::{PolygonId, TileSet, packed},
};
use crate::space::{geometry::disjoint_sets::DisjointSets, level::passages::Passage};

/// How far the end of a link may be from where an NPC can stand, beyond its radius, in metres.
pub(crate) const LINK_REACH: f32 = 1.0;

#[derive(Debug)]
pub(crate) struct TileGraph {
    pub tile: Arc<Tile>,
    /// In the order of the polygons that they lead out of.
    pub portals: Vec<Portal>,
    /// The index of each polygon's first portal, followed by the total number of portals.
    starts: Vec<u32>,
    /// Each polygon's region, named by its first polygon. A region is connected without gates, and lies in one set of areas.
    pub regions: Vec<u32>,
    /// Sorted `(region, portal)` pairs, one for each portal that leads out of a region.
    exits: Vec<(u32, u32)>,
}

impl TileGraph {
    pub fn new(mesh: &NavMesh, key: IVec2, tile: Arc<Tile>) -> Self {
        let (tiles, baked) = (&*mesh.tiles, &tile.baked);
        let (id, same_floor) = (PolygonId::new, tiles.source.tuning.same_floor());
        let mut regions = DisjointSets::new(baked.faces.len());
        let mut portals = Vec::with_capacity(baked.portals.len() + tile.border.len());
        for portal in &baked.portals {
            if portal.gate.is_none() && baked.areas(portal.from) == baked.areas(portal.to) {
                regions.join(portal.from, portal.to);
            }
            portals.push(Portal {
                from: id(key, portal.from),
                to: id(key, portal.to),
                left: portal.left,
                right: portal.right,
                gate: portal.gate.map(|index| tile.gates[index as usize].clone()),
            });
        }
        let beside = [IVec2::X, IVec2::Y, IVec2::NEG_X, IVec2::NEG_Y].map(|step| key + step);
        let beside = beside.into_iter().filter(|_| !tile.border.is_empty());
        for (next, other) in tiles.get_all(beside) {
            let outward = (next - key).as_vec2();
            let border = tile.border.iter();
            for mine in border.filter(|edge| (edge.a - edge.b).perp().dot(outward) > 0.0) {
                for theirs in &other.border {
                    let ends = mine.opening((baked, &other.baked), theirs, same_floor);
                    portals.extend(ends.map(|[left, right]| Portal {
                        from: id(key, mine.polygon),
                        to: id(next, theirs.polygon),
                        left,
                        right,
                        gate: None,
                    }));
                }
            }
        }
        // A flow field expands from the goal, so a one-way link has both portals too.
        let links = placed_links(tiles, key, mesh.is_used());
        #[cfg(feature = "recast")]
        let links = links.chain(super::jumps::find(tiles, key, mesh.jumps));
        let links = links.flat_map(|link| [link.reversed(), link]);
        portals.extend(links.filter(|link| link.from.tile == packed(key)));
        portals.sort_by_key(|portal| portal.from.index);

        let polygons = 0..baked.faces.len() as u32;
        let first = |polygon| portals.partition_point(|portal| portal.from.index < polygon) as u32;
        let regions = Vec::from_iter(polygons.clone().map(|polygon| regions.root(polygon)));
        let mut exits = Vec::new();
        for (index, Portal { from, to, .. }) in (0..).zip(&portals) {
            let region = regions[from.index as usize];
            if to.tile != from.tile || regions[to.index as usize] != region {
                exits.push((region, index));
            }
        }
        exits.sort_unstable();
        Self {
            starts: (0..=polygons.end).map(first).collect(),
            tile,
            portals,
            regions,
            exits,
        }
    }

    #[inline]
    pub fn portals_of(&self, polygon: u32) -> Range<usize> {
        self.starts[polygon as usize] as usize..self.starts[polygon as usize + 1] as usize
    }

    pub fn exits_of(&self, region: u32) -> impl Iterator<Item = &Portal> {
        let first = self.exits.partition_point(|&(from, _)| from < region);
        let exits = self.exits[first..].iter();
        let exits = exits.take_while(move |&&(from, _)| from == region);
        exits.map(|&(_, portal)| &self.portals[portal as usize])
    }
}

/// The game's off-mesh links that may have an end in a tile.
fn placed_links(tiles: &TileSet, key: IVec2, warns: bool) -> impl Iterator<Item = Portal> {
    let (source, radius) = (&tiles.source, tiles.radius);
    let around = source.square(key).inflate(radius + LINK_REACH + 0.1);
    let near = source.walls.passages_in(around);
    near.filter_map(move |passage| {
        let Passage::Link { id, kind, ends, two_way, cost } = *passage else {
            return None;
        };
        let [Some(near), Some(far)] = ends.map(|end| tiles.locate(end, radius + LINK_REACH)) else {
            if warns && source.key(ends[0].ground) == key {
                warn!("the link {id} is left out for a radius of {radius} m: an end is not near walkable ground");
            }
            return None;
        };
        let cost = cost + ends[0].distance(ends[1]).max(near.at.distance(far.at));
        Some(Portal::of_link(id, kind, [near, far], cost, two_way))
    })
}
