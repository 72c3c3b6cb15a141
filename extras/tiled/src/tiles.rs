//! Tile layers as walls and areas. They are read from the spawned tiles, so a tile that the game changes counts too.

use bevy::ecs::query::QueryData;
use bevy::platform::collections::HashMap;
use bevy::prelude::*;
use bevy_ai_director::{
    editor::{AiShape, LevelFault, Surface, TileShape, TileShapes},
    space::Blocks,
};
use bevy_ecs_tiled::prelude::{
    TileFlip, TilePos, TileTextureIndex, TiledObject, TiledTileId, TilemapId, tile_size, tiled,
};

use crate::{Map, Maps, objects::shape};

/// On the entity that holds one layer's tiles of one tileset.
#[derive(Component)]
pub(crate) struct Tilemap {
    map: Entity,
    tileset: usize,
    /// What the layer's tiles are, unless they say otherwise.
    surface: Option<Surface>,
    /// The entity that has its `TileShapes`.
    target: Entity,
    /// By a tile's id and its flips.
    shapes: HashMap<(u32, [bool; 3]), TileShape>,
}

impl Tilemap {
    pub fn new((map, tileset): (Entity, u32), surface: Option<Surface>, target: Entity) -> Self {
        Self {
            map,
            tileset: tileset as usize,
            surface,
            target,
            shapes: default(),
        }
    }
}

impl Map<'_> {
    /// A tile's collision shapes. `place` is given each corner in pixels from the middle of the tile's image, with Y up.
    pub(crate) fn collision_parts(
        &self,
        tile: &tiled::Tile,
        surface: Option<Surface>,
        place: impl Fn(Vec2) -> Vec2,
    ) -> Result<Vec<(Surface, Vec<Vec2>)>, String> {
        let (half, mut parts) = (Vec2::from(tile_size(tile)) / 2.0, Vec::new());
        for object in tile.collision.iter().flat_map(|layer| layer.object_data()) {
            let own = self.surface(&object.user_type, &object.name, &object.properties)?;
            let surface = own
                .or(surface.clone())
                .unwrap_or(Surface::Wall(Blocks::MovementAndSight));
            let drawn = TiledObject::from_object_data(object);
            let (origin, turn) = (
                Vec2::new(object.x - half.x, half.y - object.y),
                Rot2::degrees(-object.rotation),
            );
            let vertices = drawn.vertices(
                &GlobalTransform::IDENTITY,
                false,
                &default(),
                &default(),
                Vec2::ZERO,
            );
            let vertices = vertices
                .iter()
                .map(|at| place(origin + turn * Vec2::new(at.x, at.y)));
            let outlines = shape(&drawn, vertices.collect())
                .as_ref()
                .map(|shape| AiShape::outlines(shape, self.axes));
            parts.extend(
                outlines
                    .into_iter()
                    .flatten()
                    .map(|outline| (surface.clone(), outline)),
            );
        }
        Ok(parts)
    }

    /// A tile's collision shapes or else its whole cell, round the middle of the cell.
    fn tile_shape(
        &self,
        tile: &tiled::Tile,
        flip: &TileFlip,
        of_its_layer: Option<&Surface>,
    ) -> Result<TileShape, String> {
        let own = self.surface(&tile.user_type, "", &tile.properties)?;
        let (tileset, size) = (tile.tileset(), tile_size(tile));
        let image = self
            .asset
            .tile_relative_position(&default(), &size, self.anchor)
            - self.cell_middle(&default());
        let image = image + Vec2::new(tileset.offset_x as f32, -tileset.offset_y as f32);
        let (size, mirror) = (
            Vec2::from(size),
            Vec2::select(BVec2::new(flip.x, flip.y), Vec2::NEG_ONE, Vec2::ONE),
        );
        // Tiled rotates a tile by flipping it about its diagonal first.
        let place = |at: Vec2| {
            image
                + mirror
                    * if flip.d {
                        -at.yx() * (size / size.yx())
                    } else {
                        at
                    }
        };
        // A rock in a layer of water is still a rock.
        let of_shapes = of_its_layer.filter(|surface| matches!(surface, Surface::Wall(_)));
        let parts = self.collision_parts(tile, own.clone().or(of_shapes.cloned()), place)?;
        let surface = own.or(of_its_layer.cloned());
        Ok(match parts.is_empty() {
            true => TileShape::new(surface.map(|surface| (surface, self.cell_outline()))),
            false => TileShape::new(parts),
        })
    }
}

#[derive(QueryData)]
pub(crate) struct Tile {
    cell: &'static TilePos,
    tilemap: &'static TilemapId,
    texture: &'static TileTextureIndex,
    id: Option<&'static TiledTileId>,
    flip: &'static TileFlip,
}

type IsChanged = Or<(
    Changed<TileTextureIndex>,
    Changed<TileFlip>,
    Changed<TiledTileId>,
)>;

pub(crate) fn follow_changed_tiles(
    tiles: Query<Tile, IsChanged>,
    (mut tilemaps, mut targets): (Query<&mut Tilemap>, Query<&mut TileShapes>),
    maps: Maps,
    mut commands: Commands,
) {
    let mut map: Option<Map> = None;
    for tile in &tiles {
        let Ok(tilemap) = tilemaps.get_mut(tile.tilemap.0).map(Mut::into_inner) else {
            continue;
        };
        map = map
            .filter(|last| last.entity == tilemap.map)
            .or_else(|| maps.get(tilemap.map));
        let (Some(map), Ok(mut shapes)) = (&map, targets.get_mut(tilemap.target)) else {
            continue;
        };
        let Some(tileset) = map.asset.map.tilesets().get(tilemap.tileset) else {
            continue;
        };
        // In a tileset of separate images, the index of a tile's texture is not its id.
        let id = tile
            .id
            .filter(|_| tileset.image.is_none())
            .map_or(tile.texture.0, |id| id.0);
        let shape = tilemap
            .shapes
            .entry((id, [tile.flip.x, tile.flip.y, tile.flip.d]))
            .or_insert_with(|| {
                let shape = tileset
                    .get_tile(id)
                    .map(|own| map.tile_shape(&own, tile.flip, tilemap.surface.as_ref()));
                shape.unwrap_or(Ok(default())).unwrap_or_else(|cause| {
                    commands
                        .entity(tile.tilemap.0)
                        .queue(LevelFault::report(format!("of tile {id}, {cause}")));
                    default()
                })
            });
        shapes.set(
            UVec2::from(tile.cell).as_ivec2(),
            shape,
            map.cell_middle(tile.cell),
        );
    }
}

pub(crate) fn clear_despawned_tile(
    despawned: On<Despawn, TilePos>,
    tiles: Query<(&TilePos, &TilemapId)>,
    tilemaps: Query<&Tilemap>,
    mut targets: Query<&mut TileShapes>,
) {
    if let Ok((cell, tilemap)) = tiles.get(despawned.entity)
        && let Ok(tilemap) = tilemaps.get(tilemap.0)
        && let Ok(mut shapes) = targets.get_mut(tilemap.target)
    {
        shapes.clear(UVec2::from(cell).as_ivec2());
    }
}
