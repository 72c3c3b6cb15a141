//! Reads the files given to a command, and adds their paths to errors.

use std::{
    fs::File,
    io::{self, Read},
    path::{Path, PathBuf},
};

use bevy::prelude::*;

use crate::settings::{LARGEST_FILE, file::FileError};

/// Why a command could not be carried out.
#[derive(thiserror::Error, Debug)]
#[non_exhaustive]
pub enum LabError {
    /// A file could not be read or written.
    #[error("{path}: {1}", path = .0.display())]
    Io(PathBuf, io::Error),
    /// A file's contents are invalid.
    #[error("{path}: {1}", path = .0.display())]
    File(PathBuf, FileError),
    /// What was asked for cannot be done.
    #[error("{0}")]
    Refused(String),
}

impl LabError {
    /// For `map_err`: adds the path to an I/O error.
    pub(super) fn io(path: impl AsRef<Path>) -> impl FnOnce(io::Error) -> Self {
        move |fault| Self::Io(path.as_ref().to_owned(), fault)
    }

    pub(super) fn refused(cause: &str) -> Self {
        Self::Refused(cause.to_owned())
    }
}

/// Refuses a flag's output if it is one of the files that the command reads.
pub(crate) fn keep_apart<'a>(
    flag: &str,
    output: Option<&PathBuf>,
    inputs: impl IntoIterator<Item = &'a PathBuf>,
) -> Result<(), LabError> {
    let real = |path: &PathBuf| {
        path.canonicalize()
            .or_else(|_| std::path::absolute(path))
            .ok()
    };
    match inputs
        .into_iter()
        .find(|input| output.is_some_and(|it| real(it) == real(input)))
    {
        Some(input) => Err(LabError::Refused(format!(
            "{flag}: the command already uses {}",
            input.display()
        ))),
        None => Ok(()),
    }
}

/// The error for a file whose parts do not fit together.
pub(crate) fn refuse(path: &Path, cause: impl Into<String>) -> LabError {
    LabError::File(path.to_owned(), FileError::Inconsistent(cause.into()))
}

pub(crate) fn read<T>(
    path: &Path,
    parse: impl FnOnce(&[u8]) -> Result<T, FileError>,
) -> Result<T, LabError> {
    let bytes = contents(path).map_err(LabError::io(path))?;
    parse(&bytes).map_err(|fault| LabError::File(path.to_owned(), fault))
}

/// Reads at most one byte past the size limit, so that the parser can reject an oversized or endless file.
pub(crate) fn contents(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut file = File::open(path)?.take(LARGEST_FILE as u64 + 1);
    file.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The first line of a game's error, without the backtrace that may follow it.
pub(crate) fn cause(fault: &BevyError) -> String {
    let text = fault.to_string();
    text.lines().next().unwrap_or_default().to_owned()
}
