//! LDtk's entities as markers.

use std::collections::HashMap;

use bevy::prelude::*;
use bevy_ai_director::editor::{AiShape, EditorId, EditorObject};
use bevy_ecs_ldtk::{ldtk::loaded_level::LoadedLevel, prelude::*};

/// The field of an `AiNpc` or an `AiRoute` that holds a line.
pub(crate) const POINTS: &str = "points";

pub(crate) fn mark<'a>(
    spawned: impl Iterator<Item = (Entity, &'a EntityIid, &'a Transform)>,
    layer: &LayerInstance,
    level: &LoadedLevel,
    commands: &mut Commands,
) {
    let instances: HashMap<_, _> = layer
        .entity_instances
        .iter()
        .map(|instance| (instance.iid.as_str(), instance))
        .collect();
    for (entity, iid, transform) in spawned {
        let Some(instance) = instances.get(iid.as_str()) else {
            continue;
        };
        let (class, IVec2 { x, y }) = (&instance.identifier, instance.px);
        let label = format!("the {class} at ({x}, {y}) in {}", level.identifier());
        let mut object = EditorObject::new(class, EditorId::new(iid.as_str(), label));
        let (middle, scale) = (transform.translation.xy(), transform.scale.xy());
        let to_local = |cell: &IVec2| {
            let pixel = (cell.as_vec2() + 0.5) * layer.grid_size as f32;
            (pixel.with_y(*level.px_hei() as f32 - pixel.y) - middle) / scale
        };
        let mut line = Vec::from_iter(object.is("AiRoute").then_some(Vec2::ZERO));
        for field in &instance.field_instances {
            match &field.value {
                FieldValue::Points(cells) if field.identifier == POINTS => {
                    line.extend(cells.iter().flatten().map(to_local))
                }
                value => object
                    .fields
                    .extend(text(value).map(|text| (field.identifier.clone(), text))),
            }
        }
        let size = IVec2::new(instance.width, instance.height).as_vec2() / scale;
        object.shape = Some(match line.is_empty() {
            true => AiShape::rectangle(Rect::from_center_size(Vec2::ZERO, size)),
            false => AiShape::Line(line),
        });
        commands.entity(entity).queue(object);
    }
}

fn text(value: &FieldValue) -> Option<String> {
    match value {
        FieldValue::Int(number) => number.map(|number| number.to_string()),
        FieldValue::Float(number) => number.map(|number| number.to_string()),
        FieldValue::Bool(flag) => Some(flag.to_string()),
        FieldValue::String(text) | FieldValue::Enum(text) => text.clone(),
        FieldValue::Strings(words) | FieldValue::Enums(words) => {
            Some(Vec::from_iter(words.iter().flatten().cloned()).join(","))
        }
        _ => None,
    }
}
