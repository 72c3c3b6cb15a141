//! Automatic off-mesh links: finds drops and jumps along the ledges of a mesh.

use bevy::prelude::*;

use super::portal::Portal;
use super::tile_set::{MeshPoint, PolygonId, TileSet};
use crate::sim::{Point, StableId};
use crate::space::{
    Blocks, JumpLimits, LinkKind,
    geometry::{solid::Solid, solid::sides, sparse_grid::keys_in, triangles::digest_of},
};

/// Metres between the places on a ledge that are tried.
const SPACING: f32 = 1.5;
/// Metres between the landing points that are tried from each place on a ledge.
const STEP: f32 = 0.1;
/// How far out from a ledge a plain drop or a jump straight up may go, in metres.
const MIN_REACH: f32 = 0.35;
/// The cost of a jump on top of its length, in metres of walking.
const COST: f32 = 2.0;

fn metres(tenths: u8) -> f32 {
    f32::from(tenths) / 10.0
}

/// The longest that a jump can be along the ground, from where an agent stands to where it lands.
pub(crate) fn reach(radius: f32, limits: JumpLimits) -> f32 {
    radius * 2.0 + metres(limits.across).max(MIN_REACH) + 0.02
}

/// The jumps that may begin or end in a tile.
pub(crate) fn find(tiles: &TileSet, key: IVec2, limits: JumpLimits) -> Vec<Portal> {
    let mut found = Vec::new();
    if limits == default() || !tiles.source.has_floors() {
        return found;
    }
    let around = tiles
        .source
        .square(key)
        .inflate(reach(tiles.radius, limits));
    for (own, tile) in tiles.get_all(keys_in(tiles.source.keys(around))) {
        for (index, face) in (0..).zip(&tile.baked.faces) {
            for (a, b) in sides(&face.outline).filter(|(a, b)| a.distance(*b) > STEP) {
                let count = (a.distance(b) / SPACING).ceil();
                let outward = (a - b).perp().normalize();
                let places = (0..count as u32).map(|place| a.lerp(b, (place as f32 + 0.5) / count));
                for at in places.filter(|&at| around.contains(at)) {
                    let polygon = PolygonId::new(own, index);
                    jump_from(
                        tiles,
                        MeshPoint { polygon, at },
                        outward,
                        limits,
                        &mut found,
                    );
                }
            }
        }
    }
    found
}

/// Adds the nearest landing at each height that lies straight out from a mesh point on an edge.
fn jump_from(
    tiles: &TileSet,
    edge: MeshPoint,
    outward: Vec2,
    limits: JumpLimits,
    found: &mut Vec<Portal>,
) {
    let (start, climb) = (tiles.raise(edge, 0.0), tiles.source.tuning.step());
    let landings = |distance: f32| {
        let spots = tiles.spots_over(start.ground + outward * distance);
        spots.map(|spot| (spot, tiles.raise(spot, 0.0)))
    };
    if landings(0.02).any(|(_, at)| (at.height - start.height).abs() <= climb + 0.02) {
        return;
    }
    let (least, most) = (tiles.radius * 2.0 + 0.02, reach(tiles.radius, limits));
    let rises = -metres(limits.down).max(climb) - 0.01..=metres(limits.up).max(climb) + 0.01;
    let mut heights: Vec<f32> = Vec::new();
    for step in 0..=((most - least) / STEP).ceil() as u16 {
        for (spot, end) in landings((least + f32::from(step) * STEP).min(most)) {
            let rise = end.height - start.height;
            let is_level = |&known: &f32| (known - end.height).abs() <= climb;
            if !rises.contains(&rise) || heights.iter().any(is_level) {
                continue;
            }
            heights.push(end.height);
            let is_needed =
                rise.abs() > climb || (limits.across > 0 && has_gap(tiles, [start, end]));
            if is_needed && is_clear(tiles, [start, end]) {
                let numbers = [start, end].map(|at| Vec3::from(at).to_array());
                let id = StableId::of_found_link(digest_of(0, numbers.into_iter().flatten()));
                let (ends, cost) = ([edge, spot], COST + start.distance(end));
                found.push(Portal::of_link(id, LinkKind::Jump, ends, cost, false));
            }
        }
    }
}

/// Whether there is no floor half way.
fn has_gap(tiles: &TileSet, [start, end]: [Point; 2]) -> bool {
    let ground = start.ground.midpoint(end.ground);
    let middle = Point::new(ground, start.height.midpoint(end.height));
    let (meshes, climb) = (&tiles.source.walls.meshes, tiles.source.tuning.step());
    meshes.surface(middle, climb, climb).is_none()
}

/// Whether an agent can go across at the height of the higher end, and straight down to the lower.
fn is_clear(tiles: &TileSet, [start, end]: [Point; 2]) -> bool {
    let (walls, tuning) = (&tiles.source.walls, &tiles.source.tuning);
    let top = start.height.max(end.height);
    let flank = (end.ground - start.ground).normalize().perp() * tiles.radius * 0.9;
    let is_open = |from: Point, to: Point| {
        let stops =
            |solid: &Solid, _: &_, _| solid.blocks.movement() && solid.span.contains(from.height);
        walls.meshes.hit(from, to, Blocks::movement).is_none()
            && walls.first_hit(from.ground, to.ground, stops).is_none()
    };
    let [waist, chest, head] = [0.4, 0.7, 0.95].map(|share| tuning.headroom * share);
    let heights = [tuning.step() * 0.6, waist, chest, head];
    [Vec2::ZERO, flank, -flank].into_iter().all(|side| {
        let at = |end: Point, height: f32| Point::new(end.ground + side, top + height);
        let across = |height| is_open(at(start, height), at(end, height));
        let upward = |end: Point| is_open(end.moved(side).raised(tuning.step()), at(end, head));
        heights.into_iter().all(across) && upward(start) && upward(end)
    })
}
