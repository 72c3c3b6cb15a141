//! Turning a file's bytes into text or data, with errors that say where and why.

use std::borrow::Cow;

use ron::extensions::Extensions;
use serde::de::DeserializeSeed;

use super::OutOfRange;

/// Why a file's bytes were refused. The reader never saw the path, so the caller adds it.
#[derive(thiserror::Error, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum FileError {
    /// The bytes are not text.
    #[error("the file is not UTF-8 or UTF-16 text; save it as UTF-8")]
    NotText,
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

/// UTF-8, or UTF-16 with a byte-order mark. Lines may end in a bare carriage return.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, FileError> {
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if text.contains('\r') && !text.contains('\n') => {
            Ok(text.replace('\r', "\n").into())
        }
        (text, _, false) => Ok(text),
        _ => Err(FileError::NotText),
    }
}

/// Reads a RON file whose `version` may be at most `newest`.
pub(crate) fn read_ron<T>(
    bytes: &[u8],
    newest: u32,
    reader: impl for<'de> DeserializeSeed<'de, Value = T>,
) -> Result<T, FileError> {
    let text = decode(bytes)?;
    // First, so that a newer file is refused for its version and not for a field it has gained.
    if let Ok(ron::Value::Map(fields)) = ron::from_str(&text)
        && let Some(version) = fields.get(&ron::Value::from("version"))
        && let Ok(found) = version.clone().into_rust::<u32>()
        && !(1..=newest).contains(&found)
    {
        return Err(FileError::Version { found, newest });
    }
    ron::Options::default()
        .with_default_extension(Extensions::IMPLICIT_SOME | Extensions::UNWRAP_VARIANT_NEWTYPES)
        .from_str_seed(&text, reader)
        .map_err(|error| FileError::at(error.span.start.line, error.span.start.col, error.code))
}
