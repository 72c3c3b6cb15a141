//! The asset loader that gives a configuration file's raw bytes.
//!
//! The bytes are parsed later, because a file's meaning depends on the values that it overlays.

use std::{io, sync::Arc};

use bevy::asset::{AssetLoader, AsyncReadExt, LoadContext, io::Reader};
use bevy::prelude::*;

use crate::settings::LARGEST_FILE;

#[derive(Asset, TypePath)]
pub(crate) struct DesignFile(pub Arc<[u8]>);

/// Registers no file extension, so that the game's own RON loaders keep theirs.
#[derive(TypePath)]
struct Loader;

impl AssetLoader for Loader {
    type Asset = DesignFile;
    type Settings = ();
    type Error = io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        _: &mut LoadContext<'_>,
    ) -> io::Result<DesignFile> {
        let mut bytes = Vec::new();
        let mut limited = reader.take(LARGEST_FILE as u64 + 1);
        limited.read_to_end(&mut bytes).await?;
        Ok(DesignFile(bytes.into()))
    }
}

/// Does nothing while there is no `AssetPlugin`, which may be added later or never.
pub(crate) fn register(app: &mut App) {
    let world = app.world();
    if world.contains_resource::<AssetServer>() && !world.contains_resource::<Assets<DesignFile>>()
    {
        app.init_asset::<DesignFile>().register_asset_loader(Loader);
    }
}
