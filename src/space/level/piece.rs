//! What one entity adds to the level.

use std::sync::Arc;

use bevy::ecs::query::QueryData;
use bevy::math::Affine3A;
use bevy::prelude::*;

use crate::sim::{Axes, StableId};
use crate::space::{
    Area, Blocks, Door, LevelMesh, NavLink, Obstacle, TileGrid, Walls,
    passages::Passage,
    placed_mesh::PlacedMesh,
    solid::{Solid, Span},
};

#[derive(Default)]
pub(super) struct Piece {
    pub solids: Vec<Arc<Solid>>,
    /// The ground that its grid covers.
    pub covers: Option<Rect>,
    pub mesh: Option<Arc<PlacedMesh>>,
    pub passage: Option<Passage>,
    /// The height of its transform, in metres.
    height: f32,
}

#[derive(QueryData)]
pub(super) struct Parts {
    id: Option<Ref<'static, StableId>>,
    obstacle: Option<Ref<'static, Obstacle>>,
    grid: Option<Ref<'static, TileGrid>>,
    mesh: Option<Ref<'static, LevelMesh>>,
    area: Option<Ref<'static, Area>>,
    door: Option<Ref<'static, Door>>,
    link: Option<Ref<'static, NavLink>>,
}

pub(super) type HasShape = Or<(
    With<Obstacle>,
    With<TileGrid>,
    With<LevelMesh>,
    With<Area>,
    With<Door>,
    With<NavLink>,
)>;

pub(super) type IsChanged = Or<(
    Changed<Transform>,
    Changed<ChildOf>,
    Changed<StableId>,
    Changed<Obstacle>,
    Changed<TileGrid>,
    Changed<LevelMesh>,
    Changed<Area>,
    Changed<Door>,
    Changed<NavLink>,
)>;

impl PartsItem<'_, '_> {
    /// For each part that it has, whether that was edited.
    pub fn edits(&self) -> [Option<bool>; 6] {
        let is_renamed = self.id.as_ref().is_some_and(Ref::is_changed);
        [
            self.obstacle.as_ref().map(Ref::is_changed),
            self.grid.as_ref().map(Ref::is_changed),
            self.mesh.as_ref().map(Ref::is_changed),
            self.area.as_ref().map(Ref::is_changed),
            self.door
                .as_ref()
                .map(|door| door.is_changed() || is_renamed),
            self.link
                .as_ref()
                .map(|link| link.is_changed() || is_renamed),
        ]
    }

    /// Or why it cannot be part of the level.
    pub fn piece(&self, placed: Affine3A, axes: &Axes) -> Result<Piece, &'static str> {
        let id = self.id.as_deref().copied().unwrap_or_default();
        let (mut piece, mut solids) = (Piece::default(), Vec::new());
        if let Some(grid) = &self.grid {
            let (covers, parts) = grid.solids(placed, axes)?;
            (piece.covers, solids) = (Some(covers), parts);
        }
        if let Some(obstacle) = self
            .obstacle
            .as_ref()
            .filter(|own| own.blocks != Blocks::Nothing)
        {
            solids.extend(obstacle.solids(placed, axes)?);
        }
        if let Some(area) = &self.area {
            solids.extend(area.solids(placed, axes)?);
        }
        let counts =
            |mesh: &&Ref<LevelMesh>| mesh.blocks != Blocks::Nothing && !mesh.triangles().is_empty();
        if let Some(mesh) = self.mesh.as_ref().filter(counts) {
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
        piece.solids = solids.into_iter().map(Arc::new).collect();
        piece.height = axes.point(placed.translation.into()).height;
        Ok(piece)
    }
}

impl Piece {
    /// Whether any of its solids has no height, so that the floors around it decide how far it reaches.
    pub fn depends_on_floors(&self) -> bool {
        self.solids.iter().any(|solid| solid.span == Span::ALL)
    }

    /// One of its solids as it stands among a level's floors.
    pub fn among(&self, solid: &Arc<Solid>, level: &Walls, headroom: f32) -> Arc<Solid> {
        /// How many of its corners the floors are looked for at.
        const CORNERS: usize = 8;
        /// How far below its transform its floor may be, in metres.
        const BELOW: f32 = 4.0;
        if solid.span != Span::ALL || !level.has_floors() {
            return solid.clone();
        }
        let corners = solid
            .outline
            .iter()
            .step_by(solid.outline.len().div_ceil(CORNERS));
        let middle = solid.bounds.center();
        // A little inside, as a corner is often on the very edge of a floor.
        let spots = corners.map(|corner| corner.move_towards(middle, 0.05));
        let (mut lowest, mut ceiling, mut has_floor_below) = (f32::MAX, f32::MAX, false);
        for spot in spots.chain([middle]) {
            let origin = crate::sim::Point::new(spot, self.height);
            let under = level.meshes.surface(origin, 0.5, BELOW);
            // On a slope that rises past its transform, its floor is above.
            let floor = under.or_else(|| level.meshes.surface(origin, BELOW / 2.0, 0.0));
            let floor = floor.unwrap_or(self.height);
            lowest = lowest.min(floor);
            for height in level.meshes.heights(spot) {
                has_floor_below |= height < floor - headroom;
                if height > floor + headroom {
                    ceiling = ceiling.min(height);
                }
            }
        }
        Arc::new(solid.spanning(Span {
            bottom: if has_floor_below { lowest } else { f32::MIN },
            top: ceiling,
        }))
    }
}
