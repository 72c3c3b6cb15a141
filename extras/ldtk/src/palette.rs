//! Adds the markers to an LDtk project, as entity definitions and enums.

use std::{io, path::Path};

use bevy_ai_director::{
    editor::{Class, Drawn, Field, FieldKind, palette},
    npc_type::NpcTypes,
    sim::Plane,
};
use serde_json::{Value, json};

use crate::entities::POINTS;

/// Adds an entity for each marker to an `.ldtk` project, with a list of these NPC types to choose from.
///
/// It only adds what is missing, so a colour or a tile that the designer gave an entity stays, and no level loses
/// anything. A file that lacks nothing is not written. Close the project in LDtk first, or it will save over this.
pub fn write_palette(path: impl AsRef<Path>, types: &NpcTypes) -> io::Result<()> {
    let path = path.as_ref();
    let named =
        |fault: io::Error| io::Error::new(fault.kind(), format!("{}: {fault}", path.display()));
    let old = std::fs::read(path)
        .and_then(|bytes| Ok(serde_json::from_slice::<Value>(&bytes)?))
        .map_err(named)?;
    let new = with_palette(old.clone(), types)
        .ok_or_else(|| named(io::Error::other("it is not an LDtk project")))?;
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
    let mut next_uid = project.get("nextUid")?.as_u64()?;
    let mut uid = || {
        next_uid += 1;
        next_uid - 1
    };
    let cell = project.get("defaultGridSize")?.as_u64()?;
    let definitions = project.get_mut("defs")?.as_object_mut()?;
    for class in palette(types, Plane::Xy) {
        let mut fields = Vec::new();
        for field in &class.fields {
            let mut enum_uid = None;
            if let FieldKind::Choice { name, options } = &field.kind {
                let list = entry(definitions.get_mut("enums")?, ("identifier", name), || {
                    enumeration(name, uid())
                })?;
                for id in options.iter().map(|option| identifier(option)) {
                    entry(
                        list.get_mut("values")?,
                        ("id", &id),
                        || json!({ "id": id, "tileRect": null, "color": 0xAA_AA_AA }),
                    )?;
                }
                enum_uid = list.get("uid")?.as_u64();
            }
            fields.push((field.name, field_definition(field, enum_uid)));
        }
        if class.name == "AiNpc" || class.drawn == Drawn::Line {
            fields.push((POINTS, points_definition()));
        }
        let entity = entry(
            definitions.get_mut("entities")?,
            ("identifier", class.name),
            || entity_definition(&class, uid(), cell),
        )?;
        for (name, field) in fields {
            entry(entity.get_mut("fieldDefs")?, ("identifier", name), || {
                merged(field, json!({ "uid": uid() }))
            })?;
        }
    }
    project["nextUid"] = next_uid.into();
    Some(project)
}

/// The item of a list that has this name under this key. It is made if there is none. LDtk may change a name's case.
fn entry<'a>(
    list: &'a mut Value,
    (key, name): (&str, &str),
    make: impl FnOnce() -> Value,
) -> Option<&'a mut Value> {
    let list = list.as_array_mut()?;
    let is_it = |item: &Value| {
        item[key]
            .as_str()
            .is_some_and(|own| own.eq_ignore_ascii_case(name))
    };
    let index = list.iter().position(is_it).unwrap_or_else(|| {
        list.push(make());
        list.len() - 1
    });
    list.get_mut(index)
}

fn merged(mut object: Value, more: Value) -> Value {
    if let (Some(object), Value::Object(more)) = (object.as_object_mut(), more) {
        object.extend(more);
    }
    object
}

/// A name as LDtk takes it: letters, digits and underscores, with no digit first.
fn identifier(name: &str) -> String {
    let lead = name
        .starts_with(|letter: char| letter.is_ascii_digit())
        .then_some('_');
    let letters = name.chars().map(|letter| {
        if letter.is_alphanumeric() {
            letter
        } else {
            '_'
        }
    });
    lead.into_iter().chain(letters).collect()
}

