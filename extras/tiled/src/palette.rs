//! Adds the markers to a Tiled project, as custom types.

use std::{io, path::Path};

use bevy_ai_director::{
    editor::{Class, Drawn, Field, FieldKind, palette},
    npc_type::NpcTypes,
    sim::Plane,
};
use serde_json::{Value, json};

/// Adds a class for each marker to a `.tiled-project` file, with a list of these NPC types to choose from. The file is
/// made if there is none.
///
/// The project's other types stay, and so do a class's colour and any members that the designer added to it. A file
/// that is up to date is not written. Tiled reads it when the project is next opened.
pub fn write_palette(path: impl AsRef<Path>, types: &NpcTypes) -> io::Result<()> {
    let path = path.as_ref();
    let named =
        |fault: io::Error| io::Error::new(fault.kind(), format!("{}: {fault}", path.display()));
    let old = match std::fs::read(path) {
        Err(fault) if fault.kind() == io::ErrorKind::NotFound => json!({ "folders": ["."] }),
        read => read
            .and_then(|bytes| Ok(serde_json::from_slice(&bytes)?))
            .map_err(named)?,
    };
    let new = with_palette(old.clone(), types)
        .ok_or_else(|| named(io::Error::other("it is not a Tiled project")))?;
    if new != old {
        // A rename, so that a failure cannot leave half a project.
        let draft = path.with_added_extension("new");
        std::fs::write(&draft, format!("{new:#}\n"))
            .and_then(|()| std::fs::rename(&draft, path))
            .map_err(named)?;
    }
    Ok(())
}

fn with_palette(mut project: Value, types: &NpcTypes) -> Option<Value> {
    project.get("folders")?;
    let all = project
        .as_object_mut()?
        .entry("propertyTypes")
        .or_insert(json!([]))
        .as_array_mut()?;
    for class in palette(types, Plane::Xy) {
        for field in &class.fields {
            if let FieldKind::Choice { name, options } = &field.kind {
                let new = json!({ "type": "enum", "storageType": "string", "values": [], "valuesAsFlags": false });
                *custom_type(all, name, new)?.get_mut("values")? = json!(options);
            }
        }
        let members = custom_type(all, class.name, empty_class(&class))?
            .get_mut("members")?
            .as_array_mut()?;
        // An object has a name of its own, but a tile that is an area has none.
        for field in class
            .fields
            .iter()
            .filter(|field| field.name != "name" || class.name == "AiArea")
        {
            if !members.iter().any(|member| member["name"] == field.name) {
                members.push(member(field));
            }
        }
    }
    Some(project)
}

/// The type with this name. If there is none, `new` is given the name and an id.
fn custom_type<'a>(all: &'a mut Vec<Value>, name: &str, mut new: Value) -> Option<&'a mut Value> {
    if !all.iter().any(|known| known["name"] == name) {
        let last = all.iter().filter_map(|known| known["id"].as_u64()).max();
        (new["id"], new["name"]) = ((last.unwrap_or(0) + 1).into(), name.into());
        all.push(new);
    }
    all.iter_mut().find(|known| known["name"] == name)
}

fn empty_class(class: &Class) -> Value {
    let colour = match class.drawn {
        Drawn::Arrow if class.name == "AiNpc" => "#ffe43b44",
        Drawn::Arrow | Drawn::Line => "#fffeae34",
        Drawn::Point => "#ffb55088",
        Drawn::Shape => "#ff0099db",
    };
    let used_as = match class.name {
        "AiWall" | "AiArea" => json!(["layer", "object", "tile"]),
        _ => json!(["object", "tile"]),
    };
    json!({ "type": "class", "color": colour, "drawFill": true, "members": [], "useAs": used_as })
}

fn member(field: &Field) -> Value {
    let literal = |kind: &str| json!({ "name": field.name, "type": kind, "value": field.default.parse::<Value>().ok() });
    match &field.kind {
        FieldKind::Text => json!({ "name": field.name, "type": "string", "value": field.default }),
        FieldKind::Number => literal("float"),
        FieldKind::Count => literal("int"),
        FieldKind::Flag => literal("bool"),
        FieldKind::Choice { name, .. } => {
            json!({ "name": field.name, "propertyType": name, "type": "string", "value": field.default })
        }
    }
}
