//! Reading the files that a command names, with errors that name them too.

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
    /// What a file says was refused.
    #[error("{path}: {1}", path = .0.display())]
    File(PathBuf, FileError),
    /// What was asked for cannot be done.
    #[error("{0}")]
    Refused(String),
}

pub(crate) fn read<T>(
    path: &Path,
    parse: impl FnOnce(&[u8]) -> Result<T, FileError>,
) -> Result<T, LabError> {
    let bytes = contents(path).map_err(|fault| LabError::Io(path.to_owned(), fault))?;
    parse(&bytes).map_err(|fault| LabError::File(path.to_owned(), fault))
}

/// Enough of a file for its reader to refuse one that is too large, or has no end.
pub(crate) fn contents(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?
        .take(LARGEST_FILE as u64 + 1)
        .read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The words of a game's error, without the backtrace that may follow them.
pub(crate) fn cause(fault: &BevyError) -> String {
    fault
        .to_string()
        .lines()
        .next()
        .unwrap_or_default()
        .to_owned()
}
