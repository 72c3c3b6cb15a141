//! Reading the files that a command names, with errors that name them too.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use crate::sim::FileError;

/// Why a command could not be carried out.
#[derive(thiserror::Error, Debug)]
pub(super) enum LabError {
    #[error("{path}: {1}", path = .0.display())]
    Io(PathBuf, io::Error),
    #[error("{path}: {1}", path = .0.display())]
    File(PathBuf, FileError),
}

pub(super) fn read<T>(
    path: &Path,
    parse: impl FnOnce(&[u8]) -> Result<T, FileError>,
) -> Result<T, LabError> {
    let bytes = fs::read(path).map_err(|fault| LabError::Io(path.to_owned(), fault))?;
    parse(&bytes).map_err(|fault| LabError::File(path.to_owned(), fault))
}
