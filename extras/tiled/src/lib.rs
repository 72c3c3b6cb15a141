//! Levels made in [Tiled](https://www.mapeditor.org), for `bevy_ai_director`. The manual's page on level editors has the rest.
//!
//! Add [`DirectorTiledPlugin`] beside `bevy_ecs_tiled`'s own plugin. Tiles' collision shapes are then walls, and
//! objects, tiles and layers with a class of [`write_palette`] are markers.

mod grid;
mod objects;
mod palette;
mod properties;
mod tiles;

use bevy::ecs::system::SystemParam;
use bevy::prelude::*;
use bevy_ai_director::{
    editor::{LevelFault, NameScope, TileNames, TileShapes},
    sim::Axes,
};
use bevy_ecs_tiled::prelude::{
    MapCreated, TiledEvent, TiledMap, TiledMapAsset, TiledMapStorage, TiledPreUpdateSystems,
    TiledTilemap, TiledTilesetId, TilemapAnchor, tiled,
};

pub use palette::write_palette;

/// Makes every Tiled map that is spawned part of the AI's level.
#[derive(Clone, Copy, Debug, Default)]
pub struct DirectorTiledPlugin;

impl Plugin for DirectorTiledPlugin {
    fn build(&self, app: &mut App) {
        let systems = (read_maps, tiles::follow_changed_tiles).chain();
        app.add_systems(PreUpdate, systems.in_set(TiledPreUpdateSystems::Last))
            .add_observer(tiles::clear_despawned_tile);
    }
}

#[derive(SystemParam)]
struct Maps<'w, 's> {
    maps: Query<
        'w,
        's,
        (
            &'static TiledMap,
            &'static TiledMapStorage,
            &'static TilemapAnchor,
        ),
    >,
    assets: Res<'w, Assets<TiledMapAsset>>,
    names: Res<'w, TileNames>,
    axes: Res<'w, Axes>,
}

/// A spawned map, with all that reading it takes.
struct Map<'a> {
    entity: Entity,
    asset: &'a TiledMapAsset,
    storage: &'a TiledMapStorage,
    anchor: &'a TilemapAnchor,
    names: &'a TileNames,
    axes: &'a Axes,
}

impl Maps<'_, '_> {
    fn get(&self, entity: Entity) -> Option<Map<'_>> {
        let (handle, storage, anchor) = self.maps.get(entity).ok()?;
        let (asset, names, axes) = (self.assets.get(&handle.0)?, &*self.names, &*self.axes);
        Some(Map {
            entity,
            asset,
            storage,
            anchor,
            names,
            axes,
        })
    }
}

fn read_maps(
    mut created: MessageReader<TiledEvent<MapCreated>>,
    children: Query<&Children>,
    tilemaps: Query<(Entity, &TiledTilesetId), With<TiledTilemap>>,
    maps: Maps,
    mut commands: Commands,
) {
    for map in created.read().filter_map(|event| maps.get(event.origin)) {
        commands
            .entity(map.entity)
            .insert((NameScope, map.extent()));
        let mut layers = Vec::from_iter(map.asset.map.layers().map(|layer| (layer, None)));
        while let Some((layer, of_its_group)) = layers.pop() {
            // A layer that scrolls at its own speed is a backdrop.
            let is_fixed = (layer.parallax_x, layer.parallax_y) == (1.0, 1.0);
            let Some(entity) = map
                .storage
                .get_layer_entity(layer.id())
                .filter(|_| is_fixed)
            else {
                continue;
            };
            let own = map.layer_surface(&layer).unwrap_or_else(|cause| {
                commands.entity(entity).queue(LevelFault::report(cause));
                None
            });
            let surface = own.or(of_its_group);
            match layer.layer_type() {
                tiled::LayerType::Group(group) => {
                    layers.extend(group.layers().map(|inner| (inner, surface.clone())))
                }
                tiled::LayerType::Objects(objects) => {
                    objects
                        .objects()
                        .for_each(|object| map.mark(&object, surface.as_ref(), &mut commands));
                }
                tiled::LayerType::Tiles(_) => {
                    for (tilemap, tileset) in
                        tilemaps.iter_many(children.relationship_sources::<Children>(entity))
                    {
                        let target = commands
                            .spawn((TileShapes::default(), ChildOf(entity)))
                            .id();
                        commands.entity(tilemap).insert(tiles::Tilemap::new(
                            (map.entity, tileset.0),
                            surface.clone(),
                            target,
                        ));
                    }
                }
                tiled::LayerType::Image(_) => {}
            }
        }
    }
}
