//! Text decoding and size limits for files, and the error that says where and why one was refused.

use std::borrow::Cow;

use super::OutOfRange;

/// The size limit of any file, in bytes. RON files have a lower limit of their own.
pub(crate) const LARGEST_FILE: usize = 128 << 20;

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

pub(crate) fn at_most(most: usize, bytes: &[u8]) -> Result<&[u8], FileError> {
    (bytes.len() <= most)
        .then_some(bytes)
        .ok_or(FileError::TooLarge { most })
}

/// Decodes UTF-8, or UTF-16 with a byte-order mark. An invalid byte becomes U+FFFD, which does no harm in a
/// comment. Lines may end in a bare carriage return.
pub(crate) fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, FileError> {
    let (text, ..) = encoding_rs::UTF_8.decode(at_most(LARGEST_FILE, bytes)?);
    match text {
        text if text.contains('\0') => Err(FileError::NotText),
        text if !text.contains('\n') => Ok(text.replace('\r', "\n").into()),
        text => Ok(text),
    }
}
