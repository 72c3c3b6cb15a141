//! Finds the line of a field in a RON file, for an error that is detected after parsing.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::{FieldName, dialect};
use crate::settings::file::{FileError, decode};

const FOUND: &str = "found";

/// Follows a dotted path, and fails on purpose at its end, because only the parser's errors carry a position.
#[derive(Clone, Copy)]
struct PathSeeker<'a>(&'a str);

impl PathSeeker<'_> {
    /// The rest of the path, if it starts with `step`. A name may have dots in it.
    fn after(self, step: &str) -> Option<Self> {
        let rest = self.0.strip_prefix(step)?;
        rest.strip_prefix('.')
            .or(rest.is_empty().then_some(rest))
            .map(Self)
    }
}

impl<'de> DeserializeSeed<'de> for PathSeeker<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        match self.0 {
            "" => Err(D::Error::custom(FOUND)),
            _ => input.deserialize_any(self),
        }
    }
}

impl<'de> Visitor<'de> for PathSeeker<'_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("something with parts")
    }

    fn visit_some<D: Deserializer<'de>>(self, input: D) -> Result<(), D::Error> {
        self.deserialize(input)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        for index in 0_usize.. {
            let item = match self.after(&index.to_string()) {
                Some(rest) => list.next_element_seed(rest)?,
                None => list.next_element::<IgnoredAny>()?.map(drop),
            };
            if item.is_none() {
                break;
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<(), A::Error> {
        while let Some(name) = map.next_key_seed(FieldName)? {
            match self.after(&name) {
                Some(rest) => map.next_value_seed(rest)?,
                None => _ = map.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}

impl FileError {
    /// Adds the line and column of the faulty field, if the file has it. For an out-of-range error, `part` is the
    /// path to the field's parent. For an inconsistency it is the path to the field itself, as in `cues.2.when`.
    pub(crate) fn located(self, file: &[u8], part: &str) -> Self {
        let path = match &self {
            Self::OutOfRange(fault) => format!("{part}.{}", fault.field),
            Self::Inconsistent(_) if !part.is_empty() => part.to_owned(),
            _ => return self,
        };
        let seeker = PathSeeker(path.trim_start_matches('.'));
        match decode(file).map(|text| dialect().from_str_seed(&text, seeker)) {
            Ok(Err(end)) if end.code == ron::Error::custom(FOUND) => {
                Self::at(end.span.end.line, end.span.end.col, self)
            }
            _ => self,
        }
    }
}
