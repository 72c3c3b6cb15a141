//! The asset loader of files that have a size limit.

use std::{io, marker::PhantomData};

use bevy::asset::{AssetLoader, AsyncReadExt, LoadContext, io::Reader};
use bevy::prelude::*;

use super::file::FileError;

/// An asset that is made from the bytes of one file.
pub(crate) trait AssetFile: Asset + Sized {
    /// The size limit in bytes. One byte more is read, so that whoever parses them can refuse a larger file.
    const LARGEST: usize;
    const EXTENSIONS: &[&str];

    fn from_bytes(bytes: Vec<u8>) -> Result<Self, FileError>;

    /// Does nothing while there is no `AssetPlugin`, which may be added later or never.
    fn register_loader(app: &mut App) {
        let world = app.world();
        if world.contains_resource::<AssetServer>() && !world.contains_resource::<Assets<Self>>() {
            app.init_asset::<Self>()
                .register_asset_loader(Loader::<Self>(PhantomData));
        }
    }
}

#[derive(TypePath)]
struct Loader<A>(PhantomData<A>);

impl<A: AssetFile> AssetLoader for Loader<A> {
    type Asset = A;
    type Settings = ();
    type Error = io::Error;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        _: &(),
        _: &mut LoadContext<'_>,
    ) -> io::Result<A> {
        let mut bytes = Vec::new();
        let mut limited = reader.take(A::LARGEST as u64 + 1);
        limited.read_to_end(&mut bytes).await?;
        A::from_bytes(bytes).map_err(io::Error::other)
    }

    fn extensions(&self) -> &[&str] {
        A::EXTENSIONS
    }
}
