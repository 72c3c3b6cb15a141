//! Changing one value in the text of a RON file, and leaving its comments and layout alone.

use std::{fmt, ops::Range};

use ron::value::RawValue;
use serde::de::{DeserializeSeed, Deserializer, MapAccess, Visitor};

use super::overlay::FieldName;

/// Sets the value at a path such as `pacing.heat.rate`, and adds whatever groups are missing.
pub(crate) fn set(text: &mut String, path: &str, value: &str) -> ron::error::SpannedResult<()> {
    let steps = Vec::from_iter(path.split('.'));
    let span = |part: &str| {
        let start = part.as_ptr().addr() - text.as_ptr().addr();
        start..start + part.len()
    };
    let mut part = ron::from_str::<&RawValue>(text)?.trim().get_ron();
    let mut depth = 0;
    while let Some(step) = steps.get(depth)
        && let Some(inner) = ron::Options::default().from_str_seed(part, Field(step))?
    {
        (part, depth) = (inner, depth + 1);
    }
    let Range { start, end } = span(part);
    if depth == steps.len() {
        text.replace_range(start..end, value);
        return Ok(());
    }
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let line = |depth: usize| format!("{line_end}{}", "    ".repeat(depth));
    let mut new = value.to_owned();
    for (index, step) in steps.iter().enumerate().skip(depth).rev() {
        new = format!("{}{step}: {new},", line(index + 1));
        if index > depth {
            new = format!("({new}{})", line(index));
        }
    }
    let inside = part.find('(').map_or(0, |bracket| bracket + 1);
    if !part[inside..].starts_with(['\r', '\n']) {
        new += &line(depth + usize::from(!part[inside..].starts_with(')')));
    }
    text.insert_str(start + inside, &new);
    Ok(())
}

/// Finds the text of one field's value.
struct Field<'a>(&'a str);

impl<'de> DeserializeSeed<'de> for Field<'_> {
    type Value = Option<&'de str>;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<Self::Value, D::Error> {
        input.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Field<'_> {
    type Value = Option<&'de str>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("settings in round brackets")
    }

    fn visit_unit<E>(self) -> Result<Self::Value, E> {
        Ok(None)
    }

    fn visit_seq<A: serde::de::SeqAccess<'de>>(self, _empty: A) -> Result<Self::Value, A::Error> {
        Ok(None)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut found = None;
        while let Some(name) = map.next_key_seed(FieldName)? {
            let value: &RawValue = map.next_value()?;
            found = found.or((name == self.0).then(|| value.trim().get_ron()));
        }
        Ok(found)
    }
}
