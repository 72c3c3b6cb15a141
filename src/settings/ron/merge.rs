//! Deep merge of two RON structs as text, whatever type they are for.

use ron::value::RawValue;
use serde::de::DeserializeSeed;

use super::dialect;
use super::raw_fields::{Fields, RawFields};

fn fields(text: &str) -> Option<Fields<'_>> {
    let mut input = ron::Deserializer::from_str_with_options(text, &dialect()).ok()?;
    RawFields.deserialize(&mut input).ok()?
}

/// Whether a value is named fields in bare round brackets. With a name in front it may be a variant
/// of an enum, whose fields mean nothing to another variant.
pub(crate) fn is_group(value: &RawValue) -> bool {
    let text = value.trim().get_ron();
    text.starts_with('(') && fields(text).is_some()
}

/// The struct or variant name of a value that has named fields. It may be empty.
fn name_of(value: &RawValue) -> Option<&str> {
    let text = value.trim().get_ron();
    fields(text).and(text.split_once('(')).map(|(name, _)| name)
}

/// `base` with each field that `changes` names replaced. Groups are merged in the same way, and
/// anything else is replaced whole. It is `None` unless both have named fields.
pub(crate) fn merged(base: &str, changes: &str) -> Option<String> {
    let owned = |(name, value): (String, &RawValue)| (name, value.to_owned());
    let mut all = Vec::from_iter(fields(base)?.into_iter().map(owned));
    for (name, new) in fields(changes)? {
        match all.iter_mut().find(|(known, _)| *known == name) {
            Some((_, old))
                if is_group(new)
                    && let Some(name) = name_of(old) =>
            {
                let both = format!("{name}{}", merged(old.get_ron(), new.get_ron())?);
                *old = dialect().from_str(&both).ok()?;
            }
            Some((_, old)) => *old = new.to_owned(),
            None => all.push((name, new.to_owned())),
        }
    }
    let lines = all
        .iter()
        .map(|(name, value)| format!("r#{name}:{}\n,", value.get_ron()));
    Some(format!("({})", lines.collect::<String>()))
}
