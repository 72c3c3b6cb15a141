//! Where a map's cells are, and their shape, on a square, an isometric or a hexagonal grid.

use bevy::prelude::*;
use bevy_ai_director::space::LevelExtent;
use bevy_ecs_tiled::prelude::{
    HexCoordSystem, TilePos, TilemapType, grid_size_from_map, tilemap_type_from_map,
};

use crate::Map;

impl Map<'_> {
    /// The middle of a cell, in its layer's space.
    pub(crate) fn cell_middle(&self, cell: &TilePos) -> Vec2 {
        self.asset
            .tile_relative_position(cell, &self.asset.largest_tile_size, self.anchor)
    }

    /// The outline of a cell, round its middle.
    pub(crate) fn cell_outline(&self) -> Vec<Vec2> {
        const POINTED: [[f32; 2]; 6] = [
            [1.0, -0.5],
            [1.0, 0.5],
            [0.0, 1.0],
            [-1.0, 0.5],
            [-1.0, -0.5],
            [0.0, -1.0],
        ];
        let corners = match tilemap_type_from_map(&self.asset.map) {
            TilemapType::Square => vec![[-1.0, -1.0], [1.0, -1.0], [1.0, 1.0], [-1.0, 1.0]],
            TilemapType::Isometric(_) => vec![[-1.0, 0.0], [0.0, -1.0], [1.0, 0.0], [0.0, 1.0]],
            TilemapType::Hexagon(
                HexCoordSystem::Row | HexCoordSystem::RowEven | HexCoordSystem::RowOdd,
            ) => POINTED.into(),
            TilemapType::Hexagon(_) => POINTED.map(|[x, y]| [y, x]).into(),
        };
        let half = Vec2::from(grid_size_from_map(&self.asset.map)) / 2.0;
        corners
            .into_iter()
            .map(|corner| Vec2::from(corner) * half)
            .collect()
    }

    /// The ground that the map covers.
    pub(crate) fn extent(&self) -> LevelExtent {
        let (last, outline) = (
            UVec2::from(self.asset.tilemap_size).max(UVec2::ONE) - 1,
            self.cell_outline(),
        );
        let middle = |cell: UVec2| self.cell_middle(&cell.min(last).into());
        let corners = [UVec2::ZERO, last.with_y(0), last, last.with_x(0)];
        if let TilemapType::Isometric(_) = tilemap_type_from_map(&self.asset.map) {
            return LevelExtent::polygon(
                corners
                    .into_iter()
                    .zip(outline)
                    .map(|(cell, tip)| middle(cell) + tip),
            );
        }
        // Every other row or column of hexagons stands out.
        let cells = corners
            .into_iter()
            .flat_map(|cell| [cell, cell + 1, cell.saturating_sub(UVec2::ONE)]);
        let points =
            cells.flat_map(|cell| outline.iter().map(move |&corner| middle(cell) + corner));
        LevelExtent::rectangle(points.fold(Rect::EMPTY, |all, at| all.union_point(at)))
    }
}
