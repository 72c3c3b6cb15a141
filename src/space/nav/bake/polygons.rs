//! Polygon building: subtracts the blocked ground from a layer, and makes convex polygons and portals of the rest.

use std::collections::BTreeMap;

use bevy::math::DVec2;
use bevy::prelude::*;
use i_overlay::{
    core::{fill_rule::FillRule, overlay::Overlay, overlay_rule::OverlayRule},
    i_float::int::point::IntPoint,
};

use super::{
    baked_tile::{AreaTag, BakedTile, Edge, Face, LocalPortal},
    detail_mesh::DetailMesh,
    offset::{Chain, Offset, Ring},
    partition::partition,
};
use crate::space::geometry::{chunks::touches, solid::AreaKind, solid::sides};
use crate::space::level::obstacle::corners;

/// Corners lie on a grid with this many points to the metre, the same in every tile.
const PRECISION: f32 = 1024.0;
/// An island is dropped if an agent's centre has fewer square metres than this to stand on.
const MIN_ISLAND_AREA: f32 = 0.25;

/// How far inside an area its core begins, in metres.
const INSET: f32 = 0.3;

/// A rectangle in which no floor lies over another.
pub(crate) struct FlatLayer {
    pub cell: Rect,
    pub blocked: Vec<Ring>,
    pub patches: Vec<AreaPatch>,
    /// With `None` the ground is flat, and is everywhere.
    pub detail: Option<DetailMesh>,
}

/// Ground that is part of an area.
pub(crate) struct AreaPatch {
    pub kind: AreaKind,
    pub outline: Ring,
    /// The outline grown by the agent's radius.
    pub rings: Vec<Ring>,
    /// The part of the floor that the area affects, if that is not all of the floor under it.
    pub mask: Option<Vec<Ring>>,
}

type Contour = Vec<IntPoint>;

/// Converts between metres and the grid.
#[derive(Clone, Copy)]
struct Grid(DVec2);

impl Grid {
    fn near(at: Vec2) -> Self {
        Self(at.floor().as_dvec2())
    }

    fn contour(self, ring: &[DVec2]) -> Contour {
        let point = |&at: &DVec2| ((at - self.0) * f64::from(PRECISION)).round().as_ivec2();
        let points = ring.iter().map(point);
        points.map(|at| IntPoint::new(at.x, at.y)).collect()
    }

    fn contours(self, rings: &[Ring]) -> Vec<Contour> {
        rings.iter().map(|ring| self.contour(ring)).collect()
    }

    fn metres(self, at: IntPoint) -> Vec2 {
        (IVec2::new(at.x, at.y).as_dvec2() / f64::from(PRECISION) + self.0).as_vec2()
    }
}

/// A polygon boolean operation. Each resulting shape is an outline followed by its holes.
fn overlay(subject: &[Contour], rule: OverlayRule, clip: &[Contour]) -> Vec<Vec<Contour>> {
    Overlay::with_contours(subject, clip).overlay(rule, FillRule::NonZero)
}

impl FlatLayer {
    /// The outlines of where an agent's centre may be.
    fn free(&self, grid: Grid) -> Vec<Contour> {
        let cell = Vec::from_iter(corners(self.cell).into_iter().map(Vec2::as_dvec2));
        let (cell, blocked) = (grid.contour(&cell), grid.contours(&self.blocked));
        let mut shapes = vec![vec![cell.clone()]];
        if !blocked.is_empty() {
            shapes = overlay(&shapes[0], OverlayRule::Difference, &blocked);
        }
        if let Some(detail) = &self.detail {
            let is_on_border =
                |at: &IntPoint| cell.iter().any(|end| at.x == end.x || at.y == end.y);
            let is_large = |outline: &Contour| {
                let at = |point: IntPoint| grid.metres(point) - grid.metres(outline[0]);
                let pairs = outline.windows(2);
                let twice = pairs.map(|pair| at(pair[0]).perp_dot(at(pair[1])));
                twice.sum::<f32>() >= MIN_ISLAND_AREA * 2.0 || outline.iter().any(is_on_border)
            };
            // No edge of the floor passes through a shape, so testing one corner is enough.
            shapes.retain(|shape| is_large(&shape[0]) && detail.covers(grid.metres(shape[0][0])));
        }
        shapes.concat()
    }

