//! One tile's part of the graph: the portals that lead out of each of its polygons.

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
    /// Each polygon's first portal, and then their number.
    starts: Vec<u32>,
    /// For each polygon, the first that is in the same areas and is a walk through no gate away.
    pub rooms: Vec<u32>,
    /// Each room with each portal that leads out of it, in order.
    exits: Vec<(u32, u32)>,
}

impl TileGraph {
    pub fn new(mesh: &NavMesh, key: IVec2, tile: Arc<Tile>) -> Self {
        let (tiles, draft) = (&*mesh.tiles, &tile.draft);
        let id = |key, index| PolygonId {
            tile: packed(key),
            index,
        };
        let mut rooms = DisjointSets::new(draft.faces.len());
        let mut portals = Vec::with_capacity(draft.portals.len() + tile.border.len());
        for portal in &draft.portals {
            if portal.gate.is_none() && draft.areas(portal.from) == draft.areas(portal.to) {
                rooms.join(portal.from, portal.to);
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
        for (next, other) in beside.filter_map(|next| Some((next, tiles.get(next)?))) {
            let outward = (next - key).as_vec2();
            for mine in tile
                .border
                .iter()
                .filter(|edge| (edge.a - edge.b).perp().dot(outward) > 0.0)
            {
                for theirs in &other.border {
                    let ends = mine.opening(
                        (draft, &other.draft),
                        theirs,
                        tiles.site.tuning.same_floor(),
                    );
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
        // A field spreads against the way that NPCs go, so a one-way link has both portals too.
        let links = drawn_links(tiles, key, mesh.is_used());
        #[cfg(feature = "recast")]
        let links = links.chain(super::jumps::find(tiles, key, mesh.jumps));
        let links = links.flat_map(|link| [link.turned(), link]);
        portals.extend(links.filter(|link| link.from.tile == packed(key)));
        portals.sort_by_key(|portal| portal.from.index);

        let polygons = 0..draft.faces.len() as u32;
        let first = |polygon| portals.partition_point(|portal| portal.from.index < polygon) as u32;
        let rooms = Vec::from_iter(polygons.clone().map(|polygon| rooms.root(polygon)));
        let exits = (0..)
            .zip(&portals)
            .filter_map(|(index, Portal { from, to, .. })| {
                let room = rooms[from.index as usize];
                (to.tile != from.tile || rooms[to.index as usize] != room).then_some((room, index))
            });
        let mut exits = Vec::from_iter(exits);
        exits.sort_unstable();
        Self {
            starts: (0..=polygons.end).map(first).collect(),
            tile,
            portals,
            rooms,
            exits,
        }
    }

    #[inline]
    pub fn portals_of(&self, polygon: u32) -> Range<usize> {
        self.starts[polygon as usize] as usize..self.starts[polygon as usize + 1] as usize
    }

    pub fn exits_of(&self, room: u32) -> impl Iterator<Item = &Portal> {
        let exits = self.exits[self.exits.partition_point(|exit| exit.0 < room)..].iter();
        exits
            .take_while(move |exit| exit.0 == room)
            .map(|exit| &self.portals[exit.1 as usize])
    }
}

/// The game's links that may have an end in a tile.
fn drawn_links(tiles: &TileSet, key: IVec2, warns: bool) -> impl Iterator<Item = Portal> {
    let (site, radius) = (&tiles.site, tiles.radius);
    let near = site
        .walls
        .passages_in(site.square(key).inflate(radius + LINK_REACH + 0.1));
    near.filter_map(move |passage| {
        let Passage::Link { id, kind, ends, two_way, cost } = *passage else {
            return None;
        };
        let [Some(near), Some(far)] = ends.map(|end| tiles.locate(end, radius + LINK_REACH)) else {
            if warns && site.key(ends[0].ground) == key {
                warn!("the link {id} is left out for a radius of {radius} m: an end is not near walkable ground");
            }
            return None;
        };
        let cost = cost + ends[0].distance(ends[1]).max(near.at.distance(far.at));
        Some(Portal::of_link(id, kind, [near, far], (cost, two_way)))
    })
}
