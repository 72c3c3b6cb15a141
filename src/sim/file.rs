//! Turning a file's bytes into text or data, with errors that say where and why.

use std::{borrow::Cow, collections::BTreeMap, fmt, marker::PhantomData};

use ron::extensions::Extensions;
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error, MapAccess, Visitor};

use super::{OutOfRange, brackets::Lenient};

/// The most bytes of a level file.
pub(crate) const LARGEST_FILE: usize = 128 << 20;
/// The most bytes of a RON file.
const LARGEST_RON: usize = 4 << 20;

/// Why a file's bytes were refused. The reader never saw the path, so the caller adds it.
#[derive(thiserror::Error, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum FileError {
    /// The bytes are not text.
    #[error("the file is not UTF-8 text, or UTF-16 with a byte-order mark; save it as UTF-8")]
    NotText,
    /// The file is past the limit for its kind.
    #[error("the file is larger than the limit of {} MiB", .most >> 20)]
    #[non_exhaustive]
    TooLarge {
        /// The limit, in bytes.
        most: usize,
    },
    /// The file is not there, or could not be read.
    #[error("{0}")]
    Unreadable(String),
    /// Something is wrong at one place.
    #[error("line {line}, column {column}: {cause}")]
    #[non_exhaustive]
    At {
        /// Counted from 1.
        line: usize,
        /// Counted from 1.
        column: usize,
        /// What is wrong there.
        cause: String,
    },
    /// A setting is outside its range.
    #[error(transparent)]
    OutOfRange(#[from] OutOfRange),
    /// The file is for a later release.
    #[error("the file has format version {found}, and this release reads versions 1 to {newest}")]
    #[non_exhaustive]
    Version {
        /// The file's version.
        found: u32,
        /// The newest that can be read.
        newest: u32,
    },
    /// The parts of the file do not fit together.
    #[error("{0}")]
    Inconsistent(String),
}

impl FileError {
    pub(crate) fn at(line: usize, column: usize, cause: impl ToString) -> Self {
        Self::At {
            line,
            column,
            cause: cause.to_string(),
        }
    }
}

fn at_most(most: usize, bytes: &[u8]) -> Result<&[u8], FileError> {
    (bytes.len() <= most)
        .then_some(bytes)
        .ok_or(FileError::TooLarge { most })
}

/// UTF-8, or UTF-16 with a byte-order mark. Any other byte becomes U+FFFD, which does no harm in a
/// comment. Lines may end in a bare carriage return.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, FileError> {
    let (text, ..) = encoding_rs::UTF_8.decode(at_most(LARGEST_FILE, bytes)?);
    match text {
        text if text.contains('\0') => Err(FileError::NotText),
        text if !text.contains('\n') => Ok(text.replace('\r', "\n").into()),
        text => Ok(text),
    }
}

/// RON with no need for `Some`, or for two pairs of brackets in a row. Every reader uses it.
pub(crate) fn dialect() -> ron::Options {
    ron::Options::default()
        .with_default_extension(Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES)
}

pub(super) fn parse_ron<T>(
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