    /// For each kind of area, all the ground on which an agent touches it, and then its core.
    fn area_contours(&self, grid: Grid) -> Vec<(AreaTag, Vec<Contour>)> {
        let mut by_kind: BTreeMap<AreaKind, [Vec<Contour>; 2]> = BTreeMap::new();
        for patch in &self.patches {
            let both = by_kind.entry(patch.kind).or_default();
            let (grown, drawn) = (grid.contours(&patch.rings), grid.contour(&patch.outline));
            for (all, own) in both.iter_mut().zip([grown, vec![drawn]]) {
                all.extend(match &patch.mask {
                    Some(mask) => {
                        overlay(&own, OverlayRule::Intersect, &grid.contours(mask)).concat()
                    }
                    None => own,
                });
            }
        }
        let area_contours = by_kind.into_iter().flat_map(|(kind, [grown, drawn])| {
            let drawn = overlay(&drawn, OverlayRule::Subject, &[]).concat();
            let metres = |&at: &IntPoint| grid.metres(at).as_dvec2();
            let line = |contour: &Contour| Chain::closed(contour.iter().map(metres).collect());
            let rim = Offset::new(INSET, 1).grow(&Vec::from_iter(drawn.iter().filter_map(line)));
            let core = overlay(&drawn, OverlayRule::Difference, &grid.contours(&rim)).concat();
            let tag = |is_core| AreaTag { kind, is_core };
            [(tag(false), grown), (tag(true), core)]
        });
        area_contours.collect()
    }

    /// The free ground, divided by the areas that it is in.
    fn parts(&self, grid: Grid) -> Vec<(Vec<Contour>, Vec<AreaTag>)> {
        let mut parts = vec![(self.free(grid), Vec::new())];
        for (tag, patch) in self.area_contours(grid) {
            for (part, tags) in std::mem::take(&mut parts) {
                let inside = overlay(&part, OverlayRule::Intersect, &patch).concat();
                let outside = overlay(&part, OverlayRule::Difference, &patch).concat();
                let mut inner: Vec<AreaTag> = Vec::clone(&tags);
                inner.retain(|other| other.kind != tag.kind);
                inner.push(tag);
                parts.extend([(inside, inner), (outside, tags)]);
            }
            parts.retain(|(contours, _)| !contours.is_empty());
        }
        parts
    }
}

/// The polygons of a tile's layers. Ground in two of them is joined where its heights differ by less
/// than `same_floor` metres.
pub(crate) fn build(layers: Vec<FlatLayer>, same_floor: f32) -> BakedTile {
    let mut baked = BakedTile::default();
    // For each part that has any ground: its cell, and its edges that have nothing beyond them.
    let mut borders: Vec<(Rect, Vec<Edge>)> = Vec::new();
    for layer in layers {
        let (grid, before) = (Grid::near(layer.cell.min), baked.faces.len());
        let detail = layer.detail.as_ref().map(|_| baked.details.len() as u32);
        for (contours, tags) in layer.parts(grid) {
            if contours.is_empty() {
                continue;
            }
            let (first, areas) = (baked.faces.len() as u32, baked.intern_areas(tags));
            let mut rim = Vec::new();
            for (polygon, corners) in (first..).zip(partition(&contours)) {
                let outline = Vec::from_iter(corners.iter().map(|corner| grid.metres(corner.at)));
                for ((a, b), corner) in sides(&outline).zip(&corners) {
                    let portal = |to| LocalPortal::new(polygon, first + to, [b, a]);
                    match corner.beyond.map(portal) {
                        Some(portal) => baked.portals.push(portal),
                        None => rim.push(Edge { polygon, a, b }),
                    }
                }
                baked.faces.push(Face {
                    outline,
                    detail,
                    areas,
                });
            }
            borders.push((layer.cell, rim));
        }
        if baked.faces.len() > before {
            baked.details.extend(layer.detail);
        }
    }
    for (index, (cell, own)) in borders.iter().enumerate() {
        let earlier = borders[..index].iter();
        let near = earlier.filter(|(other, _)| touches(*other, *cell));
        let near = near.flat_map(|(_, edges)| edges);
        for (mine, theirs) in near.flat_map(|theirs| own.iter().map(move |mine| (mine, theirs))) {
            if let Some(ends) = mine.opening((&baked, &baked), theirs, same_floor) {
                let portal = LocalPortal::new(mine.polygon, theirs.polygon, ends);
                baked.portals.extend([portal, portal.reversed()]);
            }
        }
    }
    baked
}
