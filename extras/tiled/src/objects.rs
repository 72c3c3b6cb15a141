//! Tiled's objects as markers.

use bevy::prelude::*;
use bevy_ai_director::editor::{
    AiShape, Drawn, EditorId, EditorObject, LevelFault, Surface, TileShape, TileShapes,
};
use bevy_ecs_tiled::prelude::{TiledObject, tile_size, tiled};

use crate::Map;

/// An object's shape in its own space, from its vertices there.
pub(crate) fn shape(object: &TiledObject, vertices: Vec<Vec2>) -> Option<AiShape> {
    match object {
        TiledObject::Point | TiledObject::Text { .. } => None,
        TiledObject::Polyline { .. } => Some(AiShape::Line(vertices)),
        _ => Some(AiShape::Polygons(vec![vertices])),
    }
}

impl Map<'_> {
    /// `of_its_layer` is what the object is if it has no class.
    pub(crate) fn mark(
        &self,
        object: &tiled::Object,
        of_its_layer: Option<&Surface>,
        commands: &mut Commands,
    ) {
        let Some(entity) = self.storage.get_object_entity(object.id()) else {
            return;
        };
        let (drawn, tile) = (
            TiledObject::from_object_data(object),
            object.get_tile().and_then(|tile| tile.get_tile()),
        );
        let vertices = self
            .asset
            .object_vertices(&drawn, &GlobalTransform::IDENTITY);
        let shape = shape(
            &drawn,
            vertices.iter().map(|at| Vec2::new(at.x, at.y)).collect(),
        );
        let class = match (object.user_type.as_str(), &tile) {
            ("", Some(tile)) => tile.user_type.as_str(),
            (class, _) => class,
        };
        let key = format!(
            "object {} of {}",
            object.id(),
            self.asset.map.source.display()
        )
        .replace('\\', "/");
        let label = if object.name.is_empty() {
            key.clone()
        } else {
            format!("{:?}, {key}", object.name)
        };
        let mut marker = EditorObject::new(class, EditorId::new(key, label));
        let by_name = self
            .names
            .get(class)
            .or(of_its_layer.filter(|_| class.is_empty()).cloned());
        if marker.drawn().is_none() && (class.is_empty() || by_name.is_some()) {
            let mut entity = commands.entity(entity);
            match self.parts(object, shape, by_name) {
                Ok(parts) if parts.is_empty() => {}
                Ok(parts) => {
                    let mut shapes = TileShapes::default();
                    shapes.set(IVec2::ZERO, &TileShape::new(parts), Vec2::ZERO);
                    entity.insert(shapes);
                }
                Err(cause) => _ = entity.insert(marker.id).queue(LevelFault::report(cause)),
            }
            return;
        }
        // What Tiled says in its own way comes first, so that a property can say otherwise.
        let name = if marker.is("AiStop") {
            "station"
        } else {
            "name"
        };
        marker.fields.push((name.into(), object.name.clone()));
        if marker.is("AiRoute") {
            let is_open = matches!(drawn, TiledObject::Polyline { .. });
            marker
                .fields
                .push(("back_and_forth".into(), is_open.to_string()));
        }
        marker
            .fields
            .extend(tile.iter().flat_map(|tile| self.fields(&tile.properties)));
        marker.fields.extend(self.fields(&object.properties));
        match (marker.drawn(), shape) {
            (Some(Drawn::Point | Drawn::Arrow), Some(shape @ AiShape::Polygons(_))) => {
                let corners = shape.points(self.axes);
                commands.entity(entity).queue(recentre(
                    corners.iter().sum::<Vec3>() / corners.len().max(1) as f32,
                ));
            }
            (_, shape) => marker.shape = shape,
        }
        commands.entity(entity).queue(marker);
    }

    /// The walls and areas of an object that is not a marker: its tile's collision shapes, or else its own shape.
    fn parts(
        &self,
        object: &tiled::Object,
        shape: Option<AiShape>,
        surface: Option<Surface>,
    ) -> Result<Vec<(Surface, Vec<Vec2>)>, String> {
        if let (Some(placed), tiled::ObjectShape::Rect { width, height }) =
            (object.get_tile(), &object.shape)
            && let Some(tile) = placed.get_tile().filter(|tile| tile.collision.is_some())
        {
            let (size, tileset) = (Vec2::new(*width, *height), tile.tileset());
            let offset = Vec2::new(tileset.offset_x as f32, -tileset.offset_y as f32)
                / Vec2::from(tile_size(&tile));
            let flip = Vec2::select(
                BVec2::new(placed.flip_h, placed.flip_v),
                Vec2::NEG_ONE,
                Vec2::ONE,
            );
            let scale = size / Vec2::from(tile_size(&tile)) * flip;
            return self.collision_parts(&tile, surface, |at| at * scale + (offset + 0.5) * size);
        }
        let outlines = shape.map_or(Vec::new(), |shape| shape.outlines(self.axes));
        Ok(outlines
            .into_iter()
            .filter_map(|outline| Some((surface.clone()?, outline)))
            .collect())
    }
}

/// Moves an object's origin from its corner to its middle, and leaves its sprite where it is.
fn recentre(middle: Vec3) -> impl EntityCommand {
    move |mut entity: EntityWorldMut| {
        if let Some(mut transform) = entity.get_mut::<Transform>() {
            transform.translation = transform.transform_point(middle);
        }
        let children = entity
            .get::<Children>()
            .map_or(Vec::new(), |children| children.to_vec());
        let world = entity.into_world_mut();
        for child in children {
            if let Some(mut transform) = world.get_mut::<Transform>(child) {
                transform.translation -= middle;
            }
        }
    }
}
