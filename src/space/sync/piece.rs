//! Converts one entity's level components into solids, a mesh and a passage.

use std::sync::Arc;

use bevy::ecs::query::QueryData;
use bevy::math::Affine3A;
use bevy::prelude::*;

use crate::sim::{Axes, Point, StableId};
use crate::space::{
    Area, Blocks, Door, LevelExtent, LevelMesh, NavLink, Obstacle, TileGrid,
    geometry::{
        placed_mesh::PlacedMesh,
        solid::{Solid, Span, sides},
        sparse_grid::keys_in,
    },
    level::{passages::Passage, tiles::RunSolid},
    walls::Walls,
};

#[derive(Clone, Default)]
pub(crate) struct Piece {
    pub solids: Vec<Arc<Solid>>,
    /// The ground that its grid covers.
    pub covers: Option<Rect>,
    /// The solids that its grid gave.
    pub runs: Vec<RunSolid>,
    pub extent: Option<Solid>,
    pub mesh: Option<Arc<PlacedMesh>>,
    pub passage: Option<Passage>,
    /// The height of its transform, in metres.
    height: f32,
}

#[derive(QueryData)]
pub(crate) struct ShapeParts {
    id: Option<Ref<'static, StableId>>,
    obstacle: Option<Ref<'static, Obstacle>>,
    grid: Option<Ref<'static, TileGrid>>,
    mesh: Option<Ref<'static, LevelMesh>>,
    area: Option<Ref<'static, Area>>,
    door: Option<Ref<'static, Door>>,
    link: Option<Ref<'static, NavLink>>,
    extent: Option<Ref<'static, LevelExtent>>,
}

pub(crate) type HasShape = Or<(
    With<Obstacle>,
    With<TileGrid>,
    With<LevelMesh>,
    With<Area>,
    With<Door>,
    With<NavLink>,
    With<LevelExtent>,
)>;

pub(crate) type IsChanged = Or<(
    Changed<Transform>,
    Changed<ChildOf>,
    Changed<StableId>,
    Changed<Obstacle>,
    Changed<TileGrid>,
    Changed<LevelMesh>,
    Changed<Area>,
    Changed<Door>,
    Changed<NavLink>,
    Changed<LevelExtent>,
)>;

impl ShapePartsItem<'_, '_> {
    /// For each shape component, whether it changed, or `None` if the entity lacks it.
    pub fn edits(&self) -> [Option<bool>; 7] {
        let is_renamed = self.id.as_ref().is_some_and(Ref::is_changed);
        let or_renamed = |is_changed: bool| is_changed || is_renamed;
        [
            self.obstacle.as_ref().map(Ref::is_changed),
            self.grid.as_ref().map(Ref::is_changed),
            self.mesh.as_ref().map(Ref::is_changed),
            self.area.as_ref().map(Ref::is_changed),
            self.door.as_ref().map(Ref::is_changed).map(or_renamed),
            self.link.as_ref().map(Ref::is_changed).map(or_renamed),
            self.extent.as_ref().map(Ref::is_changed),
        ]
    }

    /// What the entity adds to the level, or why it is invalid. `runs` are those of its last piece, if it has not moved.
    pub fn piece(
        &self,
        placed: Affine3A,
        axes: &Axes,
        runs: &[RunSolid],
    ) -> Result<Piece, &'static str> {
        let id = self.id.as_deref().copied().unwrap_or_default();
        let (mut piece, mut solids) = (Piece::default(), Vec::new());
        if let Some(grid) = &self.grid {
            let (covers, parts) = grid.solids(placed, axes, runs)?;
            (piece.covers, piece.runs) = (Some(covers), parts);
        }
        if let Some(obstacle) = &self.obstacle
            && obstacle.blocks != Blocks::Nothing
        {
            solids.extend(obstacle.solids(placed, axes)?);
        }
        if let Some(extent) = &self.extent {
            piece.extent = Some(extent.placed(placed, axes)?);
        }
        if let Some(area) = &self.area {
            solids.extend(area.solids(placed, axes)?);
        }
        if let Some(mesh) = &self.mesh
            && mesh.blocks != Blocks::Nothing
            && !mesh.triangles().is_empty()
        {
            piece.mesh = Some(Arc::new(mesh.placed(placed, axes)?));
        }
        match (&self.door, &self.link) {
            (Some(_), Some(_)) => return Err("it is both a `Door` and a `NavLink`"),
            (Some(door), None) => {
                let (leaf, doorway) = door.shape(id, placed, axes)?;
                solids.push(leaf);
                piece.passage = doorway;
            }
            (None, Some(link)) => piece.passage = Some(link.passage(id, placed, axes)?),
            (None, None) => {}
        }
        let of_the_grid = piece.runs.iter().map(|(_, solid)| solid.clone());
        piece.solids = of_the_grid
            .chain(solids.into_iter().map(Arc::new))
            .collect();
        piece.height = axes.point(placed.translation.into()).height;
        Ok(piece)
    }
}

