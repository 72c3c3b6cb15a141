//! What a save file has around its contents: a mark, a version, a length and a checksum.

use miniz_oxide::{deflate::compress_to_vec, inflate::decompress_to_vec_with_limit};
use xxhash_rust::xxh3::xxh3_64;

use super::{SaveError, schema::VERSION};

const MARK: &[u8; 8] = b"AIDIRSAV";
/// The mark, and then in little-endian: the version, the length of what follows, its length once
/// inflated, and its XXH3.
const HEADER: usize = 8 + 4 + 8 + 8 + 8;
/// The most bytes that the contents may have: well over the most NPCs that there may be.
pub(crate) const LARGEST: u64 = 1 << 31;

pub(crate) fn seal(contents: &[u8]) -> Vec<u8> {
    let packed = compress_to_vec(contents, 1);
    let [length, inflated, checksum] =
        [packed.len() as u64, contents.len() as u64, xxh3_64(&packed)].map(u64::to_le_bytes);
    [
        &MARK[..],
        &VERSION.to_le_bytes(),
        &length,
        &inflated,
        &checksum,
        &packed,
    ]
    .concat()
}

/// The contents, and their version.
pub(crate) fn open(file: &[u8]) -> Result<(Vec<u8>, u32), SaveError> {
    let truncated = |wanted: u64| SaveError::Truncated {
        found: file.len() as u64,
        wanted,
    };
    let damaged = |cause: &str| SaveError::Damaged(cause.to_owned());
    let number = |at: usize, size: usize| {
        let bytes = file.get(at..at + size).ok_or(truncated(HEADER as u64))?;
        Ok(bytes
            .iter()
            .rev()
            .fold(0, |sum, &byte| sum << 8 | u64::from(byte)))
    };
    if !file.iter().zip(MARK).all(|(a, b)| a == b) {
        return Err(SaveError::NotASave);
    }
    let version = number(8, 4)? as u32;
    match version {
        0 => return Err(damaged("its version is 0")),
        1..=VERSION => {}
        found => {
            return Err(SaveError::Newer {
                found,
                newest: VERSION,
            });
        }
    }
    let (length, inflated, checksum) = (number(12, 8)?, number(20, 8)?, number(28, 8)?);
    let packed = &file[HEADER..];
    if (packed.len() as u64) < length {
        return Err(truncated(length.saturating_add(HEADER as u64)));
    }
    if inflated > LARGEST {
        return Err(SaveError::TooLarge { most: LARGEST });
    }
    if packed.len() as u64 != length || xxh3_64(packed) != checksum {
        return Err(damaged("its checksum does not match"));
    }
    let contents = decompress_to_vec_with_limit(packed, inflated as usize).ok();
    contents
        .filter(|it| it.len() as u64 == inflated)
        .map(|contents| (contents, version))
        .ok_or(damaged("it does not inflate to its stated length"))
}