fn enumeration(name: &str, uid: u64) -> Value {
    json!({
        "identifier": name, "uid": uid, "values": [], "iconTilesetUid": null, "externalRelPath": null,
        "externalFileChecksum": null, "tags": ["ai"],
    })
}

fn entity_definition(class: &Class, uid: u64, cell: u64) -> Value {
    let is_shape = class.drawn == Drawn::Shape;
    let (mode, colour) = match class.drawn {
        Drawn::Arrow if class.name == "AiNpc" => ("Ellipse", "#E43B44"),
        Drawn::Arrow | Drawn::Line => ("Ellipse", "#FEAE34"),
        Drawn::Point => ("Cross", "#B55088"),
        Drawn::Shape => ("Rectangle", "#0099DB"),
    };
    json!({
        "identifier": class.name, "uid": uid, "tags": ["ai"], "exportToToc": false, "allowOutOfBounds": false,
        "doc": class.doc, "width": cell, "height": cell, "resizableX": is_shape, "resizableY": is_shape,
        "minWidth": null, "maxWidth": null, "minHeight": null, "maxHeight": null, "keepAspectRatio": false,
        "tileOpacity": 1, "fillOpacity": 0.4, "lineOpacity": 1, "hollow": false, "color": colour, "renderMode": mode,
        "showName": true, "tilesetId": null, "tileRenderMode": "FitInside", "tileRect": null, "uiTileRect": null,
        "nineSliceBorders": [], "maxCount": 0, "limitScope": "PerLevel", "limitBehavior": "MoveLastOne",
        "pivotX": 0, "pivotY": 0, "fieldDefs": [],
    })
}

fn plain_field(name: &str, doc: &str) -> Value {
    json!({
        "identifier": name, "doc": doc, "__type": "String", "uid": null, "type": "F_String", "isArray": false,
        "canBeNull": true, "arrayMinLength": null, "arrayMaxLength": null, "editorDisplayMode": "NameAndValue",
        "editorDisplayScale": 1, "editorDisplayPos": "Above", "editorLinkStyle": "StraightArrow",
        "editorDisplayColor": null, "editorAlwaysShow": false, "editorShowInWorld": false, "editorCutLongValues": true,
        "editorTextSuffix": null, "editorTextPrefix": null, "useForSmartColor": false, "exportToToc": false,
        "searchable": true, "min": null, "max": null, "regex": null, "acceptFileTypes": null, "defaultOverride": null,
        "textLanguageMode": null, "symmetricalRef": false, "autoChainRef": true, "allowOutOfLevelRef": true,
        "allowedRefs": "OnlySame", "allowedRefsEntityUid": null, "allowedRefTags": [], "tilesetUid": null,
    })
}

fn field_definition(field: &Field, enum_uid: Option<u64>) -> Value {
    let literal = |kind: &str| {
        let default =
            json!({ "id": format!("V_{kind}"), "params": [field.default.parse::<Value>().ok()] });
        json!({ "__type": kind, "type": format!("F_{kind}"), "canBeNull": false, "defaultOverride": default })
    };
    let own = match &field.kind {
        FieldKind::Text => json!({}),
        FieldKind::Number => merged(literal("Float"), json!({ "min": 0 })),
        FieldKind::Count => merged(literal("Int"), json!({ "min": 0 })),
        FieldKind::Flag => literal("Bool"),
        FieldKind::Choice { name, options } => json!({
            "__type": format!("LocalEnum.{name}"),
            "type": enum_uid.map(|uid| format!("F_Enum({uid})")),
            "canBeNull": false,
            "defaultOverride": options.contains(&field.default).then(|| json!({ "id": "V_String", "params": [field.default] })),
        }),
    };
    merged(plain_field(field.name, field.doc), own)
}

fn points_definition() -> Value {
    let own = json!({
        "__type": "Array<Point>", "type": "F_Point", "isArray": true, "canBeNull": false,
        "editorDisplayMode": "PointPathLoop", "editorLinkStyle": "ArrowsLine",
    });
    merged(
        plain_field(POINTS, "The stops of a route that starts here."),
        own,
    )
}
