//! Prebaked navmesh tiles: the file format, and looking a tile up by its inputs.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, PoisonError, RwLock};
use std::{collections::BTreeMap, io};

use bevy::prelude::*;
use miniz_oxide::{deflate::compress_to_vec, inflate::decompress_to_vec_with_limit};
use xxhash_rust::xxh3::xxh3_64;

use super::{BakeInput, REVISION, baked_tile::BakedTile};

const MAGIC: &[u8; 8] = b"AIDIRNAV";
/// The most bytes that the tiles of one file may take.
const MAX_BYTES: usize = 1 << 30;

/// Navmesh tiles that were baked beforehand, so that a shipped game bakes none.
///
/// Each is used if it is loaded as an asset, from a `.navmesh` file, or is on an entity. A tile is keyed
/// by the shapes that it was baked from, so a tile that no longer fits the level is ignored, and
/// a run is the same with or without it.
///
/// ```
/// # use bevy::prelude::*;
/// # use bevy_ai_director::{prelude::*, space::{BakedNavMesh, Layout}};
/// fn bake(layout: &Layout, types: &NpcTypes) -> Vec<u8> {
///     let radii = types.iter().map(|(_, kind)| kind.figure.radius);
///     BakedNavMesh::of(layout, radii).to_bytes()
/// }
/// ```
#[derive(Asset, Component, TypePath, Clone, Debug, Default)]
pub struct BakedNavMesh(pub(crate) Arc<BTreeMap<u64, BakedTile>>);

/// Why a file is not a [`BakedNavMesh`].
#[derive(thiserror::Error, Debug)]
#[non_exhaustive]
pub enum BakedNavMeshError {
    /// The file does not begin with the navmesh signature.
    #[error("it is not a baked navmesh")]
    NotANavMesh,
    /// It was cut short or changed.
    #[error("the baked navmesh is damaged or cut short, and must be baked again")]
    Damaged,
    /// It could not be read.
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl BakedNavMesh {
    /// How many tiles it has, over all radii.
    pub fn tiles(&self) -> usize {
        self.0.len()
    }

    /// The contents of a `.navmesh` file.
    pub fn to_bytes(&self) -> Vec<u8> {
        let packed = compress_to_vec(&postcard::to_allocvec(&*self.0).unwrap_or_default(), 6);
        let (revision, checksum) = (REVISION.to_le_bytes(), xxh3_64(&packed).to_le_bytes());
        [&MAGIC[..], &revision, &checksum, &packed].concat()
    }

    /// Reads a `.navmesh` file. A file from a release that bakes differently is logged and gives no tiles,
    /// so that the game bakes its own.
    pub fn from_bytes(file: &[u8]) -> Result<Self, BakedNavMeshError> {
        use BakedNavMeshError::{Damaged, NotANavMesh};
        let rest = file.strip_prefix(MAGIC).ok_or(NotANavMesh)?;
        let (&revision, rest) = rest.split_first_chunk().ok_or(Damaged)?;
        let (&checksum, packed) = rest.split_first_chunk().ok_or(Damaged)?;
        if xxh3_64(packed) != u64::from_le_bytes(checksum) {
            return Err(Damaged);
        }
        if u32::from_le_bytes(revision) != REVISION {
            warn!("a baked navmesh is from another release, so its tiles are baked again");
            return Ok(Self::default());
        }
        let contents = decompress_to_vec_with_limit(packed, MAX_BYTES).map_err(|_| Damaged)?;
        let baked: BTreeMap<u64, BakedTile> =
            postcard::from_bytes(&contents).map_err(|_| Damaged)?;
        let is_valid = baked.values().all(BakedTile::is_valid);
        is_valid.then(|| Self(Arc::new(baked))).ok_or(Damaged)
    }
}

/// The prebaked tiles, and a count of tiles baked at run time. Shared by every revision of a level.
#[derive(Debug, Default)]
pub(crate) struct TileLibrary {
    pub prebaked: RwLock<Vec<BakedNavMesh>>,
    pub bake_count: AtomicU64,
}

impl TileLibrary {
    pub fn load_or_bake(&self, bake: &BakeInput) -> BakedTile {
        let prebaked = self.prebaked.read();
        let prebaked = prebaked.unwrap_or_else(PoisonError::into_inner).clone();
        let digest = (!prebaked.is_empty()).then(|| bake.digest());
        let kept = digest.and_then(|digest| prebaked.iter().find_map(|asset| asset.0.get(&digest)));
        kept.cloned().unwrap_or_else(|| {
            self.bake_count.fetch_add(1, Relaxed);
            bake.run()
        })
    }
}
