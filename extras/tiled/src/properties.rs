//! The classes and custom properties of objects, tiles and layers.

use bevy::prelude::*;
use bevy_ai_director::{
    editor::{EditorObject, Surface},
    space::Blocks,
};
use bevy_ecs_tiled::prelude::{
    get_object_from_map,
    tiled::{Layer, Properties, PropertyValue},
};

use crate::Map;

impl Map<'_> {
    /// Properties as text. One that links to an object gives that object's name.
    pub(crate) fn fields(&self, properties: &Properties) -> Vec<(String, String)> {
        let text = |value: &PropertyValue| match value {
            PropertyValue::BoolValue(flag) => Some(flag.to_string()),
            PropertyValue::FloatValue(number) => Some(number.to_string()),
            PropertyValue::IntValue(number) => Some(number.to_string()),
            PropertyValue::StringValue(text) => Some(text.clone()),
            PropertyValue::ObjectValue(id) => {
                Some(get_object_from_map(&self.asset.map, *id)?.name.clone())
            }
            _ => None,
        };
        let mut fields = Vec::from_iter(
            properties
                .iter()
                .filter_map(|(name, value)| Some((name.clone(), text(value)?))),
        );
        fields.sort();
        fields
    }

    /// What a tile, a layer or a collision shape is: by its class, or else by the meaning of its class's or its own name.
    pub(crate) fn surface(
        &self,
        class: &str,
        name: &str,
        properties: &Properties,
    ) -> Result<Option<Surface>, String> {
        let mut object = EditorObject::new(class, default());
        object.fields = [vec![("name".into(), name.into())], self.fields(properties)].concat();
        Ok(Surface::of(&object)?
            .or_else(|| self.names.get(class))
            .or_else(|| self.names.get(name)))
    }

    /// A layer that is only named `Floor` says nothing, as its tiles may still have collision shapes.
    pub(crate) fn layer_surface(&self, layer: &Layer) -> Result<Option<Surface>, String> {
        let surface = self.surface(&layer.user_type, &layer.name, &layer.properties)?;
        Ok(surface.filter(|surface| {
            *surface != Surface::Wall(Blocks::Nothing) || !layer.user_type.is_empty()
        }))
    }
}
