//! The asset that holds a configuration file's raw bytes.
//!
//! The bytes are parsed later, because a file's meaning depends on the values that it overlays.

use std::sync::Arc;

use bevy::prelude::*;

use crate::settings::{LARGEST_FILE, asset::AssetFile, file::FileError};

#[derive(Asset, TypePath)]
pub(crate) struct DesignFile(pub Arc<[u8]>);

impl AssetFile for DesignFile {
    const LARGEST: usize = LARGEST_FILE;
    /// None, so that the game's own RON loaders keep theirs.
    const EXTENSIONS: &[&str] = &[];

    fn from_bytes(bytes: Vec<u8>) -> Result<Self, FileError> {
        Ok(Self(bytes.into()))
    }
}
