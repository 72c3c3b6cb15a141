//! IntGrid layers as walls and areas.

use std::collections::BTreeMap;

use bevy::prelude::*;
use bevy_ai_director::editor::{TileNames, TileShape, TileShapes};
use bevy_ecs_ldtk::{ldtk::LayerDefinition, prelude::*};

/// On a spawned IntGrid layer.
#[derive(Component)]
pub(crate) struct IntGrid {
    /// The entity that has its `TileShapes`.
    target: Entity,
    /// The shape of each value that means something.
    values: BTreeMap<i32, TileShape>,
    cell_size: f32,
}

impl IntGrid {
    fn set(&self, cell: IVec2, value: i32, shapes: &mut TileShapes) {
        match self.values.get(&value) {
            Some(shape) => shapes.set(cell, shape, cell.as_vec2() * self.cell_size),
            None => shapes.clear(cell),
        }
    }
}

/// `spawned` is the layer's own entity, which it lacks if `LdtkSettings` leave it out.
pub(crate) fn spawn(
    (layer, definition): (&LayerInstance, &LayerDefinition),
    (level, spawned): (Entity, Option<Entity>),
    names: &TileNames,
    commands: &mut Commands,
) {
    let cell_size = layer.grid_size as f32;
    let square = [Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y].map(|corner| corner * cell_size);
    let values = definition.int_grid_values.iter().filter_map(|value| {
        let own = value.identifier.as_deref().and_then(|name| names.get(name));
        let surface = own.or_else(|| names.get(&layer.identifier))?;
        Some((value.value, TileShape::new([(surface, square.into())])))
    });
    let values = BTreeMap::from_iter(values);
    if values.is_empty() {
        return;
    }
    let offset = Transform::from_xyz(
        layer.px_total_offset_x as f32,
        -layer.px_total_offset_y as f32,
        0.0,
    );
    let target = commands.spawn((offset, ChildOf(level))).id();
    let (grid, mut shapes) = (
        IntGrid {
            target,
            values,
            cell_size,
        },
        TileShapes::default(),
    );
    // The file's rows run from the top, and `GridCoords` from the bottom.
    let cells = (0..layer.c_hei)
        .rev()
        .flat_map(|y| (0..layer.c_wid).map(move |x| IVec2::new(x, y)));
    for (cell, &value) in cells
        .zip(&layer.int_grid_csv)
        .filter(|(_, value)| **value != 0)
    {
        grid.set(cell, value, &mut shapes);
    }
    commands.entity(target).insert(shapes);
    if let Some(spawned) = spawned {
        commands.entity(spawned).insert(grid);
    }
}

pub(crate) fn follow_changed_cells(
    cells: Query<(&IntGridCell, &GridCoords, &ChildOf), Changed<IntGridCell>>,
    grids: Query<Ref<IntGrid>>,
    mut shapes: Query<&mut TileShapes>,
) {
    for (cell, &coordinates, layer) in &cells {
        if let Ok(grid) = grids.get(layer.parent())
            && !grid.is_added()
            && let Ok(mut shapes) = shapes.get_mut(grid.target)
        {
            grid.set(coordinates.into(), cell.value, &mut shapes);
        }
    }
}

pub(crate) fn clear_despawned_cell(
    despawned: On<Despawn, GridCoords>,
    cells: Query<(&GridCoords, &ChildOf)>,
    grids: Query<&IntGrid>,
    mut shapes: Query<&mut TileShapes>,
) {
    if let Ok((&coordinates, layer)) = cells.get(despawned.entity)
        && let Ok(grid) = grids.get(layer.parent())
        && let Ok(mut shapes) = shapes.get_mut(grid.target)
    {
        shapes.clear(coordinates.into());
    }
}
