//! Writing settings as a RON file, with each field's meaning and range above it.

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
    // The type of each bracket that is open.
    let (mut open, mut text) = (Vec::<Option<&TypeInfo>>::new(), String::new());
    for line in plain.lines() {
        let words = line.trim_start();
        let (key, value) = words.split_once(": ").unwrap_or(("", words));
        let within = open.last().copied().flatten();
        let field = within.and_then(|it| it.as_struct().ok()?.field(key));
        for comment in field.into_iter().flat_map(comments) {
            text.extend([&line[..line.len() - words.len()], "// ", &comment, "\n"]);
        }
        text.extend([line, "\n"]);
        if words.starts_with([')', ']', '}']) {
            open.pop();
        } else if let Some(variant) = value.strip_suffix(['(', '[', '{']) {
            let info = match within {
                _ if open.is_empty() => Some(T::type_info()),
                Some(TypeInfo::List(list)) => list.item_info(),
                Some(TypeInfo::Map(map)) => map.value_info(),
                _ => field.and_then(NamedField::type_info),
            };
            open.push(info.and_then(|it| unwrapped(it, variant)));
        }
    }
    text
}

/// The type whose parts a file shows, for one that only wraps it.
fn unwrapped(info: &'static TypeInfo, variant: &str) -> Option<&'static TypeInfo> {
    let inner = match info {
        TypeInfo::TupleStruct(wrapper) => wrapper.field_at(0),
        TypeInfo::Enum(cases) => cases
            .variant(variant)
            .or(cases.variant("Some"))?
            .as_tuple_variant()
            .ok()?
            .field_at(0),
        _ => return Some(info),
    };
    unwrapped(inner?.type_info()?, "")
}

fn comments(field: &NamedField) -> Vec<String> {
    let meaning = field
        .get_attribute::<FieldDocs>()
        .map(FieldDocs::plain)
        .unwrap_or_default();
    let range = field.get_attribute::<Bounds>().filter(|it| it.min < it.max);
    let range = range.map(|it| {
        format!(" From {} to {} {}", it.min, it.max, it.unit)
            .trim_end()
            .to_owned()
            + "."
    });
    (meaning + &range.unwrap_or_default())
        .lines()
        .map(|line| line.trim().to_owned())
        .collect()
}
