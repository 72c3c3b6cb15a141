//! RON files: the one dialect that every reader uses, and the tools that work on it.
//!
//! | Module | Works on | Does |
//! |---|---|---|
//! | `lenient` | any reader | accepts one pair of brackets or two around a variant's value |
//! | `overlay` | text and a value | reads a partial file over existing settings, and checks ranges |
//! | `patch` | values | copies the fields that a file names, or that a reload changed |
//! | `commented` | a value | writes a file with each field's documentation and range |
//! | `locate` | text | finds the line of a field, for an error |
//! | `merge` | text | lays one struct's fields over another's, for the lab's variants |
//! | `rewrite` | text | sets one value and keeps comments and layout, for the workbench and `lab tune` |
//! | `raw_fields` | text | lists a struct's fields unparsed, for `merge` and `rewrite` |

pub(super) mod commented;
mod lenient;
mod locate;
#[cfg(feature = "lab")]
pub(crate) mod merge;
pub(super) mod overlay;
pub(super) mod patch;
#[cfg(any(
    feature = "lab",
    all(feature = "inspector", not(target_family = "wasm"))
))]
mod raw_fields;
#[cfg(any(
    feature = "lab",
    all(feature = "inspector", not(target_family = "wasm"))
))]
pub(crate) mod rewrite;

use std::{collections::BTreeMap, fmt, marker::PhantomData};

use ron::extensions::Extensions;
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, Visitor};

use super::file::{FileError, at_most, decode};
use lenient::Lenient;

/// The size limit of a RON file, in bytes.
const LARGEST_RON: usize = 4 << 20;

/// RON with no need for `Some`, or for two pairs of brackets in a row. Every reader uses it.
pub(crate) fn dialect() -> ron::Options {
    ron::Options::default()
        .with_default_extension(Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES)
}

fn parse_ron<T>(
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

/// Reads a map with string keys. A duplicate key is an error, since one of its values would be lost.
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

/// Reads a struct's field name or a map's string key.
struct FieldName;

impl<'de> DeserializeSeed<'de> for FieldName {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, input: D) -> Result<String, D::Error> {
        input.deserialize_any(self)
    }
}

impl Visitor<'_> for FieldName {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("the name of a setting")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<String, E> {
        Ok(name.to_owned())
    }
}
