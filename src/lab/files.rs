//! Reading the files that a command names, with errors that name them too.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use crate::sim::FileError;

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

pub(super) fn read<T>(
    path: &Path,
    parse: impl FnOnce(&[u8]) -> Result<T, FileError>,
) -> Result<T, LabError> {
    let bytes = fs::read(path).map_err(|fault| LabError::Io(path.to_owned(), fault))?;
    parse(&bytes).map_err(|fault| LabError::File(path.to_owned(), fault))
}