impl Piece {
    /// Whether any of its solids has no height, so that the floors around it decide how far it reaches.
    pub fn depends_on_floors(&self) -> bool {
        self.solids.iter().any(|solid| solid.span == Span::ALL)
    }

    /// Fits a solid that has no height to the span from its own floor to the ceiling. Others are unchanged.
    pub fn fit_to_floors(&self, solid: &Arc<Solid>, level: &Walls, headroom: f32) -> Arc<Solid> {
        /// How far below its transform its floor may be, in metres, when there is another above.
        const BELOW: f32 = 4.0;
        /// How far above its transform its floor may be, in metres.
        const ABOVE: f32 = 0.5;
        if solid.span != Span::ALL || !level.has_floors() {
            return solid.clone();
        }
        let (mut floors, mut others, mut has_floor_below) = (Span::NONE, Vec::new(), false);
        let mut is_afloat = solid.area.is_some();
        for spot in samples(solid) {
            let heights = level.meshes.heights(spot);
            let gap = |height: &f32| (height - self.height).abs().to_bits();
            let nearest = || heights.iter().copied().min_by_key(gap);
            let at = Point::new(spot, self.height);
            let under = level.meshes.surface(at, ABOVE, BELOW);
            is_afloat &= under.is_none();
            if let Some(floor) = under.or_else(nearest) {
                (floors.bottom, floors.top) = (floors.bottom.min(floor), floors.top.max(floor));
                has_floor_below |= heights.iter().any(|&height| height < floor - headroom);
            }
            others.extend(heights);
        }
        // An area with no floor under it, such as a sea, is only at its own height.
        if is_afloat {
            let (bottom, top) = (self.height, self.height + ABOVE);
            return Arc::new(solid.with(|solid| solid.span = Span { bottom, top }));
        }
        // Where a solid overhangs the edge of an upper floor, do not extend it to the ground below.
        let lowest = floors.top.min(self.height) - headroom / 4.0;
        let bottom = if has_floor_below {
            floors.bottom.max(lowest)
        } else {
            f32::MIN
        };
        others.retain(|&height| height > floors.top + headroom);
        let top = others.into_iter().fold(f32::MAX, f32::min);
        Arc::new(solid.with(|solid| solid.span = Span { bottom, top }))
    }
}

/// Sample points on a solid's outline and inside it: about a metre apart, or further on a large one.
fn samples(solid: &Solid) -> impl Iterator<Item = Vec2> {
    const SPACING: f32 = 0.9;
    const MAX_COUNT: f32 = 128.0;
    let perimeter: f32 = sides(&solid.outline).map(|(a, b)| a.distance(b)).sum();
    let (apart, mut next, mut walked) = (SPACING.max(perimeter / MAX_COUNT), 0.0, 0.0);
    let mut along = Vec::new();
    for (a, b) in sides(&solid.outline) {
        let (way, length) = (b - a).normalize_and_length();
        while next < walked + length {
            // A little inside, as a side is often on the very edge of a floor.
            along.push(a + way * (next - walked).max(0.02) + way.perp() * 0.02);
            next += apart;
        }
        walked += length;
    }
    let size = solid.bounds.size();
    let spacing = SPACING.max((size.element_product() / MAX_COUNT).sqrt());
    let count = (size / spacing).ceil().min(Vec2::splat(MAX_COUNT));
    let cells = keys_in(IRect::from_corners(IVec2::ZERO, count.as_ivec2() - 1));
    let within = cells.map(move |cell| solid.bounds.min + size * (cell.as_vec2() + 0.5) / count);
    let inside = within.filter(|&at| solid.contains(at));
    along.into_iter().chain(inside)
}
