//! Laying the fields of one RON struct over another's, whatever the type that they are for.

use std::fmt;

use ron::value::RawValue;
use serde::de::{Deserializer, MapAccess, Visitor};

use super::{dialect, overlay::FieldName};

type Fields = Vec<(String, Box<RawValue>)>;

struct ReadFields;

impl<'de> Visitor<'de> for ReadFields {
    type Value = Fields;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("named fields in round brackets")
    }

    fn visit_unit<E>(self) -> Result<Fields, E> {
        Ok(Vec::new())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Fields, A::Error> {
        let mut fields = Vec::new();
        while let Some(name) = map.next_key_seed(FieldName)? {
            fields.push((name, map.next_value()?));
        }
        Ok(fields)
    }
}

fn fields(text: &str) -> Option<Fields> {
    let mut input = ron::Deserializer::from_str_with_options(text, &dialect()).ok()?;
    input.deserialize_any(ReadFields).ok()
}

/// Whether a value is named fields in bare round brackets. With a name in front it may be one case
/// of an enum, whose fields mean nothing to another case.
pub(crate) fn is_group(value: &RawValue) -> bool {
    let text = value.trim().get_ron();
    text.starts_with('(') && fields(text).is_some()
}

/// What stands in front of a value's named fields, which may be nothing, if it has any.
fn name_of(value: &RawValue) -> Option<&str> {
    let text = value.trim().get_ron();
    fields(text).and(text.split_once('(')).map(|(name, _)| name)
}

/// `base` with each field that `changes` names replaced. Groups are merged in the same way, and
/// anything else is replaced whole. It is `None` unless both have named fields.
pub(crate) fn merged(base: &str, changes: &str) -> Option<String> {
    let mut all: Vec<_> = fields(base)?;
    for (name, new) in fields(changes)? {
        match all.iter_mut().find(|(known, _)| *known == name) {
            Some((_, old))
                if is_group(&new)
                    && let Some(name) = name_of(old) =>
            {
                let both = format!("{name}{}", merged(old.get_ron(), new.get_ron())?);
                *old = dialect().from_str(&both).ok()?;
            }
            Some((_, old)) => *old = new,
            None => all.push((name, new)),
        }
    }
    let lines = all
        .iter()
        .map(|(name, value)| format!("r#{name}:{}\n,", value.get_ron()));
    Some(format!("({})", lines.collect::<String>()))
}
