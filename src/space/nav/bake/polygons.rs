//! From what is blocked in a part of a tile to convex polygons and the portals between them.

use std::collections::BTreeMap;

use bevy::math::DVec2;
use bevy::prelude::*;
use i_overlay::{
    core::{fill_rule::FillRule, overlay::Overlay, overlay_rule::OverlayRule},
    i_float::int::point::IntPoint,
};

use super::{
    draft::{Cover, Draft, Edge, Face, LocalPortal},
    offset::{Chain, Offset, Ring},
    partition::partition,
    relief::Relief,
};
use crate::space::{geometry::solid::AreaKind, level::obstacle::corners};

/// Corners lie on a grid with this many points to the metre, the same in every tile.
const PRECISION: f32 = 1024.0;
/// An island on which an agent's middle has fewer square metres than this is not a floor.
const LEAST_AREA: f32 = 0.25;

/// How far inside an area its core begins, in metres.
const INSET: f32 = 0.3;

/// A rectangle in which no floor lies over another.
pub(crate) struct Region {
    pub cell: Rect,
    pub blocked: Vec<Ring>,
    pub patches: Vec<Patch>,
    /// With `None` the ground is flat, and is everywhere.
    pub relief: Option<Relief>,
}

/// Ground that is part of an area.
pub(crate) struct Patch {
    pub kind: AreaKind,
    pub outline: Ring,
    /// The outline grown by the agent's radius.
    pub rings: Vec<Ring>,
    /// If the area holds only some of the floor under it, that part.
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
        ring.iter()
            .map(point)
            .map(|at| IntPoint::new(at.x, at.y))
            .collect()
    }

    fn contours(self, rings: &[Ring]) -> Vec<Contour> {
        rings.iter().map(|ring| self.contour(ring)).collect()
    }

    fn metres(self, at: IntPoint) -> Vec2 {
        (IVec2::new(at.x, at.y).as_dvec2() / f64::from(PRECISION) + self.0).as_vec2()
    }
}

/// Each shape is an outline, and then its holes.
fn overlay(subject: &[Contour], rule: OverlayRule, clip: &[Contour]) -> Vec<Vec<Contour>> {
    Overlay::with_contours(subject, clip).overlay(rule, FillRule::NonZero)
}

impl Region {
    /// The outlines of where an agent's middle may be.
    fn free(&self, grid: Grid) -> Vec<Contour> {
        let cell = grid.contour(&Vec::from_iter(
            corners(self.cell).into_iter().map(Vec2::as_dvec2),
        ));
        let mut shapes = match self.blocked.is_empty() {
            true => vec![vec![cell.clone()]],
            false => overlay(
                std::slice::from_ref(&cell),
                OverlayRule::Difference,
                &grid.contours(&self.blocked),
            ),
        };
        if let Some(relief) = &self.relief {
            let is_on_border =
                |at: &IntPoint| cell.iter().any(|end| at.x == end.x || at.y == end.y);
            let is_large = |outline: &Contour| {
                let at = |point: IntPoint| grid.metres(point) - grid.metres(outline[0]);
                let twice = outline
                    .windows(2)
                    .map(|pair| at(pair[0]).perp_dot(at(pair[1])));
                twice.sum::<f32>() >= LEAST_AREA * 2.0 || outline.iter().any(is_on_border)
            };
            // No edge of the floor passes through a shape, so one corner speaks for all of it.
            shapes.retain(|shape| is_large(&shape[0]) && relief.covers(grid.metres(shape[0][0])));
        }
        shapes.concat()
    }

