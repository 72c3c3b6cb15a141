//! RON files: the one dialect that every reader uses, and tools that overlay, merge, locate and rewrite fields.

mod brackets;
pub(crate) mod commented;
mod locate;
#[cfg(feature = "lab")]
pub(crate) mod merge;
pub(crate) mod overlay;
pub(crate) mod patch;
#[cfg(feature = "inspector")]
pub(crate) mod rewrite;

use std::{collections::BTreeMap, fmt, marker::PhantomData};

use ron::extensions::Extensions;
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, Visitor};

use super::{
    decode,
    file::{FileError, at_most},
};
use brackets::Lenient;

/// The most bytes of a RON file.
const LARGEST_RON: usize = 4 << 20;

/// RON with no need for `Some`, or for two pairs of brackets in a row. Every reader uses it.
pub(crate) fn dialect() -> ron::Options {
    ron::Options::default()
        .with_default_extension(Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES)
}

pub(crate) fn parse_ron<T>(
    text: &str,
    reader: impl for<'de> DeserializeSeed<'de, Value = T>,
) -> Result<T, FileError> {
    dialect()
        .from_str_seed(text, Lenient::new(reader))
        .map_err(|error| FileError::at(error.span.start.line, error.span.start.col, error.code))
}

/// Reads a RON file whose `version` may be at most `newest`.
pub(crate) fn read_ron<T>(
    bytes: &[u8],
    newest: u32,
    reader: impl for<'de> DeserializeSeed<'de, Value = T>,
) -> Result<T, FileError> {
    let text = decode(at_most(LARGEST_RON, bytes)?)?;
    // First, so that a newer file is refused for its version and not for a field it has gained.
    if let Ok(ron::Value::Map(fields)) = parse_ron(&text, PhantomData)
        && let Some(version) = fields.get(&ron::Value::from("version"))
        && let Ok(found) = version.clone().into_rust::<u32>()
        && !(1..=newest).contains(&found)
    {
        return Err(FileError::Version { found, newest });
    }
    parse_ron(&text, reader)
}

/// Reads things by name, and refuses a name that comes twice, since one of them would be lost.
pub(crate) fn by_name<'de, D: Deserializer<'de>, T: Deserialize<'de>>(
    input: D,
) -> Result<BTreeMap<String, T>, D::Error> {
    struct Entries<T>(PhantomData<T>);

    impl<'de, T: Deserialize<'de>> Visitor<'de> for Entries<T> {
        type Value = BTreeMap<String, T>;

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("names in curly brackets")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut map: A) -> Result<Self::Value, A::Error> {
            let mut all = BTreeMap::new();
            while let Some(name) = map.next_key::<String>()? {
                if all.contains_key(&name) {
                    return Err(A::Error::custom(format!("{name:?} is there twice")));
                }
                all.insert(name, map.next_value()?);
            }
            Ok(all)
        }
    }

    input.deserialize_map(Entries(PhantomData))
}
