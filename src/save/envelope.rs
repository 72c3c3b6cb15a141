//! The container of a save file: a header with a magic number, version, lengths and checksum, then DEFLATE data.

use miniz_oxide::{deflate::compress_to_vec, inflate::decompress_to_vec_with_limit};
use xxhash_rust::xxh3::xxh3_64;

use super::{SaveError, schema::VERSION};

const MAGIC: &[u8; 8] = b"AIDIRSAV";
/// The header: the magic number, then in little-endian the version, the compressed length, the inflated
/// length, and the XXH3 of the compressed data.
const HEADER_BYTES: usize = 8 + 4 + 8 + 8 + 8;
/// The size limit of the contents, in bytes. The largest allowed number of NPCs needs far less.
pub(crate) const MAX_BYTES: u64 = 1 << 31;

pub(crate) fn seal(contents: &[u8]) -> Vec<u8> {
    let compressed = compress_to_vec(contents, 1);
    let numbers = [
        compressed.len() as u64,
        contents.len() as u64,
        xxh3_64(&compressed),
    ];
    let numbers = numbers.map(u64::to_le_bytes).concat();
    [&MAGIC[..], &VERSION.to_le_bytes(), &numbers, &compressed].concat()
}

/// Validates and inflates a file, and returns its contents and format version.
pub(crate) fn open(file: &[u8]) -> Result<(Vec<u8>, u32), SaveError> {
    let truncated = |wanted: u64| SaveError::Truncated {
        found: file.len() as u64,
        wanted,
    };
    let damaged = |cause: &str| SaveError::Damaged(cause.to_owned());
    let number = |at: usize, size: usize| {
        let bytes = file
            .get(at..at + size)
            .ok_or(truncated(HEADER_BYTES as u64))?;
        let mut word = [0; 8];
        word[..size].copy_from_slice(bytes);
        Ok(u64::from_le_bytes(word))
    };
    if !file.iter().zip(MAGIC).all(|(byte, magic)| byte == magic) {
        return Err(SaveError::NotASave);
    }
    let (version, newest) = (number(8, 4)? as u32, VERSION);
    match version {
        0 => return Err(damaged("its version is 0")),
        1..=VERSION => {}
        found => return Err(SaveError::Newer { found, newest }),
    }
    let (length, inflated, checksum) = (number(12, 8)?, number(20, 8)?, number(28, 8)?);
    let compressed = &file[HEADER_BYTES..];
    if (compressed.len() as u64) < length {
        return Err(truncated(length.saturating_add(HEADER_BYTES as u64)));
    }
    if inflated > MAX_BYTES {
        return Err(SaveError::TooLarge { most: MAX_BYTES });
    }
    if compressed.len() as u64 != length || xxh3_64(compressed) != checksum {
        return Err(damaged("its checksum does not match"));
    }
    let contents = decompress_to_vec_with_limit(compressed, inflated as usize).ok();
    contents
        .filter(|contents| contents.len() as u64 == inflated)
        .map(|contents| (contents, version))
        .ok_or(damaged("it does not inflate to its stated length"))
}