    /// For each kind of area, all the ground on which a body touches it, and then its core.
    fn covers(&self, grid: Grid) -> Vec<(Cover, Vec<Contour>)> {
        let mut by_kind: BTreeMap<AreaKind, [Vec<Contour>; 2]> = BTreeMap::new();
        for Patch {
            kind,
            outline,
            rings,
            mask,
        } in &self.patches
        {
            let both = by_kind.entry(*kind).or_default();
            for (all, own) in both
                .iter_mut()
                .zip([grid.contours(rings), vec![grid.contour(outline)]])
            {
                all.extend(match mask {
                    Some(mask) => {
                        overlay(&own, OverlayRule::Intersect, &grid.contours(mask)).concat()
                    }
                    None => own,
                });
            }
        }
        let covers = by_kind.into_iter().flat_map(|(kind, [grown, drawn])| {
            let drawn = overlay(&drawn, OverlayRule::Subject, &[]).concat();
            let line = |contour: &Contour| {
                Chain::closed(
                    contour
                        .iter()
                        .map(|&at| grid.metres(at).as_dvec2())
                        .collect(),
                )
            };
            let rim = Offset::new(INSET, 1).grow(&Vec::from_iter(drawn.iter().filter_map(line)));
            let core = overlay(&drawn, OverlayRule::Difference, &grid.contours(&rim)).concat();
            [
                (
                    Cover {
                        kind,
                        is_core: false,
                    },
                    grown,
                ),
                (
                    Cover {
                        kind,
                        is_core: true,
                    },
                    core,
                ),
            ]
        });
        covers.collect()
    }

    /// The free ground, divided by the areas that it is in.
    fn parts(&self, grid: Grid) -> Vec<(Vec<Contour>, Vec<Cover>)> {
        let mut parts = vec![(self.free(grid), Vec::new())];
        for (cover, patch) in self.covers(grid) {
            for (part, kinds) in std::mem::take(&mut parts) {
                let inside = overlay(&part, OverlayRule::Intersect, &patch).concat();
                let others = kinds
                    .iter()
                    .copied()
                    .filter(|other: &Cover| other.kind != cover.kind);
                parts.push((inside, others.chain([cover]).collect()));
                parts.push((
                    overlay(&part, OverlayRule::Difference, &patch).concat(),
                    kinds,
                ));
            }
            parts.retain(|part| !part.0.is_empty());
        }
        parts
    }
}

/// The polygons of a tile's regions. Ground in two of them is joined where its heights differ by less
/// than `same_floor` metres.
pub(crate) fn draft(regions: Vec<Region>, same_floor: f32) -> Draft {
    let mut draft = Draft::default();
    // For each part that has any ground: its cell, and its edges that have nothing beyond them.
    let mut rims: Vec<(Rect, Vec<Edge>)> = Vec::new();
    for region in regions {
        let (grid, before) = (Grid::near(region.cell.min), draft.faces.len());
        let relief = region.relief.as_ref().map(|_| draft.reliefs.len() as u32);
        for (contours, kinds) in region.parts(grid) {
            if contours.is_empty() {
                continue;
            }
            let (first, areas) = (draft.faces.len() as u32, draft.number_of(kinds));
            let mut rim = Vec::new();
            for (from, polygon) in (first..).zip(partition(&contours)) {
                let outline = Vec::from_iter(polygon.iter().map(|corner| grid.metres(corner.at)));
                for ((a, b), corner) in crate::space::geometry::solid::sides(&outline).zip(&polygon)
                {
                    match corner.beyond {
                        Some(to) => draft
                            .portals
                            .push(LocalPortal::new(from, first + to, [b, a])),
                        None => rim.push(Edge {
                            polygon: from,
                            a,
                            b,
                        }),
                    }
                }
                draft.faces.push(Face {
                    outline,
                    relief,
                    areas,
                });
            }
            rims.push((region.cell, rim));
        }
        if draft.faces.len() > before {
            draft.reliefs.extend(region.relief);
        }
    }
    for (index, (cell, own)) in rims.iter().enumerate() {
        let near = rims[..index]
            .iter()
            .filter(|other| crate::space::geometry::chunks::touches(other.0, *cell));
        for (mine, theirs) in near
            .flat_map(|other| &other.1)
            .flat_map(|theirs| own.iter().map(move |mine| (mine, theirs)))
        {
            if let Some(ends) = mine.opening((&draft, &draft), theirs, same_floor) {
                let portal = LocalPortal::new(mine.polygon, theirs.polygon, ends);
                draft.portals.extend([portal, portal.reversed()]);
            }
        }
    }
    draft
}
