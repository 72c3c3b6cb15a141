//! Writes settings as a RON file, with each field's documentation and range in a comment above it.

use bevy::prelude::*;
use bevy::reflect::{NamedField, TypeInfo, Typed};
use serde::Serialize;

use super::dialect;
use crate::settings::{Bounds, FieldDocs};

pub(crate) fn commented<T: Serialize + Typed>(settings: &T) -> String {
    let style = ron::ser::PrettyConfig::new().new_line("\n");
    let plain = dialect()
        .to_string_pretty(settings, style)
        .unwrap_or_else(|fault| {
            error!("settings cannot be written: {fault}");
            String::new()
        });
    // A stack with the type of each value whose bracket is still open.
    let (mut open, mut text) = (Vec::<Option<&TypeInfo>>::new(), String::new());
    for line in plain.lines() {
        let code = line.trim_start();
        let (key, value) = code.split_once(": ").unwrap_or(("", code));
        let parent = open.last().copied().flatten();
        let field = parent.and_then(|parent| parent.as_struct().ok()?.field(key));
        for comment in field.into_iter().flat_map(comments) {
            text.extend([&line[..line.len() - code.len()], "// ", &comment, "\n"]);
        }
        text.extend([line, "\n"]);
        if code.starts_with([')', ']', '}']) {
            open.pop();
        } else if let Some(variant) = value.strip_suffix(['(', '[', '{']) {
            let info = match parent {
                _ if open.is_empty() => Some(T::type_info()),
                Some(TypeInfo::List(list)) => list.item_info(),
                Some(TypeInfo::Map(map)) => map.value_info(),
                _ => field.and_then(NamedField::type_info),
            };
            open.push(info.and_then(|info| unwrapped(info, variant)));
        }
    }
    text
}

/// Looks through newtypes, options and variants to the type whose fields the file shows.
fn unwrapped(info: &'static TypeInfo, variant: &str) -> Option<&'static TypeInfo> {
    let inner = match info {
        TypeInfo::TupleStruct(wrapper) => wrapper.field_at(0),
        TypeInfo::Enum(variants) => variants
            .variant(variant)
            .or(variants.variant("Some"))?
            .as_tuple_variant()
            .ok()?
            .field_at(0),
        _ => return Some(info),
    };
    unwrapped(inner?.type_info()?, "")
}

fn comments(field: &NamedField) -> Vec<String> {
    let docs = field.get_attribute::<FieldDocs>();
    let meaning = docs.map(FieldDocs::plain).unwrap_or_default();
    let bounds = field.get_attribute::<Bounds>();
    let range = bounds.filter(|bounds| bounds.min < bounds.max);
    let range = range.map(|Bounds { min, max, unit }| {
        format!(" From {min} to {max} {unit}").trim_end().to_owned() + "."
    });
    (meaning + &range.unwrap_or_default())
        .lines()
        .map(|line| line.trim().to_owned())
        .collect()
}
